"""Reads what every negotiation has: a side, rounds, the cost of delay and who opens."""

import re
from collections.abc import Mapping, Sequence

from stridelab.advice.form import (
    BESIDE_THE_POINT,
    NEVER,
    Form,
    Slot,
    UnclearError,
    can_be,
    plain_value,
)
from stridelab.advice.quantities import Quantity, folded
from stridelab.advice.routes.parties import FIRST_PERSON, is_anyone_named, party_of
from stridelab.games.bargaining.terms import SIDES, opposite


def _offers_in_all(quantity: Quantity) -> float:
    apiece = re.search(r"\b(?:each|apiece|per (?:side|person))\W*$", quantity.after)
    if apiece or re.search(r"\beach (?:side |of us )?(?:can |may )?\w+ $", quantity.lead):
        raise UnclearError(f"{quantity.text} may count the offers of one side alone.")
    return plain_value(quantity)


SIDE = Slot("side", "your side", "Are you the buyer or the seller?")
ROUNDS = Slot(
    "rounds",
    "most offers",
    "How many offers can be made in all?",
    "count",
    _offers_in_all,
    hint=r"offer|round|turn|propos|price|deadline|haggl|negotiat|quote|\bbid|\bask|\btry|talk",
)
OPENER = Slot("first_proposer", "who opens", "Who makes the first offer?")

_I_AM = r"\b(?:i|we)(?:'m|'re|'d|'ve| am| are| would)?(?: (?!the |he |she |they )\w+){0,3}? "
_SIDE_CUES = (
    {
        "seller": rf"{_I_AM}(?:sell|selling)\b|(?:'m|am|'re|are|as) (?:the|a) (?:seller|vendor)"
        r"|(?:^|[.?!] )selling\b|\b(?:buy|buying|purchase|acquire) (?:my|our)\b|\bmy \w+ (?:is )?"
        r"(?:up )?for sale|\b(?:buyer for|price) (?:my|our)\b",
        "buyer": rf"{_I_AM}(?:buy|buying|purchas\w+|acquir\w+|hire|hiring|procur\w+)\b"
        r"|(?:'m|am|'re|are|as) (?:the|a) (?:buyer|customer)|(?:^|[.?!] )(?:buying|purchasing)\b"
        r"|\bsell(?:ing)? (?:me|us)\b",
    },
    {
        "seller": r"\b(?:he|she|they|buyer|customer|client)(?:'d|'ll| \w+){1,4} pay\b"
        r"|\b(?:i|we) (?:ask|charge|quote)\b|\bshould the seller\b|\bwillingness to pay",
        "buyer": r"\b(?:i|we)(?:'d|'ll| would| can| could| will)(?: \w+)? pay\b"
        r"|\bshould the buyer\b|\b(?:his|her|their) (?:cost|minimum|floor)\b"
        r"|\b(?:he|she|they|owners?|seller)(?:'d| would| will| might) (?:take|sell|let)\b",
    },
)
_THE_OTHER_IS_NAMED = {
    "seller": r"\b(?:the|a|my|our) (?:buyer|customer|client|employer)\b",
    "buyer": r"\b(?:the|a|my|our) (?:seller|vendor|supplier|owner|contractor)s?\b",
}
_DELAY = (
    r"delay|wait|discount|\blos[est]|\bcost|shrink|patien|drop|fall|deca|deprecia|erod|melt|\bless"
    r"|\b(?:each|every|per|a) (?:\w+ )?(?:round|week|day|month|offer|time|rejection)|delta|δ"
)
_KEPT = (
    r"factor|delta|δ|\bkeeps?\b|retain|multipl|\bworth (?:only |just )?$"
    r"|\b(?:shrinks?|falls?|drops?) to $"
)
_LOST = (
    r"\blos[est]|\bcost|shrink|drop|fall|deca|deprecia|erod|melt|\bless\b|\boff\b|\brate\b|reduc"
)
_OFFERS = (
    r"[ -](?:\w+[ -])?(?:offers?|rounds?|proposals?|quotes?|turns?|times|tries|attempts?|chances?"
    r"|shots?|bids?|prices|rejections|refusals|goes|exchanges?|periods?|stages?)\b"
)
_LEFT = r" (?:as much|discount factor)|.*\b(?:remains|is left|survives)"
_FACTOR = r"discount|delta|δ|factor|patien"
_OTHER_SHARES = r"chance|probab|commission|\btax|\bvat\b|\bfee|\bsure|stake|deposit"
_DISCOUNTS = tuple(f"{side}_discount" for side in SIDES)
_NO_HURRY = (
    r"neither (?:of us|side) (?:cares about|minds|is in a) (?:delay|waiting|hurry|rush)(?= *[.,;])"
    r"|no (?:discounting|cost (?:of|to) (?:delay|waiting))(?= *[.,;])"
    r"|(?:delay|waiting) (?:is free|costs (?:us )?nothing)(?= *[.,;])"
)
_PERIOD = re.compile(r"\b(?:each|every|per|a|an|one) (day|week|month|year)\b(?! ago| old)|(annual)")


async def read_side(form: Form) -> str | None:
    cues = (*_SIDE_CUES, _THE_OTHER_IS_NAMED) if form.passage.says(FIRST_PERSON) else _SIDE_CUES
    return await form.choice(SIDE, SIDES, cues)


def side_of(quantity: Quantity, mine: str) -> str | None:
    """`buyer`, `seller` or `both`."""
    party = party_of(quantity)
    return {"me": mine, "them": opposite(mine)}.get(party or "", party)


def pace_slots(quantity: Quantity, mine: str) -> Sequence[str]:
    """The slots for rounds and delay that the words around `quantity` name."""
    if can_be(quantity, "count") and quantity.task is None:
        if quantity.value == 1 and re.search(r"\b(?:a|per|each|every) \w+", quantity.after):
            return BESIDE_THE_POINT
        named = re.search(r"\b(?:rounds|offers)(?: is| are|:| =) $", quantity.lead) or (
            re.search(r"\b(?:rounds|offers), (?:up to )?$", quantity.lead)
            and re.match(r" (?:in (?:all|total)|at most|altogether|of them)", quantity.after)
        )
        adverb = folded(quantity.text) == "twice"
        if named or adverb or re.match(_OFFERS, quantity.after):
            return ("rounds",)
    if not can_be(quantity, "share") or quantity.task is not None:
        return ()
    if re.search(_OTHER_SHARES, quantity.after):
        return BESIDE_THE_POINT
    if not re.search(_DELAY, quantity.before + quantity.after):
        return ()
    if quantity.kind == "number" and not re.search(_FACTOR, quantity.before):
        return ()
    if re.search(r"\b(?:my|his|her|their|our|a|the) $", quantity.lead) and quantity.spelled:
        return BESIDE_THE_POINT
    side = side_of(quantity, mine)
    # "I can make three offers, and each week costs 10%" does not say that the cost is mine alone.
    clause = _clause(quantity)
    personal = is_anyone_named(clause) or is_anyone_named(clause.removesuffix(quantity.after))
    if side in SIDES and (personal or not re.search(_DELAY, clause)):
        return (f"{side}_discount",)
    return _DISCOUNTS


def discount_factor(quantity: Quantity) -> float:
    """A loss of 10% a round is a factor of 0.9, and interest of 10% is one of 1 / 1.1."""
    share = plain_value(quantity)
    around = f"{quantity.before} {quantity.after}"
    if quantity.typed:
        # Programs give a loss as "10%", and nobody means a loss by "95%".
        return 1 - share if quantity.kind == "share" and share < 0.5 else share
    if "interest" in _clause(quantity) and share >= 0:
        return 1 / (1 + share)
    if re.match(r" (?:less|lower|off)\b", quantity.after):
        return 1 - share
    if re.search(_KEPT, quantity.lead) or re.match(_LEFT, quantity.after):
        return share
    if re.search(_KEPT, quantity.before) and not re.search(_LOST, quantity.lead):
        return share
    if share < 0.5 or (quantity.kind == "share" and re.search(_LOST, around)):
        return 1 - share
    if quantity.kind == "number" and not re.search(r"\blos[est]|\bcost", _clause(quantity)):
        return share
    raise UnclearError(f"{quantity.text} could be what a round costs or what it leaves.")


async def read_pace(form: Form, mine: str) -> None:
    """The number of offers and, if there is more than one, what delay costs each side."""
    final = form.passage.says(r"take[ -]it[ -]or[ -]leave[ -]it|ultimatum")
    if final and not form.expects("rounds"):
        form.note("rounds", ROUNDS.meaning, 1, final[0], "code")
    else:
        await form.number(ROUNDS)
    if form.values.get("rounds") == 1 and not form.expects(*_DISCOUNTS):
        form.assume("With one offer there is no delay, so its cost plays no part.")
        return
    if (free := form.passage.says(_NO_HURRY)) and not form.expects(*_DISCOUNTS):
        for name in _DISCOUNTS:
            form.note(name, "share kept a round", 1, free[0], "code")
        return
    form.reopen(*_DISCOUNTS)
    periods = {found[1] or "year" for found in _PERIOD.finditer(form.passage.plain)}
    for side in (mine, opposite(mine)):
        who = "do you" if side == mine else f"does the {side}"
        question = f"What share of the gain {who} keep after each round of delay?"
        slot = Slot(
            f"{side}_discount",
            f"share that the {side} keeps a round",
            question,
            "share",
            discount_factor,
            shared=True,
            hint=_DELAY,
            tip="Give a number such as 0.9.",
        )
        await form.number(slot)
        was_read = slot.name in form.parameters and slot.name not in form.given
        if was_read and (len(periods) > 1 or "year" in periods):
            form.ask_back(slot, f"A rate by the {max(periods)} may not be the rate for a round.")
    read = [form.parameters.get(f"{side}_discount") for side in SIDES]
    if read[0] and read[1] and read[0].words == read[1].words and read[0].read_by != "you":
        form.assume("Delay costs both sides the same share.")
    period = f"a {periods.pop()}" if len(periods) == 1 else "one round"
    form.assume(
        f"Each rejected offer takes {period}, which shrinks the gain and not the item's worth."
    )


async def read_opener(form: Form, mine: str) -> None:
    theirs = opposite(mine)
    opens = (
        r"(?:'ll| will| get to| gets to)? (?:(?:go|goes|move|moves|offers?|proposes?) first|first\b"
        r"|(?:starts?|opens?|begins?)\b|\w+ the (?:first|opening))"
    )
    words: Mapping[str, str] = {
        mine: rf"(?:i|we|me|(?:the )?{mine})",
        theirs: rf"(?:he|she|they|him|her|them|(?:the )?{theirs}"
        rf"|the (?!{mine}|\w*ing )\w+(?= \w+s\b))",
    }
    stated = {
        side: rf"\b{who}{opens}|\b(?:starting|beginning) with {who}\b|first offer is {who}"
        for side, who in words.items()
    }
    # Anyone else who opens is the other side.
    named: Mapping[str, str] = {
        theirs: r"\b\w+ (?:(?:goes|moves|offers|proposes) first|\w+s the (?:first|opening))"
    }
    implied = {mine: r"\b(?:my|our) (?:first|opening)|(?:should|do) (?:i|we) (?:open|start)"}
    await form.choice(OPENER, SIDES, (stated, named, implied), hint=NEVER, needed=False)
    if OPENER.name in form.parameters:
        return
    if asks := form.passage.says(r"(?:should|do|shall) (?:i|we) (?:offer|ask|propose|quote|bid)"):
        form.note(OPENER.name, OPENER.meaning, mine, form.passage.text[slice(*asks.span())], "code")
        form.assume("You make the first offer, as you ask what it should be.")
    else:
        form.ask_back(OPENER, options=SIDES)


def _clause(quantity: Quantity) -> str:
    return re.split(r"[,;]|\b(?:and|but)\b", quantity.lead)[-1] + quantity.after

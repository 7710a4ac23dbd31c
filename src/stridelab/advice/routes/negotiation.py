"""Haggling over one price: `bargaining` if both valuations are known, else `bargaining-private`."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from stridelab.advice.form import BESIDE_THE_POINT, Form, Passage, Slot, can_be
from stridelab.advice.quantities import Quantity
from stridelab.advice.route import (
    ROUNDS_TOLD,
    Advice,
    NotCoveredError,
    SolverRoute,
    money,
    percent,
    solved,
)
from stridelab.advice.routes.haggling import (
    OPENER,
    pace_slots,
    read_opener,
    read_pace,
    read_side,
    side_of,
)
from stridelab.advice.routes.parties import FIRST_PERSON
from stridelab.core.beliefs import Prior
from stridelab.core.chance import Chance
from stridelab.core.game import Game
from stridelab.core.spaces import Nothing
from stridelab.games.bargaining.terms import SIDES, opposite

RATIONAL = "Both sides want the most money on average, play perfectly, and have no other deal."

_VALUATION = {"buyer": "buyer_value", "seller": "seller_cost"}
_RANGE = {"buyer": ("value_low", "value_high"), "seller": ("cost_low", "cost_high")}
_LIMIT = {
    "buyer": "the most that the buyer would pay",
    "seller": "the least that the seller would take",
}
_VERB = {"buyer": "offer", "seller": "ask"}
_OFFER = Slot("offer", "offer on the table", "What price has the other side already proposed?")

_NOT_A_VALUATION = (
    r"\bpaid\b|\bbought\b|\blist(?:ed|ing)?\b|advertis|sticker|retail|originally|\bnew (?:it|for)"
    r"|last (?:year|month|week)|\bsimilar|\b(?:go|goes|sell|sells|went|sold) for $|\bspent\b"
    r"|\bowe\b|\bdelay|\bwaiting|\bhop(?:e|ing)\b|\bused to\b|\bwas worth"
    r"|(?:n't|\bnot|no longer) worth $"
)
_PROPOSED = (
    r"\boffered\b|\boffering\b|\boffers (?:me |us )?$|offer (?:of|is)|proposed|asking|\basks\b"
    r"|quoted|opened"
)
_VALUES = (
    r"worth|valu|willing|\bpay\b|\bmost\b|\bmax|limit|budget|ceiling|reserv|\bcosts?\b(?! me| us)"
    r"|\bcosts (?:me|us)|\bleast\b|\bmin(?:imum)?\b|floor|bottom|top price|less than|more than"
    r"|\bbelow|\bunder\b|lowest|highest|\baccept|\btake\b|walk[ -]away|\bgo (?:up|down|as|to)"
    r"|afford|\banything (?:over|above)|\bsaves (?:me|us)|\bstretch|\b(?:give|spend) up to"
)


class Negotiation(SolverRoute):
    name = "negotiation"
    summary = "one buyer and one seller who haggle over one price"
    signs = (
        r"\b(?:sell|buy|purchas|acquir|haggl|negotiat|bargain|counter-?offer|for sale|supplier"
        r"|offers\b|budget|worth\b.{0,25}\bto (?:me|us)\b|(?:would|'d|to) pay\b)",
        r"\b(?:haggl|negotiat|bargain|rounds?\b|offers\b|delay|counter|take[ -]it[ -]or"
        r"|(?:one|single|final|first|opening) offer)"
        r"|\b(?:i|we) (?:ask|offer|accept|propose|quote)\b|\b(?:what|opening|first|asking) price",
    )
    limits = {  # noqa: RUF012
        r"(?:two|three|four|five|several|many|multiple|other|competing|\d+) (?:\w+ )?"
        r"(?:buyers|sellers|suppliers|vendors)|three-way": "a negotiation with more than two sides",
        r"(?:unlimited|infinite\w*) (?:\w+ ){0,2}(?:rounds|offers|horizon)": "haggling without end",
        r"(?<!if )(?<!if the )(?:he|she|they|buyer|seller)(?: has| have| already| just)* "
        r"(?:rejected|refused|turned (?:it |me )?down|said no)": "advice after a refused offer",
    }

    def fit(self, passage: Passage) -> float:
        named = {slot for quantity in passage.quantities for slot in pace_slots(quantity, "buyer")}
        return 1 if {"rounds", "buyer_discount"} <= named else super().fit(passage)

    async def read(self, form: Form) -> None:
        mine = await read_side(form)
        if mine is None:
            # Rounds and delay do not depend on the side, and show that this is a negotiation.
            form.tag(lambda quantity: pace_slots(quantity, "seller"))
            return
        theirs = opposite(mine)
        form.tag(lambda quantity: pace_slots(quantity, mine) or _price_slots(quantity, mine))
        form.reopen(*_VALUATION.values())
        question = f"What is it worth to you, the {mine}?"
        hint = rf"{FIRST_PERSON}|{mine}|worth|valu|cost"
        await form.number(Slot(_VALUATION[mine], f"worth to the {mine}", question, hint=hint))
        hidden = await _read_their_valuation(form, theirs)
        _doubt_a_swap(form)
        await read_pace(form, mine)
        i_open = str(form.given.get(OPENER.name)).strip().casefold() == mine
        if hidden:
            asked = form.passage.says(r"(?:should|do|shall) (?:i|we) (?:accept|take (?:it|that))")
            if asked and not form.questions and "route" not in form.given:
                raise NotCoveredError(f"replies to a {theirs} whose limit is known only as a range")
            if not form.questions and form.passage.says(
                r"alternat|tak\w+ turns|back and forth|counter"
            ):
                if "route" not in form.given:
                    raise NotCoveredError(f"counter-offers by a {theirs} whose limit is a range")
                form.assume(f"Counter-offers are left out: the {theirs} only accepts or refuses.")
        elif not i_open and await form.number(_OFFER, needed=False) is not None:
            form.note(OPENER.name, OPENER.meaning, theirs, form.parameters["offer"].words, "code")
            form.assume("The offer on the table is the first of the offers that you counted.")
        else:
            await read_opener(form, mine)

    def advise(self, values: Mapping[str, Any], passage: Passage) -> Advice:
        parameters = {key: value for key, value in values.items() if key not in ("side", "offer")}
        if "buyer_discount" not in values:
            # Only a single offer goes without them, and a second round would need them.
            parameters |= {f"{side}_discount": 1 for side in SIDES if values["rounds"] == 1}
        theirs = opposite(values["side"])
        hidden = _RANGE[theirs][0] in values
        highest = values.get("buyer_value", values.get("value_high"))
        if highest <= values.get("seller_cost", values.get("cost_low")):
            text = "Do not deal: it is worth no more to the buyer than to the seller."
            return Advice(text, "no deal", "no deal")
        return (_screen if hidden else _take_turns)(values, parameters, passage)


def _price_slots(quantity: Quantity, mine: str) -> Sequence[str]:
    if not can_be(quantity, "amount"):
        return ()
    theirs, side = opposite(mine), side_of(quantity, mine)
    clause = re.split(r"\bbut\b|;", quantity.lead)[-1] + "worth" * (quantity.text == "worthless")
    last = {
        name: max((found.end() for found in re.finditer(cue, clause)), default=0)
        for name, cue in (("other", _NOT_A_VALUATION), ("offer", _PROPOSED), ("value", _VALUES))
    }
    cue = max(last, key=last.__getitem__) if any(last.values()) else None
    if cue == "other" or re.match(
        r" (?:new|a \w+ ago|(?:a|per|each) (?:round|week|day))\b", quantity.after
    ):
        return BESIDE_THE_POINT
    if quantity.bound:
        if side == mine and cue == "value" and not re.search(r"\b(?:and|but)\b", clause):
            return (_VALUATION[mine],)
        return (_RANGE[theirs][quantity.bound == "high"],)
    if cue == "offer":
        return ("offer",) if side == theirs else BESIDE_THE_POINT
    # In "worth 5 to me and 8 to her", the second number leans on the first one's cue.
    leans = len(clause.split()) <= 4 and re.search(_VALUES, quantity.before)
    if side in SIDES and (cue or leans or re.search(r"\b(?:mine|ours) is", clause)):
        pays = side == "seller" and re.search(r"\bpay\b", clause)
        return () if pays else (_VALUATION[side],)
    if side is None and re.search(r"\bcost:? $", clause):
        return (_VALUATION["seller"],)
    return ()


async def _read_their_valuation(form: Form, theirs: str) -> bool:
    """Whether it is known only as a range."""
    limit = _LIMIT[theirs]
    exact = Slot(
        _VALUATION[theirs], f"worth to the {theirs}", f"What is {limit}?", tip="A range will do."
    )
    low, high = (
        Slot(name, f"worth to the {theirs}, at {end}", f"What is the {word} estimate of {limit}?")
        for name, end, word in zip(_RANGE[theirs], ("least", "most"), ("low", "high"), strict=True)
    )
    typed = str(form.given.get(exact.name, ""))
    if len(ends := Passage(typed[:200]).quantities) == 2 and ends[0].bound:
        ranged = {(high if end.bound == "high" else low).name: end.value for end in ends}
        form.given = {**{k: v for k, v in ranged.items() if v is not None}, **form.given}
        form.names.add(exact.name)
    elif exact.name in form.given:
        await form.number(exact)
        return False
    is_range = form.expects(low.name, high.name)
    if not is_range and not form.cues:
        question = f"Is {limit} given as one number or as a range?"
        known_as = await form.reader.pick(form.passage.text, question, ("one number", "a range"))
        is_range = known_as == "a range"
    if is_range:
        await form.number(low)
        await form.number(high)
        return True
    if await form.number(exact) is not None:
        # A second amount beside it may be the other end of a range.
        form.doubt_if_crowded(exact)
    return exact.name not in form.parameters


def _doubt_a_swap(form: Form) -> None:
    """Where a small model's picks leave nothing to split, it has more likely mixed them up."""
    read = [form.parameters.get(name) for name in _VALUATION.values()]
    if not (form.cues and read[0] and read[1] and "model" in (read[0].read_by, read[1].read_by)):
        return
    if float(read[0].value) <= float(read[1].value):
        for name in _VALUATION.values():
            form.ask_back(form.slots[name])


def _screen(values: Mapping[str, Any], parameters: Mapping[str, Any], passage: Passage) -> Advice:
    mine = values["side"]
    theirs = opposite(mine)
    game, solution = solved("bargaining-private", parameters)
    gain = solution.seller_profit if mine == "seller" else solution.buyer_utility
    verb, price = _VERB[mine], money(solution.prices[0], passage)
    chances = solution.deal_chances
    last = max((index for index, chance in enumerate(chances) if chance), default=0)
    later = [
        f"If refused, {verb} {money(solution.prices[index], passage)} in round {index + 1}"
        f" (the deal comes then with a chance of {percent(chances[index])})."
        for index in range(1, min(last, ROUNDS_TOLD) + 1)
    ]
    if (no_deal := 1 - sum(chances)) > 1e-9:
        later.append(f"Stop after round {last + 1}. The chance of no deal is {percent(no_deal)}.")
    else:
        later.append(f"Every {theirs} in the range has accepted by round {last + 1}.")
    return Advice(
        f"{verb.capitalize()} {price}. The {theirs} accepts at once with a chance of "
        f"{percent(chances[0])}, and over all rounds you can expect to gain "
        f"{money(gain, passage)}.",
        solution.prices[0],
        f"{verb} {price}",
        later,
        (
            f"Only you make offers, and the {theirs} accepts or refuses each.",
            f"The {theirs}'s limit is equally likely to be anywhere in the range.",
            f"The {theirs} knows your valuation, the deadline and the costs of delay.",
            RATIONAL,
        ),
        game,
        solution.exhibits(),
        second_opinion=lambda: adaptive_advice(game, mine, []),
    )


def adaptive_advice(game: Game, side: str, history: Sequence[object]) -> str:
    """The move of the agent `adaptive` with its reasons, or nothing if it is not `side`'s turn."""
    view = game.view(side, history)
    if isinstance(view.space, Nothing) or game.rules.beliefs is None:
        return ""
    beliefs = game.rules.beliefs(view, Prior(Chance(0)))
    beliefs.update(view)
    return " ".join(beliefs.best_response().reasons)


def _take_turns(
    values: Mapping[str, Any], parameters: Mapping[str, Any], passage: Passage
) -> Advice:
    mine, offer = values["side"], values.get("offer")
    game, solution = solved("bargaining", parameters)
    price = solution.prices[0]
    gain = money(getattr(solution, f"{mine}_utility"), passage)
    steps = list(_steps(solution, mine, passage))
    value, brief = price, steps[0]
    if offer is not None:
        slack = 1e-9 * abs(price)
        good = offer >= price - slack if mine == "seller" else offer <= price + slack
        value = brief = "accept" if good else "reject"
        text = f"{value.capitalize()} {money(offer, passage)}. In this round, {steps[0]}."
    elif solution.proposers[0] == mine:
        text = (
            f"{brief[0].upper()}{brief[1:]}. The {opposite(mine)} can do no better than to "
            f"accept, and you gain {gain}. Round in their favour."
        )
    else:
        text = f"Let the {opposite(mine)} open, and {brief}. You gain at least {gain}."
    later = [f"Round {n}: {step}." for n, step in enumerate(steps[1 : ROUNDS_TOLD + 1], start=2)]
    assumptions = (
        "You take turns to offer, one offer a round, and after the last there is no deal.",
        "Each side knows all of these numbers.",
        RATIONAL,
    )
    history = [] if offer is None else [offer]
    advice = Advice(text, value, brief, later, assumptions, game, solution.exhibits())
    return replace(advice, second_opinion=lambda: adaptive_advice(game, mine, history))


def _steps(solution: Any, mine: str, passage: Passage) -> Iterator[str]:
    better = "more" if mine == "seller" else "less"
    for proposer, price in zip(solution.proposers, solution.prices, strict=True):
        amount = money(price, passage)
        yield f"{_VERB[mine]} {amount}" if proposer == mine else f"accept {amount} or {better}"

"""One item sold by sealed bids."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from stridelab.advice.form import BESIDE_THE_POINT, Form, Passage, Slot, can_be, plain_value
from stridelab.advice.quantities import Quantity
from stridelab.advice.route import Advice, SolverRoute, money, percent, solved
from stridelab.advice.routes.parties import FIRST_PERSON, party_of
from stridelab.errors import InputError
from stridelab.games.auction.ascending.entries import MAX_BIDDERS
from stridelab.games.auction.sealed.rules import Sealed

_PEOPLE = (
    r"[ -](?:\w+ ){0,2}(?:bidders?|people|persons?|firms|companies|buyers|participants|players"
    r"|rivals?|competitors?|opponents?|others?|of us|parties|collectors|dealers|teams)\b"
    r"| \w+ (?:including|counting|besides)\b"
)
_WORTH = r"worth|valu|willing|budget|\bpay\b|\bmost\b|\bmax|limit|go (?:up )?to|\b(?:mine|ours)\b"
_PRICING_CUES = (
    {
        "first-price": r"first[ -]price|pay[ -]as[ -]bid|\bpays? (?:exactly )?(?:what "
        r"(?:\w+ ){1,2}?(?:bid|offer|wr[io]te)|(?:their|his|her|its|your|my|our|that|the winning) "
        r"(?:own )?(?:bid|offer|amount|price))",
        "second-price": r"second[ -](?:price|highest|best)|2nd[ -](?:price|highest)|vickrey"
        r"|runner[ -]up|next[ -](?:highest|best)|highest losing",
    },
)


def bidders_in_all(quantity: Quantity) -> float:
    """Counts the writer in, where the words count only the rivals."""
    rest = " ".join([*quantity.rest.split()[:5], *quantity.lead.split()[-3:]])
    if not quantity.typed and re.search(r"not (?:count|includ)|excluding|apart from|plus me", rest):
        return plain_value(quantity) + 1
    counted = re.search(r"including|counting|in (?:all|total)|of us|altogether", rest)
    rivals = re.search(r"\bother|rival|competitor|opponent|against|besides|me and|\bmore\b", rest)
    return plain_value(quantity) + bool(rivals and not counted and not quantity.typed)


PRICING = Slot(
    "pricing",
    "what the winner pays",
    "Does the winner pay their own bid (first-price) or the next highest (second-price)?",
)
VALUE = Slot("value", "worth to you", "What is the item worth to you?", hint=FIRST_PERSON)
FIELD = (
    Slot(
        "bidders",
        "bidders, with you",
        "How many bidders are there?",
        "count",
        bidders_in_all,
        hint=r"bid|against|rival|compet|other|part",
    ),
    Slot(
        "value_low", "worth to a rival, at least", "What is the least it may be worth to a rival?"
    ),
    Slot("value_high", "worth to a rival, at most", "What is the most it may be worth to a rival?"),
)


class SealedAuction(SolverRoute):
    name = "auction"
    summary = "one item that goes to the highest sealed bid, at that bid or the second highest"
    signs = (
        r"\bauction|\bbid(?:s|ders?|ding)?\b|sealed|vickrey",
        r"\bauction|sealed|vickrey|\bbidders\b|highest bid|(?:first|second)[ -]price (?!be)"
        r"|(?:secret|blind) bid",
    )
    limits = {  # noqa: RUF012
        r"all[ -]pay|losers? (?:also |still )?pays?|penny auction": "auctions where losers pay",
        r"lowest (?:bid|price|quote|offer)\w* wins|reverse auction": "tenders won by the low bid",
        r"reserve (?:price|of|is)|entry fee|buyer's premium": "a reserve price or a fee",
        r"common[ -]value|winner's curse": "an unknown worth common to all",
        r"combinatorial|multi-unit|identical (?:items|units)|third[ -]price": "this format",
        r"english auction|ascending|open outcry|live auction": "advice on an open auction",
    }

    async def read(self, form: Form) -> None:
        form.tag(_slots)
        options = tuple(_PRICING_CUES[0])
        pricing = await form.choice(PRICING, options, _PRICING_CUES, hint=r"\b(?:pays|charged)\b")
        await form.number(VALUE)
        for slot in FIELD:
            await form.number(slot, needed=pricing == "first-price")

    def advise(self, values: Mapping[str, Any], passage: Passage) -> Advice:
        value, first = values["value"], values["pricing"] == "first-price"
        field = {slot.name: values[slot.name] for slot in FIELD if slot.name in values}
        assumptions = [
            "Each bidder knows what it is worth to them, whatever it is worth to others."
        ]
        known = len(field) == len(FIELD)
        if not first and not (known and field["value_low"] <= value <= field["value_high"]):
            known, field = False, {"bidders": 2, "value_low": 0, "value_high": value}
            assumptions.append(
                "The rivals do not affect this bid, so the instance has one, as a placeholder."
            )
        if field["bidders"] > MAX_BIDDERS:
            raise InputError(f"the solver takes up to {MAX_BIDDERS} bidders")
        if not field["value_low"] <= value <= field["value_high"]:
            raise InputError("the solver needs your value to lie within the rivals' range")
        game, solution = solved(
            f"auction-{values['pricing']}", {**field, "values": [value] * field["bidders"]}
        )
        assert isinstance(game.sample, Sealed)
        terms, bid = game.sample.terms, money(solution.bids[0], passage)
        text = f"Bid {bid}."
        if not first:
            text += " Your bid decides only whether you win, so bid just what it is worth to you."
        if known:
            text += (
                f" You win with a chance of {percent(terms.chance_of_highest(value))}, and can "
                f"expect to gain {money(terms.information_rent(value), passage)}."
            )
            assumptions += [
                "Each rival's value is equally likely to be anywhere in the range, and they think "
                "the same of yours. The instance repeats your value for them, as a placeholder.",
                "All bidders want the most money on average, and bid in equilibrium.",
            ]
        return Advice(text, solution.bids[0], f"bid {bid}", (), assumptions, game)


def _slots(quantity: Quantity) -> Sequence[str]:
    labelled = re.search(r"\b(?:n ?=|bidders(?::| is)) ?$", quantity.lead)
    if can_be(quantity, "count") and (labelled or re.match(_PEOPLE, quantity.after)):
        return ("bidders",)
    if not can_be(quantity, "amount"):
        return ()
    if re.search(r"\b(?:went|sold|paid|last|estimate[ds]?|starts?|starting)\b", quantity.lead):
        return () if quantity.bound else BESIDE_THE_POINT
    party = party_of(quantity)
    if party == "them" and not quantity.bound and re.search(r"(?:up to|at most) $", quantity.lead):
        return ("value_high",)
    if quantity.bound:
        own = re.search(r"\b(?:to|for) (?:me|us)\b", quantity.after)
        return ("value",) if own else (f"value_{quantity.bound}",)
    worth = re.search(_WORTH, quantity.before)
    return ("value",) if party == "me" and worth else ()

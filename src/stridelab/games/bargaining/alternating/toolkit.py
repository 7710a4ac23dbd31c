"""Backward induction as operations, one round at a time. They serve prices and packages alike."""

from typing import Any

from pydantic import JsonValue

from stridelab.core.toolkit import Operation, OperationError
from stridelab.games.bargaining.alternating.solver import TurnTerms
from stridelab.games.bargaining.view import BargainerMemory, BargainerView, as_json


class Offers(BargainerMemory[BargainerView]):
    """The offer of each round, found by backward induction."""

    def __init__(self, view: BargainerView) -> None:
        super().__init__(view)
        assert isinstance(view.terms, TurnTerms)
        self.terms = view.terms
        self.offers: dict[int, Any] = {}

    def describe(self) -> str:
        return f"{self.terms.offer_noun}s of {len(self.offers)} rounds" if self.offers else ""

    def stored(self, round_number: int) -> Any:
        if round_number not in self.offers:
            noun = self.terms.offer_noun
            raise OperationError(
                f"round {round_number} has no {noun} yet; call set_{noun} from the last round back"
            )
        return self.offers[round_number]

    def response(self, offer: Any, waiting: float) -> str:
        view = self.view
        return self.terms.response(view.seat, offer, view.round, waiting, view.walk_away)


class WaitingUtility(Operation[Offers]):
    """What this round's responder gets by rejecting. It needs the next round's offer."""

    round: int

    def run(self, memory: Offers) -> float:
        view, responder = memory.view, memory.terms.responder(self.round)
        # Later offers are made in ignorance of this seat's limit: it bears on this response alone.
        walk_away = view.walk_away if (responder, self.round) == (view.seat, view.round) else None
        return memory.terms.waiting_utility(responder, self.round, memory.stored, walk_away)


class SetPrice(Operation[Offers]):
    """Store the price that gives this round's responder exactly that utility."""

    round: int
    responder_utility: float

    def run(self, memory: Offers) -> JsonValue:
        memory.offers[self.round] = memory.terms.offer_giving(self.responder_utility, self.round)
        return as_json(memory.offers[self.round])


class GetPrice(Operation[Offers]):
    """The stored price of a round."""

    round: int

    def run(self, memory: Offers) -> JsonValue:
        view, offer = memory.view, memory.stored(self.round)
        if view.terms.proposer(self.round) == view.seat:
            offer = view.terms.held(view.seat, offer, self.round, view.walk_away)
        return as_json(offer)


class AcceptIfWorth(Operation[Offers]):
    """Gives "accept" if the price is worth at least that utility to you, otherwise "reject"."""

    price: float
    utility: float

    def run(self, memory: Offers) -> str:
        return memory.response(self.price, self.utility)


ALGORITHM = """
# Backward induction: each offer leaves the responder what waiting is worth.
for t in range(rounds, 0, -1):
    set_price(round=t, responder_utility=waiting_utility(round=t))
def plan():
    if offer is None:
        return get_price(round=this_round)
    return accept_if_worth(price=offer, utility=waiting_utility(round=this_round))
answer(plan())
"""

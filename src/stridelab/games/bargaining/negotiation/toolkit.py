"""The equilibrium of `negotiation` as operations, for when both valuations are known."""

from stridelab.core.toolkit import Example, Operation, Toolkit
from stridelab.games.bargaining.alternating.toolkit import (
    AcceptIfWorth,
    Offers,
    SetPrice,
    WaitingUtility,
)
from stridelab.games.bargaining.history import QUIT
from stridelab.games.bargaining.negotiation.terms import (
    NegotiationTerms,
    NegotiationView,
    StationarySearch,
)


class Prices(Offers):
    """Each round's price, and the search for the stationary ones."""

    terms: NegotiationTerms

    def __init__(self, view: NegotiationView) -> None:
        super().__init__(view)
        self.search = StationarySearch(view.terms)

    def stored(self, round_number: int) -> float:
        if not self.terms.deadline and self.search.done:
            return self.search.prices()[(round_number - 1) % 2]
        return float(super().stored(round_number))


class OutsideOption(Operation[Prices]):
    """What this round's responder gets by quitting."""

    round: int

    def run(self, memory: Prices) -> float:
        return memory.terms.outside_option(memory.terms.responder(self.round))


class StationaryUnknown(Operation[Prices]):
    """With no deadline: True until bisection has found the prices that repeat every two rounds."""

    def run(self, memory: Prices) -> bool:
        return not memory.search.done


class BisectStationary(Operation[Prices]):
    """Halve the interval that holds those prices. Once they are found, every round has its own."""

    def run(self, memory: Prices) -> None:
        memory.search.halve()


class OfferOrQuit(Operation[Prices]):
    """The stored price of a round, or "quit" if your outside option is better."""

    round: int

    def run(self, memory: Prices) -> float | str:
        price = memory.stored(self.round)
        return price if memory.terms.covers_outside_option(memory.view.seat, price) else QUIT


class BestResponse(AcceptIfWorth):
    """Gives the best of "accept" at that price, "reject" for that utility, and "quit"."""


ALGORITHM = """
# Each offer leaves the responder the better of waiting and quitting.
if rounds is None:
    while stationary_unknown():
        bisect_stationary()
else:
    for t in range(rounds, 0, -1):
        set_price(round=t, responder_utility=max(waiting_utility(round=t), outside_option(round=t)))
def plan():
    if offer is None:
        return offer_or_quit(round=this_round)
    return best_response(price=offer, utility=waiting_utility(round=this_round))
answer(plan())
"""

TOOLKIT = Toolkit(
    view_type=NegotiationView,
    memory=Prices,
    operations=(
        WaitingUtility,
        OutsideOption,
        SetPrice,
        StationaryUnknown,
        BisectStationary,
        OfferOrQuit,
        BestResponse,
    ),
    algorithm=ALGORITHM,
    examples=(
        Example(
            {"rounds": None, "buyer_value": 47, "seller_cost": 12, "breakdown": 0.15, "tick": 0.25}
        ),
        Example(
            {
                "rounds": 7,
                "buyer_value": 930,
                "seller_cost": 410,
                "buyer_outside_option": 180,
                "seller_round_cost": 35,
                "tick": 5,
            },
            (455, "reject", 880),
        ),
    ),
)

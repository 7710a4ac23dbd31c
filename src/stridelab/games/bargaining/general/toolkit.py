"""The equilibrium of `negotiation` as operations, for when both valuations are known."""

from pydantic import JsonValue

from stridelab.core.decision import TOLERANCE
from stridelab.core.toolkit import Example, Operation, Toolkit
from stridelab.games.bargaining.alternating.toolkit import Prices, SetPrice
from stridelab.games.bargaining.general.terms import StationarySearch
from stridelab.games.bargaining.general.view import GeneralView
from stridelab.games.bargaining.history import QUIT
from stridelab.games.bargaining.turns import WaitingUtility


class GeneralPrices(Prices):
    """Each round's price, and the search for the stationary ones."""

    view: GeneralView

    def __init__(self, view: GeneralView) -> None:
        super().__init__(view)
        self.search = StationarySearch(view.terms)

    def variables(self) -> dict[str, JsonValue]:
        variables = super().variables()
        return variables if self.view.terms.deadline else variables | {"rounds": None}

    def stored(self, round_number: int) -> float:
        if not self.view.terms.deadline and self.search.done:
            return self.search.prices()[(round_number - 1) % 2]
        return float(super().stored(round_number))


class OutsideOption(Operation[GeneralPrices]):
    """What this round's responder gets by quitting."""

    round: int

    def run(self, memory: GeneralPrices) -> float:
        terms = memory.view.terms
        return terms.outside_option(terms.responder(self.round))


class StationaryUnknown(Operation[GeneralPrices]):
    """With no deadline: True until bisection has found the prices that repeat every two rounds."""

    def run(self, memory: GeneralPrices) -> bool:
        return not memory.search.done


class BisectStationary(Operation[GeneralPrices]):
    """Halve the interval that holds those prices. Once they are found, every round has its own."""

    def run(self, memory: GeneralPrices) -> None:
        memory.search.halve()


class OfferOrQuit(Operation[GeneralPrices]):
    """The stored price of a round, or "quit" if your outside option is better."""

    round: int

    def run(self, memory: GeneralPrices) -> float | str:
        view, price = memory.view, memory.stored(self.round)
        return price if view.terms.covers_outside_option(view.seat, price) else QUIT


class BestResponse(Operation[GeneralPrices]):
    """Gives the best of "accept" at that price, "reject" for that utility, and "quit"."""

    price: float
    utility: float

    def run(self, memory: GeneralPrices) -> str:
        view, terms = memory.view, memory.view.terms
        outside, slack = terms.outside_option(view.seat), TOLERANCE * terms.stake(view.seat, 1)
        if view.gain(self.price) >= max(self.utility, outside) - slack:
            return "accept"
        return "reject" if self.utility > outside else QUIT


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
    view_type=GeneralView,
    memory=GeneralPrices,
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

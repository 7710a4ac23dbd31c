"""The sequential equilibrium as operations: backward induction, then bisection for beliefs."""

from typing import TypeVar

from pydantic import JsonValue

from stridelab.core.spaces import ROUNDING
from stridelab.core.toolkit import Example, Operation, OperationError, Toolkit
from stridelab.games.bargaining.history import offers_in
from stridelab.games.bargaining.private.strategies import Profit
from stridelab.games.bargaining.private.view import PrivateBargainingView, unsolved
from stridelab.games.bargaining.view import BargainerMemory

_FINEST = 1e-15
"""Bisection stops at this width, where a relative one would chase a cutoff of 0 for ever."""

CurveT = TypeVar("CurveT")


class Screening(BargainerMemory[PrivateBargainingView]):
    """Each round's demand and profit, and the cutoff that each rejected offer revealed."""

    def __init__(self, view: PrivateBargainingView) -> None:
        super().__init__(view)
        self.strategies = unsolved(view.terms.market, view.terms.grid)
        self.own_profits: dict[int, Profit] = {}
        """The offerer's profit under its walk-away price, of which the other side knows nothing."""
        self.brackets: dict[int, tuple[float, float]] = {}

    def variables(self) -> dict[str, JsonValue]:
        return {**super().variables(), "offers_made": len(offers_in(self.view.history))}

    def describe(self) -> str:
        parts = {
            "demand": len(self.strategies.demands),
            "profit": len(self.strategies.profits),
            "cutoffs": sum(map(self.has_cutoff, self.brackets)),
        }
        return ", ".join(f"{name} of {count} rounds" for name, count in parts.items() if count)

    def call_limit(self) -> int:
        return 1000 + 400 * self.view.terms.rounds

    def offered(self, round_number: int) -> float:
        offers = offers_in(self.view.history)
        if round_number > len(offers):
            raise OperationError(f"round {round_number} has had no offer yet")
        return self.view.terms.margin(offers[round_number - 1])

    def rejected(self, rounds: int) -> list[float]:
        return [self.offered(number) for number in range(1, rounds + 1)]

    def bracket(self, round_number: int) -> tuple[float, float]:
        return self.brackets.get(round_number, (self.strategies.market.floor, 1.0))

    def has_cutoff(self, round_number: int) -> bool:
        low, high = self.bracket(round_number)
        return high - low <= max(ROUNDING * high, _FINEST)

    def cutoff(self, round_number: int) -> float:
        if not self.has_cutoff(round_number):
            raise OperationError(
                f"round {round_number} has no cutoff yet; call bisect_cutoff while cutoff_unknown"
            )
        return self.bracket(round_number)[1]

    def bound_after(self, rounds: int) -> float:
        return min(map(self.cutoff, range(1, rounds + 1)), default=1.0)


def _stored(curves: dict[int, CurveT], name: str, round_number: int) -> CurveT:
    if round_number not in curves:
        raise OperationError(
            f"round {round_number} has no {name} yet; call set_demand and then set_profit for "
            "each round, from the last back"
        )
    return curves[round_number]


def _next_profit(memory: Screening, profits: dict[int, Profit], round_number: int) -> Profit | None:
    last = round_number == memory.view.terms.rounds
    return None if last else _stored(profits, "profit", round_number + 1)


class SetDemand(Operation[Screening]):
    """Store the worst price that each type of responder accepts. It needs the next round's
    profit."""

    round: int

    def run(self, memory: Screening) -> None:
        strategies = memory.strategies
        later = _next_profit(memory, strategies.profits, self.round)
        strategies.demands[self.round] = strategies.demand_before(later)


class SetProfit(Operation[Screening]):
    """Store the offerer's best profit under each belief. It needs this round's demand."""

    round: int

    def run(self, memory: Screening) -> None:
        view, strategies = memory.view, memory.strategies
        demand = _stored(strategies.demands, "demand", self.round)
        later = _next_profit(memory, strategies.profits, self.round)
        strategies.profits[self.round] = profit = strategies.best_profit(demand, later)
        if view.seat == view.terms.offerer and (least := view.terms.least_margin(view.walk_away)):
            later = _next_profit(memory, memory.own_profits, self.round)
            profit = strategies.best_profit(demand, later, least)
        memory.own_profits[self.round] = profit


class CutoffUnknown(Operation[Screening]):
    """True until bisection has found the type that was indifferent to that round's offer."""

    round: int

    def run(self, memory: Screening) -> bool:
        return not memory.has_cutoff(self.round)


class BisectCutoff(Operation[Screening]):
    """Halve the interval that holds that type."""

    round: int

    def run(self, memory: Screening) -> JsonValue:
        demand = _stored(memory.strategies.demands, "demand", self.round)
        price, (low, high) = memory.offered(self.round), memory.bracket(self.round)
        middle = (low + high) / 2
        bracket = (low, middle) if demand.accepts(middle, price) else (middle, high)
        memory.brackets[self.round] = bracket
        return [*sorted(map(memory.view.terms.amount, bracket))]


class BestPrice(Operation[Screening]):
    """The offerer's best price, given the cutoffs of earlier rounds."""

    round: int

    def run(self, memory: Screening) -> float:
        view, terms, before = memory.view, memory.view.terms, self.round - 1
        margin = _stored(memory.own_profits, "profit", self.round).price(memory.bound_after(before))
        if view.seat != terms.offerer:
            return terms.price(margin)
        if before and not terms.least_margin(view.walk_away):
            # Where the equilibrium mixes, both prices are best; the likelier one is played.
            lottery = memory.strategies.next_prices(
                memory.rejected(before), memory.bound_after(before)
            )
            margin = max(lottery, key=lambda outcome: outcome[1])[0]
        return terms.held(view.seat, terms.price(margin), self.round, view.walk_away)


class WaitingUtility(Operation[Screening]):
    """What you can expect by rejecting that round's offer, given the cutoffs so far."""

    round: int

    def run(self, memory: Screening) -> float:
        view, terms = memory.view, memory.view.terms
        if view.seat == terms.offerer:
            raise OperationError("you make the offers, so you have none to reject")
        _next_profit(memory, memory.strategies.profits, self.round)
        return terms.surplus * memory.strategies.waiting_utility(
            memory.rejected(self.round),
            memory.bound_after(self.round),
            terms.margin(view.valuation),
            terms.most_margin(view.walk_away),
        )


class AcceptIfWorth(Operation[Screening]):
    """Gives "accept" if the price is worth more than that utility to you, otherwise "reject"."""

    price: float
    utility: float

    def run(self, memory: Screening) -> str:
        view, terms = memory.view, memory.view.terms
        edge = view.gain(self.price) - self.utility
        worth_it = edge > 0
        if abs(edge) <= terms.slack(view.seat, view.round) / 2:
            # With no cost of delay whole ranges of types are indifferent: the demand sorts them.
            demand = _stored(memory.strategies.demands, "demand", view.round)
            worth_it = demand.accepts(terms.margin(view.valuation), terms.margin(self.price))
        return "accept" if worth_it and view.may_accept(self.price) else "reject"


ALGORITHM = """
# Backward induction gives each round's demand and profit. Bisection finds what each offer reveals.
for t in range(rounds, 0, -1):
    set_demand(round=t)
    set_profit(round=t)
def plan():
    for t in range(1, offers_made + 1):
        while cutoff_unknown(round=t):
            bisect_cutoff(round=t)
    if offer is None:
        return best_price(round=this_round)
    return accept_if_worth(price=offer, utility=waiting_utility(round=this_round))
answer(plan())
"""

WORKED_CODE = """
terms, now, last = facts["terms"], facts["round"], facts["terms"]["rounds"]
# Measure prices and valuations by the offerer's gain, so that one method serves either side.
sells = terms["offerer"] == "seller"
own, sign = terms["offerer_valuation"], 1 if sells else -1
s = terms["seller_discount" if sells else "buyer_discount"]
b = terms["buyer_discount" if sells else "seller_discount"]
# This closed form needs a hidden range that reaches the offerer's own valuation. With a gap
# between them, do the same backward induction on a grid of types.
# The price is gamma[t] times the best type left, and a type y accepts up to lam[t] * y.
gamma, lam = {last: 0.5}, {last: 1}
for t in range(last - 1, 0, -1):
    lam[t] = 1 - b + b * gamma[t + 1]
    gamma[t] = lam[t] ** 2 / (2 * lam[t] - s * gamma[t + 1])
# Each rejection rules out the types that would have accepted.
bound = sign * (terms["hidden_high" if sells else "hidden_low"] - own)
for t, move in enumerate(facts["history"][::2]):
    bound = min(bound, sign * (move["action"] - own) / lam[t + 1])
if facts["offer"] is None:
    price, tick = own + sign * gamma[now] * bound, terms["tick"]
    # The nearest legal price is close to the best one. Induction on the grid is exact.
    print(round(price / tick) * tick if tick else price)
else:
    mine = sign * (facts["valuation"] - own)
    waiting = 0 if now == last else max(0, b * (mine - gamma[now + 1] * bound))
    print("accept" if mine - sign * (facts["offer"] - own) >= waiting else "reject")
"""

TOOLKIT = Toolkit(
    view_type=PrivateBargainingView,
    memory=Screening,
    operations=(
        SetDemand,
        SetProfit,
        CutoffUnknown,
        BisectCutoff,
        BestPrice,
        WaitingUtility,
        AcceptIfWorth,
    ),
    algorithm=ALGORITHM,
    examples=(
        Example({"rounds": 2, "seller_cost": 12, "value_low": 12, "value_high": 47}),
        Example(
            {"rounds": 7, "seller_cost": 410, "value_low": 450, "value_high": 930},
            (780, "reject", 645, "reject", 590),
        ),
    ),
    worked_code=WORKED_CODE,
)

"""What the equilibria with continuous prices and with a tick have in common.

The model and its units are those of `solver.py`.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, Self, TypeVar

NEAR = 1e-10
"""A bound this close to a kink, relative to its size, is at the kink."""


@dataclass(frozen=True)
class Market:
    rounds: int
    proposer_discount: float
    responder_discount: float
    lowest: float
    """The lowest value that the responder can have. The highest is 1."""

    @property
    def floor(self) -> float:
        """The lowest value that can ever buy."""
        return max(self.lowest, 0.0)


class Demand(Protocol):
    """Which values accept which prices in one round."""

    def accepts(self, value: float, price: float) -> bool: ...

    def cutoff(self, price: float) -> float:
        """The lowest value that accepts `price`, or 1 if none does."""


class Profit(Protocol):
    """The seller's best from one round on, by the highest value that it thinks possible."""

    def at(self, bound: float) -> float:
        """The expected profit times the mass of values up to `bound`."""

    def slope_at(self, bound: float) -> float:
        """The discounted price that the value `bound` ends up paying."""

    def price(self, bound: float) -> float:
        """The best price to ask; of two, the higher."""


DemandT = TypeVar("DemandT", bound=Demand)
ProfitT = TypeVar("ProfitT", bound=Profit)


class Strategies(ABC, Generic[DemandT, ProfitT]):
    """Both sides' equilibrium strategies, filled in from the last round back."""

    def __init__(self, market: Market) -> None:
        self.market = market
        self.demands: dict[int, DemandT] = {}
        self.profits: dict[int, ProfitT] = {}

    @abstractmethod
    def demand_before(self, next_profit: ProfitT | None) -> DemandT:
        """A round's demand from the next round's profit, which is None in the last round."""

    @abstractmethod
    def best_profit(
        self, demand: DemandT, next_profit: ProfitT | None, least_price: float = 0.0
    ) -> ProfitT:
        """A round's profit, for a seller who never asks less than `least_price`."""

    @abstractmethod
    def next_prices(self, rejected: Sequence[float], bound: float) -> list[tuple[float, float]]:
        """The next round's prices with their chances, once `rejected` have left `bound`."""

    @abstractmethod
    def waiting_utility(
        self, rejected: Sequence[float], bound: float, value: float, most: float = math.inf
    ) -> float:
        """What `value` expects from rejecting the last of these prices, paying at most `most`.

        `bound` is the seller's belief after the rejection. `value` may lie above it.
        """

    def solved(self) -> Self:
        for t in range(self.market.rounds, 0, -1):
            next_profit = self.profits.get(t + 1)
            self.demands[t] = self.demand_before(next_profit)
            self.profits[t] = self.best_profit(self.demands[t], next_profit)
        return self

    def limited_profits(self, least_price: float) -> dict[int, ProfitT]:
        """The seller's best reply to the buyer's strategy, under a limit unknown to the buyer."""
        profits: dict[int, ProfitT] = {}
        for t in range(self.market.rounds, 0, -1):
            profits[t] = self.best_profit(self.demands[t], profits.get(t + 1), least_price)
        return profits

    def bound_after(self, rejected: Iterable[float]) -> float:
        """The highest value still possible after these prices, from round 1 on."""
        cutoffs = (self.demands[t].cutoff(price) for t, price in enumerate(rejected, start=1))
        return min(cutoffs, default=1.0)

    def path(self, first_round: int, price: float, bound: float) -> Iterator[tuple[float, float]]:
        """Each round's price and cutoff from `price` on, if the seller never mixes."""
        for t in range(first_round, self.market.rounds + 1):
            if t > first_round:
                price = self.profits[t].price(bound)
            bound = min(bound, self.demands[t].cutoff(price))
            yield price, bound

    def likeliest_path(self) -> list[tuple[float, float]]:
        """Each round's price and cutoff from the start, with the likelier price of each mix."""
        return list(self.path(1, self.profits[1].price(1.0), 1.0))

    def responder_gain(self) -> float:
        """The buyer's expected gain times the mass of values."""
        gain, bound = 0.0, 1.0
        for delay, (price, cutoff) in enumerate(self.likeliest_path()):
            discount = self.market.responder_discount**delay
            gain += discount * (bound - cutoff) * ((bound + cutoff) / 2 - price)
            bound = cutoff
        return gain

"""The hindsight benchmark: the best bundle at the prices that would have won each item.

The 0/1 knapsack is solved exactly, one item at a time (Nemhauser and Ullmann 1969).
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from stridelab.games.auction.ascending.bidding import Sale, profit_of
from stridelab.games.auction.ascending.entries import Bidder

MAX_BUNDLES = 200_000


@dataclass(frozen=True)
class Knapsack:
    """The bundles that no cheaper one matches in gain, in order of cost."""

    costs: NDArray[np.int64] = field(default_factory=lambda: np.zeros(1, dtype=np.int64))
    gains: NDArray[np.float64] = field(default_factory=lambda: np.zeros(1))

    def best(self, budget: int) -> float:
        return float(self.gains[self.costs.searchsorted(budget, side="right") - 1])

    def with_item(self, cost: int, gain: float, budget: int) -> "Knapsack | None":
        """The bundles within `budget` once this item may join them; None if they are too many."""
        if gain <= 0 or cost > budget:
            return self
        fits = self.costs <= budget - cost
        costs = np.concatenate([self.costs, self.costs[fits] + cost])
        gains = np.concatenate([self.gains, self.gains[fits] + gain])
        order = np.lexsort((-gains, costs))
        costs, gains = costs[order], gains[order]
        kept = np.append(True, gains[1:] > np.maximum.accumulate(gains)[:-1])
        return Knapsack(costs[kept], gains[kept]) if kept.sum() <= MAX_BUNDLES else None


def hindsight_gaps(
    bidder: Bidder, sales: Sequence[Sale], true_values: Sequence[int]
) -> dict[str, float | None]:
    """The best bundle's lead in profit or in items, whichever the bidder seeks."""
    prices = [price_to_win(bidder.name, sale) for sale in sales]
    if bidder.desire == "maximize_items":
        sought, gains = "hindsight_item_gap", [1] * len(prices)
        got = sum(sale.winner == bidder.name for sale in sales)
    else:
        sought, got = "hindsight_profit_gap", profit_of(bidder.name, sales)
        gains = [value - price for value, price in zip(true_values, prices, strict=True)]
    best = best_bundle(prices, gains, bidder.budget)
    gaps = dict.fromkeys(("hindsight_profit_gap", "hindsight_item_gap"))
    return gaps | {sought: None if best is None else best - got}


def price_to_win(name: str, sale: Sale) -> int:
    """What the item would have cost in hindsight, had the rivals' bids stayed as they were."""
    rival_bids = [bid for bidder, bid in sale.last_bids().items() if bidder != name]
    terms = sale.bidding
    price = max(rival_bids) + terms.minimum_raise if rival_bids else terms.starting_price
    return min(price, sale.price) if sale.winner == name else price


def best_bundle(prices: Sequence[int], gains: Sequence[int], budget: int) -> float | None:
    knapsack = Knapsack()
    for price, gain in zip(prices, gains, strict=True):
        if (larger := knapsack.with_item(price, gain, budget)) is None:
            return None
        knapsack = larger
    return knapsack.best(budget)

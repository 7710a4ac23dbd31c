"""The sequential equilibrium when prices are multiples of a tick. Values stay continuous.

The model and its units are those of `solver.py`. With y_t(p) the lowest value that accepts the
price p in round t, each price gives the seller a profit that is linear in its bound k:

    W_t(k) = max of s W_{t+1}(k) and, over the prices p, (k - y_t(p)) p + s W_{t+1}(y_t(p))

The first term is the seller's waiting, by asking the highest price, which may be best when no
step is small enough. So W_t is the upper envelope of lines. If the value k then expects
k - E_t(k), the highest price that it accepts a round earlier is (1 - b) k + b E_t(k).

That demand jumps at each kink of W_t, and most prices fall inside a jump. The seller then mixes
its two best prices, on the path too, so that the cutoff value is indifferent. A seller who is
indifferent between selling and waiting sells, and an indifferent cutoff value accepts.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stridelab.core.spaces import ROUNDING
from stridelab.distributions import Floats
from stridelab.games.bargaining.private.strategies import NEAR, Market, Strategies

_NOISE = 1e-14
"""Slopes or profits closer than this are equal."""


@dataclass(frozen=True)
class PriceGrid:
    """`count` evenly spaced prices."""

    first: float
    step: float
    count: int


@dataclass(frozen=True)
class StepDemand:
    """From each of `starts` to the next, the value y accepts up to `base + rate * y`."""

    starts: Floats
    base: Floats
    rate: Floats
    reach: Floats
    """The highest price that any value up to the end of each piece accepts."""

    def accepts(self, value: float, price: float) -> bool:
        return value >= self.cutoff(price) * (1 - ROUNDING) and price <= self.reach[-1] + ROUNDING

    def cutoff(self, price: float) -> float:
        return float(self.cutoffs(np.array([price]))[0])

    def cutoffs(self, prices: Floats) -> Floats:
        least = prices - ROUNDING
        found = np.searchsorted(self.reach, least)
        piece = np.minimum(found, len(self.starts) - 1)
        start, base, rate = self.starts[piece], self.base[piece], self.rate[piece]
        inside = np.minimum((prices - base) / np.maximum(rate, _NOISE), 1.0)
        return np.where(found > piece, 1.0, np.where(base + rate * start >= least, start, inside))


@dataclass(frozen=True)
class LinearProfit:
    """From each of `starts` to the next, W(k) is `intercept + slope * k`."""

    starts: Floats
    intercept: Floats
    slope: Floats
    waits: NDArray[np.bool_]
    """Where the seller waits. Elsewhere it asks the slope."""
    base: Floats
    rate: Floats
    """E(k) is `base + rate * k`."""
    highest_price: float

    def piece(self, bound: float, side: int = 1) -> int:
        """The piece that holds `bound`; at a kink, the upper one unless `side` is -1."""
        return int(_pieces(self.starts, np.array([bound + side * NEAR]))[0])

    def at(self, bound: float) -> float:
        piece = self.piece(bound, side=0)
        return float(self.intercept[piece] + self.slope[piece] * bound)

    def slope_at(self, bound: float) -> float:
        return float(self.slope[self.piece(bound)])

    def price(self, bound: float) -> float:
        return self.price_on(self.piece(bound))

    def price_on(self, piece: int) -> float:
        return self.highest_price if self.waits[piece] else float(self.slope[piece])


class _Belief(NamedTuple):
    """Where play stands before a round."""

    round: int
    bound: float
    owed: float
    """What the value `bound` must expect from this round on, for its rejection to be right."""


class GridStrategies(Strategies[StepDemand, LinearProfit]):
    def __init__(self, market: Market, grid: PriceGrid) -> None:
        super().__init__(market)
        self.prices = grid.first + grid.step * np.arange(grid.count, dtype=np.float64)
        floor, zero, one = np.array([market.floor]), np.zeros(1), np.ones(1)
        self._after_deadline = LinearProfit(floor, zero, zero, one > 0, zero, one, 1.0)

    def demand_before(self, next_profit: LinearProfit | None) -> StepDemand:
        later, b = next_profit or self._after_deadline, self.market.responder_discount
        base, rate = b * later.base, 1 - b + b * later.rate
        ends = np.append(later.starts[1:], 1.0)
        return StepDemand(later.starts, base, rate, np.maximum.accumulate(base + rate * ends))

    def best_profit(
        self, demand: StepDemand, next_profit: LinearProfit | None, least_price: float = 0.0
    ) -> LinearProfit:
        later, s = next_profit or self._after_deadline, self.market.proposer_discount
        prices = self.prices[self.prices >= least_price - ROUNDING]
        cutoffs = demand.cutoffs(prices)
        below = _pieces(later.starts, cutoffs - NEAR)
        # A price is no use if a higher one sells as much, or if waiting brings in more.
        useful = (np.diff(cutoffs, append=2.0) > 0) & (prices >= s * later.slope[below] - _NOISE)
        prices, cutoffs = prices[useful], cutoffs[useful]
        at = _pieces(later.starts, cutoffs)
        from_the_rest = s * (later.intercept[at] + later.slope[at] * cutoffs)

        slope = np.concatenate([prices, s * later.slope])
        intercept = np.concatenate([from_the_rest - cutoffs * prices, s * later.intercept])
        waits = np.arange(len(slope)) >= len(prices)
        b = self.market.responder_discount
        base = np.concatenate([prices, b * later.base])
        rate = np.concatenate([0 * prices, 1 - b + b * later.rate])
        best, starts = _upper_envelope(slope, intercept - _NOISE * waits, self.market.floor)
        highest = float(self.prices[-1])
        return LinearProfit(
            starts, intercept[best], slope[best], waits[best], base[best], rate[best], highest
        )

    def next_prices(self, rejected: Sequence[float], bound: float) -> list[tuple[float, float]]:
        return [(price, chance) for price, chance, _ in self._branches(self._replay(rejected))]

    def waiting_utility(
        self, rejected: Sequence[float], bound: float, value: float, most: float = math.inf
    ) -> float:
        @cache
        def waiting(belief: _Belief) -> float:
            if belief.round > self.market.rounds:
                return 0.0
            return self.market.responder_discount * sum(
                chance * max(value - price if price <= most else 0.0, waiting(after))
                for price, chance, after in self._branches(belief)
            )

        return waiting(self._replay(rejected))

    def likeliest_path(self) -> list[tuple[float, float]]:
        path, belief = [], self._replay(())
        for _ in range(self.market.rounds):
            price, _chance, belief = max(self._branches(belief), key=lambda branch: branch[1])
            path.append((price, belief.bound))
        return path

    def responder_gain(self) -> float:
        gain, beliefs = 0.0, {self._replay(()): 1.0}
        for delay in range(self.market.rounds):
            later: dict[_Belief, float] = defaultdict(float)
            for belief, weight in beliefs.items():
                for price, chance, after in self._branches(belief):
                    sold, mean_value = belief.bound - after.bound, (belief.bound + after.bound) / 2
                    discount = self.market.responder_discount**delay
                    gain += weight * chance * discount * sold * (mean_value - price)
                    later[after] += weight * chance
            beliefs = later
        return gain

    def _branches(self, belief: _Belief) -> Iterator[tuple[float, float, _Belief]]:
        """Each price that the seller may ask, its chance, and the belief if it is rejected."""
        profit, bound = self.profits[belief.round], belief.bound
        low, high = profit.piece(bound, side=-1), profit.piece(bound)
        most, least = (self._expected(belief, piece) for piece in (low, high))
        lottery = {high: 1.0}
        if most - least > NEAR and not (profit.waits[low] and profit.waits[high]):
            chance = min(max((belief.owed - least) / (most - least), 0.0), 1.0)
            lottery = {high: 1 - chance, low: chance}
        for piece, chance in lottery.items():
            if chance > NEAR:
                price = profit.price_on(piece)
                yield price, chance, self._after(belief, price)

    def _expected(self, belief: _Belief, piece: int) -> float:
        """What the value at the bound expects if the seller plays as on `piece`."""
        profit = self.profits[belief.round]
        return float(belief.bound * (1 - profit.rate[piece]) - profit.base[piece])

    def _after(self, belief: _Belief, price: float) -> _Belief:
        t, bound, owed = belief
        b, demand = self.market.responder_discount, self.demands[t]
        if (cutoff := demand.cutoff(price)) <= bound + NEAR:
            bound = min(bound, cutoff)
            owed = bound - price
        else:
            # The price told the seller nothing. If it chose to wait in a mix, it keeps to that.
            pieces = {self.profits[t].piece(bound, side) for side in (-1, 1)}
            if len(waiting := [piece for piece in pieces if self.profits[t].waits[piece]]) == 1:
                owed = self._expected(belief, waiting[0])
        return _Belief(t + 1, bound, owed / b if b else 0.0)

    def _replay(self, rejected: Sequence[float]) -> _Belief:
        belief = _Belief(round=1, bound=1.0, owed=0.0)
        for price in rejected:
            belief = self._after(belief, price)
        return belief


def _pieces(starts: Floats, points: Floats) -> NDArray[np.intp]:
    return np.maximum(np.searchsorted(starts, points, side="right") - 1, 0)


def _upper_envelope(
    slope: Floats, intercept: Floats, start: float
) -> tuple[NDArray[np.intp], Floats]:
    """The lines that are highest somewhere from `start` to 1, and where each takes over."""
    from scipy.optimize import isotonic_regression

    lines = np.argsort(slope, kind="stable")
    parallel = np.cumsum(np.diff(slope[lines], prepend=-1) > _NOISE)
    lines = lines[np.lexsort((-intercept[lines], parallel))][np.diff(parallel, prepend=0) > 0]
    starts = np.array([start])
    if len(lines) > 1:
        # Neighbours' crossings must rise. Pooling those that do not drops the lines between.
        rise = np.diff(slope[lines])
        pooled = isotonic_regression(-np.diff(intercept[lines]) / rise, weights=rise)
        lines = lines[pooled.blocks]
        crossings = -np.diff(intercept[lines]) / np.diff(slope[lines])
        starts = np.append(start, crossings.clip(start, 1))
    wide = np.diff(starts, append=1.0) > 10 * NEAR
    return lines[wide], np.append(start, starts[wide][1:])

"""The sequential equilibrium of bargaining with one-sided private information.

The model is that of Sobel and Takahashi (1983) and Fudenberg, Levine and Tirole (1985), with a
deadline. It is told here with a seller who offers; the mirror game is the same after a change
of sign. Values and prices are measured from the seller's cost, in units that make the highest
value 1. Values are uniform from `lowest` up. Those below 0 never buy, so the floor is
max(lowest, 0). Higher values buy sooner, so the seller's belief is the prior cut off at a bound k.

With b and s the buyer's and seller's discount factors, two curves describe round t:

    demand   P_t(y) = (1 - b) y + b p_{t+1}(y),   P_T(y) = y
    profit   W_t(k) = max over y <= k of (k - y) P_t(y) + s W_{t+1}(y),   W_{T+1} = 0

P_t(y) is the highest price that the value y accepts when all above it do, and W_t(k) is the
seller's profit times the mass of values up to k. By the envelope theorem the seller's price is
p_t(k) = W_t'(k). If P_t is piecewise linear, W_t is piecewise quadratic and P_{t-1} is piecewise
linear again, so both are found exactly, with no grid.

With no gap (lowest <= 0) each curve has one piece, and a step is the closed form

    P_t(y) = l_t y,   l_t = 1 - b + b g_{t+1}
    p_t(k) = g_t k,   g_t = l_t^2 / (2 l_t - s g_{t+1}).

With a gap, W_t has kinks, at which two prices are equally good, and P_{t-1} jumps there. On the
path the seller asks the top of a jump and then the higher price. After a price inside a jump
it mixes the two, so that the cutoff value is indifferent. An indifferent cutoff value accepts.
"""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from stridelab.core.spaces import ROUNDING
from stridelab.games.bargaining.private.curves import Curve, Piece, Quadratic, upper_envelope
from stridelab.games.bargaining.private.strategies import NEAR, Strategies


@dataclass(frozen=True)
class DemandCurve:
    """P_t: the highest price that each value accepts."""

    curve: Curve

    def accepts(self, value: float, price: float) -> bool:
        return self.curve.at(value) >= price * (1 - ROUNDING)

    def cutoff(self, price: float) -> float:
        pieces, least = list(self.curve.pieces()), price * (1 - ROUNDING)
        index = bisect_left(pieces, least, key=lambda piece: piece[2].at(piece[1]))
        if index == len(pieces):
            return 1.0
        start, end, part = pieces[index]
        return start if part.value >= least else min(start + (price - part.value) / part.slope, end)


@dataclass(frozen=True)
class ProfitCurve:
    """W_t, and the price behind each point of it."""

    curve: Curve
    idle: frozenset[Quadratic] = frozenset()
    """The parts on which the seller waits, which only a walk-away price makes worth while."""

    def at(self, bound: float) -> float:
        return self.curve.at(bound)

    def slope_at(self, bound: float) -> float:
        return self.curve.part_at(bound).slope_at(bound)

    def price(self, bound: float) -> float:
        part = self.curve.part_at(bound * (1 + NEAR))
        return 1.0 if part in self.idle else part.slope_at(bound)

    def lower_price(self, bound: float) -> float:
        """The other best price at a kink; elsewhere the same one."""
        return self.curve.part_at(bound * (1 - NEAR)).slope_at(bound)


class ContinuousStrategies(Strategies[DemandCurve, ProfitCurve]):
    def demand_before(self, next_profit: ProfitCurve | None) -> DemandCurve:
        floor, b = self.market.floor, self.market.responder_discount
        if next_profit is None:
            return DemandCurve(Curve((floor,), (Quadratic(floor, floor, 1.0),)))
        parts = (
            Quadratic(start, (1 - b) * start + b * part.slope_at(start), 1 - b + b * part.curvature)
            for start, _, part in next_profit.curve.pieces()
        )
        return DemandCurve(Curve(next_profit.curve.starts, tuple(parts)))

    def best_profit(
        self, demand: DemandCurve, next_profit: ProfitCurve | None, least_price: float = 0.0
    ) -> ProfitCurve:
        floor, s, prices = self.market.floor, self.market.proposer_discount, demand.curve
        nothing = Curve((floor,), (Quadratic(floor, 0.0, 0.0),))
        after = nothing if next_profit is None else next_profit.curve
        later = Curve(after.starts, tuple(part.times(s) for part in after.parts))
        lowest = demand.cutoff(least_price)
        waiting = list(later.pieces()) if lowest > floor else []
        edges = sorted({lowest, 1.0, *(y for y in prices.starts + later.starts if y > lowest)})
        selling = [
            piece
            for start, end in pairwise(edges)
            for piece in _candidates(start, end, prices.part_at(start), later.part_at(start))
        ]
        idle = {part for _, _, part in waiting} - {part for _, _, part in selling}
        return ProfitCurve(upper_envelope(waiting + selling), frozenset(idle))

    def next_prices(self, rejected: Sequence[float], bound: float) -> list[tuple[float, float]]:
        b, profit = self.market.responder_discount, self.profits[len(rejected) + 1]
        low, high = profit.lower_price(bound), profit.price(bound)
        if b * (high - low) <= 10 * NEAR * high:
            return [(high, 1.0)]
        chance = min(max((rejected[-1] - (1 - b) * bound - b * low) / (b * (high - low)), 0), 1)
        return [outcome for outcome in ((high, chance), (low, 1 - chance)) if outcome[1] > 0]

    def waiting_utility(
        self, rejected: Sequence[float], bound: float, value: float, most: float = math.inf
    ) -> float:
        if len(rejected) == self.market.rounds:
            return 0.0
        b, expected = self.market.responder_discount, 0.0
        for first, chance in self.next_prices(rejected, bound):
            path = enumerate(self.path(len(rejected) + 1, first, bound), start=1)
            gains = (b**delay * (value - price) for delay, (price, _) in path if price <= most)
            expected += chance * max([0.0, *gains])
        return expected


def _candidates(start: float, end: float, price: Quadratic, later: Quadratic) -> Iterator[Piece]:
    """Profit as a function of the bound, for each way to choose a cutoff in [start, end).

    The cutoff is `start` itself, or it meets the first-order condition. `end` belongs to the
    next interval, where its price is no lower.
    """
    yield start, 1.0, Quadratic(start, later.at(start), price.at(start))
    concavity = 2 * price.slope - later.curvature
    if price.slope <= 0 or concavity <= 0:
        return
    # The cutoff y is best for the bound y + edge(y) / slope, and must not lie above that bound.
    first, last = (price.at(y) * (1 + ROUNDING) - later.slope_at(y) for y in (start, end))
    if first < 0 and last <= 0:
        return
    if min(first, last) < 0:
        zero = start + (end - start) * first / (first - last)
        start, end = (zero, end) if first < 0 else (start, zero)
    low, high = (y + (price.at(y) - later.slope_at(y)) / price.slope for y in (start, end))
    value = (low - start) * price.at(start) + later.at(start)
    yield low, high, Quadratic(low, value, price.at(start), price.slope / concavity * price.slope)

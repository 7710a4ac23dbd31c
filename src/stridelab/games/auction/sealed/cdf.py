"""Distribution functions, and the integrals of their powers that auctions are solved by."""

from collections.abc import Callable
from functools import cache
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stridelab.curves import Curve, Floats

NODES = 8
"""The quadrature nodes in each cell of a curve, which make it exact to about 13 digits."""


class Cdf:
    """The straight lines through (`points`, `chances`), both rising. A repeated point is an atom.

    A first chance above 0 is mass below every amount, such as that of rivals who do not bid.
    """

    def __init__(self, points: ArrayLike, chances: ArrayLike) -> None:
        self.points: Floats = np.asarray(points, dtype=np.float64)
        self.chances: Floats = np.asarray(chances, dtype=np.float64)
        self._areas: dict[int, Floats] = {}

    def negated(self) -> "Cdf":
        """The distribution of minus the amount."""
        return Cdf(-self.points[::-1], 1 - self.chances[::-1])

    def from_point(self, point: float) -> "Cdf":
        """The distribution in which every amount below `point` drops out."""
        kept = self.points > point
        at_point = self.below(point), self.at_most(point)
        return Cdf([point, point, *self.points[kept]], [*at_point, *self.chances[kept]])

    def at_most(self, amounts: ArrayLike) -> Floats:
        return _interpolate(amounts, self.points, self.chances, "right")

    def below(self, amounts: ArrayLike) -> Floats:
        return _interpolate(amounts, self.points, self.chances, "left")

    def above(self, amounts: ArrayLike) -> Floats:
        return 1 - self.at_most(amounts)

    def quantile(self, chances: ArrayLike) -> Floats:
        return _interpolate(chances, self.chances, self.points, "left")

    def grid(self, steps: int) -> Floats:
        """The points, and `steps` more: half spaced by chance, and half shared among the cells."""
        measure = self.chances + np.linspace(0, 1, len(self.points))
        ranks = np.linspace(measure[0], measure[-1], steps + 1)
        return np.union1d(np.interp(ranks, measure, self.points), self.points)

    def reserve_candidates(self, own_value: float) -> Floats:
        """Reserves among which the best lies, whether or not virtual values rise.

        They are each cell's ends, and the r in it at which r - (1 - F(r)) / f(r) = `own_value`.
        """
        points, chances = self.points, self.chances
        widths, masses = np.diff(points), np.diff(chances)
        spread = np.divide(widths, masses, out=np.zeros_like(widths), where=masses > 0)
        stationary = (points[:-1] + own_value + (1 - chances[:-1]) * spread) / 2
        inside = np.clip(stationary, points[:-1], points[1:])
        return np.concatenate([inside, points, [max(own_value, points[0])]])

    def area(self, power: int, start: ArrayLike, end: ArrayLike) -> Floats:
        """The integral from `start` to `end` of this function raised to `power`."""
        return self._area_to(power, end) - self._area_to(power, start)

    def relative_area(self, power: int, start: float, end: float) -> float:
        """`area` as a multiple of the height at `end`, which may be too small for a float."""
        inside = self.points[(start < self.points) & (self.points < end)]
        edges, last = np.unique([start, *inside, end]), self.at_most(end).item() or 1

        def height(amounts: Floats) -> Floats:
            return (self.at_most(amounts) / last) ** power

        return float(_integrals(height, edges[:-1], edges[1:], 4 * NODES).sum())

    def area_of_two_above(self, draws: int, start: float) -> float:
        """The integral from `start` up of the chance that at least two of `draws` lie above."""

        def chance(amounts: Floats) -> Floats:
            # This form of 1 - F^n - n F^(n-1) (1 - F) subtracts nothing, and so holds in a tail.
            series = np.polyval(np.arange(draws - 1, 0, -1), self.at_most(amounts))
            return np.asarray(self.above(amounts) ** 2 * series)

        edges = np.unique(np.append(start, self.points[self.points > start]))
        return float(_integrals(chance, edges[:-1], edges[1:], max(NODES, draws // 2 + 1)).sum())

    def _area_to(self, power: int, amounts: ArrayLike) -> Floats:
        points, ends = self.points, np.asarray(amounts, dtype=np.float64)
        if power not in self._areas:
            cells = np.arange(len(points) - 1)
            areas = self._area_in(cells, points[1:], power, self.chances[1:])
            self._areas[power] = np.append(0, areas.cumsum())
        last = np.maximum(points.searchsorted(ends, "right") - 1, 0)
        area: Floats = self._areas[power][last] + self._area_in(last, ends, power)
        return area

    def _area_in(
        self, cells: NDArray[np.intp], ends: Floats, power: int, heights: Floats | None = None
    ) -> Floats:
        """From the start of each of `cells` to its end in `ends`, where it reaches `heights`."""
        heights = self.at_most(ends) if heights is None else heights
        return (ends - self.points[cells]) * mean_power(self.chances[cells], heights, power)


class SmoothCdf(Cdf):
    """The distribution function of `curve`, in which every amount below `start` drops out."""

    def __init__(self, curve: Curve, start: float = -np.inf) -> None:
        self._curve, self._start = curve, max(start, curve.points[0])
        points = np.append(self._start, curve.points[curve.points > self._start])
        super().__init__(points, np.maximum.accumulate(self.at_most(points)))

    def negated(self) -> Cdf:
        return SmoothCdf(self._curve.negated())

    def from_point(self, point: float) -> Cdf:
        return SmoothCdf(self._curve, point)

    def at_most(self, amounts: ArrayLike) -> Floats:
        if self._start > self._curve.points[0]:
            amounts = np.maximum(amounts, self._start)
        return self._curve.at_most(amounts)

    def below(self, amounts: ArrayLike) -> Floats:
        return self.at_most(amounts)

    def above(self, amounts: ArrayLike) -> Floats:
        return self._curve.above(np.maximum(amounts, self._start))

    def reserve_candidates(self, own_value: float) -> Floats:
        return np.array([self._curve.monopoly_price(own_value)])

    def _area_in(
        self, cells: NDArray[np.intp], ends: Floats, power: int, heights: Floats | None = None
    ) -> Floats:
        return _integrals(lambda at: self.at_most(at) ** power, self.points[cells], ends, NODES)


def _integrals(
    function: Callable[[Floats], Floats], starts: Floats, ends: Floats, count: int
) -> Floats:
    """From each of `starts` to its end, by Gauss-Legendre quadrature with `count` nodes."""
    nodes, weights = _gauss_legendre(count)
    half = np.asarray((ends - starts) / 2)
    amounts = np.asarray(starts)[..., None] + half[..., None] * (1 + nodes)
    return np.asarray(half * (function(amounts) @ weights))


@cache
def _gauss_legendre(count: int) -> tuple[Floats, Floats]:
    return np.polynomial.legendre.leggauss(count)


def mean_power(low: Floats, high: Floats, power: int) -> Floats:
    """The mean of p to the `power`, for p uniform from `low` to `high`."""
    # The exact quotient loses its digits where the two ends nearly agree.
    is_narrow = high - low <= 1e-7 * high
    width = np.where(is_narrow, 1, high - low)
    exact = (high ** (power + 1) - low ** (power + 1)) / ((power + 1) * width)
    return np.where(is_narrow, ((low + high) / 2) ** power, exact)


def _interpolate(at: ArrayLike, xs: Floats, ys: Floats, side: Literal["left", "right"]) -> Floats:
    """Like `np.interp`, but `side` says which limit counts where `xs` repeats a point."""
    index = xs.searchsorted(np.asarray(at), side)
    before, after = np.maximum(index - 1, 0), np.minimum(index, len(xs) - 1)
    width = np.where(after > before, xs[after] - xs[before], 1)
    share = (np.asarray(at) - xs[before]) / width
    return np.where(share == 1, ys[after], ys[before] + share * (ys[after] - ys[before]))

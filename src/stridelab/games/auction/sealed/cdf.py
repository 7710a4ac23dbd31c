"""Piecewise-linear distribution functions, whose powers can be integrated exactly."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from stridelab.distributions import Floats


class Cdf:
    """The function through (`points`, `chances`), both rising. A repeated point is an atom.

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

    def quantile(self, chances: ArrayLike) -> Floats:
        return _interpolate(chances, self.chances, self.points, "left")

    def area(self, power: int, start: ArrayLike, end: ArrayLike) -> Floats:
        """The integral from `start` to `end` of this function raised to `power`."""
        return self._area_to(power, end) - self._area_to(power, start)

    def _area_to(self, power: int, amounts: ArrayLike) -> Floats:
        points, chances = self.points, self.chances
        if power not in self._areas:
            cells = np.diff(points) * mean_power(chances[:-1], chances[1:], power)
            self._areas[power] = np.append(0, cells.cumsum())
        last = np.maximum(points.searchsorted(np.asarray(amounts), "right") - 1, 0)
        height = mean_power(chances[last], self.at_most(amounts), power)
        area: Floats = self._areas[power][last] + (np.asarray(amounts) - points[last]) * height
        return area


def mean_power(low: Floats, high: Floats, power: int) -> Floats:
    """The mean of p to the `power`, for p uniform from `low` to `high`."""
    # The exact quotient loses its digits where the two ends nearly agree.
    is_narrow = high - low <= 1e-7 * high
    width = np.where(is_narrow, 1, high - low)
    exact = (high ** (power + 1) - low ** (power + 1)) / ((power + 1) * width)
    return np.where(is_narrow, ((low + high) / 2) ** power, exact)


def first_reaching(
    rising: Callable[[Floats], Floats], target: float, low: float, high: float
) -> float:
    """The least number from `low` to `high` at which `rising` reaches `target`, or else `high`."""
    for _ in range(7):  # Each pass narrows the range 256 times, so this exhausts a float's digits.
        points = np.linspace(low, high, 257)
        index = min(int(np.count_nonzero(rising(points) < target)), 256)
        low, high = points[max(index - 1, 0)], points[index]
    return float(high)


def _interpolate(at: ArrayLike, xs: Floats, ys: Floats, side: Literal["left", "right"]) -> Floats:
    """Like `np.interp`, but `side` says which limit counts where `xs` repeats a point."""
    index = xs.searchsorted(np.asarray(at), side)
    before, after = np.maximum(index - 1, 0), np.minimum(index, len(xs) - 1)
    width = np.where(after > before, xs[after] - xs[before], 1)
    share = (np.asarray(at) - xs[before]) / width
    return np.where(share == 1, ys[after], ys[before] + share * (ys[after] - ys[before]))

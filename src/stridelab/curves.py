"""Smooth distributions, with chances that keep their digits far into both tails.

The chance above an amount is never taken as 1 less the chance below it, which would round a long
tail away. SciPy is slow to import, and so waits until one of these distributions is used.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats: TypeAlias = NDArray[np.float64]

_SCORES = np.sinh(np.linspace(0, math.asinh(37), 2001))
"""Standard normal scores, closest near 0, out to where a float can hold no smaller chance."""


class Family(Protocol):
    """A distribution before its ends are cut off."""

    def below(self, amounts: Floats) -> Floats: ...

    def above(self, amounts: Floats) -> Floats: ...

    def density(self, amounts: Floats) -> Floats: ...

    def amounts(self, below: Floats, above: Floats) -> Floats:
        """The amounts with these chances below and above them. The smaller chance is used."""


@dataclass(frozen=True)
class Normal:
    mean: float
    sd: float

    def below(self, amounts: Floats) -> Floats:
        return _normal_below((amounts - self.mean) / self.sd)

    def above(self, amounts: Floats) -> Floats:
        return _normal_below((self.mean - amounts) / self.sd)

    def density(self, amounts: Floats) -> Floats:
        scores = np.clip((amounts - self.mean) / self.sd, -40, 40)
        return np.exp(-(scores**2) / 2) / (self.sd * math.sqrt(math.tau))

    def amounts(self, below: Floats, above: Floats) -> Floats:
        from scipy.special import ndtri

        return self.mean + self.sd * np.where(below < above, ndtri(below), -ndtri(above))


class Lognormal:
    def __init__(self, mean: float, sd: float) -> None:
        self._median = mean / math.hypot(1, sd / mean)
        self._logarithm = Normal(0, math.sqrt(math.log1p((sd / mean) ** 2)))

    def _logs(self, amounts: Floats) -> Floats:
        return np.asarray(np.log(np.maximum(amounts / self._median, 1e-300)))

    def below(self, amounts: Floats) -> Floats:
        return self._logarithm.below(self._logs(amounts))

    def above(self, amounts: Floats) -> Floats:
        return self._logarithm.above(self._logs(amounts))

    def density(self, amounts: Floats) -> Floats:
        return self._logarithm.density(self._logs(amounts)) / np.maximum(amounts, 1e-300)

    def amounts(self, below: Floats, above: Floats) -> Floats:
        return self._median * np.exp(self._logarithm.amounts(below, above))


@dataclass(frozen=True)
class Exponential:
    mean: float

    def below(self, amounts: Floats) -> Floats:
        return -np.expm1(-np.maximum(amounts, 0) / self.mean)

    def above(self, amounts: Floats) -> Floats:
        return np.exp(-np.maximum(amounts, 0) / self.mean)

    def density(self, amounts: Floats) -> Floats:
        return self.above(amounts) / self.mean

    def amounts(self, below: Floats, above: Floats) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            return -self.mean * np.where(below < above, np.log1p(-below), np.log(above))


class Triangular:
    def __init__(self, low: float, mode: float, high: float) -> None:
        self._low, self._mode, self._high = low, mode, high
        self._rising = (high - low) * (mode - low) or math.inf
        self._falling = (high - low) * (high - mode) or math.inf
        self._below_mode = (mode - low) / (high - low)

    def below(self, amounts: Floats) -> Floats:
        up, down = np.minimum(amounts, self._mode), np.maximum(amounts, self._mode)
        past_mode = (down - self._mode) * ((self._high - self._mode) + (self._high - down))
        return (up - self._low) ** 2 / self._rising + past_mode / self._falling

    def above(self, amounts: Floats) -> Floats:
        return Triangular(-self._high, -self._mode, -self._low).below(-amounts)

    def density(self, amounts: Floats) -> Floats:
        up, down = (amounts - self._low) / self._rising, (self._high - amounts) / self._falling
        return 2 * np.where((amounts < self._mode) | (self._mode == self._high), up, down)

    def amounts(self, below: Floats, above: Floats) -> Floats:
        width = self._high - self._low
        up = self._low + np.sqrt(below * width * (self._mode - self._low))
        down = self._high - np.sqrt(above * width * (self._high - self._mode))
        return np.where(below <= self._below_mode, up, down)


@dataclass(frozen=True)
class _Negated:
    family: Family

    def below(self, amounts: Floats) -> Floats:
        return self.family.above(-amounts)

    def above(self, amounts: Floats) -> Floats:
        return self.family.below(-amounts)

    def density(self, amounts: Floats) -> Floats:
        return self.family.density(-amounts)

    def amounts(self, below: Floats, above: Floats) -> Floats:
        return -self.family.amounts(above, below)


class Curve:
    """`family`, cut off at `low` and `high`, which may be infinite. It bends at `kinks`."""

    def __init__(self, family: Family, low: float, high: float, *kinks: float) -> None:
        self._family, self._kinks = family, kinks
        self._ends = np.array([low, high])
        self._below, self._above = family.below(self._ends), family.above(self._ends)
        self.mass = float(self._uncut_below(self._ends)[1])
        """The share of `family` that lies between the ends."""

    def negated(self) -> "Curve":
        """The distribution of minus the amount."""
        low, high = self._ends.tolist()
        return Curve(_Negated(self._family), -high, -low, *(-kink for kink in self._kinks))

    def at_most(self, amounts: ArrayLike) -> Floats:
        return self._uncut_below(self._within_ends(amounts)) / self.mass

    def above(self, amounts: ArrayLike) -> Floats:
        inside = self._within_ends(amounts)
        if self._above[1] < 0.5:
            return np.asarray((self._family.above(inside) - self._above[1]) / self.mass)
        return np.asarray((self._below[1] - self._family.below(inside)) / self.mass)

    @cached_property
    def points(self) -> Floats:
        """Rising amounts that are spaced by probability, so that they follow a peak or a tail."""
        tails = self.mass * _normal_below(-_SCORES)
        lower = self._family.amounts(self._below[0] + tails, self._above[0] - tails)
        upper = self._family.amounts(self._below[1] - tails, self._above[1] + tails)
        points = self._within_ends(np.concatenate([lower, upper, self._ends, self._kinks]))
        return np.unique(points[np.isfinite(points)])

    def monopoly_price(self, cost: float) -> float:
        """The price p that maximises (p - `cost`) times the chance of an amount above p.

        In every family here that product rises to one peak and falls, so its slope finds the peak.
        """

        def fall(prices: Floats) -> Floats:
            return (prices - cost) * self._family.density(prices) / self.mass - self.above(prices)

        # The first sign change counts, as the density can underflow in a far tail.
        prices = np.maximum(self.points, cost)
        past_peak = int(np.argmax(fall(prices) >= 0))
        return first_reaching(fall, 0, prices[max(past_peak - 1, 0)], prices[past_peak])

    def _within_ends(self, amounts: ArrayLike) -> Floats:
        return np.asarray(np.minimum(np.maximum(amounts, self._ends[0]), self._ends[1]))

    def _uncut_below(self, amounts: Floats) -> Floats:
        if self._below[0] < 0.5:
            return np.asarray(self._family.below(amounts) - self._below[0])
        return np.asarray(self._above[0] - self._family.above(amounts))


def first_reaching(
    rising: Callable[[Floats], Floats], target: float, low: float, high: float
) -> float:
    """The least number from `low` to `high` at which `rising` reaches `target`, or else `high`."""
    while high - low > 1e-15 * max(abs(low), abs(high), 1e-200):
        points = np.linspace(low, high, 257)
        index = min(int(np.count_nonzero(rising(points) < target)), 256)
        low, high = points[max(index - 1, 0)], points[index]
    return float(high)


def _normal_below(scores: Floats) -> Floats:
    from scipy.special import ndtr

    return np.asarray(ndtr(scores))

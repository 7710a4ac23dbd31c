"""Expected payoffs that keep small differences beside large payoffs, and know their own error.

One float cannot tell 1e16 + 1 from 1e16, and a tolerance that is a share of the game's largest
payoff cannot tell 1 from 2 beside a penalty of -1e15. So an amount is held as the sum of two floats
(Dekker, 1971), with a bound on its error that grows only with the payoffs that went into it.
"""

from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]

ROUNDING = 1e-15
"""The relative error of a probability that was given."""
SOLVED = 1e-12
"""The relative error of a probability that a solver found."""
RESIDUE = 1e-13
"""The share of a player's scale by which rounding in the rules can part two equal payoffs."""
MAX_RESIDUE = 1e-10
NEGLIGIBLE = 1e-10
"""The share of a player's scale that a mixed strategy may lose and still count as best."""


class Amounts:
    """An array of amounts, each `high + low` give or take `error`. `high` is the nearest float."""

    __slots__ = ("error", "high", "low")

    def __init__(self, high: Floats, low: Floats, error: Floats) -> None:
        self.high, self.low, self.error = high, low, error

    @classmethod
    def exact(cls, numbers: Floats) -> Self:
        return cls(numbers, np.zeros_like(numbers), np.zeros_like(numbers))

    @classmethod
    def given(cls, numbers: Floats) -> Self:
        """A whole number is exact. Any other may be off in its last digit."""
        sizes = np.abs(numbers)
        is_whole = (sizes == np.floor(sizes)) & (sizes <= 2**53)
        return cls(numbers, np.zeros_like(numbers), np.where(is_whole, 0, np.spacing(sizes)))

    def __getitem__(self, index: Any) -> "Amounts":
        if isinstance(index, np.ndarray):  # `take` is several times as fast on rows.
            high, low, error = self.high, self.low, self.error
            return Amounts(high.take(index, 0), low.take(index, 0), error.take(index, 0))
        return Amounts(self.high[index], self.low[index], self.error[index])

    def __setitem__(self, index: Any, other: "Amounts") -> None:
        self.high[index], self.low[index], self.error[index] = other.high, other.low, other.error

    def cells(self, nodes: Indices, players: Indices) -> "Amounts":
        """From [node, player], one amount for each pair. A lone column serves for any player."""
        width = self.high.shape[1]
        index = nodes if width == 1 else nodes * np.intp(width) + players
        return Amounts(self.high.take(index), self.low.take(index), self.error.take(index))

    def copy(self) -> "Amounts":
        return Amounts(self.high.copy(), self.low.copy(), self.error.copy())

    def minus(self, other: "Amounts") -> Floats:
        return (self.high - other.high) + (self.low - other.low)

    def plus(self, other: "Amounts") -> "Amounts":
        high, lost = two_sum(self.high, other.high)
        return Amounts(*two_sum(high, lost + self.low + other.low), self.error + other.error)

    def times(self, factors: Floats) -> "Amounts":
        high = self.high * factors
        if ((factors == 1) | (factors == 0)).all():
            return Amounts(high, self.low * factors, self.error * factors)
        (a, b), (c, d) = _halves(self.high), _halves(factors)
        lost = ((a * c - high) + a * d + b * c) + b * d
        return Amounts(high, lost + self.low * factors, self.error * factors)

    def mean(self, probabilities: Floats, starts: Indices, precision: float) -> "Amounts":
        """The mean of each group of consecutive amounts. The groups begin at `starts`.

        `precision` is the relative error of the probabilities. It costs a share of the spread of
        the outcomes, and nothing of what they have in common.
        """
        rough = np.add.reduceat(probabilities * self.high, starts)
        apart = probabilities * ((self.high - spread(rough, starts, len(self.high))) + self.low)
        error = np.add.reduceat(probabilities * self.error + precision * np.abs(apart), starts)
        return Amounts(*two_sum(rough, np.add.reduceat(apart, starts)), error)


def spread(by_group: Floats, starts: Indices, size: int) -> Floats:
    """Each group's entry, once for each of its members."""
    if len(starts) == 1:
        return by_group
    return by_group.repeat(np.concatenate([starts[1:], [size]]) - starts, axis=0)


def two_sum(first: Floats, second: Floats) -> tuple[Floats, Floats]:
    """The rounded sum, and exactly what the rounding lost."""
    total = first + second
    kept = total - first
    return total, (first - (total - kept)) + (second - kept)


def _halves(numbers: Floats) -> tuple[Floats, Floats]:
    """Two parts of 26 bits each, whose products are exact."""
    stretched = numbers * (2**27 + 1)
    upper = stretched - (stretched - numbers)
    return upper, numbers - upper


def scale_of(payoffs: Floats, error: Floats | None = None) -> float:
    """The size of the ordinary differences among one player's payoffs.

    For evenly spread payoffs it is about their range. It comes from the gaps between neighbouring
    payoffs, so neither a shift nor a huge penalty or prize changes it much.
    """
    payoffs = payoffs.ravel()
    levels = np.unique(payoffs)
    if len(levels) < 2:
        return 0.0
    errors = Amounts.given(levels).error
    if error is not None:
        np.maximum.at(errors, levels.searchsorted(payoffs), error.ravel())
    gaps = np.diff(levels)
    # A gap this small is what cancellation leaves of a tie, as in 0.1 + 0.2 - 0.3.
    residue = min(1e-12 * _lower_median(np.abs(levels[levels != 0])), MAX_RESIDUE)
    gaps = gaps[gaps > 2 * (errors[1:] + errors[:-1]) + residue]
    if not len(gaps):
        return 0.0
    return float(len(gaps) * min(_lower_median(gaps), len(gaps) * gaps.min()))


def digits_to_show(payoffs: Floats, scale: Floats | float, digits: int) -> int:
    """`digits`, and more where payoffs [..., player] share so much that they would look alike."""
    sizes = np.median(np.abs(payoffs).reshape(-1, payoffs.shape[-1]), axis=0)
    shared = np.max(sizes / np.where(np.greater(scale, 0), scale, np.inf))
    return digits if shared < 1e3 else min(digits + int(np.log10(shared)), 16)


def _lower_median(numbers: Floats) -> float:
    middle = (len(numbers) - 1) // 2
    return float(np.partition(numbers, middle)[middle])

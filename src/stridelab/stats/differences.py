"""Differences between two samples, with permutation tests.

An interval holds every difference that its test does not reject, so the two cannot disagree.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, product
from statistics import NormalDist
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from stridelab.figures.data import Estimate
from stridelab.stats.intervals import NOISE, TAIL
from stridelab.stats.samples import Floats, Sample, Values

LEVEL = 2 * TAIL
RESAMPLES = 9999
BISECTIONS = 14
MAX_PERMUTED_UNITS = 500
"""With more units in play, the permutation distribution is taken to be normal."""
POWER = 0.8
FEWEST_UNITS = 6
"""With fewer pairs, no permutation test can reach p = 0.05."""

Arrangements: TypeAlias = NDArray[np.bool_]
Test: TypeAlias = Callable[[float], float]
"""The p-value of the hypothesis that the true difference is the given one."""

_NORMAL = NormalDist()


@dataclass(frozen=True)
class Difference:
    """The first sample's mean less the second's."""

    estimate: Estimate
    p_value: float
    """Two-sided, and not corrected for other comparisons: see `holm`."""
    effect_size: float | None
    """Cohen's d: in standard deviations of a pair's difference, or of the pooled samples."""
    spread: float
    """The standard deviation of the difference that one unit from each side gives."""

    def units_needed(self, difference: float) -> int | None:
        """Units on each side to detect `difference` at the 5% level, four times in five."""
        if not self.spread or not difference:
            return None
        level = _NORMAL.inv_cdf(1 - TAIL)
        ratio = (level + _NORMAL.inv_cdf(POWER)) * self.spread / difference
        # The second term pays for estimating the spread, as a t test does.
        needed = ratio * ratio + level**2 / 2
        return max(FEWEST_UNITS, math.ceil(needed)) if needed < 1e12 else None


def paired(first: Values, second: Values, *, rates: bool = False) -> Difference | None:
    """Compare unit with unit, over those that both sides observed. None if there are none."""
    one, other = Sample.of(first), Sample.of(second)
    one, other = one.padded(len(other)), other.padded(len(one))
    shared = (one.counts > 0) & (other.counts > 0)
    if not shared.any():
        return None
    one, other = one.take(shared), other.take(shared)
    n, size = len(one), _size(one, other)
    value = _denoised(one.mean - other.mean, size)
    gaps = one.residuals() - other.residuals()
    spread = _denoised(float(gaps.std(ddof=1)), size) if n > 1 else 0.0
    # Swapping an equal pair changes nothing, so leaving those be keeps more tests exact.
    unequal = (one.totals != other.totals) | (one.counts != other.counts)
    p_value = _swap_test(one, other, unequal)(0) if value else 1.0
    test = _swap_test(one, other, np.ones(n, dtype=bool))
    estimate = _inverted(test, p_value, value, spread or size or 1, n, rates=rates)
    return Difference(estimate, p_value, value / spread if spread else None, spread)


def unpaired(first: Values, second: Values, *, rates: bool = False) -> Difference | None:
    """Compare independent samples. None if either is empty."""
    one, other = Sample.of(first).observed(), Sample.of(second).observed()
    if not (n := min(len(one), len(other))):
        return None
    size = _size(one, other)
    value = _denoised(one.mean - other.mean, size)
    variances = [float(s.residuals().var(ddof=1)) if len(s) > 1 else 0.0 for s in (one, other)]
    spread = _denoised(math.sqrt(sum(variances)), size)
    test = _shuffle_test(one, other)
    p_value = test(0) if value else 1.0
    estimate = _inverted(test, p_value, value, spread or size or 1, n, rates=rates)
    return Difference(estimate, p_value, value * math.sqrt(2) / spread if spread else None, spread)


def holm(p_values: Sequence[float]) -> list[float]:
    """P-values corrected so that the chance of any false finding among them is the level."""
    order = np.argsort(p_values)
    scaled = np.array(p_values)[order] * np.arange(len(order), 0, -1)
    corrected = np.minimum(1, np.maximum.accumulate(scaled))
    return [float(p) for p in corrected[np.argsort(order)]]


def _size(one: Sample, other: Sample) -> float:
    return max(float(np.abs(side.totals / side.counts).max()) for side in (one, other))


def _denoised(value: float, size: float) -> float:
    return value if abs(value) > NOISE * size else 0.0


def _inverted(
    test: Test, p_value: float, value: float, spread: float, n: int, *, rates: bool
) -> Estimate:
    """The differences that `test` does not reject. Too few units reject none, and set no limits."""
    is_significant = p_value <= LEVEL

    def rejects(difference: float) -> bool:
        return (is_significant and difference * value <= 0) or test(difference) <= LEVEL

    def limit(step: float) -> float:
        if not rejects(value + step * 2**BISECTIONS):
            return math.copysign(math.inf, step)
        inside, outside = 0.0, step
        while not rejects(value + outside):
            inside, outside = outside, 2 * outside
        for _ in range(BISECTIONS):
            middle = (inside + outside) / 2
            inside, outside = (inside, middle) if rejects(value + middle) else (middle, outside)
        return value + inside

    low, high = (limit(sign * spread / math.sqrt(n)) for sign in (-1, 1))
    if not is_significant:
        # Units that are nearly all alike say nothing of a rare case that none of them met.
        unseen = 1 - TAIL ** (1 / n) if rates else 0.0
        low, high = min(low, 0.0, value - unseen), max(high, 0.0, value + unseen)
    if rates:
        low, high = max(low, -1.0), min(high, 1.0)
    if math.isinf(high - low):
        return Estimate(value=value, low=None, high=None, n=n)
    return Estimate(value=value, low=low, high=high, n=n)


def _swap_test(one: Sample, other: Sample, swappable: NDArray[np.bool_]) -> Test:
    """How often swapping the sides within pairs gives a gap as large.

    The supposed difference is first added to each of the second side's observations.
    """
    terms = np.column_stack([other.totals - one.totals, other.counts - one.counts, other.counts])
    terms = terms[swappable]

    def by_normal_limit(difference: float) -> float:
        pooled = (one.mean + other.mean + difference) / 2
        gaps = terms @ [1, -pooled, difference]
        return _normal_p(float(gaps.sum()), math.sqrt((gaps**2).sum()))

    if len(terms) > MAX_PERMUTED_UNITS:
        return by_normal_limit
    totals, counts, raised = terms.T @ _swaps(len(terms)).T
    first_counts, second_counts = one.counts.sum() + counts, other.counts.sum() - counts
    gaps = (one.totals.sum() + totals) / first_counts
    gaps -= (other.totals.sum() - totals) / second_counts
    slopes = raised / first_counts - (other.counts.sum() - raised) / second_counts
    return lambda difference: _share_as_large(gaps + difference * slopes)


def _shuffle_test(one: Sample, other: Sample) -> Test:
    """How often dealing the units out afresh gives a gap as large.

    The supposed difference is first taken from each of the first side's observations. The gap is
    studentised, which keeps the level when the sides differ only in spread.
    """
    n, size = len(one) + len(other), len(one)
    is_first = np.arange(n) < size
    counts = np.concatenate([one.counts, other.counts])
    centred = np.concatenate([side.totals - side.mean * side.counts for side in (one, other)])
    # With an excess e between the sides, a unit's total is centred + e * own.
    own = counts * is_first
    terms = np.array(
        [counts, counts**2, centred, own, centred**2, centred * own, own**2, centred * counts]
    )
    is_large = n > MAX_PERMUTED_UNITS and min(size, n - size) >= MAX_PERMUTED_UNITS // 10
    first_sums = terms @ (is_first[None] if is_large else _deals(n, size)).T
    sides = (first_sums, terms.sum(axis=1, keepdims=True) - first_sums)

    def test(difference: float) -> float:
        e = one.mean - other.mean - difference
        means, variance = [], NOISE * ((centred + e * own) ** 2).sum() / counts.sum() ** 2
        for count, count_2, base, rise, base_2, base_rise, rise_2, base_count in sides:
            centre = (base + e * rise) / count
            total_2 = base_2 + 2 * e * base_rise + e**2 * rise_2
            squares = total_2 - 2 * centre * (base_count + e * rise_2) + centre**2 * count_2
            means.append(centre)
            variance = variance + np.maximum(squares, 0) / count**2
        gaps = (means[0] - means[1]) / np.sqrt(variance)
        return _normal_p(float(gaps[0]), 1.0) if is_large else _share_as_large(gaps)

    return test


@lru_cache(maxsize=4)
def _swaps(n: int) -> Arrangements:
    """Which of `n` pairs to swap: every way or a seeded sample, starting with none."""
    if 2**n <= RESAMPLES:
        return np.array(list(product((False, True), repeat=n)), dtype=bool)
    swaps = np.random.default_rng(0).integers(2, size=(RESAMPLES + 1, n), dtype=bool)
    swaps[0] = False
    return swaps


@lru_cache(maxsize=4)
def _deals(n: int, size: int) -> Arrangements:
    """Which `size` of `n` units go first: every way or a seeded sample, starting with the first."""
    if n <= MAX_PERMUTED_UNITS and math.comb(n, size) <= RESAMPLES:
        chosen = np.array(list(combinations(range(n), size)))
        deals = np.zeros((len(chosen), n), dtype=bool)
        np.put_along_axis(deals, chosen, True, axis=1)
        return deals
    # A few units against very many: fewer deals keep the table of them small.
    repeats = min(RESAMPLES, max(199, RESAMPLES * MAX_PERMUTED_UNITS // n))
    actual = np.arange(n) < size
    shuffled = np.random.default_rng(0).permuted(np.tile(actual, (repeats, 1)), axis=1)
    return np.vstack([actual, shuffled])


def _share_as_large(gaps: Floats) -> float:
    """The p-value, from the gap in each arrangement. The first is the one observed."""
    sizes = np.abs(gaps)
    return float((sizes >= sizes[0] * (1 - 1e-7)).mean())


def _normal_p(value: float, deviation: float) -> float:
    return math.erfc(abs(value) / deviation / math.sqrt(2)) if deviation else 1.0

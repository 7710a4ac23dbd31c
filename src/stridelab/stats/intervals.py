"""95% intervals for rates and means. docs/measurements.md gives their measured coverage."""

import math

import numpy as np

from stridelab.figures.data import Estimate
from stridelab.stats.samples import Floats, Sample, Values

TAIL = 0.025
UNITS_THAT_BRACKET_A_MEAN = 10
"""From here on the true mean all but surely lies between the least and the greatest unit."""
NOISE = 1e-12
"""A spread below this share of the values' size is rounding error."""


def rate(values: Values) -> Estimate | None:
    """The share of true observations, or the mean of values in [0, 1]. None without any.

    The interval holds however observations are correlated within a unit, and never has zero
    width. With one observation a unit it is Clopper and Pearson's.
    """
    sample = Sample.of(values).observed()
    if not len(sample):
        return None
    low, high = bounded_interval(sample, 0.0, 1.0)
    return Estimate(value=sample.mean, low=low, high=high, n=len(sample))


def mean(values: Values, *, floor: float = -math.inf, ceiling: float = math.inf) -> Estimate | None:
    """The mean over observations, which can only lie from `floor` to `ceiling`. None without any.

    One unit gives no interval.
    """
    sample = Sample.of(values).observed()
    if not len(sample):
        return None
    value = sample.mean
    if len(sample) == 1:
        return Estimate(value=value, low=None, high=None, n=1)
    low, high = skewed_t_interval(value, sample.residuals())
    unit_means = sample.totals / sample.counts
    floor, ceiling = min(floor, unit_means.min()), max(ceiling, unit_means.max())
    if len(sample) >= UNITS_THAT_BRACKET_A_MEAN:
        low, high = max(low, unit_means.min()), min(high, unit_means.max())
    low, high = min(value, max(low, floor)), max(value, min(high, ceiling))
    return Estimate(value=value, low=low, high=high, n=len(sample))


def score(values: Values, *, ceiling: float = math.inf) -> Estimate | None:
    """The mean of scores, which run from 0 to 1 but may pass either. None without any.

    The interval is that of a rate whose range is stretched to hold every unit. Losses have a long
    tail, so it also reaches to twice the worst that was seen.
    """
    sample = Sample.of(values).observed()
    if not len(sample):
        return None
    unit_means = sample.totals / sample.counts
    floor = min(0, 1 - 2 * (1 - unit_means.min()))
    low, high = bounded_interval(sample, floor, max(1, unit_means.max()))
    value = min(sample.mean, ceiling)
    return Estimate(value=value, low=min(low, value), high=min(high, ceiling), n=len(sample))


def skewed_t_interval(value: float, residuals: Floats) -> tuple[float, float]:
    """Student's interval, lengthened on the side of the longer tail by Hall's transformation.

    Regret is mostly zero and sometimes large, and a symmetric interval too often falls short.
    """
    from scipy.special import stdtrit

    n = len(residuals)
    spread = float(residuals.std(ddof=1))
    if spread <= NOISE * abs(value):
        return value, value
    t = float(stdtrit(n - 1, 1 - TAIL))
    skewness = float(((residuals / spread) ** 3).sum()) * n / ((n - 1) * (n - 2)) if n > 2 else 0
    a = skewness / (6 * math.sqrt(n))
    below, above = t, t
    if abs(a) > 1e-6:
        below = (math.cbrt(1 + 6 * a * (t - a)) - 1) / (2 * a)
        above = (1 - math.cbrt(1 - 6 * a * (t + a))) / (2 * a)
    error = spread / math.sqrt(n)
    # The skewness of a few units is mostly noise, so the lengthening stops at the farthest one.
    return (
        value - max(t * error, min(below * error, -float(residuals.min()))),
        value + max(t * error, min(above * error, float(residuals.max()))),
    )


def bounded_interval(sample: Sample, floor: float, ceiling: float) -> tuple[float, float]:
    """An interval for the mean of observations that lie between two known bounds."""
    mirrored = Sample(-sample.totals, sample.counts)
    return _lower_limit(sample, floor), 0.0 - _lower_limit(mirrored, -ceiling)


def _lower_limit(sample: Sample, floor: float) -> float:
    """Gaffke's bound: add a unit as bad as can be, and weigh the units by a flat Dirichlet.

    The added unit stands for the failure that a small sample has not met yet. The quantile
    comes from the beta distribution with the same range, mean and variance.
    """
    from scipy.special import betaincinv

    span = float((sample.totals / sample.counts).max()) - floor
    if span <= NOISE:
        return floor
    typical_size = (sample.counts**2).sum() / sample.counts.sum()
    counts = np.append(sample.counts, typical_size)
    scaled = Sample(np.append((sample.totals - floor * sample.counts) / span, 0.0), counts)
    centre, units = scaled.mean, len(scaled)
    variance = float((scaled.residuals() ** 2).mean()) / (units + 1)
    size = max(centre * (1 - centre) / variance - 1, 1.0)
    limit = floor + span * float(betaincinv(centre * size, (1 - centre) * size, TAIL))
    return min(limit, sample.mean)

"""Intervals, tests and ratings. Each takes independent units, such as trials or series."""

from stridelab.stats.differences import Difference, holm, paired, unpaired
from stridelab.stats.intervals import mean, rate, score
from stridelab.stats.samples import Sample, Tally

__all__ = ["Difference", "Sample", "Tally", "holm", "mean", "paired", "rate", "score", "unpaired"]

"""Observations gathered by independent unit."""

from array import array
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]


@dataclass(frozen=True)
class Sample:
    """For each unit, the sum and the number of its observations, which may be correlated."""

    totals: Floats
    counts: Floats

    @classmethod
    def of(cls, values: "Values") -> "Sample":
        """A sample as it is, a tally's, or one unit for each value. None is an empty unit."""
        if isinstance(values, Sample):
            return values
        if isinstance(values, Tally):
            return values.sample()
        numbers = np.array(list(values), dtype=float)
        return cls(np.nan_to_num(numbers), 1.0 - np.isnan(numbers))

    def __len__(self) -> int:
        return len(self.counts)

    @property
    def mean(self) -> float:
        """Over observations, so a unit weighs as much as it holds."""
        return float(self.totals.sum() / self.counts.sum())

    def residuals(self) -> Floats:
        """Each unit's pull on `mean`, scaled so that the mean's error is their average."""
        pulls: Floats = (self.totals - self.mean * self.counts) / self.counts.mean()
        return pulls

    def take(self, units: NDArray[np.bool_] | NDArray[np.int64]) -> Self:
        return type(self)(self.totals[units], self.counts[units])

    def observed(self) -> Self:
        return self.take(self.counts > 0)

    def padded(self, length: int) -> Self:
        """With empty units added at the end, up to `length`."""
        extra = np.zeros(max(0, length - len(self)))
        return type(self)(*(np.concatenate([part, extra]) for part in (self.totals, self.counts)))

    def merged(self, groups: NDArray[np.int64]) -> Self:
        """Larger units: unit `i` joins the one numbered `groups[i]`."""
        whole = self.padded(len(groups))
        totals, counts = (np.bincount(groups, part) for part in (whole.totals, whole.counts))
        return type(self)(totals.astype(float), counts.astype(float))


class Tally:
    """Gathers a `Sample` from a stream, in at most 18 bytes a unit."""

    def __init__(self) -> None:
        self._totals = array("d")
        self._counts = array("d")

    def add(self, value: float | None, unit: int) -> None:
        """Count `value` towards `unit`, a number from 0 such as `trial.series`. None is skipped."""
        if value is None:
            return
        try:
            self._totals[unit] += value
        except IndexError:
            room = bytes(8 * (unit + 1 + unit // 8 - len(self._counts)))
            self._totals.frombytes(room)
            self._counts.frombytes(room)
            self._totals[unit] += value
        self._counts[unit] += 1.0

    def sample(self) -> Sample:
        counts = np.array(self._counts)
        length = np.flatnonzero(counts).max(initial=-1) + 1
        return Sample(np.array(self._totals)[:length], counts[:length])


Values: TypeAlias = Sample | Tally | Iterable[float | None]

"""Answers by person. The person is the unit of every interval, however often they were asked."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from stridelab import stats
from stridelab.figures.data import Entry, Estimate

Panel: TypeAlias = Mapping[Hashable, Sequence[float]]
"""Each person's valid answers. One who was asked and gave none has an empty entry."""


class Subject(NamedTuple):
    """Who answered in one trial."""

    persona: str | None
    seed: int
    series: int


def panel_of(answers: Iterable[tuple[Subject, float | None]]) -> Panel:
    """Group by persona. With one persona or none, the samples drawn are the units instead."""
    listed = list(answers)
    several = len({subject.persona for subject, _ in listed}) > 1
    panel: dict[Hashable, list[float]] = {}
    for subject, value in listed:
        values = panel.setdefault(subject.persona if several else subject, [])
        if value is not None:
            values.append(value)
    return panel


def sample(panel: Panel, people: Iterable[Hashable] | None = None) -> stats.Sample:
    answers = [panel[person] for person in (panel if people is None else people)]
    totals, counts = (np.array(list(map(of, answers)), dtype=float) for of in (sum, len))
    return stats.Sample(totals, counts)


def mean(panel: Panel, *, most: float) -> Estimate | None:
    """The mean of answers that lie between 0 and `most`."""
    return stats.mean(sample(panel), floor=0, ceiling=most)


def rate(panel: Panel) -> Estimate | None:
    return stats.rate(sample(panel))


@dataclass(frozen=True)
class Contrast:
    difference: stats.Difference
    paired: bool

    def columns(self, name: str) -> dict[str, Entry]:
        estimate = self.difference.estimate
        design = f"{estimate.n} paired" if self.paired else "independent"
        return {name: estimate, "people": design, "p": self.difference.p_value}


def contrast(first: Panel, second: Panel, *, rates: bool = False) -> Contrast | None:
    """`first` minus `second`, paired if half of the smaller group was asked both questions."""
    shared = [person for person in first if person in second]
    paired = 2 * len(shared) >= min(len(first), len(second))
    if paired:
        found = stats.paired(sample(first, shared), sample(second, shared), rates=rates)
    else:
        found = stats.unpaired(sample(first), sample(second), rates=rates)
    return None if found is None else Contrast(found, paired)


def less(estimate: Estimate | None, figure: float | None) -> Estimate | None:
    """An estimate minus a published figure, which is taken as exact."""
    if estimate is None or figure is None:
        return None
    ends = {"value": estimate.value, "low": estimate.low, "high": estimate.high}
    return estimate.model_copy(update={k: v - figure for k, v in ends.items() if v is not None})

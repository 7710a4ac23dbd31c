"""What each seat of a paper's study was seen to do, by measure and independent unit."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol, runtime_checkable

from stridelab import stats
from stridelab.analysis.measures.study import Source
from stridelab.analysis.measures.tallies import Metrics
from stridelab.core.claims import Level, Paper, Selection
from stridelab.core.events import SentBack
from stridelab.core.records import Bounds, Cell, TrialRecord
from stridelab.figures.data import Estimate
from stridelab.figures.subjects import as_level

Observation = tuple[str, float | bool | None]
Traits = Mapping[str, Level | None]


@runtime_checkable
class HasObservations(Protocol):
    def observations(self, record: TrialRecord, seat: str) -> Iterable[Observation]:
        """A class method: further measures of a seat in a trial. A name may come many times."""


def traits_of(paper: Paper, cell: Cell, seat: str) -> Traits:
    """All that a `Selection` can ask of a seat."""
    factors = {
        name: level if isinstance(level, str | int | float) else as_level(level)
        for name, level in cell.factors.items()
    }
    own = {"game": cell.game, "seat": seat, "role": paper.roles.get(seat, seat)}
    return {**factors, **own, "agent": cell.seats[seat].agent}


def is_selected(traits: Traits, selection: Selection) -> bool:
    return all(traits.get(name) in levels for name, levels in selection.items())


@dataclass(frozen=True)
class Measured:
    """The observations of one measure in some seats."""

    sample: stats.Sample
    is_rate: bool
    bounds: Bounds

    @property
    def estimate(self) -> Estimate | None:
        if self.is_rate:
            return stats.rate(self.sample)
        return stats.mean(self.sample, floor=self.bounds[0], ceiling=self.bounds[1])

    def shared_with(self, other: "Measured") -> "Measured":
        """In the units that `other` has too, which are those of a paired difference."""
        return replace(self, sample=self.sample.take(other.sample.counts > 0))


class _Seat(NamedTuple):
    traits: Traits
    metrics: Metrics
    """Its observations, by independent unit."""


class Evidence:
    """One pass over the trials. Trials that share a seed and a number are one unit.

    So a person, or an instance, counts once however many cells it is in. Differences are paired.
    """

    def __init__(self, paper: Paper, sources: Sequence[Source]) -> None:
        self._units: dict[tuple[int, int], int] = {}
        self._seats: list[_Seat] = []
        wanted = {name for claim in paper.claims for name in (claim.measure, claim.less) if name}
        wanted.update(name for table in paper.tables for name in table.measure)
        for source in sources:
            self._seats += self._observed(paper, source, wanted)
        named = [str(model) for model in self.levels("model", {}, None)]
        self.models: Sequence[str | None] = named if named else [None]
        """The models under study. With agents that use none, there is only None."""

    def levels(self, trait: str, selection: Selection, model: str | None) -> list[Level]:
        found = (seat.traits.get(trait) for seat in self._selected(selection, model))
        return list(dict.fromkeys(level for level in found if level is not None))

    def measured(self, measure: str, selection: Selection, model: str | None) -> Measured:
        total = stats.Sample.of(()).padded(len(self._units))
        floor, ceiling = math.inf, -math.inf
        for seat in self._selected(selection, model):
            part = seat.metrics.by_trial(measure).padded(len(total))
            total = stats.Sample(total.totals + part.totals, total.counts + part.counts)
            least, most = seat.metrics.bounds_of(measure)
            floor, ceiling = min(floor, least), max(ceiling, most)
        is_rate = all(seat.metrics.is_rate(measure) for seat in self._seats)
        return Measured(total, is_rate, (floor, ceiling))

    def _selected(self, selection: Selection, model: str | None) -> Iterator[_Seat]:
        """A cell that is the same for every model has no such factor, and serves them all."""
        for seat in self._seats:
            is_its = model is None or seat.traits.get("model", model) == model
            if is_its and is_selected(seat.traits, selection):
                yield seat

    def _observed(self, paper: Paper, source: Source, wanted: Collection[str]) -> list[_Seat]:
        """The cell's seats, with the `wanted` measures of all its trials."""
        cell = source.cell
        bounds = source.store.games[cell.id].measure_bounds() if source.rules else {}
        seats = {role: _Seat(traits_of(paper, cell, role), Metrics(())) for role in cell.seats}
        for seat in seats.values():
            seat.metrics.bounds = {"regret": (0, math.inf), **bounds}
        firsts: dict[tuple[int, str], int] = {}
        for record in source.records():
            trial = record.trial
            # A trial that repeats another's prompts is new evidence only if its instance is new.
            own = trial.number // cell.series_length
            series = firsts.setdefault((trial.series, trial.fingerprint), own)
            unit = self._units.setdefault((record.seed, series), len(self._units))
            for role, seat in seats.items():
                for name, value in _observations(record, role, source.rules):
                    if name in wanted:
                        seat.metrics.add({name: value}, unit)
        return list(seats.values())


def _observations(record: TrialRecord, seat: str, rules: object) -> Iterator[Observation]:
    trial, result = record.trial, record.trial.result
    corrected = {event.decision for event in trial.events if isinstance(event, SentBack)}
    decisions = [decided for decided in trial.decisions if decided.seat == seat]
    for decided in decisions:
        yield "optimal", decided.score.optimal
        yield "optimal by the paper's rule", decided.score.paper_optimal
        yield "failed", decided.outcome != "ok"
        yield "valid at first reply", decided.outcome == "ok" and decided.decision not in corrected
    if regrets := [d.score.regret for d in decisions if d.score.regret is not None]:
        yield "regret", sum(regrets)
    yield "payoff", result.payoffs.get(seat)
    yield from {**result.measures, **result.seat_measures.get(seat, {})}.items()
    if isinstance(rules, HasObservations):
        yield from rules.observations(record, seat)

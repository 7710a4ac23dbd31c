"""Each entrant's scores in suite runs, and ranks that show ties among those of the same rungs."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple, TypeAlias

import numpy as np

from stridelab.analysis.measures.causes import causes_of
from stridelab.analysis.measures.study import Study
from stridelab.analysis.measures.tallies import Usage
from stridelab.core.events import Asked
from stridelab.core.records import Seat, TrialRecord, names_by_seat
from stridelab.errors import InputError
from stridelab.figures.data import Estimate
from stridelab.games.stridebench.drawing import LOWEST_SCORE
from stridelab.games.stridebench.families import FAMILIES
from stridelab.stats.intervals import TAIL
from stridelab.suite.planning import RUNGS

Rungs: TypeAlias = tuple[str, ...]

_SCORE_ANCHORS = (0.0, 1.0)
_DIFFERENCE_ANCHORS = (-0.5, 0.5)
"""Each rung's spread counts these two values too, so a few equal scores never look certain."""


class Instance(NamedTuple):
    rung: str
    family: str
    fingerprint: str


@dataclass
class Entrant:
    seat: Seat
    label: str
    is_control: bool = True
    """Whether it played only because a run with a model always includes it."""
    entered: set[str] = field(default_factory=set)
    unfinished: int = 0
    usage: Usage = field(default_factory=Usage)
    causes: Counter[str] = field(default_factory=Counter)
    _plays: defaultdict[Instance, dict[int, float]] = field(
        default_factory=lambda: defaultdict(dict)
    )
    _first_with_prompt: dict[str, Instance] = field(default_factory=dict)

    @property
    def rungs(self) -> Rungs:
        return tuple(rung for rung in RUNGS if rung in self.entered)

    @property
    def trials(self) -> int:
        return sum(map(len, self._plays.values()))

    def scores(self, rungs: Collection[str], family: str | None = None) -> dict[Instance, float]:
        """The mean score on each instance of these rungs, and of `family` if one is given."""
        return {
            instance: fmean(plays.values())
            for instance, plays in self._plays.items()
            if instance.rung in rungs and family in (None, instance.family)
        }

    def by_rung(self, rungs: Rungs) -> dict[str, Estimate]:
        return {rung: found for rung in rungs if (found := mean_score(self.scores([rung])))}

    def by_family(self, rungs: Rungs) -> dict[str, Estimate]:
        return {name: found for name in FAMILIES if (found := mean_score(self.scores(rungs, name)))}

    def add(self, record: TrialRecord) -> None:
        trial, task = record.trial, record.cell.parameters
        instance = Instance(task["rung"], task["family"], trial.fingerprint)
        requests = [event for event in trial.events if isinstance(event, Asked)]
        play = hash((trial.fingerprint, trial.number))
        if requests:
            # Instances that sent the very same prompt are one observation of the model.
            instance = self._first_with_prompt.setdefault(instance.rung + requests[0].key, instance)
        if play in self._plays[instance]:
            return
        (payoff,) = trial.result.payoffs.values()
        self._plays[instance][play] = payoff or 0.0
        self.causes.update(filter(None, causes_of(record)))
        for asked in requests:
            self.usage.add(asked)


class Placing(NamedTuple):
    entrant: Entrant
    score: Estimate | None
    ranks: tuple[int, int] | None
    """The best and the worst rank that the data allow. None until the entrant has finished."""


def read_entrants(study: Study) -> tuple[str, list[Entrant]]:
    """The suite's name and entrants. Other seeds add instances; a repeated trial counts once."""
    for store in study.stores:
        if not store.experiment.is_suite():
            raise InputError(f"{store.folder}: this run was not made by `stridelab bench`")
    suites = {str(source.cell.factors["suite"]): source.store.folder for source in study.sources}
    if len(suites) > 1:
        listed = " and ".join(f"{folder} is {name}" for name, folder in suites.items())
        raise InputError(f"{listed}; only runs of one suite can be ranked together")
    # The control of one run and an entrant of another are one, though their retries differ.
    cells = [source.cell.without_retries() for source in study.sources]
    names, finished = names_by_seat(cells), {store: store.finished() for store in study.stores}
    entrants: dict[str, Entrant] = {}
    for source, cell in zip(study.sources, cells, strict=True):
        (seat,) = cell.seats.values()
        entrant = entrants.setdefault(seat.key, Entrant(seat, names[seat.key]))
        entrant.is_control &= cell.factors["role"] == "control"
        entrant.entered.add(cell.parameters["rung"])
        entrant.unfinished += cell.trials - finished[source.store][cell.id]
        for record in source.store.records(cell.id):
            entrant.add(record)
    return next(iter(suites)), list(entrants.values())


def mean_score(scores: Mapping[Instance, float]) -> Estimate | None:
    """The mean of the rungs' means, with a 95% interval inside the range of a score."""
    if not scores:
        return None
    value, margin = _stratified(scores, _SCORE_ANCHORS)
    low, high = max(value - margin, LOWEST_SCORE), min(value + margin, 1.0)
    return Estimate(value=value, low=low, high=high, n=len(scores))


def rankings(entrants: Sequence[Entrant]) -> dict[Rungs, list[Placing]]:
    """For each set of rungs, its entrants and those with no model, scored on those rungs alone."""
    yardsticks = [entrant for entrant in entrants if entrant.seat.model is None]
    with_models: dict[Rungs, list[Entrant]] = defaultdict(list)
    for entrant in entrants:
        if entrant.seat.model is not None:
            with_models[entrant.rungs].append(entrant)
    groups = with_models or {yardsticks[0].rungs: []}
    return {rungs: _ranked(rungs, [*members, *yardsticks]) for rungs, members in groups.items()}


def _ranked(rungs: Rungs, entrants: Sequence[Entrant]) -> list[Placing]:
    finished = [entrant.scores(rungs) for entrant in entrants if not entrant.unfinished]
    placings = []
    for entrant in entrants:
        own = entrant.scores(rungs)
        verdicts = [verdict(own, other) for other in finished] if not entrant.unfinished else []
        ranks = (1 + verdicts.count(-1), len(verdicts) - verdicts.count(1)) if verdicts else None
        placings.append(Placing(entrant, mean_score(own), ranks))
    return sorted(placings, key=lambda p: (not p.ranks, -p.score.value if p.score else math.inf))


def verdict(one: Mapping[Instance, float], other: Mapping[Instance, float]) -> int:
    """1 if `one` is better at the 5% level, -1 if it is worse, and 0 if the data cannot tell."""
    if one.keys() == other.keys():
        gaps = {instance: one[instance] - other[instance] for instance in one}
        gap, margin = _stratified(gaps, _DIFFERENCE_ANCHORS)
    else:
        (first, first_margin), (second, second_margin) = (
            _stratified(scores, _SCORE_ANCHORS) for scores in (one, other)
        )
        gap, margin = first - second, math.hypot(first_margin, second_margin)
    return (gap > margin) - (gap < -margin)


def _stratified(values: Mapping[Instance, float], anchors: Sequence[float]) -> tuple[float, float]:
    """The mean with each rung weighing the same, and the half-width of its Welch interval."""
    from scipy.special import stdtrit

    by_rung = defaultdict(list)
    for instance, value in values.items():
        by_rung[instance.rung].append(value)
    counts = np.array([len(own) for own in by_rung.values()])
    variances = np.array([np.var([*own, *anchors], ddof=1) for own in by_rung.values()]) / counts
    freedom = variances.sum() ** 2 / (variances**2 / (counts + 1)).sum()
    margin = stdtrit(freedom, 1 - TAIL) * math.sqrt(variances.sum()) / len(by_rung)
    return float(np.mean([np.mean(own) for own in by_rung.values()])), float(margin)

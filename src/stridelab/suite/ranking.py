"""Scores with intervals, and ranks that show ties, among entrants that played the same rungs."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from stridelab.figures.data import Estimate
from stridelab.games.stridebench.drawing import LOWEST_SCORE
from stridelab.stats.intervals import TAIL
from stridelab.suite.results import Entrant, Instance

_SCORE_ANCHORS = (0.0, 1.0)
_DIFFERENCE_ANCHORS = (-0.5, 0.5)
"""Each rung's spread counts these two values too, so a few equal scores never look certain."""


@dataclass(frozen=True)
class Placing:
    entrant: Entrant
    score: Estimate | None
    ranks: tuple[int, int] | None
    """The best and the worst rank that the data allow. None until the entrant has finished."""


@dataclass(frozen=True)
class League:
    """The entrants of one set of rungs, and those with no model, scored on those rungs alone."""

    rungs: tuple[str, ...]
    placings: Sequence[Placing]

    def beats(self, one: Entrant, other: Entrant) -> bool:
        return _verdict(one.scores(self.rungs), other.scores(self.rungs)) == 1


def mean_score(scores: Mapping[Instance, float]) -> Estimate | None:
    """The mean of the rungs' means, with a 95% interval inside the range of a score."""
    if not scores:
        return None
    value, margin = _stratified(scores, _SCORE_ANCHORS)
    low, high = max(value - margin, LOWEST_SCORE), min(value + margin, 1.0)
    return Estimate(value=value, low=low, high=high, n=len(scores))


def leagues(entrants: Sequence[Entrant]) -> list[League]:
    yardsticks = [entrant for entrant in entrants if entrant.seat.model is None]
    with_models: dict[tuple[str, ...], list[Entrant]] = defaultdict(list)
    for entrant in entrants:
        if entrant.seat.model is not None:
            with_models[entrant.rungs].append(entrant)
    groups = with_models or {yardsticks[0].rungs: []}
    return [_league(rungs, [*members, *yardsticks]) for rungs, members in groups.items()]


def _league(rungs: tuple[str, ...], entrants: Sequence[Entrant]) -> League:
    finished = [entrant.scores(rungs) for entrant in entrants if not entrant.unfinished]
    placings = []
    for entrant in entrants:
        own = entrant.scores(rungs)
        verdicts = [_verdict(own, other) for other in finished] if not entrant.unfinished else []
        ranks = (1 + verdicts.count(-1), len(verdicts) - verdicts.count(1)) if verdicts else None
        placings.append(Placing(entrant, mean_score(own), ranks))
    placings.sort(key=lambda p: (p.ranks is None, -p.score.value if p.score else math.inf))
    return League(rungs, placings)


def _verdict(one: Mapping[Instance, float], other: Mapping[Instance, float]) -> int:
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

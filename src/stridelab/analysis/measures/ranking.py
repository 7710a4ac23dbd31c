"""The entrants of the suite: their scores by level and family, and ranks that show ties.

A game is one unit, and its score is its part in its cell's. Each level weighs the same, and within
a level each family has the weight that its cells record.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from stridelab import stats
from stridelab.analysis.measures.study import Source, Study
from stridelab.analysis.measures.tallies import SCORE, SeatTally, Usage
from stridelab.core.records import Seat, names_by_seat
from stridelab.errors import InputError
from stridelab.figures.data import Estimate
from stridelab.figures.subjects import grouped
from stridelab.stats.intervals import TAIL

REACHED = 0.9
"""The score down to which an entrant counts as having mastered a level."""


class Part(NamedTuple):
    level: str
    family: str


class Unit(NamedTuple):
    """The same for all who met one game with the same luck."""

    part: Part
    cell: str
    series: int


class Scored(NamedTuple):
    score: float
    weight: float


@dataclass
class Entrant:
    seat: Seat
    label: str
    aid: str
    is_control: bool = True
    """Whether it played only because a run with a model always includes it."""
    cells: dict[tuple[Part, str], Source] = field(default_factory=dict)

    @property
    def parts(self) -> frozenset[Part]:
        return frozenset(part for part, _ in self.cells)

    @property
    def seats(self) -> list[SeatTally]:
        return [_studied(source) for source in self.cells.values()]

    @property
    def trials(self) -> int:
        return sum(source.tally.trials for source in self.cells.values())

    @property
    def unfinished(self) -> int:
        return sum(source.cell.trials for source in self.cells.values()) - self.trials

    @property
    def usage(self) -> Usage:
        totals: dict[str, Any] = {}
        for name in vars(Usage()):
            each = [getattr(seat.usage, name) for seat in self.seats]
            totals[name] = None if None in each else sum(each)
        return Usage(**totals)

    @property
    def failure_rate(self) -> float | None:
        decisions = sum(seat.decisions.total() for seat in self.seats)
        failed = sum(seat.scores.by_trial("failure_rate").totals.sum() for seat in self.seats)
        return float(failed / decisions) if decisions else None

    def suits(self, aid: str, parts: frozenset[Part]) -> bool:
        """Whether it can be a yardstick for such entrants. A control needs their aid, or none."""
        return parts <= self.parts and (not self.is_control or self.aid in (aid, "unaided"))

    def score(self, parts: Collection[Part] | None = None) -> Estimate | None:
        """Over `parts`, or over all that it played."""
        return score_of(self.games(self.parts if parts is None else parts))

    def by(self, trait: str, parts: Collection[Part] | None = None) -> dict[str, Estimate]:
        """The score for each `level`, or for each `family`."""
        played = (part for part, _ in self.cells if parts is None or part in parts)
        groups = grouped(played, lambda part: str(getattr(part, trait)))
        names = sorted(groups) if all(map(str.isdigit, groups)) else groups
        return {name: found for name in names if (found := self.score(groups[name]))}

    def reach(self, parts: Collection[Part] | None = None) -> float | None:
        """The level at which the score first falls through `REACHED`, or else the highest played.

        Scores are joined by straight lines, from 1 at level 0. None if the levels leave it open.
        """
        scores = {int(k): v.value for k, v in self.by("level", parts).items() if k.isdigit()}
        for (low, above), (high, below) in pairwise({0: 1.0, **scores}.items()):
            if below < REACHED:
                return low + (above - REACHED) / (above - below) if high == low + 1 else None
        return max(scores, default=None)

    def games(self, parts: Collection[Part]) -> dict[Unit, Scored]:
        chosen = {unit: each for unit, each in self._games.items() if unit.part in parts}
        factors = {part: source.cell.factors for (part, _), source in self.cells.items()}
        return weighed(chosen, {p: float(str(own.get("weight", 1))) for p, own in factors.items()})

    @cached_property
    def _games(self) -> dict[Unit, Scored]:
        """Weighed by the trials in each unit."""
        games = {}
        for (part, cell), source in self.cells.items():
            # The games of stridebench-1 paid their scores.
            measure = SCORE if "level" in source.cell.factors else "mean_payoff"
            units = _studied(source).scores.by_unit(measure)
            for series in np.flatnonzero(units.counts).tolist():
                total, count = units.totals[series], units.counts[series]
                games[Unit(part, cell, series)] = Scored(total / count, count)
        return games


class Placing(NamedTuple):
    entrant: Entrant
    score: Estimate | None
    ranks: tuple[int, int] | None
    """The best and the worst rank that the data allow. None until the entrant has finished."""


@dataclass(frozen=True)
class League:
    """Entrants with the same aid who played the same parts, and the agents with no model."""

    aid: str
    parts: frozenset[Part]
    entrants: Sequence[Entrant]

    @cached_property
    def placings(self) -> list[Placing]:
        """From the best down, with those that have not finished last."""
        finished = [each for each in self.entrants if not each.unfinished]
        placings = []
        for entrant in self.entrants:
            verdicts = [self.verdict(entrant, other) for other in finished]
            ranks = (1 + verdicts.count(-1), len(verdicts) - verdicts.count(1))
            score = entrant.score(self.parts)
            placings.append(Placing(entrant, score, None if entrant.unfinished else ranks))
        return sorted(placings, key=lambda p: (not p.ranks, -p.score.value if p.score else 0))

    def verdict(self, one: Entrant, other: Entrant) -> int:
        """1 if `one` is better at the 5% level, -1 if it is worse, and 0 for a tie."""
        found = None if one is other else self.difference(one, other)
        return int(np.sign(found.estimate.value)) if found and found.p_value < 2 * TAIL else 0

    def difference(self, one: Entrant, other: Entrant) -> stats.Difference | None:
        """Game by game, if both played the same ones."""
        first, second = one.games(self.parts), other.games(self.parts)
        if first.keys() == second.keys():
            return stats.paired(_sample(first, first), _sample(second, first))
        return stats.unpaired(_sample(first, first), _sample(second, second))


class Ranking:
    """All the entrants of some runs of one suite. Other seeds add games; a repeat counts once."""

    def __init__(self, study: Study) -> None:
        self.suite = _suite_of(study)
        # The control of one run and an entrant of another are one, though their retries differ.
        cells = [source.cell.without_retries() for source in study.sources]
        names = names_by_seat(cells)
        entrants: dict[str, Entrant] = {}
        for source, cell in zip(study.sources, cells, strict=True):
            seat, factors = cell.seats[_studied(source).role], cell.factors
            aid = str(factors.get("aid", ""))
            entrant = entrants.setdefault(seat.key, Entrant(seat, names[seat.key], aid))
            entrant.is_control &= factors["role"] == "control"
            # The runs of stridebench-1 have rungs in place of levels.
            part = Part(str(factors.get("level") or factors["rung"]), str(factors["family"]))
            place = (part, repr([source.tally.seed, cell.parameters]))
            if source.tally.trials >= entrant.cells.get(place, source).tally.trials:
                entrant.cells[place] = source
        self.entrants = list(entrants.values())

    @cached_property
    def leagues(self) -> list[League]:
        yardsticks = [each for each in self.entrants if each.seat.model is None]
        with_models = (each for each in self.entrants if each.seat.model is not None)
        groups = grouped(with_models, lambda each: (each.aid, each.parts))
        for entrant in sorted(yardsticks, key=lambda each: len(each.parts)):
            if not any(parts <= entrant.parts for _, parts in groups):
                groups["", entrant.parts] = []
        return [
            League(aid, parts, [*members, *(each for each in yardsticks if each.suits(aid, parts))])
            for (aid, parts), members in groups.items()
        ]


def weighed(games: Mapping[Unit, Scored], weights: Mapping[Part, float]) -> dict[Unit, Scored]:
    """However many games of a part were played, it keeps its weight in its level."""
    counts, levels = defaultdict[Part, float](float), defaultdict[str, float](float)
    for unit, each in games.items():
        counts[unit.part] += each.weight
    for part in counts:
        levels[part.level] += weights[part]
    shares = {
        part: weights[part] / levels[part.level] / len(levels) * len(games) / count
        for part, count in counts.items()
    }
    return {u: Scored(each.score, each.weight * shares[u.part]) for u, each in games.items()}


def score_of(games: Mapping[Unit, Scored]) -> Estimate | None:
    return stats.score(_sample(games, games), ceiling=1)


def _suite_of(study: Study) -> str:
    for store in study.stores:
        if not store.experiment.is_suite():
            raise InputError(f"{store.folder}: this run was not made by `stridelab bench`")
    suites = {str(source.cell.factors["suite"]): source.store.folder for source in study.sources}
    if len(suites) > 1:
        listed = " and ".join(f"{folder} is {name}" for name, folder in suites.items())
        raise InputError(f"{listed}; only runs of one suite can be ranked together")
    return next(iter(suites))


def _studied(source: Source) -> SeatTally:
    return source.tally.seats[source.cell.studied[0]]


def _sample(games: Mapping[Unit, Scored], order: Iterable[Unit]) -> stats.Sample:
    scores, weights = np.array([games[unit] for unit in order]).reshape(-1, 2).T
    return stats.Sample(scores * weights, weights)

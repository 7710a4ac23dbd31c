"""Ratings of entrants whose skill is fixed, so that the order of contests changes nothing."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean
from typing import TypeAlias

import numpy as np

from stridelab.figures.data import Estimate
from stridelab.stats.intervals import TAIL
from stridelab.stats.samples import Floats

CENTRE = 1000
POINTS = 400 / math.log(10)
"""Elo's scale: 400 points more means odds of ten to one."""
PRIOR_WINS = 0.5
"""Given to both of any two who met, which keeps the winless and the unbeaten finite."""
DRAWS = 400
UPDATES = 10_000
"""Contests are replayed in several orders while that takes fewer updates than this."""

Standing: TypeAlias = tuple[tuple[str, int], ...]
"""The entrants of a contest by name, each with how many did better."""


@dataclass(frozen=True)
class Rating:
    entrant: str
    group: int
    """Entrants linked by contests share a group. Ratings from two groups cannot be compared."""
    strength: Estimate
    """Bradley-Terry."""
    mu: float
    sigma: float
    """The TrueSkill-style rating and its uncertainty."""
    wins: int
    draws: int
    losses: int
    """Against one rival at a time."""


def ratings(contests: Iterable[tuple[Hashable, Mapping[str, float]]]) -> list[Rating]:
    """Rate entrants from contests, each its independent unit and the entrants' payoffs.

    The best come first within each group. A contest of fewer than two is ignored.
    """
    by_unit: dict[Hashable, list[Standing]] = {}
    for unit, payoffs in contests:
        if len(payoffs) > 1:
            by_unit.setdefault(unit, []).append(_standing(payoffs))
    units = Counter(tuple(sorted(standings)) for standings in by_unit.values())
    standings = sorted(standing for unit in units.elements() for standing in unit)
    record: Counter[tuple[str, int]] = Counter()
    for standing, count in Counter(standings).items():
        for (one, place), (other, other_place) in combinations(standing, 2):
            lead = int(np.sign(other_place - place))
            record[one, lead] += count
            record[other, -lead] += count
    skills = _skills(standings)
    rated = []
    for group, names in enumerate(_groups(set(standings)), start=1):
        strengths = _strengths(names, units)
        rated += [
            Rating(n, group, strengths[n], *skills[n], record[n, 1], record[n, 0], record[n, -1])
            for n in sorted(names, key=lambda name: -strengths[name].value)
        ]
    return rated


def _standing(payoffs: Mapping[str, float]) -> Standing:
    def beaten_by(own: float) -> int:
        return sum(other > own and not math.isclose(other, own) for other in payoffs.values())

    return tuple((name, beaten_by(payoffs[name])) for name in sorted(payoffs))


def _groups(standings: Iterable[Standing]) -> list[list[str]]:
    groups: list[set[str]] = []
    for standing in standings:
        met = {name for name, _ in standing}
        linked = met.union(*(group for group in groups if group & met))
        groups = [group for group in groups if not group & met] + [linked]
    return sorted(sorted(group) for group in groups)


def _strengths(
    names: Sequence[str], units: Mapping[tuple[Standing, ...], int]
) -> dict[str, Estimate]:
    """Fit with choix, and take intervals from Rubin's Bayesian bootstrap over units.

    Resampling would give an unbeaten entrant an interval of no width. Random weights, which the
    prior wins get too, do not, and never cut the entrants apart.
    """
    import choix
    from scipy.sparse import coo_array

    size, index = len(names), {name: position for position, name in enumerate(names)}
    kinds = sorted(unit for unit in units if any(s[0][0] in index for s in unit))
    credits = [
        (0.5 if place == other_place else 1.0, index[one] * size + index[other], kind)
        for kind, unit in enumerate(kinds)
        for standing in unit
        for one, place in standing
        for other, other_place in standing
        if one in index and one != other and place <= other_place
    ]
    amounts, pairs, columns = zip(*credits, strict=True)
    wins_by_kind = coo_array((amounts, (pairs, columns)), shape=(size**2, len(kinds))).tocsr()
    counts = np.array([units[unit] for unit in kinds], dtype=float)
    wins = (wins_by_kind @ counts).reshape(size, size)
    met = (wins + wins.T) > 0

    def fit(table: Floats) -> Floats:
        logs = choix.ilsr_pairwise_dense(table, max_iter=10_000, tol=1e-6)
        return np.asarray(CENTRE + POINTS * logs)

    rng = np.random.default_rng(0)
    draws = [
        fit(
            (wins_by_kind @ rng.gamma(counts)).reshape(size, size)
            + met * rng.gamma(PRIOR_WINS, size=met.shape).clip(min=1e-3)
        )
        for _ in range(DRAWS)
    ]
    values = fit(wins + met * PRIOR_WINS)
    lows, highs = np.quantile(draws, [TAIL, 1 - TAIL], axis=0)
    return {
        name: Estimate(value=values[i], low=lows[i], high=highs[i], n=int(counts.sum()))
        for name, i in index.items()
    }


def _skills(standings: Sequence[Standing]) -> dict[str, tuple[float, float]]:
    """Weng and Lin's Thurstone-Mosteller rating from openskill, averaged over seeded orders."""
    from openskill.models import ThurstoneMostellerFull

    model = ThurstoneMostellerFull(tau=0)
    names = {name for standing in standings for name, _ in standing}
    rng = np.random.default_rng(0)
    results = []
    for _ in range(min(20, 1 + UPDATES // (len(standings) + 1))):
        skills = {name: model.rating() for name in names}
        for position in rng.permutation(len(standings)):
            entrants, places = zip(*standings[position], strict=True)
            updated = model.rate([[skills[name]] for name in entrants], ranks=list(places))
            skills.update((name, team[0]) for name, team in zip(entrants, updated, strict=True))
        results.append(skills)
    return {
        name: (fmean(r[name].mu for r in results), fmean(r[name].sigma for r in results))
        for name in names
    }

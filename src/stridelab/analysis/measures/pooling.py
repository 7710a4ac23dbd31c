"""Figures over several seats, whose trials are not independent where they share a seed."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from stridelab import stats
from stridelab.analysis.measures.tallies import CellTally, SeatTally
from stridelab.figures.data import Estimate
from stridelab.figures.subjects import Subject, grouped

MEASURES = {"score": "score", "optimal_rate": "optimal rate", "mean_payoff": "mean payoff"}
"""The first of these that a study has is its headline."""
MAX_SEATS_APART = 2

Pool: TypeAlias = Sequence[SeatTally]
"""Seats under study, of any cells."""
Units: TypeAlias = dict[CellTally, NDArray[np.int64]]
"""For each trial of each cell, the number of its independent unit."""


def studied_in(tallies: Iterable[CellTally]) -> list[SeatTally]:
    return [tally.seats[role] for tally in tallies for role in tally.subjects]


def by_entrant(seats: Pool) -> Mapping[str, Pool]:
    return grouped(seats, lambda seat: seat.subject.entrant)


def by_game(seats: Pool) -> Mapping[str, Pool]:
    return grouped(seats, lambda seat: seat.tally.cell.game)


def pooled(seats: Pool, *over: str) -> Mapping[Subject, Pool]:
    """The seats that differ only in the traits named by `over`, together."""
    return grouped(seats, lambda seat: seat.subject.without(*over))


def worth_showing_apart(seats: Pool) -> Mapping[Subject, Pool]:
    """The subjects pooled over seeds and, in a game of many seats, over those."""
    games = by_game(seats).values()
    are_many = any(len({seat.role for seat in own}) > MAX_SEATS_APART for own in games)
    return pooled(seats, "seed", *(["seat", "opponent"] if are_many else []))


def having(seats: Pool, name: str) -> Pool:
    return [seat for seat in seats if name in seat.scores.names]


def main_measure(seats: Pool) -> str:
    return next((name for name in MEASURES if having(seats, name)), "mean_payoff")


def estimate(seats: Pool, name: str) -> Estimate | None:
    """One of the seats' scores, such as `score` or `mean_payoff`, over all their trials."""
    if not (seats := having(seats, name)):
        return None
    sample = _gathered(seats, name, shared_units([seat.tally for seat in seats]))
    floors, ceilings = zip(*(seat.scores.bounds_of(name) for seat in seats), strict=True)
    return seats[0].scores.estimate_from(name, sample, (min(floors), max(ceilings)))


def difference(first: Pool, second: Pool, name: str) -> stats.Difference | None:
    """The estimate of `first` less that of `second`: paired over their shared trials, if any."""
    if not ((first := having(first, name)) and (second := having(second, name))):
        return None
    units = shared_units([seat.tally for seat in [*first, *second]])
    one, other = (_gathered(seats, name, units) for seats in (first, second))
    shared = (one.counts > 0) & (other.counts > 0)
    compare = stats.paired if shared.any() else stats.unpaired
    return compare(one, other, rates=first[0].scores.is_rate(name))


def shared_units(tallies: Sequence[CellTally]) -> Units:
    """Trials are one unit if they have the same seed and number, or are one unit of some cell."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    length = max(len(tally.series) for tally in tallies)
    seeds = list(dict.fromkeys(tally.seed for tally in tallies))
    places = {t: seeds.index(t.seed) * length + np.arange(len(t.series)) for t in tallies}
    links = []
    for tally, place in places.items():
        finished = tally.instances != 0
        _, firsts, unit = np.unique(tally.series[finished], return_index=True, return_inverse=True)
        links.append([place[finished], place[finished][firsts[unit]]])
    starts, ends = np.hstack(links)
    size = len(seeds) * length
    graph = coo_array((np.ones(len(starts)), (starts, ends)), shape=(size, size))
    _, units = connected_components(graph, directed=False)
    return {tally: units[place].astype(np.int64) for tally, place in places.items()}


def _gathered(seats: Pool, name: str, units: Units) -> stats.Sample:
    length = 1 + max(int(own.max()) for own in units.values())
    parts = [seat.scores.by_trial(name).merged(units[seat.tally]).padded(length) for seat in seats]
    totals, counts = np.sum([(part.totals, part.counts) for part in parts], axis=0)
    return stats.Sample(totals, counts)

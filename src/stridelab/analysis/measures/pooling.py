"""Figures over several cells, whose trials are not independent where they share a seed."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from stridelab import stats
from stridelab.analysis.measures.tallies import CellTally
from stridelab.figures.data import Estimate

Seats: TypeAlias = Sequence[tuple[CellTally, str]]
"""Cells, each with one of its roles."""
Units: TypeAlias = dict[CellTally, NDArray[np.int64]]
"""For each trial of each cell, the number of its independent unit."""


def pooled(seats: Seats, name: str) -> Estimate | None:
    """One of the seats' scores, such as `score` or `mean_payoff`, over all their trials."""
    if not (seats := _having(seats, name)):
        return None
    sample = _gathered(seats, name, shared_units([tally for tally, _ in seats]))
    own = [tally.seats[role].scores for tally, role in seats]
    floors, ceilings = zip(*(metrics.bounds_of(name) for metrics in own), strict=True)
    return own[0].estimate_from(name, sample, (min(floors), max(ceilings)))


def difference(first: Seats, second: Seats, name: str) -> stats.Difference | None:
    """`pooled(first)` less `pooled(second)`: paired over the trials that they share, if any."""
    if not ((first := _having(first, name)) and (second := _having(second, name))):
        return None
    units = shared_units([tally for tally, _ in [*first, *second]])
    one, other = (_gathered(seats, name, units) for seats in (first, second))
    tally, role = first[0]
    shared = (one.counts > 0) & (other.counts > 0)
    compare = stats.paired if shared.any() else stats.unpaired
    return compare(one, other, rates=tally.seats[role].scores.is_rate(name))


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


def _having(seats: Seats, name: str) -> Seats:
    return [(tally, role) for tally, role in seats if name in tally.seats[role].scores.names]


def _gathered(seats: Seats, name: str, units: Units) -> stats.Sample:
    length = 1 + max(int(own.max()) for own in units.values())
    parts = [
        tally.seats[role].scores.by_trial(name).merged(units[tally]).padded(length)
        for tally, role in seats
    ]
    totals, counts = np.sum([(part.totals, part.counts) for part in parts], axis=0)
    return stats.Sample(totals, counts)

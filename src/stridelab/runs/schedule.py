"""The order in which a run's unfinished series are played."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from stridelab.core.records import Cell
from stridelab.runs.experiment import models_in
from stridelab.runs.store import Store

FAILURES_IN_A_ROW = 20
"""After so many neighbouring series are left unfinished, the rest of their cell is not tried."""


class Series(NamedTuple):
    """Trials that are played in order, as agents carry what they learn from one to the next."""

    cell: Cell
    numbers: range


class Schedule:
    """Hands out series lazily, so that memory does not grow with the run.

    Cells with the same models form one queue and are played in turn, which helps prompt caches.
    The queues share the concurrency evenly, so a slow or limited model holds up no other.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        finished = store.finished()
        queues = defaultdict(list)
        for cell in store.experiment.cells:
            if finished[cell.id] < cell.trials:
                queues[frozenset(models_in(cell))].append(cell)
        self._queues = dict(enumerate(map(self._unfinished, queues.values())))
        self._in_play: Counter[int] = Counter()
        self._failed: defaultdict[str, set[int]] = defaultdict(set)
        self.given_up: set[str] = set()

    @contextmanager
    def next_series(self) -> Iterator[Series | None]:
        while self._queues:
            queue = min(self._queues, key=self._in_play.__getitem__)
            if series := next(self._queues[queue], None):
                self._in_play[queue] += 1
                yield series
                self._in_play[queue] -= 1
                return
            del self._queues[queue]
        yield None

    def note_failure(self, cell: Cell, series: int) -> None:
        # Neighbours by number, not in time: a resumed run meets its scattered failures together.
        failed = self._failed[cell.id]
        failed.add(series)
        if failed.issuperset(range(series + 1 - FAILURES_IN_A_ROW, series)):
            self.given_up.add(cell.id)

    def _unfinished(self, cells: Sequence[Cell]) -> Iterator[Series]:
        for cell in cells:
            for first in range(0, cell.trials, cell.series_length):
                if cell.id in self.given_up:
                    break
                numbers = range(first, min(first + cell.series_length, cell.trials))
                if not self._store.has_trials(cell.id, numbers):
                    yield Series(cell, numbers)

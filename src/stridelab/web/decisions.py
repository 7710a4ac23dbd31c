"""Finds the decisions of a run that pass a filter, the costliest first."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from stridelab.analysis.measures.causes import causes_of
from stridelab.core.events import Decided
from stridelab.runs.store import Store

PAGE_SIZE = 50
ANY_LOSS = "any"


@dataclass(frozen=True)
class Filter:
    cell: str = ""
    seat: str = ""
    cause: str = ""
    """A key of `CAUSES`, or `ANY_LOSS`."""
    regret: float | None = None
    """The smallest regret that a listed decision may have."""

    def passes(self, decided: Decided, cause: str | None) -> bool:
        return (
            self.seat in ("", decided.seat)
            and self.cause in ("", cause, cause and ANY_LOSS)
            and (self.regret is None or (decided.score.regret or 0) >= self.regret)
        )


class Found(NamedTuple):
    cell: str
    trial: int
    decided: Decided
    cause: str | None


def find_decisions(store: Store, wanted: Filter, page: int) -> tuple[list[Found], int]:
    """One page of the matching decisions, counted from 1, and the number of all matches."""
    total = 0

    def passing() -> Iterator[Found]:
        nonlocal total
        for record in store.records(wanted.cell or None):
            for decided, cause in zip(record.trial.decisions, causes_of(record), strict=True):
                if wanted.passes(decided, cause):
                    total += 1
                    yield Found(record.cell.id, record.trial.number, decided, cause)

    costliest = heapq.nlargest(
        page * PAGE_SIZE, passing(), key=lambda f: (f.decided.score.regret or 0, bool(f.cause))
    )
    return costliest[(page - 1) * PAGE_SIZE :], total

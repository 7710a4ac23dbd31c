"""What each run found, in a sentence and as tables. It is kept, as it takes every trial."""

import time
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from stridelab.analysis.measures.study import open_study
from stridelab.analysis.reporting.findings import Findings
from stridelab.figures.data import Figure, Table
from stridelab.runs.database import FILE_NAME

RUNS_KEPT = 256
REST = 9
"""While a run is in play, its results stand for this many times as long as they took to make."""


class Results(NamedTuple):
    finding: str
    lead: list[Figure]
    """The ranking, or whatever else the report opens with."""
    details: list[Table]


@dataclass
class KeptResults:
    folder: Path
    _results: Results | None = None
    _made_for: object = None
    _stands_until: float = 0

    def known(self, trials: int) -> Results | None:
        """Those that were made for so many finished trials, unless they were rescored since."""
        return self._results if self._made_for == self._version(trials) else None

    def made(self, trials: int, *, is_in_play: bool = False) -> Results:
        is_resting = is_in_play and time.monotonic() < self._stands_until
        if self._results and (is_resting or self.known(trials)):
            return self._results
        started, version = time.thread_time(), self._version(trials)
        with open_study([self.folder]) as study:
            found = Findings(study)
            is_suite = study.stores[0].experiment.is_suite()
            # A chart takes a second to draw, and only the suite's are worth that here.
            lead = [each for each in found.lead if is_suite or isinstance(each, Table)]
            results = Results(found.finding, lead, found.details())
        self._stands_until = time.monotonic() + REST * (time.thread_time() - started)
        self._results, self._made_for = results, version
        return results

    def _version(self, trials: int) -> object:
        return trials, (self.folder / FILE_NAME).stat().st_mtime_ns


results_of = lru_cache(RUNS_KEPT)(KeptResults)

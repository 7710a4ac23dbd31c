"""A run's progress and status, for the pages that list and follow runs."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from stridelab.runs.experiment import Experiment
from stridelab.runs.store import Store, in_use
from stridelab.web.run_index import ServedRun
from stridelab.web.run_settings import settings_of
from stridelab.web.site import Site

Status = Literal["finished", "running", "open", "elsewhere", "stopped"]
"""A table is `open` to its players. A run that another process is playing is `elsewhere`."""


@dataclass(frozen=True)
class RunProgress:
    run: ServedRun
    experiment: Experiment
    started: datetime
    finished: dict[str, int]
    status: Status
    problem: str | None

    @property
    def done(self) -> int:
        return sum(self.finished.values())

    @property
    def settings(self) -> dict[str, str]:
        return settings_of(self.experiment)


def progress_of(site: Site, run: ServedRun, store: Store) -> RunProgress:
    job, table = site.jobs.latest(run.folder), site.tables.at(run.folder)
    is_running = bool(job and job.is_running)
    finished = store.finished()
    problem = table.problem if table else job.problem if job else None
    status: Status = "stopped"
    if sum(finished.values()) == store.experiment.trials:
        status = "finished"
    elif table and not (table.settings.paused or problem):
        status = "open"
    elif is_running:
        status = "running"
    elif in_use(run.folder):
        status = "elsewhere"
    told = problem and site.runs.without_paths(problem)
    return RunProgress(run, store.experiment, store.launches()[0].time, finished, status, told)

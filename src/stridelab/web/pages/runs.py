"""The list of runs, and one run's progress: following it, stopping it and resuming it."""

import time
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request
from markupsafe import Markup
from starlette.responses import Response

from stridelab.analysis.exporting.formats import FORMATS, TABLES, TRAINING_TABLES
from stridelab.analysis.run import Run
from stridelab.errors import InputError, StridelabError
from stridelab.runs.experiment import Experiment
from stridelab.runs.opening import open_to_resume
from stridelab.runs.store import Store, give_name, in_use
from stridelab.studies.leaderboard import Leaderboard
from stridelab.web.class_choices import tallies_of
from stridelab.web.form_data import Submitted
from stridelab.web.jobs import LiveTrials
from stridelab.web.live import Part, follow_by_looking
from stridelab.web.pages.results import RANKING_FORMATS
from stridelab.web.rendering import exhibit_html, go_to, page, render
from stridelab.web.run_index import ServedRun, settings_of
from stridelab.web.site import Site, TheSite

Status = Literal["finished", "running", "open", "elsewhere", "stopped"]
"""A session is `open` to its players. A run that another process is playing is `elsewhere`."""
PAGE_SIZE = 40
RECHECK_SECONDS = 0.7
MAX_TRIALS_SUMMED_LIVE = 2000
"""A larger run, or the suite, gets no summary while in play, as making it would slow the run."""
SUMMARY_REST = 9
"""In play, a summary stands for this many times as long as it took to make."""

router = APIRouter(prefix="/runs")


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


def _progress_of(site: Site, run: ServedRun, store: Store) -> RunProgress:
    job, session = site.jobs.latest(run.folder), site.sessions.at(run.folder)
    is_running = bool(job and job.is_running)
    finished = store.finished()
    problem = session.problem if session else job.problem if job else None
    status: Status = "stopped"
    if sum(finished.values()) == store.experiment.trials:
        status = "finished"
    elif session and not (session.settings.paused or problem):
        status = "open"
    elif is_running:
        status = "running"
    elif in_use(run.folder):
        status = "elsewhere"
    told = problem and site.runs.without_paths(problem)
    return RunProgress(run, store.experiment, store.launches()[0].time, finished, status, told)


@router.get("")
def listing(
    request: Request, site: TheSite, number: Annotated[int, Query(alias="page", ge=1)] = 1
) -> Response:
    runs = site.runs.all()
    progresses: list[RunProgress] = []
    faults = []
    for run in runs[(number - 1) * PAGE_SIZE : number * PAGE_SIZE]:
        try:
            with Store(run.folder) as store:
                progresses.append(_progress_of(site, run, store))
        except StridelabError as error:
            faults.append(site.runs.without_paths(str(error)))
    more = len(runs) > number * PAGE_SIZE
    return page(
        request, "runs.html", progresses=progresses, faults=faults, number=number, more=more
    )


@router.get("/{key}")
def overview(request: Request, site: TheSite, key: str) -> Response:
    run = site.runs.find(key)
    exports = {**dict.fromkeys(TABLES, FORMATS), **dict.fromkeys(TRAINING_TABLES, ("jsonl",))}
    with Store(run.folder) as store:
        settings, is_suite = settings_of(store.experiment), store.experiment.is_suite()
        notes = store.notes()
    part = _progress(request, site, run)
    if site.sessions.at(run.folder) and not part.is_final:
        del settings["seed"]  # The class may be watching, and could work out what is hidden.
    return page(
        request,
        "run.html",
        run=run,
        part=part,
        notes=notes,
        settings=settings,
        exports=exports,
        ranking_formats=RANKING_FORMATS if is_suite else (),
    )


@router.get("/{key}/live")
async def live(request: Request, site: TheSite, key: str, seen: str = "") -> Response:
    return await follow_by_looking(
        lambda: _progress(request, site, site.runs.find(key)), RECHECK_SECONDS, seen, site.closing
    )


@router.post("/{key}/stop")
def stop(site: TheSite, key: str) -> Response:
    run = site.runs.find(key)
    if session := site.sessions.at(run.folder):
        session.restart(paused=True)
    else:
        site.jobs.stop(run.folder)
    return go_to(run.url)


@router.post("/{key}/resume")
def resume(site: TheSite, key: str, form: Submitted) -> Response:
    run, changes = site.runs.find(key), form.numbers("max_cost", "max_requests", "max_total_tokens")
    if session := site.sessions.at(run.folder):
        session.restart(paused=False, caps=changes)
    elif not site.jobs.running(run.folder):
        with Store(run.folder) as store:
            if store.experiment.seats_a_person():
                raise InputError("a person began this at the terminal: use `stridelab resume`")
        site.jobs.start(lambda: open_to_resume(run.folder, changes), LiveTrials())
    return go_to(run.url)


@router.post("/{key}/name")
def rename(site: TheSite, key: str, form: Submitted) -> Response:
    run = site.runs.find(key)
    give_name(run.folder, form.text("name"))
    return go_to(run.url)


def _progress(request: Request, site: Site, run: ServedRun) -> Part:
    session, job = site.sessions.at(run.folder), site.jobs.running(run.folder)
    classroom = session if session and session.is_class else None
    if classroom:
        site.sessions.wake(classroom)
    with Store(run.folder) as store:
        progress, spent, caps = _progress_of(site, run, store), store.spent(), store.settings.caps
        choices = classroom.choices(store) if classroom else []
    html = render(
        "run-live.html",
        progress=progress,
        spent=spent,
        caps=caps,
        session=session,
        groups={number: classroom.match(number) for number in classroom.signals}
        if classroom
        else {},
        tallies=tallies_of(choices),
        origin=site.access.public_url or str(request.base_url).rstrip("/"),
        is_local=site.access.loopback and not site.access.public_url,
        wait=job and job.live_trials.wait,
        summary=_summary_of(run.folder).html(progress),
    )
    return Part(html, is_final=progress.status == "finished")


@dataclass
class _Summary:
    """A run's results. Making them reads every trial, so the latest are kept."""

    folder: Path
    _html: Markup | None = None
    _made_for: object = None
    _stands_until: float = 0

    def html(self, progress: RunProgress) -> Markup | None:
        is_suite = progress.experiment.is_suite()
        is_in_play = progress.status not in ("finished", "stopped")
        is_costly = is_suite or progress.done > MAX_TRIALS_SUMMED_LIVE
        if not progress.done or (is_costly and is_in_play):
            return None
        wanted = (progress.done, time.time() // 60)  # By the minute, so that rescored trials show.
        if wanted != self._made_for and not (is_in_play and time.monotonic() < self._stands_until):
            started = time.thread_time()
            found = Leaderboard([self.folder]).exhibits() if is_suite else Run(self.folder).tables()
            html = Markup().join(map(exhibit_html, found))
            self._stands_until = time.monotonic() + SUMMARY_REST * (time.thread_time() - started)
            self._html, self._made_for = html, wanted
            return html
        return self._html


_summary_of = lru_cache(maxsize=16)(_Summary)

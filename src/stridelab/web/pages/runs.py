"""The list of runs, and one run's progress: following it, stopping it and resuming it."""

import time
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request
from starlette.responses import Response

from stridelab.analysis.exporting.formats import FORMATS, TABLES, TRAINING_TABLES
from stridelab.errors import InputError, StridelabError
from stridelab.runs.experiment import Experiment
from stridelab.runs.opening import open_to_resume
from stridelab.runs.store import Store, give_name, in_use
from stridelab.web.class_choices import ending_of, tallies_of
from stridelab.web.form_data import Submitted
from stridelab.web.jobs import LiveTrials
from stridelab.web.live import Part, follow_by_looking
from stridelab.web.pages.results import RANKING_FORMATS
from stridelab.web.rendering import go_to, page, render
from stridelab.web.results import Results, results_of
from stridelab.web.run_index import ServedRun, settings_of
from stridelab.web.site import Site, TheSite

Status = Literal["finished", "running", "open", "elsewhere", "stopped"]
"""A session is `open` to its players. A run that another process is playing is `elsewhere`."""
PAGE_SIZE = 40
RECHECK_SECONDS = 0.7
MAX_TRIALS_SUMMED_LIVE = 2000
"""A larger run, or the suite, gets no summary while in play, as making it would slow the run."""
LISTING_SECONDS = 0.3
"""The list of runs is sent with the results that were made in this time, and the others follow."""
PageNumber = Annotated[int, Query(alias="page", ge=1)]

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
def listing(request: Request, site: TheSite, number: PageNumber = 1) -> Response:
    return page(request, "runs.html", part=_listing(site, number), number=number)


@router.get("/live")
async def live_listing(site: TheSite, number: PageNumber = 1, seen: str = "") -> Response:
    return await follow_by_looking(lambda: _listing(site, number), 0.05, seen, site.closing)


def _listing(site: Site, number: int) -> Part:
    """It is final once each run that is not in play has its result."""
    runs, spent = site.runs.all(), 0.0
    rows: list[tuple[RunProgress, Results | None]] = []
    faults, is_final = [], True
    for run in runs[(number - 1) * PAGE_SIZE : number * PAGE_SIZE]:
        try:
            with Store(run.folder) as store:
                progress = _progress_of(site, run, store)
            results = results_of(run.folder).known(progress.done)
            is_running = progress.status in ("running", "elsewhere")
            is_due = progress.done and not (results or is_running)
            if is_due and spent < LISTING_SECONDS:
                began = time.monotonic()
                results = results_of(run.folder).made(progress.done)
                spent += time.monotonic() - began
            elif is_due:
                is_final = False
            rows.append((progress, results))
        except StridelabError as error:
            faults.append(site.runs.without_paths(str(error)))
    more = len(runs) > number * PAGE_SIZE
    html = render("runs-live.html", rows=rows, faults=faults, number=number, more=more)
    return Part(html, is_final)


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
    groups = {number: classroom.match(number) for number in classroom.signals} if classroom else {}
    html = render(
        "run-live.html",
        progress=progress,
        spent=spent,
        caps=caps,
        session=session,
        groups=groups,
        endings={number: ending_of(match) for number, match in groups.items() if match},
        tallies=tallies_of(choices),
        origin=site.access.public_url or str(request.base_url).rstrip("/"),
        is_local=site.access.loopback and not site.access.public_url,
        wait=job and job.live_trials.wait,
        results=_results(progress),
    )
    return Part(html, is_final=progress.status == "finished")


def _results(progress: RunProgress) -> Results | None:
    is_in_play = progress.status not in ("finished", "stopped")
    is_costly = progress.experiment.is_suite() or progress.done > MAX_TRIALS_SUMMED_LIVE
    if not progress.done or (is_costly and is_in_play):
        return None
    return results_of(progress.run.folder).made(progress.done, is_in_play=is_in_play)

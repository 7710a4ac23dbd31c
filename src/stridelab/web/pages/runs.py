"""The list of runs, and one run's progress: following it, stopping it and resuming it."""

import asyncio
import time
from functools import lru_cache
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Query, Request
from markupsafe import Markup
from starlette.concurrency import run_in_threadpool
from starlette.responses import Response

from stridelab.analysis.exporting.formats import FORMATS, TABLES, TRAINING_TABLES
from stridelab.analysis.run import Run
from stridelab.errors import InputError, StridelabError
from stridelab.runs.naming import give_name
from stridelab.runs.opening import open_to_resume
from stridelab.runs.store import Store
from stridelab.suite.leaderboard import Leaderboard
from stridelab.web.class_choices import tallies_of
from stridelab.web.form_data import Submitted
from stridelab.web.groups import groups_of
from stridelab.web.live import Part, follow
from stridelab.web.live_trials import LiveTrials
from stridelab.web.pages.results import RANKING_FORMATS
from stridelab.web.rendering import exhibit_html, go_to, page, render
from stridelab.web.run_index import ServedRun
from stridelab.web.run_settings import settings_of
from stridelab.web.run_status import RunProgress, progress_of
from stridelab.web.site import Site, TheSite

PAGE_SIZE = 40
RECHECK_SECONDS = 0.7
MAX_TRIALS_SUMMED_LIVE = 2000
"""A larger run, or the suite, gets no summary while in play, as making it would slow the run."""

router = APIRouter(prefix="/runs")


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
                progresses.append(progress_of(site, run, store))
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
    part = _progress(request, site, run)
    if site.tables.at(run.folder) and not part.is_final:
        del settings["seed"]  # The class may be watching, and could work out what is hidden.
    return page(
        request,
        "run.html",
        run=run,
        part=part,
        settings=settings,
        exports=exports,
        ranking_formats=RANKING_FORMATS if is_suite else (),
    )


@router.get("/{key}/live")
async def live(request: Request, site: TheSite, key: str, seen: str = "") -> Response:
    run = await run_in_threadpool(site.runs.find, key)
    return await follow(
        lambda: run_in_threadpool(_progress, request, site, run),
        lambda: asyncio.sleep(RECHECK_SECONDS),
        seen,
        site.closing,
    )


@router.post("/{key}/stop")
def stop(site: TheSite, key: str) -> Response:
    run = site.runs.find(key)
    if table := site.tables.at(run.folder):
        table.restart(paused=True)
    else:
        site.jobs.stop(run.folder)
    return go_to(run.url)


@router.post("/{key}/resume")
def resume(site: TheSite, key: str, form: Submitted) -> Response:
    run, changes = site.runs.find(key), form.numbers("max_cost", "max_requests", "max_total_tokens")
    if table := site.tables.at(run.folder):
        table.restart(paused=False, caps=changes)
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
    table, job = site.tables.at(run.folder), site.jobs.running(run.folder)
    classroom = table if table and table.is_class else None
    if classroom:
        site.tables.wake(classroom)
    with Store(run.folder) as store:
        progress, spent, caps = progress_of(site, run, store), store.spent(), store.settings.caps
        choices = classroom.choices(store) if classroom else []
    html = render(
        "run-live.html",
        progress=progress,
        spent=spent,
        caps=caps,
        table=table,
        groups=groups_of(classroom) if classroom else [],
        tallies=tallies_of(choices),
        origin=site.access.public_url or str(request.base_url).rstrip("/"),
        is_local=site.access.loopback and not site.access.public_url,
        wait=job and job.live_trials.wait,
        summary=_summary(progress),
    )
    return Part(html, is_final=progress.status == "finished")


def _summary(progress: RunProgress) -> Markup | None:
    is_suite = progress.experiment.is_suite()
    is_costly = is_suite or progress.done > MAX_TRIALS_SUMMED_LIVE
    if not progress.done or (is_costly and progress.status not in ("finished", "stopped")):
        return None
    return _results(progress.run.folder, is_suite, progress.done, int(time.time() // 60))


@lru_cache(maxsize=16)
def _results(folder: Path, is_suite: bool, finished: int, minute: int) -> Markup:
    """`finished` and `minute` are cache keys, so that new or rescored trials show."""
    exhibits = Leaderboard([folder]).exhibits() if is_suite else Run(folder).tables()
    return Markup().join(map(exhibit_html, exhibits))

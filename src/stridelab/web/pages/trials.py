"""The host's view of a trial: live while it is played, and decision by decision afterwards."""

from typing import Annotated

from fastapi import APIRouter, Query, Request
from starlette.exceptions import HTTPException
from starlette.responses import RedirectResponse, Response

from stridelab.analysis.measures.causes import CAUSES, UNAIDED, causes_of
from stridelab.analysis.reporting.markup import transcript_html
from stridelab.core.records import Cell, TrialRecord
from stridelab.errors import InputError
from stridelab.runs.store import Store
from stridelab.web.jobs import LiveTrial
from stridelab.web.live import Part, follow_by_looking
from stridelab.web.rendering import page, render
from stridelab.web.review import Review
from stridelab.web.run_index import ServedRun
from stridelab.web.scenes import Feed, scene
from stridelab.web.site import Site, TheSite

RECHECK_SECONDS = 0.3
STEPS_LISTED = 60

router = APIRouter(prefix="/runs/{key}")


@router.get("/trials")
def pick(site: TheSite, key: str, cell: int = 0, number: int = 0) -> Response:
    return RedirectResponse(f"{site.runs.find(key).url}/trials/{cell}/{number}?at=0", 303)


@router.get("/watch")
@router.get("/trials/{cell}/{number}")
def trial(
    request: Request,
    site: TheSite,
    key: str,
    cell: int | None = None,
    number: int = 0,
    at: Annotated[int | None, Query(ge=0)] = None,
) -> Response:
    """A trial by its cell's position and its number. With no cell, whichever is in play."""
    run = site.runs.find(key)
    part, address = _part(site, run, cell, number, at), f"{request.url.path}/live"
    return page(request, "trial.html", run=run, part=part, address=address)


@router.get("/watch/live")
@router.get("/trials/{cell}/{number}/live")
async def live(
    site: TheSite, key: str, cell: int | None = None, number: int = 0, seen: str = ""
) -> Response:
    def draw() -> Part:
        return _part(site, site.runs.find(key), cell, number, None)

    return await follow_by_looking(draw, RECHECK_SECONDS, seen, site.closing)


def _part(site: Site, run: ServedRun, wanted: int | None, number: int, at: int | None) -> Part:
    if session := site.sessions.at(run.folder):
        site.sessions.wake(session)
    job = site.jobs.running(run.folder)
    in_play = [m for m in list(job.live_trials.matches.values()) if not m.trial] if job else []
    with Store(run.folder) as store:
        cells = store.experiment.cells
        place, number = _latest(store, in_play) if wanted is None else (wanted, number)
        if not (0 <= place < len(cells) and 0 <= number < cells[place].trials):
            raise HTTPException(404, "This run has no such trial.")
        cell = cells[place]
        record = store.record(cell, number)
        stored = record and _stored(store, record, at)
    match = next((m for m in in_play if (m.cell.id, m.number) == (cell.id, number)), None)
    values = {
        "run": run,
        "cell": cell,
        "place": place,
        "number": number,
        "labels": [each.label for each in cells],
        "is_running": job is not None,
        "wait": job and job.live_trials.wait,
        "hides_secrets": session is not None and match is not None,
        **(stored or _shown(match, cell)),
    }
    is_final = record is not None and (wanted is not None or job is None)
    return Part(render("trial-live.html", record=record, **values), is_final)


def _latest(store: Store, in_play: list[LiveTrial]) -> tuple[int, int]:
    """The trial that has been in play longest, or else the last that was finished."""
    ids = [cell.id for cell in store.experiment.cells]
    if in_play:
        return ids.index(in_play[0].cell.id), in_play[0].number
    counts = store.finished()
    place = max((place for place, name in enumerate(ids) if counts[name]), default=0)
    return place, max(0, counts[ids[place]] - 1)


def _stored(store: Store, record: TrialRecord, at: int | None) -> dict[str, object]:
    decisions, causes = record.trial.decisions, causes_of(record)
    if at is not None and at >= len(decisions):
        at = None
    explained: dict[str, object] = {}
    try:
        match = LiveTrial.replayed(record, at)
        if at is not None:
            review = Review(store, record)
            explained["reviewed"] = review.of_decision(at)
            explained["yardstick"] = review.yardstick(decisions[at].seat)
    except InputError:  # The game's file has gone or changed, and the transcript needs no game.
        match = None
    first = max(0, min((at or 0) - STEPS_LISTED // 2, len(decisions) - STEPS_LISTED))
    return {
        **_shown(match, record.cell, None if at is None else decisions[at].seat),
        **explained,
        "at": at,
        "count": len(decisions),
        "steps": list(zip(decisions, causes, strict=True))[first : first + STEPS_LISTED],
        "decided": None if at is None else decisions[at],
        "cause": None if at is None or causes[at] == UNAIDED else CAUSES.get(causes[at] or ""),
        "transcript": transcript_html(record) if at is None or match is None else None,
    }


def _shown(match: LiveTrial | None, cell: Cell, seat: str | None = None) -> dict[str, object]:
    if match is None:
        return {"view": None}
    movers = match.instance.movers(match.states[-1])
    seat = seat or (movers or match.instance.seats)[0]
    return {
        "view": match.view(seat),
        "scene": scene(match, seat, "everything"),
        "feed": Feed(match, cell.seats),
        "movers": match.awaited(),
        "fault": match.fault,
    }

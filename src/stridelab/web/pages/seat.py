"""A person's seat. All that is sent from here is made from that seat's view and its own moves."""

import threading
import time
from concurrent.futures import InvalidStateError
from typing import Annotated, TypeAlias

from fastapi import APIRouter, Depends, Request
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, Response

from stridelab.agents.base.replies import read_value
from stridelab.agents.base.talk import MAX_MESSAGE_LENGTH
from stridelab.core.decision import Decision
from stridelab.core.presentation import Audience
from stridelab.core.spaces import Action, Amount, Package, Space, Vector
from stridelab.errors import DecisionError
from stridelab.models.local.weights import being_prepared
from stridelab.runs.experiment import models_in, people_in
from stridelab.runs.store import Store
from stridelab.web.form_data import Submission, Submitted
from stridelab.web.jobs import LiveTrial, Turn
from stridelab.web.live import Part, follow
from stridelab.web.rendering import page, render
from stridelab.web.review import Review
from stridelab.web.scenes import Feed, scene
from stridelab.web.site import Site, TheSite

SETTLE_SECONDS = 0.15
"""An agent that answers within this time is not shown as being waited for."""
PROGRAM_SECONDS = 1
"""The same where all others are programs. In a queue, a page that says so only lengthens it."""
REPLAY_SECONDS = 3
STORING_SECONDS = 10
RECHECK_SECONDS = 2
"""How often a page checks for changes to the whole game, such as a spending cap reached."""
_NO_REVIEW = dict.fromkeys(("review", "shows_score", "benchmark", "yardstick"))
_reviewing = threading.Lock()
"""One review at a time, as a group's seats share a scorer and the groups in play need the CPU."""

router = APIRouter(prefix="/seat/{token}")


class SeatRequest:
    """One request made through a seat's private link."""

    def __init__(self, request: Request, site: Site, token: str) -> None:
        if not site.sessions.has_seat(token):
            raise HTTPException(404, "No seat has this link.")
        self.site = site
        self.session, self.link = site.sessions.seat(token)
        self.signal = self.session.signals[self.link.trial]
        self.is_host: bool = request.state.is_host
        self.may_see_thinking = self.is_host or self.session.settings.open_thinking
        self.shows_thinking = self.may_see_thinking and "thinking" in request.query_params

    @property
    def match(self) -> LiveTrial | None:
        return self.session.match(self.link.trial)

    @property
    def turn(self) -> Turn | None:
        turn = match.turns.get(self.link.seat) if (match := self.match) else None
        return turn if turn and not turn.decision.done() else None

    @property
    def is_over(self) -> bool:
        return bool((match := self.match) and match.trial)

    @property
    def problem(self) -> str | None:
        return (match.fault if (match := self.match) else None) or self.session.problem

    async def arrive(self) -> None:
        self.session.visited = time.monotonic()
        self.session.opened.add(self.link)
        if not self.session.is_awake:
            await run_in_threadpool(self.site.sessions.wake, self.session)
            await self.signal.until(lambda: self.match or self._is_halted(), REPLAY_SECONDS)
            await self.settle(REPLAY_SECONDS / 3)

    async def settle(self, seconds: float) -> None:
        await self.signal.until(lambda: self.turn or self.is_over or self._is_halted(), seconds)

    @property
    def patience(self) -> float:
        """How long to wait for the other seats before saying so."""
        match = self.match
        is_slow = match is None or models_in(match.cell) or len(people_in(match.cell)) > 1
        return SETTLE_SECONDS if is_slow else PROGRAM_SECONDS

    async def part(self) -> Part:
        """It is drawn again only after a change, as each open page asks every few seconds."""
        session = self.session
        play = (self.signal.count, self.match is None, self.turn is None, session.is_over)
        notices = (session.settings.paused, self.problem, session.wait, being_prepared())
        state = (*play, *notices, self.is_host, self.shows_thinking)
        drawn = session.drawn.get(self.link)
        if drawn is None or drawn[0] != state:
            # A review weighs every option, which the other groups must not wait for.
            part = await run_in_threadpool(self._draw) if self.is_over else self._draw()
            drawn = session.drawn[self.link] = state, part
        return drawn[1]

    def _draw(self) -> Part:
        match, turn, seat = self.match, self.turn, self.link.seat
        trial = match.trial if match else None
        reviews = bool(match and trial and self._may_review(match))
        audience: Audience = "reviewing" if reviews else "playing" if turn else "waiting"
        agents = set(match.cell.seats) - set(people_in(match.cell)) if match else set()
        problem = None if trial else self.problem
        decisions = match.decisions() if match else []
        shown = decisions if reviews or self.may_see_thinking else []
        html = render(
            "seat-live.html",
            link=self.link,
            view=match and match.view(seat),
            scene=match and scene(match, seat, audience),
            cell=match and match.cell,
            turn=turn,
            trial=trial,
            payoff=trial and trial.result.payoffs.get(seat),
            own_move=next((d for d in reversed(decisions) if d.seat == seat), None),
            failures=[decided for decided in shown if decided.outcome != "ok"],
            wait=match and agents.intersection(match.awaited()) and self.session.wait,
            is_over=self.session.is_over,
            paused=self.session.settings.paused,
            broken=bool(problem),
            problem=self.is_host and problem and self.site.runs.without_paths(problem),
            run=self.is_host and self.site.runs.add(self.session.folder),
            may_see_thinking=self.may_see_thinking and bool(agents),
            feed=Feed(match, agents) if match and agents and self.shows_thinking else None,
            max_message=MAX_MESSAGE_LENGTH,
            **(self._review(match) if match and reviews else _NO_REVIEW),
        )
        return Part(html, is_final=reviews)

    def _review(self, match: LiveTrial) -> dict[str, object]:
        seat = self.link.seat
        # The score's baseline may be played out against the other side's secret limit.
        shows_score = self.is_host or not self._has_given_secrets(match)
        with _reviewing, Store(self.session.folder) as store:
            record = store.record(match.cell, match.number)
            assert record is not None
            review = Review(store, record, match.scorer)
            return {
                "review": review.of_seat(seat),
                "shows_score": shows_score,
                "benchmark": shows_score and review.benchmark(seat),
                # In a study, the groups that are still playing must not hear who they face.
                "yardstick": review.yardstick(seat, names_rivals=self.session.is_over),
            }

    def _is_halted(self) -> bool:
        return bool(self.session.settings.paused or self.problem)

    def _may_review(self, match: LiveTrial) -> bool:
        """Whether to show regrets, which can reveal hidden values that other groups share."""
        return (
            not self._has_given_secrets(match)
            or self.session.is_over
            or self.session.settings.paused
        )

    def _has_given_secrets(self, match: LiveTrial) -> bool:
        """Whether the host set a value that is hidden from this seat, as opposed to a drawn one."""
        return bool(match.instance.hidden_from(self.link.seat) & match.cell.parameters.keys())


async def _seat_request(request: Request, site: TheSite, token: str) -> SeatRequest:
    visit = SeatRequest(request, site, token)
    await visit.arrive()
    return visit


Seated: TypeAlias = Annotated[SeatRequest, Depends(_seat_request)]


@router.get("")
async def seat(request: Request, visit: Seated) -> Response:
    address = f"{visit.link.url}/live{'?thinking' if visit.shows_thinking else ''}"
    return page(request, "seat.html", link=visit.link, part=await visit.part(), address=address)


@router.get("/live")
async def live(visit: Seated, seen: str = "") -> Response:
    drawn_at = 0

    async def draw() -> Part:
        nonlocal drawn_at
        await visit.settle(visit.patience)
        drawn_at = visit.signal.count
        return await visit.part()

    async def pause() -> None:
        await visit.signal.wait(drawn_at, RECHECK_SECONDS)

    return await follow(draw, pause, seen, visit.site.closing)


@router.post("/move")
async def move(visit: Seated, form: Submitted) -> Response:
    """Store the move, and return once it is committed."""
    match, turn = visit.match, visit.turn
    if match is None or turn is None or turn.key != form.text("turn"):
        raise HTTPException(409, "That decision is not open. The page will catch up in a moment.")
    try:
        action = _read_action(form, turn.view.space)
    except DecisionError as error:
        raise HTTPException(400, error.fault) from None
    message = form.text("message")[:MAX_MESSAGE_LENGTH] or None
    before = len(match.events)

    def is_stored() -> bool:
        return any(event.seat == visit.link.seat for event in match.events[before:])

    try:
        turn.decision.set_result(Decision(action=action, message=message, source="person"))
    except InvalidStateError:
        raise HTTPException(409, "The game was paused before that move arrived.") from None
    await visit.signal.until(is_stored, STORING_SECONDS)
    return JSONResponse({})


@router.post("/retry")
def retry(visit: Seated) -> Response:
    if visit.problem and not visit.session.settings.paused:
        visit.session.restart(paused=False)
    return JSONResponse({})


def _read_action(form: Submission, space: Space) -> Action:
    if not form.text("choice") and "" in form.values.get("part", ()):
        raise DecisionError("empty", "Fill in every part of your answer.")
    if isinstance(space, Vector) and "part" in form.values:
        each = Amount(low=space.low, high=space.high)
        return space.check([read_value(text, each) for text in form.values["part"]])
    if isinstance(space, Package) and "part" in form.values and not form.text("choice"):
        return space.check(
            dict(zip((i.name for i in space.issues), form.values["part"], strict=False))
        )
    if not (text := form.text("choice") or form.text("action")):
        raise DecisionError("empty", f"Give {space.describe()}.")
    return read_value(text, space)

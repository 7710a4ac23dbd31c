"""A person's seat. All that is sent from here is made from that seat's view and its own moves."""

import time
from concurrent.futures import InvalidStateError
from typing import Annotated, TypeAlias

from fastapi import APIRouter, Depends, Request
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, Response

from stridelab.agents.base.replies import read_value
from stridelab.agents.prompting.answer_line import MAX_MESSAGE_LENGTH
from stridelab.core.decision import Decision
from stridelab.core.errors import DecisionError
from stridelab.core.presentation import Audience
from stridelab.core.spaces import Action, Amount, Space, Vector
from stridelab.runs.experiment import people_in
from stridelab.web.feed import Feed
from stridelab.web.form_data import Submission, Submitted
from stridelab.web.live import Part, follow
from stridelab.web.live_trials import Match, Turn
from stridelab.web.rendering import page, render
from stridelab.web.scenes import scene
from stridelab.web.site import Site, TheSite

SETTLE_SECONDS = 0.15
"""An agent that answers within this time is not shown as being waited for."""
REPLAY_SECONDS = 3
STORING_SECONDS = 10
RECHECK_SECONDS = 2
"""What befalls the whole table, such as a spending cap, is noticed within this time."""

router = APIRouter(prefix="/seat/{token}")


class Sitter:
    """The holder of one link, during one request."""

    def __init__(self, request: Request, site: Site, token: str) -> None:
        if not site.tables.has_seat(token):
            raise HTTPException(404, "No seat has this link.")
        self.site = site
        self.table, self.link = site.tables.seat(token)
        self.signal = self.table.signals[self.link.trial]
        self.is_host: bool = request.state.is_host
        self.may_peek = self.is_host or self.table.card.open_thinking
        self.peeks = self.may_peek and "thinking" in request.query_params

    @property
    def match(self) -> Match | None:
        return self.table.match(self.link.trial)

    @property
    def turn(self) -> Turn | None:
        turn = match.turns.get(self.link.seat) if (match := self.match) else None
        return turn if turn and not turn.decision.done() else None

    @property
    def is_over(self) -> bool:
        return bool((match := self.match) and match.trial)

    @property
    def problem(self) -> str | None:
        return (match.fault if (match := self.match) else None) or self.table.problem

    async def arrive(self) -> None:
        self.table.visited = time.monotonic()
        if not self.table.is_awake:
            await run_in_threadpool(self.site.tables.wake, self.table)
            await self.signal.until(lambda: self.match or self._is_halted(), REPLAY_SECONDS)
            await self.settle(REPLAY_SECONDS / 3)

    async def settle(self, seconds: float) -> None:
        await self.signal.until(lambda: self.turn or self.is_over or self._is_halted(), seconds)

    def part(self) -> Part:
        match, turn, seat = self.match, self.turn, self.link.seat
        trial = match.trial if match else None
        reviews = bool(match and trial and self._may_review(match))
        audience: Audience = "reviewing" if reviews else "playing" if turn else "waiting"
        agents = set(match.cell.seats) - set(people_in(match.cell)) if match else set()
        problem = None if trial else self.problem
        html = render(
            "seat-live.html",
            link=self.link,
            view=match and match.view(seat),
            scene=match and scene(match, seat, audience),
            turn=turn,
            is_over=bool(trial),
            payoff=trial and trial.result.payoffs.get(seat),
            review=[d for d in trial.decisions if d.seat == seat] if trial and reviews else None,
            paused=self.table.card.paused,
            broken=bool(problem),
            problem=self.is_host and problem and self.site.library.without_paths(problem),
            run=self.is_host and self.site.library.shelve(self.table.folder),
            may_peek=self.may_peek and bool(agents),
            feed=Feed(match, agents) if match and agents and self.peeks else None,
            max_message=MAX_MESSAGE_LENGTH,
        )
        return Part(html, is_final=reviews)

    def _is_halted(self) -> bool:
        return bool(self.table.card.paused or self.problem)

    def _may_review(self, match: Match) -> bool:
        """Scores can give away hidden values, which must wait if other groups share them."""
        shared = match.instance.hidden_from(self.link.seat) & match.cell.parameters.keys()
        return not shared or self.table.is_over or self.table.card.paused


async def _sitter(request: Request, site: TheSite, token: str) -> Sitter:
    sitter = Sitter(request, site, token)
    await sitter.arrive()
    return sitter


Seated: TypeAlias = Annotated[Sitter, Depends(_sitter)]


@router.get("")
async def seat(request: Request, sitter: Seated) -> Response:
    address = f"{sitter.link.url}/live{'?thinking' if sitter.peeks else ''}"
    return page(request, "seat.html", link=sitter.link, part=sitter.part(), address=address)


@router.get("/live")
async def live(sitter: Seated, seen: str = "") -> Response:
    drawn_at = 0

    async def draw() -> Part:
        nonlocal drawn_at
        await sitter.settle(SETTLE_SECONDS)
        drawn_at = sitter.signal.count
        return sitter.part()

    async def pause() -> None:
        await sitter.signal.wait(drawn_at, RECHECK_SECONDS)

    return await follow(draw, pause, seen, sitter.site.closing)


@router.post("/move")
async def move(sitter: Seated, form: Submitted) -> Response:
    """Answers once the move is on disk."""
    match, turn = sitter.match, sitter.turn
    if match is None or turn is None or turn.key != form.text("turn"):
        raise HTTPException(409, "That decision is not open. The page will catch up in a moment.")
    try:
        action = _read_action(form, turn.view.space)
    except DecisionError as error:
        raise HTTPException(400, error.fault) from None
    message = form.text("message")[:MAX_MESSAGE_LENGTH] or None
    before = len(match.events)

    def is_stored() -> bool:
        return any(event.seat == sitter.link.seat for event in match.events[before:])

    try:
        turn.decision.set_result(Decision(action=action, message=message, source="person"))
    except InvalidStateError:
        raise HTTPException(409, "The game was paused before that move arrived.") from None
    await sitter.signal.until(is_stored, STORING_SECONDS)
    return JSONResponse({})


@router.post("/retry")
def retry(sitter: Seated) -> Response:
    if sitter.problem and not sitter.table.card.paused:
        sitter.table.restart(paused=False)
    return JSONResponse({})


def _read_action(form: Submission, space: Space) -> Action:
    if isinstance(space, Vector) and "part" in form.values:
        each = Amount(low=space.low, high=space.high)
        return space.check([read_value(text, each) for text in form.values["part"]])
    if not (text := form.text("choice") or form.text("action")):
        raise DecisionError("empty", f"Give {space.describe()}.")
    return read_value(text, space)

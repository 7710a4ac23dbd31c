"""The four stages, after HuggingGPT (Shen et al. 2023): split, route, run and answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from stridelab.advice.answer import Answer, Task, Value
from stridelab.advice.attachments import Attachment
from stridelab.advice.form import Form, Passage
from stridelab.advice.quantities import folded, quote
from stridelab.advice.reader import ROUTE_QUESTION, Reader
from stridelab.advice.route import NotCoveredError, Route
from stridelab.advice.routes.attached import route_for
from stridelab.advice.routes.auction import SealedAuction
from stridelab.advice.routes.board import BoardGame
from stridelab.advice.routes.calculator import Calculator
from stridelab.advice.routes.negotiation import Negotiation
from stridelab.advice.routes.risk import RiskyChoice
from stridelab.advice.sensitivity import sensitivity
from stridelab.advice.splitting import Piece, split
from stridelab.agents.base.context import Context
from stridelab.core.errors import InputError, unknown_name

MAX_CHARACTERS = 4000
MAX_QUANTITIES = 100

BUILT_IN: tuple[Route, ...] = (
    Calculator(),
    BoardGame(),
    SealedAuction(),
    RiskyChoice(),
    Negotiation(),
)
"""The most distinctive first, as the first that fits for certain is taken."""


@dataclass(frozen=True)
class Request:
    text: str
    attachments: Sequence[Attachment]
    given: Mapping[str, Value]
    """Answers and corrections, by name, or by `TASK.name` for one task of several."""


class Adviser:
    def __init__(self, context: Context, own: Sequence[Route], *, cues: bool) -> None:
        self._routes = (*own, *BUILT_IN)
        kinds = {route.name: route.summary for route in self._routes}
        if len(kinds) < len(self._routes):
            raise InputError(f"each tool and expert needs a name of its own: {', '.join(kinds)}")
        self._cues = cues
        self._reader = Reader(context, kinds, careful=cues)

    async def answer(self, request: Request) -> Answer:
        _check_size(request.text)
        pieces = await split(request.text, self._routes, self._reader, self._cues)
        files = self._share_out(request.attachments, pieces)
        tasks: list[Task] = []
        known: set[str] = set()
        for piece in pieces:
            prefix = f"{piece.number}."
            results = {t.number: t.value for t in tasks if isinstance(t.value, int | float)}
            passage = Passage(piece.text, piece.number, results, files.get(piece.number))
            given = {key: value for key, value in request.given.items() if "." not in key}
            given |= {k[len(prefix) :]: v for k, v in request.given.items() if k.startswith(prefix)}
            form = Form(passage, self._reader, given, cues=self._cues)
            task = _waiting(piece, tasks, results) or await self._task(piece, form)
            tasks.append(_with_prefix(task, prefix) if len(pieces) > 1 else task)
            known |= {start + name for name in {"route", *form.names} for start in ("", prefix)}
        model = self._reader.context.seat.model if self._reader.consulted else None
        answer = Answer(request=request.text, model=model, tasks=tuple(tasks))
        # An incomplete reading has not yet looked for all of its inputs.
        if answer.status == "answered" and (stray := sorted(request.given.keys() - known)):
            raise InputError(unknown_name("input", stray[0], sorted(known, key=len)))
        return answer

    def _share_out(
        self, attachments: Sequence[Attachment], pieces: Sequence[Piece]
    ) -> dict[int, Attachment]:
        """A file goes to the task that names it, or else to the one least like any other kind."""
        files: dict[int, Attachment] = {}
        for file in attachments:
            free = [piece for piece in pieces if piece.number not in files]
            if not free:
                raise InputError(f"{file.name}: no question is left for it; ask one for each file")
            ranks = {
                piece.number: (
                    folded(file.name) not in folded(piece.text),
                    bool(piece.depends_on),
                    any(route.fit(Passage(piece.text)) == 1 for route in self._routes),
                )
                for piece in free
            }
            files[min(ranks, key=ranks.__getitem__)] = file
        return files

    async def _route(self, form: Form) -> Route | None:
        passage = form.passage
        if passage.attachment is not None:
            return route_for(passage.attachment)
        by_name = {route.name: route for route in self._routes}
        if (name := form.given.get("route")) is not None:
            if name not in by_name:
                raise InputError(unknown_name("route", name, by_name))
            return by_name[str(name)]
        fits = {name: route.fit(passage) for name, route in by_name.items()}
        certain = [name for name, fit in fits.items() if fit == 1]
        if certain and (self._cues or certain[0] == Calculator.name):
            return by_name[certain[0]]
        options = [name for name, fit in fits.items() if fit or not self._cues]
        chosen = options and await self._reader.pick(passage.text, ROUTE_QUESTION, options)
        if not chosen:
            return None
        form.assume(f"The model took this for: {by_name[chosen].summary}.")
        return by_name[chosen]

    async def _task(self, piece: Piece, form: Form) -> Task:
        task: dict[str, Any] = {**vars(piece), "depends_on": piece.depends_on}
        route = await self._route(form)
        if route is None:
            return Task(**task, status="declined", advice=self._plain_no())
        task["route"] = route.name
        try:
            _check_limits(route, form)
            await route.read(form)
        except NotCoveredError as variant:
            reason = f"No solver here covers {variant}. The nearest is {route.summary}."
            return Task(**task, status="declined", advice=reason)
        form.settle()
        # A small model will take up almost any route that it is offered.
        guessed = self._cues and route in BUILT_IN and route.fit(form.passage) < 1
        if guessed and form.is_groundless:
            return Task(**task | {"route": None}, status="declined", advice=self._plain_no())
        task |= {
            "reading": tuple(form.parameters.values()),
            "assumptions": tuple(form.assumptions),
            "unused": form.unused,
        }
        if form.questions:
            questions = tuple(form.questions.values())
            needs = "More is needed to work this out, and nothing will be made up."
            return Task(**task, status="incomplete", advice=needs, questions=questions)
        try:
            advice = await route.run(form.values, form.passage)
        except InputError as error:
            return Task(**task, status="declined", advice=f"As read, it has no answer: {error}.")
        if game := advice.game:
            task |= {"game": game.name, "instance": {"game": game.name, **game.parameters}}
        return Task(
            **task | {"assumptions": (*form.assumptions, *advice.assumptions)},
            status="answered",
            advice=advice.text,
            value=advice.value,
            later=tuple(advice.later),
            sensitivity=await sensitivity(route, form, advice),
            exhibits=tuple(advice.exhibits),
        )

    def _plain_no(self) -> str:
        return (
            "No solver here fits this question. They cover: "
            f"{', '.join(route.name for route in self._routes)}; and, from an attached file, "
            "planning over time, sharing a resource, and a deal on several issues."
        )


def _check_size(text: str) -> None:
    if not text.strip():
        raise InputError("the request is empty; describe the situation and ask a question")
    if len(text) > MAX_CHARACTERS:
        raise InputError(
            f"the request has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}; "
            "attach tables as files"
        )
    if len(Passage(text).quantities) > MAX_QUANTITIES:
        raise InputError(f"the request has over {MAX_QUANTITIES} numbers; attach tables as files")


def _check_limits(route: Route, form: Form) -> None:
    """A user who names the route has seen this, and wants the nearest answer all the same."""
    for pattern, variant in route.limits.items() if "route" not in form.given else ():
        if found := form.passage.says(
            rf"(?<!no )(?<!without )(?<!not )(?<!not an )\b(?:{pattern})"
        ):
            words = quote(form.passage.text, *found.span())
            raise NotCoveredError(f'{variant} ("{words}")')


def _waiting(piece: Piece, earlier: Sequence[Task], results: Mapping[int, float]) -> Task | None:
    for number in piece.depends_on:
        if number not in results:
            return Task(
                **vars(piece),
                depends_on=piece.depends_on,
                status="incomplete" if earlier[number - 1].status == "incomplete" else "declined",
                advice=f"This needs a number from task {number}, which has not given one.",
            )
    return None


def _with_prefix(task: Task, prefix: str) -> Task:
    renamed = {
        field: tuple(each.model_copy(update={"name": prefix + each.name}) for each in entries)
        for field, entries in (("reading", task.reading), ("questions", task.questions))
    }
    return task.model_copy(update=renamed)

"""From a request to its answer: split it into tasks, and have each read, solved and told."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

from stridelab.advice.answer import Answer, Task, Value
from stridelab.advice.attachments import Attachment
from stridelab.advice.conditions import unplaced_conditions
from stridelab.advice.facts import amended, free_name, is_about_facts
from stridelab.advice.form import Passage
from stridelab.advice.formulation.pattern import patterns
from stridelab.advice.formulation.reading import Reading
from stridelab.advice.formulation.writing import UnsuitableError
from stridelab.advice.quantities import folded
from stridelab.advice.route import Advice, Route
from stridelab.advice.routes.board import BoardGame
from stridelab.advice.routes.calculator import Calculator
from stridelab.advice.routes.risk import RiskyChoice
from stridelab.advice.routing import MORE_IS_NEEDED, Router, answered
from stridelab.advice.sensitivity import sensitivity
from stridelab.advice.splitting import Piece, split
from stridelab.agents.base.context import Context
from stridelab.core.events import Asked
from stridelab.errors import InputError, unknown_name

MAX_CHARACTERS = 4000
MAX_QUANTITIES = 100

_READING = ("number", "text", "depends_on", "route", "statements", "reading", "unused")
_NAMED_OPTIONS = r"[a-z] or [a-z][^.?\d]*\?$"

Formulator: TypeAlias = Callable[[Context, Passage, Mapping[str, Value]], Awaitable[Reading | None]]


@dataclass(frozen=True)
class Request:
    text: str
    attachments: Sequence[Attachment]
    given: Mapping[str, Value]
    """Answers and corrections, by name, or by `TASK.name` for one task of several."""


class Adviser:
    def __init__(
        self,
        context: Context,
        own: Sequence[Route],
        formulators: Sequence[Formulator],
        *,
        cues: bool,
    ) -> None:
        """`formulators` are the ways in which the model may write a game, in the order tried."""
        self._context = context
        self._formulators = formulators
        self._own, self._cues = own, cues
        self._router = Router(context if context.seat.model else None, own, cues=cues)
        self._routes = tuple(self._router.routes.values())

    async def answer(self, request: Request) -> Answer:
        _check_size(request.text)
        pieces = await split(request.text, self._routes, self._router.reader, self._cues)
        files = self._share_out(request.attachments, pieces)
        tasks: list[Task] = []
        for piece in pieces:
            prefix = f"{piece.number}."
            results = {t.number: t.value for t in tasks if isinstance(t.value, int | float)}
            given = {key: value for key, value in request.given.items() if "." not in key}
            given |= {k[len(prefix) :]: v for k, v in request.given.items() if k.startswith(prefix)}
            passage = amended(
                Passage(piece.text, piece.number, results, files.get(piece.number)), given
            )
            task = _waiting(piece, tasks, results) or await self._task(piece, passage, given)
            task = await self._heeding_conditions(task, passage, given)
            renamed = [
                q.model_copy(update={"name": free_name(q.name, given)}) for q in task.questions
            ]
            task = task.model_copy(update={"questions": tuple(renamed)})
            tasks.append(_with_prefix(task, prefix) if len(pieces) > 1 else task)
        asked = any(isinstance(event, Asked) for event in self._context.take_events())
        model = self._context.seat.model if asked else None
        answer = Answer(request=request.text, model=model, tasks=tuple(tasks))
        # An incomplete reading has not yet looked for all of its inputs.
        if answer.status == "answered":
            self._check_names(request.given, tasks)
        return answer

    def _check_names(self, given: Mapping[str, Value], tasks: Sequence[Task]) -> None:
        known = {"route", *self._router.names_looked_for}
        known |= {p.name.rpartition(".")[2] for task in tasks for p in task.reading}
        known |= {f"{task.number}.{name}" for task in tasks for name in known}
        for name in sorted(given.keys() - known):
            if not is_about_facts(name.rpartition(".")[2]):
                raise InputError(unknown_name("input", name, sorted(known, key=len)))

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

    async def _task(self, piece: Piece, passage: Passage, given: Mapping[str, Value]) -> Task:
        """Code reads first where it may. What it cannot settle, a model writes as a game."""
        routed = partial(self._router.task, piece, passage, given)
        is_routed = passage.attachment or str(given.get("route")) in self._router.routes
        if is_routed or not self._formulators:
            return await routed()
        if self._cues and "route" not in given:
            by_code = await routed(with_model=False)
            if by_code.route in [route.name for route in self._own]:
                return await routed()
            if _is_settled(by_code, passage):
                return by_code
        if "route" not in given and (route := await self._router.other_than_a_game(passage)):
            return await routed(route=route)
        try:
            reading = await self._formulate(passage, given)
        except UnsuitableError as reason:
            return Task(**_opening(piece), status="declined", advice=f"No solver fits: {reason}")
        return await routed() if reading is None else await _from_reading(piece, reading)

    async def _heeding_conditions(
        self, task: Task, passage: Passage, given: Mapping[str, Value]
    ) -> Task:
        """`task` without its advice, if that leaves out a condition. A strong model asks itself."""
        if task.status != "answered" or task.route not in patterns() or not self._cues:
            return task
        context = self._router.reader.context
        if not (questions := await unplaced_conditions(context, task, passage, given)):
            return task
        kept = {name: getattr(task, name) for name in _READING}
        return Task(**kept, status="incomplete", advice=MORE_IS_NEEDED, questions=tuple(questions))

    async def _formulate(self, passage: Passage, given: Mapping[str, Value]) -> Reading | None:
        """The first reading that gives advice, or else the last that has questions."""
        found = None
        for formulate in self._formulators:
            found = await formulate(self._context, passage, given) or found
            if found is not None and found.advice is not None:
                break
        return found


def _is_settled(by_code: Task, passage: Passage) -> bool:
    """Whether a model could add nothing to what the cue words have read."""
    if by_code.route in (Calculator.name, BoardGame.name):
        return True
    # Only a model can give the advice in the user's own word for an option.
    names_options = by_code.route == RiskyChoice.name and passage.says(_NAMED_OPTIONS)
    if by_code.status == "answered":
        return not names_options
    may_be_stated = by_code.unused or any(question.options for question in by_code.questions)
    return by_code.status == "incomplete" and not (may_be_stated or passage.corrected_from)


async def _from_reading(piece: Piece, reading: Reading) -> Task:
    task = Task(
        **_opening(piece),
        status="incomplete",
        advice=MORE_IS_NEEDED,
        route=reading.kind,
        statements=tuple(reading.statements),
        reading=tuple(reading.parameters),
        unused=tuple(reading.set_aside),
        questions=tuple(reading.questions),
    )
    if reading.advice is None or (advise := reading.advise) is None:
        return task

    async def in_a_thread(values: Mapping[str, Value]) -> Advice:
        return await asyncio.to_thread(advise, values)

    varied = await sensitivity(in_a_thread, reading.values, reading.measures, reading.advice)
    return await answered(task, reading.advice, varied)


def _opening(piece: Piece) -> dict[str, Any]:
    return {**vars(piece), "depends_on": piece.depends_on}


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

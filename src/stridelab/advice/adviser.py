"""Has a request formulated until two formulations agree, and makes tasks of what they found."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from stridelab.advice.answer import Parameter, Question, Task, Value, in_words
from stridelab.advice.checks import DraftTask, Input, agree
from stridelab.advice.formulation import formulate
from stridelab.advice.numbers import numerals_in
from stridelab.advice.request import CORRECTION, Request
from stridelab.advice.sensitivity import sensitivity
from stridelab.advice.toolbox import EXPERT, LOOKING_UP, Step, Toolbox
from stridelab.agents.base.context import Context
from stridelab.agents.tool_using.tools import CallableTool
from stridelab.errors import DecisionError
from stridelab.figures.data import Table

MOST_FORMULATIONS = 3
RANGES = "Where the advice holds"
"""The title of the table in which a rules file's solution says what would change it."""
MORE_IS_NEEDED = "More is needed to work this out, and nothing will be made up."


@dataclass(frozen=True)
class Reading:
    """What one formulation made of one task."""

    draft: DraftTask
    toolbox: Toolbox


async def advise(
    request: Request, own: Sequence[CallableTool], experts: Mapping[str, str], context: Context
) -> list[Task]:
    """`own` are the user's tools, and `experts` the model that they ask on each topic."""
    toolbox = Toolbox(request.attachments, own)
    try:
        drafts = await formulate(request, toolbox, context)
    except DecisionError as error:
        return [_unchecked(1, request.turns[0].text, error.fault)]
    readings = {n: [Reading(draft, toolbox)] for n, draft in enumerate(drafts, start=1)}
    to_check = [n for n, draft in enumerate(drafts, start=1) if draft.is_worked_out(toolbox.steps)]
    fault = ""
    for _ in range(MOST_FORMULATIONS - 1):
        if all(_settled(readings[number]) for number in to_check):
            break
        toolbox = Toolbox(request.attachments, own)
        try:
            again = await formulate(request, toolbox, context, [drafts[n - 1] for n in to_check])
        except DecisionError as error:
            fault = error.fault
            continue
        for number, draft in zip(to_check, again, strict=True):
            readings[number].append(Reading(draft, toolbox))

    tasks: list[Task] = []
    for number, draft in enumerate(drafts, start=1):
        found = readings[number]
        if reading := _settled(found) if number in to_check else found[0]:
            task = await _task(number, reading, request, experts)
        else:
            task = _disputed(number, found) if found[1:] else _unchecked(number, draft.text, fault)
        if task.status == "answered" and any(tasks[n - 1].value is None for n in draft.depends_on):
            task = Task(number=number, text="", status="incomplete", advice=MORE_IS_NEEDED)
        tasks.append(task.model_copy(update={"text": draft.text, "depends_on": draft.depends_on}))
    return tasks


def _settled(readings: Sequence[Reading]) -> Reading | None:
    """The reading to go by: the first that has a doubt, or else one that another agrees with."""
    doubts = (each for each in readings if each.draft.status != "answered")
    agreed = (one for one, other in combinations(readings, 2) if agree(one.draft, other.draft))
    return next(doubts, None) or next(agreed, None)


def _unchecked(number: int, text: str, fault: str) -> Task:
    reason = f"The model gave no answer that passed the checks ({fault}). Try a more capable one."
    return Task(number=number, text=text, status="declined", advice=reason)


def _disputed(number: int, readings: Sequence[Reading]) -> Task:
    told = [" ".join((*each.draft.statements, *each.draft.assumptions)) for each in readings]
    question = "These readings lead to different advice. Which is right, or what have they missed?"
    return Task(
        number=number,
        text="",
        status="incomplete",
        advice=MORE_IS_NEEDED,
        statements=tuple(f"Reading {n}: {words}" for n, words in enumerate(told, start=1)),
        questions=(Question(name=CORRECTION, text=question),),
    )


async def _task(
    number: int, reading: Reading, request: Request, experts: Mapping[str, str]
) -> Task:
    draft = reading.draft
    task = Task(
        number=number,
        text=draft.text,
        status=draft.status,
        statements=draft.statements,
        reading=tuple(_parameter(given, request) for given in draft.inputs),
        assumptions=draft.assumptions,
        notes=reading.toolbox.notes_on(()),
        unused=tuple(f"{each.words}: {each.reason}" for each in draft.unused),
        questions=draft.questions,
        advice=MORE_IS_NEEDED if draft.status == "incomplete" else draft.advice,
    )
    if draft.status != "answered":
        return task
    steps = [step for step in draft.cited(reading.toolbox.steps) if step.tool not in LOOKING_UP]
    if steps[0].tool == EXPERT:
        topic = str(steps[0].arguments["topic"])
        caveat = f"These are the words of {experts[topic]}. No solver has checked them."
        words = str(steps[0].result).strip()
        return task.model_copy(update={"route": topic, "advice": words, "assumptions": (caveat,)})
    return task.model_copy(update=await _worked_out(draft, steps, reading.toolbox))


async def _worked_out(draft: DraftTask, steps: Sequence[Step], toolbox: Toolbox) -> dict[str, Any]:
    """What the calls themselves add to a task. Its game is that of the last solver called."""
    solvers = [step for step in steps if step.game or step.tool == "negotiate"]
    main = (solvers or steps)[-1]
    figures = await asyncio.to_thread(main.solution.exhibits) if main.solution else ()
    ranges = next((f for f in figures if isinstance(f, Table) and f.title == RANGES), None)
    results: list[Any] = [step.result for step in solvers if step.tool == "negotiate"]
    return {
        "route": main.tool,
        "game": main.game and main.game.name,
        "instance": main.game and {"game": main.game.name, **main.game.parameters},
        "value": draft.value,
        "later": draft.later,
        "adaptive": " ".join(results[-1]["adaptive"]["reasons"]) if results else None,
        "assumptions": (*draft.assumptions, *_taken_as_given(solvers)),
        "notes": toolbox.notes_on(solvers),
        "sensitivity": ranges or await sensitivity(main, draft.value, toolbox),
        "exhibits": tuple(figure for figure in figures if figure is not ranges),
    }


def _taken_as_given(steps: Sequence[Step]) -> Iterator[str]:
    """What the solvers assumed, which the user must see whatever the model tells."""
    for step in steps:
        result: Any = step.result
        defaults = {n: v for n, v in result.get("assumed", {}).items() if v is not False}
        if used := [f"{n} = {in_words(v)}" for n, v in defaults.items() if isinstance(v, Value)]:
            yield f"Left at their defaults: {', '.join(used)}."
        if result.get("solution", {}).get("other_equilibria"):
            yield f"The game has other equilibria too. {result['solution'].get('choice', '')}"
        for name in ("against", "risk_tolerance"):
            if step.arguments.get(name):
                yield f"Solved with {name} = {step.arguments[name]}, which a saved game lacks."


def _parameter(given: Input, request: Request) -> Parameter:
    read_by: Any = "code" if any(numerals_in(given.words)) else "model"
    is_typed = any(turn.name.rpartition(".")[2] == given.name for turn in request.turns)
    return Parameter(
        name=given.name,
        meaning=given.meaning or given.name.replace("_", " "),
        value=int(given.value) if given.value.is_integer() else given.value,
        words=given.words,
        read_by="you" if is_typed else read_by,
    )

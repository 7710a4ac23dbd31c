"""Checks a model's draft against the request and the record of its calls.

Every number of the request is used or set aside with a reason, no number is invented, and each
figure in the advice is a tool's. A fault is worded for the model, which gets to mend it.
"""

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from pydantic import Field

from stridelab.advice.answer import Question, Status, Value
from stridelab.advice.numbers import Numeral, is_number, leaves_of, numerals_in, same_size
from stridelab.advice.request import Request
from stridelab.advice.toolbox import EXPERT, LOOKING_UP, Step
from stridelab.errors import InputError
from stridelab.text.numerals import number_in_document
from stridelab.values import Frozen

MAX_TASKS = 20
FAULTS_TOLD = 6
IN_ANY_INPUT = (0, 1)
IN_ANY_FORMULA = (0, 1, 2, 3, 10, 100, 1000)
"""What code needs for indices, halves, grids and percentages."""
MOST_IMPLIED = 366
"""Words without a numeral can imply a count or a share, but never a price."""
COPYING_TOLERANCE = 1e-4
"""How far, relative to its size, a figure may be off when a model copies it from a result."""


_STRAIGHT = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--")


class Input(Frozen):
    name: str
    meaning: str = ""
    value: float
    words: str


class Unused(Frozen):
    words: str
    reason: str = Field(min_length=1)


class DraftTask(Frozen):
    """A task as the model writes it. The instructions in `formulation` explain each field."""

    text: str
    status: Status
    calls: tuple[int, ...] = ()
    depends_on: tuple[int, ...] = ()
    statements: tuple[str, ...] = ()
    inputs: tuple[Input, ...] = ()
    unused: tuple[Unused, ...] = ()
    assumptions: tuple[str, ...] = ()
    value: Value | None = None
    choices: tuple[str, ...] = ()
    advice: str = ""
    later: tuple[str, ...] = ()
    questions: tuple[Question, ...] = ()

    def cited(self, steps: Sequence[Step]) -> list[Step]:
        return [steps[number - 1] for number in sorted(set(self.calls))]

    def is_worked_out(self, steps: Sequence[Step]) -> bool:
        """Whether tools answered it, and not an expert."""
        return self.status == "answered" and all(s.tool != EXPERT for s in self.cited(steps))


class Draft(Frozen):
    tasks: tuple[DraftTask, ...] = Field(max_length=MAX_TASKS)


def checked(draft: Draft, request: Request, steps: Sequence[Step]) -> list[DraftTask]:
    """The tasks, each with its tool's own figure as its value. Faults raise an `InputError`."""
    if not (tasks := draft.tasks):
        raise InputError("give at least one task")
    # The later checks rely on what the form promises, such as calls that exist.
    _refuse(_by_task(_faults_of_form(task, tasks[:n], steps) for n, task in enumerate(tasks)))
    _refuse(
        _by_task(_faults_of_reading(task, request) for task in tasks),
        _by_task(_faults_of_work(n, tasks, request, steps) for n in range(len(tasks))),
        _passed_over(tasks, request, steps),
    )
    return [_with_exact_value(task, task.cited(steps)) for task in tasks]


def _by_task(faults: Iterable[Iterable[str]]) -> Iterator[str]:
    for number, own in enumerate(faults, start=1):
        yield from (f"task {number}: {fault}" for fault in dict.fromkeys(own))


def _refuse(*found: Iterable[str]) -> None:
    if faults := list(chain(*found)):
        more = [f"and {len(faults) - FAULTS_TOLD} more"] if faults[FAULTS_TOLD:] else []
        raise InputError("; ".join([*faults[:FAULTS_TOLD], *more]))


def _faults_of_form(
    task: DraftTask, earlier: Sequence[DraftTask], steps: Sequence[Step]
) -> Iterator[str]:
    if not all(1 <= number <= len(steps) for number in task.calls):
        yield f"`calls` must be among the {len(steps)} calls that gave a result"
        return
    if not all(1 <= number <= len(earlier) for number in task.depends_on):
        yield "`depends_on` must name earlier tasks"
        return
    tools = [step.tool for step in task.cited(steps)]
    if task.status == "incomplete" and not (task.questions or task.depends_on):
        yield "say what is lacking, under `questions`"
    if task.status != "answered":
        return
    if task.questions or not all(earlier[n - 1].is_worked_out(steps) for n in task.depends_on):
        yield "it is not answered while it has a question, or rests on what no tool has answered"
    if set(tools) <= set(LOOKING_UP):
        yield "an answer must cite the call that worked it out"
    elif EXPERT in tools and len(tools) > 1:
        yield "an expert's reply is a task of its own, and cites no other call"
    elif EXPERT not in tools and (task.value is None or not task.advice.strip()):
        yield "give its `value` and its `advice`"


def _faults_of_reading(task: DraftTask, request: Request) -> Iterator[str]:
    said = _plain("\n".join([request.words, *(file.name for file in request.attachments)]))
    for words in [each.words for each in task.inputs] + [each.words for each in task.unused]:
        if not words.strip() or _plain(words) not in said:
            yield f"{words!r} is not an exact quotation of the user"
    for given in task.inputs:
        if numerals := list(numerals_in(given.words)):
            if not any(states(numeral, given) for numeral in numerals):
                yield (
                    f"the input {given.name} is {given.value:g}, but its words say "
                    f"{', '.join(n.text for n in numerals)}. Give that, and derive the rest"
                )
        elif abs(given.value) > MOST_IMPLIED:
            yield f"{given.words!r} does not state {given.value:g}; if it is missing, ask"


def _faults_of_work(
    index: int, tasks: Sequence[DraftTask], request: Request, steps: Sequence[Step]
) -> Iterator[str]:
    task = tasks[index]
    cited = task.cited(steps) if task.is_worked_out(steps) else []
    # One call may serve several tasks, so it may hold the inputs of any.
    inputs = [form for each in tasks for given in each.inputs for form in _forms_of(given)]
    known = [figure for n in task.depends_on for figure in _figures_in(tasks[n - 1].cited(steps))]
    known += _figures_in_files(request)
    for step in cited:
        yield from _invented(step, inputs, known)
        yield from _overridden(step, request, index + 1)
        known += _figures_in([step])
    if cited:
        yield from _left_unused(task, cited)
        yield from _faults_of_value(task, cited)
    if cited or task.status == "declined":
        known += [*inputs, *(value for numeral in request.numerals for value in numeral.values)]
        for numeral in numerals_in("\n".join([task.advice, *task.later])):
            if not any(map(numeral.is_rounded_from, known)):
                yield f"the figure {numeral.text} is in no result that the task cites"


def _invented(step: Step, inputs: Sequence[float], known: Sequence[float]) -> Iterator[str]:
    for literal in step.literals():
        free = IN_ANY_FORMULA if literal.in_code else IN_ANY_INPUT
        is_given = any(same_size(literal.value, value) for value in (*free, *inputs))
        if not is_given and not any(same_size(literal.value, f, COPYING_TOLERANCE) for f in known):
            yield (
                f"{step.tool} was given {literal.value:.10g}, which is neither an input nor a "
                "cited result: derive it, or ask"
            )
    if step.tool == "solve" and step.arguments.get("seed") is not None:
        yield "a seed makes up what is missing; ask for it instead"


def _overridden(step: Step, request: Request, task_number: int) -> Iterator[str]:
    settings = request.settings()
    for literal in (literal for literal in step.literals() if literal.name):
        typed = settings.get(f"{task_number}.{literal.name}") or settings.get(literal.name)
        if typed and not any(same_size(literal.value, value) for value in typed.values):
            yield f"the user set {literal.name} to {typed.values[0]:g}, not {literal.value:g}"


def _left_unused(task: DraftTask, cited: Sequence[Step]) -> Iterator[str]:
    written = [literal.value for step in cited for literal in step.literals()]
    # A number may also be part of a text, such as a date that the user's own tool takes.
    texts = (step.arguments for step in cited if step.game is None)
    written += [v for t in texts for numeral in numerals_in(json.dumps(t)) for v in numeral.values]
    for given in task.inputs:
        is_used = any(same_size(form, value) for form in _forms_of(given) for value in written)
        if given.value not in IN_ANY_INPUT and not is_used:
            yield f"no cited call uses the input {given.name}; use it, or list it as unused"


def _faults_of_value(task: DraftTask, cited: Sequence[Step]) -> Iterator[str]:
    value, leaves = task.value, [leaf for step in cited for _, leaf in leaves_of(step.result)]
    if task.choices:
        if _label(value) not in map(_label, task.choices):
            yield "`value` must be one of `choices`"
    elif is_number(value):
        if _nearest(value, cited) is None:
            yield f"the value {value:.10g} is in no result that the task cites"
        elif not any(numeral.is_rounded_from(value) for numeral in numerals_in(task.advice)):
            yield "the advice must state the value"
    elif value not in leaves:
        yield "a `value` in words must be a tool's result, or one of `choices`"
    is_a_figure = is_number(value) and any(is_number(f) and same_size(f, value) for f in leaves)
    verdicts = list(_verdicts_on(_label(value), cited))
    if verdicts and not any(verdicts) and not is_a_figure:
        yield f"the solver finds that {value} is never the best option"


def _verdicts_on(option: str, cited: Sequence[Step]) -> Iterator[bool]:
    """Whether the option is best, in each situation in which a solver has weighed it."""
    for step in cited:
        result: Any = step.result
        if step.tool == "solve_rules":
            for values in (situation["values"] for situation in result["option_values"]):
                enough = max(values.values()) - 1e-9 * max(map(abs, values.values()))
                yield from (worth >= enough for n, worth in values.items() if _label(n) == option)
        elif step.tool == "negotiate" and option in ("accept", "reject"):
            for move in filter(None, (result["rational"], result["adaptive"])):
                yield (move["action"] == "accept") == (option == "accept")


def _passed_over(tasks: Sequence[DraftTask], request: Request, steps: Sequence[Step]) -> list[str]:
    """A fault, if an answer leaves a number or a file of the request unaccounted for."""
    if not any(task.is_worked_out(steps) for task in tasks):
        return []
    inputs = [given for task in tasks for given in task.inputs]
    aside = "\n".join(each.words for task in tasks for each in task.unused)
    accounted = {numeral.text.casefold() for numeral in numerals_in(aside)}
    left = [
        numeral.text
        for numeral in request.numerals
        if numeral.text.casefold() not in accounted and not any(states(numeral, i) for i in inputs)
    ]
    cited = [step for task in tasks for step in task.cited(steps)]
    named = json.dumps([aside, *(step.arguments for step in cited)], ensure_ascii=False)
    written = {abs(literal.value) for step in cited for literal in step.literals()}
    for file in request.attachments:
        numerals = numerals_in(file.text) if file.is_whole else ()
        if file.name not in named and not any(written & {*n.values} for n in numerals):
            left.append(file.name)
    return [f"neither an input nor listed as unused: {', '.join(dict.fromkeys(left))}"] * bool(left)


def states(numeral: Numeral, given: Input) -> bool:
    """Whether `numeral` says the input's value. In "6 to 10k", 6 shares the scale of 10."""
    scales, quoted = {numeral.scale}, list(numerals_in(given.words))
    if numeral.scale == 1:
        scales |= {other.scale for other in quoted}
    if len(quoted) > 1 and sum(other.values[0] for other in quoted) == 100:
        scales.add(0.01)  # Shares of a whole, as in 70/20/10.
    values = [size * scale for size in numeral.sizes for scale in scales]
    if numeral.scale == 0.01:
        values += [*numeral.sizes, *(1 - value for value in numeral.values)]
    return any(same_size(given.value, value) for value in values)


def _forms_of(given: Input) -> list[float]:
    """A share also stands for the rest of the whole, and for itself in percent."""
    size = abs(given.value)
    return [size, 1 - size, 100 * size] if 0 < size < 1 else [size]


def _figures_in(steps: Sequence[Step]) -> list[float]:
    """The exact figures of the results first, and then those in their tables and keys."""
    results = [step.result for step in steps if step.tool not in ("describe_game", "list_games")]
    leaves = [(path, leaf) for result in results for path, leaf in leaves_of(result)]
    texts = {part for path, leaf in leaves for part in (*path, leaf) if isinstance(part, str)}
    written = [numeral.values[0] for text in sorted(texts) for numeral in numerals_in(text)]
    return [*(leaf for _, leaf in leaves if is_number(leaf)), *written]


def _figures_in_files(request: Request) -> list[float]:
    # A comma may mark decimals or part two cells, so both readings count.
    texts = [file.text for file in request.attachments if file.is_whole]
    texts += [text.replace(",", "; ") for text in texts]
    return [value for text in texts for numeral in numerals_in(text) for value in numeral.values]


def _nearest(value: float, cited: Sequence[Step]) -> float | None:
    """The tool's figure that `value` was copied from, perhaps rounded to cents."""
    for figure in _figures_in(cited):
        is_in_cents = abs(value) >= 0.1 and round(abs(figure), 2) == abs(value) != round(value)
        if is_in_cents or same_size(figure, value, COPYING_TOLERANCE):
            return figure
    return None


def _with_exact_value(task: DraftTask, cited: Sequence[Step]) -> DraftTask:
    """A figure is the tool's own, and a choice among amounts is a number however it was written."""
    exact = None
    if task.choices and isinstance(task.value, str):
        exact = number_in_document(task.value)
    elif is_number(task.value) and (figure := _nearest(task.value, cited)) is not None:
        exact = math.copysign(float(f"{figure:.12g}"), task.value)
    if exact is None:
        return task
    return task.model_copy(update={"value": int(exact) if exact.is_integer() else exact})


def agree(one: DraftTask, other: DraftTask) -> bool:
    """Whether two formulations give the same answer, but for a solver's error."""
    if is_number(one.value) and is_number(other.value):
        return math.isclose(one.value, other.value, rel_tol=COPYING_TOLERANCE, abs_tol=1e-9)
    return _label(one.value) == _label(other.value)


def _label(value: object) -> str:
    return f"{value:.12g}" if is_number(value) else _plain(str(value))


def _plain(text: str) -> str:
    """Without the differences that retyping makes: case, spacing and the style of quotes."""
    return " ".join(text.casefold().translate(_STRAIGHT).split())

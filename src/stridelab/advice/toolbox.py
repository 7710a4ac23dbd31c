"""The tools of one formulation, and the record of its calls that the checks read."""

import asyncio
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from pydantic import JsonValue
from pydantic_core import to_jsonable_python

from stridelab.advice.numbers import Literal, literals_in, literals_in_code
from stridelab.advice.request import Attachment
from stridelab.agents.base.context import Context
from stridelab.agents.tool_using.tools import (
    Arguments,
    CallableTool,
    Function,
    Outcome,
    check_distinct,
    opinion_of,
    outcome_of,
    typed_tool,
)
from stridelab.core.events import Call
from stridelab.core.game import Game
from stridelab.core.rules import Solution
from stridelab.errors import InputError, StridelabError, shorten, unknown_name
from stridelab.files.documents import parse_json
from stridelab.reasoning.sandbox import Sandbox
from stridelab.rules_files.script import read_script
from stridelab.text.python import parse, parse_expression
from stridelab.tools.arguments import GameLoader
from stridelab.tools.paging import Pager
from stridelab.tools.solving import SolverTools

EXPERT = "ask_expert"
LOOKING_UP = ("list_games", "describe_game", "read_more")
"""The tools that work nothing out."""
MAX_RESULT_CHARACTERS = 30_000


@dataclass(frozen=True)
class Step:
    """A call that gave a result."""

    tool: str
    arguments: Arguments
    """With those that travel as JSON text parsed."""
    result: JsonValue
    game: Game | None = None
    solution: Solution | None = None

    def literals(self) -> Iterator[Literal]:
        """The numbers that the model gave the tool."""
        arguments = {} if self.tool in LOOKING_UP else dict(self.arguments)
        if self.tool == "calculate":
            yield from literals_in_code(parse(str(arguments.pop("expression")).strip()))
        elif self.game is not None and self.tool == "solve_rules":
            del arguments["rules"]
            yield from literals_in_code(read_script(self.game.parameters["rules"]).module)
        yield from literals_in(arguments)


def own_tools(
    functions: Sequence[Function], experts: Mapping[str, str], context: Context
) -> list[CallableTool]:
    """The user's functions, and their `experts`: a model for each topic."""
    outcomes: dict[str, Outcome] = {}

    async def run_once(function: Function, /, **values: Any) -> Outcome:
        """A function may cost or change something, so all formulations share its answers."""
        if (key := repr([function.__name__, values])) not in outcomes:
            outcomes[key] = await outcome_of(function, **values)
        return outcomes[key]

    async def ask_expert(topic: str, question: str) -> Outcome:
        if topic not in experts:
            return {"error": unknown_name("topic", topic, experts)}
        return await opinion_of(experts[topic], question, context)

    ask_expert.__doc__ = (
        f"Put a question to the user's expert on one of these topics: {', '.join(experts)}. The "
        "expert sees nothing but the question."
    )
    tools = [typed_tool(function, partial(run_once, function)) for function in functions]
    return [*tools, typed_tool(ask_expert, ask_expert)] if experts else tools


class Toolbox:
    """The MCP server's solvers, a calculator, and the user's own tools and experts."""

    def __init__(self, attachments: Sequence[Attachment], own: Sequence[CallableTool]) -> None:
        self.steps: list[Step] = []
        """A model cites them by their numbers, from 1."""
        self._attachments = attachments
        self._solved: tuple[Game, Solution] | tuple[()] = ()
        files = {attachment.name: attachment.file for attachment in attachments}
        solvers = SolverTools(GameLoader(lambda: files), Pager(), self._note_solved).functions()
        functions: list[Function] = [*solvers, calculate]
        self._built_in = {f.__name__: typed_tool(f, partial(self._run, f)) for f in functions}
        tools = [*self._built_in.values(), *own]
        check_distinct(tool.name for tool in tools)
        self.tools = [replace(tool, use=partial(self._recorded, tool)) for tool in tools]

    def observe(self, call: Call) -> str:
        if call.error is not None:
            return f"error: {call.error}"
        return shorten(json.dumps(call.result, ensure_ascii=False), MAX_RESULT_CHARACTERS)

    async def again(self, step: Step, arguments: Arguments) -> JsonValue:
        """The result of a solver's `step` with other arguments, or None if they have none."""
        return (await self._built_in[step.tool].use(arguments)).result

    async def _recorded(self, tool: CallableTool, arguments: Arguments) -> Call:
        """Use `tool`, and give its result a number by which to cite it."""
        self._solved = ()
        call = await tool.use(arguments)
        if call.error is not None:
            return call
        given = call.arguments
        if tool.name in self._built_in:
            given = {key: _parsed(value) for key, value in given.items()}
        self.steps.append(Step(tool.name, given, call.result, *self._solved))
        return call.model_copy(update={"result": {"call": len(self.steps), "result": call.result}})

    async def _run(self, function: Function, /, **values: Any) -> Outcome:
        try:
            result = await asyncio.to_thread(function, **values)
        except StridelabError as error:
            return {"error": shorten(self._without_folders(str(error)), 2000)}
        return {"result": to_jsonable_python(result)}

    def notes_on(self, steps: Sequence[Step]) -> tuple[str, ...]:
        """What was assumed or ignored in reading the attached files, and the games of `steps`."""
        notes = [note for attachment in self._attachments for note in attachment.notes]
        notes += [note for step in steps if step.solution for note in step.solution.notes]
        return tuple(dict.fromkeys(map(self._without_folders, notes)))

    def _without_folders(self, message: str) -> str:
        """An error or a note, with each file's name in place of its path."""
        for attachment in self._attachments:
            message = message.replace(str(attachment.file.path), attachment.name)
        return message

    def _note_solved(self, game: Game, solution: Solution) -> None:
        self._solved = game, solution


def calculate(expression: str) -> JsonValue:
    """Work out one Python expression, such as (800 - 120) * 0.05. It may use `math` and loops.

    A tuple gives several results at once. For a decision or a game, use a solver instead.
    """
    try:
        parse_expression(expression.strip())
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise InputError(f"{shorten(expression)!r} is not one Python expression") from None
    kept: list[object] = []

    def answer(value: object) -> None:
        kept.append(value)

    program = f"import math\nanswer(({expression.strip()}\n))"
    if fault := Sandbox().run(program, {}, {"answer": answer}, max_calls=2).error:
        raise InputError(fault)
    try:
        result: JsonValue = json.loads(json.dumps(kept[-1], allow_nan=False), parse_int=float)
        json.dumps(result, allow_nan=False)
    except (TypeError, ValueError):
        raise InputError("the result is too large, or is not made of numbers") from None
    return result


def _parsed(argument: JsonValue) -> JsonValue:
    if isinstance(argument, str) and argument.lstrip().startswith(("{", "[")):
        with suppress(InputError):
            argument = parse_json(argument)
    return argument

"""The rules and scoring of `tool-use`, at the three levels of API-Bank (Li et al. 2023)."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import Field

from stridelab.core.chance import Chance
from stridelab.core.decision import Move, Score
from stridelab.core.events import Call
from stridelab.core.records import Bounds, Result
from stridelab.core.rules import Drawn, Rules, Solution
from stridelab.core.spaces import Action, Nothing, Text
from stridelab.core.view import View
from stridelab.errors import DecisionError, shorten
from stridelab.figures.data import Figure, Table
from stridelab.games.tool_use.catalogue import catalogue, operations_of, search
from stridelab.games.tool_use.tasks import Task, draw_task
from stridelab.reasoning.calls import (
    LITERAL_GRAMMAR,
    call_grammar,
    observation,
    read_call,
    write_call,
)
from stridelab.reasoning.workspace import Workspace
from stridelab.text import gbnf

SEARCH = "search_tools"
DONE = "done"
RELATIVE_TOLERANCE = 1e-4
"""For numbers in a call, which the agent may have rounded from an earlier result."""

Level: TypeAlias = Literal["call", "find", "plan"]
Written: TypeAlias = tuple[str | None, ...]
"""What the agent has written so far; None for a decision that failed."""

_SEARCH_TOOL = f"{SEARCH}(keywords): Describes the tools that best match the keywords."
_INSTRUCTIONS = {
    "call": "Fulfil the request with one call.",
    "find": "Search for the right tool, then fulfil the request with one call of it.",
    "plan": f'Search for the tools you need, call them one at a time, and then answer "{DONE}".',
}


class ToolUseView(View):
    general_rules = (
        "You fulfil a user's request by calling tools, one call a turn, and are shown what each "
        'gives. A call looks like send_note(room=12, text="hello"). The tools already hold the '
        "user's problem. You earn 1 if your last call does just what was asked, and otherwise 0."
    )

    level: Level
    request: str
    tool: str
    """The description of the one tool that is known at the start."""
    exchanges: tuple[tuple[str, str], ...]
    """Each call so far, with what it gave."""

    def describe_instance(self) -> str:
        return f"{_INSTRUCTIONS[self.level]}\nTool: {self.tool}\nRequest: {self.request}"

    def describe_situation(self) -> str:
        return "\n".join(f"You called {call} and got: {got}" for call, got in self.exchanges)

    def question(self) -> str:
        return "What do you call next?" if self.exchanges else "What do you call?"


class Calls(Solution):
    request: str
    calls: tuple[str, ...]
    results: tuple[str, ...]

    def exhibits(self) -> Sequence[Figure]:
        rows = tuple(zip(self.calls, self.results, strict=True))
        return [Table(title="Calls", caption=self.request, columns=("call", "result"), rows=rows)]


@dataclass(frozen=True)
class _Session:
    """The results of the agent's calls so far, and whether they fulfil the task."""

    exchanges: tuple[tuple[str, str], ...]
    over: bool
    success: bool
    measures: Mapping[str, int]


class ToolUse(Rules[Written]):
    """Call a given tool, find and call one, or plan several; checked by running the calls."""

    name = "tool-use"
    view_types = (ToolUseView,)
    default_agent = "direct"

    level: Level = "call"
    """`call` a given tool, `find` one and call it, or `plan` several calls. Also 1, 2 or 3."""
    task: Annotated[int, Field(ge=0), Drawn("any task of the level")]
    """The number that the task is generated from."""
    max_turns: int = Field(16, ge=1, le=200)
    """The most calls, searches included."""

    @classmethod
    def prepare(cls, given: Mapping[str, Any]) -> Mapping[str, Any]:
        level = dict(zip("123", _INSTRUCTIONS, strict=True)).get(str(given.get("level")))
        return {**given, "level": level} if level else given

    @classmethod
    def draw(cls, given: Mapping[str, Any], chance: Chance) -> Mapping[str, Any]:
        return {"task": chance.number("task") % 2**31}

    @cached_property
    def generated(self) -> Task:
        return draw_task(self.level == "plan", Chance(self.task))

    @property
    def seats(self) -> tuple[str, ...]:
        return ("assistant",)

    def start(self, chance: Chance) -> Written:
        return ()

    def movers(self, state: Written) -> tuple[str, ...]:
        return () if self._session(state).over else self.seats

    def view(self, state: Written, seat: str) -> ToolUseView:
        task, session, plans = self.generated, self._session(state), self.level == "plan"
        needed = catalogue(task.view.game)[task.solution[-1].operation]
        space = Text(
            form="one call, written TOOL(ARGUMENT=...)" + (f", or {DONE}" if plans else ""),
            max_length=1000,
            grammar=self._grammar(session),
        )
        return ToolUseView(
            game=self.name,
            seat=seat,
            kind="wait" if session.over else "call",
            step=len(state),
            space=Nothing() if session.over else space,
            level=self.level,
            request=task.request,
            tool=needed.describe() if self.level == "call" else _SEARCH_TOOL,
            exchanges=session.exchanges,
        )

    def advance(self, state: Written, moves: Mapping[str, Move], chance: Chance) -> Written:
        return _after(state, moves["assistant"].action)

    def default_action(self, state: Written, seat: str) -> None:
        """No call, which ends the task unfulfilled."""

    def score(self, state: Written, seat: str, action: Action | None) -> Score:
        """Many orders of calls are right, so the last decision carries the whole task's score."""
        session = self._session(_after(state, action))
        return Score.from_loss(1 - session.success, stake=1, best=None) if session.over else Score()

    def random_regret(self, seat: str) -> float:
        """Random text calls no tool, and so never does the task."""
        return 1.0

    def measure_bounds(self) -> Mapping[str, Bounds]:
        return {"payoff": (0, 1), "searches": (0, math.inf), "faulty_calls": (0, math.inf)}

    def result(self, state: Written) -> Result:
        session = self._session(state)
        measures = {"success": session.success, **session.measures}
        return Result(payoffs={"assistant": float(session.success)}, measures=measures)

    def solve(self) -> Calls:
        task = self.generated
        return Calls(
            request=task.request,
            calls=tuple(write_call(call.operation, call.arguments) for call in task.solution),
            results=tuple(map(observation, task.solution)),
        )

    def _grammar(self, session: _Session) -> str:
        """Any call of a tool that the agent has been shown, as native tool calling would allow."""
        task = self.generated
        if self.level == "call":
            shown = {task.solution[-1].operation}
        else:
            lines = (line for _, got in session.exchanges for line in got.splitlines())
            shown = {line.partition("(")[0] for line in lines}
        tools = catalogue(task.view.game).items()
        calls = [call_grammar(name, tool, LITERAL_GRAMMAR) for name, tool in tools if name in shown]
        calls += [] if self.level == "call" else [f'"{SEARCH}(keywords=" {LITERAL_GRAMMAR} ")"']
        calls += [gbnf.literal(DONE)] if self.level == "plan" else []
        return gbnf.either(*calls)

    @cached_property
    def _sessions(self) -> dict[Written, _Session]:
        return {}

    def _session(self, state: Written) -> _Session:
        if state not in self._sessions:
            self._sessions[state] = self._carry_out(state)
        return self._sessions[state]

    def _carry_out(self, state: Written) -> _Session:
        task = self.generated
        workspace = task.workspace()
        stopped = bool(state) and (state[-1] is None or state[-1].lower().strip("`.()") == DONE)
        texts = [text for text in (state[:-1] if stopped else state) if text is not None]
        calls = [self._call(text, workspace) for text in texts]
        made = [call for call in calls if call.operation != SEARCH]
        right_tool = bool(made) and made[-1].operation == task.solution[-1].operation
        probed = [workspace.call(call.operation, call.arguments) for call in task.probe]
        pairs = zip([*made[-1:], *probed], [task.solution[-1], *task.probe], strict=False)
        agree = (_approximately_equal(got.model_dump(), due.model_dump()) for got, due in pairs)
        return _Session(
            exchanges=tuple(zip(texts, map(_shown, calls), strict=True)),
            over=stopped or len(state) >= self.max_turns or (self.level != "plan" and bool(made)),
            success=right_tool and None not in state and all(agree),
            measures={
                "right_tool": right_tool,
                "searches": len(calls) - len(made),
                "faulty_calls": sum(call.error is not None for call in calls),
            },
        )

    def _call(self, text: str, workspace: Workspace) -> Call:
        game = self.generated.view.game
        try:
            written = read_call(text, {})
            if written.name == SEARCH and self.level != "call":
                keywords = " ".join(map(str, [*written.ordered, *written.named.values()]))
                found = "\n".join(tool.describe() for tool in search(game, keywords))
                return Call(operation=SEARCH, arguments={}, result=found or "no tool matches")
            if written.name in operations_of(game):
                parameters = list(catalogue(game)[written.name].model_fields)
                return workspace.call(written.name, written.arguments(parameters))
        except DecisionError as error:
            return Call(operation="", arguments={}, error=error.fault)
        # The nearest name is not suggested, as finding it is part of the task.
        known = written.name in catalogue(game)
        fault = "is for another kind of problem" if known else "is not a tool"
        return Call(operation=written.name, arguments={}, error=f"{shorten(written.name)} {fault}")


def _after(state: Written, action: Action | None) -> Written:
    return (*state, None if action is None else str(action))


def _shown(call: Call) -> str:
    return f"\n{call.result}" if call.operation == SEARCH and call.result else observation(call)


def _approximately_equal(got: object, wanted: object) -> bool:
    if isinstance(got, dict) and isinstance(wanted, dict):
        return got.keys() == wanted.keys() and all(
            _approximately_equal(got[key], wanted[key]) for key in got
        )
    if isinstance(wanted, int | float) and isinstance(got, int | float | str):
        try:
            return math.isclose(float(got), wanted, rel_tol=RELATIVE_TOLERANCE)
        except ValueError:
            return False
    return got == wanted

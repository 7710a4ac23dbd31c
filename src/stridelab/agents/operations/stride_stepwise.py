"""The STRIDE paper's own loop, for replication: one request for every step.

A Thought names operations, a separate request fills in the arguments of each, and a last one
takes the move from the closing Thought. It departs from the paper where that would be unfair:
errors reach the model, Thoughts are limited, and a failure is never replaced by a random move.
"""

import json
from collections.abc import Mapping
from functools import cache
from typing import Any, TypeVar

from pydantic import BaseModel, Field, JsonValue, RootModel

from stridelab.agents.base.context import Asking, Context
from stridelab.agents.base.design import Options
from stridelab.agents.base.prompts import Prompt
from stridelab.agents.base.replies import answer_format, last_json_object
from stridelab.agents.operations.toolkit_design import OperatingDesign
from stridelab.agents.prompting.answer_line import answer_grammar, ask_for_decision
from stridelab.core.decision import Decision
from stridelab.core.events import Call, Thought
from stridelab.core.rules import Rules
from stridelab.core.toolkit import Operation, Toolkit
from stridelab.core.view import View
from stridelab.errors import DecisionError, InputError, unknown_name
from stridelab.files.documents import parse_json
from stridelab.games import GAMES
from stridelab.models.protocol import system, user
from stridelab.reasoning.demonstration import Trace, describe_problem, example_traces
from stridelab.reasoning.thoughts import reasoning_in
from stridelab.reasoning.workspace import Workspace, describe_call
from stridelab.text import gbnf
from stridelab.text.display import format_action
from stridelab.values import validated

MAX_INSTANCE_CHARACTERS = 12_000
"""As in the paper, a large instance stays in working memory and out of the prompt."""
MAX_OPERATIONS_A_THOUGHT = 20

SYSTEM = Prompt(
    "stepwise-system",
    "You make decisions by choosing operations, which do the arithmetic exactly on tables in "
    "working memory.\n\n{rules}\n\nOperations:\n{operations}",
)
THINK = Prompt(
    "stepwise-think",
    'Reply with one Thought in JSON: "text" is your next step of reasoning, "operations" lists '
    'the names of the operations that it needs, in order, and "exit" is false. When you know '
    'the decision, state it in "text", list no operations and set "exit" to true.\n\n'
    "A worked example:\n{demonstration}",
)
NEXT = Prompt("stepwise-next", "{episode}\n\nGive the next Thought.")
ARGUMENTS = Prompt(
    "stepwise-arguments", "{episode}\n\nGive the arguments of {operation} as one JSON object."
)
MOVE = Prompt("stepwise-move", "{conclusion}\n\n{question} Go by the conclusion above. {format}")

_JSON_VALUES = gbnf.rules(
    value=["number", "text", '"null"', gbnf.list_of("value")],
    number='"-"? ("0" | [1-9] [0-9]{0,11}) ("." [0-9]{1,16})?',
    text=gbnf.quoted(300),
)

ParsedT = TypeVar("ParsedT", bound=BaseModel)


class Step(BaseModel):
    """The paper's Thought unit."""

    text: str
    operations: list[str] = Field(max_length=MAX_OPERATIONS_A_THOUGHT)
    exit: bool

    def line(self) -> str:
        return json.dumps(self.model_dump(), ensure_ascii=False)


class StepwiseOptions(Options):
    max_thoughts: int = Field(100, ge=1, le=10_000)
    """The most Thoughts for one decision."""


class StrideStepwise(OperatingDesign):
    """The paper's own loop: a request for each Thought and for each operation's arguments."""

    name = "stride-stepwise"
    options: StepwiseOptions

    def __init__(self, options: StepwiseOptions, context: Context) -> None:
        super().__init__(options, context)
        self._episode_number: int | None = None
        self._episode: list[str] = []

    async def decide(self, view: View) -> Decision:
        workspace = self.workspace_at(view)
        if view.episode != self._episode_number:
            self._episode_number, self._episode = view.episode, [_instance_text(view)]
        self._episode.append(describe_problem(workspace.memory))
        reasoning = []
        for _ in range(self.options.max_thoughts):
            step = await self._next_step(workspace)
            self._episode.append(step.line())
            reasoning.append(step.text)
            if not step.operations:
                decision = await self._move(view, step.text)
                return decision.model_copy(update={"reasoning": " ".join(reasoning)})
            await self._carry_out(step, workspace)
        raise DecisionError("unanswered", f"no answer after {self.options.max_thoughts} Thoughts")

    async def _next_step(self, workspace: Workspace) -> Step:
        words, toolkit = self.context.words, workspace.toolkit
        names = [operation.call_name() for operation in toolkit.operations]
        demonstration = _demonstration(toolkit, GAMES.find(workspace.memory.view.game))
        opening = f"{self._system(workspace)}\n\n{words(THINK, demonstration=demonstration)}"

        def read(text: str) -> Step:
            step = _read_json(text, Step)
            if step.exit and step.operations:
                raise DecisionError("illegal", "a Thought cannot both exit and list operations")
            if unknown := [name for name in step.operations if name not in names]:
                raise DecisionError("illegal", unknown_name("operation", unknown[0], names))
            return step

        messages = [system(opening), user(words(NEXT, episode="\n".join(self._episode)))]
        how = Asking("think", grammar=_step_grammar(names))
        return await self.context.ask_until_read(messages, how, read, "Give the Thought again.")

    async def _carry_out(self, step: Step, workspace: Workspace) -> None:
        operations = {each.call_name(): each for each in workspace.toolkit.operations}
        calls: list[Call] = []
        for name in step.operations:
            call = workspace.call(name, await self._arguments(operations[name], workspace))
            calls.append(call)
            self._episode.append(call.error or describe_call(call))
            if call.error is not None:
                break
        memory = workspace.memory.describe()
        error = calls[-1].error
        self.context.record(Thought(text=step.text, calls=tuple(calls), error=error, memory=memory))

    async def _arguments(
        self, operation: type[Operation[Any]], workspace: Workspace
    ) -> Mapping[str, JsonValue]:
        if not operation.model_fields:
            return {}
        request = self.context.words(
            ARGUMENTS, episode="\n".join(self._episode), operation=operation.signature()
        )
        return await self.context.ask_until_read(
            [system(self._system(workspace)), user(request)],
            Asking("arguments", grammar=_arguments_grammar(operation)),
            lambda text: _read_json(text, RootModel[dict[str, JsonValue]]).root,
            "Give the arguments again.",
        )

    async def _move(self, view: View, conclusion: str) -> Decision:
        request = self.context.words(
            MOVE, conclusion=conclusion, question=view.question(), format=answer_format(view.space)
        )
        how = Asking("move", grammar=answer_grammar(view.space))
        return await ask_for_decision(self.context, view, [user(request)], how)

    def _system(self, workspace: Workspace) -> str:
        rules = workspace.memory.view.general_rules
        operations = workspace.toolkit.describe_operations()
        return self.context.words(SYSTEM, rules=rules, operations=operations)


def as_steps(trace: Trace) -> list[tuple[Step, list[Call]]]:
    """A program's calls, grouped into Thoughts. A new one starts when an operation recurs."""
    groups: list[list[Call]] = []
    for call in trace.calls:
        if not groups or any(earlier.operation == call.operation for earlier in groups[-1]):
            groups.append([])
        groups[-1].append(call)
    texts = [reasoning_in(trace.program), *["Carry on with the next step."] * len(groups)]
    steps = [
        (Step(text=text, operations=[call.operation for call in calls], exit=False), calls)
        for text, calls in zip(texts, groups, strict=False)
    ]
    closing = f"The decision is {format_action(trace.answer)}."
    return [*steps, (Step(text=closing, operations=[], exit=True), [])]


@cache
def _demonstration(toolkit: Toolkit, rules: type[Rules[Any]]) -> str:
    """The example with the shortest trace, written out."""
    traces = []
    for trace in example_traces(toolkit, rules):
        lines = [describe_problem(toolkit.memory(trace.view))]
        for step, calls in as_steps(trace):
            lines += [step.line(), *map(describe_call, calls)]
        traces.append("\n".join(lines))
    return min(traces, key=len, default="")


def _instance_text(view: View) -> str:
    text = view.describe_instance()
    return text if len(text) <= MAX_INSTANCE_CHARACTERS else "The instance is in working memory."


def _read_json(text: str, kind: type[ParsedT]) -> ParsedT:
    if not (source := last_json_object(text)):
        raise DecisionError("unreadable", "it holds no JSON object")
    try:
        return validated(kind, parse_json(source))
    except InputError as error:
        raise DecisionError("unreadable", str(error)) from None


def _step_grammar(names: list[str]) -> str:
    listed = gbnf.separated("name", at_most=MAX_OPERATIONS_A_THOUGHT)
    ending = gbnf.either(rf'"[" {listed} "], \"exit\": false"', r'"[], \"exit\": true"')
    root = rf'"{{\"text\": " text ", \"operations\": " {ending} "}}"'
    return f"{gbnf.rules(root=root, name=gbnf.any_value(names))}\n{_JSON_VALUES}\n"


def _arguments_grammar(operation: type[Operation[Any]]) -> str:
    root = gbnf.json_object(dict.fromkeys(operation.model_fields, "value"))
    return f"{gbnf.rules(root=root)}\n{_JSON_VALUES}\n"

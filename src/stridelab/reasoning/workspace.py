"""Runs one seat's Thoughts in the sandbox, with the game's operations and working memory."""

import math
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

from pydantic import JsonValue, ValidationError

from stridelab.core.events import Call, Thought
from stridelab.core.toolkit import Operation, OperationError, Toolkit
from stridelab.core.view import View
from stridelab.errors import shorten, unknown_name
from stridelab.reasoning.sandbox import Sandbox
from stridelab.reasoning.thoughts import defines_plan
from stridelab.text.display import encodable, format_action
from stridelab.values import explain

CALLS_KEPT_AT_EACH_END = 20
RESULTS_SHOWN = 6
MAX_LIST_ITEMS = 1000
FOLLOW_PLAN = "answer(plan())"


@dataclass(frozen=True)
class Attempt:
    """A Thought that has run."""

    thought: Thought
    answered: bool
    parsed: bool

    def feedback(self) -> str:
        """What the model is shown of a Thought that gave no answer: the last results and output."""
        results = [call for call in self.thought.calls if call.result is not None]
        lines = [describe_call(call) for call in results[-RESULTS_SHOWN:]]
        return "\n".join([*lines, self.thought.printed]).strip()


class Workspace:
    def __init__(self, toolkit: Toolkit, view: View, sandbox: Sandbox | None = None) -> None:
        self.toolkit = toolkit
        self.memory = toolkit.memory(view)
        self.has_plan = False
        self._operations = {operation.call_name(): operation for operation in toolkit.operations}
        self._sandbox = sandbox or Sandbox()

    def call(self, name: str, arguments: Mapping[str, Any]) -> Call:
        """Run one operation. An error is returned in the `Call`, for the model to read."""
        recorded = {str(key): plain(value) for key, value in arguments.items()}
        try:
            result = self._checked(name, arguments).run(self.memory)
        except OperationError as error:
            return Call(operation=name, arguments=recorded, error=f"{name}: {error}")
        return Call(operation=name, arguments=recorded, result=plain(result))

    def think(
        self,
        program: str,
        source: str = "model",
        on_call: Callable[[Call], None] = lambda call: None,
    ) -> Attempt:
        """Run a Thought until it ends, fails or calls `answer`. This blocks."""
        trace = _Trace(on_call)
        functions = {name: self._function(name, trace) for name in self._operations}
        execution = self._sandbox.run(
            program,
            self.memory.variables(),
            {**functions, "answer": trace.answer},
            self.memory.call_limit(),
        )
        self.has_plan |= execution.parsed and defines_plan(program)
        thought = Thought(
            text=program,
            source=source,
            calls=(*trace.first, *trace.last),
            calls_left_out=trace.count - len(trace.first) - len(trace.last),
            printed=execution.printed,
            error=None if trace.answers else execution.error,
            unsupported=execution.unsupported,
            answer=trace.answers[0] if trace.answers else None,
            memory=self.memory.describe(),
        )
        return Attempt(thought, answered=bool(trace.answers), parsed=execution.parsed)

    def _checked(self, name: str, arguments: Mapping[str, Any]) -> Operation[Any]:
        if name not in self._operations:
            raise OperationError(unknown_name("operation", name, self._operations))
        kind = self._operations[name]
        try:
            operation = kind.model_validate(arguments)
        except ValidationError as error:
            raise OperationError(explain(error, kind, what="argument")) from None
        ranges = self.memory.ranges()
        for argument, value in operation:
            if argument in ranges and value is not None and value not in ranges[argument]:
                legal = describe_range(ranges[argument])
                raise OperationError(f"{argument} must be {legal}, but is {plain(value)!r}")
        return operation

    def _function(self, name: str, trace: "_Trace") -> Callable[..., JsonValue]:
        kind = self._operations[name]

        def function(*ordered: Any, **named: Any) -> JsonValue:
            by_position = dict(zip(kind.model_fields, ordered, strict=False))
            if len(by_position) < len(ordered) or by_position.keys() & named.keys():
                raise TypeError(f"the arguments do not fit {kind.signature()}")
            try:
                call = self.call(name, {**by_position, **named})
            except Exception as error:
                # The sandbox would give only the program's line, which hides whose fault it is.
                raise RuntimeError(f"{kind.__name__}.run raised {error!r}") from error
            trace.add(call)
            if call.error is not None:
                raise ValueError(call.error)
            return call.result

        function.__name__ = name
        return function


class _Trace:
    def __init__(self, on_call: Callable[[Call], None]) -> None:
        self._on_call = on_call
        self.first: list[Call] = []
        self.last: deque[Call] = deque(maxlen=CALLS_KEPT_AT_EACH_END)
        self.count = 0
        self.answers: list[JsonValue] = []

    def add(self, call: Call) -> None:
        (self.first if self.count < CALLS_KEPT_AT_EACH_END else self.last).append(call)
        self.count += 1
        self._on_call(call)

    def answer(self, value: object) -> NoReturn:
        self.answers.append(plain(value))
        raise SystemExit


def plain(value: object, depth: int = 4) -> JsonValue:
    """Any value from a program as small JSON data. What is too large is replaced by a phrase."""
    match value:
        case None | bool():
            return value
        case int():
            return value if value.bit_length() < 64 else "a huge number"
        case float():
            return float(value) if math.isfinite(value) else str(value)
        case str():
            return encodable(shorten(value, 10_000))
        case list() | tuple() if depth and len(value) <= MAX_LIST_ITEMS:
            return [plain(item, depth - 1) for item in value]
        case dict() if depth and len(value) <= MAX_LIST_ITEMS:
            return {str(plain(key, 0)): plain(item, depth - 1) for key, item in value.items()}
    return f"a {type(value).__name__}"


def describe_call(call: Call) -> str:
    arguments = ", ".join(f"{name}={format_action(v)}" for name, v in call.arguments.items())
    outcome = "" if call.result is None else f" -> {shorten(format_action(call.result), 300)}"
    return f"{call.operation}({shorten(arguments, 200)}){' failed' if call.error else outcome}"


def describe_range(values: Sequence[int | str]) -> str:
    if isinstance(values, range) and values:
        return f"from {values[0]} to {values[-1]}"
    return f"one of {shorten(', '.join(map(repr, values[:50])), 200)}"


def describe_variables(variables: Mapping[str, JsonValue]) -> str:
    return "\n".join(f"{name} = {shorten(repr(value), 200)}" for name, value in variables.items())

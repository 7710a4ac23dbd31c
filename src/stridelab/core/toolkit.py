"""What a game gives STRIDE agents: a working memory, operations on it, and an algorithm."""

import re
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from pydantic import JsonValue

from stridelab.core.decision import Move
from stridelab.core.spaces import Action
from stridelab.core.view import View
from stridelab.errors import StridelabError
from stridelab.values import Described, summary_of

ViewT = TypeVar("ViewT", bound=View)


class OperationError(StridelabError):
    """An operation was misused. The message goes back to the model, so it says what to do."""


class WorkingMemory(Generic[ViewT]):
    """One seat's tables for one trial, built from its views alone and kept out of the prompt."""

    def __init__(self, view: ViewT) -> None:
        self.view = view
        """The current decision's view. It is replaced as play goes on."""

    @abstractmethod
    def variables(self) -> dict[str, JsonValue]:
        """The view's small facts, which programs read by name and the prompt lists."""

    def situation(self) -> str:
        """What the prompt says of play so far. It can leave out what the operations read."""
        return self.view.describe_situation()

    def ranges(self) -> Mapping[str, Sequence[int | str]]:
        """The legal values of operations' arguments, by argument name."""
        return {}

    def describe(self) -> str:
        """What has been worked out so far, in a line; empty if nothing."""
        return ""

    def call_limit(self) -> int:
        """Operation calls allowed in one Thought: several times what the algorithm needs."""
        return 1000


MemoryT = TypeVar("MemoryT", bound=WorkingMemory[Any])


class Operation(Described, Generic[MemoryT]):
    """One step of an algorithm. The fields are its arguments; the docstring teaches it.

    It must be safe to repeat, and never solve a whole problem. A program calls `AddReward` as
    `add_reward(...)`. Arguments named in `WorkingMemory.ranges` are checked before `run`.
    """

    @abstractmethod
    def run(self, memory: MemoryT) -> JsonValue:
        """Do the step and return any result unrounded, or raise `OperationError`."""

    @classmethod
    def call_name(cls) -> str:
        """The name by which programs call it."""
        return re.sub("(?<!^)(?=[A-Z])", "_", cls.__name__).lower()

    @classmethod
    def signature(cls) -> str:
        """The call with its arguments, such as `add_reward(step)`."""
        arguments = [
            name if argument.is_required() else f"{name}={argument.default!r}"
            for name, argument in cls.model_fields.items()
        ]
        return f"{cls.call_name()}({', '.join(arguments)})"

    @classmethod
    def describe(cls) -> str:
        """Its line in the prompt: the signature, and the first paragraph of the docstring."""
        return f"{cls.signature()}: {summary_of(cls)}"


@dataclass(frozen=True)
class Example:
    """A decision for the demonstration: the one that is due after `moves` in this instance.

    Parameters left open are drawn from a seed that no run can use.
    """

    parameters: Mapping[str, Any] = field(default_factory=dict)
    moves: Sequence[Action | Move] = ()
    """Each is an action, or a `Move` if a message goes with it."""
    thought: str | None = None
    """The program shown for it. Unset, it is the toolkit's `algorithm`, so copying is enough."""


@dataclass(frozen=True, eq=False)
class Toolkit:
    """All that STRIDE agents need to play from one type of view."""

    view_type: type[View]
    memory: type[WorkingMemory[Any]]
    operations: tuple[type[Operation[Any]], ...]
    algorithm: str
    """The answer key, which the agent `reference` plays: a commented Thought over the operations.

    It must answer from any view, mid-game included. If it defines `plan()`, that function
    answers the seat's later decisions.
    """
    examples: tuple[Example, ...]
    """The demonstration. They should differ in every number, so no constant is worth copying."""
    worked_code: str | None = None
    """For `few-shot-cot-code`: the method in plain Python, with comments and no operations.

    It reads `facts`, the view as JSON data, and its last printed line is the action.
    """

    def describe_operations(self) -> str:
        """The prompt's list of the operations."""
        return "\n".join(operation.describe() for operation in self.operations)

    def thought_for(self, example: Example) -> str:
        """The program that the demonstration shows for `example`."""
        return (example.thought or self.algorithm).strip()

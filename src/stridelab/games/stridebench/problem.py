"""What a family of tasks provides: drawn problems, operations on them, and questions about them."""

import inspect
from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self, TypeAlias, TypeVar

import numpy as np
from pydantic import JsonValue

from stridelab.core.toolkit import OperationError
from stridelab.values import Frozen

Option: TypeAlias = str | int
Values: TypeAlias = Mapping[Any, float]
"""The expected payoff of each legal answer, given optimal play afterwards."""
Terms: TypeAlias = dict[str, Option]
"""The names and numbers in a twist."""

MethodT = TypeVar("MethodT", bound=Callable[..., Any])
ItemT = TypeVar("ItemT")


@dataclass(frozen=True)
class Task:
    """A question about a family's problems."""

    question: str
    program: str
    """The answer key, as a Thought."""
    values: Callable[..., Values]
    """Takes the problem and the twist's terms. It and `program` check each other."""
    twist: str = ""
    """The changed rule. The terms fill the braces here and in `program`."""
    draw_terms: Callable[[Any, np.random.Generator], Terms] = lambda problem, rng: {}

    def twisted(
        self,
        twist: str,
        edits: Mapping[str, str],
        draw_terms: Callable[[Any, np.random.Generator], Terms],
    ) -> "Task":
        """This task under a changed rule, whose answer key differs by these replacements."""
        program = self.program
        for old, new in edits.items():
            program = program.replace(old, new)
        return replace(self, twist=twist, program=program, draw_terms=draw_terms)


@dataclass(frozen=True, eq=False)
class Family:
    problem: type["Problem"]
    main: Task
    parts: Mapping[str, Task]
    """Two easier questions, whose programs are pieces of the main one."""
    twists: Mapping[str, Task]

    @property
    def tasks(self) -> Mapping[str, Task]:
        return {"main": self.main, **self.parts, **self.twists}


def operation(method: MethodT) -> MethodT:
    """Offer a problem's method to STRIDE agents. Its docstring is what they read."""
    vars(method)["is_operation"] = True
    return method


class Problem(Frozen):
    """The numbers of one instance. Operations see these, and know nothing of any twist."""

    rules: ClassVar[str]

    @classmethod
    @abstractmethod
    def draw(cls, size: int, rng: np.random.Generator) -> Self:
        """A problem of size 0, 1 or 2."""

    @abstractmethod
    def describe(self) -> str:
        """All its numbers in words, for agents that have no operations."""

    @abstractmethod
    def variables(self) -> dict[str, JsonValue]: ...

    def ranges(self) -> Mapping[str, Sequence[Option]]:
        return {}

    @classmethod
    def operations(cls) -> list[Callable[..., Any]]:
        own = [*vars(cls).values(), Problem.best]
        return [m for m in own if inspect.isfunction(m) and vars(m).get("is_operation")]

    @operation
    def best(self, options: list[Option], values: list[float]) -> Option:
        """The option with the highest value. The two lists are in the same order."""
        if not options or len(options) != len(values):
            raise OperationError(f"there are {len(options)} options but {len(values)} values")
        return options[values.index(max(values))]


def right_answer(answer: Option, options: Iterable[Option]) -> Values:
    """For a question of fact: the right answer is worth 1, and every other 0."""
    return {option: float(option == answer) for option in options}


def best_of(values: Values) -> Any:
    return max(values, key=values.__getitem__)


def whole(rng: np.random.Generator, low: int, high: int) -> int:
    """A whole number from `low` to `high`, both included."""
    return int(rng.integers(low, high + 1))


def pick(rng: np.random.Generator, items: Sequence[ItemT]) -> ItemT:
    return items[int(rng.integers(len(items)))]


def tenths(rng: np.random.Generator, count: int) -> list[float]:
    """`count` positive probabilities that are whole tenths and add up to 1."""
    return [
        (1 + int(extra)) / 10 for extra in rng.multinomial(10 - count, rng.dirichlet([1] * count))
    ]


def listed(names: Iterable[object], numbers: Iterable[object]) -> str:
    return ", ".join(f"{name} {number}" for name, number in zip(names, numbers, strict=True))

"""A task's operations, its answer key, and the demonstration that its rung allows."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache
from typing import Any

from pydantic import JsonValue, create_model

from stridelab.core.toolkit import Example, Operation, Toolkit, WorkingMemory
from stridelab.games.stridebench.families import FAMILIES
from stridelab.games.stridebench.problem import Option, Problem
from stridelab.games.stridebench.view import Rung, TaskView

CALL_LIMIT = 20_000


class ProblemMemory(WorkingMemory[TaskView]):
    def variables(self) -> dict[str, JsonValue]:
        return self.view.problem.variables()

    def changed_rule(self) -> str:
        return self.view.twist

    def ranges(self) -> Mapping[str, Sequence[Option]]:
        return self.view.problem.ranges()

    def call_limit(self) -> int:
        return CALL_LIMIT


class _ProblemMethod(Operation[ProblemMemory]):
    def run(self, memory: ProblemMemory) -> JsonValue:
        result: JsonValue = getattr(memory.view.problem, self.call_name())(**dict(self))
        return result


@lru_cache(maxsize=256)
def toolkit_of(family_name: str, rung: Rung, answer_key: str) -> Toolkit:
    family = FAMILIES[family_name]
    shown = {"repeat": ["main"], "adapt": ["main"], "compose": list(family.parts)}.get(rung, [])
    examples = (
        Example({"family": family_name, "task": name}, thought=family.tasks[name].program)
        for name in shown
    )
    return Toolkit(TaskView, ProblemMemory, _operations(family.problem), answer_key, (*examples,))


@cache
def _operations(problem: type[Problem]) -> tuple[type[Operation[Any]], ...]:
    return tuple(map(_as_operation, problem.operations()))


def _as_operation(method: Callable[..., Any]) -> type[Operation[Any]]:
    _, *parameters = inspect.signature(method).parameters.values()
    arguments: dict[str, Any] = {each.name: (each.annotation, ...) for each in parameters}
    name = method.__name__.title().replace("_", "")
    return create_model(name, __base__=_ProblemMethod, __doc__=method.__doc__, **arguments)

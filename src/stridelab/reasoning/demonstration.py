"""Demonstrations: worked examples, on other instances than those played."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile
from pathlib import Path
from typing import Any

import yaml
from pydantic import Field, JsonValue

from stridelab.core.chance import Chance
from stridelab.core.decision import Move
from stridelab.core.events import Call
from stridelab.core.game import Game
from stridelab.core.rules import Rules
from stridelab.core.stepper import Stepper
from stridelab.core.toolkit import Example, Toolkit, WorkingMemory
from stridelab.core.view import View
from stridelab.errors import DecisionError, InputError, located
from stridelab.files.documents import read_document
from stridelab.reasoning.workspace import Workspace, describe_variables
from stridelab.text.display import format_action
from stridelab.values import Frozen, validated

DEMONSTRATION_SEED = -1
"""Runs take seeds from zero up, so none meets a demonstration's draws."""


class WorkedExample(Frozen):
    problem: str
    thought: str
    result: str = ""


class Demonstration(Frozen):
    game: str
    examples: tuple[WorkedExample, ...] = Field(max_length=50)

    def to_yaml(self) -> str:
        data = self.model_dump(mode="json", exclude_none=True)
        return yaml.dump(data, Dumper=_BlockDumper, sort_keys=False, allow_unicode=True, width=100)


def read_demonstration(path: Path) -> Demonstration:
    document = read_document(path)
    with located(path):
        return validated(Demonstration, document)


def describe_problem(memory: WorkingMemory[Any]) -> str:
    """A decision as it is put to a STRIDE agent, in a demonstration and in play alike."""
    view: View = memory.view
    parts = [
        memory.situation(),
        f"Variables:\n{describe_variables(memory.variables())}",
        f"In working memory: {known}" if (known := memory.describe()) else "",
        view.question(),
    ]
    return "\n".join(filter(None, parts))


def example_view(rules: type[Rules[Any]], example: Example, number: int) -> View:
    chance = Chance(DEMONSTRATION_SEED, number)
    stepper = Stepper(Game(rules, example.parameters).instance(chance.seed, chance.trial), chance)
    place = f"{rules.name}: example {number + 1}"
    try:
        for action in takewhile(lambda _: stepper.movers, example.moves):
            move = action if isinstance(action, Move) else Move(action=action)
            stepper.play_checked(stepper.movers[0], move.action, move.message)
    except DecisionError as error:
        raise InputError(f"{place}: {error}") from None
    if not stepper.movers:
        raise InputError(f"{place}: its moves end the game")
    return stepper.view(stepper.movers[0])


@dataclass(frozen=True)
class Trace:
    """A program that was run on a view, with every call that it made."""

    view: View
    program: str
    calls: Sequence[Call]
    answer: JsonValue


def trace(toolkit: Toolkit, view: View, program: str) -> Trace:
    calls: list[Call] = []
    attempt = Workspace(toolkit, view).think(program, on_call=calls.append)
    if not attempt.answered:
        fault = attempt.thought.error or "it never calls answer"
        raise InputError(f"{view.game}: the reference algorithm failed on an example: {fault}")
    return Trace(view, program, calls, attempt.thought.answer)


@lru_cache(maxsize=256)
def example_traces(toolkit: Toolkit, rules: type[Rules[Any]]) -> Sequence[Trace]:
    """The toolkit's examples, each solved by the program that is shown for it."""
    return [
        trace(toolkit, example_view(rules, example, number), toolkit.thought_for(example))
        for number, example in enumerate(toolkit.examples)
    ]


def demonstrate(toolkit: Toolkit, rules: type[Rules[Any]], played: View | None) -> Demonstration:
    """The toolkit's examples, solved. One that happens to be the `played` view is left out."""
    examples = (
        WorkedExample(
            problem=describe_problem(toolkit.memory(solved.view)),
            thought=solved.program,
            result=f"Answered {format_action(solved.answer)}.",
        )
        for solved in example_traces(toolkit, rules)
        if not _same_problem(solved.view, played)
    )
    return Demonstration(game=rules.name, examples=tuple(examples))


def _same_problem(view: View, played: View | None) -> bool:
    # The question is cheap to compare, and a large instance is not.
    return played is not None and view.question() == played.question() and view == played


class _BlockDumper(yaml.SafeDumper):
    """Writes programs as indented blocks, which people can edit."""


_BlockDumper.add_representer(
    str,
    lambda dumper, text: dumper.represent_scalar(
        "tag:yaml.org,2002:str", text, style="|" if "\n" in text else None
    ),
)

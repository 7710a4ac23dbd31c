"""Demonstrations: the reference algorithm, run on other instances than those played."""

from functools import cache
from pathlib import Path
from typing import Any

import yaml
from pydantic import Field

from stridelab.core.chance import Chance
from stridelab.core.decision import Move
from stridelab.core.errors import DecisionError, InputError, located
from stridelab.core.game import Game
from stridelab.core.rules import Rules
from stridelab.core.spaces import format_action
from stridelab.core.toolkit import Example, Toolkit, WorkingMemory
from stridelab.core.values import Frozen, validated
from stridelab.core.view import View
from stridelab.files.documents import read_document
from stridelab.reasoning.workspace import Attempt, Workspace, describe_variables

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
    instance = Game(rules, example.parameters).instance(chance.seed, chance.trial)
    state = instance.start(chance)
    remaining = list(example.moves)
    while remaining and instance.movers(state):
        try:
            spaces = {seat: instance.view(state, seat).space for seat in instance.movers(state)}
            moves = {seat: Move(action=spaces[seat].check(remaining.pop(0))) for seat in spaces}
        except DecisionError as error:
            raise InputError(f"{rules.name}: example {number + 1}: {error}") from None
        state = instance.advance(state, moves, chance)
    if not instance.movers(state):
        raise InputError(f"{rules.name}: example {number + 1}: its moves end the game")
    return instance.view(state, instance.movers(state)[0])


def run_algorithm(toolkit: Toolkit, view: View) -> Attempt:
    attempt = Workspace(toolkit, view).think(toolkit.algorithm, source="program")
    if not attempt.answered:
        fault = attempt.thought.error or "it never calls answer"
        raise InputError(f"{view.game}: the reference algorithm failed on an example: {fault}")
    return attempt


def demonstrate(toolkit: Toolkit, rules: type[Rules[Any]], played: View | None) -> Demonstration:
    """The toolkit's examples, solved. One that happens to be the `played` view is left out."""
    examples = [
        worked for view, worked in _solved(toolkit, rules) if not _same_problem(view, played)
    ]
    return Demonstration(game=rules.name, examples=tuple(examples))


@cache
def _solved(toolkit: Toolkit, rules: type[Rules[Any]]) -> list[tuple[View, WorkedExample]]:
    solved = []
    for number, example in enumerate(toolkit.examples):
        view = example_view(rules, example, number)
        worked = WorkedExample(
            problem=describe_problem(toolkit.memory(view)),
            thought=toolkit.algorithm.strip(),
            result=f"Answered {format_action(run_algorithm(toolkit, view).thought.answer)}.",
        )
        solved.append((view, worked))
    return solved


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

"""What would change the advice: a solver's answer again, with one input a step lower or higher."""

import time
from collections.abc import Iterator
from typing import Any

from stridelab.advice.answer import Value, in_words
from stridelab.advice.numbers import Path, is_number, leaves_of, same_size
from stridelab.advice.toolbox import Step, Toolbox
from stridelab.figures.data import Entry, Table

SHARE_STEP = 0.05
AMOUNT_STEP = 0.1
LARGEST_COUNT = 20
SECONDS = 5
"""After this, no further input is varied."""


async def sensitivity(step: Step, value: Value | None, toolbox: Toolbox) -> Table | None:
    """For `solve` and `negotiate`. The solution of a rules file has such a table of its own."""
    paths = _places_of(value, step)
    is_nested = step.tool == "solve"
    given: Any = step.arguments.get("parameters") if is_nested else step.arguments
    deadline = time.monotonic() + SECONDS
    rows: list[tuple[Entry, ...]] = []
    for name, number in given.items() if paths and isinstance(given, dict) else ():
        if not is_number(number) or time.monotonic() > deadline:
            continue
        results = {}
        for other in _steps_from(number):
            changed = {**given, name: other}
            arguments = {**step.arguments, "parameters": changed} if is_nested else changed
            results[other] = dict(leaves_of(await toolbox.again(step, arguments)))
        for path in paths:
            cells = [_shown(each) for n, found in results.items() for each in (n, found.get(path))]
            rows.append((name, _name_of(path), *cells))
    if not rows:
        return None
    return Table(
        title="If an input is off",
        caption="Each row is solved again with one input changed.",
        columns=("input", "figure", "if lower", "then", "if higher", "then"),
        rows=tuple(rows),
    )


def _places_of(value: Value | None, step: Step) -> list[Path]:
    """Where the result holds the advice. Two of a solution's figures may be equal to it."""
    leaves = dict(leaves_of(step.result))
    if step.tool == "negotiate":
        return [path for path in leaves if path[1:] == ("action",)]
    if step.tool != "solve" or not is_number(value):
        return []
    figures = ((path, leaf) for path, leaf in leaves.items() if path[0] == "solution")
    return [path for path, leaf in figures if is_number(leaf) and same_size(leaf, value)][:2]


def _steps_from(number: float) -> Iterator[float]:
    for sign in (-1, 1):
        if isinstance(number, int) and 1 < number <= LARGEST_COUNT:
            yield number + sign
        elif 0 <= number <= 1:
            yield round(number + sign * SHARE_STEP, 12)
        else:
            yield float(f"{number + sign * AMOUNT_STEP * abs(number):.12g}")


def _name_of(path: Path) -> str:
    parts = (f"[{part}]" if isinstance(part, int) else f" {part}" for part in path)
    return "".join(parts).removeprefix(" solution").strip()


def _shown(value: object) -> str:
    return in_words(value) if isinstance(value, Value) else "no answer"

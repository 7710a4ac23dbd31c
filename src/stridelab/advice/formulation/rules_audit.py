"""Checks a model's rules file against the request: no number is dropped, and none is invented."""

import ast
import math
from collections.abc import Iterator, Mapping

from stridelab.advice.answer import Parameter, Value
from stridelab.advice.form import Passage
from stridelab.advice.quantities import Quantity
from stridelab.errors import InputError
from stridelab.rules_files.script import Script, read_script

STRUCTURAL = (0, 1, 2, 3, 10, 100, 1000)
"""What code needs for indices, halves, grids and percentages."""


def numbers_used(rules: str, passage: Passage) -> list[float]:
    """The values of the request's numbers that `rules` uses.

    Raises an `InputError` that the model can act on, if a number is not from the request or a
    parameter is never read.
    """
    script = read_script(rules)
    in_defaults = {node for default in _defaults(script).values() for node in ast.walk(default)}
    used = []
    for node, number in _literals(script.module):
        if (source := source_of(number, passage)) is not None:
            used.append(source.value or 0.0)
        elif number not in (STRUCTURAL[:2] if node in in_defaults else STRUCTURAL):
            raise InputError(
                f"line {node.lineno}: {number!r} is not a number of the request. Work it out in "
                f"code from the request's numbers and {STRUCTURAL} or, if a fact is missing, ask"
            )
    read = {node.id for node in ast.walk(script.play) if isinstance(node, ast.Name)}
    for name in _defaults(script).keys() - read:
        raise InputError(f"the parameter {name} is never used")
    return used


def source_of(number: float, passage: Passage) -> Quantity | None:
    """The quantity with this value. A percentage may also be written as its whole number."""
    exact = (q for q in passage.quantities if math.isclose(abs(number), q.value or 0))
    shares = (q for q in passage.quantities if q.kind == "share")
    scaled = (q for q in shares if math.isclose(abs(number), 100 * (q.value or 0)))
    return next(exact, None) or next(scaled, None)


def single_parameters(rules: str, passage: Passage) -> Iterator[Parameter]:
    """The parameters that are one number of the request, which a user can check and correct."""
    script = read_script(rules)
    for parameter in script.parameters:
        try:
            value = ast.literal_eval(parameter.default or "")
        except (ValueError, SyntaxError):
            continue
        if type(value) in (int, float) and (source := source_of(value, passage)):
            meaning = parameter.description or parameter.name.replace("_", " ")
            yield Parameter(
                name=parameter.name,
                meaning=meaning,
                value=value,
                words=source.words,
                read_by="model",
            )


def with_defaults(rules: str, values: Mapping[str, Value]) -> str:
    """`rules` with these defaults in place of its own, and nothing else changed."""
    script = read_script(rules)
    lines = [line.encode() for line in script.text.split("\n")]
    for name, node in reversed(_defaults(script).items()):
        if name in values and node.lineno == node.end_lineno:
            line = lines[node.lineno - 1]
            written = repr(values[name]).encode()
            lines[node.lineno - 1] = line[: node.col_offset] + written + line[node.end_col_offset :]
    return b"\n".join(lines).decode()


def _defaults(script: Script) -> dict[str, ast.expr]:
    signature = script.play.args
    names = [argument.arg for argument in signature.args]
    return dict(zip(names[len(names) - len(signature.defaults) :], signature.defaults, strict=True))


def _literals(module: ast.Module) -> Iterator[tuple[ast.Constant, float]]:
    for node in ast.walk(module):
        if isinstance(node, ast.Constant) and isinstance(value := node.value, int | float):
            yield node, value

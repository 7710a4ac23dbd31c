"""Finds the numbers in a text, and in the arguments and results of tools."""

import ast
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import TypeAlias, TypeGuard

from pydantic import JsonValue

from stridelab.text.numerals import NUMBER_WORDS, SCALES, readings

LARGEST = 1e300
ROUNDING_LIMIT = 0.05
"""A figure may be rounded in words, but not by more than this share of it."""

Path: TypeAlias = tuple[str | int, ...]

_SCALES = SCALES | {"m": 10**6}
_WORD = "|".join(sorted(NUMBER_WORDS, key=len, reverse=True))
_LARGE = "hundred|thousand|million|billion|dozen"
_NUMERAL = re.compile(
    r"(?:(?P<digits>(?<![/\d])\d+/\d+\b(?!/)|\d{1,3}(?:[ \xa0\u202f]\d{3})+\b(?:[.,]\d+)?"
    r"|\d+(?:[.,'\u2019]\d+)*(?:e[-+]?\d+\b)?|(?<![\w.])\.\d+)"
    rf"|\b(?P<words>(?:{_WORD}|(?:half )?a(?= (?:{_LARGE})))"
    rf"(?:(?<=ty)[ -](?:{_WORD})\b| (?:{_LARGE})\b(?:(?: and)? (?:{_WORD})\b)?){{0,8}})\b)"
    rf"(?: ?(?P<scale>{'|'.join(_SCALES)})\b| ?(?P<percent>%|per ?cent\b))?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Numeral:
    """A number as it is written. Its sign and its meaning are for a reader to judge."""

    text: str
    sizes: tuple[float, ...]
    """Each way to read it before its `scale`: `1.250` has two, and `3/4` is also 3 and 4."""
    scale: float = 1
    """What a word or sign after it multiplies it by, such as 0.01 for a percentage."""

    @property
    def values(self) -> list[float]:
        return [size * self.scale for size in self.sizes]

    def is_rounded_from(self, figure: float) -> bool:
        """Whether this is `figure` to the digits that are written."""
        # A tool may have given a percentage as such, so 15% may also be its 15.
        scales = (0.01, 1) if self.scale == 0.01 and min(self.sizes) >= 1 else (self.scale,)
        for size, scale in product(self.sizes, scales):
            decimals = len(f"{size:.12g}".partition(".")[2])
            allowed = min(10**-decimals / 2 * scale, ROUNDING_LIMIT * abs(figure))
            if abs(size * scale - abs(figure)) <= allowed * (1 + 1e-9) + 1e-9:
                return True
        return False


def numerals_in(text: str) -> Iterator[Numeral]:
    """Those in digits, and in English words but for "one", which is mostly a pronoun."""
    for found in _NUMERAL.finditer(text):
        written = found["digits"] or found["words"]
        scale = 0.01 if found["percent"] else _SCALES.get((found["scale"] or "").lower(), 1)
        sizes = list(readings(written, prose=True).values())
        parts = re.split(r"[/\s]", written)
        if found["digits"] and len(parts) > 1:  # A date, or two numbers side by side.
            sizes += [float(part) for part in parts if re.fullmatch(r"[1-9]\d{0,14}", part)]
        if sizes and found[0].lower() != "one":
            yield Numeral(found[0], tuple(dict.fromkeys(sizes)), scale)
        elif not sizes:  # Such as 1,2,3, or "two hundred and three hundred".
            for part in re.split(r"[.,/]| and ", written):
                if part != written:
                    yield from numerals_in(part)


@dataclass(frozen=True)
class Literal:
    """A number that a model wrote into the arguments of a tool."""

    value: float
    name: str = ""
    """The argument, parameter or key whose whole value it is."""
    in_code: bool = False
    """Whether it stands in a formula, and not as an input."""


def literals_in(data: JsonValue, name: str = "") -> Iterator[Literal]:
    """The numbers in JSON data, with those that are written as text, such as "90%"."""
    if isinstance(data, dict):
        for key, value in data.items():
            yield from literals_in(value, key)
    elif isinstance(data, list):
        for item in data:
            yield from literals_in(item)
    elif isinstance(data, str):
        yield from (Literal(value, name) for value in list(readings(data).values())[:1])
    elif isinstance(data, int | float) and not isinstance(data, bool):
        yield Literal(min(abs(data), LARGEST), name)


def literals_in_code(code: ast.AST) -> Iterator[Literal]:
    """The numbers in a formula or a rules file. A parameter that is never read has none."""
    read = {node.id for node in ast.walk(code) if isinstance(node, ast.Name)}
    inputs: dict[ast.AST, str] = {}
    unread: set[ast.AST] = set()
    for play in (node for node in ast.walk(code) if getattr(node, "name", None) == "play"):
        if isinstance(play, ast.FunctionDef):
            defaults = zip(reversed(play.args.args), reversed(play.args.defaults), strict=False)
            for parameter, default in defaults:
                is_whole = isinstance(default, ast.Constant)
                inputs |= dict.fromkeys(ast.walk(default), parameter.arg if is_whole else "")
                unread.update(() if parameter.arg in read else ast.walk(default))
    for node in ast.walk(code):
        if isinstance(node, ast.Constant) and node not in unread:
            value = node.value if isinstance(node.value, int | float | str) else None
            for literal in literals_in(value):
                yield Literal(literal.value, inputs.get(node, ""), in_code=node not in inputs)


def leaves_of(data: JsonValue, path: Path = ()) -> Iterator[tuple[Path, JsonValue]]:
    """Each single value in JSON data, with the keys and indices that lead to it."""
    if isinstance(data, dict | list):
        for key, value in data.items() if isinstance(data, dict) else enumerate(data):
            yield from leaves_of(value, (*path, key))
    else:
        yield path, data


def is_number(value: object) -> TypeGuard[float]:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < LARGEST


def same_size(one: float, other: float, tolerance: float = 1e-9) -> bool:
    """A cost is a negative payoff, so signs are left to the comparison of two formulations."""
    return math.isclose(abs(one), abs(other), rel_tol=tolerance, abs_tol=1e-12)

"""The words, numbers and quoted labels that Gambit's file formats are made of."""

import re
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import NamedTuple, NoReturn, TypeVar

import numpy as np

from stridelab.errors import InputError, shorten
from stridelab.solvers.tree import Tree

MAX_NODES = 1_000_000
MAX_DEPTH = 1_000
MAX_PLAYERS = 100
MAX_PAYOFF = 1e100

ItemT = TypeVar("ItemT")

_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[{}"]|[^\s{}",]+', re.DOTALL)
_NUMBER = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)(?:/(0*[1-9]\d*))?", re.ASCII)


class GambitGame(NamedTuple):
    title: str
    comment: str
    tree: Tree


class Tokens:
    """Reads a file from left to right. Each error names the line and what was expected."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._matches = _TOKEN.finditer(text)
        self._taken_at = self._next_at = 0
        self.next = ""
        """The token that comes next, or nothing at the end of the file."""
        self._take()

    @property
    def at_label(self) -> bool:
        return self.next.startswith('"')

    def word(self, allowed: Sequence[str], what: str) -> str:
        if self.next.lower() not in allowed:
            self.expected(what)
        return self._take().lower()

    def label(self, what: str) -> str:
        if self.next == '"':
            self._take()
            self.fail("a quotation mark is never closed")
        if not self.at_label:
            self.expected(f"{what} in quotation marks")
        return re.sub(r'\\(["\\])', r"\1", self._take()[1:-1]).strip()

    def whole_number(self, what: str) -> int:
        if not (self.next.isdecimal() and len(self.next) < 19):
            self.expected(what)
        return int(self._take())

    def number(self, what: str) -> float:
        """A decimal, or a fraction such as 1/3."""
        written = _NUMBER.fullmatch(self.next)
        if written is None:
            self.expected(what)
        self._take()
        number = float(written[1]) / float(written[2] or 1)
        if not abs(number) <= MAX_PAYOFF:
            self.fail(f"{shorten(written[0])} is past the limit of {MAX_PAYOFF:g}")
        return number

    def listed(self, read_item: Callable[[], ItemT], what: str) -> list[ItemT]:
        self.word(["{"], f"{{ and {what}")
        items = []
        while self.next != "}":
            items.append(read_item())
        self._take()
        return items

    def payoffs(self, players: int) -> tuple[float, ...]:
        """One for each player, up to and with the closing brace."""
        paid = tuple(self.number(f"{players} payoffs") for _ in range(players))
        self.word(["}"], f"}} after {players} payoffs, one for each player")
        return paid

    def prologue(self, version: str) -> tuple[str, tuple[str, ...]]:
        """The title and the players, which follow the name of the format."""
        self.word([version], f"the version number {version}")
        self.word(["r", "d"], "the letter R")
        title = self.label("the title")
        players = self.listed(lambda: self.label("a player's name"), "the players")
        if not 0 < len(players) <= MAX_PLAYERS:
            self.fail(f"a game needs a player, and the limit is {MAX_PLAYERS}")
        return title, distinct(players, "Player ")

    def comment(self) -> str:
        return self.label("a comment") if self.at_label else ""

    def expected(self, what: str) -> NoReturn:
        found = shorten(repr(self.next)) if self.next else "the end of the file"
        self._take()
        self.fail(f"expected {what}, but found {found}")

    def fail(self, problem: str) -> NoReturn:
        line = self._text.count("\n", 0, self._taken_at) + 1
        raise InputError(f"line {line}: {problem}")

    def _take(self) -> str:
        taken, self._taken_at = self.next, self._next_at
        match = next(self._matches, None)
        self.next, self._next_at = (match[0], match.start()) if match else ("", self._next_at)
        return taken


def distinct(labels: Sequence[str], prefix: str = "") -> tuple[str, ...]:
    """Labels on one line each, with a number for any that is empty or repeats another."""
    names: dict[str, None] = {}
    for number, label in enumerate(labels, start=1):
        name = " ".join(label.split()) or f"{prefix}{number}"
        while name in names:
            name = f"{name} ({number})"
        names[name] = None
    return tuple(names)


def quoted(label: str) -> str:
    return '"' + re.sub(r'(["\\])', r"\\\1", label) + '"'


def quoted_list(labels: Sequence[str]) -> str:
    return f"{{ {' '.join(map(quoted, labels))} }}"


def decimal(number: float) -> str:
    """The shortest digits that give the number back, with no exponent."""
    return np.format_float_positional(number + 0.0, trim="-")


def exact_probabilities(probabilities: Sequence[float]) -> list[Fraction]:
    """Fractions that add up to exactly 1, as Gambit demands."""
    fractions = [Fraction(decimal(p)) for p in probabilities]
    for index, written in enumerate(fractions):
        if abs((simple := written.limit_denominator(10**6)) - written) < 1e-15 * written:
            fractions[index] = simple
    fractions[fractions.index(max(fractions))] += 1 - sum(fractions)
    return fractions

"""What a kind of task provides: how to know it, how to read it and how to work it out."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from stridelab.advice.answer import Value, in_words
from stridelab.advice.form import Form, Passage
from stridelab.core.game import Game
from stridelab.figures.data import Figure
from stridelab.games import make_game

ROUNDS_TOLD = 6
"""Later rounds that are put into words. The exhibits have them all."""

_OTHER_WORDS = {
    "reject": ("counter", "refuse", "decline"),
    "quit": ("walk", "leave"),
    "stay out": ("skip", "pass", "withdraw"),
}


class NotCoveredError(Exception):
    """The task is a variant that the route's solver does not cover. Holds the variant's name."""


@dataclass(frozen=True)
class Advice:
    text: str
    value: Value | None
    brief: str = ""
    """The advice in a few words, for a table. Without it, no inputs are varied."""
    later: Sequence[str] = ()
    assumptions: Sequence[str] = ()
    game: Game | None = None
    exhibits: Sequence[Figure] = ()
    more_exhibits: Callable[[], Sequence[Figure]] = tuple
    second_opinion: Callable[[], str] | None = None
    """What `adaptive` would do. Both are slow, so they wait until this advice is the one given."""


class Route(ABC):
    name: str
    summary: str
    """What it covers, for the model that chooses a route and the user who gets a no."""
    signs: tuple[str, ...] = ()
    """Patterns. A passage that matches all is of this kind, and one that matches any may be."""
    limits: Mapping[str, str] = {}
    """Patterns for variants that the solver does not cover, each with the variant's name."""

    def fit(self, passage: Passage) -> float:
        """From 0, for no sign of this kind of task, to 1 for certainty."""
        return sum(bool(passage.says(sign)) for sign in self.signs) / max(len(self.signs), 1)

    @abstractmethod
    async def read(self, form: Form) -> None:
        """Fill the form, or raise `NotCoveredError`."""

    @abstractmethod
    async def run(self, values: Mapping[str, Any], passage: Passage) -> Advice:
        """Work out a complete reading. Raises `InputError` if its values do not fit together."""


class SolverRoute(Route):
    """A route whose work is computing, which is kept off the event loop."""

    async def run(self, values: Mapping[str, Any], passage: Passage) -> Advice:
        return await asyncio.to_thread(self.advise, values, passage)

    @abstractmethod
    def advise(self, values: Mapping[str, Any], passage: Passage) -> Advice: ...


def solved(name: str, parameters: Mapping[str, Any]) -> tuple[Game, Any]:
    game = make_game(name, parameters, folder=None)
    return game, game.to_solve().solve()


def money(amount: float, passage: Passage) -> str:
    """`amount` in the passage's currency, if it names one."""
    currency = next((q.currency for q in passage.quantities if q.currency), "")
    if currency[-1:].isalpha():
        return f"{in_words(amount)} {currency}"
    return f"{'-' * (amount < 0)}{currency}{in_words(abs(amount))}"


def in_their_word(move: str, passage: Passage) -> str:
    """A built-in game's move, under another name if that is the one which the request uses."""
    return next((w for w in _OTHER_WORDS.get(move, ()) if passage.says(rf"\b{w}\b")), move)


def percent(share: float) -> str:
    return f"{100 * share:.3g}%"

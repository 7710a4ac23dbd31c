"""How a game asks to be shown in the web app and encoded as numbers. All of it is optional."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import BaseModel

Audience: TypeAlias = Literal["playing", "waiting", "reviewing", "everything"]
"""A player sees the view alone, and afterwards the optimal values. The host sees hidden values."""


@dataclass(frozen=True)
class Family:
    """A heading in the list of games, named `FAMILY` in the `__init__` of a folder of games.

    The folder `key` may hold the heading's `emblem.svg`, and a `scene.css` for its scenes.
    """

    key: str
    title: str
    rank: int = 100
    """Families are listed by rising rank."""
    game_titles: Mapping[str, str] = field(default_factory=dict)
    """For the games whose title is not simply their name, capitalised."""


@dataclass(frozen=True)
class Scene:
    """A Jinja template that draws a seat's view.

    Beside `values` it gets `view`, `you` (the seat, or None for the host) and `active` (whether
    the reader is to move).
    """

    template: Path
    values: Mapping[str, Any] = field(default_factory=dict)
    payoff_is_expected: bool = False
    """Whether the payoff is an expectation, as no outcome was drawn."""


@dataclass(frozen=True)
class Situation:
    """A decision as a class meets it, so that the choices made there can be counted together."""

    name: str
    equilibrium: Mapping[str | float, float]
    """The probability of each action that is used there."""


@dataclass(frozen=True)
class Index:
    """A feature that is one of the whole numbers from 0 to `count - 1`."""

    value: int
    count: int


Features: TypeAlias = Mapping[str, ArrayLike | Index] | NDArray[np.int8]
"""Named numbers and arrays, or one array of zeros and ones."""


@dataclass(frozen=True)
class NumericActions:
    """All that a seat may do in any turn: pick one of `options`, or give so many `amounts`."""

    options: Sequence[str | int] = ()
    amounts: int = 0
    keys: tuple[str, str] = ("option", "amounts")
    """The names of the two parts of an action that has both."""


def numbers_in(value: BaseModel) -> dict[str, Any]:
    """The fields of `value` that hold a number or a list of numbers."""
    return {
        name: content
        for name, content in value
        if isinstance(content, int | float)
        or (isinstance(content, tuple) and all(isinstance(n, int | float) for n in content))
    }

"""How a seat's views become observations and its actions become moves. Text suits every game."""

import string
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from gymnasium import Space
from numpy.typing import NDArray

from stridelab.adapters.text_prompts import as_text
from stridelab.agents.prompting.answer_line import read_decision
from stridelab.core.decision import Move
from stridelab.core.view import View
from stridelab.errors import InputError, unknown_name

RENDER_MODES = ["ansi"]
SAMPLE_LENGTH = 8


class Encoding(ABC):
    """Turns a seat's views into observations, and its actions into moves.

    It is given views alone, so nothing hidden can reach an observation.
    """

    observation_space: Space[Any]
    action_space: Space[Any]

    @abstractmethod
    def observe(self, view: View) -> Any: ...

    @abstractmethod
    def read(self, action: Any, view: View) -> Move:
        """A legal move, or a `DecisionError`."""

    def mask(self, view: View) -> NDArray[np.int8] | None:
        """Which actions are legal, if the action space is discrete."""
        return None


class AnyText(Space[str]):
    """The space of all strings. Gymnasium's own `Text` allows only a fixed alphabet."""

    @property
    def is_np_flattenable(self) -> bool:
        return False

    def sample(self, mask: Any = None, probability: Any = None) -> str:
        return "".join(self.np_random.choice(list(string.ascii_lowercase), SAMPLE_LENGTH))

    def contains(self, x: Any) -> bool:
        return isinstance(x, str)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, AnyText)

    def __repr__(self) -> str:
        return "AnyText()"


class TextEncoding(Encoding):
    def __init__(self) -> None:
        self.observation_space = AnyText()
        self.action_space = AnyText()

    def observe(self, view: View) -> str:
        return as_text(view)

    def read(self, action: Any, view: View) -> Move:
        decision = read_decision(str(action), view)
        return Move(action=decision.action, message=decision.message)


def check_render_mode(mode: str | None) -> str | None:
    if mode is not None and mode not in RENDER_MODES:
        raise InputError(unknown_name("render_mode", mode, RENDER_MODES))
    return mode

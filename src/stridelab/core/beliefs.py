"""What a game gives the agent `adaptive`: beliefs about the other seats, and a best response."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Generic, TypeVar

from pydantic import Field, JsonValue

from stridelab.core.chance import Chance
from stridelab.core.decision import Usage
from stridelab.core.spaces import Action
from stridelab.core.view import View
from stridelab.values import Described

ViewT = TypeVar("ViewT", bound=View)


class Recommendation(Described):
    """A legal action, and why it is the best one under the present beliefs."""

    action: Action
    reasons: tuple[str, ...]
    """Sentences: what is believed, the chance of success, and what walking away is worth."""
    figures: dict[str, float] = Field(default_factory=dict)
    """The numbers in the reasons, by name, for programs."""
    message: str | None = None
    """What to say with the move, if an agent with a model chose it."""
    usage: Usage | None = None
    """The tokens, cost and time, if such an agent chose it."""


@dataclass(frozen=True)
class Prior:
    """What a seat knows, and is held to, before a trial begins."""

    chance: Chance
    learned: JsonValue = None
    """What `Beliefs.to_keep` gave after the previous trial of the series."""
    max_exploitability: float | None = None
    """The most that the policy played may lose to a best-responding rival, in payoff units."""


class Beliefs(ABC, Generic[ViewT]):
    """One seat's beliefs about the others during one trial, built from its views alone."""

    learns: ClassVar[bool] = False
    """Whether `to_keep` carries something to the next trial."""
    bounds_exploitability: ClassVar[bool] = False
    """Whether it keeps to `Prior.max_exploitability`."""

    def __init__(self, view: ViewT, prior: Prior) -> None:
        self.view = view
        self.prior = prior

    @classmethod
    def check(cls, view: ViewT) -> None:
        """Raise an `InputError` if such beliefs cannot be kept in the game of `view`."""
        return

    def update(self, view: ViewT) -> None:
        """Take in the moves that `view` shows. It may be the first view seen, mid-game too."""
        self.view = view

    @abstractmethod
    def best_response(self) -> Recommendation:
        """The best action at the latest view."""

    def to_keep(self, payoff: float | None) -> JsonValue:
        """What the next trial of a series should know, once the final view has been taken in."""
        return None

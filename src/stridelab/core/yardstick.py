"""What one seat's moves are measured against."""

from collections.abc import Mapping
from typing import Any, Protocol, runtime_checkable

from stridelab.core.decision import Score
from stridelab.core.policies import Policy
from stridelab.core.records import Basis
from stridelab.core.spaces import Action


class Yardstick:
    """Scores the moves of one seat in one instance. This base class scores none."""

    def __init__(self, basis: Basis, *, hindsight: bool = False) -> None:
        self.basis = basis
        self.hindsight = hindsight
        """Whether the best play knows more than the seat does."""

    def score(self, state: Any, action: Action | None) -> Score:
        return Score()

    def best_value(self, state: Any) -> float | None:
        """The payoff of the whole trial that the seat expects from its best move, if known."""
        return None

    def loss(self, state: Any, action: Action | None, regret: float) -> float:
        """What a move with that regret adds to the seat's loss: below 0 if it beats the best found.

        `action` is None if the decision failed.
        """
        return regret

    def random_loss(self) -> float | None:
        """The expected loss of a whole trial of random play. None leaves it to playouts."""
        return None

    def worst_loss(self) -> float:
        """The expected loss of the worst play, or any less if that is not known."""
        return 0.0


@runtime_checkable
class HasYardsticks(Protocol):
    def yardstick(self, seat: str, known: Mapping[str, Policy]) -> Yardstick | None:
        """What `seat` is measured against, given the `known` policies of other seats.

        None says that the game's own `score` is right. `OutOfReachError` leaves it to playouts.
        """

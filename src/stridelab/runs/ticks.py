"""The parameters that suit people and agents who write their numbers out, such as a tick."""

from collections.abc import Iterable, Mapping
from typing import Any, Protocol, runtime_checkable

from stridelab.agents.base.design import DESIGNS, designs_in
from stridelab.core.game import Game
from stridelab.core.records import Seat
from stridelab.errors import warn


@runtime_checkable
class SuggestsParameters(Protocol):
    def suggested_parameters(self) -> Mapping[str, Any]:
        """Values that suit people, such as a tick of a cent. Forms use them for blank fields."""


def suggested_for(game: Game) -> Mapping[str, Any]:
    return game.sample.suggested_parameters() if isinstance(game.sample, SuggestsParameters) else {}


def lacks_a_tick(game: Game, seats: Iterable[Seat]) -> bool:
    return getattr(game.sample, "tick", ...) is None and any(map(_answers_in_text, seats))


def warn_of_no_tick(game: Game) -> None:
    tick = suggested_for(game).get("tick", 0.01)
    warn(
        f"{game.name} has no tick, so amounts are continuous, and an agent that answers in text "
        f"is exact only if it writes nine digits. Give the smallest step, as in --set tick={tick:g}"
    )


def _answers_in_text(seat: Seat) -> bool:
    """Operations pass their results on unrounded."""
    from stridelab.agents.operations.toolkit_design import OperatingDesign

    designs = (DESIGNS.find(name) for name in designs_in(dict(seat)))
    return bool(seat.model) and not any(issubclass(each, OperatingDesign) for each in designs)

"""Warns when an agent that writes its numbers out is to play for continuous amounts."""

from collections.abc import Iterable

from stridelab.agents.base.design import DESIGNS, designs_in
from stridelab.core.errors import warn
from stridelab.core.game import Game
from stridelab.core.seat import Seat


def lacks_a_tick(game: Game, seats: Iterable[Seat]) -> bool:
    return getattr(game.sample, "tick", ...) is None and any(map(_answers_in_text, seats))


def warn_of_no_tick(game: Game) -> None:
    tick = game.sample.suggested_parameters().get("tick", 0.01)
    warn(
        f"{game.name} has no tick, so amounts are continuous, and an agent that answers in text "
        f"is exact only if it writes nine digits. Give the smallest step, as in --set tick={tick:g}"
    )


def _answers_in_text(seat: Seat) -> bool:
    """Operations pass their results on unrounded."""
    from stridelab.agents.operations.toolkit_design import OperatingDesign

    designs = (DESIGNS.find(name) for name in designs_in(dict(seat)))
    return bool(seat.model) and not any(issubclass(each, OperatingDesign) for each in designs)

"""Random play through a game's rules, with no agents."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from stridelab.core.chance import Chance
from stridelab.core.decision import Move
from stridelab.core.rules import Rules
from stridelab.core.stepper import Stepper

MAX_STEPS = 20_000
MOMENTS_EXAMINED = 30
"""The costlier checks look at this many moments from the start of each trial."""


class BreachError(Exception):
    """The game broke its contract. The message says where."""


@dataclass(frozen=True)
class Moment:
    state: Any
    moves: dict[str, Move]
    """What is played next; empty at the end."""


def walk(instance: Rules[Any], chance: Chance, *, by_default: bool = False) -> Iterator[Moment]:
    """Each state of one trial, played with random legal moves or else with default moves."""
    rng = chance.stream("contract")
    stepper = Stepper(instance, chance)
    for _ in range(MAX_STEPS):
        moves = {
            seat: Move(
                action=instance.default_action(stepper.state, seat)
                if by_default
                else stepper.view(seat).space.sample(rng)
            )
            for seat in stepper.movers
        }
        yield Moment(stepper.state, moves)
        if not moves:
            return
        stepper.play(moves)
    raise BreachError(f"a trial was still going after {MAX_STEPS} steps")


def require(condition: object, breach: str) -> None:
    if not condition:
        raise BreachError(breach)

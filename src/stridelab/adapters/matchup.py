"""A game with the seats that its caller plays, and an opponent in each of the others."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, TypeAlias

from stridelab.adapters.wording import TASKS, Playing, describe_opponents
from stridelab.agents.base.design import DESIGNS, Design
from stridelab.api.deciding import Agent
from stridelab.api.problems import GameChoice, as_game
from stridelab.core.chance import Chance
from stridelab.core.game import Game
from stridelab.core.records import Seat
from stridelab.core.rules import Rules
from stridelab.core.yardstick import Yardstick
from stridelab.errors import InputError, unknown_name
from stridelab.runs.opponents import known_policies
from stridelab.runs.scoring import Scorer
from stridelab.runs.seating import SeatSpec, seat_game, stated_seats, with_seats
from stridelab.runs.ticks import with_tick

Opponent: TypeAlias = str | Agent | type[Design] | Mapping[str, Any] | None

LEARNER = Seat(agent="human")
"""Whoever the caller is, its policy is not known."""
SELF = "self"


@dataclass(frozen=True, eq=False)
class Matchup:
    game: Game
    seats: Mapping[str, Seat]
    task: Playing = field(default=TASKS["play"])
    is_scored: bool = True
    """False spares solving the game, where only payoffs are wanted."""

    @cached_property
    def learners(self) -> tuple[str, ...]:
        return tuple(role for role, seat in self.seats.items() if seat.agent == LEARNER.agent)

    def scorer(self, chance: Chance) -> Scorer:
        instance = self.game.instance(chance.seed, chance.trial)
        # A slow policy holds beliefs, which must not pass from one episode to the next.
        if instance is self.game.sample and all(p.is_quick for p in self._usual.policies.values()):
            return self._usual.afresh()
        return self._scorer_of(instance)

    def opponents_in_words(self, instance: Rules[Any]) -> str:
        return self._usual_words if instance is self._usual.instance else self._words_for(instance)

    @cached_property
    def _usual(self) -> Scorer:
        return self._scorer_of(self.game.sample)

    @cached_property
    def _usual_words(self) -> str:
        return self._words_for(self._usual.instance)

    def _scorer_of(self, instance: Rules[Any]) -> Scorer:
        seated = instance.among(self.seats)
        return Scorer(seated, self.seats) if self.is_scored else _NoScorer(seated, {})

    def _words_for(self, instance: Rules[Any]) -> str:
        # The rules themselves tell of a rival that comes with the game.
        own = _own_rivals(self.game)
        told = {
            role: seat
            for role, seat in self.seats.items()
            if role not in self.learners and own.get(role) != seat.agent
        }
        return describe_opponents(instance, told, known_policies(told, {}, ()))


class _NoScorer(Scorer):
    def yardstick(self, seat: str) -> Yardstick:
        return Yardstick("none")


def in_text(game: GameChoice, seat: str | None, opponent: Opponent, task: str) -> Matchup:
    """The matchup for a language model, whose amounts have the tick that they have in a run."""
    if task not in TASKS:
        raise InputError(unknown_name("task", task, TASKS))
    chosen = as_game(game)
    if not (chosen is game or chosen.instances or chosen.parameters):
        chosen = _with_defaults(chosen.rules)
    make = _in_text if isinstance(opponent, Hashable) else _in_text.__wrapped__
    return make(chosen, seat, opponent, task)


@lru_cache(maxsize=16)
def _with_defaults(rules: type[Rules[Any]]) -> Game:
    return Game(rules, {})


@lru_cache(maxsize=16)
def _in_text(game: Game, seat: str | None, opponent: Opponent, task: str) -> Matchup:
    """Seating and describing the opponents take longer than a whole episode of a small game."""
    game, seats = seated(game, seat, opponent)
    return Matchup(with_tick(game), seats, TASKS[task])


def seated(game: Game, seat: str | None, opponent: Opponent) -> tuple[Game, dict[str, Seat]]:
    """Fill the seats. With no `opponent`, a game's own rivals stay and the rest are `reference`."""
    from stridelab.api.running import OwnObjects  # It loads the reports, which play does not need.

    game = with_seats(game, [seat] if seat else [])
    if opponent == SELF and seat:
        raise InputError(f"with the opponent {SELF} you play every seat, so leave out seat")
    learners = open_seats(game) if opponent == SELF else [seat or open_seats(game)[0]]
    specs: dict[str, SeatSpec] = dict.fromkeys(learners, LEARNER.agent)
    spec = None if opponent == SELF else OwnObjects().as_data(opponent)
    for role in game.seats:
        if role not in specs and (spec is not None or role not in _own_rivals(game)):
            specs[role] = spec or "reference"
    try:
        game, seats = seat_game(game, {}, specs, Path())
    except InputError as error:
        hint = f"; give another opponent, such as random, or {SELF}" if opponent is None else ""
        raise InputError(f"{error}{hint}") from None
    for role, filled in seats.items():
        if role not in learners and not _is_program(filled.agent):
            raise InputError(
                f"an opponent must play by itself, but {filled.agent} needs a model or a person; "
                f"use the opponent {SELF} to play every seat"
            )
    return game, seats


def open_seats(game: Game) -> list[str]:
    """The seats that the game does not fill with a rival of its own, or failing that all."""
    return [role for role in game.seats if role not in _own_rivals(game)] or list(game.seats)


def _own_rivals(game: Game) -> dict[str, str]:
    stated = {role: seat.get("agent") for role, seat in stated_seats(game.sample).items()}
    return {role: str(agent) for role, agent in stated.items() if _is_program(agent)}


def _is_program(agent: object) -> bool:
    return isinstance(agent, str) and agent != LEARNER.agent and not DESIGNS.find(agent).uses_model

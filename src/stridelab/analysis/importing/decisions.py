"""Decisions that were made elsewhere, in the one form that every reader of them produces."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from stridelab.core.errors import InputError, unknown_name
from stridelab.core.game import Game
from stridelab.core.values import digest
from stridelab.games import GAMES, make_game
from stridelab.games.trust.study import Study
from stridelab.personas.persona import Persona, plain_label
from stridelab.runs.experiment import MAX_CELLS


@dataclass(frozen=True)
class Answer:
    place: str
    value: float | str | None
    """None if no single amount or choice can be read. The game checks that a value is legal."""
    text: str = ""
    """What was written."""
    fault: str = "no answer was given"
    """Why there is no value."""
    reasoning: str = ""


@dataclass
class Sitting:
    """One trial's worth of answers."""

    place: str
    game: Game
    people: dict[str, Persona]
    """By seat."""
    answers: dict[tuple[str, int], Answer] = field(default_factory=dict)
    """By seat and round, counted from 0."""
    treatment: str = ""
    """The user's own label."""
    by_model: bool = False


def study_games() -> dict[str, type[Study[Any]]]:
    return {name: rules for name, rules in GAMES.all().items() if issubclass(rules, Study)}


class Games:
    """Builds each game once. What the user states overrides what a file says."""

    def __init__(self, name: str | None, parameters: Mapping[str, Any]) -> None:
        self.known = study_games()
        self.name = None if name is None else self.checked(name)
        self.parameters = parameters
        self._built: dict[str, Game] = {}

    def checked(self, name: str) -> str:
        spelled = "-".join(plain_label(name).replace("_", " ").split()).removesuffix("-game")
        if spelled not in self.known:
            raise InputError(unknown_name("trust game", name, self.known))
        return spelled

    def get(self, name: str, parameters: Mapping[str, Any]) -> Game:
        """Equal conditions give the same object, however their parameters were spelled."""
        key = digest([name, parameters])
        if key not in self._built:
            if len(self._built) >= 2 * MAX_CELLS:
                raise InputError(f"more than {MAX_CELLS:,} different conditions")
            given = make_game(name, {**parameters, **self.parameters})
            game = Game(given.rules, given.sample.model_dump(mode="json", exclude_defaults=True))
            self._built[key] = self._built.setdefault(digest([name, game.parameters, 0]), game)
        return self._built[key]

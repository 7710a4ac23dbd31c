"""The games that can be imported, and one `Game` for each experimental condition."""

from collections.abc import Mapping
from typing import Any

from stridelab.core.errors import InputError, located, unknown_name
from stridelab.core.game import Game
from stridelab.core.recorded import RecordedTrial
from stridelab.core.values import digest
from stridelab.games import GAMES, make_game
from stridelab.personas.persona import plain_label
from stridelab.runs.experiment import MAX_CELLS


class Conditions:
    """Builds each game once. The game and parameters that the user states override a file's."""

    def __init__(self, game: str | None, parameters: Mapping[str, Any]) -> None:
        self.rules = {name: rules for name, rules in GAMES.all().items() if rules.import_format}
        self.formats = {n: r.import_format for n, r in self.rules.items() if r.import_format}
        self.stated_game = None if game is None else self.game_named(game)
        self.stated_parameters = parameters
        self._built: dict[str, Game] = {}

    def game_named(self, name: str) -> str:
        """The importable game that `name` spells, whatever its case and spacing."""
        spelled = "-".join(plain_label(name).replace("_", " ").split()).removesuffix("-game")
        if spelled not in self.rules:
            raise InputError(unknown_name("game to import", name, self.rules))
        return spelled

    def game_of(self, trial: RecordedTrial) -> Game:
        """Equal conditions give the same object, however their parameters were spelled."""
        key = digest([trial.game, trial.parameters])
        if key not in self._built:
            if len(self._built) >= 2 * MAX_CELLS:
                raise InputError(f"more than {MAX_CELLS:,} different conditions")
            with located(trial.place):
                given = make_game(trial.game, {**trial.parameters, **self.stated_parameters})
            game = Game(given.rules, given.sample.model_dump(mode="json", exclude_defaults=True))
            self._built[key] = self._built.setdefault(digest([game.name, game.parameters, 0]), game)
        return self._built[key]

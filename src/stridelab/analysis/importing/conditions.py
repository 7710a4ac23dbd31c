"""The games that can be imported, each built once for every condition that the files hold."""

from collections.abc import Mapping
from typing import Any, Protocol, runtime_checkable

from stridelab.core.game import Game
from stridelab.errors import InputError, located, unknown_name
from stridelab.files.recorded import ImportFormat, RecordedTrial
from stridelab.games import GAMES, make_game
from stridelab.personas.persona import plain_label
from stridelab.runs.experiment import MAX_CELLS
from stridelab.values import digest


@runtime_checkable
class Importable(Protocol):
    import_format: ImportFormat
    """A class attribute: how `stridelab import` reads decisions that were made elsewhere."""


class Conditions:
    """Builds each game once. The game and parameters that the user states override a file's."""

    def __init__(self, game: str | None, parameters: Mapping[str, Any]) -> None:
        games: dict[str, object] = dict(GAMES.all())
        formats = {n: r.import_format for n, r in games.items() if isinstance(r, Importable)}
        self.rules = {name: GAMES.find(name) for name in formats}
        self.stated_game = stated = None if game is None else self.game_named(game)
        self.formats = {stated: formats[stated]} if stated else formats
        """Of the games that the files may hold."""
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

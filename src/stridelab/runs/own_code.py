"""The games and agents of a stored run that are not built in.

A run may come from anyone, so the paths that it records are only ever shown, never opened. Its
games and agents are found by name, among the files that the user has named in this process.
"""

import inspect
import shlex
from pathlib import Path
from typing import Any

from stridelab.agents.base.design import DESIGNS, designs_in
from stridelab.core.game import Game
from stridelab.errors import InputError, shorten, warn, with_flags
from stridelab.games import GAMES, RETIRED_GAMES
from stridelab.plugins import Registry, file_named, import_file
from stridelab.runs.experiment import Experiment

_LEFT_OUT = (
    "The stored moves, payoffs and scores are all here. What needs the game's code is left out: "
    "its own figures, ratings, replays, hidden information as a cause of loss, and any score "
    "that was not stored"
)


def load_plugin(path: str | Path) -> None:
    """Import your own Python file, so that stored runs find the games, agents and tools in it.

    A run never loads the files that it was made with. This runs the file's code.
    """
    if (found := file_named(str(path), Path())) is None:
        raise InputError(f"{path}: neither a .py file nor a folder from `stridelab new`")
    file, _ = found
    classes = [*GAMES.add_file(file), *DESIGNS.add_file(file)]
    if not classes and not inspect.getmembers(import_file(file), inspect.isfunction):
        raise InputError(f"{path}: defines no game, no agent and no tool")


def how_to_load(paths: tuple[str, ...]) -> str:
    flags = " ".join(f"--plugin {shlex.quote(shorten(path, 200))}" for path in paths[:5])
    return with_flags(
        f"If you trust that code, name your copy of it, as in {flags or '--plugin FILE.py'}, "
        "or in Python with stridelab.load_plugin(FILE)",
        "If you trust that code, start the app again with your copy of it as a plug-in",
    )


class RunCode(dict[str, Game]):
    """A stored run's games by cell id, each built when it is first asked for.

    Asking for one whose code is missing warns once, and raises an `InputError`.
    """

    def __init__(self, stored: Experiment) -> None:
        self._recorded = stored.plugins
        self._cells = {cell.id: cell for cell in stored.cells}
        self._names = _names_in(stored)
        self._faults: dict[str, str] = {}
        files = {registry.file_of(name) for registry, name in self._names}
        plugins = tuple(sorted(str(file) for file in files if file))
        self.experiment = stored.model_copy(update={"plugins": plugins})
        """The stored one, with the files that the user has named in place of those on record."""

    def __missing__(self, cell_id: str) -> Game:
        if cell_id not in self._faults:
            try:
                return self._game(cell_id)
            except InputError as error:
                self._faults[cell_id] = str(error)
                warn(f"{error}. {_LEFT_OUT}.")
        raise InputError(self._faults[cell_id])

    def notes(self) -> list[str]:
        """Which games are missing, and what is left out for that."""
        notes = []
        for name in dict.fromkeys(cell.game for cell in self._cells.values()):
            try:
                self._require(GAMES, name)
            except InputError as error:
                notes.append(f"{error}. {_LEFT_OUT}.")
        return notes

    def require_games(self) -> None:
        """Raise an `InputError` that names the remedy, unless every game can be built."""
        for cell_id in self._cells:
            self._game(cell_id)

    def require_all(self) -> None:
        """Like `require_games`, and every agent must be found too."""
        self.require_games()
        for registry, name in self._names:
            self._require(registry, name)

    def _game(self, cell_id: str) -> Game:
        if cell_id not in self:
            cell = self._cells[cell_id]
            self._require(GAMES, cell.game)
            self[cell_id] = self.experiment.game_of(cell)
        return self[cell_id]

    def _require(self, registry: Registry[Any], name: str) -> None:
        missing = f"The run's {registry.what} {shorten(name)!r}"
        if registry.get(name) is None:
            if name in RETIRED_GAMES:
                raise InputError(f"{missing} is retired, and cannot be played or replayed")
            origin = "is from a plug-in" if self._recorded else "is not built in or installed"
            raise InputError(f"{missing} {origin}. {how_to_load(self._recorded)}")
        if self._recorded and self._outside_sources() < len(self._recorded):
            raise InputError(
                f"{missing} may be from a plug-in that takes a built-in name. "
                f"{how_to_load(self._recorded)}"
            )

    def _outside_sources(self) -> int:
        """How many of the run's games and agents are not built in. Each has at most one file."""
        found = [registry.get(name) for registry, name in self._names]
        return sum(kind is None or not kind.__module__.startswith("stridelab.") for kind in found)


def _names_in(experiment: Experiment) -> list[tuple[Registry[Any], str]]:
    seats = (seat for cell in experiment.cells for seat in cell.seats.values())
    games = dict.fromkeys(cell.game for cell in experiment.cells)
    agents = dict.fromkeys(name for seat in seats for name in designs_in(dict(seat)))
    return [*((GAMES, name) for name in games), *((DESIGNS, name) for name in agents)]

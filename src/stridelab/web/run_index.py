"""The runs under the served folder, and what each was set up with.

Pages know a run by a key, and never by its path.
"""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from starlette.exceptions import HTTPException

from stridelab.core.records import Cell, Seat
from stridelab.errors import shorten
from stridelab.runs.database import FILE_NAME
from stridelab.runs.experiment import Experiment
from stridelab.runs.store import given_name
from stridelab.values import digest
from stridelab.web.rendering import shown

MAX_DEPTH = 3
MAX_VALUE_LENGTH = 60
MAX_LEVELS = 8
MAX_SEATS_LISTED = 4


@dataclass(frozen=True)
class ServedRun:
    key: str
    place: str
    """Where it is under the served folder."""
    folder: Path

    @property
    def name(self) -> str:
        return given_name(self.folder) or self.place

    @property
    def url(self) -> str:
        return f"/runs/{self.key}"


class RunIndex:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self._known: dict[str, ServedRun] = {}

    def add(self, folder: Path) -> ServedRun:
        place = folder.relative_to(self.root).as_posix()
        run = ServedRun(digest([place])[:12], self.root.name if place == "." else place, folder)
        self._known[run.key] = run
        return run

    def all(self) -> list[ServedRun]:
        """The most recently written first."""
        found = []
        for place, folders, files in os.walk(self.root):
            folder = Path(place)
            is_deep = len(folder.relative_to(self.root).parts) >= MAX_DEPTH
            folders[:] = [] if is_deep else [name for name in folders if name[0] != "."]
            if FILE_NAME in files and (folder / FILE_NAME).is_file():
                found.append(((folder / FILE_NAME).stat().st_mtime, self.add(folder)))
        return [run for _, run in sorted(found, key=lambda pair: -pair[0])]

    def find(self, key: str) -> ServedRun:
        if key not in self._known:
            self.all()
        if (run := self._known.get(key)) is None or not (run.folder / FILE_NAME).is_file():
            raise HTTPException(404, "There is no such run in the folder that is being served.")
        return run

    def without_paths(self, message: str) -> str:
        return message.replace(f"{self.root}{os.sep}", "").replace(str(self.root), self.root.name)


def settings_of(experiment: Experiment) -> dict[str, str]:
    """The game, its parameters, its seats and the seed. What varies has each of its values."""
    levels: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for cell in experiment.cells:
        for name, text in _settings(cell, is_suite=experiment.is_suite()):
            levels[name][text] = None
    settings = {name: _listed(list(texts)) for name, texts in levels.items()}
    return settings | {"seed": str(experiment.seed)}


def differences(experiments: Sequence[Experiment]) -> dict[str, list[str | None]]:
    """Each setting on which the runs disagree, with its value in each; None where it is not set."""
    settings = [settings_of(experiment) for experiment in experiments]
    rows = {name: [each.get(name) for each in settings] for own in settings for name in own}
    return {name: values for name, values in rows.items() if len(set(values)) > 1}


def _settings(cell: Cell, *, is_suite: bool) -> Iterator[tuple[str, str]]:
    if is_suite:
        yield "suite", str(cell.factors["suite"])
        yield f"{cell.factors['role']}s", _player(cell.seats[cell.studied[0]])
        return
    yield "game", cell.game
    yield from ((name, _brief(value)) for name, value in cell.parameters.items())
    for role, seat in cell.seats.items():
        yield f"{role} seat" if len(cell.seats) <= MAX_SEATS_LISTED else "seats", _player(seat)


def _player(seat: Seat) -> str:
    named = {"agent", "model", "options", "base_url"}
    more = {**seat.options, **seat.model_dump(exclude=named, exclude_defaults=True)}
    return seat.label + (f" ({_brief(more)})" if more else "")


def _brief(value: object) -> str:
    """A long value is cut short, and ends in a mark that tells it from others."""
    text = "none" if value is None else " ".join(shown(value, 10).split())
    if len(text) <= MAX_VALUE_LENGTH:
        return text
    return f"{shorten(text, MAX_VALUE_LENGTH)} [{digest([value])[:4]}]"


def _listed(texts: list[str]) -> str:
    more = len(texts) - MAX_LEVELS
    return " | ".join(texts[:MAX_LEVELS]) + (f" and {more} more" if more > 0 else "")

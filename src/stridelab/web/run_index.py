"""The runs under the served folder. Pages know each by a key, and never by its path."""

import os
from dataclasses import dataclass
from pathlib import Path

from starlette.exceptions import HTTPException

from stridelab.runs.database import FILE_NAME
from stridelab.runs.naming import given_name
from stridelab.values import digest

MAX_DEPTH = 3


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

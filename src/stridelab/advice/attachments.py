"""Files that come with a request. The model sees how each begins, and a solver reads it whole."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from stridelab.errors import InputError
from stridelab.files.documents import read_bytes, read_text
from stridelab.files.grids import read_grids
from stridelab.files.paths import typed_path
from stridelab.tools.arguments import File

MAX_FILES = 20
CHARACTERS_SHOWN = 4000

_BINARY_TABLES = (".xlsx", ".xls", ".parquet", ".dta")
_ARRAYS = (".npy", ".npz", ".mat")


@dataclass(frozen=True)
class Upload:
    """A file's name and contents, for callers who have no path to give."""

    name: str
    data: bytes


@dataclass(frozen=True)
class Attachment:
    file: File
    text: str
    """Its contents, or as many as a model is shown."""
    is_whole: bool

    @property
    def name(self) -> str:
        return self.file.path.name

    def describe(self) -> str:
        return (
            f"The attached file {self.name} {'holds' if self.is_whole else 'begins'}:\n{self.text}"
        )

    def without_folder(self, message: str) -> str:
        """An error's `message` with the file's name in place of its path."""
        return message.replace(str(self.file.path), self.name)


@contextmanager
def attached(
    files: Sequence[str | Path | Upload], folder: Path | None
) -> Iterator[list[Attachment]]:
    """Paths start at `folder`. None refuses them, for a request that comes from a web page."""
    if len(files) > MAX_FILES:
        raise InputError(f"{len(files)} files are attached, and the limit is {MAX_FILES}")
    with TemporaryDirectory() as scratch:
        found: dict[str, Attachment] = {}
        for given in files:
            file = _located(given, folder, Path(scratch))
            if file.path.name in found:
                raise InputError(f"two attached files are named {file.path.name}")
            try:
                text = _text_of(file.path)
            except InputError as error:
                raise InputError(str(error).replace(f"{scratch}/", "")) from None
            is_whole = len(text) <= CHARACTERS_SHOWN and file.path.suffix.lower() not in _ARRAYS
            found[file.path.name] = Attachment(file, text[:CHARACTERS_SHOWN], is_whole)
        yield list(found.values())


def _located(given: str | Path | Upload, folder: Path | None, scratch: Path) -> File:
    if isinstance(given, Upload):
        name = re.sub(r"[^\w. -]", "_", Path(given.name).name)[-60:].lstrip(". ") or "upload"
        (scratch / name).write_bytes(given.data)
        return File(scratch / name, is_upload=True)
    if folder is None:
        raise InputError("attach the file itself here, not its path")
    return File(typed_path(given, folder))


def _text_of(path: Path) -> str:
    if path.suffix.lower() in _ARRAYS:
        return f"({len(read_bytes(path)):,} bytes of arrays)"
    if path.suffix.lower() not in _BINARY_TABLES:
        return read_text(path)
    rows = (cells for grid in read_grids(path) for _, cells in grid.lines[:CHARACTERS_SHOWN])
    return "\n".join(" | ".join(map(str, cells)) for cells in rows)

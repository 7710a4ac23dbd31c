"""Turns a reference to a game in another format into self-contained text."""

from pathlib import Path, PurePath

from stridelab.errors import located
from stridelab.files.documents import read_text
from stridelab.files.grids import TABLE_SUFFIXES
from stridelab.files.paths import typed_path

GAMBIT_SUFFIXES = (".efg", ".nfg")
OPENSPIEL = "openspiel:"


def is_imported(reference: str) -> bool:
    suffix = PurePath(reference).suffix.lower()
    return reference.startswith(OPENSPIEL) or suffix in (*GAMBIT_SUFFIXES, *TABLE_SUFFIXES)


def read_game(reference: str, folder: Path) -> str:
    """The game in one of Gambit's formats. Paths start at `folder`."""
    from stridelab.formats import gambit, matrix, openspiel

    if reference.startswith(OPENSPIEL):
        with located(reference):
            return openspiel.as_efg(reference.removeprefix(OPENSPIEL))
    path = typed_path(reference, folder)
    text = read_text(path) if path.suffix.lower() in GAMBIT_SUFFIXES else matrix.as_nfg(path)
    with located(path):
        gambit.parse(text)
    return text

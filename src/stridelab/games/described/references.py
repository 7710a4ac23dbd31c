"""The references that name a described game, such as the path of a rules file."""

from pathlib import Path, PurePath

from stridelab.files.documents import read_text
from stridelab.files.paths import typed_path
from stridelab.games.described.formats.importing import OPENSPIEL, is_imported, read_game

SUFFIX = ".rules.py"
TEXT = "rules"
"""The parameter that holds a described game's own text, so that a stored run needs no file."""


def is_described(reference: str) -> bool:
    return reference.strip().casefold().endswith(SUFFIX) or is_imported(reference)


def name_of(reference: str) -> str:
    """A game's name is that of its file, wherever the file is kept."""
    return reference if reference.startswith(OPENSPIEL) else PurePath(reference.strip()).name


def read_source(reference: str, folder: Path) -> str:
    if is_imported(reference):
        return read_game(reference, folder)
    return read_text(typed_path(reference.strip(), folder))

"""The references that name a described game, such as the path of a rules file."""

from functools import cache
from pathlib import Path, PurePath

from stridelab.files.documents import read_text
from stridelab.files.grids import TABLE_SUFFIXES
from stridelab.files.paths import typed_path
from stridelab.formats.importing import (
    GAMBIT_SUFFIXES,
    OPENSPIEL,
    is_imported,
    read_game,
)

SUFFIX = ".rules.py"
FILE_SUFFIXES = (".py", *GAMBIT_SUFFIXES, *TABLE_SUFFIXES)
LIBRARY = Path(__file__).parents[1] / "library"
EXAMPLES = Path(__file__).with_name("examples")
OWN_RULES = "rules-file"
TEXT = "rules"
"""The parameter that holds a described game's own text, so that a stored run needs no file."""


def is_game_source(reference: str) -> bool:
    return reference.strip().casefold().endswith(SUFFIX) or is_imported(reference)


def name_of(reference: str) -> str:
    """A game's name is that of its file, wherever the file is kept."""
    return reference if reference.startswith(OPENSPIEL) else PurePath(reference.strip()).name


def read_source(reference: str, folder: Path) -> str:
    if is_imported(reference):
        return read_game(reference, folder)
    return read_text(typed_path(reference.strip(), folder))


@cache
def game_names() -> tuple[str, ...]:
    """Those that need no file."""
    return (*sorted(p.name.removesuffix(SUFFIX) for p in LIBRARY.glob(f"*{SUFFIX}")), OWN_RULES)


def starter_text() -> str:
    """A small game to begin one's own from."""
    return read_text(EXAMPLES / f"starter{SUFFIX}")

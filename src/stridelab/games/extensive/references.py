"""The names and paths that stand for a game in extensive form, and the reading of them."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Any

from stridelab.errors import InputError, located
from stridelab.files.documents import read_text
from stridelab.files.grids import TABLE_SUFFIXES
from stridelab.files.paths import typed_path

if TYPE_CHECKING:
    from stridelab.formats.imported import ImportedGame

SUFFIX = ".rules.py"
GAMBIT_SUFFIXES = (".efg", ".nfg")
FILE_SUFFIXES = (".py", *GAMBIT_SUFFIXES, *TABLE_SUFFIXES)
LIBRARY = Path(__file__).parents[1] / "library"
EXAMPLES = Path(__file__).with_name("examples")
OPENSPIEL = "openspiel:"
OWN_RULES = "rules-file"
TEXT = "rules"
"""The parameter that holds a game's own text, so that a stored run needs no file."""


def is_game_source(reference: str) -> bool:
    """Whether it is a rules file, a Gambit file, a payoff table or a game of OpenSpiel."""
    suffixes = (SUFFIX, *GAMBIT_SUFFIXES, *TABLE_SUFFIXES)
    return reference.startswith(OPENSPIEL) or reference.strip().casefold().endswith(suffixes)


def name_of(reference: str) -> str:
    """A game's name is that of its file, wherever the file is kept."""
    return reference if reference.startswith(OPENSPIEL) else PurePath(reference.strip()).name


def with_source(
    reference: str, parameters: Mapping[str, Any], folder: Path | None
) -> Mapping[str, Any]:
    """`parameters` with the game that `reference` names, if it is a file or a game of OpenSpiel."""
    text = parameters.get(TEXT)
    if text is None and not is_game_source(reference):
        return parameters
    from stridelab.formats import tables

    is_typed = isinstance(text, str) and tables.is_typed_table(text)
    is_table = is_typed or (text is None and reference.strip().lower().endswith(TABLE_SUFFIXES))
    settings = {k: v for k, v in parameters.items() if is_table and k in tables.SETTINGS}
    others = {key: value for key, value in parameters.items() if key not in settings}
    if text is None and folder is None:
        raise InputError(f"give the text itself here, as the parameter {TEXT!r}, not a path")
    if text is None and folder is not None:
        return {**others, TEXT: read_source(reference, folder, settings)}
    # A typed table is stored as it is, so its settings become lines of it.
    lines = (f"{key}={value}" for key, value in settings.items())
    return {**others, TEXT: "\n".join([str(text), *lines])} if settings else parameters


def read_source(
    reference: str, folder: Path, settings: Mapping[str, Any] | None = None
) -> "str | ImportedGame":
    """The value of the parameter `rules`: a rules file's text, or a game in another format.

    `settings` say how to read a payoff table.
    """
    # These bring in the solvers, which most commands do without.
    from stridelab.formats import gambit, openspiel, tables

    if reference.startswith(OPENSPIEL):
        with located(reference):
            return openspiel.read_openspiel(reference.removeprefix(OPENSPIEL))
    path = typed_path(reference.strip(), folder)
    if path.suffix.lower() in TABLE_SUFFIXES:
        return tables.read_table(path, settings)
    text = read_text(path)
    if path.suffix.lower() in GAMBIT_SUFFIXES:
        with located(path):
            return gambit.read_gambit(text)
    return text


@cache
def game_names() -> tuple[str, ...]:
    """Those that need no file."""
    return (*sorted(p.name.removesuffix(SUFFIX) for p in LIBRARY.glob(f"*{SUFFIX}")), OWN_RULES)


def starter_text() -> str:
    """A small game to begin one's own from."""
    return (EXAMPLES / f"starter{SUFFIX}").read_text("utf-8")

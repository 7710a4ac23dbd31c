"""The games, one folder a family. A folder's `__init__` exports its `Rules` classes."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from stridelab.core.errors import InputError, located
from stridelab.core.game import Game
from stridelab.core.rules import Rules
from stridelab.files.documents import DOCUMENT_SUFFIXES, read_document
from stridelab.files.paths import typed_path
from stridelab.files.references import with_files_read
from stridelab.games.described.references import (
    OWN_RULES,
    SUFFIX,
    TEXT,
    game_names,
    is_described,
    name_of,
    read_source,
    starter_text,
)
from stridelab.games.described.rules_format import RULES_FORMAT
from stridelab.plugins import Registry

__all__ = [
    "GAMES",
    "OWN_RULES",
    "RULES_FORMAT",
    "game_from_text",
    "is_described",
    "make_game",
    "rules_of",
    "starter_file",
]

_RESERVED = """
    auction auction-first-price auction-second-price bargaining bargaining-multi bargaining-private
    connect dictator lottery-gamble lottery-people map-trust mdp mdp-unknown planning repeated-trust
    risky-dictator tic-tac-toe tool-use trust trust-society vcg
"""


class _Games(Registry[Rules[Any]]):
    """Also finds described games. They are imported on demand, as they bring in the solvers."""

    def find(self, reference: str, folder: Path | None = Path()) -> type[Rules[Any]]:
        if is_described(reference):
            from stridelab.games.described.rules import awaiting_text

            return awaiting_text(name_of(reference))
        self._add_described({reference.strip().casefold()})
        return super().find(reference, folder)

    def all(self) -> dict[str, type[Rules[Any]]]:
        self._add_described(game_names())
        return super().all()

    def add(self, plugin: type[Rules[Any]]) -> None:
        # A class that was made from a text is made again from the game's parameters.
        if not plugin.__module__.startswith(f"{__name__}.described."):
            super().add(plugin)

    def _add_described(self, names: Collection[str]) -> None:
        for name in (name for name in game_names() if name in names):
            from stridelab.games.described.catalogue import named_game

            super().add(named_game(name))


GAMES = _Games("game", Rules, __name__, reserved=_RESERVED)  # type: ignore[type-abstract]


def make_game(
    reference: str,
    parameters: Mapping[str, Any],
    *,
    source: str | Path | None = None,
    folder: Path | None = Path(),
) -> Game:
    """The game with the parameters in `source`, overridden by `parameters`.

    Paths start at `folder`; None refuses them all, for input that comes from a web page.
    """
    rules = GAMES.find(reference, folder)
    if is_described(reference) and TEXT not in parameters:
        if folder is None:
            raise InputError(f"give the text itself here, as the parameter {TEXT!r}, not a path")
        parameters = {TEXT: read_source(reference, folder), **parameters}
    given = with_files_read(rules, parameters, folder)
    if source is None:
        return Game(rules, given)
    if folder is None:
        raise InputError("give the parameters themselves here, not a file's path")
    from_source = _read_instance(rules, str(source), folder)
    with located(source):
        return Game(rules, {**from_source, **given})


def game_from_text(text: str, name: str, parameters: Mapping[str, Any]) -> Game:
    """The game that a rules file, or a Gambit file, with this `text` describes."""
    reference = name if is_described(name) else f"{name}{SUFFIX}"
    return make_game(reference, {**parameters, TEXT: text}, folder=None)


def starter_file(name: str) -> tuple[Path, str]:
    """The path and text of a new rules file."""
    return Path(f"{name}{SUFFIX}"), starter_text()


def rules_of(reference: str, folder: Path | None = Path()) -> type[Rules[Any]]:
    """The rules with their parameters, for which a described game's file has to be read."""
    rules = GAMES.find(reference, folder)
    if not is_described(reference) or folder is None:
        return rules
    with located(rules.name):
        return rules.variant({TEXT: read_source(reference, folder)})


def _read_instance(rules: type[Rules[Any]], source: str, folder: Path) -> Mapping[str, Any]:
    if (parameters := rules.read_source(source, folder)) is not None:
        return parameters
    path = typed_path(source, folder)
    if path.suffix.lower() not in DOCUMENT_SUFFIXES:
        raise InputError(f"{source}: {rules.name} cannot read this kind of file; use JSON or YAML")
    document = read_document(path)
    if (named := document.pop("game", rules.name)) != rules.name:
        raise InputError(f"{path}: this is an instance of {named}, not of {rules.name}")
    return with_files_read(rules, document, path.parent)

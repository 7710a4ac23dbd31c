"""The games, one folder a family. A folder's `__init__` exports its `Rules` classes."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from stridelab.core.errors import InputError, located
from stridelab.core.game import Game
from stridelab.core.rules import Rules
from stridelab.files.documents import DOCUMENT_SUFFIXES, read_document
from stridelab.files.paths import typed_path
from stridelab.files.references import with_files_read
from stridelab.games.described.references import TEXT, is_described, name_of, read_source
from stridelab.plugins import Registry

_RESERVED = """
    auction auction-first-price auction-second-price bargaining bargaining-multi bargaining-private
    connect dictator lottery-gamble lottery-people map-trust mdp mdp-unknown planning repeated-trust
    risky-dictator tic-tac-toe tool-use trust trust-society vcg
"""


class _Games(Registry[Rules[Any]]):
    """Also finds described games. They are imported on demand, as they bring in the solvers."""

    def find(self, reference: str, folder: Path | None = Path()) -> type[Rules[Any]]:
        if not is_described(reference):
            return super().find(reference, folder)
        from stridelab.games.described.rules import awaiting_text

        return awaiting_text(name_of(reference))

    def add(self, plugin: type[Rules[Any]]) -> None:
        if not is_described(getattr(plugin, "name", "")):
            super().add(plugin)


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

"""Files that come with a request. What a file holds says which game it describes."""

import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stridelab.errors import InputError, located, shorten
from stridelab.files.documents import DOCUMENT_SUFFIXES, read_document
from stridelab.files.paths import typed_path
from stridelab.files.references import with_files_read
from stridelab.files.tables import read_table
from stridelab.games import GAMES
from stridelab.games.mdp.inputs.listing import COLUMNS
from stridelab.games.mdp.inputs.tables import read_listing

ISSUE_COLUMNS = ("issue", "buyer", "seller")
_ISSUE_ALIASES = {
    f"{side}_{word}": side for side in ISSUE_COLUMNS[1:] for word in ("weight", "value", "points")
}


@dataclass(frozen=True)
class Upload:
    """A file's name and contents, for callers who have no path to give."""

    name: str
    data: bytes


@dataclass(frozen=True, eq=False)
class Attachment:
    name: str
    game: str
    parameters: Mapping[str, Any]
    issues: tuple[str, ...] = ()
    """The names in a table of issues."""


def read_attachment(file: str | Path | Upload, folder: Path | None) -> Attachment:
    """Paths start at `folder`. None refuses them, for a request that comes from a web page."""
    if not isinstance(file, Upload):
        if folder is None:
            raise InputError("attach the file itself here, not its path")
        path = typed_path(file, folder)
        return _read(path, path.name, path.parent)
    suffix = Path(file.name).suffix
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, f"upload{suffix if suffix[1:].isalnum() and len(suffix) < 9 else ''}")
        path.write_bytes(file.data)
        try:
            return _read(path, shorten(file.name), None)
        except InputError as error:
            raise InputError(str(error).replace(str(path), shorten(file.name))) from None


def _read(path: Path, name: str, folder: Path | None) -> Attachment:
    if path.suffix.lower() in DOCUMENT_SUFFIXES:
        document = read_document(path)
        with located(path):
            game = document.pop("game", "mdp" if "transitions" in document else None)
            if not isinstance(game, str):
                raise InputError("say which game it describes, with a key such as game: bargaining")
            rules = GAMES.find(game, None)
            return Attachment(name, rules.name, with_files_read(rules, document, folder))
    if _columns_beside(path, "issue"):
        rows = read_table(path, ISSUE_COLUMNS, aliases=_ISSUE_ALIASES)
        weights = {f"{s}_weights": [row.number(s) for row in rows] for s in ISSUE_COLUMNS[1:]}
        return Attachment(name, "bargaining-multi", weights, tuple(r.text("issue") for r in rows))
    columns = _columns_beside(path, "action")
    if not columns:
        raise InputError(
            f"{path}: expected the columns {', '.join(COLUMNS)}, reward; or "
            f"{', '.join(ISSUE_COLUMNS)}; or an instance file in JSON or YAML"
        )
    shared = "reward" not in columns and any(name.startswith("reward_") for name in columns)
    listing = read_listing(path, shared=shared, name_file=False)
    return Attachment(name, "vcg" if shared else "mdp", {"transitions": listing})


def _columns_beside(path: Path, column: str) -> tuple[str, ...]:
    """All the columns of the table that has `column`, if the file holds one."""
    try:
        return read_table(path, [column])[0].columns
    except InputError as error:
        # Any other fault lies in a table that has the column, and is the one to report.
        if "found no header" not in str(error):
            raise
        return ()

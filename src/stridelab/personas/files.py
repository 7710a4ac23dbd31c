"""Users' own personas: the Agent Trust study's JSON, YAML, a table, or plain paragraphs."""

import re
from collections.abc import Mapping
from pathlib import Path

from stridelab.errors import InputError, located, warn
from stridelab.files.documents import (
    DOCUMENT_SUFFIXES,
    read_data,
    read_text,
)
from stridelab.files.grids import TABLE_SUFFIXES, column_name, read_grids
from stridelab.files.instances import numbered
from stridelab.files.tables import Columns, Row
from stridelab.personas.generator import Population
from stridelab.personas.persona import MAX_PERSONAS, Persona, plain_label
from stridelab.values import validated

PERSONA_SUFFIXES = (*DOCUMENT_SUFFIXES, *TABLE_SUFFIXES)

_TEXT_COLUMNS = ("text", "description", "prompt", "profile", "bio")
_PERSONA_COLUMN = re.compile(r"(.*_)?persona(_text|_description|_prompt)?")
_LEAST_WORDS = 4
"""A column whose texts all have fewer holds names or types, and not descriptions."""


def read_personas(path: Path) -> tuple[Persona, ...] | Population:
    """The people in a file, in its order, or the generator's settings if it holds those."""
    suffix = path.suffix.lower()
    if suffix in (".txt", ".md"):
        paragraphs = filter(str.strip, re.split(r"\n\s*\n", read_text(path)))
        return _people(path, numbered([" ".join(text.split()) for text in paragraphs], "persona"))
    if suffix not in DOCUMENT_SUFFIXES:
        return _people(path, {f"row {row.line}": _from_row(row) for row in _read_rows(path)})
    if isinstance(data := read_data(path), list):
        return _people(path, numbered(data, "persona"))
    if not isinstance(data, dict):
        raise InputError(f"{path}: expected ids with their descriptions, or a list of descriptions")
    if data.keys() & Population.model_fields.keys():
        with located(path):
            return validated(Population, data, what="setting")
    return _people(path, {f"id {key}": _with_id(key, entry) for key, entry in data.items()})


def _read_rows(path: Path) -> list[Row]:
    """The rows of a table, with the column that describes each person under the name `text`."""
    grids = read_grids(path)
    headers = (
        [column_name(cell) for cell in cells if len(str(cell).split()) < _LEAST_WORDS]
        for grid in grids
        for _, cells in grid.top
    )
    offered = (
        [n for n in names if n in _TEXT_COLUMNS or _PERSONA_COLUMN.fullmatch(n)]
        for names in headers
    )
    candidates = max(offered, key=len, default=[]) or ["text"]
    named = [name for name in candidates if _PERSONA_COLUMN.fullmatch(name)]
    best = ["persona"] if "persona" in named else named or candidates
    rows = Columns(["text"], ["id"], chosen={"text": best[0]}).rows(path, grids)
    if len(candidates) > 1:
        if len(best) > 1 or all(len(row.text("text").split()) < _LEAST_WORDS for row in rows):
            raise InputError(
                f"{path}: which of the columns {', '.join(candidates)} describes the person? Name "
                "that one `persona`, and no other"
            )
        warn(f"{path}: of the columns {', '.join(candidates)}, {best[0]} is taken as the persona")
    return rows


def _with_id(key: object, entry: object) -> object:
    return {"id": str(key), **(entry if isinstance(entry, dict) else {"text": entry})}


def _from_row(row: Row) -> object:
    others = (name for name in row.columns if name not in ("id", "text") and row.has(name))
    return {
        "text": row.text("text"),
        "id": row.text("id") if row.has("id") else "",
        "attributes": {name: plain_label(row.text(name)) for name in others},
    }


def _people(path: Path, entries: Mapping[str, object]) -> tuple[Persona, ...]:
    if not 0 < len(entries) <= MAX_PERSONAS:
        raise InputError(f"{path}: holds {len(entries):,} personas; give 1 to {MAX_PERSONAS:,}")
    people = []
    for place, entry in entries.items():
        with located(f"{path}: {place}"):
            people.append(validated(Persona, entry))
    return tuple(people)

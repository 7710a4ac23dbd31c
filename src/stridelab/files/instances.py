"""Reads a file of one instance, or of many."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from stridelab.errors import InputError, located, shorten
from stridelab.files.documents import parse_assignments, parse_json, read_data, read_text
from stridelab.files.tables import Row, read_table
from stridelab.text.numerals import readings

Listing: TypeAlias = dict[str, Any]
"""Instances by their places, such as `line 3`."""


def read_instances(path: Path, parameters: Sequence[str]) -> tuple[Listing, bool]:
    """The instances in a file, and whether it is a list of them rather than a single one."""
    suffix = path.suffix.lower()
    if suffix == ".jsonl":
        return _lines(path), True
    if suffix not in (".json", ".yaml", ".yml"):
        rows = read_table(path, (), parameters)
        return {f"row {row.line}": _values(row) for row in rows}, True
    data = read_data(path)
    return (numbered(data), True) if isinstance(data, list) else ({"": data}, False)


def lists_parameters(path: Path, parameters: Collection[str]) -> bool:
    """Whether `path` is a JSON Lines file of instances, and not the table of a single one."""
    if path.suffix.lower() != ".jsonl":
        return False
    first = next(iter(_lines(path).values()), None)
    return isinstance(first, dict) and first.keys() <= {"game", *parameters}


def numbered(entries: Sequence[Any], noun: str = "instance") -> Listing:
    return {f"{noun} {number}": entry for number, entry in enumerate(entries, start=1)}


def as_keys(instance: object) -> dict[str, Any]:
    if not isinstance(instance, dict):
        found = "nothing" if instance is None else shorten(repr(instance))
        raise InputError(f"expected keys with values, but found {found}")
    return {str(key): value for key, value in instance.items()}


def _lines(path: Path) -> Listing:
    listing = {}
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        if line.strip():
            with located(path), located(f"line {number}"):
                listing[f"line {number}"] = parse_json(line)
    return listing


def _values(row: Row) -> dict[str, Any]:
    """An empty cell leaves its parameter open. What is no number is read as `--set` reads it."""
    values: dict[str, Any] = {}
    for column in filter(row.has, row.columns):
        if readings(row.text(column)):
            number = row.number(column)
            values[column] = int(number) if number.is_integer() else number
        else:
            with located(row.place):
                values |= parse_assignments([f"{column}={row.text(column)}"])
    return values

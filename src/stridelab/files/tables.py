"""The one reader of users' tables: CSV, TSV, xlsx and JSON Lines, as people really save them."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from itertools import islice
from pathlib import Path

from stridelab.core.errors import InputError, located, shorten
from stridelab.core.numerals import decimal_marks, readings
from stridelab.files.documents import parse_json, read_text
from stridelab.files.grids import (
    MAX_CELLS,
    MAX_COLUMNS,
    MAX_ROWS,
    Cell,
    Grid,
    Line,
    as_cell,
    sheet_grids,
    text_grids,
)

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
JSON_LINES_SUFFIXES = (".jsonl", ".ndjson")
_UNREADABLE_SUFFIXES = (".xls", ".ods", ".numbers")
_TEXT_SUFFIXES = (".csv", ".tsv", ".tab", ".txt")
TABLE_SUFFIXES = (*_TEXT_SUFFIXES, *WORKBOOK_SUFFIXES, *JSON_LINES_SUFFIXES, *_UNREADABLE_SUFFIXES)
"""With those that cannot be read, so that they reach the message that says how to save them."""
MAX_ROWS_ABOVE_HEADER = 50

_FLAGS = {
    **dict.fromkeys(("true", "t", "yes", "y", "x", "1", "1.0"), True),
    **dict.fromkeys(("false", "f", "no", "n", "", "0", "0.0"), False),
}
_TOTALS = ("total", "totals", "grand_total", "sum")
_UNMISTAKABLE = re.compile(r"-?(?:[0-9]{1,15}|0\.[0-9]+|[0-9]{1,15}\.(?:[0-9]{1,2}|[0-9]{4,}))")


@dataclass
class _Sheet:
    """What the rows of one table share."""

    place: str
    positions: dict[str, int]
    lines: list[Line]
    separator: str
    _marks: dict[str, set[str]] = field(default_factory=dict)

    def decimal_marks(self, column: str) -> set[str]:
        """The marks that this column uses or, if it does not show, that the others do."""
        if not self._marks:
            for name, index in self.positions.items():
                cells = (cells[index] for _, cells in self.lines if index < len(cells))
                self._marks[name] = decimal_marks(c for c in cells if isinstance(c, str))
        return self._marks[column] or set().union(*self._marks.values())


@dataclass(frozen=True, slots=True)
class Row:
    """One row of data. Each reader raises an `InputError` that names file, row and column."""

    line: int
    """The row's number as an editor or spreadsheet shows it."""
    _cells: list[Cell]
    _sheet: _Sheet = field(repr=False)

    @property
    def columns(self) -> tuple[str, ...]:
        """All of the table's columns, asked for or not, in `lower_case`."""
        return tuple(self._sheet.positions)

    @property
    def place(self) -> str:
        return f"{self._sheet.place}: row {self.line}"

    def has(self, column: str) -> bool:
        """Whether the column exists and this row has a value in it."""
        return self._cell(column) != ""

    def text(self, column: str) -> str:
        cell = self._filled(column)
        if isinstance(cell, float):
            return repr(cell).removesuffix(".0")
        return cell if isinstance(cell, str) else str(cell).lower()

    def number(self, column: str) -> float:
        """A finite number. `1,234` and `1.234` are read as the table's other numbers show."""
        cell = self._filled(column)
        if isinstance(cell, float) and math.isfinite(cell):
            return cell
        text = str(cell)
        if _UNMISTAKABLE.fullmatch(text):
            return float(text)
        found = readings(text)
        if not found:
            raise self.fault(column, f"expected a finite number, but found {shorten(repr(text))}")
        if len(set(found.values())) == 1:
            return next(iter(found.values()))
        marks = self._sheet.decimal_marks(column)
        # Semicolons are the mark of places where a point groups thousands.
        if not marks and "." in text and self._sheet.separator != ";":
            return found["."]
        if len(marks) != 1:
            small, large = sorted(found.values(), key=abs)
            raise self.fault(
                column,
                f"{text} could be {small:.12g} or {large:.12g}; write it without a thousands "
                "separator, or with a fourth decimal",
            )
        return found[next(iter(marks))]

    def integer(self, column: str) -> int:
        number = self.number(column)
        if not number.is_integer():
            raise self.fault(column, f"expected a whole number, but found {self.text(column)}")
        return int(number)

    def flag(self, column: str) -> bool:
        """Yes or no. An empty cell, or no such column, is no."""
        word = self.text(column) if self.has(column) else ""
        if word.casefold() not in _FLAGS:
            raise self.fault(column, f"expected true or false, but found {shorten(repr(word))}")
        return _FLAGS[word.casefold()]

    def fault(self, column: str, problem: str) -> InputError:
        """The error to raise for a value that the caller finds wrong."""
        return InputError(f"{self.place}, column {column}: {problem}")

    def _cell(self, column: str) -> Cell:
        index = self._sheet.positions.get(column, MAX_COLUMNS)
        return self._cells[index] if index < len(self._cells) else ""

    def _filled(self, column: str) -> Cell:
        if (cell := self._cell(column)) == "":
            raise self.fault(column, "the cell is empty")
        return cell


def read_table(
    path: Path,
    required: Sequence[str],
    optional: Sequence[str] = (),
    aliases: Mapping[str, str] | None = None,
) -> list[Row]:
    """The rows, at least one, below the first header that has all the `required` columns.

    Column names are given in `lower_case`, and match whatever the case, spacing and order in
    the file. `aliases` maps other names to them. Further columns are allowed, unless one looks
    like a misspelling of an `optional` column, which would otherwise be lost in silence.
    """
    wanted = _Wanted(required, optional, aliases or {})
    grid, (number, header) = _find_header(path, read_grids(path), wanted)
    with located(f"{grid.place}: row {number}"):
        positions = wanted.positions(header)
    sheet = _Sheet(grid.place, positions, list(grid.lines), grid.separator)
    with located(grid.place):
        _check_rows(sheet, number)
    return [Row(line, cells, sheet) for line, cells in sheet.lines]


def as_rows(grid: Grid, columns: Sequence[str], lines: list[Line]) -> list[Row]:
    """`lines` under the caller's own distinct column names."""
    positions = {name: index for index, name in enumerate(columns)}
    sheet = _Sheet(grid.place, positions, lines, grid.separator)
    return [Row(line, cells, sheet) for line, cells in lines]


def column_name(heading: object) -> str:
    """`Next State`, `next-state` and `nextState` are all `next_state`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(heading)[:200])
    return "_".join(re.findall(r"[^\W_]+", spaced.casefold()))


@dataclass(frozen=True)
class _Wanted:
    required: Sequence[str]
    optional: Sequence[str]
    aliases: Mapping[str, str]

    def names(self, header: Sequence[Cell]) -> list[str]:
        known = {**{name: name for name in (*self.required, *self.optional)}, **self.aliases}
        squeezed = {name.replace("_", ""): meant for name, meant in known.items()}
        names = []
        for heading in header:
            name = column_name(heading)
            without_unit = column_name(re.split(r"[(\[]", str(heading))[0])
            matches = (squeezed.get(form.replace("_", "")) for form in (name, without_unit))
            names.append(next(filter(None, matches), name))
        return names

    def missing(self, header: Sequence[Cell]) -> list[str]:
        names = self.names(header)
        return [name for name in self.required if name not in names]

    def positions(self, header: Sequence[Cell]) -> dict[str, int]:
        names, known = self.names(header), {*self.required, *self.optional}
        absent = [name for name in self.optional if name not in names]
        positions: dict[str, int] = {}
        for index, name in enumerate(names):
            if name in positions and name in known:
                raise InputError(f"columns {positions[name] + 1} and {index + 1} are both {name}")
            if name not in known and (near := get_close_matches(name, absent, 1, cutoff=0.85)):
                raise InputError(f"unknown column {header[index]!r}; did you mean {near[0]!r}?")
            if name:
                positions.setdefault(name, index)
        return positions


def read_grids(path: Path) -> list[Grid]:
    """Each way to see the file as rows, for a table whose headings are not known beforehand."""
    suffix = path.suffix.lower()
    if suffix in _UNREADABLE_SUFFIXES:
        raise InputError(f"{path}: {suffix} files cannot be read; save it as xlsx or CSV")
    if suffix in WORKBOOK_SUFFIXES:
        return sheet_grids(path)
    if suffix in JSON_LINES_SUFFIXES:
        return [Grid(str(path), _json_lines(path))]
    return text_grids(path)


def _json_lines(path: Path) -> Iterator[Line]:
    """A header of every key that appears, then a row for each object."""
    records: dict[int, dict[str, Cell]] = {}
    keys: dict[str, None] = {}
    for number, text in enumerate(read_text(path).split("\n", MAX_ROWS), start=1):
        if not text.strip() or text.startswith("```"):
            continue
        with located(f"{path}: row {number}"):
            record = parse_json(text) if number <= MAX_ROWS else {}
            if not isinstance(record, dict):
                raise InputError("expected one JSON object on each line")
            records[number] = {column_name(key): as_cell(value) for key, value in record.items()}
            if len(records[number]) < len(record):
                raise InputError("two keys differ only in case or spacing")
            keys |= dict.fromkeys(records[number])
            if number > MAX_ROWS or len(keys) > MAX_COLUMNS or len(keys) * number > MAX_CELLS:
                raise InputError(
                    f"more than {MAX_ROWS:,} rows, {MAX_COLUMNS:,} keys or {MAX_CELLS:,} cells"
                )
    if records:
        yield min(records), list(keys)
    for number, cells in records.items():
        yield number, [cells.get(key, "") for key in keys]


def _find_header(path: Path, grids: list[Grid], wanted: _Wanted) -> tuple[Grid, Line]:
    found: list[tuple[Grid, Line]] = []
    others: list[tuple[Grid, Line]] = []
    for grid in grids:
        for line in islice(grid.lines, MAX_ROWS_ABOVE_HEADER + 1):
            if not wanted.missing(line[1]):
                found.append((grid, line))
                break
            others.append((grid, line))
        if found and grid.separator and len(found[-1][1][1]) > 1:
            return found[-1]
    if len({grid.place for grid, _ in found}) > 1:
        sheets = " and ".join(grid.place.removeprefix(f"{path}, ") for grid, _ in found)
        raise InputError(f"{path}: {sheets} each hold such a table; keep one, or hide the others")
    if found:
        return found[0]
    if not others:
        raise InputError(f"{path}: the file is empty")
    grid, (number, cells) = min(others, key=lambda other: len(wanted.missing(other[1][1])))
    missing = wanted.missing(cells)
    if len(missing) == len(wanted.required):
        raise InputError(f"{path}: found no header with the columns {', '.join(missing)}")
    seen = shorten(", ".join(str(cell) for cell in cells if cell != ""), 200)
    raise InputError(
        f"{grid.place}: row {number}: the header lacks {', '.join(missing)}; it has {seen}"
    )


def _check_rows(sheet: _Sheet, header_number: int) -> None:
    if not sheet.lines:
        raise InputError(f"there are no rows below the header in row {header_number}")
    width = max(sheet.positions.values()) + 1
    for number, cells in sheet.lines if sheet.separator else ():
        if len(cells) > width and any(cells[width:]):
            raise InputError(
                f"row {number}: more values than the header has columns; put quotes around a "
                f"value that holds {sheet.separator!r}"
            )
    number, last = sheet.lines[-1]
    label = next((cell for cell in last if cell != ""), "")
    if column_name(label) in _TOTALS and not any(label in cells for _, cells in sheet.lines[:-1]):
        raise InputError(f"row {number}: this looks like a row of totals; remove it")

"""The one reader of users' tables, as people really save them."""

import math
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import TypeVar

from stridelab.errors import InputError, located, shorten, warn
from stridelab.files.grids import MAX_COLUMNS, Cell, Grid, Line, column_name, read_grids
from stridelab.text.numerals import DECIMAL_COMMA_CURRENCY, decimal_marks, readings

T = TypeVar("T")

_FLAGS = {
    **dict.fromkeys(("true", "t", "yes", "y", "x", "1", "1.0"), True),
    **dict.fromkeys(("false", "f", "no", "n", "", "0", "0.0"), False),
}
_SUMMARY = re.compile(
    "(.*_)?(sub_?)?totals?|sub_?total_.*|(grand_|overall_)?(sum|mean|average|avg|median)|"
    "(std|st|standard)_?dev(iation)?|summe|zwischensumme|gesamt|mittelwert|moyenne"
)
_UNMISTAKABLE = re.compile(r"-?(?:[0-9]{1,15}|0\.[0-9]+|[0-9]{1,15}\.(?:[0-9]{1,2}|[0-9]{4,}))")


@dataclass
class _Sheet:
    """What the rows of one table share."""

    place: str
    header: Sequence[Cell]
    positions: dict[str, int]
    lines: list[Line]
    separator: str
    _marks: dict[str, set[str]] = field(default_factory=dict)

    def decimal_marks(self, *columns: str) -> set[str]:
        """The decimal marks that numbers in these columns are seen to use."""
        for name in set(columns) - self._marks.keys():
            index = self.positions[name]
            cells = (cells[index] for _, cells in self.lines if index < len(cells))
            self._marks[name] = decimal_marks(c for c in cells if isinstance(c, str))
        return set().union(*(self._marks[name] for name in columns))


@dataclass(slots=True)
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
    def headings(self) -> list[str]:
        """The columns as the file spells them."""
        return [str(heading) for heading in self._sheet.header if heading != ""]

    @property
    def table_place(self) -> str:
        return self._sheet.place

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

    def number(self, column: str, *, whole: bool = False) -> float:
        """A finite number. `1,234` and `1.234` are read as the table's other numbers show."""
        cell = self._filled(column)
        if isinstance(cell, float) and math.isfinite(cell):
            return float(cell)
        text = str(cell)
        if _UNMISTAKABLE.fullmatch(text):
            return float(text)
        found = readings(text)
        if not found:
            raise self.fault(column, f"expected a finite number, but found {shorten(repr(text))}")
        if len(set(found.values())) == 1:
            return next(iter(found.values()))
        if len(marks := self._likely_marks(column, text, whole)) != 1:
            small, large = sorted(found.values(), key=abs)
            raise self.fault(
                column,
                f"{text} could be {small:.12g} or {large:.12g}; write it without a thousands "
                "separator, or with a fourth decimal",
            )
        return found[marks.pop()]

    def _likely_marks(self, column: str, text: str, whole: bool) -> set[str]:
        """The decimal marks that may be meant in `text`, which has one mark and three digits."""
        sheet, in_euros = self._sheet, DECIMAL_COMMA_CURRENCY.search(text.lower())
        if own := sheet.decimal_marks(column):
            return own
        others = set() if in_euros and whole else sheet.decimal_marks(*sheet.positions)
        if whole:
            # Nobody gives a whole amount three decimals, so its mark groups thousands.
            return others | ({".", ","} - set(text))
        # Semicolons and euros belong to places where a point groups thousands.
        return others or ({"."} & set(text) if sheet.separator != ";" and not in_euros else set())

    def integer(self, column: str) -> int:
        number = self.number(column, whole=True)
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


class MissingColumnsError(InputError):
    """No row of the file has all the required columns."""


def read_table(
    path: Path,
    required: Sequence[str],
    optional: Sequence[str] = (),
    aliases: Mapping[str, str] | None = None,
) -> list[Row]:
    """The rows of the table in `path`. See `Columns` for the other arguments."""
    return Columns(required, optional, aliases or {}).rows(path, read_grids(path))


def read_column(rows: Sequence[Row], column: str, read: Callable[[Row, str], T]) -> list[T]:
    """`read` of each row's cell. Equal cells are read once, as large tables repeat many."""
    index = rows[0]._sheet.positions.get(column, MAX_COLUMNS)
    cells = [row._cells[index] if index < len(row._cells) else "" for row in rows]
    # Reversed, so that each cell is left with its first row, which a fault then names.
    first_rows = dict(zip(reversed(cells), reversed(rows), strict=True))
    values = {cell: read(first_rows[cell], column) for cell in dict.fromkeys(cells)}
    return [values[cell] for cell in cells]


def as_rows(grid: Grid, columns: Sequence[str], lines: list[Line]) -> list[Row]:
    """Some `lines` of `grid`, under the caller's own distinct column names."""
    grid.read()
    positions = {name: index for index, name in enumerate(columns)}
    sheet = _Sheet(grid.place, columns, positions, lines, grid.separator)
    return [Row(line, cells, sheet) for line, cells in lines]


def warn_of_ignored(rows: Sequence[Row], used: Collection[str]) -> None:
    """Name each column of the table that the caller does not use."""
    sheet = rows[0]._sheet
    if ignored := [
        repr(sheet.header[at]) for name, at in sheet.positions.items() if name not in used
    ]:
        warn(f"{sheet.place}: ignored {', '.join(ignored)}; the columns read are {', '.join(used)}")


@dataclass(frozen=True)
class Columns:
    """The columns to look for, named in `lower_case`, whatever their case, spacing and order.

    Further columns are allowed, unless one looks like a misspelling of an `optional` one.
    """

    required: Sequence[str]
    """The first one says what each row is about, and so is where `Total` would stand."""
    optional: Sequence[str] = ()
    aliases: Mapping[str, str] = field(default_factory=dict)
    """Other headings, each with the column that it means."""
    chosen: Mapping[str, str] = field(default_factory=dict)
    """Columns, each with the only heading that may serve as it."""

    def rows(self, path: Path, grids: Sequence[Grid]) -> list[Row]:
        """The rows, at least one, below the first header that has all the required columns."""
        grid, index = self._find_header(path, grids)
        (number, header), *lines = grid.read()[index:]
        with located(f"{grid.place}: row {number}"):
            sheet = _Sheet(grid.place, header, self._positions(header), lines, grid.separator)
        if not lines:
            raise InputError(f"{grid.place}: there are no rows below the header in row {number}")
        rows = [Row(line, cells, sheet) for line, cells in lines]
        width = max(sheet.positions.values()) + 1
        for line, cells in lines if grid.separator else ():
            if len(cells) > width and any(cells[width:]):
                raise InputError(
                    f"{grid.place}: row {line}: more values than the header has columns; put "
                    f"quotes around a value that holds {grid.separator!r}"
                )
        self._refuse_summaries(rows)
        return rows

    def names(self, header: Sequence[Cell]) -> list[str]:
        """The column that each heading stands for."""
        known = {**{name: name for name in (*self.required, *self.optional)}, **self.aliases}
        squeezed = {name.replace("_", ""): meant for name, meant in known.items()}
        chosen = {column_name(heading): name for name, heading in self.chosen.items() if heading}
        names = []
        for heading in header:
            name = column_name(heading)
            without_unit = column_name(re.split(r"[(\[%]", str(heading))[0])
            forms = (name, without_unit, name.removeprefix("is_"), name.replace("pct", "percent"))
            meant = next(filter(None, (squeezed.get(f.replace("_", "")) for f in forms)), name)
            names.append(chosen.get(name, f"other_{name}" if meant in self.chosen else meant))
        return names

    def _missing(self, header: Sequence[Cell]) -> list[str]:
        names = self.names(header)
        needed = (*self.required, *(name for name, heading in self.chosen.items() if heading))
        return [
            self.chosen.get(name) or name for name in dict.fromkeys(needed) if name not in names
        ]

    def _positions(self, header: Sequence[Cell]) -> dict[str, int]:
        names, known = self.names(header), {*self.required, *self.optional}
        absent = [name for name in self.optional if name not in (*names, *self.chosen)]
        positions: dict[str, int] = {}
        for index, name in enumerate(names):
            if name in positions and name in known:
                raise InputError(f"columns {positions[name] + 1} and {index + 1} are both {name}")
            if name not in known and (near := get_close_matches(name, absent, 1, cutoff=0.85)):
                raise InputError(f"unknown column {header[index]!r}; did you mean {near[0]!r}?")
            if name:
                positions.setdefault(name, index)
        return positions

    def _find_header(self, path: Path, grids: Sequence[Grid]) -> tuple[Grid, int]:
        """The grid that holds the table, and the header's index among its top rows."""
        found: list[tuple[Grid, int]] = []
        for grid in grids:
            fitting = (i for i, (_, cells) in enumerate(grid.top) if not self._missing(cells))
            if (index := next(fitting, None)) is not None:
                if grid.separator and len(grid.top[index][1]) > 1:
                    return grid, index
                found.append((grid, index))
        if len({grid.place for grid, _ in found}) > 1:
            sheets = " and ".join(grid.place.removeprefix(f"{path}, ") for grid, _ in found)
            raise InputError(
                f"{path}: {sheets} each hold such a table; keep one, or hide the others"
            )
        if found:
            return found[0]
        tops = [(grid, *line) for grid in grids for line in grid.top]
        for fault in [fault for grid in grids for fault in grid.faults]:
            raise InputError(fault)
        if not tops:
            raise InputError(f"{path}: the file is empty")
        grid, number, cells = min(tops, key=lambda t: (len(self._missing(t[2])), len(t[2]) < 2))
        missing = ", ".join(self._missing(cells))
        seen = shorten(", ".join(str(cell) for cell in cells if cell != ""), 1000)
        problem = f"{grid.place}: row {number}: the header lacks {missing}; it has {seen}"
        if missing == ", ".join(self.required):
            problem = f"{path}: found no header with the columns {missing}; row {number} has {seen}"
        raise MissingColumnsError(problem)

    def _refuse_summaries(self, rows: Sequence[Row]) -> None:
        """Refuse a row of totals or means: a label such as `Subtotal`, beside numbers alone."""
        if not self.required:
            return
        key, *others = self.required
        labels = [row._cell(key) or next(c for c in row._cells if c != "") for row in rows]
        suspects = {label for label in set(labels) if _SUMMARY.fullmatch(column_name(label))}
        suspects -= {row._cell(name) for name in others for row in rows} if suspects else set()
        for row, label in zip(rows, labels, strict=True) if suspects else ():
            if label in suspects and all(readings(row.text(c)) for c in others if row.has(c)):
                raise InputError(
                    f"{row.place}: this looks like a row of totals or means; remove it, or "
                    f"give it a name other than {shorten(repr(label))}"
                )

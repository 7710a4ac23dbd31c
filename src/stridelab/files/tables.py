"""The one reader of users' tables, as people really save them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path

from stridelab.errors import InputError, located, shorten, warn
from stridelab.files.grids import Cell, Grid, Line, column_name, read_grids
from stridelab.files.rows import Row, Sheet, read_column, warn_of_ignored
from stridelab.files.summary_rows import without_summaries

__all__ = ["Columns", "MissingColumnsError", "Row", "read_column", "read_table", "warn_of_ignored"]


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
            sheet = Sheet(grid.place, header, self._positions(header), lines, grid.separator)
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
        _warn_of_unheaded(grid, header, lines)
        return without_summaries(rows, self.required)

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

    def _is_header(self, cells: Sequence[Cell]) -> bool:
        """Where no column is required, one that is optional tells the header from a title."""
        is_known = bool(self.required) or not set(self.optional).isdisjoint(self.names(cells))
        return is_known and not self._missing(cells)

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
            fitting = (i for i, (_, cells) in enumerate(grid.top) if self._is_header(cells))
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
        if not (missing := ", ".join(self._missing(cells))):
            return grid, grid.top.index((number, cells))  # Its reader will say what is unknown.
        seen = shorten(", ".join(str(cell) for cell in cells if cell != ""), 1000)
        problem = f"{grid.place}: row {number}: the header lacks {missing}; it has {seen}"
        if missing == ", ".join(self.required):
            problem = f"{path}: found no header with the columns {missing}; row {number} has {seen}"
        raise MissingColumnsError(problem)


def _warn_of_unheaded(grid: Grid, header: Sequence[Cell], lines: Sequence[Line]) -> None:
    """The first column is spared, as a data frame's export numbers its rows there."""
    width = len(header) if grid.separator else max(len(cells) for _, cells in lines)
    for at in range(1, width):
        if not any(header[at : at + 1]) and any(any(cells[at : at + 1]) for _, cells in lines):
            warn(f"{grid.place}: ignored column {at + 1}, which has no heading")

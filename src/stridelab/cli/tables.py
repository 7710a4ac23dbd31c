"""Tables in the terminal."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import takewhile

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from stridelab.figures.data import Entry, Table
from stridelab.text.display import printable

GAP = 2
WRAPPED_TEXT_WIDTH = 16
"""Words are given this much room before a table is cut into parts."""


@dataclass(frozen=True)
class _Column:
    heading: str
    is_text: bool
    entries: list[tuple[str, str]]
    """Each a value and its interval."""

    def width(self, *, stacked: bool) -> int:
        """The least room that it needs: on one line, or wrapped with intervals under values."""
        if not stacked:
            lines = [self.heading, *(" ".join(filter(None, entry)) for entry in self.entries)]
            return max(map(cell_len, lines))
        widest = max((cell_len(part) for entry in self.entries for part in entry), default=0)
        words = max(map(cell_len, self.heading.split()), default=0)
        return max(words, min(widest, WRAPPED_TEXT_WIDTH) if self.is_text else widest)


def print_tables(console: Console, tables: Iterable[Table]) -> None:
    for index, table in enumerate(tables):
        if index:
            console.print()
        print_table(console, table)


def print_table(console: Console, table: Table) -> None:
    """Print `table`. Where it is too wide, intervals go under values, then columns move down."""
    columns = [
        _Column(printable(heading), is_text, [_words(table, row, index) for row in table.rows])
        for index, (heading, is_text) in enumerate(
            zip(table.columns, table.text_columns(), strict=True)
        )
    ]
    stacked = _width(columns, stacked=False) > console.width
    if stacked and any(interval for column in columns for _, interval in column.entries):
        columns = _with_names_stacked(columns)
    console.print(Text(printable(table.title), style="bold"))
    for index, part in enumerate(_parts(columns, console.width)):
        if index:
            console.print()
        console.print(_drawn(part, stacked=stacked))
    if table.caption:
        console.print(Text(printable(table.caption), style="dim"))


def _words(table: Table, row: tuple[Entry, ...], index: int) -> tuple[str, str]:
    value, interval = table.words(row[index])
    return printable(value), interval


def _width(columns: list[_Column], *, stacked: bool) -> int:
    return sum(column.width(stacked=stacked) + GAP for column in columns) - GAP


def _with_names_stacked(columns: list[_Column]) -> list[_Column]:
    """Merge the columns that name the rows into one, for rows that take two lines anyway."""
    names = list(takewhile(lambda column: column.is_text, columns[:3]))
    if len(names) < 2:
        return columns
    rows = zip(*(column.entries for column in names), strict=True)
    entries = [
        (first, ", ".join(value for value, _ in rest if value)) for (first, _), *rest in rows
    ]
    heading = ", ".join(column.heading for column in names)
    return [_Column(heading, True, entries), *columns[len(names) :]]


def _parts(columns: list[_Column], room: int) -> Iterator[list[_Column]]:
    """Groups of columns that fit, each led by the columns that name the rows."""
    leading = list(takewhile(lambda column: column.is_text, columns[:3])) or columns[:1]
    part = list(leading)
    for column in columns[len(leading) :]:
        if len(part) > len(leading) and _width([*part, column], stacked=True) > room:
            yield part
            part = list(leading)
        part.append(column)
    yield part


def _drawn(columns: list[_Column], *, stacked: bool) -> RichTable:
    drawn = RichTable(
        box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, GAP - 1, 0, 0)
    )
    for column in columns:
        drawn.add_column(
            Text(column.heading),
            justify="left" if column.is_text else "right",
            overflow="fold",
            width=column.width(stacked=True) if stacked and not column.is_text else None,
        )
    joint = "\n" if stacked else " "
    for row in zip(*(column.entries for column in columns), strict=True):
        drawn.add_row(
            *(Text.assemble(value, (span and joint + span, "dim")) for value, span in row)
        )
    return drawn

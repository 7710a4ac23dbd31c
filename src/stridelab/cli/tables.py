"""Tables in the terminal.

Rich sizes the columns and wraps their words. Short of room it would break a number too, so it
gets a wide table a few columns at a time.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from rich import box
from rich.console import Console
from rich.measure import Measurement
from rich.table import Table as Grid
from rich.text import Text

from stridelab.figures.data import Table
from stridelab.text.display import printable

GAP = 2
LEAST_WRAPPED_WIDTH = 16
MAX_LABELS = 3
"""The most leading columns of words that each part of a table repeats, to name its rows."""


class _Column(NamedTuple):
    heading: Text
    cells: list[Text]
    is_text: bool
    size: Measurement
    """From its longest word or figure to its longest line."""


def print_tables(console: Console, tables: Iterable[Table]) -> None:
    for index, table in enumerate(tables):
        if index:
            console.print()
        print_table(console, table)


def print_table(console: Console, table: Table) -> None:
    console.print(Text(printable(table.title), style="bold"))
    for index, part in enumerate(_parts(console, table)):
        if index:
            console.print()
        console.print(part)
    if table.caption:
        console.print(Text(printable(table.caption), style="dim"))


def _parts(console: Console, table: Table) -> Iterable[Grid | Text]:
    """The table whole; or else in parts, with intervals under values; or else row by row."""
    flat = list(_columns(console, table, " "))
    if _fit(flat, console.width):
        return [_grid(flat)]
    columns = list(_columns(console, table, "\n"))
    labels = list(takewhile(lambda column: column.is_text, columns[:MAX_LABELS])) or columns[:1]
    parts = [labels.copy()]
    for column in columns[len(labels) :]:
        if not _fit([*parts[-1], column], console.width):
            parts.append(labels.copy())
        parts[-1].append(column)
    if all(_fit(part, console.width) for part in parts):
        return map(_grid, parts)
    lines = ([Text.assemble(c.heading, ": ", cell) for cell in c.cells] for c in flat)
    return map(Text("\n").join, zip(*lines, strict=True))


def _columns(console: Console, table: Table, before_interval: str) -> Iterator[_Column]:
    for at, is_text in enumerate(table.text_columns()):
        heading, entries = printable(table.columns[at]), (table.words(r[at]) for r in table.rows)
        cells = [
            Text.assemble(printable(value), (interval and before_interval + interval, "dim"))
            for value, interval in entries
        ]
        # An interval has spaces in it, and is not to be wrapped at them.
        lines = (cell.plain if is_text else cell.plain.replace(" ", "_") for cell in cells)
        size = Text("\n".join([heading, *lines])).__rich_measure__(console, console.options)
        yield _Column(Text(heading), cells, is_text, size)


def _fit(columns: Sequence[_Column], room: int) -> bool:
    """Rich narrows the widest columns alike, so each needs room for the longest word of any."""
    wrapped = max(LEAST_WRAPPED_WIDTH, *(column.size.minimum for column in columns))
    return sum(min(column.size.maximum, wrapped) + GAP for column in columns) - GAP < room


def _grid(columns: Sequence[_Column]) -> Grid:
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, GAP - 1, 0, 0))
    for heading, _, is_text, (least, most) in columns:
        # A column that will not be wrapped gets its width, which spares measuring it again.
        width = most if most <= max(least, LEAST_WRAPPED_WIDTH) else None
        grid.add_column(
            heading, justify="left" if is_text else "right", overflow="fold", width=width
        )
    for row in zip(*(column.cells for column in columns), strict=True):
        grid.add_row(*row)
    return grid

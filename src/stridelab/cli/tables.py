"""Tables in the terminal.

Words are wrapped and numbers never are, so a wide table is printed a few columns at a time. Rich's
own tables take twice as long, as they render and pad each cell apart.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, takewhile
from typing import NamedTuple

from rich.console import Console
from rich.measure import Measurement
from rich.segment import Segment, Segments
from rich.style import Style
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


def _parts(console: Console, table: Table) -> Iterable[Segments | Text]:
    """The table whole; or else in parts, with intervals under values; or else row by row."""
    flat = list(_columns(console, table, " "))
    if _fit(flat, console.width):
        return [_grid(console, flat)]
    columns = list(_columns(console, table, "\n"))
    labels = list(takewhile(lambda column: column.is_text, columns[:MAX_LABELS])) or columns[:1]
    parts = [labels.copy()]
    for column in columns[len(labels) :]:
        if not _fit([*parts[-1], column], console.width):
            parts.append(labels.copy())
        parts[-1].append(column)
    if all(_fit(part, console.width) for part in parts):
        return (_grid(console, part) for part in parts)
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
    """The widest columns are narrowed alike, so each needs room for the longest word of any."""
    wrapped = max(LEAST_WRAPPED_WIDTH, *(column.size.minimum for column in columns))
    return sum(min(column.size.maximum, wrapped) + GAP for column in columns) - GAP < room


def _grid(console: Console, columns: Sequence[_Column]) -> Segments:
    widths = [column.size.maximum for column in columns]
    while (total := sum(widths) + GAP * (len(widths) - 1)) > console.width:
        widths[widths.index(max(widths))] -= 1

    def row(cells: Sequence[Text], *, at_bottom: bool = False) -> Iterator[Segment]:
        wrapped = [
            [cell]
            if cell.plain.isprintable() and cell.cell_len <= width
            else cell.wrap(console, width, overflow="fold")
            for cell, width in zip(cells, widths, strict=True)
        ]
        height = max(map(len, wrapped))
        for number in range(-height, 0) if at_bottom else range(height):
            for at, (lines, width) in enumerate(zip(wrapped, widths, strict=True)):
                line = lines[number] if -len(lines) <= number < len(lines) else Text()
                line.rstrip()
                spare = width - line.cell_len
                before, after = (0, spare) if columns[at].is_text else (spare, 0)
                yield Segment(" " * (before + GAP * bool(at)))
                yield from line.render(console)
                yield Segment(" " * after)
            yield Segment.line()

    headings = row([column.heading for column in columns], at_bottom=True)
    rule = Segment(("-" if console.options.ascii_only else "─") * total + "\n")
    body = chain.from_iterable(map(row, zip(*(column.cells for column in columns), strict=True)))
    return Segments([*Segment.apply_style(headings, Style(bold=True)), rule, *body])

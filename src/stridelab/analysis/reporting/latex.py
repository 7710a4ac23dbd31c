"""Tables as LaTeX that fits the page of a standard class, and needs `booktabs` alone.

Nothing is scaled down. A table that is too wide first puts intervals under their values, then
wraps its words, and at last continues in further panels. A long one continues in further floats.
"""

import math
import re
import textwrap
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from stridelab.errors import shorten
from stridelab.figures.data import Table
from stridelab.text.display import one_line

PAGE_WIDTH = 36.5
"""In ems of `\\small` as `_width` counts them, for articles from 10 to 12 points."""
PAGE_LINES = 37
COLUMN_GAP, WIDEST_GAP = 0.6, 1.4
INTERVAL_SCALE = 0.85
"""The width of `\\scriptsize` against `\\small`."""
WRAPS = ((24, 14), (16, 10), (12, 8))
"""Ever narrower lines to try, in characters: for words in the body, and for headings."""
LONGEST_WORD = 13
"""In ems."""
MAX_ENTRY = 160

_ESCAPES = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}
_PLAIN_SIGNS = "ßæÆœŒøØłŁ£§°±×\N{EN DASH}\N{EM DASH}\u2018\u2019\u201c\u201d…"  # noqa: RUF001
_PLAIN_ACCENTS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327"
_GLYPH = r"\providecommand{\glyph}[2]{\ifdefined\Umathchar#1\else{[U+#2]}\fi}"
"""pdfLaTeX stops at a character that it lacks, so there the code point stands in for it."""
_WIDTHS = (("ijlft.,:;'![] ", 0.33), ("rsI()-", 0.41), ("mMW%&@#", 1.05), ("w=+<>", 0.8))


@dataclass(frozen=True)
class _Line:
    text: str
    width: float


@dataclass(frozen=True)
class _Column:
    alignment: str
    entries: Sequence[Sequence[_Line]]
    """The heading, and then the body."""

    @property
    def width(self) -> float:
        return max((line.width for own in self.entries for line in own), default=0)


def latex(table: Table, label: str = "") -> str:
    """One `table` environment, or several if it is longer than a page."""
    caption = f"{table.title}. {table.caption}".strip()
    room = max(PAGE_LINES // 3, PAGE_LINES - math.ceil(1.2 * _width(caption) / PAGE_WIDTH))
    floats: list[str] = []
    for tabulars in _pages(_panels(table), room):
        title = rf"\caption{{{_escaped(f'{table.title}, continued.' if floats else caption)}}}"
        lines = [
            r"\begin{table}[tbp]",
            r"\centering\small",
            title + (f"\n\\label{{{label}}}" if label and not floats else ""),
            r"\smallskip",
            "\n\\par\\medskip\n".join(tabulars),
            r"\end{table}",
        ]
        floats.append("\n".join(lines) + "\n")
    # LaTeX holds back only so many floats.
    text = "".join(each + "\\clearpage\n" * (n % 10 == 0) for n, each in enumerate(floats, 1))
    return f"{_GLYPH}\n{text}" if r"\glyph{" in text else text


def _panels(table: Table) -> list[list[_Column]]:
    """The columns in the roomiest form that fits, or else in groups that each do."""
    forms = [(None, False), (None, True), *((wrap, True) for wrap in WRAPS)]
    for wrap, stacked in forms:
        columns = list(_columns(table, wrap, stacked=stacked))
        if _fit(columns):
            return [columns]
    columns = list(_columns(table, WRAPS[1], stacked=True))
    count = next((n for n, column in enumerate(columns) if column.alignment == "r"), len(columns))
    names, rest = columns[:count], columns[count:]
    if not (names and rest and all(_fit([*names, column]) for column in rest)):
        numbers = ["row", *map(str, range(1, len(table.rows) + 1))]
        names, rest = [_Column("r", [_words(number, None) for number in numbers])], columns
    panels = [list(names)]
    for column in rest:
        if not _fit([*panels[-1], column]) and len(panels[-1]) > len(names):
            panels.append(list(names))
        panels[-1].append(column)
    return panels


def _fit(columns: Sequence[_Column]) -> bool:
    return _gap(columns) >= COLUMN_GAP


def _gap(columns: Sequence[_Column]) -> float:
    """The space between columns that the page has room for."""
    spare = PAGE_WIDTH - sum(column.width for column in columns)
    return min(WIDEST_GAP, spare / max(1, len(columns) - 1))


def _columns(table: Table, wrap: tuple[int, int] | None, *, stacked: bool) -> Iterator[_Column]:
    body_wrap, heading_wrap = wrap or (None, None)
    layout = zip(table.columns, table.text_columns(), table.shared_decimals(), strict=True)
    for place, (heading, is_text, decimals) in enumerate(layout):
        body = [
            _words(entry, body_wrap)
            if isinstance(entry, str)
            else _figure(*table.words(entry, decimals), stacked=stacked)
            for entry in (row[place] for row in table.rows)
        ]
        yield _Column("l" if is_text else "r", [_words(heading, heading_wrap), *body])


def _words(text: str, wrap: int | None) -> list[_Line]:
    lines = [shorten(one_line(text), MAX_ENTRY)]
    if wrap is not None:
        lines = textwrap.wrap(lines[0], wrap, break_long_words=False)
        lines = [piece for line in lines for piece in _broken(line)]
    return [_Line(_escaped(line), _width(line)) for line in lines]


def _broken(line: str) -> Iterator[str]:
    """`line`, cut wherever one word is wider than `LONGEST_WORD`."""
    start = 0
    for end in range(1, len(line) + 1):
        if _width(line[start:end]) > LONGEST_WORD:
            yield line[start : end - 1]
            start = end - 1
    yield line[start:]


def _figure(value: str, interval: str, *, stacked: bool) -> list[_Line]:
    def line(text: str, form: str = "{}", scale: float = 1) -> _Line:
        signed, minuses = re.subn(r"(?<![\de])-(?=\d)", "$-$", text)
        return _Line(form.format(signed), scale * (_width(text) + 0.4 * minuses))

    if not interval:
        return [line(value)]
    main, small = line(value), line(interval, r"{{\scriptsize {}}}", INTERVAL_SCALE)
    beside = _Line(f"{main.text} {small.text}", main.width + _width(" ") + small.width)
    return [main, small] if stacked else [beside]


def _pages(panels: Sequence[Sequence[_Column]], room: int) -> Iterator[list[str]]:
    """The `tabular` environments of each float, which holds `room` lines."""
    page: list[str] = []
    used = 0
    for columns in panels:
        for tabular, height in _tabulars(columns, room):
            if page and used + height > room:
                yield page
                page, used = [], 0
            page.append(tabular)
            used += height
    yield page


def _tabulars(columns: Sequence[_Column], room: int) -> Iterator[tuple[str, int]]:
    """Each with its height in lines, rules and spaces included."""
    headings, *rows = zip(*(column.entries for column in columns), strict=True) if columns else [()]
    heading = _lines([entry[::-1] for entry in headings])[::-1]
    frame = len(heading) + 2
    parts: list[list[str]] = [[]]
    for lines in map(_lines, rows):
        if parts[-1] and frame + len(parts[-1]) + len(lines) > room:
            parts.append([])
        parts[-1] += lines
    alignment = "".join(column.alignment for column in columns) or "l"
    opening = [
        rf"\setlength{{\tabcolsep}}{{{_gap(columns) / 2:.2f}em}}",
        rf"\begin{{tabular}}{{@{{}}{alignment}@{{}}}}",
        *(r"\toprule", *heading, r"\midrule"),
    ]
    for body in parts:
        text = "\n".join([*opening, *body, r"\bottomrule", r"\end{tabular}"])
        yield text, frame + len(body)


def _lines(entries: Sequence[Sequence[_Line]]) -> list[str]:
    """One row of the table, as many rows of the `tabular` as its tallest entry needs."""
    lines = zip_longest(*entries, fillvalue=_Line("", 0))
    return [" & ".join(part.text for part in line) + r" \\" for line in lines]


def _escaped(text: str) -> str:
    return "".join(
        _ESCAPES.get(sign, sign) if _is_plain(sign) else rf"\glyph{{{sign}}}{{{ord(sign):04X}}}"
        for sign in one_line(text)
    )


def _is_plain(sign: str) -> bool:
    """Whether pdfLaTeX sets it with no package."""
    letter, *accents = list(unicodedata.normalize("NFD", sign))
    is_accented = sign < "\u0180" and letter.isascii() and set(accents) <= set(_PLAIN_ACCENTS)
    return is_accented or sign in _PLAIN_SIGNS


def _width(text: str) -> float:
    """In ems of Computer Modern, erring on the wide side."""

    def of(sign: str) -> float:
        if not _is_plain(sign):
            return _width(f"[U+{ord(sign):04X}]")
        usual = (
            1.05
            if not sign.isascii()
            else 0.8
            if sign.isupper()
            else 0.52
            if sign.isdigit()
            else 0.56
        )
        return next((width for signs, width in _WIDTHS if sign in signs), usual)

    return sum(map(of, text))

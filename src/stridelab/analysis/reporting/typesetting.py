"""Figures as files for a paper: charts as PDF and PNG, tables as Markdown and LaTeX.

A LaTeX table needs `booktabs` and `graphicx`. LaTeX measures it, and scales it down only if it is
too large for the page. So that the type stays legible, many rows or columns continue in further
floats.
"""

import math
import re
import textwrap
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from pathlib import Path

from stridelab.analysis.output_files import replacing
from stridelab.errors import shorten
from stridelab.figures.data import Chart, Entry, Estimate, Figure, Table
from stridelab.text.display import one_line

_MARKDOWN = str.maketrans(
    {**{sign: f"\\{sign}" for sign in "\\`*_[]|~$"}, "<": "&lt;", ">": "&gt;", "&": "&amp;"}
)

MAX_LINES = 28
MAX_FIGURE_COLUMNS = 7
"""Of one float."""
MAX_COLUMNS_ABREAST = 9
"""An interval counts as two columns. In a table with more, it goes under its value."""
TEXT_ACROSS = 60
"""In characters. The columns of words share it evenly, and wrap there."""
SHORTEST_LINE, LONGEST_WORD = 12, 30
MAX_ENTRY = 160

_FLOAT = r"""\begin{table}[tbp]
\centering\small\setlength{\tabcolsep}{0.4em}
%s
\smallskip
\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%%
\resizebox*{!}{\ifdim\totalheight>.7\textheight.7\textheight\else\totalheight\fi}{%%
%s}}
\end{table}
"""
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
_MINUS = re.compile(r"(?<![\de])-(?=\d)")
_GLYPH = r"\providecommand{\glyph}[2]{\ifdefined\Umathchar#1\else{[U+#2]}\fi}"
"""pdfLaTeX stops at a character that it lacks, so there the code point stands in for it."""


def write_figures(exhibits: Iterable[Figure], folder: Path) -> None:
    from stridelab.analysis.reporting.drawing import image

    charts = (exhibit for exhibit in exhibits if isinstance(exhibit, Chart))
    for number, chart in enumerate(charts, start=1):
        stem = _stem("figure", number, chart.title)
        for kind in ("pdf", "png"):
            with replacing(folder / f"{stem}.{kind}") as file:
                file.write(image(chart, kind))


def write_tables(exhibits: Iterable[Figure], folder: Path) -> None:
    tables = [exhibit for exhibit in exhibits if isinstance(exhibit, Table)]
    for number, (table, tex) in enumerate(zip(tables, labelled_latex(tables), strict=True), 1):
        stem = _stem("table", number, table.title)
        for suffix, text in (("tex", tex), ("md", markdown(table))):
            with replacing(folder / f"{stem}.{suffix}") as file:
                file.write(text.encode())


def labelled_latex(tables: Iterable[Table]) -> Iterator[str]:
    """Each table, with a label made from its title that no other has."""
    seen = Counter[str]()
    for table in tables:
        slug = _slug(table.title)
        seen[slug] += 1
        yield latex(table, f"tab:{slug}" if seen[slug] == 1 else f"tab:{slug}:{seen[slug]}")


def markdown(table: Table) -> str:
    def escaped(text: str) -> str:
        return one_line(text).translate(_MARKDOWN)

    decimals = table.shared_decimals()
    body = (
        [
            escaped(entry) if isinstance(entry, str) else " ".join(table.words(entry, n)).strip()
            for entry, n in zip(row, decimals, strict=True)
        ]
        for row in table.rows
    )
    rule = [":--" if is_text else "--:" for is_text in table.text_columns()]
    rows = [map(escaped, table.columns), rule, *body]
    grid = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    parts = [f"**{escaped(table.title)}**", grid, escaped(table.caption)]
    return "\n\n".join(filter(None, parts)) + "\n"


def latex(table: Table, label: str = "") -> str:
    """One `table` environment, or several."""
    caption = _escaped(f"{table.title}. {table.caption}")
    first = rf"\caption{{{caption}}}" + (f"\n\\label{{{label}}}" if label else "")
    further = rf"\caption{{{_escaped(table.title)}, continued.}}"
    text = ""
    tabulars = (tabular for panel in _panels(table) for tabular in _tabulars(panel))
    for number, tabular in enumerate(tabulars, start=1):
        text += _FLOAT % (first if number == 1 else further, tabular)
        if number % 10 == 0:  # LaTeX holds back only so many floats.
            text += "\\clearpage\n"
    return f"{_GLYPH}\n{text}" if r"\glyph{" in text else text


def _panels(table: Table) -> Iterator[Table]:
    """The table's columns, a few at a time. Each panel repeats those that name the rows."""
    is_text = [*table.text_columns(), False]
    names = range(is_text.index(False))
    rest = range(len(names), len(table.columns))
    count = max(1, math.ceil(len(rest) / MAX_FIGURE_COLUMNS))
    for part in range(count):
        kept = [*names, *rest[part * len(rest) // count : (part + 1) * len(rest) // count]]
        columns, *rows = (tuple(row[i] for i in kept) for row in (table.columns, *table.rows))
        yield table.model_copy(update={"columns": columns, "rows": tuple(rows)})


def _tabulars(table: Table) -> Iterator[str]:
    """The table's rows, a page at a time."""
    is_text, decimals = table.text_columns(), table.shared_decimals()
    width = max(SHORTEST_LINE, TEXT_ACROSS // max(1, sum(is_text)))
    columns = zip(*table.rows, strict=True)
    intervals = sum(any(isinstance(entry, Estimate) for entry in own) for own in columns)
    is_stacked = len(table.columns) + 2 * intervals > MAX_COLUMNS_ABREAST

    def lines(entry: Entry, places: int) -> list[str]:
        if isinstance(entry, str):
            return _wrapped(entry, width)
        value, interval = (_MINUS.sub("$-$", words) for words in table.words(entry, places))
        parts = [value, rf"{{\scriptsize {interval}}}"] if interval else [value]
        return parts if is_stacked else [" ".join(parts)]

    pages: list[list[str]] = [[]]
    for row in table.rows:
        own = _abreast(list(map(lines, row, decimals)))
        if len(pages[-1]) + len(own) > MAX_LINES:
            pages.append([])
        pages[-1] += own
    # Built from the bottom up, so that a short heading stands on the rule.
    heading = _abreast([_wrapped(name, SHORTEST_LINE)[::-1] for name in table.columns] or [[""]])
    alignment = "".join("l" if own else "r" for own in is_text) or "l"
    opening = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", *heading[::-1], r"\midrule"]
    for body in pages:
        yield "\n".join([*opening, *body, r"\bottomrule", r"\end{tabular}"])


def _wrapped(text: str, width: int) -> list[str]:
    lines = textwrap.wrap(shorten(one_line(text), MAX_ENTRY), width, break_long_words=False)
    longest = max(width, LONGEST_WORD)
    return [_escaped(piece) for line in lines for piece in textwrap.wrap(line, longest)] or [""]


def _abreast(entries: Sequence[Sequence[str]]) -> list[str]:
    """One row of the table, as many rows of the `tabular` as its tallest entry has lines."""
    return [" & ".join(line) + r" \\" for line in zip_longest(*entries, fillvalue="")]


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


def _stem(kind: str, number: int, title: str) -> str:
    return f"{kind}-{number:02}-{_slug(title)}"[:80].rstrip("-")


def _slug(title: str) -> str:
    return "-".join(re.findall("[a-z0-9]+", title.lower()))

"""Exhibits as files for a paper: figures as PDF and PNG, tables as LaTeX and Markdown."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from stridelab.analysis.measures.factors import level_text, level_words, split_label
from stridelab.analysis.measures.tallies import CellTally
from stridelab.analysis.output_files import replacing
from stridelab.core.exhibits import Chart, Exhibit, Table
from stridelab.core.text import printable

CELL_COLUMNS = ("cell", "A", "B")

_LATEX = str.maketrans(
    {
        **{sign: f"\\{sign}" for sign in "&%$#_{}"},
        **{sign: f"{{{sign}}}" for sign in "[]*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)
_MARKDOWN = str.maketrans(
    {**{sign: f"\\{sign}" for sign in "\\`*_[]|~$"}, "<": "&lt;", ">": "&gt;", "&": "&amp;"}
)


def write_figures(exhibits: Iterable[Exhibit], folder: Path) -> None:
    from stridelab.analysis.reporting.figures import image

    charts = (exhibit for exhibit in exhibits if isinstance(exhibit, Chart))
    for number, chart in enumerate(charts, start=1):
        stem = _stem("figure", number, chart.title)
        for kind in ("pdf", "png"):
            with replacing(folder / f"{stem}.{kind}") as file:
                file.write(image(chart, kind))


def write_tables(exhibits: Iterable[Exhibit], tallies: Sequence[CellTally], folder: Path) -> None:
    tables = (exhibit for exhibit in exhibits if isinstance(exhibit, Table))
    seen = Counter[str]()
    for number, table in enumerate(tables, start=1):
        stem, slug = _stem("table", number, table.title), _slug(table.title)
        seen[slug] += 1
        label = f"tab:{slug}" if seen[slug] == 1 else f"tab:{slug}:{seen[slug]}"
        wide = with_factor_columns(table, tallies)
        for suffix, text in (("tex", latex(wide, label)), ("md", markdown(wide))):
            with replacing(folder / f"{stem}.{suffix}") as file:
                file.write(text.encode())


def with_factor_columns(table: Table, tallies: Sequence[CellTally]) -> Table:
    """`table` with the factors taken out of its cells' labels, and given a column each.

    Where a row names two cells, a factor stays in the labels unless they agree on it throughout.
    """
    cells = {label: t.cell for t in tallies for label in (t.label_in_game, t.label)}
    places = [place for place, name in enumerate(table.columns) if name in CELL_COLUMNS]
    labels = [[str(row[place]) for place in places] for row in table.rows]
    if not places or any(label not in cells for own in labels for label in own):
        return table
    split = [[split_label(cells[label], label) for label in own] for own in labels]
    names = dict.fromkeys(name for own in split for _, levels in own for name in levels)
    shared = [n for n in names if all(own[0][1].get(n) == own[-1][1].get(n) for own in split)]
    if not shared:
        return table
    rows, after = [], places[-1] + 1
    for row, own in zip(table.rows, split, strict=True):
        entries = list(row)
        for place, (who, levels) in zip(places, own, strict=True):
            entries[place] = ", ".join([who, *level_words(levels, without=shared)])
        entries[after:after] = [level_text(levels[n]) if n in levels else None for n in shared]
        rows.append(tuple(entries))
    columns = ["agent" if name == "cell" else name for name in table.columns]
    columns[after:after] = [f"factor {name}" if name in columns else name for name in shared]
    return table.model_copy(update={"columns": tuple(columns), "rows": tuple(rows)})


def latex(table: Table, label: str = "") -> str:
    """A `table` environment, which needs the booktabs package."""

    def escaped(text: str) -> str:
        return _one_line(text).translate(_LATEX)

    def figure(value: str, interval: str) -> str:
        minus = r"(?<![\de])-(?=\d)"
        value, interval = (re.sub(minus, "$-$", text) for text in (value, interval))
        return f"{value} {{\\scriptsize {interval}}}" if interval else value

    heading, *body = (" & ".join(row) + r" \\" for row in _rows(table, escaped, figure))
    alignment = "".join("l" if is_text else "r" for is_text in table.text_columns())
    lines = [
        r"\begin{table}",
        r"\centering\small",
        rf"\caption{{{escaped(f'{table.title}. {table.caption}')}}}",
        *([rf"\label{{{label}}}"] if label else []),
        rf"\begin{{tabular}}{{{alignment}}}",
        *(r"\toprule", heading, r"\midrule", *body, r"\bottomrule"),
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def markdown(table: Table) -> str:
    def escaped(text: str) -> str:
        return _one_line(text).translate(_MARKDOWN)

    heading, *body = _rows(table, escaped, lambda value, interval: f"{value} {interval}".strip())
    rule = [":--" if is_text else "--:" for is_text in table.text_columns()]
    grid = "\n".join(f"| {' | '.join(row)} |" for row in (heading, rule, *body))
    parts = [f"**{escaped(table.title)}**", grid, escaped(table.caption)]
    return "\n\n".join(filter(None, parts)) + "\n"


def _rows(
    table: Table, text: Callable[[str], str], figure: Callable[[str, str], str]
) -> Iterator[list[str]]:
    yield [text(column) for column in table.columns]
    decimals = table.shared_decimals()
    for row in table.rows:
        yield [
            text(entry) if isinstance(entry, str) else figure(*table.words(entry, at_least))
            for entry, at_least in zip(row, decimals, strict=True)
        ]


def _one_line(text: str) -> str:
    return " ".join(printable(text).split())


def _stem(kind: str, number: int, title: str) -> str:
    return f"{kind}-{number:02}-{_slug(title)}"[:80].rstrip("-")


def _slug(title: str) -> str:
    return "-".join(re.findall("[a-z0-9]+", title.lower()))

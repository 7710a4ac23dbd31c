"""Exhibits as files for a paper: figures as PDF and PNG, tables as LaTeX and Markdown."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from stridelab.analysis.output_files import replacing
from stridelab.analysis.reporting.latex import latex
from stridelab.figures.data import Chart, Figure, Table
from stridelab.text.display import one_line

_MARKDOWN = str.maketrans(
    {**{sign: f"\\{sign}" for sign in "\\`*_[]|~$"}, "<": "&lt;", ">": "&gt;", "&": "&amp;"}
)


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


def _stem(kind: str, number: int, title: str) -> str:
    return f"{kind}-{number:02}-{_slug(title)}"[:80].rstrip("-")


def _slug(title: str) -> str:
    return "-".join(re.findall("[a-z0-9]+", title.lower()))

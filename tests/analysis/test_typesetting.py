import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from stridelab.analysis.measures.study import open_study
from stridelab.analysis.reporting.findings import Findings
from stridelab.analysis.reporting.typesetting import markdown, write_tables
from stridelab.figures.data import Estimate, Table


def grid(text):
    heading, _, *body = (line[2:-2].split(" | ") for line in text.splitlines() if line[:1] == "|")
    return [heading, *body]


def written(pattern):
    (path,) = Path("tables").glob(pattern)
    return path.read_text()


def test_each_factor_has_a_column(sizes, cli):
    assert cli("report", sizes.folder, "--tables", "tables").status == 0
    heading, *rows = grid(written("*-scores.md"))
    assert heading[:2] == ["entrant", "horizon"]
    assert [(*row[:2], row[heading.index("optimal")].split()[0]) for row in rows] == [
        (row.agent, str(row.horizon), f"{row.optimal_rate:.3f}")
        for row in sizes.summary().itertuples()
    ]
    assert [row[:3] for row in grid(written("*differences-in-score.md"))] == [
        ["A", "B", "horizon"],
        *(["greedy", "random", size] for size in ("10", "1", "3")),
    ]
    assert re.search(r"\\caption.*\n\\label\{tab:scores\}\n", written("*-scores.tex"))


def test_like_titles_get_their_own_labels(tmp_path):
    table = Table.of("Gaps", [{"gap": 1}])
    write_tables([table, table], tmp_path)
    assert r"\label{tab:gaps}" in (tmp_path / "table-01-gaps.tex").read_text()
    assert r"\label{tab:gaps:2}" in (tmp_path / "table-02-gaps.tex").read_text()


def awkward_tables():
    gap = Estimate(value=-12345.6, low=-23456.7, high=-0.5, n=9)
    model = "stride@Meta-Llama-3.1-405B-Instruct-FP8-WWWWWWWWWWWWWWWWWWWW"
    wide = {f"a heading of many words {n}": gap for n in range(14)}
    factors = {f"factor_with_long_name_{n}": "MMMMMMMM mmmmmmmm " * 3 for n in range(8)}
    signs = "".join(map(chr, [*range(32, 0x250), *range(0x2010, 0x2027)])) + "王伟 Ωж 🙂"
    return [
        Table.of("Wide", [{"entrant": model, **wide}] * 3, "A long caption. " * 30),
        Table.of("Many factors", [{**factors, "gap": gap}] * 4),
        Table.of("Long", [{"entrant": model, "n": n, "gap": gap} for n in range(700)]),
        Table.of("Signs 王伟", [{"text": signs[n : n + 9]} for n in range(0, len(signs), 9)]),
        Table.of("Empty", []),
    ]


@pytest.mark.skipif(not shutil.which("pdflatex") and "CI" not in os.environ, reason="needs TeX")
@pytest.mark.parametrize("size", ["10pt", "12pt"])
def test_latex_tables_compile_and_fit_the_page(size, versus, experiment, tmp_path):
    runs = [
        versus,
        experiment(game="auction", parameters={"item_count": 2}, agent="random", trials=2),
    ]
    with open_study(run.folder for run in runs) as study:
        write_tables([*Findings(study).exhibits(), *awkward_tables()], tmp_path)
    body = "\n\\clearpage\n".join(path.read_text() for path in sorted(tmp_path.glob("*.tex")))
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass[{size}]{{article}}\usepackage{{booktabs,graphicx}}"
        rf"\begin{{document}}{body}\end{{document}}"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-draftmode", "paper"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
    log = done.stdout.decode(errors="replace")
    assert done.returncode == 0, log[-1000:]
    assert re.findall("Overfull.*|Float too large.*", log) == []
    assert body.count("$-$12346") == 14 * 3 + 4 + 700, "no figure is lost on the way"


def test_a_column_shares_its_decimals_and_hides_no_small_value():
    wide = Estimate(value=1.2404, low=0.7681, high=1.5822, n=9)
    entries = [wide, 0.045, -0.65, 0.0, 0.000123, 2e-9, None]
    table = Table.of("T", [{"n": 20, "x": entry} for entry in entries])
    _, *rows = grid(markdown(table))
    expected = ["1.240 [0.768, 1.582]", "0.045", "-0.650", "0.000", "0.000123", "2e-09", "-"]
    assert rows == [["20", text] for text in expected]

import re
from pathlib import Path

from stridelab.analysis.measures.study import open_study
from stridelab.analysis.reporting.typesetting import markdown, write_tables
from stridelab.core.exhibits import Estimate, Table


def grid(text):
    heading, _, *body = (line[2:-2].split(" | ") for line in text.splitlines() if line[:1] == "|")
    return [heading, *body]


def written(pattern):
    (path,) = Path("tables").glob(pattern)
    return path.read_text()


def test_each_factor_has_a_column(sizes, cli):
    assert cli("report", sizes.folder, "--tables", "tables").status == 0
    heading, *rows = grid(written("*-scores.md"))
    assert heading[:3] == ["agent", "horizon", "optimal"]
    assert [(agent, size, rate.split()[0]) for agent, size, rate, *_ in rows] == [
        (row.agent, str(row.horizon), f"{row.optimal_rate:.3f}")
        for row in sizes.summary().itertuples()
    ]
    assert [row[:3] for row in grid(written("*differences*-regret.md"))] == [
        ["A", "B", "horizon"],
        *(["greedy", "random", size] for size in ("10", "1", "3")),
    ]
    assert re.search(r"\\caption.*\n\\label\{tab:scores\}\n", written("*-scores.tex"))


def test_unlike_cells_keep_their_factor_and_like_titles_get_their_own_labels(sizes, tmp_path):
    table = Table.of("Gaps", [{"A": "greedy, horizon=1", "B": "greedy, horizon=10"}])
    with open_study([sizes.folder]) as study:
        write_tables([table, table], study.tallies, tmp_path)
    assert grid((tmp_path / "table-01-gaps.md").read_text())[1] == [
        "greedy, horizon=1",
        "greedy, horizon=10",
    ]
    assert r"\label{tab:gaps}" in (tmp_path / "table-01-gaps.tex").read_text()
    assert r"\label{tab:gaps:2}" in (tmp_path / "table-02-gaps.tex").read_text()


def test_a_column_shares_its_decimals_and_hides_no_small_value():
    wide = Estimate(value=1.2404, low=0.7681, high=1.5822, n=9)
    entries = [wide, 0.045, -0.65, 0.0, 0.000123, 2e-9, None]
    table = Table.of("T", [{"n": 20, "x": entry} for entry in entries])
    _, *rows = grid(markdown(table))
    expected = ["1.240 [0.768, 1.582]", "0.045", "-0.650", "0.000", "0.000123", "2e-09", "-"]
    assert rows == [["20", text] for text in expected]

import csv
import io
import re
import shutil
from itertools import islice
from xml.etree import ElementTree

import pytest
from support.stored import cell, stored_run

import stridelab as sl
from stridelab.analysis.measures.study import open_study
from stridelab.analysis.reporting import report, typesetting
from stridelab.analysis.reporting.drawing import svg
from stridelab.analysis.reporting.findings import Findings
from stridelab.analysis.reporting.markup import exhibit_html
from stridelab.figures.data import Chart, Estimate, Quote, Quotes, Reference, Series, Table
from stridelab.models.scripted import ScriptedModel
from stridelab.runs.store import Store

GAME = sl.game("bargaining", rounds=2)
HOSTILE = '=1+1 </pre></svg><script>document.title="ran"</script><img src=x> \x1b[2J $\\frac$ {{7}}'


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    """A run whose replies, Thoughts, errors and labels all hold markup, escapes and a formula."""
    thought = f"print({HOSTILE!r})\nanswer({HOSTILE!r})"
    cells = [
        cell(GAME, "direct", 1, model="words", factors={"=x": "<img src=x>\x1b[2J"}),
        cell(GAME, "stride", 1, model="code", factors={"=x": "$\\frac$"}),
    ]
    models = {"words": ScriptedModel(lambda _: HOSTILE), "code": ScriptedModel(lambda _: thought)}
    return stored_run(tmp_path_factory.mktemp("hostile"), *cells, **models)


def links_and_ids(page):
    return set(re.findall('<a href="#(.*?)"', page)), set(re.findall(' id="(.*?)"', page))


def test_the_report_stands_alone_and_its_links_lead_to_decisions(duel, cli, tmp_path):
    finished = cli("report", duel.folder, "--figures", "paper", "--tables", "paper")
    assert (finished.status, finished.err) == (0, "")
    page = (duel.folder / "report.html").read_text()
    links, ids = links_and_ids(page)
    assert links <= ids
    assert sum(link.startswith("c1t") for link in links) == duel.decisions().cause.count()
    assert not re.search('<script|<link|(src|href)="(?!#|data:)', page)
    assert "equilibrium path" in page, "the game's own figure"
    assert "run.sqlite" in page, "the command that plays it again"
    starts = {path.suffix: path.read_bytes()[:4] for path in (tmp_path / "paper").glob("*-01-*")}
    assert starts == {".pdf": b"%PDF", ".png": b"\x89PNG", ".tex": b"\\beg", ".md": b"**Sc"}


def test_a_report_without_room_names_the_transcripts_that_it_left_out(tmp_path, monkeypatch):
    run = stored_run(tmp_path, cell(GAME, "random", 150))
    monkeypatch.setattr(report, "MAX_BYTES", 150_000)
    page = run.report().read_text()
    assert len(page) <= 150_000
    shown = {int(number) for number in re.findall("<summary>Trial ([0-9]+)", page)}
    spans = re.search("Left out: trials (.*?)[.]", page)[1].split(", ")
    ends = [[int(end) for end in span.split(" to ")] for span in spans]
    assert {n for span in ends for n in range(span[0], span[-1] + 1)} == set(range(150)) - shown
    assert run.decisions().sort_values("regret").trial.iloc[-1] in shown
    links, ids = links_and_ids(page)
    assert links <= ids


def test_a_games_broken_figure_costs_only_itself(duel, cli, monkeypatch):
    monkeypatch.setattr(GAME.rules, "exhibits", classmethod(lambda cls, trials: 1 / 0))
    finished = cli("report", duel.folder, "--out", "r.html")
    assert finished.status == 0
    assert "ZeroDivisionError" in finished.err


def test_the_learning_curve_takes_the_mean_at_each_place_in_a_series(tmp_path):
    run = stored_run(tmp_path, cell(GAME, "random", 12, series_length=3))
    with open_study([run.folder]) as study:
        (curve,) = (e for e in Findings(study).exhibits() if "Learning" in e.title)
    decisions = run.decisions()
    decisions = decisions[decisions.seat == "buyer"]
    assert (curve.series[0].label, curve.series[0].x) == ("random, as buyer", (1, 2, 3))
    expected = decisions.groupby(decisions.trial % 3).regret.mean().tolist()
    assert curve.series[0].y == pytest.approx(expected)


def test_a_run_with_no_finished_trial_still_reports(tmp_path):
    run = stored_run(tmp_path, cell(GAME, "direct", 2, model="m"), m=ScriptedModel([]))
    assert "Unfinished" in run.report().read_text()
    assert "regret" in run.decisions()


def test_hostile_text_stays_text_in_terminals_and_spreadsheets(hostile, cli):
    for command in (["compare"], ["export"], ["export", "--table", "requests", "--format", "csv"]):
        out = cli(*command, hostile.folder).out
        assert "[2J" in out
        assert "\x1b" not in out
    rows = list(csv.reader(io.StringIO(cli("export", hostile.folder, "--format", "csv").out)))
    assert rows[1][rows[0].index("reply")].startswith("'=1+1")
    assert not any(value.startswith("=") for row in rows for value in row)
    assert "<img" not in hostile._repr_html_()


@pytest.mark.browser
def test_hostile_text_stays_text_in_a_browser_and_a_phone_need_not_scroll_sideways(hostile):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 375, "height": 700})
        page.goto(hostile.report().as_uri())
        assert page.locator(".sl-exhibit:visible").count() == 2
        page.click("#causes > summary")
        page.click("#cause-bad-reply summary")
        page.click("#cause-bad-reply a")
        assert '<script>document.title="ran"</script>' in page.inner_text("li:target")
        assert page.locator("script, img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == 375


@pytest.mark.parametrize("mark", ["line", "step", "points", "bars"])
@pytest.mark.parametrize("x", [(), (1, 2), ("a", HOSTILE)])
def test_any_chart_draws_as_well_formed_svg(mark, x):
    y = (0.5, None)[: len(x)]
    series = Series(label=f"_{HOSTILE}", x=x, y=y, low=y, high=y, mark=mark)
    lines = (Reference(label="humans", value=0.2),)
    chart = Chart(title="", x_label="", y_label=HOSTILE, series=(series,), references=lines)
    drawing = ElementTree.fromstring(svg(chart))
    assert not [element for element in drawing.iter() if element.tag.endswith(("script", "img"))]
    assert "humans" in "".join(drawing.itertext())


def test_tables_and_quotes_escape_what_each_language_would_read():
    row = {"name_1": "[50%] a|b \\input{x} <b>", "gap": Estimate(value=-1, low=-2, high=0.5, n=9)}
    table = Table.of("T & U", [row])
    assert (
        r"{[}50\%{]} a\textbar{}b \textbackslash{}input\{x\} \textless{}b\textgreater{} & "
        r"$-$1.00 {\scriptsize [$-$2.00, 0.50]} \\"
    ) in " ".join(typesetting.latex(table).split())
    assert r"| \[50%\] a\|b \\input{x} &lt;b&gt; | -1.00 [-2.00, 0.50] |" in typesetting.markdown(
        table
    )
    quotes = Quotes(title=HOSTILE, quotes=(Quote(text=HOSTILE, source=HOSTILE),))
    assert not re.search("<script|<img|\x1b", exhibit_html(quotes))


@pytest.mark.parametrize("read", [0, 2, None])
def test_one_pass_serves_a_report_however_many_trials_the_games_figures_read(
    tmp_path, monkeypatch, read
):
    run = sl.run(GAME, grid={"agent": ["random", "greedy"]}, trials=4, out=tmp_path)
    passes, records = [], Store.records
    monkeypatch.setattr(Store, "records", lambda *a: passes.append(a) or records(*a))
    monkeypatch.setattr(GAME.rules, "exhibits", lambda trials: [*islice(trials, read)] and [])
    with open_study([run.folder]) as study:
        Findings(study)
        assert len(passes) == len(study.sources)
        regret = sum(sum(source.regret_by_cause.regret.values()) for source in study.sources)
        decisions = sum(s.decisions.total() for t in study.tallies for s in t.seats.values())
    rows = run.decisions()
    assert (regret, decisions) == (pytest.approx(rows["regret"].sum()), len(rows))

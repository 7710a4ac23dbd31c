import os
import re

import pytest
from support.stored import cell, stored_run

import stridelab as sl
from stridelab.analysis.measures.pooling import studied_in
from stridelab.analysis.measures.study import open_study
from stridelab.analysis.reporting import drawing
from stridelab.analysis.reporting.charts import cost_charts, trend_charts
from stridelab.analysis.reporting.findings import Findings
from stridelab.analysis.reporting.markup import exhibit_html
from stridelab.errors import InputWarning
from stridelab.figures.data import COLOURS, Chart, Series
from stridelab.models.scripted import ScriptedModel

NAMED = Chart(title="", x_label="", y_label="", series=(Series(label="", x=("王伟",), y=(1,)),))


def drawn(draw, *runs):
    with open_study(run.folder for run in runs) as study:
        return draw(study.tallies[0].cell.game, studied_in(study.tallies))


def exhibits(*runs):
    with open_study(run.folder for run in runs) as study:
        return {(each.type, each.title): each for each in Findings(study).exhibits()}


def test_each_entrant_has_a_line_of_its_scores_against_the_factor(sizes):
    (chart,) = drawn(trend_charts, sizes)
    assert (chart.x_label, chart.log_x) == ("horizon", False)
    assert [line.label for line in chart.series] == ["greedy", "random"]
    for line in chart.series:
        own = sizes.summary().query(f"agent == '{line.label}'").sort_values("horizon")
        assert (line.mark, line.x) == ("line", (1, 3, 10))
        expected = [tuple(own[f"score{end}"]) for end in ("", "_low", "_high")]
        assert [line.y, line.low, line.high] == expected


def test_other_factors_get_lines_of_their_own(experiment):
    run = experiment(game="mdp", agent="random", grid={"states": [2, 3], "horizon": [2, 60]})
    states, horizon = drawn(trend_charts, run)
    assert [line.label for line in states.series] == ["random, horizon=2", "random, horizon=60"]
    assert [line.label for line in horizon.series] == ["random, states=2", "random, states=3"]
    assert (states.log_x, horizon.log_x) == (False, True)


def test_factors_that_vary_together_share_an_axis(experiment):
    run = experiment(game="mdp", agent="random", grid={"states, actions": [[2, 3], [4, 5]]})
    (chart,) = drawn(trend_charts, run)
    assert [(line.label, line.x) for line in chart.series] == [("random", (2, 4))]
    assert "Varied together with states: actions." in chart.caption


def test_separate_runs_make_a_line_and_another_seed_adds_to_its_points(tmp_path):
    cells = [cell(sl.game("mdp", horizon=horizon), "random") for horizon in (2, 4)]
    runs = [stored_run(tmp_path / one.id, one) for one in cells]
    assert [line.x for line in drawn(trend_charts, *runs)[0].series] == [(2, 4)]
    (chart,) = drawn(trend_charts, *runs, stored_run(tmp_path / "again", *cells, seed=1))
    both = [run.summary().score.iloc[0] for run in (runs[0], sl.open_run(tmp_path / "again"))]
    assert [(line.label, line.x) for line in chart.series] == [("random", (2, 4))]
    assert chart.series[0].y[0] == pytest.approx(sum(both) / 2)


@pytest.mark.parametrize("levels", [("small", "large"), (False, True)])
def test_a_factor_that_is_no_number_has_no_axis(tmp_path, levels):
    cells = [
        cell(sl.game("mdp", horizon=horizon), "random", factors={"size": level})
        for horizon, level in zip((2, 4), levels, strict=True)
    ]
    assert drawn(trend_charts, stored_run(tmp_path, *cells)) == []


def test_the_cost_chart_shows_each_entrants_own_seat(tmp_path):
    game, against = sl.game("bargaining", rounds=2), {"seller": "reference"}
    cells = [cell(game, a, model="m", seats=against) for a in ("direct", "greedy")]
    run = stored_run(tmp_path, *cells, m=ScriptedModel(lambda _: sl.Reply(text="?", cost=0.25)))
    (chart,) = drawn(cost_charts, run)
    direct, greedy = run.summary().query("seat == 'buyer'").to_dict("records")
    ((point,), (line,)) = chart.series, chart.references
    assert (point.x, point.y) == ((direct["cost"] / direct["decisions"],), (direct["score"],))
    assert (line.label, line.value) == ("greedy (no model)", greedy["score"])


def test_an_opponent_is_in_no_table_or_figure_but_its_own(versus):
    shown = exhibits(versus)
    assert {row[4] for row in shown.pop(("table", "Opponents")).rows} == {"reference"}
    assert [key for key, each in shown.items() if re.search(r"reference\b", repr(each))] == []
    offers = shown["chart", "Offers against the equilibrium path in bargaining (rounds=3)"]
    rounds = {series.label: set(series.x) for series in offers.series}
    assert rounds["greedy, as buyer"] <= {1, 3}
    assert rounds["random, as seller"] <= {2}


def test_an_entrant_keeps_its_colour_where_another_is_missing(tmp_path):
    mdp, bargaining = sl.game("mdp", horizon=2), sl.game("bargaining", rounds=2)
    cells = [cell(mdp, "greedy"), cell(mdp, "random"), cell(bargaining, "random")]
    shown = exhibits(stored_run(tmp_path, *cells))
    used = {
        key: set(re.findall("#[0-9A-F]{6}", exhibit_html(each).upper())) & set(COLOURS)
        for key, each in shown.items()
    }
    assert used["table", "Scores"] == next(iter(used.values())) == set(COLOURS[:2])
    assert used["chart", "Offers against the equilibrium path in bargaining"] == {COLOURS[1]}
    assert used["table", "Outcomes of bargaining"] == {COLOURS[1]}


def test_a_budgets_band_stays_between_nothing_and_the_start(experiment):
    parameters = {"item_count": 4, "budget": 9000}
    run = experiment(game="auction", parameters=parameters, agent="random", trials=2)
    lines = exhibits(run)["chart", "Budgets over time"].series
    assert max(high for line in lines for high in line.high) == 9000
    assert min(low for line in lines for low in line.low) >= 0
    assert any(line.low != line.high for line in lines)


def test_a_described_games_choices_stand_beside_the_benchmark(experiment):
    run = experiment(game="prisoners-dilemma", players=["random"], opponent="reference")
    shown = exhibits(run)
    chosen, best = next(each for (_, title), each in shown.items() if "Choices" in title).series
    assert (best.x, best.y) == (("cooperate", "defect"), (0, 1))
    decisions = run.decisions().query("agent == 'random'")
    first = decisions[decisions.seat == decisions.seat.iloc[0]]
    assert chosen.y[1] == pytest.approx((first.action == "defect").mean())
    costliest = shown["table", "The situations that cost most"]
    assert {row[costliest.columns.index("best")] for row in costliest.rows} == {"defect"}


def test_a_chinese_name_is_drawn_in_a_font_that_has_it():
    families, missing = drawing.families_for("王伟")
    if missing and "CI" not in os.environ:
        pytest.skip("needs a Chinese font")
    pdf = drawing.image(NAMED, "pdf")
    assert families[0].replace(" ", "").encode() in pdf
    assert b"LastResort" not in pdf


def test_without_a_font_a_name_is_spelled_out_and_the_user_is_told(monkeypatch):
    monkeypatch.setattr(drawing, "_installed", list)
    with pytest.warns(InputWarning, match="no installed font has 伟王"):
        assert b"LastResort" not in drawing.image(NAMED, "pdf")
    assert "王伟" in drawing.svg(NAMED)

import pytest
from support.stored import cell, stored_run

import stridelab as sl
from stridelab.analysis.measures.study import open_study
from stridelab.analysis.reporting.charts import score_charts
from stridelab.analysis.reporting.findings import Findings
from stridelab.analysis.reporting.trends import trend_charts


def drawn(draw, *runs):
    with open_study(run.folder for run in runs) as study:
        return draw(study.tallies[0].cell.game, study.tallies)


def test_each_agent_has_a_line_of_its_scores_against_the_factor(sizes):
    with open_study([sizes.folder]) as study:
        charts = [e for e in Findings(study).exhibits() if "against horizon" in e.title]
    for chart, score in zip(charts, ["optimal_rate", "mean_regret"], strict=True):
        assert (chart.x_label, chart.log_x) == ("horizon", False)
        assert [line.label for line in chart.series] == ["greedy", "random"]
        for line in chart.series:
            own = sizes.summary().query(f"agent == '{line.label}'").sort_values("horizon")
            assert (line.mark, line.x) == ("line", (1, 3, 10))
            expected = [tuple(own[score + end]) for end in ("", "_low", "_high")]
            assert [line.y, line.low, line.high] == expected


def test_figures_show_the_players_and_not_their_opponent(versus):
    rates = versus.summary().query("agent == 'random'").sort_values(["seat", "rounds"])
    buyer, _, seller, _ = drawn(trend_charts, versus)
    dots, _ = drawn(score_charts, versus)
    assert (buyer.title[-8:], seller.title[-9:]) == ("as buyer", "as seller")
    for chart in (buyer, seller, dots):
        assert [series.label for series in chart.series] == ["greedy", "random"]
    assert buyer.series[1].y + seller.series[1].y == dots.series[1].y == tuple(rates.optimal_rate)
    assert dots.series[1].x[1:3] == ("as buyer, rounds=6", "as seller, rounds=3")


def test_other_factors_get_lines_of_their_own(experiment):
    run = experiment(game="mdp", agent="random", grid={"states": [2, 3], "horizon": [1, 30]})
    states, _, horizon, _ = drawn(trend_charts, run)
    assert [line.label for line in states.series] == ["random, horizon=1", "random, horizon=30"]
    assert [line.label for line in horizon.series] == ["random, states=2", "random, states=3"]
    assert (states.log_x, horizon.log_x) == (False, True)


def test_factors_that_vary_together_share_an_axis(experiment):
    run = experiment(game="mdp", agent="random", grid={"states, actions": [[2, 3], [4, 5]]})
    optimal, _ = drawn(trend_charts, run)
    assert [(line.label, line.x) for line in optimal.series] == [("random", (2, 4))]
    assert "Varied together with states: actions." in optimal.caption


def test_separate_runs_make_a_line_and_a_repeat_hides_no_point(tmp_path):
    cells = [cell(sl.game("mdp", horizon=horizon), "random") for horizon in (2, 4)]
    runs = [stored_run(tmp_path / one.id, one) for one in cells]
    assert [line.x for line in drawn(trend_charts, *runs)[0].series] == [(2, 4)]
    again = stored_run(tmp_path / "again", *cells, seed=1)
    lines = drawn(trend_charts, *runs, again)[0].series
    assert [(line.label, line.x) for line in lines] == [
        ("random #1", (2, 4)),
        ("random #2", (2, 4)),
    ]


@pytest.mark.parametrize("levels", [("small", "large"), (False, True)])
def test_a_factor_that_is_no_number_has_no_axis(tmp_path, levels):
    cells = [
        cell(sl.game("mdp", horizon=horizon), "random", factors={"size": level})
        for horizon, level in zip((2, 4), levels, strict=True)
    ]
    assert drawn(trend_charts, stored_run(tmp_path, *cells)) == []

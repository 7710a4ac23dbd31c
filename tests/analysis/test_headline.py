import pytest
from support.stored import cell, stored_run

import stridelab as sl
from stridelab.analysis.measures.study import open_study
from stridelab.analysis.reporting.findings import Findings
from stridelab.figures.data import Estimate
from stridelab.figures.subjects import ranking_in_words


def opening(*runs):
    """The sentence, the figure, and the table's rows by column name."""
    with open_study(run.folder for run in runs) as study:
        findings = Findings(study)
    figure, table = findings.sections[0].exhibits
    assert (figure.type, table.type) == ("chart", "table")
    return findings.finding, figure, [dict(zip(table.columns, r, strict=True)) for r in table.rows]


def test_one_mdp_cell_opens_with_a_sentence_a_figure_and_a_table(experiment):
    run = experiment(game="mdp", agent="greedy")
    finding, figure, (row,) = opening(run)
    assert row["score"].value == figure.series[0].y[0] == run.summary().score.item()
    assert finding.startswith(f"The score of greedy in mdp is {row['score']}")


def test_one_trial_is_called_that_and_gets_no_interval_in_the_sentence(experiment):
    finding, *_ = opening(experiment(game="mdp", agent="random", trials=1))
    assert " in one trial, where 1 is" in finding and "[" not in finding


def test_the_leader_is_named_with_the_figure_of_its_first_row(sizes):
    finding, figure, (greedy, random, *rest) = opening(sizes)
    assert finding.startswith(f"greedy has the highest score in mdp, {greedy['score']}, ")
    assert f"random ({random['score'].words()[0]})" in finding
    assert [row["horizon"] for row in (greedy, random, *rest[:3])] == ["all"] * 2 + ["10", "1", "3"]
    assert figure.x_label == "horizon"


@pytest.mark.parametrize(("trials", "verdict"), [(2, "cannot tell it from"), (16, "clearly ahead")])
def test_a_lead_is_called_clear_only_if_a_test_says_so(experiment, trials, verdict):
    grid = {"agent": ["reference", "greedy", "random"]}
    finding, *_ = opening(
        experiment(game="mdp", parameters={"horizon": 2}, grid=grid, trials=trials)
    )
    assert verdict in finding
    assert finding.startswith("Leaving reference aside, greedy has")


def test_entrants_that_met_different_settings_are_not_ranked(tmp_path):
    cells = [cell(sl.game("mdp", horizon=n), agent) for n, agent in ((2, "greedy"), (4, "random"))]
    finding, _, rows = opening(stored_run(tmp_path, *cells))
    assert "runs from" in finding
    assert "random, horizon=4" in finding
    assert [(row["entrant"], row["horizon"]) for row in rows] == [("greedy", "2"), ("random", "4")]


def test_one_entrant_in_two_seats_has_a_total_and_its_extremes(experiment):
    run = experiment(game="bargaining", agent="greedy")
    finding, _, (total, *seats) = opening(run)
    assert total["score"].value == pytest.approx(run.summary().score.mean())
    assert finding.startswith(f"The score of greedy in bargaining is {total['score']}, from ")
    assert all(f"{row['score'].words()[0]} (as {row['seat']})" in finding for row in seats)


def test_the_bidders_at_one_table_are_ranked_within_what_they_can_lose(experiment):
    seats = {"bidder-1": "random-thoughts", "bidder-2": "copy-demonstration", "bidder-3": "rule"}
    parameters = {"bidders": 3, "item_count": 4, "budget": 9000}
    finding, figure, _ = opening(
        experiment(game="auction", parameters=parameters, seats=seats, trials=2)
    )
    assert finding.startswith(f"{figure.series[0].label} has the highest mean payoff in auction")
    assert min(series.low[0] for series in figure.series) == -9000


def test_many_like_seats_are_one_row(experiment):
    run = experiment(game="public-goods", agent="random", trials=3)
    *_, (row,) = opening(run)
    assert row["payoff"].value == pytest.approx(run.trials().payoff.mean())
    assert row["payoff"].n == 3


def test_a_trust_game_opens_with_the_amount_sent(experiment):
    run = experiment(game="trust", agent="random")
    finding, _, (row,) = opening(run)
    assert row["mean"].value == pytest.approx(run.trials().sent.mean())
    assert finding == f"The mean amount sent is {row['mean']} for random."


def test_a_trust_studys_factors_have_columns(experiment):
    run = experiment(game="trust", agent="random", grid={"endowment": [10, 20], "multiplier": [2]})
    *_, rows = opening(run)
    assert [(row["endowment"], row["multiplier"]) for row in rows] == [("10", "2"), ("20", "2")]


def test_equal_leaders_share_the_lead():
    best, worse = (Estimate(value=value, low=0, high=1, n=9) for value in (1, 0.5))
    sentence = ranking_in_words("score", {"a": best, "b": best, "c": worse}, close=["b", "c"])
    assert sentence == "a and b share the highest score, 1.000."


def test_the_printed_summary_has_the_best_entrant_first(tmp_path):
    grid = {"agent": ["random", "reference", "noisy"]}
    run = sl.run("mdp", grid=grid, trials=20, out=tmp_path, progress=False)
    assert [row[0] for row in run.tables()[0].rows] == ["reference", "noisy", "random"]

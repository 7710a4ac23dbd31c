import io

import pytest
from rich.console import Console
from support.stored import cell, stored_run

import stridelab as sl
from stridelab.analysis.measures.summary import summary_rows
from stridelab.analysis.measures.tallies import CellTally
from stridelab.cli.tables import print_tables
from stridelab.figures.data import Estimate
from stridelab.models.protocol import Reply
from stridelab.models.scripted import ScriptedModel
from stridelab.runs.experiment import make_experiment
from stridelab.runs.store import Store

ULTIMATUM = sl.game("bargaining", rounds=1)


def test_the_summary_agrees_with_the_rows(duel):
    summary = duel.summary().set_index(["cell", "seat"]).sort_index()
    decisions = duel.decisions().groupby(["cell", "seat"])
    trials = duel.trials().groupby(["cell", "seat"])
    assert summary.decisions.tolist() == decisions.size().tolist()
    assert summary.optimal_rate.tolist() == pytest.approx(decisions.optimal.mean().tolist())
    assert summary.mean_regret.tolist() == pytest.approx(decisions.regret.mean().tolist())
    assert summary.mean_payoff.tolist() == pytest.approx(trials.payoff.mean().tolist())
    assert summary.efficiency.tolist() == pytest.approx(trials.efficiency.mean().tolist())
    whole = duel.decisions().groupby(["cell", "seat", "trial"]).optimal.all().groupby(level=[0, 1])
    assert summary.optimal_trial_rate.tolist() == pytest.approx(whole.mean().tolist())


def test_a_measure_keeps_its_own_columns_whatever_its_name(duel):
    with Store(duel.folder) as store:
        records = list(store.records(store.experiment.cells[0].id))
    tally = CellTally(records[0].cell, 0, {})
    for record in records:
        measures = {"cost": 7.0, "bid_interval": 2.0, "share": 1.0}
        named = {"measures": measures, "seat_measures": {"buyer": {"share": 0.25}}}
        result = record.trial.result.model_copy(update=named)
        tally.add(record.trial.model_copy(update={"result": result}))

    buyer, seller = summary_rows([tally])
    assert (buyer["cost"], buyer["measure_cost"], buyer["measure_cost_low"]) == (0, 7, 7)
    assert buyer["bid_interval"] == 2
    assert (buyer["share"], buyer["share_low"], seller["share"]) == (0.25, 0.25, 1)


def test_payoffs_are_given_with_and_without_default_moves(tmp_path):
    replies = iter(["Answer: 0.25", "?", "?", "?"])
    model = ScriptedModel(lambda _: Reply(text=next(replies), prompt_tokens=7, cost=0.5))
    played = cell(ULTIMATUM, "direct", 2, model="m", seats={"seller": "reference"}, series_length=2)
    (found,) = stored_run(tmp_path, played, m=model).to_json()["cells"]
    buyer, seller = found["seats"]
    assert (buyer["mean_payoff"], buyer["mean_payoff_without_defaults"]) == (0.875, 0.75)
    assert (buyer["failure_rate"], seller["failure_rate"]) == (0.5, 0)
    assert (buyer["requests"], buyer["prompt_tokens"], buyer["cost"]) == (4, 28, 2)
    assert buyer["completion_tokens"] is None, "what the server did not report is not zero"
    assert buyer["mean_payoff_interval"] is None, "one series is one sample"
    assert list(buyer["kinds"]) == ["offer"]


def test_unfinished_trials_are_counted_apart(tmp_path):
    played = cell(ULTIMATUM, "direct", 3, model="m", seats={"seller": "random"}, series_length=3)
    run = stored_run(tmp_path, played, m=ScriptedModel(["Answer: 0.5"]))
    (found,) = run.to_json()["cells"]
    assert (found["trials"], found["planned_trials"]) == (1, 3)
    assert "1 of 3" in run.tables()[0].caption


@pytest.mark.parametrize("width", [50, 80, 200])
def test_no_figure_is_cut_at_any_terminal_width(duel, width):
    console = Console(file=io.StringIO(), width=width)
    tables = duel.tables()
    print_tables(console, tables)
    text = console.file.getvalue()
    estimates = [
        e for table in tables for row in table.rows for e in row if isinstance(e, Estimate)
    ]
    assert estimates
    assert all(part in text for estimate in estimates for part in estimate.words())
    assert max(map(len, text.splitlines())) <= width


def test_labels_say_what_differs_and_no_more():
    short, long = (sl.game("bargaining", rounds=n, buyer_value=2) for n in (1, 5))
    cells = [cell(short, "random"), cell(long, "random"), cell(long, "stride", model="m")]
    assert [each.label for each in make_experiment(cells, 0).cells] == [
        "random, rounds=1",
        "random, rounds=5",
        "stride, rounds=5",
    ]


def test_a_notebook_shows_the_summary(duel):
    assert "<table>" in duel._repr_html_()
    assert "1.000 <small>[0.735, 1.000]</small>" in duel._repr_html_()

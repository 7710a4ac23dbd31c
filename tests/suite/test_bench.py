"""`stridelab bench` and `sl.bench`. Scripted models test the plumbing, and are no result."""

import csv
from dataclasses import replace
from pathlib import Path

import pytest

import stridelab as sl
from stridelab.core.stepper import first_view
from stridelab.games.stridebench.families import FAMILIES
from stridelab.models.scripted import ScriptedModel
from stridelab.reasoning.thoughts import fenced
from stridelab.suite import planning
from stridelab.suite.ranking import Instance, mean_score

NOISE = (0.15, 0.5, 0.9)


@pytest.fixture(scope="module")
def yardsticks(tmp_path_factory):
    noisy = [sl.agent("noisy", error=error) for error in NOISE]
    agents = ["reference", "random", "copy-demonstration", *noisy]
    with pytest.MonkeyPatch.context() as patch:
        fewer = replace(planning.QUICK, plays_without_a_model=4)
        patch.setattr("stridelab.api.benchmark.QUICK", fewer)
        return sl.bench(agents, quick=True, out=tmp_path_factory.mktemp("bench"))


@pytest.fixture
def two_families(monkeypatch):
    monkeypatch.setattr(planning, "FAMILIES", {n: FAMILIES[n] for n in ("matrix", "sequential")})


def copier(request):
    shown = [message.text for message in request.messages if message.role == "assistant"]
    return sl.Reply(text=shown[0] if shown else "No idea.", cost=0.01)


def test_the_yardsticks_stand_where_they_should(yardsticks):
    reference, random, copy, *noisy = yardsticks.to_json()["entrants"]

    assert reference["score"] == 1
    assert set(reference["families"].values()) == set(reference["rungs"].values()) == {1}
    assert (list(reference["families"]), len(reference["rungs"])) == (list(FAMILIES), 6)
    assert random["score_interval"][0] < 0 < random["score_interval"][1]
    assert (copy["rungs"]["repeat"], copy["rungs"]["adapt"] < 0) == (1, True)
    assert copy["score"] < 0.35
    for family in FAMILIES:
        scores = [entrant["families"][family] for entrant in (reference, *noisy)]
        assert scores == sorted(set(scores), reverse=True), family


def test_ranks_show_ties(yardsticks):
    ranks = {entrant["label"]: entrant["ranks"] for entrant in yardsticks.to_json()["entrants"]}
    assert ranks["reference"][0] == 1
    assert ranks["random"][0] < ranks["random"][1] == 6


def test_the_results_are_written_in_every_format(yardsticks):
    written = {path.suffix: path.read_text("utf-8") for path in yardsticks.folder.glob("results.*")}

    # LaTeX may break a long name at its hyphen.
    assert all("demonstration" in text for text in written.values())
    assert "<svg" in written[".html"]
    assert r"\toprule" in written[".tex"]
    rows = list(csv.DictReader(written[".csv"].splitlines()))
    assert (rows[0]["entrant"], float(rows[0]["hidden-information"])) == ("reference", 1)
    assert list(yardsticks.summary()["entrant"]) == [row["entrant"] for row in rows]


def test_the_report_of_a_suite_run_is_its_results_page(yardsticks, cli):
    assert cli("report", yardsticks.folder, "--tables", "paper").status == 0
    page = (yardsticks.folder / "report.html").read_text("utf-8")

    assert page == (yardsticks.folder / "results.html").read_text("utf-8")
    assert f"aside, noisy, error={NOISE[0]} has the highest score on all rungs" in page
    assert len(list(Path("paper").glob("*.tex"))) == len(yardsticks.tables())


def test_only_like_is_ranked_with_like(two_families, tmp_path):
    board = sl.bench(["stride", "direct"], model=ScriptedModel(copier), quick=True, out=tmp_path)
    stride, direct = board.to_json()["entrants"]
    (control,) = board.to_json()["controls"]

    assert list(stride["rungs"]) == ["repeat", "adapt", "compose", "discover"]
    assert list(direct["rungs"]) == ["direct"]
    assert stride["rungs"]["repeat"] == control["rungs"]["repeat"] == 1
    assert stride["cost"] == pytest.approx(0.01 * stride["requests"])
    leagues = board.summary().groupby("rungs")["agent"].apply(set).tolist()
    assert leagues == [{"direct", "copy-demonstration"}, {"stride", "copy-demonstration"}]


def test_a_cap_stops_the_suite_and_resume_finishes_it(two_families, tmp_path):
    model = ScriptedModel(copier)
    with pytest.raises(sl.ProviderError):
        sl.bench("direct", model=model, quick=True, out=tmp_path, max_requests=3, cache=False)
    (stopped,) = sl.Leaderboard([tmp_path]).to_json()["entrants"]
    assert (len(model.requests), stopped["ranks"]) == (3, None)

    (finished,) = sl.bench("direct", model=model, quick=True, out=tmp_path).to_json()["entrants"]
    assert (finished["unfinished"], finished["requests"]) == (0, len(model.requests))


def test_separate_runs_merge(two_families, cli):
    cli("bench", "--quick", "--agent", "random", "--out", "a")
    cli("bench", "--quick", "--agent", "random", "--seed", 1, "--out", "b")
    merged = cli(
        "bench", "--quick", "--agent", "reference", "--merge", "a", "--merge", "b", "--json"
    )

    assert merged.json["suite"] == "stridebench-1-quick"
    reference, random = merged.json["entrants"]
    assert (reference["ranks"], random["trials"]) == ([1, 1], 2 * reference["trials"])
    assert "reference" not in cli("bench", "--merge", "a").out
    assert "cannot join" in cli("bench", "--agent", "random", "--merge", "a").err


def test_the_cost_is_estimated_before_any_request(two_families, cli):
    estimate = cli("bench", "--quick", "--model", "openai:gpt-4o", "--dry-run", "--json").json
    (entrant,) = estimate["cells"]
    assert entrant["requests"]["low"] == entrant["trials"] == 14
    assert 0 < entrant["cost"]["low"] < entrant["cost"]["high"]


def test_what_the_suite_fixes_cannot_be_set(cli):
    with pytest.raises(sl.InputError, match="fixes retries, trials"):
        sl.bench("random", trials=5, retries=9)
    assert cli("run", "mdp", "--agent", "random", "--out", "plain").status == 0
    assert "not made by `stridelab bench`" in cli("bench", "--merge", "plain").err


def test_an_interval_stays_in_bounds_and_never_vanishes():
    estimate = mean_score({Instance("repeat", "matrix", str(n)): 1.0 for n in range(8)})
    assert 0.5 < estimate.low < estimate.high == estimate.value == 1


def task_view(**parameters):
    instance = sl.game("stridebench-1", **parameters).instance(3)
    return instance, first_view(instance, "player")


def test_stride_sends_back_an_edit_that_ignores_the_changed_rule():
    instance, view = task_view(family="auctions", task="fee", rung="adapt")
    edits = [f"Replace: (value - b)\nWith: (value - b - {fee})" for fee in (0, view.terms["fee"])]
    model = ScriptedModel([fenced(FAMILIES["auctions"].main.program), *edits])

    assert instance.payoffs[sl.agent("stride", model=model).decide(view).action] == 1
    faults = [request.messages[-1].text for request in model.requests[1:]]
    assert "the program is unchanged" in faults[0]
    assert f"never uses {view.terms['fee']}" in faults[1]


def test_formulate_plays_the_solution_of_the_game_that_the_model_wrote():
    instance, view = task_view(family="auctions", rung="formulate")
    auction = view.problem
    rules = f'''"""An auction."""
def play():
    bid = choose("me", range({auction.value + 1}))
    bids = [chance(range({auction.ceiling + 1})) for _ in range({auction.rivals})]
    return {{"me": {auction.value} - bid if bid > max(bids) else 0}}
'''
    model = ScriptedModel([fenced(rules.replace("choose", "chose")), fenced(rules)])

    assert instance.payoffs[sl.agent("formulate", model=model).decide(view).action] == 1
    assert "line 3" in model.requests[1].messages[-1].text

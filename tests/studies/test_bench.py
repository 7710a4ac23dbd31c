"""`stridelab bench` and `sl.bench`. Scripted models test the plumbing, and are no result."""

import csv
import lzma
from pathlib import Path

import pytest

import stridelab as sl
from stridelab.api import status_line
from stridelab.games.stridebench.families import FAMILIES
from stridelab.models.scripted import ScriptedModel

SMALL = {"quick": True, "level": 1, "family": ["auctions", "bluffing"], "progress": False}
SMALL_FLAGS = ("bench", "--quick", "--level", 1, "--family", "auctions", "--family", "bluffing")
RETIRED = Path(__file__).parents[1] / "runs" / "format-1" / "studies" / "stridebench-1.sqlite.xz"


@pytest.fixture(scope="module")
def yardsticks(tmp_path_factory):
    silent = sl.agent("cot", model=ScriptedModel(lambda request: "No idea."))
    agents = ["reference", sl.agent("noisy", error=0.4), "random", "greedy", silent]
    folder = tmp_path_factory.mktemp("bench")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STRIDELAB_HOME", str(folder / "home"))
        return sl.bench(agents, quick=True, level=[1, 2], out=folder / "run", progress=False)


def copier(request):
    shown = [message.text for message in request.messages if message.role == "assistant"]
    return sl.Reply(text=shown[0] if shown else "No idea.", cost=0.01)


def test_the_yardsticks_stand_where_they_should(yardsticks):
    reference, noisy, random, greedy, silent = yardsticks.to_json()["entrants"]

    assert (reference["score"], reference["reach"], reference["failure_rate"]) == (1, 2, 0)
    assert reference["levels"] == {"1": 1, "2": 1}
    assert reference["families"] == dict.fromkeys(FAMILIES, 1)
    assert 0.2 < noisy["score"] < 0.9
    assert noisy["reach"] == pytest.approx(0.1 / (1 - noisy["levels"]["1"]))
    assert random["score_interval"][0] < 0 < random["score_interval"][1]
    assert greedy["score"] < 0.5
    assert (max(silent["families"].values()) <= 0, silent["failure_rate"]) == (True, 1)


def test_the_score_weighs_levels_alike_and_families_as_the_suite_says(yardsticks):
    cells = sl.open_run(yardsticks).summary().query("agent == 'random' and seat == 'player'")
    weights = [FAMILIES[family].weight for family in cells.family]
    random = yardsticks.to_json()["entrants"][2]
    assert random["score"] == pytest.approx((cells.score * weights).sum() / sum(weights))


def test_ranks_show_ties(yardsticks):
    reference, _, random, greedy, _ = yardsticks.to_json()["entrants"]
    assert reference["ranks"] == [1, 1]
    assert random["ranks"][0] == greedy["ranks"][0] < random["ranks"][1]


def test_the_results_are_written_in_every_format(yardsticks):
    written = {path.suffix: path.read_text("utf-8") for path in yardsticks.folder.glob("results.*")}

    assert all("greedy" in text for text in written.values())
    assert r"\toprule" in written[".tex"]
    rows = list(csv.DictReader(written[".csv"].splitlines()))
    assert (rows[0]["entrant"], rows[0]["level_2"], rows[0]["search"]) == (
        "reference",
        "1.0",
        "1.0",
    )
    assert list(yardsticks.summary()["entrant"]) == [row["entrant"] for row in rows]


def test_the_results_page_is_the_ordinary_report(cli):
    board = sl.bench("direct", model=ScriptedModel(copier), out="run", **SMALL)
    assert cli("report", board.folder).status == 0
    page = Path("run/report.html").read_text("utf-8")

    assert page == Path("run/results.html").read_text("utf-8")
    places = [page.index(part) for part in ("Score by level", "Score against cost", "No idea.")]
    assert places == sorted(places)


def test_every_design_plays_the_same_games_and_like_is_ranked_with_like(tmp_path):
    agents = ["direct", "cot", "cot-code", "stride", "formulate"]
    board = sl.bench(agents, model=ScriptedModel(copier), out=tmp_path, **SMALL)
    stride = board.to_json()["entrants"][3]
    greedy, copy = board.to_json()["controls"]

    assert stride["score"] == copy["score"] == 1 > 0.5 > greedy["score"]
    assert stride["cost"] == pytest.approx(0.01 * stride["requests"])
    leagues = board.summary().dropna(subset="model").groupby("ranking", sort=False)["agent"]
    assert leagues.apply(set).to_dict() == {
        "unaided": {"direct", "cot"},
        "with code": {"cot-code"},
        "with operations": {"stride"},
        "by formulating": {"formulate"},
    }
    trials = sl.open_run(board).trials().query("seat == 'player'")
    assert len({tuple(own.random_loss) for _, own in trials.groupby("entrant")}) == 1


def test_a_cap_stops_the_suite_and_the_same_call_finishes_it(tmp_path):
    model = ScriptedModel(copier)
    with pytest.raises(sl.ProviderError):
        sl.bench("direct", model=model, out=tmp_path, max_requests=3, cache=False, **SMALL)
    (stopped,) = sl.Leaderboard([tmp_path]).to_json()["entrants"]
    assert (len(model.requests), stopped["ranks"]) == (3, None)

    (finished,) = sl.bench("direct", model=model, out=tmp_path, **SMALL).to_json()["entrants"]
    assert (finished["unfinished"], finished["requests"]) == (0, len(model.requests))


def test_separate_runs_merge_and_a_repeated_game_counts_once(cli):
    for seed, out in ((0, "a"), (1, "b"), (1, "c")):
        cli(*SMALL_FLAGS, "--agent", "random", "--seed", seed, "--out", out)
    earlier = [word for out in "abc" for word in ("--merge", out)]
    merged = cli(*SMALL_FLAGS, "--agent", "reference", *earlier, "--json")

    assert merged.json["suite"] == "stridebench-2-quick"
    reference, random = merged.json["entrants"]
    assert (reference["trials"], random["trials"]) == (4, 8)
    assert "reference" not in cli("bench", "--merge", "a").out
    assert "cannot join" in cli("bench", "--agent", "random", "--merge", "a").err


def test_entrants_who_played_other_levels_are_ranked_apart(tmp_path):
    model, keys = ScriptedModel(copier), {**SMALL, "family": "auctions"}
    runs = [
        sl.bench(agent, model=model, out=tmp_path / agent, **keys | {"level": level})
        for agent, level in (("direct", 1), ("cot", 2))
    ]
    rows = sl.Leaderboard(runs).summary().dropna(subset="model")
    assert list(rows.ranking) == ["unaided, on level 1", "unaided, on level 2"]
    assert rows.reach.isna().tolist() == [False, True]


def test_the_cost_is_estimated_before_any_request(cli):
    flags = ("--level", 1, "--family", "Planning", "--model", "openai:gpt-4o", "--dry-run")
    (entrant,) = cli("bench", *flags, "--json").json["cells"]
    assert (entrant["seats"], entrant["trials"]) == ({"player": "cot@openai:gpt-4o"}, 25)
    assert entrant["requests"] == {"low": 50, "high": 100}
    assert 0 < entrant["cost"]["low"] < entrant["cost"]["high"]


def test_what_the_suite_fixes_or_lacks_is_refused(cli):
    with pytest.raises(sl.InputError, match="fixes retries, trials"):
        sl.bench("random", trials=5, retries=9)
    assert "search" in cli("bench", "--family", "serch", "--agent", "random").err
    assert "level" in cli("bench", "--level", 6, "--agent", "random").err
    assert cli("run", "mdp", "--agent", "random", "--out", "plain").status == 0
    assert "not made by `stridelab bench`" in cli("bench", "--merge", "plain").err


def test_a_run_of_the_retired_suite_is_ranked_as_it_was(cli):
    Path("old").mkdir()
    Path("old/run.sqlite").write_bytes(lzma.decompress(RETIRED.read_bytes()))
    stride, direct = cli("bench", "--merge", "old", "--json").json["entrants"]

    assert (stride["score"], direct["score"]) == pytest.approx((0.18608037, 0.01363584))
    assert list(stride["levels"]) == ["repeat", "adapt", "compose", "discover"]
    assert "is retired" in Path("old/results.html").read_text("utf-8")
    assert "stridebench-2" in cli("run", "stridebench-1", "--agent", "random").err


def test_the_command_says_how_many_games_it_has_solved(cli, monkeypatch):
    monkeypatch.setattr(status_line, "LOG_SECONDS", 0.001)
    done = cli("bench", "--quick", "--level=1", "--agent=random", "--dry-run")
    assert done.status == 0
    assert "games solved" in done.err

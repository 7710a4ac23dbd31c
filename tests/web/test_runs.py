"""Experiments, results and solving, over HTTP."""

import asyncio
import csv
import html
import io
import json
import re
import threading
from contextlib import suppress
from pathlib import Path
from unittest.mock import Mock

import pytest
from markupsafe import Markup
from support.servers import completion
from support.serving import Served, follow, words

import stridelab as sl
from stridelab.web import results
from stridelab.web.live import Part, follow_by_looking
from stridelab.web.pages import runs

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """A server whose folder holds a run made without it, and a damaged one."""
    folder = tmp_path_factory.mktemp("runs")
    grid = {"agent": ["random", "reference"]}
    run = sl.run("bargaining", grid=grid, trials=30, out=folder / "study" / "first", progress=False)
    (folder / "broken").mkdir()
    (folder / "broken" / "run.sqlite").write_text("not a database")
    with Served(folder) as served:
        yield served, served.latest_run(), run


def test_a_damaged_run_is_named_without_its_path_and_hides_no_other(stored):
    served, _, _ = stored
    page = served.host.get("/runs").text
    assert "study/first" in page
    assert "broken/run.sqlite: damaged" in page
    assert str(served.folder) not in page


def test_decisions_are_filtered_and_come_costliest_first(stored):
    served, url, run = stored
    frame = run.decisions()

    def listed(**query):
        page = served.host.get(f"{url}/decisions", params=query).text
        total = re.search(r"(\d+) decisions?, the costliest", page)
        regrets = [float(x) for x in re.findall(r'data-label="Regret">(.*?)<', page)]
        return int(total[1]) if total else 0, regrets

    total, regrets = listed()
    assert total == len(frame)
    both_pages = regrets + listed(page=2)[1]
    assert both_pages == pytest.approx(sorted(frame.regret, reverse=True)[:100], rel=0.01)
    costly = frame[(frame.regret >= 0.2) & (frame.seat == "buyer")]
    assert listed(regret="0,2", seat="buyer")[0] == len(costly) > 0
    assert listed(cause="any")[0] == listed(cause="no-operations")[0] == frame.cause.count()
    assert listed(cause="any", cell=frame[frame.agent == "reference"].cell.iloc[0])[0] == 0


def test_cells_are_compared_and_figures_are_drawn_without_inline_styles(stored):
    served, url, _ = stored
    assert "Differences in" in served.host.get(f"{url}/compare?baseline=reference&with=").text
    figures = served.host.get(f"{url}/figures/live").json()["html"]
    assert 'stroke="#0072b2"' in figures
    assert "style=" not in figures


def test_exports_are_those_of_the_command(stored, cli):
    served, url, run = stored
    response = served.host.get(f"{url}/export/decisions.csv")
    assert response.headers["content-disposition"].endswith("first-decisions.csv")
    cli("export", run.folder, "--format", "csv", "--out", "expected.csv")
    assert response.content == Path("expected.csv").read_bytes()
    assert len(list(csv.DictReader(io.StringIO(response.text)))) == len(run.decisions())
    assert "stridelab report" in served.host.get(f"{url}/report").text


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/trials/0/30", 404),
        ("/trials/-1/0", 404),
        ("/trials/0/0?at=-1", 400),
        ("/trials/0/0?at=999", 200),
        ("/decisions?regret=lots", 400),
        ("/decisions?page=0", 400),
        ("/compare?with=nothing", 404),
        ("/export/decisions.exe", 400),
    ],
)
def test_odd_addresses_get_a_plain_answer(stored, path, status):
    served, url, _ = stored
    assert served.host.get(url + path).status_code == status


def test_a_run_is_estimated_watched_stopped_and_resumed(with_model, chat):
    may_answer = threading.Event()

    async def reply(body):
        while chat.count > 2 and not may_answer.is_set():
            await asyncio.sleep(0.01)
        return "Thinking of a number.\nAnswer: 0"

    chat.reply = reply
    experiment = "{game: mdp, agent: cot, parameters: {horizon: 3}, trials: 2, concurrency: 1}"
    estimate = with_model.submit("/runs/new", {"experiment": experiment})["html"]
    assert "cot 2 6 to 18" in words(estimate)
    assert chat.count == 0
    assert not with_model.folder.exists()

    start = re.search(r'action="(.*?)"', estimate)[1]
    run = with_model.submit(start)["go"]
    assert "has been used" in with_model.refused(start)
    watched = follow(with_model.host, f"{run}/watch/live", "2 requests")
    assert "Thinking of a number." in watched
    assert "Deciding: player" in watched

    with_model.submit(f"{run}/stop")
    assert "Stopped Trials 0 of 2" in words(with_model.host.get(run).text)
    may_answer.set()
    with_model.submit(f"{run}/resume")
    assert "Trials 2 of 2" in words(follow(with_model.host, f"{run}/live", ">Finished<"))
    assert chat.count <= 7


@pytest.mark.parametrize(("usage", "told"), [((10, 5), "15 tokens"), (None, "tokens unknown")])
def test_tokens_that_a_server_does_not_report_are_not_shown_as_zero(with_model, chat, usage, told):
    chat.reply = completion("Answer: 0", usage=usage)
    run = with_model.launch("{game: mdp, agent: direct, parameters: {horizon: 1}, cache: false}")
    follow(with_model.host, f"{run}/live", ">Finished<")
    assert f"1 request · {told} · cost unknown" in words(with_model.host.get(f"{run}/watch").text)


def test_a_run_that_meets_its_cap_says_so_and_goes_on_under_a_higher_one(with_model):
    prices = {"compatible:test": {"input": 1, "output": 1}}
    keys = {"game": "mdp", "agent": "direct", "prices": prices, "max_cost": 0}
    run = with_model.launch(json.dumps(keys))
    assert "cap" in follow(with_model.host, f"{run}/live", "Stopped:")
    with_model.submit(f"{run}/resume", {"max_cost": "$1"})
    follow(with_model.host, f"{run}/live", ">Finished<")


def test_a_part_that_keeps_changing_is_not_drawn_again_at_once():
    async def draws_before_waiting(seen):
        draw = Mock(return_value=Part(Markup("new")))
        with suppress(TimeoutError):
            following = follow_by_looking(draw, 60, seen, threading.Event())
            await asyncio.wait_for(following, 0.05 if seen else 60)
        return draw.call_count

    assert [asyncio.run(draws_before_waiting(seen)) for seen in ("", "old")] == [1, 0]


def test_a_summary_rests_while_a_run_is_in_play_and_is_fresh_at_its_end(served, monkeypatch):
    run = sl.run("mdp", agent="random", trials=3, out=served.folder / "run", progress=False)
    cell = run.summary().cell[0]
    address, made = served.latest_run(), []
    results.results_of.cache_clear()
    monkeypatch.setattr(results, "REST", 1e9)
    monkeypatch.setattr(results, "Findings", spy := Mock(wraps=results.Findings))
    monkeypatch.setattr(runs, "in_use", lambda folder: True)
    for done in (1, 2, 3):
        monkeypatch.setattr(runs.Store, "finished", Mock(return_value={cell: done}))
        assert f"Trials {done} of 3" in words(served.host.get(address).text)
        made.append(spy.call_count)
    assert made == [1, 1, 2]


def test_an_uploaded_table_is_solved_as_the_library_solves_it(served):
    table = EXAMPLES / "machine-replacement.csv"
    value = sl.solve(sl.game("mdp", instance=table, horizon=6)).value
    for field in ("instance", "file.transitions"):
        files = {field: ("Machine (1).CSV", table.read_bytes())}
        answer = served.submit("/solve", {"game": "mdp", "set.horizon": "6"}, files=files)["html"]
        assert f"{value:.8g}" in answer
        assert "<svg" in answer


def test_solving_invents_nothing_unless_asked(served):
    fields = {"game": "bargaining", "set.rounds": "3"}
    assert "missing buyer_discount, seller_discount" in served.refused("/solve", fields)
    answer = served.submit("/solve", {**fields, "seed": "0"})["html"]
    assert "Drawn: buyer discount" in answer


@pytest.mark.parametrize("game", ["bargaining", "bargaining-multi", "bargaining-private"])
def test_a_bargaining_answer_comes_with_its_figure(stored, game):
    answer = stored[0].submit("/solve", {"game": game, "seed": "0"})["html"]
    assert "Equilibrium offers" in answer
    assert "<svg" in answer


def test_a_fault_in_an_upload_names_the_file_and_no_folder(served):
    files = {"instance": ("../../mine.csv", b"state,action\n1,2\n")}
    message = html.unescape(served.refused("/solve", {"game": "mdp"}, files=files))
    assert "mine.csv" in message
    assert "/" not in message


@pytest.mark.parametrize("name", ["game.efg", "game.nfg", "game.csv"])
def test_a_game_file_is_opened_as_text_that_solves_as_the_file_does(stored, name):
    table = "a/b,x,y\nx,0,3\ny,1,0"
    texts = {
        "game.efg": sl.to_efg(sl.game_from_rules(table)),
        "game.nfg": 'NFG 1 R "" { "a" "b" } { 2 2 }\n0 0 1 -1 3 -3 0 0',
        "game.csv": table,
    }
    served, game = stored[0], {"game": "rules-file"}
    opened = served.submit("/solve/text", game, files={"file.rules": (name, texts[name].encode())})
    answer = served.submit("/solve", {**game, "set.rules": opened["text"]})["html"]
    assert "a 0.75 b -0.75" in words(answer)


def test_a_long_strategy_is_paged_to_its_last_row(stored):
    rules = """
def play():
    card = chance(range(60), name="card")
    return {"me": float(choose("me", ["low", "high"]) == ("low" if card < 59 else "high"))}
"""
    served = stored[0]
    answer = served.submit("/solve", {"game": "rules-file", "set.rules": rules})["html"]
    address = re.search(r'action="(.*?)"', answer)[1]
    assert "me card: 59 high" in words(served.submit(address, {"page": "3"})["html"])
    assert "there are pages 1 to 3" in served.refused(address, {"page": "4"})


def test_the_suite_takes_no_file_for_an_agent_and_no_model_that_is_not_on_offer(with_model):
    fields = {"suite": "stridebench-2-quick", "agent": "direct", "model": "compatible:test"}
    assert with_model.refused("/runs/suite", {**fields, "agent": str(EXAMPLES / "knapsack.py")})
    assert "not on offer" in with_model.refused("/runs/suite", {**fields, "model": "local:a.gguf"})

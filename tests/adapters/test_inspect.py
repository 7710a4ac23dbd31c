"""The real Inspect AI, against a loopback model. Its replies test plumbing, and are no result."""

import json
import os
import re
import subprocess
import sys
import zlib

import pytest
from inspect_ai import eval as evaluate
from inspect_ai.log import read_eval_log
from support.servers import ChatServer

import stridelab as sl

MODEL = "openai-api/loopback/test"
PART = {"quick": True, "level": 1, "family": ["search", "auctions", "opponents", "bluffing"]}


def erratic(body):
    """A reply that follows from the chat alone. One in five holds no answer."""
    chat = [message["content"] for message in body["messages"]]
    number = zlib.crc32("".join(chat[1:]).encode())
    options = re.search(r"VALUE is one of (.+?)(?:;|\.$)", chat[1])
    if not options or number % 5 == 0:
        return "No idea."
    listed = options[1].split(", ")
    return f"Answer: {listed[number // 5 % len(listed)]}"


@pytest.fixture
def server(monkeypatch, tmp_path):
    with ChatServer(erratic) as server:
        monkeypatch.setenv("LOOPBACK_BASE_URL", server.url)
        monkeypatch.setenv("LOOPBACK_API_KEY", "none")
        monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
        monkeypatch.chdir(tmp_path)
        yield server


def evaluated(task, arguments, **settings):
    # Inspect keeps a model by its name and address, and each test has a new server.
    settings |= {"model_base_url": os.environ["LOOPBACK_BASE_URL"], "max_retries": 0}
    (log,) = evaluate(f"stridelab/{task}", MODEL, task_args=arguments, display="none", **settings)
    assert log.status == "success", log.error
    return log


def metrics(log):
    return {name: m.value for score in log.results.scores for name, m in score.metrics.items()}


def test_the_command_plays_a_game_and_logs_its_turns(server, tmp_path):
    server.reply = "Answer: cooperate"
    arguments = ["game=repeated-prisoners-dilemma", "parameters={rounds: 3}", "opponent=grim"]
    command = [sys.executable, "-m", "inspect_ai._cli.main", "eval", "stridelab/game"]
    command += ["--model", MODEL, *(f"-T{each}" for each in [*arguments, "trials=2"])]
    subprocess.run(command, check=True, capture_output=True)

    log = read_eval_log(next(tmp_path.glob("logs/*.eval")))
    episode = sl.episode(sl.game("repeated-prisoners-dilemma", rounds=3), opponent="grim")
    while not episode.is_over:
        episode.step(server.reply)
    assert (metrics(log)["score"], metrics(log)["mean"]) == (pytest.approx(episode.score), 9)
    sample = log.samples[0]
    assert {name: each.value for name, each in sample.scores.items()} == pytest.approx(
        {"score": episode.score, "payoff": 9}
    )
    assert [message.role for message in sample.messages] == ["system", *["user", "assistant"] * 3]
    turns = [event.data for event in sample.events if event.event == "info"]
    assert [turn["regret"] for turn in turns] == [0, 0, 2]


def test_the_suite_s_metrics_are_those_of_bench_on_the_same_replies(server, tmp_path):
    figures = metrics(evaluated("bench", PART))
    asked = sorted(
        json.dumps(request.body["messages"], sort_keys=True) for request in server.requests
    )
    server.requests.clear()
    own = {"model": "compatible:test", "base_url": server.url, "cache": False, "progress": False}
    board = sl.bench("cot", out=tmp_path / "run", **own, **PART)
    entrant = next(each for each in board.to_json()["entrants"] if each["label"] != "greedy")

    assert asked == sorted(json.dumps(r.body["messages"], sort_keys=True) for r in server.requests)
    assert figures == pytest.approx(
        figures
        | {"score": entrant["score"], "level_1": entrant["levels"]["1"], **entrant["families"]}
        | dict(zip(("score_low", "score_high"), entrant["score_interval"], strict=True))
        | {"failure_rate": entrant["failure_rate"]}
    )
    assert figures["score"] < 0.9


def test_epochs_of_a_sample_count_as_one_game(server):
    once, twice = (metrics(evaluated("game", {"trials": 6}, epochs=n)) for n in (1, 2))
    assert twice == pytest.approx(once)


def test_a_limit_forfeits_the_decisions_that_are_left(server):
    server.reply = "Answer: cooperate"
    arguments = {"game": "repeated-prisoners-dilemma", "opponent": "grim", "trials": 1}
    figures = metrics(evaluated("game", arguments, message_limit=4))
    assert 0.5 < figures["failure_rate"] < 1 and figures["score"] < 0


def test_bad_input_names_its_cause(server):
    with pytest.raises(sl.InputError, match="did you mean 'kuhn-poker'"):
        evaluated("game", {"game": "kuhn-poke"})

"""However a run ends, nothing that was paid for is lost or asked for again."""

import asyncio
import random
import resource
import signal
import sqlite3
from collections import Counter
from functools import partial

import pytest
from support.runs import (
    bargainer,
    name_of,
    python,
    replies,
    results,
    served,
    served_flags,
    wait_until,
)
from support.servers import ChatServer, error, random_faults

import stridelab as sl

TRIALS, CONCURRENCY = 30, 4


@pytest.fixture(scope="module")
def uninterrupted(tmp_path_factory):
    """A server whose reply depends only on the request, with the results of an untroubled run."""
    folder = tmp_path_factory.mktemp("whole")
    with ChatServer(bargainer, delay=0.01) as server:
        sl.run("bargaining", **served(server, trials=TRIALS, out=folder))
        yield server, results(folder), len(replies(folder))


def command(server, folder):
    flags = [*served_flags(server), "-n", TRIALS, "--concurrency", CONCURRENCY, "--out", folder]
    return ["-m", "stridelab", "run", "bargaining", *flags]


def test_a_run_killed_at_random_moments_resumes_to_the_same_results(uninterrupted, tmp_path):
    server, expected, requests = uninterrupted
    server.requests.clear()
    rng, stored, sent_before = random.Random(0), {}, 0
    arguments = command(server, tmp_path)
    for kill in range(3):
        moment = len(server.requests) + rng.randint(1, requests // 5)
        with python(*arguments) as process:
            wait_until(lambda moment=moment: len(server.requests) >= moment, process)
            process.kill()
        now = replies(tmp_path)
        assert stored.items() <= now.items()
        seeds_stored = {entry.query.content["seed"] for entry in stored.values()}
        assert not seeds_stored & {sent.body["seed"] for sent in server.requests[sent_before:]}
        assert len(server.requests) - len(now) <= (kill + 1) * CONCURRENCY
        stored, sent_before = now, len(server.requests)
        arguments = ["-m", "stridelab", "resume", tmp_path]
    assert 0 < len(stored) < requests

    sl.resume(tmp_path)

    assert stored.items() <= replies(tmp_path).items()
    assert results(tmp_path) == expected
    sent = Counter(name_of(request.body) for request in server.requests)
    assert len(sent) == requests
    assert sent.total() - requests <= 3 * CONCURRENCY


def test_ctrl_c_leaves_a_run_that_resumes(uninterrupted, tmp_path, cli):
    server, expected, _ = uninterrupted
    moment = server.count + 20
    as_in_a_terminal = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with python(*command(server, tmp_path), preexec_fn=as_in_a_terminal) as process:
        wait_until(lambda: server.count >= moment, process)
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate()

    assert process.returncode == 130
    assert f"stridelab resume {tmp_path}" in errors
    assert "Traceback" not in errors
    assert cli("resume", tmp_path).status == 0
    assert results(tmp_path) == expected


def test_a_disk_that_takes_no_more_leaves_a_run_that_resumes(uninterrupted, tmp_path):
    server, expected, _ = uninterrupted
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (300_000, 300_000))
    with python("-B", *command(server, tmp_path), preexec_fn=limit) as process:
        _, errors = process.communicate()

    assert process.returncode == 1
    assert "the disk may be full" in errors
    assert "Traceback" not in errors
    assert replies(tmp_path)
    sl.resume(tmp_path)
    assert results(tmp_path) == expected


def test_a_full_database_stops_the_run(uninterrupted, tmp_path, monkeypatch):
    server, expected, _ = uninterrupted
    connect = sqlite3.connect

    def connect_to_little_room(*arguments, **options):
        database = connect(*arguments, **options)
        database.execute("PRAGMA max_page_count = 20")
        return database

    with monkeypatch.context() as patch, pytest.raises(sl.ProviderError, match="disk is full"):
        patch.setattr(sqlite3, "connect", connect_to_little_room)
        sl.run("bargaining", **served(server, trials=TRIALS, out=tmp_path))

    sl.resume(tmp_path)
    assert results(tmp_path) == expected


def test_faults_in_three_requests_of_ten_count_against_no_model(tmp_path):
    patience = {"timeout": 2, "first_wait": 0.001, "longest_wait": 0.01}
    with ChatServer("Answer: 0", faults=random_faults(0.3)) as server:
        run = sl.run(
            sl.game("bargaining", rounds=1),
            seats={"seller": "random"},
            **served(server, trials=1000, out=tmp_path, concurrency=32, patience=patience),
        )

    faults = Counter(request.fault for request in server.requests if request.fault)
    assert len(faults) == 10
    assert 0.25 < faults.total() / server.count < 0.35
    buyer = run.to_json()["cells"][0]["seats"][0]
    assert (buyer["decisions"], buyer["requests"]) == (1000, 1000)
    assert (buyer["failure_rate"], buyer["optimal_rate"]) == (0, 1)


def test_a_bad_key_stops_the_run_at_once_and_it_resumes(cli):
    with ChatServer(error(401, "Incorrect API key")) as server:
        flags = [*served_flags(server), "-n", 30, "--out", "run", "--set", "rounds=1", "--json"]
        stopped = cli("run", "bargaining", *flags)
        assert stopped.status == 1
        assert "Incorrect API key" in stopped.err
        assert "0 of 30 trials" in stopped.err
        assert stopped.json["folder"] == "run"
        assert server.count <= 8

        server.reply = bargainer
        assert cli("resume", "run", "--json").json["cells"][0]["trials"] == 30


def test_replies_in_flight_are_stored_when_a_run_stops(tmp_path):
    async def slow_then_spent(body):
        if server.count == 4 and body is server.requests[-1].body:
            return error(429, "You exceeded your current quota", code="insufficient_quota")
        await asyncio.sleep(1.5)
        return "Answer: 0.5"

    with ChatServer(slow_then_spent) as server, pytest.raises(sl.ProviderError, match="quota"):
        sl.run("bargaining", **served(server, trials=50, concurrency=4, out=tmp_path))

    assert (server.count, len(replies(tmp_path))) == (4, 3)


def test_a_cap_holds_over_resumptions_until_it_is_raised(cli):
    with ChatServer(bargainer, faults=[None, "429"]) as server:
        flags = [*served_flags(server), "-n", 10, "--out", "run", "--max-requests", 12]
        capped = cli("run", "bargaining", *flags)
        assert (capped.status, server.count, len(replies("run"))) == (1, 12, 11)
        assert "the cap on requests" in capped.err
        assert "Waiting" in capped.err
        assert "429" in capped.err

        assert (cli("resume", "run").status, server.count) == (1, 12)
        assert (cli("resume", "run", "--max-requests", 15).status, server.count) == (1, 15)
        assert cli("resume", "run", "--max-requests", 1000).status == 0


def test_a_series_resumes_with_what_its_agent_had_learned(tmp_path):
    with ChatServer(bargainer) as server:
        options = {"agent": "reflexion", "seats": {"seller": "greedy"}, "series_length": 3}
        keys = served(server, trials=6, repeat_instance=True, **options)
        sl.run("bargaining", **keys, out=tmp_path / "whole")
        requests = server.count
        with pytest.raises(sl.ProviderError, match="cap on requests"):
            sl.run("bargaining", **keys, max_requests=requests // 2, out=tmp_path / "cut")
        sl.resume(tmp_path / "cut", max_requests=requests)

    assert server.count == 2 * requests
    assert results(tmp_path / "cut") == results(tmp_path / "whole")
    assert results(tmp_path / "cut")[1][1].learned


def test_a_request_that_fails_for_good_leaves_only_its_trial_unfinished(tmp_path):
    with ChatServer(bargainer, faults=[None, None, "500"]) as server:
        with pytest.raises(sl.ProviderError, match=r"(?s)1 trial broke off.*5 of 6 trials"):
            sl.run("bargaining", **served(server, trials=6, out=tmp_path, patience={"attempts": 1}))
        assert sl.resume(tmp_path).to_json()["cells"][0]["trials"] == 6
    assert server.count == len(replies(tmp_path)) + 1


def test_a_model_that_always_fails_is_given_up_while_others_finish(tmp_path):
    def reply(body):
        return error(500, "Down") if body["model"] == "down" else "Answer: 0"

    with ChatServer(reply) as server, pytest.raises(sl.ProviderError, match="100 of 200 trials"):
        sl.run(
            sl.game("bargaining", rounds=1),
            **served(server, model=None, trials=100, out=tmp_path, patience={"attempts": 1}),
            seats={"seller": "random"},
            grid={"model": ["compatible:down", "compatible:up"]},
        )

    assert sum(request.body["model"] == "down" for request in server.requests) < 40


def test_concurrency_and_a_models_own_limit_hold(tmp_path):
    limited = {"limits": {"compatible:test": {"concurrency": 2}}}
    for most, more in ((5, {}), (2, limited)):
        with ChatServer(bargainer, delay=0.1) as server:
            keys = served(server, trials=6, concurrency=5, out=tmp_path / str(most), **more)
            sl.run(sl.game("bargaining", rounds=1), **keys)
        assert server.most_in_flight == most


def test_the_cache_spares_a_second_run_its_requests_unless_told_not_to(tmp_path):
    with ChatServer(bargainer) as server:
        counts = []
        for name, cache in (("first", True), ("cached", True), ("afresh", False)):
            sl.run("bargaining", **served(server, trials=3, cache=cache, out=tmp_path / name))
            counts.append(server.count)

    assert counts == [counts[0], counts[0], 2 * counts[0]]
    assert results(tmp_path / "cached") == results(tmp_path / "first")


STUBBORN = """
import hashlib, pathlib, stridelab as sl
class Obstinate(sl.Design):
    name = "obstinate"
    uses_model = False
    async def decide(self, view):
        pathlib.Path("busy").touch()
        {work}
"""


@pytest.mark.parametrize(
    ("work", "front"),
    [
        ("while True: pass", "command"),
        ("hashlib.pbkdf2_hmac('sha256', b'', b'', 2**31 - 1)", "command"),
        ("while True: pass", "sl.run('dictator', agent='obstinate.py', trials=8)"),
        (
            "while True: pass",
            "async def cell(): sl.run('dictator', agent='obstinate.py')\nrun(cell())",
        ),
    ],
    ids=["python", "compiled code", "library", "notebook"],
)
def test_ctrl_c_stops_trials_that_never_await(tmp_path, work, front):
    (tmp_path / "obstinate.py").write_text(STUBBORN.format(work=work))
    opening = "import asyncio, stridelab as sl\nrun = asyncio.new_event_loop().run_until_complete\n"
    arguments = ["-c", opening + front]
    if front == "command":
        arguments = ["-m", "stridelab", "run", "dictator", "--agent", "obstinate.py", "-n", 8]
    as_in_a_terminal = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with python(*arguments, cwd=tmp_path, preexec_fn=as_in_a_terminal) as process:
        wait_until((tmp_path / "busy").exists, process)
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate(timeout=60)

    if front == "command":
        assert process.returncode == 130
        assert errors.split()[:2] == ["Stopping.", "Interrupted."]
        assert (errors.count("stridelab resume"), errors.count("Traceback")) == (1, 0)
    else:
        assert errors.endswith("KeyboardInterrupt\n")

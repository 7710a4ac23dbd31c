"""A run's folder: whose it is, what it records, and how it is read."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from support.runs import bargainer, python, replies, results, served_flags
from support.servers import ChatServer

import stridelab as sl
from stridelab.models.scripted import ScriptedModel
from stridelab.runs import database
from stridelab.runs.store import Store, in_use

FORMAT_1 = Path(__file__).parent / "format-1"
PLAIN = ["run", "bargaining", "--agent", "random", "--out", "run"]


@pytest.fixture
def folder(tmp_path):
    return sl.run("bargaining", agent="random", trials=3, out=tmp_path / "run").folder


def alter(folder, statement):
    with closing(sqlite3.connect(folder / "run.sqlite")) as connection, connection:
        connection.execute(statement)


@pytest.mark.parametrize(
    ("flags", "difference"),
    [
        (["-n", 3, "--seed", 1], "its seed is 0, not 1"),
        (["-n", 3, "--set", "rounds=4"], "differ in parameters.rounds"),
        (["-n", 3, "--seat", "seller=greedy"], "differ in seats.seller.agent"),
        (["-n", 2], "cannot become fewer"),
    ],
)
def test_a_folder_that_holds_another_experiment_is_refused(cli, folder, flags, difference):
    before = (folder / "run.sqlite").read_bytes()
    refused = cli(*PLAIN, *flags)

    assert refused.status == 2
    assert difference in refused.err
    assert (folder / "run.sqlite").read_bytes() == before
    assert not in_use(folder)


@pytest.mark.parametrize("repeat", [False, True])
def test_more_trials_extend_a_run_as_if_it_had_been_that_long(tmp_path, repeat):
    model = ScriptedModel(lambda request: "Answer: 0")
    keys = {"agent": "direct", "model": model, "repeat_instance": repeat}
    for trials in (2, 5):
        sl.run("bargaining", **keys, trials=trials, out=tmp_path / "grown")
    assert len(model.requests) == len(replies(tmp_path / "grown"))

    sl.run("bargaining", **keys, trials=5, out=tmp_path / "whole")
    assert results(tmp_path / "grown") == results(tmp_path / "whole")


def test_a_second_process_may_read_a_run_but_not_write_it(cli, folder):
    with Store(folder, writing=True):
        assert in_use(folder)
        with python("-m", "stridelab", "resume", folder) as second:
            assert "in use by another process" in second.communicate()[1]
        assert second.returncode == 2
        assert cli(*PLAIN, "-n", 3).status == 2
        assert len(results(folder)[1]) == 3
    assert cli("resume", folder).status == 0


def test_a_run_can_be_read_while_it_is_played(tmp_path):
    seen = []

    def look(request):
        seen.append(sl.open_run(tmp_path).to_json()["cells"][0]["trials"])
        return "Answer: 0"

    game, seats = sl.game("bargaining", rounds=1), {"seller": "random"}
    keys = {"agent": "direct", "model": ScriptedModel(look), "concurrency": 1}
    sl.run(game, **keys, seats=seats, trials=3, out=tmp_path)

    assert seen == [0, 1, 2]


def test_a_creation_that_is_cut_short_leaves_no_half_run(cli, monkeypatch):
    def die(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", die)
        assert cli(*PLAIN).status == 130

    assert "not a run folder" in cli("resume", "run").err
    assert cli(*PLAIN, "--seed", 9).status == 0


@pytest.mark.parametrize("was_killed", [False, True])
def test_a_read_only_folder_can_be_read(folder, tmp_path, was_killed):
    copy = tmp_path / "archive"
    with Store(folder, writing=True) as store:
        if was_killed:
            store.save(
                store.trial(store.experiment.cells[0].id, 0).model_copy(update={"number": 3})
            )
        shutil.copytree(folder, copy, ignore=shutil.ignore_patterns("*-shm"))
    for path in (*copy.iterdir(), copy):
        path.chmod(0o555)

    with closing(database._open_without_writing(copy / "run.sqlite")) as connection:
        assert connection.execute("SELECT count(*) FROM trials").fetchone() == (3 + was_killed,)
    assert results(copy) == results(folder)
    if not os.access(copy, os.W_OK):
        with pytest.raises(sl.InputError, match="cannot be written"):
            sl.resume(copy)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda folder: alter(folder, "PRAGMA user_version = 9"), "format 9 by a newer stridelab"),
        (lambda folder: alter(folder, "UPDATE about SET value = '{}'"), "damaged"),
        (lambda folder: (folder / "run.sqlite").write_text("a,b\n" * 500), "damaged"),
        (lambda folder: os.truncate(folder / "run.sqlite", 4200), "damaged"),
        (lambda folder: os.truncate(folder / "run.sqlite", 0), "damaged"),
        (shutil.rmtree, "no such folder"),
    ],
)
def test_a_newer_or_ruined_store_is_named_as_such(cli, folder, spoil, message):
    spoil(folder)
    refused = cli("resume", folder)
    assert refused.status == 2
    assert message in refused.err


def test_the_store_records_how_to_repeat_the_run_but_never_a_key(cli, monkeypatch):
    monkeypatch.setenv("COMPATIBLE_API_KEY", "sk-very-secret")
    with ChatServer(bargainer) as server:
        flags = [*served_flags(server), "--set", "rounds=2", "--seed", 5, "--max-requests", 99]
        first = cli("run", "bargaining", *flags, "--out", "first")
        assert server.requests[0].headers["authorization"] == "Bearer sk-very-secret"
        with Store(Path("first")) as store:
            (launch,) = store.launches()
        assert cli(*launch.command.split()[1:], "--out", "by-command").status == 0
        assert cli("run", "first/run.sqlite", "--out", "by-store").status == 0

    assert results("first") == results("by-command") == results("by-store")
    assert launch.versions["stridelab"] == sl.__version__
    assert (launch.settings.max_requests, launch.settings.cache) == (99, False)
    assert "secret" not in first.out + first.err
    assert not any(b"secret" in path.read_bytes() for path in Path("first").iterdir())


@pytest.mark.parametrize("agent", ["direct", "random"])
def test_credentials_in_a_url_are_refused_before_anything_is_stored(cli, agent):
    flags = ["--model", "compatible:a", "--base-url", "http://me:secret@127.0.0.1/v1"]
    refused = cli("run", "bargaining", "--agent", agent, *flags)

    assert refused.status == 2
    assert "secret" not in refused.err
    assert not Path("runs").exists()


def test_half_a_surrogate_pair_in_a_reply_is_stored(tmp_path):
    model = ScriptedModel(lambda request: "\ud83d\0\nAnswer: 0")
    run = sl.run("bargaining", agent="cot", model=model, seats={"seller": "greedy"}, out=tmp_path)
    assert run.decisions()["action"][0] == 0


def test_a_run_stored_in_format_1_is_still_read_and_resumed(tmp_path):
    """Never remake the stored run after a release: add one for each new format beside it."""
    shutil.copyfile(FORMAT_1 / "run.sqlite", tmp_path / "run.sqlite")
    stored, trials = replies(tmp_path), results(tmp_path)[1]
    kinds = {event.type for trial in trials for event in trial.events}
    assert (len(trials), kinds) == (2, {"asked", "sent-back", "thought", "decided"})

    run = sl.resume(tmp_path, model=ScriptedModel(lambda request: "Answer: 0"), max_requests=99)

    assert run.to_json()["cells"][0]["trials"] == 3
    assert stored.items() <= replies(tmp_path).items()
    assert results(tmp_path)[1][:2] == trials

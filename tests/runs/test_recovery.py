"""A damaged store loses only what the damage touched."""

import os
import random
import shutil
import sqlite3
from contextlib import closing

import pytest
from support.runs import bargainer, replies, results, served
from support.servers import ChatServer

import stridelab as sl
from stridelab.models.scripted import ScriptedModel
from stridelab.runs.salvage import surviving_rows

TRIALS, PAGE = 12, 4096


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    with ChatServer(bargainer) as server:
        sl.run("bargaining", **served(server, trials=TRIALS, out=folder))
        yield server, folder, results(folder)


@pytest.fixture
def file(whole, tmp_path):
    sl.allow(f"compatible@{whole[0].url}")
    return shutil.copytree(whole[1], tmp_path / "run") / "run.sqlite"


def overwrite(file, start, data):
    with file.open("r+b") as opened:
        opened.seek(start)
        opened.write(data)


def execute(file, statement):
    with closing(sqlite3.connect(file)) as connection, connection:
        return connection.execute(statement).fetchall()


def root_of(file, name):
    [(page,)] = execute(file, f"SELECT rootpage FROM sqlite_master WHERE name = '{name}'")
    return (page - 1) * PAGE


def within(file, text):
    return file.read_bytes().rindex(text) + 3


DAMAGE_THAT_SPARES_THE_REPLIES = {
    "header": lambda file: overwrite(file, 0, bytes(100)),
    "version": lambda file: overwrite(file, 60, b"\x7f\x01\x02\x03"),
    "schema": lambda file: overwrite(file, within(file, b"CREATE TABLE trials"), b"\xff\xfe"),
    "first page": lambda file: overwrite(file, 0, bytes(PAGE)),
    "root of trials": lambda file: overwrite(file, root_of(file, "trials"), bytes(PAGE)),
    "root of journal": lambda file: overwrite(file, root_of(file, "journal"), bytes(PAGE)),
    "index": lambda file: overwrite(
        file, root_of(file, "sqlite_autoindex_trials_1"), b"\x0a\0\0\0\0"
    ),
    "no text": lambda file: overwrite(file, within(file, b'"question":'), b"\xff"),
    "a wrong key": lambda file: overwrite(file, within(file, b'"question":'), b"x"),
    "cut JSON": lambda file: execute(file, "UPDATE trials SET data = '[1' WHERE number = 3"),
    "a lost table": lambda file: execute(file, "DROP TABLE trials"),
}


@pytest.mark.parametrize("kind", DAMAGE_THAT_SPARES_THE_REPLIES)
def test_trials_come_back_without_a_request(whole, file, kind, caplog):
    server, _, expected = whole
    DAMAGE_THAT_SPARES_THE_REPLIES[kind](file)
    damaged, sent = file.read_bytes(), server.count

    sl.resume(file.parent)

    assert results(file.parent) == expected
    assert server.count == sent
    assert file.with_name("damaged-1.sqlite").read_bytes() == damaged
    assert "kept as damaged-1.sqlite" in caplog.text


@pytest.mark.parametrize("seed", range(9))
def test_damage_at_random_places_costs_only_the_replies_that_it_hit(whole, file, seed):
    server, folder, (decisions, trials, _) = whole
    rng, size = random.Random(seed), file.stat().st_size
    start = rng.randrange(9 * PAGE, size - PAGE)
    if seed % 3:
        overwrite(file, start, rng.randbytes(PAGE) if seed % 2 else bytes(PAGE))
    else:
        os.truncate(file, start if seed else size - 100)
    lost = len(replies(folder)) - len(replies(file.parent))
    sent = server.count

    sl.resume(file.parent)

    assert results(file.parent)[:2] == (decisions, trials)
    assert server.count - sent <= lost
    assert lost <= 8 or seed % 3 == 0


@pytest.mark.parametrize(
    "data", ["'[1'", "CAST(x'ff' AS TEXT)", "(SELECT data FROM trials WHERE number = 5)"]
)
def test_a_report_reads_the_whole_trials_and_changes_nothing(cli, file, caplog, data):
    execute(file, f"UPDATE trials SET data = {data} WHERE number = 3")
    damaged = file.read_bytes()
    assert cli("report", file.parent).status == 0
    assert caplog.text.count("11 of its 12 trials are whole") == 1
    assert "Left out" not in (page := file.with_name("report.html").read_text())
    assert page.count('class="sl-transcript"') == TRIALS - 1
    assert sl.open_run(file.parent).trials()["trial"].nunique() == TRIALS - 1
    assert file.read_bytes() == damaged


def test_a_trial_whose_replies_are_lost_is_still_reported(cli, file):
    execute(file, "UPDATE journal SET answer = '{' WHERE trial = 0")
    for command in (["resume"], ["report"], ["export", "--out", "rows.csv"]):
        assert cli(command[0], file.parent, *command[1:]).status == 0


def test_a_run_without_its_experiment_is_started_again_over_its_replies(whole, file):
    server, _, expected = whole
    overwrite(file, root_of(file, "about"), bytes(PAGE))
    sent = server.count
    with pytest.raises(sl.InputError, match="start it again"):
        sl.resume(file.parent)
    sl.run("bargaining", **served(server, trials=TRIALS, out=file.parent))
    assert (results(file.parent), server.count) == (expected, sent)


def test_a_run_that_lost_its_caps_spends_nothing(whole, file):
    execute(file, "DELETE FROM trials")
    execute(file, "DELETE FROM journal WHERE trial = 0")
    overwrite(file, root_of(file, "launches"), bytes(PAGE))
    sent = whole[0].count
    with pytest.raises(sl.ProviderError, match="cap on requests"):
        sl.resume(file.parent)
    assert whole[0].count == sent


def test_a_gap_in_a_series_is_filled(tmp_path):
    model = ScriptedModel(lambda request: "Answer: 0")
    keys = {"agent": "direct", "model": model, "repeat_instance": True, "trials": 3}
    folder = sl.run("bargaining", **keys, out=tmp_path / "run").folder
    expected = results(folder)
    execute(folder / "run.sqlite", "UPDATE trials SET data = '' WHERE number = 1")
    sl.resume(folder, model=model)
    assert results(folder) == expected


def test_pages_give_the_rows_that_sqlite_gives_with_its_log_and_overflow(tmp_path):
    rng, path = random.Random(0), tmp_path / "any.sqlite"
    sizes = [0, 100, *range(4040, 4070), 9000, 100_000]
    rows = [
        ("é" + "x" * size, rng.randint(-(2**50), 2**50) >> size % 50, 0.5, None) for size in sizes
    ]
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.executescript("PRAGMA journal_mode = WAL; CREATE TABLE t (a, b, c, d)")
        connection.executemany("INSERT INTO t VALUES (?, ?, ?, ?)", rows)
        assert dict(surviving_rows(path)) == dict(enumerate(rows, 1))

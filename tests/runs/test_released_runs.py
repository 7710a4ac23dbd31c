"""Runs that a release stored keep their figures, and resume without paying for a reply again."""

import json
import lzma
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import stridelab as sl

STORED = Path(__file__).parent / "format-1" / "designs"
FIGURES = json.loads((STORED / "figures.json").read_text())


class Unreachable:
    name = "scripted"

    async def complete(self, request):
        raise AssertionError(f"a reply was paid for again: {request.messages[-1].text}")


def unpacked(game, folder):
    packed = (STORED / f"{game}.sqlite.xz").read_bytes()
    (folder / "run.sqlite").write_bytes(lzma.decompress(packed))
    return folder


def figures_in(data, place=""):
    """Each figure by its path. Intervals are left out, since a better method may change them."""
    if isinstance(data, list):
        data = dict(enumerate(data))
    if not isinstance(data, dict):
        return {place: data}
    kept = {key: value for key, value in data.items() if not str(key).endswith("_interval")}
    return {p: v for key in kept for p, v in figures_in(kept[key], f"{place}/{key}").items()}


def assert_same_figures(run, game):
    then, now = figures_in(FIGURES[game]), figures_in(run.to_json()["cells"])
    assert {place: now.get(place) for place in then} == pytest.approx(then)


@pytest.mark.parametrize("game", FIGURES)
def test_a_stored_run_gives_the_same_figures(game, tmp_path):
    assert_same_figures(sl.open_run(unpacked(game, tmp_path)), game)


def test_a_stored_run_gains_a_score(tmp_path):
    seats = sl.open_run(unpacked("mdp", tmp_path)).summary()
    assert seats["score"].notna().all()
    assert list(seats["score"] == 1) == list(seats["optimal_rate"] == 1)


@pytest.mark.parametrize("game", FIGURES)
def test_unfinished_trials_are_replayed_from_the_journal_alone(game, tmp_path):
    with closing(sqlite3.connect(unpacked(game, tmp_path) / "run.sqlite")) as database, database:
        database.execute("DELETE FROM trials")

    assert_same_figures(sl.resume(tmp_path, model=Unreachable()), game)


def test_a_stored_run_is_reported(tmp_path):
    report = sl.open_run(unpacked("vcg", tmp_path)).report()
    assert "<svg" in report.read_text("utf-8")

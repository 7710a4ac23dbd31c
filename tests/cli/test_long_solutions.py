"""A long solution says what it is doing, and Ctrl-C stops it wherever it is."""

import os
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest
from support.trees import matrix_game

from stridelab.rules_files.script import read_script
from stridelab.rules_files.session import loaded
from stridelab.solvers import linear_program
from stridelab.solvers.solve import solve
from stridelab.status import watching

LONG = """
def play(state=(0, 0)):
    x, y = state
    return again(((x + choose("a", [1, 2])) % 999, (y + chance([0, 1])) % 999), {"a": x}, 0.9)
"""
COMMAND = """
import signal
from stridelab.api import status_line
from stridelab.cli import main
signal.signal(signal.SIGINT, signal.default_int_handler)
status_line.LOG_SECONDS = 0.05
main(["solve", "long.rules.py"])
"""


@pytest.fixture
def ctrl_c():
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield lambda: os.kill(os.getpid(), signal.SIGINT)
    signal.signal(signal.SIGINT, previous)


def test_the_command_shows_progress_and_stops(tmp_path):
    (tmp_path / "long.rules.py").write_text(LONG)
    command = [sys.executable, "-c", COMMAND]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        assert any("listing the game" in line and "states" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 130


def test_ctrl_c_is_not_lost_in_the_sandbox(ctrl_c):
    with loaded(read_script(LONG)) as session, pytest.raises(KeyboardInterrupt):
        threading.Timer(0.05, ctrl_c).start()
        for _ in range(50):
            session.evaluate("for i in range(3_000_000): i + 1")


def test_ctrl_c_ends_a_linear_program_at_its_next_step(ctrl_c, monkeypatch):
    monkeypatch.setattr(linear_program, "MAX_SEQUENCES_UNWATCHED", 0)
    won, steps = np.random.default_rng(0).normal(size=(60, 60)), []

    def interrupt_at_a_step(words):
        if "linear program" in words:
            steps.append(words)
            ctrl_c()

    with pytest.raises(KeyboardInterrupt), watching(interrupt_at_a_step):
        solve(matrix_game(won, -won))
    assert 1 <= len(steps) <= 3


@pytest.mark.parametrize("game", ["prisoners-dilemma", "kuhn-poker"])
def test_a_small_game_is_solved_without_scipy(game):
    command = [sys.executable, "-X", "importtime", "-m", "stridelab", "solve", game]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "numpy" in imported
    assert "scipy" not in imported

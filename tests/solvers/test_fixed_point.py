"""The value of a large chain that never returns to a state, against plain back substitution."""

import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse

from stridelab.solvers.fixed_point import MAX_FACTORED_STATES, fixed_point


@pytest.mark.parametrize("stride", [1, 400], ids=["deep", "shallow"])
def test_a_chain_that_never_returns(stride):
    size, rng = 2 * MAX_FACTORED_STATES, np.random.default_rng(0)
    starts = np.arange(size).repeat(3)
    ends = starts + stride * rng.integers(1, 4, len(starts))
    places = (starts[ends < size], ends[ends < size])
    transitions = sparse.csr_array((np.full(len(places[0]), 1 / 3), places), shape=(size, size))
    rewards = rng.normal(size=size)

    expected = rewards.copy()
    for start, end in zip(places[0][::-1], places[1][::-1], strict=True):
        expected[start] += expected[end] / 3
    order = rng.permutation(size)
    found = fixed_point(transitions[order][:, order], rewards[order])
    assert found == pytest.approx(expected[order], abs=1e-9)


IN_A_THREAD = """
import threading, numpy, scipy.sparse
from stridelab.solvers.fixed_point import fixed_point

def solve():
    print(fixed_point(scipy.sparse.eye_array(3000, k=1, format="csr"), numpy.ones(3000))[0])
    solved.set()
    threading.Event().wait()

solved = threading.Event()
threading.Thread(target=solve, daemon=True).start()
solved.wait(60)
"""


def test_a_program_exits_cleanly_while_the_thread_that_solved_is_alive():
    done = subprocess.run([sys.executable, "-c", IN_A_THREAD], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "3000.0\n", "")

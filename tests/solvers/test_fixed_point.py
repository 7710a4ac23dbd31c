"""The value of a large chain that never returns to a state, against plain back substitution."""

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

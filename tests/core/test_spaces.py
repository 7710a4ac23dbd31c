"""Amounts and lists of amounts with a step."""

import numpy as np
import pytest

import stridelab as sl


@pytest.mark.parametrize(
    ("high", "step", "computed", "typed"),
    [
        (3 * 0.7, 0.01, 3 * 0.7, 2.1),
        (3e5, 0.01, 20657715 * 0.01, 206577.15),
        (1, 0.1, 0.1 + 0.2, 0.3),
    ],
)
def test_a_multiple_of_the_step_is_legal_and_exact_as_typed(high, step, computed, typed):
    space = sl.Amount(low=0, high=high, step=step)
    assert space.check(computed) == space.check(typed) == typed


def test_a_number_between_steps_is_sent_back_with_the_step():
    space = sl.Amount(low=0.004, high=3 * 0.7, step=0.01)
    with pytest.raises(sl.DecisionError, match=r"from 0\.01 to 2\.1 in steps of 0\.01"):
        space.check(1.005)
    assert [space.nearest(amount) for amount in (-1, 1.234, 9)] == [0.01, 1.23, 2.1]


def test_draws_cover_the_steps_and_are_legal():
    rng = np.random.default_rng(0)
    amount = sl.Amount(low=0.05, high=0.35, step=0.1)
    assert {amount.sample(rng) for _ in range(50)} == {0.1, 0.2, 0.3}
    shares = sl.Vector(size=3, low=0, high=1, step=0.25, weights=(0.5, -0.3, 0.2), at_least=0.4)
    assert all(shares.check(drawn) == drawn for drawn in (shares.sample(rng) for _ in range(50)))


def test_a_range_without_a_multiple_leaves_the_alternatives():
    space = sl.Amount(low=1.2, high=1.8, step=1, alternatives=("withdraw",))
    assert space.describe() == space.sample(np.random.default_rng(0)) == "withdraw"

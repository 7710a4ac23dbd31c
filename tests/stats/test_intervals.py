import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats as reference

from stridelab import stats


@pytest.mark.parametrize(("hits", "n"), [(0, 1), (0, 10), (3, 10), (29, 30), (100, 100)])
def test_one_observation_a_unit_gives_clopper_and_pearsons_interval(hits, n):
    found = stats.rate([True] * hits + [False] * (n - hits))
    exact = reference.binomtest(hits, n).proportion_ci()
    assert (found.value, found.low, found.high) == pytest.approx((hits / n, *exact), abs=1e-9)


def test_repeating_a_decision_within_its_trial_adds_no_confidence():
    outcomes = [True] * 8 + [False] * 2
    tally = stats.Tally()
    for _ in range(50):
        for trial, outcome in enumerate(outcomes):
            tally.add(outcome, trial)
    once = stats.rate(outcomes)
    assert dict(stats.rate(tally)) == pytest.approx(dict(once))


@given(st.lists(st.lists(st.booleans(), min_size=1, max_size=30), min_size=1, max_size=20))
def test_a_rate_lies_inside_an_interval_of_some_width(trials):
    found = stats.rate(stats.Sample(*np.array([(sum(t), len(t)) for t in trials], float).T))
    assert 0 <= found.low <= found.value <= found.high <= 1
    assert found.high > found.low


def test_a_symmetric_sample_gives_students_interval():
    values = [1.0, 2.0, 4.0, 6.0, 7.0]
    found = stats.mean(values)
    exact = reference.ttest_1samp(values, 0).confidence_interval()
    assert (found.low, found.high) == pytest.approx(exact)


def test_a_skewed_sample_is_covered_where_students_interval_falls_short():
    rng = np.random.default_rng(0)
    samples = rng.exponential(5, (500, 30)) * (rng.random((500, 30)) < 0.2)
    student = reference.ttest_1samp(samples, 1, axis=1).pvalue > 0.05
    ours = [found.low <= 1 <= found.high for found in map(stats.mean, samples)]
    assert student.mean() < 0.9
    assert np.mean(ours) >= 0.93


def test_missing_values_are_left_out_and_one_unit_has_no_interval():
    assert stats.mean([None, None]) is None
    assert stats.rate([]) is None
    assert dict(stats.mean([None, 3.0])) == {"value": 3.0, "low": None, "high": None, "n": 1}


def test_known_bounds_clip_the_interval():
    found = stats.mean([0, 4, 10], floor=0, ceiling=10)
    assert (found.low, found.high) == (0, 10)


@given(st.lists(st.tuples(st.integers(-9, 9), st.integers(0, 200)), min_size=1))
def test_a_tally_ends_at_its_last_unit_in_whatever_order_they_come(observations):
    tally, (values, units) = stats.Tally(), zip(*observations, strict=True)
    for value, unit in observations:
        tally.add(value, unit)
    assert tally.sample().totals.tolist() == np.bincount(units, values).tolist()
    assert tally.sample().counts.tolist() == np.bincount(units).tolist()

import itertools

import numpy as np
import pytest
from scipy import stats as reference

from stridelab import stats

RNG = np.random.default_rng(0)
A, B = RNG.normal(0.6, 1, 9), RNG.normal(0, 1, 9)


def test_the_paired_test_matches_scipys_exact_one():
    exact = reference.permutation_test((A - B,), np.mean, permutation_type="samples")
    found = stats.paired(A, B)
    assert found.p_value == pytest.approx(exact.pvalue)
    assert found.estimate.value == pytest.approx((A - B).mean())
    assert found.effect_size == pytest.approx((A - B).mean() / (A - B).std(ddof=1))


def test_the_unpaired_test_matches_scipys_exact_one():
    exact = reference.ttest_ind(A[:6], B[:6], equal_var=False, method=reference.PermutationMethod())
    assert stats.unpaired(A[:6], B[:6]).p_value == pytest.approx(exact.pvalue)


@pytest.mark.parametrize("n", [60, 3000])
def test_larger_samples_agree_with_the_t_tests(n):
    rng = np.random.default_rng(1)
    a, b = rng.normal(2 / n**0.5, 1, n), rng.normal(0, 1, n)
    assert stats.paired(a, b).p_value == pytest.approx(reference.ttest_rel(a, b).pvalue, abs=0.015)
    assert stats.unpaired(a, b).p_value == pytest.approx(
        reference.ttest_ind(a, b).pvalue, abs=0.015
    )


def test_a_pair_with_a_missing_side_is_left_out():
    found = stats.paired([1, None, 5, 9], [0, 100, 3])
    assert (found.estimate.value, found.estimate.n) == (1.5, 2)
    assert stats.paired([1, None], [None, 2]) is None


def test_two_perfect_rates_may_still_differ():
    found = stats.paired([True] * 30, [True] * 30, rates=True)
    assert (found.p_value, found.effect_size, found.units_needed(0.05)) == (1, None, None)
    # Thirty trials miss a discordance of this size one time in forty.
    assert found.estimate.high == pytest.approx(1 - 0.025 ** (1 / 30))


def test_rounding_error_is_no_difference():
    assert stats.paired([0.1 + 0.2] * 20, [0.3] * 20).p_value == 1


def test_the_trials_needed_give_the_power_promised():
    found = stats.paired(A, B)
    n = found.units_needed(found.spread / 2)

    def power(n):
        return reference.nct.sf(reference.t.ppf(0.975, n - 1), n - 1, n**0.5 / 2)

    assert power(n - 1) < 0.8 <= power(n)


def test_holms_correction():
    assert stats.holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert stats.holm([]) == []


def test_the_paired_interval_is_that_of_subsample_means():
    # Hartigan (1969): the means of all subsets part the line into equally likely stretches.
    gaps = A - B
    subsets = (chosen for k in range(1, 10) for chosen in itertools.combinations(gaps, k))
    means, outside = sorted(map(np.mean, subsets)), int(0.025 * 2**9)
    found = stats.paired(A, B).estimate
    assert (found.low, found.high) == pytest.approx((means[outside - 1], means[-outside]), abs=1e-3)


def test_the_unpaired_test_just_rejects_each_limit():
    found = stats.unpaired(A[:7], B[:7]).estimate
    for limit, outward in ((found.low, -0.001), (found.high, 0.001)):
        inside, outside = (stats.unpaired(A[:7] - limit + s, B[:7]) for s in (outward, -outward))
        assert outside.p_value <= 0.05 < inside.p_value


@pytest.mark.parametrize("compare", [stats.paired, stats.unpaired])
def test_an_interval_leaves_out_zero_just_when_its_test_rejects(compare):
    rng, verdicts = np.random.default_rng(2), set()
    for n in (3, 7, 12, 20) * 6:
        counts = rng.integers(1, 4, (2, n))
        one, other = map(stats.Sample, rng.binomial(counts, [[0.95], [0.7]]) * 1.0, counts * 1.0)
        found = compare(one, other, rates=True)
        low, high = found.estimate.low, found.estimate.high
        assert -1 <= low <= found.estimate.value <= high <= 1
        assert (low <= 0 <= high) == (found.p_value > 0.05)
        verdicts.add(found.p_value > 0.05)
    assert verdicts == {True, False}


def test_too_few_pairs_set_no_limits():
    assert stats.paired(A[:5], B[:5]).estimate.low is None

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.deviations import best_reply_profits, largest_gains

from stridelab.games.bargaining.private.solver import ContinuousStrategies
from stridelab.games.bargaining.private.strategies import Market

GAPS = [
    Market(2, 0.9, 0.5, 0.3),
    Market(3, 0.8, 0.7, 0.2),
    Market(3, 0.9, 0.9, 0.6),
    Market(4, 1.0, 0.0, 0.1),
    Market(4, 1.0, 1.0, 0.2),
    Market(4, 0.0, 0.8, 0.2),
    Market(4, 0.9, 1.0, 0.2),
    Market(6, 0.5, 0.99, 0.05),
    Market(6, 0.95, 0.6, 0.7),
    Market(9, 0.99, 0.5, 0.3),
    Market(9, 0.9, 0.9, 0.01),
]
percents = st.integers(0, 100).map(lambda percent: percent / 100)


def solve(market):
    return ContinuousStrategies(market).solved()


@pytest.mark.parametrize("market", GAPS, ids=str)
def test_with_a_gap_no_deviation_gains_a_thousandth_of_the_range(market):
    seller, buyer = largest_gains(solve(market))
    assert seller <= 1e-3
    assert buyer <= 1e-9


@settings(max_examples=20)
@given(st.integers(1, 5), percents, percents, st.floats(-1, 0))
def test_with_no_gap_no_deviation_pays(rounds, seller, buyer, lowest):
    assert max(largest_gains(solve(Market(rounds, seller, buyer, lowest)), steps=400)) <= 1e-4


def test_the_check_catches_a_seller_who_never_mixes():
    class NeverMixing(ContinuousStrategies):
        def next_prices(self, rejected, bound):
            return [(self.profits[len(rejected) + 1].price(bound), 1.0)]

    assert largest_gains(NeverMixing(GAPS[1]).solved())[1] > 0.01


def test_the_check_catches_a_seller_who_misjudges_its_patience():
    wrong = solve(replace(GAPS[1], proposer_discount=0.5))
    wrong.market = GAPS[1]
    assert largest_gains(wrong)[0] > 2e-3


@given(st.integers(1, 40), percents, percents)
def test_with_no_gap_the_closed_form_holds(rounds, seller, buyer):
    gamma = 0.5
    for _ in range(rounds - 1):
        slope = 1 - buyer + buyer * gamma
        gamma = slope**2 / (2 * slope - seller * gamma)
    assert solve(Market(rounds, seller, buyer, 0)).profits[1].price(1) == pytest.approx(gamma)
    nearly = solve(Market(min(rounds, 5), seller, buyer, 1e-9)).profits[1].price(1)
    assert rounds > 5 or nearly == pytest.approx(gamma, abs=1e-6)


@pytest.mark.parametrize("market", [gap for gap in GAPS if gap.rounds <= 4], ids=str)
def test_the_game_with_many_discrete_values_has_nearly_the_same_profit(market):
    """Only short games: a grid's steps widen with each round, even where the closed form holds."""
    values = np.linspace(market.lowest, 1, 1201)
    sold = values[:, None] - values
    demand, profit = values, np.zeros(len(values))
    for _ in range(market.rounds):
        options = np.where(sold >= 0, sold * demand + market.proposer_discount * profit, -1)
        profit, asked = options.max(axis=1), demand[options.argmax(axis=1)]
        demand = (1 - market.responder_discount) * values + market.responder_discount * asked
    assert solve(market).profits[1].at(1) == pytest.approx(profit[-1], abs=1e-3)


def test_after_a_price_inside_a_jump_the_cutoff_value_is_indifferent():
    strategies = solve(GAPS[1])
    mixed = 0
    for price in np.linspace(0.2, 0.55, 200).tolist():
        value = strategies.demands[1].cutoff(price)
        mixed += len(strategies.next_prices([price], value)) == 2
        assert strategies.waiting_utility([price], value, value) == pytest.approx(value - price)
    assert mixed > 10


@pytest.mark.parametrize("market", [*GAPS[:4], GAPS[7], Market(4, 0.9, 0.8, 0)], ids=str)
@pytest.mark.parametrize("least", [0.25, 0.45, 0.8])
def test_the_best_reply_under_a_walk_away_price_matches_brute_force(market, least):
    strategies = solve(market)
    bounds = np.linspace(market.floor, 1, 401)
    expected = best_reply_profits(strategies, bounds, np.linspace(least, 1, 1501))
    for t, profit in strategies.limited_profits(least).items():
        np.testing.assert_allclose([profit.at(k) for k in bounds], expected[t], atol=1e-3)

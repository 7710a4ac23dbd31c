"""The three bargaining games on a grid, against exhaustive search."""

from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import stridelab as sl
from stridelab.agents.base.replies import read_value
from stridelab.agents.prompting.chain_of_thought import facts_of
from stridelab.games.bargaining.multi.knapsack import cheapest_steps
from stridelab.games.bargaining.private.grid import GridStrategies, PriceGrid
from stridelab.games.bargaining.private.strategies import Market
from stridelab.reasoning.demonstration import example_view
from stridelab.reasoning.sandbox import Sandbox
from stridelab.reasoning.workspace import Workspace

GAMES = ("bargaining", "bargaining-private", "bargaining-multi")
tenths = st.integers(0, 10).map(lambda count: count / 10)


@pytest.mark.parametrize("name", GAMES)
def test_the_game_keeps_the_contract_on_a_grid(name):
    sl.check(sl.game(name, tick=0.05, seller_walk_away=0.33), trials=1)


@pytest.mark.parametrize("name", GAMES)
def test_prompts_and_demonstrations_have_the_tick(name):
    instance = sl.game(name, tick=0.05).instance()
    view = instance.view((), instance.movers(())[0])
    assert "steps of 0.05" in view.describe_instance()
    toolkit = instance.toolkit_for(view)
    assert toolkit.memory(view).variables()["tick"] == 0.05
    example = example_view(type(instance), toolkit.examples[0], 0)
    thought = Workspace(toolkit, example).think(toolkit.algorithm).thought
    answer = example.space.check(thought.answer)
    printed = Sandbox().run(toolkit.worked_code, {"facts": facts_of(example)}, {}, 1000).printed
    worked = example.space.check(read_value(printed.splitlines()[-1], example.space))
    assert worked == pytest.approx(answer, abs=3 * example.terms.tick)


@given(st.integers(1, 7), tenths, tenths, st.integers(0, 9), st.integers(20, 60))
def test_prices_match_a_search_in_exact_fractions(rounds, buyer, seller, cost, value):
    factors = {"buyer": Fraction(str(buyer)), "seller": Fraction(str(seller))}
    prices = [price for price in range(0, 61, 2) if cost <= price <= value]
    gains = {"buyer": lambda price: value - price, "seller": lambda price: price - cost}
    path = []
    for number in range(rounds, 0, -1):
        proposer, responder = ("buyer", "seller") if number % 2 else ("seller", "buyer")
        owed = factors[responder] * gains[responder](path[0]) if path else 0
        path.insert(0, max((p for p in prices if gains[responder](p) >= owed), key=gains[proposer]))
    game = sl.game(
        "bargaining",
        rounds=rounds,
        buyer_discount=buyer,
        seller_discount=seller,
        seller_cost=cost / 100,
        buyer_value=value / 100,
        tick=0.02,
    )
    assert sl.solve(game).prices == tuple(price / 100 for price in path)


def test_the_best_price_is_optimal_as_typed_and_a_cent_less_is_not():
    terms = {"buyer_value": 231_000, "seller_cost": 187_345.5, "rounds": 5, "tick": 0.01}
    instance = sl.game("bargaining", buyer_discount=0.83, seller_discount=0.77, **terms).sample
    typed = float(f"{instance.solve().prices[0]:.2f}")
    assert instance.score((), "buyer", typed).optimal
    assert instance.score((), "buyer", typed + 0.01).regret == pytest.approx(0.01)
    assert instance.score((), "buyer", typed - 0.01).regret > 1000


@settings(max_examples=40)
@given(st.lists(st.integers(0, 6), min_size=6, max_size=6), st.integers(0, 99))
def test_packages_match_a_search_of_every_package(weights, seed):
    sides = {"buyer_weights": [1, *weights[:3]], "seller_weights": [*weights[3:], 2]}
    instance = sl.game("bargaining-multi", rounds=4, tick=0.2, **sides).instance(seed)
    packages, offers = np.array(list(product(np.arange(6) / 5, repeat=4))), instance.path

    def worth(side, shares, number):
        own, factors = map(np.array, instance.terms.preferences(side))
        shares = np.array(shares) if side == "seller" else 1 - np.array(shares)
        return shares @ (own * factors ** (number - 1))

    for t, offer in enumerate(offers, start=1):
        proposer, responder = instance.terms.proposer(t), instance.terms.responder(t)
        owed = worth(responder, offers[t], t + 1) - 1e-10 if t < 4 else 0
        taken = packages[worth(responder, packages, t) >= owed]
        assert worth(responder, offer, t) >= owed
        assert worth(proposer, offer, t) == pytest.approx(worth(proposer, taken, t).max())


def test_an_issue_that_has_lost_all_its_worth_does_not_stop_the_search():
    """By round 40 the buyer weighs issue 2 at 4e-21. A seller who can wait takes everything."""
    weights = {"buyer_weights": [1, 1], "seller_weights": [1, 1]}
    discounts = {"buyer_discounts": [1, 0.3], "seller_discounts": 1}
    game = sl.game("bargaining-multi", rounds=40, tick=0.25, **weights, **discounts)
    assert set(sl.solve(game).offers) == {(1, 1)}


def test_the_cheapest_steps_match_a_search_however_unequal_the_issues_are():
    rng, shares = np.random.default_rng(0), np.array(list(product(range(6), repeat=3))) / 5
    for _ in range(200):
        costs, gains = rng.uniform(1, 5, (2, 3)) * 10.0 ** -rng.choice([0, 3, 15, 30], (2, 3))
        order = np.argsort(costs / gains)
        costs, gains = costs[order], gains[order]
        owed = rng.choice([-1, 0, rng.random()]) * gains.sum()
        taken = cheapest_steps(costs, gains, 5, owed) / 5
        assert taken @ gains >= owed - 1e-11 * gains.sum()
        assert taken @ costs <= (shares[shares @ gains >= owed] @ costs).min() + 1e-11 * costs.sum()


def test_many_issues_in_fine_steps_come_close_to_the_continuous_answer():
    fine, exact = (sl.game("bargaining-multi", issues=40, tick=t).instance() for t in (0.001, None))
    assert fine.solve().buyer_utility == pytest.approx(exact.solve().buyer_utility, abs=1e-4)


@settings(max_examples=15)
@given(tenths, tenths, st.sampled_from([-0.3, 0, 0.13, 0.4, 0.75]), st.sampled_from([0, 0.07]))
def test_with_a_hidden_value_neither_side_gains_by_any_deviation(seller, buyer, lowest, first):
    market = Market(4, seller, buyer, lowest)
    strategies = GridStrategies(market, PriceGrid(first, 0.18, 6)).solved()
    values = np.linspace(market.floor, 1, 41)

    def after(rejected):
        """The seller's best profit, and what each value expects, by trying every price."""
        t, bound = len(rejected) + 1, strategies.bound_after(rejected)
        if t > market.rounds:
            return 0, 0 * values
        profits, utilities = {}, {}
        for price in strategies.prices.tolist():
            cutoff = strategies.demands[t].cutoff(price)
            later, waiting = after([*rejected, price])
            profits[price] = max(bound - cutoff, 0) * price + seller * later
            edge = values - price - buyer * waiting
            assert (np.where(values >= cutoff, edge, -edge)[values < bound] > -1e-8).all()
            utilities[price] = np.maximum(values - price, buyer * waiting)
        lottery, best = strategies.next_prices(rejected, bound), max(profits.values())
        assert all(profits[price] > best - 1e-8 for price, _ in lottery)
        return best, sum(chance * utilities[price] for price, chance in lottery)

    profit, utilities = after([])
    assert strategies.profits[1].at(1) == pytest.approx(profit)
    assert strategies.responder_gain() == pytest.approx(np.trapezoid(utilities, values), abs=1e-3)


@pytest.mark.parametrize("low", [5000, 6000])
def test_a_fine_tick_comes_close_to_the_closed_form(low):
    terms = {"seller_cost": 5000, "value_low": low, "value_high": 10_000}
    fine, exact = (
        sl.solve(sl.game("bargaining-private", tick=t, **terms), seed=0) for t in (0.1, None)
    )
    assert fine.seller_profit == pytest.approx(exact.seller_profit, rel=1e-3)
    assert fine.prices == pytest.approx(exact.prices, rel=0.01)
    assert all(price == round(price, 1) for price in fine.prices)


@pytest.mark.parametrize(
    ("name", "parameters", "message"),
    [
        ("bargaining", {"tick": 5, "seller_cost": 1, "buyer_value": 4}, "no multiple of tick"),
        ("bargaining", {"tick": 1e-12}, "tick .* is too fine"),
        ("bargaining", {"buyer_value": 1e-320}, "buyer_value give prices"),
        ("bargaining-multi", {"tick": 0.3}, "must divide 1"),
        ("bargaining-multi", {"issues": 3, "issue_names": ["price"]}, "issue_names has 1"),
        ("bargaining-private", {"tick": 1e-7}, "limit is 2,000,000"),
        ("bargaining-private", {"seller_cost": 1e308}, r": seller_cost: 1e\+308 is too large"),
        ("bargaining-private", {"seller_cost": -1e50}, r": seller_cost \(-1e\+50\) is too far"),
        ("bargaining-private", {"value_low": -1e308}, ": value_low: .* is too large"),
        ("bargaining-private", {"value_high": 1e-320}, "value_high give prices"),
        ("bargaining-private", {"cost_high": 1, "buyer_value": 1e-320}, "cost_low and buyer_value"),
        ("negotiation", {"buyer_value": 1e-320}, "buyer_value give prices"),
        ("negotiation", {"seller_round_cost": 1e308}, ": seller_round_cost: .* is too large"),
    ],
)
def test_bad_numbers_are_named(name, parameters, message):
    with pytest.raises(sl.InputError, match=message):
        sl.game(name, **parameters)

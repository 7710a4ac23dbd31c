import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog
from support.playing import cases, play

import stridelab as sl

OPPOSED = {
    "rounds": 2,
    "buyer_discounts": 0.9,
    "seller_discounts": 0.8,
    "buyer_weights": [0.8, 0.2],
    "seller_weights": [0.3, 0.7],
}


@pytest.mark.parametrize("case", cases("bargaining-multi"), ids=lambda case: case["id"])
def test_known_answers(case):
    game = sl.game("bargaining-multi", **case["instance"])
    solution = sl.solve(game)
    for key, expected in case["answer"].items():
        np.testing.assert_allclose(getattr(solution, key), expected, atol=1e-9)
    payoffs = play(game, "reference").result.payoffs
    assert payoffs["buyer"] == pytest.approx(case["answer"]["buyer_utility"])


@given(st.integers(0, 999), st.integers(1, 5), st.integers(1, 6))
def test_no_one_shot_deviation_pays(seed, rounds, issues):
    """A linear program finds no acceptable package that the proposer prefers, nor does delay."""
    game = sl.game("bargaining-multi", rounds=rounds, issues=issues)
    rules, solution = game.instance(seed), sl.solve(game, seed=seed)

    def weights(side, t):
        factors = np.array(getattr(rules, f"{side}_discounts"))
        return getattr(rules, f"{side}_weights") * factors**t

    def utility(side, t):
        if t == rounds:
            return 0
        package = np.array(solution.offers[t])
        return weights(side, t) @ (package if side == "seller" else 1 - package)

    for t, proposer in enumerate(solution.proposers):
        responder = "seller" if proposer == "buyer" else "buyer"
        owed = utility(responder, t + 1)
        cheapest = linprog(weights(proposer, t), [-weights(responder, t)], [-owed], bounds=(0, 1))
        assert utility(responder, t) >= owed - 1e-12
        assert utility(proposer, t) == pytest.approx(weights(proposer, t).sum() - cheapest.fun)
        assert utility(proposer, t) >= utility(proposer, t + 1) - 1e-12


def test_every_package_with_the_same_utilities_is_optimal():
    even = {**OPPOSED, "buyer_weights": [1, 1], "seller_weights": [1, 1]}
    rules = sl.game("bargaining-multi", **even).sample
    assert all(rules.score((), "buyer", x).optimal for x in [(1, 0.6), (0.6, 1), (0.8, 0.8)])
    assert rules.score((), "buyer", (0.9, 0.8)).regret == pytest.approx(0.1)


def test_conceding_the_wrong_issue_is_a_loss():
    rules = sl.game("bargaining-multi", **OPPOSED).sample
    assert rules.score((), "buyer", (1, 5 / 7)).regret == pytest.approx(0.8 * 2 / 3 - 0.2 * 2 / 7)


def test_an_issue_goes_to_the_only_side_that_wants_it():
    weights = {"buyer_weights": [1, 0], "seller_weights": [0, 1]}
    game = sl.game("bargaining-multi", **{**OPPOSED, **weights})
    assert sl.solve(game).offers == ((0, 1), (0, 1))
    assert play(game, "reference").result.measures["efficiency"] == 1


def test_a_long_game_keeps_its_precision():
    lists = {"buyer_discounts": [0.1], "seller_discounts": [0.2], "seller_weights": [3]}
    game = sl.game("bargaining-multi", rounds=1000, buyer_weights=[2], **lists)
    single = sl.game("bargaining", rounds=1000, buyer_discount=0.1, seller_discount=0.2)
    np.testing.assert_allclose(np.ravel(sl.solve(game).offers), sl.solve(single).prices)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"seller_weights": [1, 2, 3]}, "seller_weights has 3 entries, but buyer_weights has 2"),
        ({"issues": 3}, "buyer_weights has 2 entries, but issues is 3"),
        ({"buyer_weights": [0, 0]}, "buyer_weights are all 0"),
        ({"buyer_weights": [1, -1]}, r"buyer_weights\[1\]"),
        ({"seller_discounts": [1, 0]}, r"seller_discounts\[1\]"),
        ({"issues": 10**30}, "issues"),
        ({"issues": -(10**30)}, "issues"),
    ],
)
def test_bad_parameters_are_named(parameters, message):
    with pytest.raises(sl.InputError, match=message):
        sl.game("bargaining-multi", **{**OPPOSED, **parameters})


def test_what_accepting_is_said_to_pay_is_what_it_pays():
    instance = sl.game("bargaining-multi", issue_names=["price", "delivery"]).instance()
    offered = instance.recall([(0, 0), (0.2, 0.4)], {})
    view = instance.view(offered, "buyer")
    paid = instance.result(instance.recall([(0, 0), (0.2, 0.4), "accept"], {})).payoffs["buyer"]
    assert view.payoff(view.offer) == pytest.approx(paid)
    assert paid < view.gain(view.offer)
    assert 'the issues are "price", "delivery"' in view.describe_instance()
    assert instance.view((), "buyer").space.labels == ("price", "delivery")

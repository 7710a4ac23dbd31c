import numpy as np
import pytest
from support.playing import cases, play

import stridelab as sl

FIXED = {"rounds": 3, "buyer_discount": 0.7, "seller_discount": 0.8}
VARIANTS = {
    "no gap": {"seller_cost": 0.2},
    "gap": {"seller_cost": 5000, "value_low": 6000, "value_high": 10000},
    "wide gap": {"value_low": 6000, "value_high": 10000},
    "mirror": {"cost_low": 6000, "cost_high": 10000},
    "mirror with a gap": {"cost_low": 60, "cost_high": 100, "buyer_value": 110},
    "patient": {"value_low": 0.2, "buyer_discount": 1, "seller_discount": 1},
    "limits": {"value_low": 0.1, "seller_walk_away": 0.4, "buyer_walk_away": 0.45},
    "mirror limits": {"cost_high": 0.9, "buyer_walk_away": 0.5, "seller_walk_away": 0.3},
}


def private(**parameters):
    return sl.game("bargaining-private", **{**FIXED, **parameters})


def score(game, history, action):
    state = game.sample.recall(history, {})
    return game.sample.score(state, game.sample.movers(state)[0], action)


@pytest.mark.parametrize("case", cases("bargaining-private"), ids=lambda case: case["id"])
def test_known_answers(case):
    game = sl.game("bargaining-private", **case["instance"])
    solution = sl.solve(game)
    for key, expected in case["answer"].items():
        assert getattr(solution, key) == pytest.approx(expected, abs=1e-9)
    offers = [decision.action for decision in play(game, "reference").decisions[::2]]
    assert offers == pytest.approx(case["answer"]["prices"][: len(offers)], abs=1e-9)


@pytest.mark.parametrize("variant", VARIANTS)
def test_every_variant_keeps_the_contract(variant):
    sl.check(sl.game("bargaining-private", rounds=4, **VARIANTS[variant]), trials=2)


@pytest.mark.parametrize("variant", VARIANTS)
def test_no_price_beats_the_reference_agents_on_or_off_the_path(variant):
    game = sl.game("bargaining-private", rounds=4, **VARIANTS[variant])
    rng, reference = np.random.default_rng(0), sl.agent("reference")
    for rejections in range(4):
        rules = game.instance(rejections)
        offerer = rules.terms.offerer
        space = rules.view((), offerer).space
        history = [move for _ in range(rejections) for move in (space.sample(rng), "reject")]
        state = rules.recall(history, {})
        played = rules.offer_value(state, reference.decide(rules.view(state, offerer)).action)
        others = [rules.offer_value(state, p) for p in np.linspace(space.low, space.high, 300)]
        assert max(others) <= played + 1e-9 * rules.terms.surplus


def test_the_mirror_game_reflects_the_first():
    first = sl.solve(private(seller_cost=10, value_low=30, value_high=100))
    patience = {"buyer_discount": 0.8, "seller_discount": 0.7}
    mirror = sl.solve(private(buyer_value=190, cost_low=100, cost_high=170, **patience))
    assert mirror.proposer == "buyer"
    assert mirror.prices == pytest.approx([200 - price for price in first.prices])
    assert mirror.cutoffs == pytest.approx([200 - cutoff for cutoff in first.cutoffs])
    assert mirror.buyer_utility == pytest.approx(first.seller_profit)
    assert mirror.seller_profit == pytest.approx(first.buyer_utility)


def test_expected_payoffs_are_those_of_play():
    terms = {"seller_cost": 5000, "value_low": 6000, "value_high": 10000}
    solution = sl.solve(private(**terms))
    edges = np.array([10000, *solution.cutoffs])
    payoffs = [
        play(private(**terms, buyer_value=value), "reference").result.payoffs
        for value in (edges[:-1] + edges[1:]) / 2
    ]
    for side, expected in [("seller", solution.seller_profit), ("buyer", solution.buyer_utility)]:
        mean = np.dot(-np.diff(edges) / 4000, [payoff[side] for payoff in payoffs])
        assert mean == pytest.approx(expected)


def test_a_wide_gap_is_settled_at_once_at_the_lowest_value():
    solution = sl.solve(private(value_low=6000, value_high=10000))
    assert solution.prices[0] == pytest.approx(6000)
    assert solution.deal_chances == (1, 0, 0)


def test_a_rejected_low_price_lowers_the_later_ones():
    """With two rounds and both factors 1/2, values above p / 0.75 accept p."""
    game = private(rounds=2, buyer_discount=0.5, seller_discount=0.5, buyer_value=0.39)
    assert score(game, [0.3, "reject"], 0.2).optimal
    assert score(game, [0.3, "reject"], 0.3).regret == pytest.approx(0.5 * (0.1 - 0.075))
    assert score(game, [0.3], "accept").regret == pytest.approx(0.5 * (0.39 - 0.2) - 0.09)
    assert score(game, [0.9, "reject"], 0.5).optimal


def test_a_buyer_who_should_have_bought_is_scored_on_the_sellers_actual_belief():
    game = private(buyer_discount=0.5, seller_discount=0.5, buyer_value=1)
    # The seller now believes in values up to 0.1 / 0.725, and will ask half of that at the end.
    waiting = 0.5 * (1 - 0.1 / 0.725 / 2)
    assert score(game, [0.1, 0.6], "accept").regret == pytest.approx(0.5 * (waiting - 0.4))


def test_both_prices_of_a_lottery_are_optimal():
    game = private(value_low=0.2)
    strategies = game.sample.strategies
    for price in np.linspace(0.2, 0.5, 30).tolist():
        for asked, _ in strategies.next_prices([price], strategies.bound_after([price])):
            assert score(game, [price, "reject"], asked).optimal


def test_a_long_game_stays_exact():
    trial = play(private(rounds=40, buyer_value=0), "reference")
    assert len(trial.decisions) > 60
    assert all(decision.score.optimal for decision in trial.decisions)


@pytest.mark.parametrize(
    ("known", "offerer", "hidden"),
    [({}, "seller", "buyer_value"), ({"cost_high": 1}, "buyer", "seller_cost")],
)
def test_only_the_informed_side_needs_its_valuation(known, offerer, hidden):
    views = [private(**known, **own).view(offerer) for own in ({}, {hidden: 0.3}, {hidden: 0.8})]
    assert views[0] == views[1] == views[2]
    with pytest.raises(sl.InputError, match=f"missing {hidden}"):
        private(**known).view(history=[0.5])
    assert private(**known, **{hidden: 0.3}).view(history=[0.5]).valuation == 0.3


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"value_low": 6000}, r"value_high \(1\) must exceed value_low \(6000\)"),
        ({"cost_low": 5, "cost_high": 5}, "cost_high"),
        ({"seller_cost": 2}, r"value_high \(1\) must exceed seller_cost \(2\)"),
        ({"cost_low": 5, "cost_high": 9, "buyer_value": 4}, r"\(4\) must exceed cost_low"),
        ({"buyer_value": 8000}, r"buyer_value \(8000\) must lie between"),
        ({"cost_high": 9, "value_high": 9}, "only one side"),
        ({"value_low": -1e308, "value_high": 1e308}, "change the unit"),
    ],
)
def test_bad_parameters_are_named(parameters, message):
    with pytest.raises(sl.InputError, match=message):
        private(**parameters)


@pytest.mark.model
def test_the_built_in_model_follows_a_rejected_offer_in_the_gap_case():
    game = private(**VARIANTS["gap"])
    decision = sl.agent("stride").decide(game.view(history=[9000, "reject"]))
    assert score(game, [9000, "reject"], decision.action).optimal

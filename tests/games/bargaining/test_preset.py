"""`bargaining`, against its closed form and against `negotiation`, of which it is a preset."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.playing import cases, play

import stridelab as sl

FIXED = {"rounds": 3, "buyer_discount": 0.8, "seller_discount": 0.7}
discounts = st.integers(0, 100).map(lambda percent: percent / 100)


def score(history, action, **parameters):
    rules = sl.game("bargaining", **{**FIXED, **parameters}).sample
    state = rules.recall(history, {})
    return rules.score(state, rules.movers(state)[0], action)


@pytest.mark.parametrize("case", cases("bargaining"), ids=lambda case: case["id"])
def test_known_answers(case):
    game = sl.game("bargaining", **case["instance"])
    solution = sl.solve(game).model_dump(mode="json")
    for key, expected in case["answer"].items():
        assert solution[key] == pytest.approx(expected, abs=1e-9)
    offer, response = play(game, "reference").decisions
    assert offer.action == pytest.approx(case["answer"]["prices"][0], abs=1e-9)
    assert response.action == "accept"


@given(st.integers(1, 12), discounts, discounts, st.sampled_from(["buyer", "seller"]))
def test_no_one_shot_deviation_pays(rounds, buyer, seller, first):
    """Each price leaves its responder indifferent, and no other price does the proposer better."""
    game = sl.game(
        "bargaining",
        rounds=rounds,
        buyer_discount=buyer,
        seller_discount=seller,
        first_proposer=first,
    )
    solution = sl.solve(game)
    factor = {"buyer": buyer, "seller": seller}
    shares = np.linspace(0, 1, 501)
    for t, proposer in enumerate(solution.proposers):
        responder = "seller" if proposer == "buyer" else "buyer"
        kept = [
            price if proposer == "seller" else 1 - price for price in solution.prices[t : t + 2]
        ]
        own_wait = factor[proposer] * kept[1] if kept[1:] else 0
        their_wait = factor[responder] * (1 - kept[1]) if kept[1:] else 0
        assert 1 - kept[0] == pytest.approx(their_wait, abs=1e-12)
        assert np.where(1 - shares >= their_wait, shares, own_wait).max() <= kept[0] + 1e-12


@given(st.integers(1, 60), discounts, discounts, st.sampled_from(["buyer", "seller"]))
def test_the_prices_match_the_closed_form_in_exact_fractions(rounds, buyer, seller, first):
    """With discount a, against a proposer with b, and n rounds to come, a responder gets the share

    a (1 - b) sum_{j < n // 2} (ab)^j + [n is odd] a (ab)^(n // 2).
    """
    given = {"buyer_discount": buyer, "seller_discount": seller, "first_proposer": first}
    game = sl.game("bargaining", rounds=rounds, seller_cost=500, buyer_value=900, **given)
    solution = sl.solve(game)
    for t, (proposer, price) in enumerate(zip(solution.proposers, solution.prices, strict=True), 1):
        a, b = map(Fraction, (seller, buyer) if proposer == "buyer" else (buyer, seller))
        pairs, odd = divmod(rounds - t, 2)
        share = a * (1 - b) * sum((a * b) ** j for j in range(pairs)) + odd * a * (a * b) ** pairs
        expected = 500 + 400 * share if proposer == "buyer" else 900 - 400 * share
        assert price == pytest.approx(float(expected), rel=1e-13)


@pytest.mark.parametrize("tick", [None, 0.01])
def test_negotiation_with_none_of_its_additions_has_the_same_prices_and_regrets(tick):
    shared = {"rounds": 7, "buyer_discount": 0.9, "seller_discount": 0.7, "tick": tick}
    preset, general = (sl.game(name, **shared).sample for name in ("bargaining", "negotiation"))
    assert general.solve().model_dump(exclude={"concept"}) == preset.solve().model_dump()
    for history, actions in [([], [0, 0.2, 0.9]), ([0.1, 0.3], ["accept", "reject"])]:
        state = preset.recall(history, {})
        for action in actions:
            ours, theirs = (game.score(state, "buyer", action) for game in (preset, general))
            assert (ours.regret, ours.best) == (theirs.regret, theirs.best)


def test_nothing_of_negotiations_additions_shows():
    game = sl.game("bargaining", **FIXED)
    view = game.view()
    numbers = {"rounds", "buyer_discount", "seller_discount", "buyer_value", "seller_cost"}
    assert view.model_dump()["terms"].keys() == {*numbers, "tick", "first_proposer"}
    assert view.features(()).keys() == {*numbers, "round", "responding", "offer", "previous_offer"}
    assert view.space.alternatives == ()
    assert game.view(history=[0.1]).space.options == ("accept", "reject")
    with pytest.raises(sl.InputError, match="cannot quit"):
        game.view(history=["quit"])


def test_a_long_game_approaches_rubinsteins_split():
    game = sl.game("bargaining", rounds=1000, buyer_discount=0.9, seller_discount=0.8)
    assert sl.solve(game).buyer_utility == pytest.approx((1 - 0.8) / (1 - 0.9 * 0.8))


@pytest.mark.parametrize(
    ("history", "action", "regret", "paper_optimal"),
    [
        ([], 0.14, 0, True),
        ([], 0.145, 0.005, True),
        ([], 0.1399, 0.86 - 0.8 * 0.8, True),
        ([], 0.5, 0.36, False),
        ([0.14], "reject", 0, True),
        ([0.135], "accept", 0.005, True),
        ([0.145], "reject", 0.005, False),
        ([0.1, 0.5], "accept", 0.8 * (0.8 - 0.5), False),
    ],
)
def test_regret_is_the_discounted_loss(history, action, regret, paper_optimal):
    scored = score(history, action)
    assert scored.regret == pytest.approx(regret)
    assert (scored.optimal, scored.paper_optimal) == (regret == 0, paper_optimal)


@pytest.mark.parametrize(
    ("cost", "value"), [(0, 1), (0, 4e6), (999_990, 1e6), (1e-7, 3e-7), (-9, -2)]
)
def test_a_price_as_printed_is_optimal_in_any_unit(cost, value):
    terms = {"rounds": 9, "buyer_discount": 0.937, "seller_cost": cost, "buyer_value": value}
    price = sl.solve(sl.game("bargaining", **{**FIXED, **terms})).prices[0]
    printed = float(f"{price:.10g}")
    assert score([], printed, **terms).optimal
    assert score([printed], "accept", **terms).optimal
    short = score([], price - 1e-3 * (value - cost), **terms)
    assert (short.optimal, short.paper_optimal) == (False, True)


def test_a_late_mistake_is_not_hidden_by_discounting():
    scored = score([0, 1] * 40 + ["reject"], 0.9, rounds=90, buyer_discount=0.5)
    assert not scored.optimal
    assert scored.regret < 1e-20


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"seller_cost": 2}, r"buyer_value \(1\) must exceed seller_cost \(2\)"),
        ({"seller_cost": 1e15, "buyer_value": 1e15 + 1}, "subtract a common amount"),
        ({"seller_cost": -1e308, "buyer_value": 1e308}, "change the unit"),
        ({"buyer_discount": 90}, "buyer_discount"),
        ({"seller_walk_away": 2}, "seller_walk_away rules out every deal"),
    ],
)
def test_bad_parameters_are_named(parameters, message):
    with pytest.raises(sl.InputError, match=message):
        sl.game("bargaining", **parameters)

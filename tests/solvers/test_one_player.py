"""Backward induction, policy iteration and risk, against brute force and QuantEcon."""

from itertools import product

import numpy as np
import pytest
from quantecon.markov import DiscreteDP
from support.trees import StagedBuilder, kuhn_poker, random_game

from stridelab.errors import InputError
from stridelab.solvers import fixed_point
from stridelab.solvers.best_response import best_response
from stridelab.solvers.evaluation import beliefs, expected_payoffs, reach, regrets
from stridelab.solvers.risk import solve_with_risk
from stridelab.solvers.solve import solve


def pure_policies(tree, base, player):
    own = [index for index, found in enumerate(tree.sets) if found.player == player]
    for picks in product(*(range(len(tree.sets[index].actions)) for index in own)):
        policy = base.copy()
        for index, pick in zip(own, picks, strict=True):
            policy[tree.moves(index)] = np.arange(len(tree.sets[index].actions)) == pick
        yield policy


def staged(*stages):
    """One player's stages, each {action: (payoff, next stage or -1)}, with no discount."""
    builder = StagedBuilder()
    for options in stages:
        builder.decision("me", list(options), key=0)
        for paid, following in options.values():
            builder.ending({"me": paid}, following)
    return builder.build([str(number) for number in range(len(stages))])


def markov_game(rewards, transitions, discount):
    builder = StagedBuilder()
    for paid, rows in zip(rewards, transitions, strict=True):
        builder.decision("me", list(map(str, range(len(paid)))), key=0)
        for reward, row in zip(paid, rows, strict=True):
            builder.chance(list(map(str, range(len(row)))), row)
            for state in range(len(row)):
                builder.ending({"me": reward}, state, discount)
    return builder.build(list(map(str, range(len(rewards)))))


@pytest.mark.parametrize("seed", range(8))
def test_a_best_response_is_the_best_pure_strategy_and_has_no_regret_anywhere(seed):
    tree = random_game(seed, depth=3)
    known = solve(tree).policy
    response = best_response(tree, known, 0)
    best = max(expected_payoffs(tree, policy)[0] for policy in pure_policies(tree, known, 0))
    assert expected_payoffs(tree, response)[0] == pytest.approx(best)
    assert not regrets(tree, response)[(tree.player_of_move == 0) & (response > 0)].any()


def test_best_responses_to_random_play_in_kuhn_poker():
    tree = kuhn_poker()
    earned = [
        expected_payoffs(tree, best_response(tree, tree.uniform_policy(), player))[player]
        for player in (0, 1)
    ]
    assert earned == pytest.approx([1 / 2, 5 / 12])


def test_beliefs_off_the_path_rest_on_the_fewest_mistakes():
    builder = StagedBuilder()
    builder.decision("A", ["stay", "slip", "detour"], key=0)
    builder.ending({})
    builder.decision("B", ["only"], key=0)
    builder.ending({})
    builder.decision("A", ["return", "slip again"], key=1)
    builder.ending({})
    builder.decision("B", ["only"], key=0)
    builder.ending({})
    tree = builder.build()
    believed = beliefs(tree, np.array([1.0, 0, 0, 1, 1, 0]))
    assert believed[tree.set_at == 1].tolist() == [1, 0]


@pytest.mark.parametrize("factored_up_to", [1000, 0])
@pytest.mark.parametrize("seed", range(3))
def test_policy_iteration_agrees_with_quantecon(seed, factored_up_to, monkeypatch):
    monkeypatch.setattr(fixed_point, "MAX_FACTORED_STATES", factored_up_to)
    random = np.random.default_rng(seed)
    rewards, transitions = random.normal(size=(8, 3)), random.dirichlet([0.2] * 8, (8, 3))
    ours = solve(markov_game(rewards, transitions, 0.95))
    theirs = DiscreteDP(rewards, transitions, 0.95)
    greedy = ours.policy.reshape(8, 3).argmax(axis=1)
    values = theirs.evaluate_policy(greedy)
    assert theirs.bellman_operator(values) == pytest.approx(values, abs=1e-10)
    assert (ours.values[0], ours.method) == (pytest.approx(values[0]), "policy iteration")


def test_waiting_for_ever_is_not_as_good_as_collecting_but_is_better_than_paying():
    assert solve(staged({"wait": (0, 0), "collect": (5, -1)})).policy.tolist() == [0, 1]
    assert solve(staged({"pay": (-5, -1), "wait": (0, 0)})).values.tolist() == [0]


def test_a_costly_loop_is_avoided_and_a_paying_one_is_refused():
    assert solve(staged({"loop": (-1, 0), "leave": (-7, -1)})).values.tolist() == [-7]
    with pytest.raises(InputError, match="discount below 1"):
        solve(staged({"loop": (1, 0), "leave": (7, -1)}))


def test_a_tie_goes_to_the_first_option_despite_rounding():
    solved = solve(staged({"first": (0.3, -1), "second": (0.1 + 0.2, -1)}))
    assert (solved.policy.tolist(), solved.regrets.tolist()) == ([1, 0], [0, 0])


def test_imperfect_recall_is_refused():
    builder = StagedBuilder()
    for payoff in (0, 4):  # The absent-minded driver.
        builder.decision("driver", ["exit", "go on"], key=0)
        builder.ending({"driver": payoff})
    builder.ending({"driver": 1})
    with pytest.raises(InputError, match="driver has imperfect recall"):
        solve(builder.build())


@pytest.mark.parametrize("tolerance", [0.7, -2, 0.02])
@pytest.mark.parametrize("seed", range(3))
def test_the_certainty_equivalent_is_the_best_of_all_pure_strategies(seed, tolerance):
    tree = random_game(seed, players=1, depth=3)
    paid = tree.payoffs[tree.endings, 0]
    best = max(
        -tolerance * np.log(reach(tree, policy)[tree.endings] @ np.exp(-paid / tolerance))
        for policy in pure_policies(tree, tree.uniform_policy(), 0)
    )
    assert solve_with_risk(tree, 0, tolerance).values[0] == pytest.approx(best)


@pytest.mark.parametrize(
    ("tolerance", "expected"),
    # The loss swamps all else, and then the mean does.
    [(20, -100_000 - 20 * np.log(0.01)), (1e15, -1000)],
)
def test_any_tolerance_keeps_its_digits(tolerance, expected):
    builder = StagedBuilder()
    builder.chance(["fire", "none"], [0.01, 0.99])
    builder.ending({"me": -100_000})
    builder.ending({"me": 0})
    assert solve_with_risk(builder.build(), 0, tolerance).values[0] == pytest.approx(expected)


def test_the_certainty_equivalents_of_independent_stages_add_up():
    builder = StagedBuilder()
    for following in (1, 2, -1):
        builder.chance(["win", "lose"], [0.5, 0.5])
        builder.ending({"me": 10}, following)
        builder.ending({"me": 0}, following)
    one_flip = -5 * np.log((1 + np.exp(-2)) / 2)
    assert solve_with_risk(builder.build("abc"), 0, 5).values[0] == pytest.approx(3 * one_flip)

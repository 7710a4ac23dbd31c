"""What only large games use gives the same answers, when it is made to run on small ones."""

import numpy as np
import pytest
from scipy.optimize import linprog
from support.peers import openspiel_gains
from support.trees import matrix_game, random_game

import stridelab as sl
from stridelab.solvers import backward_induction, linear_program, zero_sum
from stridelab.solvers import tree as trees
from stridelab.solvers.building import parents
from stridelab.solvers.sequence_form import SequenceForm
from stridelab.solvers.solve import solve


def best_against_random(form, player):
    """The game's value and the most that a minimax plan earns against random play, by SciPy."""
    own, other = form.sequences[player], form.sequences[1 - player]
    paid = np.zeros((len(own), len(other)))
    np.add.at(paid, (own.at_ending, other.at_ending), form.payoffs[:, 0] * (1 - 2 * player))
    unused = np.zeros(len(other.totals))
    rows = np.hstack([-paid.T, other.constraints.T.toarray()])
    limits = {
        "A_eq": np.pad(own.constraints.toarray(), [(0, 0), (0, len(unused))]),
        "b_eq": own.totals,
        "bounds": [(0, None)] * len(own) + [(None, None)] * len(unused),
    }
    cost, earned = np.append(np.zeros(len(own)), -other.totals), paid @ other.plan(other.even)
    value = linprog(cost, rows, np.zeros(len(rows)), **limits).fun
    at_most = np.append(np.zeros(len(rows)), value + 1e-11)
    return earned, -linprog(np.append(-earned, unused), [*rows, cost], at_most, **limits).fun


@pytest.mark.parametrize("way", ["plain", "folded", "scouted"])
@pytest.mark.parametrize("seed", range(8))
def test_the_minimax_strategy_is_the_best_against_random_play(monkeypatch, seed, way):
    if way == "folded":
        monkeypatch.setattr(zero_sum, "MAX_SEQUENCES_UNFOLDED", 0)
    if way == "scouted":
        for name in ("MIN_ENTRIES_TO_SCOUT", "ENTRIES_A_SEQUENCE_TO_SCOUT"):
            monkeypatch.setattr(linear_program, name, 0)
        monkeypatch.setattr(linear_program, "SCOUTING_ROUNDS", 3)
    tree = random_game(seed, depth=5, zero_sum=True, seen=0.4)
    tree.payoffs[:] = np.trunc(tree.payoffs / 3)  # Mostly zeros, so that many moves are alike.
    form = SequenceForm(tree, tree.choosers)
    policy = linear_program.minimax(zero_sum.ZeroSumGame.of(form))
    assert max(openspiel_gains(tree, policy)) < 1e-9
    for player, own in enumerate(form.sequences):
        earned, most = best_against_random(form, player)
        assert earned @ own.plan(np.append(1, policy[own.moves])) == pytest.approx(most, abs=1e-7)


def test_a_game_in_which_all_moves_are_alike_folds_to_nothing(monkeypatch):
    monkeypatch.setattr(zero_sum, "MAX_SEQUENCES_UNFOLDED", 0)
    won = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]])
    tree = matrix_game(won, -won)
    assert zero_sum.ZeroSumGame.of(SequenceForm(tree, (0, 1))).size == 2
    assert solve(tree).policy == pytest.approx(np.full(6, 1 / 3))


def test_suits_are_merged_in_leduc_poker():
    tree = sl.game("openspiel:leduc_poker").sample.model
    assert zero_sum.ZeroSumGame.of(SequenceForm(tree, (0, 1))).size == 2 * 337
    assert solve(tree).values[0] == pytest.approx(-0.0856064240780, abs=1e-12)


@pytest.mark.parametrize(
    "kind",
    [
        {"players": 1, "stages": 4, "recurring": True},
        {"players": 2, "stages": 4, "seen": 1},
        {"players": 2, "stages": 2, "zero_sum": True},
        {"players": 3, "seen": 0.7},
    ],
    ids=str,
)
def test_work_in_pieces_with_short_indices_changes_nothing(monkeypatch, kind):
    whole = solve(random_game(1, **kind))
    monkeypatch.setattr(trees, "PIECE", 3)
    for module in (trees, backward_induction):
        monkeypatch.setattr(module, "LARGE", 0)
    pieced = solve(random_game(1, **kind))
    for field in ("policy", "values", "regrets"):
        assert getattr(pieced, field) == pytest.approx(getattr(whole, field), abs=1e-12)


@pytest.mark.parametrize("widest", [2, 5, 70_000])
def test_parents_follow_from_the_counts_of_children(widest):
    random, counts, expected, unfilled = np.random.default_rng(0), [], [], []
    while len(counts) < 200 or unfilled:
        expected.append(unfilled.pop() if unfilled else -1)
        grows = len(unfilled) < 9 and len(counts) < 200 and random.random() < 0.4
        counts.append(random.integers(1, widest + 1) * grows)
        unfilled += [len(counts) - 1] * counts[-1]
    assert parents(np.array(counts)).tolist() == expected

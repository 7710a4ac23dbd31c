"""Two players with opposed payoffs, against closed forms, OpenSpiel and Gambit."""

import numpy as np
import pytest
from support.peers import in_gambit, openspiel_gains
from support.trees import StagedBuilder, kuhn_poker, matrix_game, random_game

import stridelab as sl
from stridelab.solvers import regret_minimization
from stridelab.solvers import solve as solving
from stridelab.solvers.evaluation import stage_amounts
from stridelab.solvers.solve import policy_exploitability, solve


def test_kuhn_poker_is_worth_minus_one_eighteenth():
    solved = solve(kuhn_poker())
    assert solved.values == pytest.approx([-1 / 18, 1 / 18], abs=1e-14)
    assert (solved.concept, solved.exploitability < 1e-14) == ("minimax", True)


def test_a_king_calls_even_where_play_never_goes():
    tree = kuhn_poker()
    solved = solve(tree)
    for index, found in enumerate(tree.sets):
        if found.seen[0] == "K" and found.seen[-1] == "b":
            assert solved.policy[tree.moves(index)].tolist() == [0, 1]
            assert solved.regrets[tree.moves(index)] == pytest.approx([3, 0])


def test_a_weakly_dominated_strategy_is_not_played():
    won = np.array([[0, 0, 0], [0, 1, 0], [0, 0, -1]])
    assert solve(matrix_game(won, -won)).policy.tolist() == [0, 1, 0, 0, 0, 1]


def test_a_constant_sum_counts_as_opposed():
    goal = np.array([[0.6, 0.95], [0.9, 0.7]])
    solved = solve(matrix_game(goal, 1 - goal))
    assert (solved.concept, solved.values[0]) == ("minimax", pytest.approx(87 / 110))


def test_a_predictable_player_has_no_regret_but_is_exploitable():
    won = np.array([[1, -1], [-1, 1]])
    tree = matrix_game(won, -won)
    solved = solve(tree)
    assert not solved.regrets.any()
    assert policy_exploitability(tree, np.array([1, 0, 0.5, 0.5]), 0, solved) == 1
    assert policy_exploitability(tree, solved.policy, 0, solved) == 0


@pytest.mark.parametrize("seed", range(12))
def test_random_games_agree_with_gambit_and_openspiel(seed):
    import pygambit

    tree = random_game(seed, depth=4 - seed % 2, zero_sum=True, seen=0.3, stages=1 + seed % 2)
    solved = solve(tree)
    theirs = pygambit.nash.lp_solve(in_gambit(tree), rational=False).equilibrium
    assert solved.values[0] == pytest.approx(theirs.payoffs["A"], abs=1e-9)
    assert solved.exploitability < 1e-8
    if len(tree.stages) == 1:
        assert max(openspiel_gains(tree, solved.policy)) < 1e-8


def test_past_the_size_of_the_program_the_gap_is_stated(monkeypatch):
    monkeypatch.setattr(solving, "MAX_PROGRAM_MOVES", 10)
    monkeypatch.setattr(regret_minimization, "MAX_ROUNDS", 100)
    tree = kuhn_poker()
    solved = solve(tree)
    assert solved.method == "regret minimization"
    assert solved.exploitability == pytest.approx(max(openspiel_gains(tree, solved.policy)))
    assert abs(solved.values[0] + 1 / 18) <= solved.exploitability < 1e-4


def test_the_discounted_big_match():
    """Blackwell and Ferguson's game: the value is 1/2 a round, and stopping has (1-d)/(2-d)."""
    discount, builder = 0.9, StagedBuilder()
    builder.decision("A", ["go on", "stop"], key=0)
    for outcomes in ([(1, 0), (0, 0)], [(0, -1), (1 / (1 - discount), -1)]):
        builder.decision("B", ["left", "right"], key=0)
        for paid, following in outcomes:
            builder.ending({"A": paid, "B": -paid}, following, discount)
    solved = solve(builder.build())
    assert solved.values[0] == pytest.approx(0.5 / (1 - discount))
    assert solved.policy[1] == pytest.approx((1 - discount) / (2 - discount))


@pytest.mark.parametrize("seed", range(3))
def test_stochastic_games_satisfy_shapleys_equation(seed):
    import pygambit

    random = np.random.default_rng(seed)
    paid, following = random.integers(-5, 6, (4, 3, 3)), random.integers(4, size=(4, 3, 3))
    builder = StagedBuilder()
    for stage in range(4):
        builder.decision("A", "abc", key=0)
        for row in range(3):
            builder.decision("B", "xyz", key=0)
            for won, later in zip(paid[stage, row], following[stage, row], strict=True):
                builder.ending({"A": won, "B": -won}, later, 0.95)
    tree = builder.build("0123")
    solved = solve(tree)
    values = stage_amounts(tree, solved.policy).high[:, 0]
    for value, matrix in zip(values, paid + 0.95 * values[following], strict=True):
        game = pygambit.StrategicGame.from_arrays(matrix, -matrix)
        theirs = pygambit.nash.lp_solve(game, rational=False).equilibrium
        assert value == pytest.approx(theirs.payoffs["1"], abs=1e-8)
    assert solved.exploitability < 1e-8


@pytest.mark.parametrize("size", [3, 30])
def test_every_saddle_point_of_a_table_is_listed(tmp_path, size):
    paid = np.random.default_rng(0).integers(-9, 9, (size, size))
    paid[:2], paid[:, :2] = 20, -20
    paid[:2, :2] = 10
    rows = [["A/B", *(f"c{n}" for n in range(size))]]
    rows += [[f"r{n}", *map(str, row)] for n, row in enumerate(paid)]
    (path := tmp_path / "table.csv").write_text("\n".join(map(",".join, rows)))
    solution = sl.solve(path)
    strategies = [solution.strategy, *(other.strategy for other in solution.other_equilibria)]
    played = {(*each["A"]["start"], *each["B"]["start"]) for each in strategies}
    assert played == {(row, column) for row in ("r0", "r1") for column in ("c0", "c1")}

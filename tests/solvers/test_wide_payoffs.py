"""Huge penalties, prizes, shifts and discounts near 1, checked in exact rational arithmetic."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from support.rational import value_and_gain
from support.trees import StagedBuilder, exploitability, kuhn_poker, matrix_game, random_game

from stridelab.errors import InputError
from stridelab.solvers import solve as solving
from stridelab.solvers.risk import solve_with_risk
from stridelab.solvers.solve import solve
from stridelab.solvers.symmetric import SymmetricGame, solve_symmetric

SEEDS = (0, 3)


def table(seed, *shape, zero_sum=False):
    payoffs = np.random.default_rng(seed).integers(-9, 10, (len(shape), *shape))
    return matrix_game(payoffs[0], -payoffs[0]) if zero_sum else matrix_game(*payoffs)


def patient(tree):
    return replace(tree, discount=np.where(tree.discount > 0, 1 - 1e-9, 0))


WITH_ONE_VALUE = {
    "one player": lambda seed: random_game(seed, players=1, depth=4, seen=0.3),
    "one player for ever": lambda seed: random_game(seed, 1, 2, stages=4, recurring=True),
    "one patient player": lambda seed: patient(random_game(seed, 1, 2, stages=4, recurring=True)),
    "opposed, in the open": lambda seed: random_game(seed, zero_sum=True, seen=1),
    "opposed, a table": lambda seed: table(seed, 4, 5, zero_sum=True),
    "opposed, with secrets": lambda seed: random_game(seed, zero_sum=True, seen=0.3),
    "opposed, for ever": lambda s: random_game(s, 2, 3, zero_sum=True, stages=2, recurring=True),
}
GAMES = WITH_ONE_VALUE | {
    "two, a table": lambda seed: table(seed, 3, 4),
    "two, with secrets": lambda seed: random_game(seed, seen=0.3),
    "two, in stages": lambda seed: random_game(seed, depth=3, seen=0.2, stages=3),
    "three, a table": lambda seed: table(seed, 2, 2, 3),
}


def checked(tree, units=1):
    """The solution, after an exact check of its values and exploitability in the given units."""
    solved = solve(tree)
    rounds = 1 / (1 - tree.discount.max())
    for player, unit in enumerate(np.broadcast_to(units, len(tree.players)) * rounds):
        for policy, values in [(solved.policy, solved.values), *solved.others[:3]]:
            value, gain = value_and_gain(tree, policy, player)
            assert gain <= 1e-8 * unit
            assert values[player] == pytest.approx(float(value), rel=1e-14, abs=1e-9 * unit)
    assert solved.exploitability <= 1e-8 * np.max(units) * rounds
    return solved


def repaid(tree, change):
    payoffs = np.zeros_like(tree.payoffs)
    payoffs[tree.endings] = change(tree.payoffs[tree.endings])
    return replace(tree, payoffs=payoffs)


def rebuilt(tree, random=None, foul=None):
    """With its players and options shuffled, or with one more option that pays `foul(player)`."""
    players = list(tree.players if random is None else random.permutation(tree.players))
    builder = StagedBuilder(players)
    shuffle = np.arange if random is None else random.permutation
    orders = [shuffle(len(found.actions)) for found in tree.sets]

    def grow(node, fouls):
        if (number := tree.set_at[node]) >= 0:
            player, actions = tree.sets[number][:2]
            # A foul is the first option with a penalty, so it is dominated and tells nobody more.
            extra = [0] * (foul is not None)
            key = (number, *(foul for foul in fouls if foul[0] == player))
            labels = ["foul"] * len(extra) + [actions[at] for at in orders[number]]
            builder.decision(tree.players[player], labels, key)
            for place, at in enumerate([*extra, *orders[number]]):
                mine = (player, number) if place < len(extra) else None
                grow(tree.children(node)[at], [*fouls, mine] if mine else fouls)
        elif tree.draw_at[node] >= 0:
            builder.chance(*tree.draws[tree.draw_at[node]])
            for child in tree.children(node):
                grow(child, fouls)
        else:
            paid = tree.payoffs[node] + sum(foul(player) for player, _ in fouls)
            paid = dict(zip(tree.players, paid, strict=True))
            builder.ending(paid, tree.next_stage[node], tree.discount[node])

    for root in tree.roots:
        grow(root, [])
    return builder.build(tree.stages)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", GAMES)
def test_a_shift_or_another_unit_changes_nothing(kind, seed):
    tree, random = GAMES[kind](seed), np.random.default_rng(seed)
    value = checked(tree).values
    rounds = 1 / (1 - tree.discount.max())
    unit = 2.0 ** random.choice([-70, -35, 35, 200])
    scaled = checked(repaid(tree, lambda paid: paid * unit), unit)
    assert scaled.values / unit == pytest.approx(value, abs=1e-8 * rounds)
    shift = random.choice([-1e9, 1e10, 1e13, 1e15], len(tree.players))
    shifted = checked(repaid(tree, lambda paid: paid + shift))
    if kind != "two, in stages":  # There a shift of each stage rewards going on.
        assert shifted.values == pytest.approx(value + shift * rounds, rel=1e-14)
        assert shifted.concept == scaled.concept


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", GAMES)
def test_a_dominated_move_with_a_huge_penalty_changes_nothing(kind, seed):
    tree = GAMES[kind](seed)
    penalty, count = [1e9, 1e12, 1e15, 1e19, 1e60][seed % 5], len(tree.players)
    to_others = penalty * kind.startswith("opposed")
    fouling = rebuilt(tree, foul=lambda own: np.where(np.arange(count) == own, -penalty, to_others))
    solved = checked(fouling)
    if kind in WITH_ONE_VALUE or "table" in kind:
        assert solved.values == pytest.approx(solve(tree).values, rel=1e-9, abs=1e-8)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", GAMES)
def test_the_order_of_players_and_options_changes_nothing(kind, seed):
    tree = GAMES[kind](seed)
    shuffled = rebuilt(tree, np.random.default_rng(seed))
    values = dict(zip(shuffled.players, checked(shuffled).values, strict=True))
    if kind in WITH_ONE_VALUE:
        expected = dict(zip(tree.players, solve(tree).values, strict=True))
        assert values == pytest.approx(expected, rel=1e-9, abs=1e-8)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", GAMES)
def test_huge_payoffs_anywhere_leave_an_equilibrium(kind, seed):
    tree, random = GAMES[kind](seed), np.random.default_rng(seed)
    size = [1e9, 1e7, 1e19, 1e15][seed % 4]

    def with_outliers(paid):
        paid[random.choice(len(paid), 2)] *= size
        return paid

    tree = repaid(tree, with_outliers)
    solved = solve(tree)
    rounds = 1 / (1 - tree.discount.max())
    for player in range(len(tree.players)):
        value, gain = value_and_gain(tree, solved.policy, player)
        in_play, _ = value_and_gain(repaid(tree, np.abs), solved.policy, player)
        assert gain <= 1e-8 * rounds + 1e-11 * in_play + 2 * solved.exploitability
        assert solved.exploitability <= 1e-8 * rounds + 1e-14 * size * rounds
        assert abs(solved.values[player] - value) <= 1e-9 * rounds + 1e-14 * in_play


@pytest.mark.parametrize("crash", [1e3, 1e9, 1e19])
def test_chicken_is_symmetric_however_bad_the_crash(crash):
    row = np.array([[0, -1], [1, -crash]])
    solved = checked(matrix_game(row, row.T))
    assert solved.policy[[1, 3]] == pytest.approx(1 / crash, rel=1e-9, abs=0)
    assert (len(solved.others), solved.lists_all) == (2, True)


@pytest.mark.parametrize(("loss", "shift"), [(1e9, 0), (1e19, 0), (5, 1e12)])
@pytest.mark.parametrize("players", [3, 40])
def test_volunteers_face_any_loss(players, loss, shift):
    def payoffs(helps):
        return shift - helps - loss * ~helps.any(axis=1, keepdims=True)

    solved = solve_symmetric(SymmetricGame(tuple(map(str, range(players))), ("0", "1"), payoffs))
    assert solved.policy[0] == pytest.approx(loss ** (-1 / (players - 1)), rel=1e-9, abs=0)
    assert solved.values[0] == pytest.approx(shift - 1, rel=1e-15, abs=1e-9)


@pytest.mark.parametrize("shift", [0, 1e15])
@pytest.mark.parametrize("tolerance", [None, 3, -3])
def test_a_small_regret_counts_beside_a_huge_one(shift, tolerance):
    tree = matrix_game(np.array([1, 2, -1e19]) + shift)
    solved = solve(tree) if tolerance is None else solve_with_risk(tree, 0, tolerance)
    assert solved.regrets == pytest.approx([1, 0, 1e19])
    assert exploitability(tree, np.array([1.0, 0, 0])) == 1


def test_a_prize_that_no_choice_changes_hides_nothing():
    builder = StagedBuilder()
    builder.chance(["prize", "none"], [0.5, 0.5])
    for payoffs in ([1e19, 1e19], [1, 2]):
        builder.decision("me", "ab", key=0)
        for paid in payoffs:
            builder.ending({"me": paid})
    assert solve(builder.build()).regrets.tolist() == [0.5, 0]


def test_remote_chances_of_a_huge_loss_are_told_apart():
    builder = StagedBuilder()
    builder.decision("me", "abc", key=0)
    for risk in (2e-15, 1e-15, 1):
        builder.chance(["ruin", "none"], [risk, 1 - risk])
        builder.ending({"me": -1e15})
        builder.ending({"me": 0})
    assert solve(builder.build()).regrets == pytest.approx([1, 0, 1e15])


@pytest.mark.parametrize("penalty", [1e4, 1e19])
@pytest.mark.parametrize("game", [kuhn_poker, lambda: GAMES["opposed, for ever"](0)])
def test_a_penalty_that_goes_to_nobody_is_no_threat(game, penalty):
    tree = game()
    if len(tree.links):  # Only one player can foul here, so that no play has two penalties.
        fouling = rebuilt(tree, foul=lambda own: np.array([-penalty, 0] if own == 0 else [1, -1]))
    else:
        fouling = rebuilt(tree, foul=lambda own: -penalty * (np.arange(2) == own))
    assert checked(fouling).values == pytest.approx(solve(tree).values)


def test_a_small_cost_for_ever_is_worse_than_a_huge_one_once():
    builder = StagedBuilder()
    builder.decision("me", ["stay", "leave"], key=0)
    builder.ending({"me": -1}, 0)
    builder.ending({"me": -1e15})
    assert solve(builder.build()).values == [-1e15]


def test_an_answer_that_fails_its_check_is_refused(monkeypatch):
    monkeypatch.setattr(solving, "mended", lambda tree, *_: tree.uniform_policy())
    tree = kuhn_poker()
    gain = max(value_and_gain(tree, tree.uniform_policy(), player)[1] for player in (0, 1))
    assert abs(gain - Fraction(13, 24)) < 1e-15
    with pytest.raises(InputError, match=r"fails its check, since second could gain 0\.542"):
        solve(tree)

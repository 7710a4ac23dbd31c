"""Games that are not zero-sum, against closed forms, Gambit and OpenSpiel."""

from itertools import product

import numpy as np
import pytest
from support.peers import openspiel_gains
from support.trees import StagedBuilder, exploitability, matrix_game, random_game

from stridelab.errors import InputError
from stridelab.solvers import nash, normal_form, path_following
from stridelab.solvers.best_response import deviation_gains
from stridelab.solvers.evaluation import expected_payoffs, regrets
from stridelab.solvers.solve import solve, solve_against
from stridelab.solvers.symmetric import SymmetricGame, solve_symmetric


def listed(solved):
    policies = [solved.policy, *(other.policy for other in solved.others)]
    return {tuple(policy.round(7)) for policy in policies}


def flattened(profiles):
    return {
        tuple(np.round([float(p) for name in each.game.players for _, p in each[name]], 7))
        for each in profiles
    }


@pytest.mark.parametrize("seed", range(30))
def test_all_extreme_equilibria_are_gambits_even_with_ties(seed):
    import pygambit

    random = np.random.default_rng(seed)
    payoffs = random.integers(0, 3 if seed % 2 else 50, (2, *random.integers(2, 6, 2)))
    solved = solve(matrix_game(*payoffs))
    theirs = pygambit.nash.enummixed_solve(pygambit.StrategicGame.from_arrays(*payoffs))
    if solved.concept == "Nash":
        assert solved.lists_all
        assert listed(solved) == flattened(theirs.equilibria)


def test_all_nine_equilibria_of_mckelvey_and_mclennans_three_player_game():
    payoffs = np.zeros((3, 2, 2, 2))
    for profile, paid in {
        (0, 0, 0): (9, 8, 12),
        (1, 1, 0): (9, 8, 2),
        (0, 1, 1): (3, 4, 6),
        (1, 0, 1): (3, 4, 6),
    }.items():
        payoffs[:, *profile] = paid
    tree = matrix_game(*payoffs)
    solved = solve(tree)
    assert len(listed(solved)) == 9
    assert solved.values.tolist() == [9, 8, 12]
    assert all(exploitability(tree, other.policy) < 1e-8 for other in solved.others)


@pytest.mark.parametrize("small_normal_form", [True, False])
@pytest.mark.parametrize("seed", range(8))
def test_openspiel_finds_no_profitable_deviation(seed, small_normal_form, monkeypatch):
    if not small_normal_form:
        monkeypatch.setattr(normal_form, "MAX_STRATEGIES", 0)
    tree = random_game(seed, players=2 + seed % 2, depth=4, seen=0.3)
    solved = solve(tree)
    assert max(openspiel_gains(tree, solved.policy)) < 1e-8
    assert exploitability(tree, tree.uniform_policy()) == pytest.approx(
        max(openspiel_gains(tree, tree.uniform_policy()))
    )


@pytest.mark.parametrize("shape", [(12, 12), (4, 4, 4), (3, 3, 3, 3), (2,) * 6])
def test_games_with_many_ties_and_no_pure_equilibrium(shape):
    import pygambit

    for seed in range(1000):
        payoffs = np.random.default_rng(seed).integers(0, 3 * shape[0], (len(shape), *shape))
        best = [paid == paid.max(axis=axis, keepdims=True) for axis, paid in enumerate(payoffs)]
        if not np.all(best, axis=0).any():
            break
    solved = solve(matrix_game(*payoffs))
    mixes = [mix.tolist() for mix in np.split(solved.policy, len(shape))]
    profile = pygambit.StrategicGame.from_arrays(*payoffs).mixed_strategy_profile(mixes)
    assert profile.max_regret() < 1e-8
    assert not np.isin(solved.policy, (0, 1)).all()


def first_price_auction(chances, bids):
    """Each bidder has the value v + 1 with `chances[v]`, and bids no more than that."""
    builder, values = StagedBuilder("AB"), range(1, len(chances) + 1)
    pairs = list(product(values, values))
    builder.chance([*map(str, pairs)], np.outer(chances, chances).ravel())
    for a, b in pairs:
        builder.decision("A", [*map(str, bids[bids <= a])], key=a)
        for first in bids[bids <= a]:
            builder.decision("B", [*map(str, bids[bids <= b])], key=b)
            for second in bids[bids <= b]:
                won = (first > second) + (first == second) / 2
                builder.ending({"A": won * (a - first), "B": (1 - won) * (b - second)})
    return builder.build()


@pytest.mark.parametrize("rarity", [1, 0.3])
def test_a_large_auction_has_the_equilibrium_that_the_plain_method_finds(rarity, monkeypatch):
    chances, bids = rarity ** np.arange(11) / sum(rarity ** np.arange(11)), np.arange(21) / 2
    tree = first_price_auction(chances, bids)
    assert path_following.problem_of(nash.SequenceForm(tree, (0, 1))).factors
    policy = solve(tree).policy
    mixes = np.zeros((2, len(chances), len(bids)))
    for number, found in enumerate(tree.sets):
        value = np.count_nonzero(tree.player_of_set[:number] == found.player)
        mixes[found.player, value, : len(found.actions)] = policy[tree.moves(number)]
    for own, rival in zip(mixes, chances @ mixes[::-1], strict=True):
        gains = (np.arange(1, 12)[:, None] - bids) * (rival.cumsum() - rival / 2)
        assert (own * gains).sum(axis=1) == pytest.approx(gains.max(axis=1))

    monkeypatch.setattr(path_following, "MAX_DENSE", 1000)
    monkeypatch.setattr(nash, "_in_reach", lambda tree, policy, _, whole: (whole, slice(None)))
    assert solve(tree).policy == pytest.approx(policy, abs=1e-7)


def test_a_path_that_would_take_too_much_work_is_refused_at_its_start(monkeypatch):
    monkeypatch.setattr(path_following, "MAX_WORK", 1_000_000)
    with pytest.raises(InputError, match=r"with 94 moves .* limit of work"):
        solve(first_price_auction(np.full(6, 1 / 6), np.arange(11) / 2))


@pytest.mark.parametrize(
    ("row", "chosen"),
    [
        ([[4, 0], [3, 3]], [1, 0]),  # Stag hunt: the highest total.
        ([[0, -1], [1, -10]], [0.9, 0.1]),  # Chicken: symmetric.
        ([[2, 0], [2, 1]], [0, 1]),  # Undominated, though the other pays more.
    ],
)
def test_the_stated_choice(row, chosen):
    assert solve(matrix_game(row, np.transpose(row))).policy == pytest.approx(chosen * 2)


def test_a_sender_with_the_receivers_interests_does_not_only_babble():
    names = list("abcde")
    builder = StagedBuilder()
    builder.chance(names, [0.2] * 5)
    for truth in names:
        builder.decision("sender", names, key=truth)
        for message in names:
            builder.decision("receiver", names, key=message)
            for guess in names:
                builder.ending(dict.fromkeys(["sender", "receiver"], guess == truth))
    solved = solve(builder.build())
    assert solved.exploitability == 0
    assert solved.values[0] > 0.5  # Babbling is worth 0.2.


def test_a_threat_that_is_not_credible_is_listed_but_not_chosen():
    builder = StagedBuilder()
    builder.decision("rival", ["out", "in"], key=0)
    builder.ending({"rival": 0, "incumbent": 9})
    builder.decision("rival", ["fight", "share"], key=1)
    for row in ([(-3, -1), (-2, -1)], [(-1, -2), (3, 1)]):
        builder.decision("incumbent", ["fight", "share"], key=0)
        for rival, incumbent in row:
            builder.ending({"rival": rival, "incumbent": incumbent})
    solved = solve(builder.build())
    assert solved.values.tolist() == [3, 1]
    assert [0, 9] in [other.values.tolist() for other in solved.others]


@pytest.mark.parametrize("seed", range(4))
def test_with_nothing_hidden_no_choice_anywhere_can_be_improved(seed):
    tree = random_game(seed, players=3, seen=1, stages=3)
    solved = solve(tree)
    assert solved.concept == "subgame-perfect"
    assert not (regrets(tree, solved.policy) * solved.policy).any()


@pytest.mark.parametrize("seed", range(4))
def test_every_stage_is_in_equilibrium_reached_or_not(seed):
    tree = random_game(seed, depth=3, seen=0.2, stages=5)
    assert deviation_gains(tree, solve(tree).policy).amounts.max() < 1e-8


def test_recurring_states_without_opposed_payoffs_are_refused():
    with pytest.raises(InputError, match="states recur"):
        solve(random_game(0, depth=3, stages=2, recurring=True))


def test_the_others_reach_an_equilibrium_around_a_fixed_player():
    tree = random_game(1, players=3, depth=4, seen=0.3)
    solved = solve_against(tree, tree.uniform_policy(), [1])
    fixed = tree.player_of_move == 1
    assert solved.policy[fixed] == pytest.approx(tree.uniform_policy()[fixed])
    assert solved.values == pytest.approx(expected_payoffs(tree, solved.policy))
    assert max(openspiel_gains(tree, solved.policy)[[0, 2]]) < 1e-8


def symmetric_game(players, actions, payoffs):
    return SymmetricGame(tuple(map(str, range(players))), tuple(map(str, range(actions))), payoffs)


@pytest.mark.parametrize("players", [3, 60])
def test_the_volunteers_dilemma(players):
    """Diekmann (1985): each stays out with probability (cost / benefit) ** (1 / (n - 1))."""
    game = symmetric_game(players, 2, lambda helps: 5.0 * helps.any(axis=1, keepdims=True) - helps)
    solved = solve_symmetric(game)
    assert solved.policy[0] == pytest.approx(0.2 ** (1 / (players - 1)), abs=1e-12)
    assert solved.values == pytest.approx([4] * players)


def test_many_firms_need_one_profile_for_each_pair_of_quantities():
    asked = []

    def profits(quantities):
        asked.append(len(quantities))
        return quantities * (42.0 - quantities.sum(axis=1, keepdims=True))

    assert solve_symmetric(symmetric_game(20, 30, profits)).policy.argmax() == 2
    assert sum(asked) == 30**2


def test_a_mixed_symmetric_equilibrium_holds_in_the_whole_game():
    def all_pay(bids):
        wins = bids == bids.max(axis=1, keepdims=True)
        return 7.5 * wins / wins.sum(axis=1, keepdims=True) - bids

    solved = solve_symmetric(symmetric_game(3, 8, all_pay))
    whole = matrix_game(*all_pay(np.array(list(product(range(8), repeat=3)))).T.reshape(3, 8, 8, 8))
    assert np.count_nonzero(solved.policy) > 2
    assert exploitability(whole, np.tile(solved.policy, 3)) < 1e-8

"""One player's best strategy when the others' are known, and what that gains over a policy."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from stridelab.errors import InputError, shorten
from stridelab.solvers.amounts import NEGLIGIBLE, Amounts
from stridelab.solvers.backward_induction import BackwardInduction
from stridelab.solvers.evaluation import (
    beliefs,
    compared,
    node_amounts,
    precision_of,
    reach,
    stage_amounts,
)
from stridelab.solvers.forbidden import without
from stridelab.solvers.stage_graph import Chain, recurs, recurs_undiscounted
from stridelab.solvers.tree import Floats, Mask, Policy, Tree, sums
from stridelab.status import doing

VANISHING_DISCOUNT = 1 - 1e-7
MAX_PASSES = 4
MAX_NODES_UNPRUNED = 5_000


def require_perfect_recall(tree: Tree, players: Iterable[int]) -> None:
    """Refuse a player who forgets what they knew or did, which no method here allows for."""
    for player in players:
        nodes = tree.decisions[tree.player_of_set[tree.set_at[tree.decisions]] == player]
        before = tree.last_move(player)
        forgetful = nodes[before[nodes] != before[tree.node_of_set[tree.set_at[nodes]]]]
        if len(forgetful):
            where = tree.sets[tree.set_at[forgetful[0]]]
            raise InputError(
                f"{tree.players[player]} has imperfect recall: when choosing among "
                f"{shorten(', '.join(where.actions))}, they have forgotten something that they "
                "knew or did before. Only games with perfect recall can be solved"
            )


def best_response(tree: Tree, policy: Policy, player: int) -> Policy:
    """`policy` with the player's part replaced by a pure strategy that is best against the rest.

    It is best at every information set, reached or not, under `evaluation.beliefs`. A tie goes to
    the action listed first.
    """
    require_perfect_recall(tree, [player])
    own = tree.player_of_set == player
    if recurs(tree):
        return _policy_iteration(tree, policy, own)
    return BackwardInduction(tree, own, player=player).run(policy)[0]


def _policy_iteration(tree: Tree, policy: Policy, deciding: Mask) -> Policy:
    """`policy` with the best actions at one player's `deciding` sets, where stages recur.

    A policy is valued exactly, then improved by backward induction within every stage, until no
    choice changes (Howard, 1960). Where play can recur undiscounted, a tie is first settled as
    under a discount just below 1, so that waiting for ever does not tie with collecting a reward.
    """
    induction = BackwardInduction(tree, deciding, across_stages=False)
    if recurs_undiscounted(tree):
        # Even so, a small cost for ever can look better than a huge one once. It has no total.
        with suppress(InputError):
            start = _policy_iteration(discounted(tree), policy, deciding)
            return _improve(tree, start, induction)[0]
        start = np.where(deciding[tree.set_of_move], tree.uniform_policy(), policy)
        return _improve(tree, start, induction)[0]
    policy, values = _improve(tree, policy, induction)
    return induction.run(policy, values)[0]


def discounted(tree: Tree) -> Tree:
    return replace(tree, discount=tree.discount * VANISHING_DISCOUNT)


def _improve(tree: Tree, policy: Policy, induction: BackwardInduction) -> tuple[Policy, Amounts]:
    """The policy that no stage can improve on, and its values by stage."""
    # Exact arithmetic never returns to a policy. Rounding can, among policies that are tied.
    met: set[int] = set()
    while True:
        met.add(hash(policy.tobytes()))
        doing(f"improving the strategy: round {len(met)}")
        values = stage_amounts(tree, policy)
        improved, _ = induction.run(policy, values, keep_ties=True)
        if hash(improved.tobytes()) in met:
            return policy, values
        policy = improved


class Gains(NamedTuple):
    """What a best response adds to each player's payoff, from the start of each stage."""

    amounts: Floats
    """[stage, player]."""
    is_rounding: Mask
    """[stage, player]: whether rounding error in the choices concerned explains it."""


_LAST_GAINS = WeakKeyDictionary[Tree, tuple[object, Gains]]()


def is_equilibrium(tree: Tree, policy: Policy) -> bool:
    """Whether nobody gains more than rounding error by deviating, from the start of any stage."""
    if len(tree) <= MAX_NODES_UNPRUNED or len(tree.stages) > 1 or len(tree.links):
        return bool(deviation_gains(tree, policy).is_rounding.all())
    for player in tree.choosers:
        # Alone, a player cannot bring about a move that another never makes.
        part = without(tree, (policy == 0) & (tree.player_of_move != player))
        gain, is_rounding = deviation_gains(part.tree, policy[part.moves], [player])
        if not (is_rounding | (gain <= NEGLIGIBLE * tree.scale))[0, player]:
            return False
    return True


def deviation_gains(
    tree: Tree,
    policy: Policy,
    players: Iterable[int] | None = None,
    own_values: Amounts | None = None,
) -> Gains:
    """A gain is the sum of what the policy's own choices lose, if a best response follows each.

    Unlike the difference of two values, that sum loses no small gain beside a large payoff.
    `own_values` are the policy's `stage_amounts`, if they are at hand.
    """
    players = tree.choosers if players is None else tuple(players)
    # An answer is checked where it is found and again where it is given out, often unchanged.
    key, last = (players, policy.tobytes()), _LAST_GAINS.get(tree)
    if last is None or last[0] != key:
        last = _LAST_GAINS[tree] = key, _gains(tree, policy, players, own_values)
    return last[1]


def _gains(tree: Tree, policy: Policy, players: Iterable[int], own_values: Amounts | None) -> Gains:
    own_values = (own_values or stage_amounts(tree, policy)) if len(tree.links) else None
    believed, reached = beliefs(tree, policy), reach(tree, policy)
    weights = sums(tree.set_at[tree.decisions], reached[tree.decisions], len(tree.sets))
    gains, real = np.zeros((2, len(tree.stages), len(tree.players)))
    can_stall = recurs_undiscounted(tree)
    for player in players:
        doing(f"checking the answer against the best response of {tree.players[player]}")
        improved, values = BackwardInduction(
            tree, tree.player_of_set == player, across_stages=False, player=player
        ).run(policy, own_values, keep_ties=True, believed=believed)
        # If no stage can be improved alone, then neither can several, unless by never ending.
        if own_values and (can_stall or not np.array_equal(improved, policy)):
            del values
            values = node_amounts(tree, best_response(tree, policy, player))
        if own_values and can_stall:
            best, own = values[tree.roots, player], own_values[:, player]
            gains[:, player] = np.maximum(best.minus(own), 0)
            real[:, player] = gains[:, player] - best.error - own.error
            continue
        own_sets = np.flatnonzero(tree.player_of_set == player)
        is_own = tree.player_of_move == player
        loss, is_tied = compared(tree, own_sets, believed, values, precision_of(policy))
        loss[is_tied & (loss <= NEGLIGIBLE * tree.scale[player])] = 0
        sets = tree.set_of_move[is_own]
        lost = weights[sets] * policy[is_own] * loss
        gains[:, player] = sums(tree.stage_of_set[sets], lost, len(tree.stages))
        real[:, player] = sums(tree.stage_of_set[sets], lost * ~is_tied, len(tree.stages))
    if own_values and not can_stall and gains.any():
        gains = np.maximum(Chain(tree, reached).totals(gains), 0)
    return Gains(gains, real <= NEGLIGIBLE * tree.scale)


def after_own_mistakes(tree: Tree, policy: Policy) -> Policy:
    """`policy` with a best response wherever a player's own strategy would not have led.

    An equilibrium says nothing of these sets, and no choice at them changes what anyone can gain
    by deviating. The stages of `tree` must be unlinked.
    """
    inductions = [
        BackwardInduction(tree, avoided, player=player)
        for player in tree.choosers
        if (avoided := avoided_sets(tree, policy, player)).any()
    ]
    settled = 0  # How many players in a row have answered the others' present strategies.
    for induction in inductions * MAX_PASSES:
        before, policy = policy, induction.run(policy)[0]
        settled = 1 + settled * np.array_equal(policy, before)
        if settled == len(inductions):
            break
    return policy


def avoided_sets(tree: Tree, policy: Policy, player: int) -> Mask:
    """[set]: whether it is the player's, and follows a move that their own strategy never makes."""
    own: Mask = tree.player_of_set == player
    if np.count_nonzero(own) == 1:
        return np.zeros_like(own)
    before = tree.last_move(player)[tree.node_of_set]
    avoided = np.zeros_like(own)
    while True:
        unplayed = np.append((policy == 0) | avoided[tree.set_of_move], False)
        if np.array_equal(avoided, further := own & unplayed[before]):
            return avoided
        avoided = further

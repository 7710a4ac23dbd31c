"""Whether equilibrium play has one value, and which equilibrium `reference` plays if it has not."""

from dataclasses import replace
from functools import lru_cache
from itertools import pairwise

import numpy as np

from stridelab.errors import InputError
from stridelab.solvers import nash
from stridelab.solvers.amounts import Amounts
from stridelab.solvers.best_response import is_equilibrium
from stridelab.solvers.evaluation import (
    Equilibrium,
    action_values,
    averaged,
    ending_amounts,
    expected_payoffs,
    node_values,
    regrets,
    stage_amounts,
)
from stridelab.solvers.solve import solve
from stridelab.solvers.subgames import Subgames
from stridelab.solvers.symmetric import SymmetricGame
from stridelab.solvers.tree import NONE, Floats, Indices, Mask, Policy, Tree

DIGITS = 9
"""Values that agree to this many digits are the same."""
MAX_NODES_SOLVED_AGAIN = 20_000


def has_one_value(tree: Tree, solution: Equilibrium) -> bool:
    """Whether all subgame-perfect equilibria are proved to pay alike. `solution` is one."""
    if _is_plainly_settled(tree, solution):
        return True
    if tree.has_perfect_information:
        return False
    verdicts, subgames = [], Subgames(tree)

    def judge(part: Tree) -> Policy:
        found = nash.listed_equilibria(part)
        values = [action_values(part, policy) for policy in found.policies]
        scale = tree.scale[part.player_of_move]
        verdicts.append(found.is_exhaustive and all(_agree(v, values[0], scale) for v in values))
        return found.policies[0] if found.policies else part.uniform_policy()

    subgames.solve(judge, batched=False)
    return all(verdicts) and _ties_pay_alike(tree, solution, ~subgames.contested())


def _is_plainly_settled(tree: Tree, solution: Equilibrium) -> bool:
    if len(tree.choosers) <= 1 or solution.concept == "minimax":
        return True
    if tree.has_perfect_information:
        return _ties_pay_alike(tree, solution, np.ones(len(tree), dtype=bool))
    return solution.lists_all and not solution.others and len(Subgames(tree)) == 1


def _ties_pay_alike(tree: Tree, solution: Equilibrium, among: Mask) -> bool:
    """Whether a player who is indifferent at one of these nodes leaves the others so too."""
    nodes = np.flatnonzero(tree.move_into != NONE)
    nodes = nodes[among[tree.parent[nodes]] & (solution.regrets[tree.move_into[nodes]] == 0)]
    values = node_values(tree, solution.policy)[:, list(tree.choosers)]
    return _agree(values[nodes], values[tree.parent[nodes]], tree.scale[list(tree.choosers)])


@lru_cache(maxsize=16)
def is_dominance_solvable(game: SymmetricGame) -> bool:
    """Whether one action is left when strictly dominated ones are struck out in turn."""
    left = np.arange(len(game.actions))
    if not game.are_quick_to_value([np.ones(len(left))]):
        return False
    while len(left) > 1:
        try:
            paid = game.against_groups(left)[1][:, left]
        except InputError:  # The players prove not to be alike.
            return False
        beaten = np.array([(paid > own[:, None]).all(axis=0).any() for own in paid.T])
        if not beaten.any():
            return False
        left = left[~beaten]
    return True


def impartial_equilibrium(tree: Tree, solution: Equilibrium) -> Equilibrium:
    """An equilibrium that does not depend on the order of the options. `solution` is any one.

    The solver breaks ties by order, so it is given the options sorted by what they pay. Options
    that pay alike are played equally often, where that is an equilibrium too.
    """
    # Equilibria of one value can still answer a mistake differently, which changes its regret.
    is_small = len(tree) <= MAX_NODES_SOLVED_AGAIN and not len(tree.links)
    if len(tree.choosers) <= 1 or (not is_small and _is_plainly_settled(tree, solution)):
        return solution
    traits = _traits(tree)
    order = np.lexsort((*-traits[::-1], tree.set_of_move))
    if (order != np.arange(len(order))).any():
        solved, place = solve(_reordered(tree, order), lists_others=False), np.argsort(order)
        solution = replace(
            solved, policy=solved.policy[place], regrets=solved.regrets[place], others=()
        )
    if tree.has_perfect_information:
        return solution
    _, kind = np.unique([tree.set_of_move, *traits], axis=1, return_inverse=True)
    even = (np.bincount(kind, solution.policy) / np.bincount(kind))[kind]
    if np.allclose(even, solution.policy) or not is_equilibrium(tree, even):
        return solution
    values = expected_payoffs(tree, even)
    return replace(solution, policy=even, values=values, regrets=regrets(tree, even), others=())


def impartial_branch(tree: Tree, information_set: int, branches: Indices) -> int:
    """One of equally good `branches`, by what they pay and then by least risk, never by order."""
    means, squares = np.split(_traits(tree)[:, tree.moves(information_set)][:, branches], 2)
    return int(branches[np.lexsort((*squares[::-1], *-means[::-1]))[0]])


@lru_cache(maxsize=4)
def _traits(tree: Tree) -> Floats:
    """[trait, move]: what a move pays when all else is random, in total and to each player.

    The mean squares follow the means, to tell apart moves that only happen to pay the same.
    """
    even, choosers = tree.uniform_policy(), list(tree.choosers)
    paid = ending_amounts(tree, stage_amounts(tree, even)).high[:, choosers]
    paid = paid - np.median(paid[tree.endings], axis=0)
    paid = np.column_stack([paid.sum(axis=1), paid])
    after = np.flatnonzero(tree.move_into != NONE)
    values = averaged(tree, even, Amounts.exact(np.hstack([paid, paid**2]))).high[after]
    traits = np.array([np.bincount(tree.move_into[after], each) for each in values.T])
    rounded: Floats = (traits / (tree.scale[choosers].max() or 1)).round(DIGITS)
    return rounded


def _reordered(tree: Tree, order: Indices) -> Tree:
    """The same game, in which the move `order[i]` has the number i."""
    rank = np.append(np.argsort(order), NONE)[tree.move_into]
    levels = [level[np.lexsort((rank[level], tree.parent[level]))] for level in tree.levels]
    nodes = np.concatenate(levels)
    labels = [action for found in tree.sets for action in found.actions]
    sets = [
        found._replace(actions=tuple(labels[move] for move in order[start:stop]))
        for found, (start, stop) in zip(tree.sets, pairwise(tree.first_move), strict=True)
    ]
    by_node = ("set_at", "draw_at", "payoffs", "next_stage", "discount")
    return replace(
        tree,
        sets=sets,
        parent=np.append(np.argsort(nodes), NONE)[tree.parent[nodes]],
        **{name: getattr(tree, name)[nodes] for name in by_node},
    )


def _agree(one: Floats, other: Floats, scale: Floats) -> bool:
    return bool((np.abs(one - other) <= 4 * np.spacing(np.abs(one)) + 10.0**-DIGITS * scale).all())

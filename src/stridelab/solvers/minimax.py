"""Minimax strategies of two-player constant-sum games whose stages recur."""

from collections.abc import Callable

from stridelab.solvers.best_response import best_response, deviation_gains, discounted
from stridelab.solvers.evaluation import stage_amounts, unlinked
from stridelab.solvers.stage_graph import recurs_undiscounted
from stridelab.solvers.tree import Policy, Tree

MAX_ROUNDS = 200
PATIENCE = 5
"""Rounds without progress after which a method is given up."""


def stationary_minimax(tree: Tree, solve_stages: Callable[[Tree], Policy]) -> Policy:
    """The least exploitable policy found for a game whose stages recur (Shapley, 1953).

    Given a value for every stage, each is a finite game, which `solve_stages` solves. That gives a
    policy, and the policy gives new values. Valuing both players' strategies together is Newton's
    method (Pollatschek and Avi-Itzhak, 1969), which is fast but may cycle. Once it stalls, the
    first player's strategy is valued against a best response instead, which always converges
    (Hoffman and Karp, 1966).
    """
    start = tree.uniform_policy()
    if recurs_undiscounted(tree):
        start = stationary_minimax(discounted(tree), solve_stages)
    best, smallest = start, deviation_gains(tree, start)
    for is_newton in (True, False):
        policy, stalled = best, 0
        for _ in range(MAX_ROUNDS):
            if not smallest.amounts.any():
                return best
            valued = policy if is_newton else best_response(tree, policy, tree.choosers[1])
            policy = solve_stages(unlinked(tree, stage_amounts(tree, valued)))
            gains = deviation_gains(tree, policy)
            gap = gains.amounts.max()
            if smallest.is_rounding.all() and gap > smallest.amounts.max() / 2:
                return best
            stalled = 0 if gap < smallest.amounts.max() else stalled + 1
            if gap < smallest.amounts.max() or gains.is_rounding.all():
                best, smallest = policy, gains
            if stalled > PATIENCE * (1 if is_newton else 4):
                break
    return best

"""Two-player constant-sum games whose stages recur (Shapley, 1953).

Given a value for every stage, each stage is a finite game. Solving them all gives a policy, and the
policy gives new values. Valuing both players' strategies together is Newton's method (Pollatschek
and Avi-Itzhak, 1969), which is fast but may cycle. Once it stalls, the first player's strategy is
valued against a best response instead, which always converges (Hoffman and Karp, 1966).
"""

from collections.abc import Callable

import numpy as np

from stridelab.solvers.best_response import best_response
from stridelab.solvers.evaluation import unlinked, values_by_stage
from stridelab.solvers.exploitability import deviation_gains
from stridelab.solvers.policy_iteration import discounted
from stridelab.solvers.stage_graph import recurs_undiscounted
from stridelab.solvers.tree import Policy, Tree

MAX_ROUNDS = 200
PATIENCE = 5
"""Rounds without progress after which a method is given up."""
ROUNDING = 1e-13


def stationary_minimax(tree: Tree, solve_stages: Callable[[Tree], Policy]) -> Policy:
    """The least exploitable policy found. `solve_stages` solves a tree of unlinked stages."""
    start = tree.uniform_policy()
    if recurs_undiscounted(tree):
        start = stationary_minimax(discounted(tree), solve_stages)
    best, smallest_gap = start, deviation_gains(tree, start).max()
    for is_newton in (True, False):
        policy, stalled = best, 0
        for _ in range(MAX_ROUNDS):
            valued = policy if is_newton else best_response(tree, policy, tree.choosers[1])
            values = values_by_stage(tree, valued)
            if smallest_gap <= ROUNDING * max(np.abs(values).max(), tree.largest_payoff):
                return best
            policy = solve_stages(unlinked(tree, values))
            gap = deviation_gains(tree, policy).max()
            stalled = 0 if gap < smallest_gap else stalled + 1
            if gap < smallest_gap:
                best, smallest_gap = policy, gap
            if stalled > PATIENCE * (1 if is_newton else 4):
                break
    return best

"""Policy iteration for one player in a game whose stages recur (Howard, 1960).

A policy is valued exactly, then improved by backward induction within every stage, until no
choice changes. A tie goes to the action listed first. Where play can recur undiscounted, a tie
is first settled as under a discount just below 1, so that waiting for ever is not taken to be as
good as collecting a reward.
"""

from dataclasses import replace

import numpy as np

from stridelab.solvers.backward_induction import BackwardInduction
from stridelab.solvers.evaluation import values_by_stage
from stridelab.solvers.stage_graph import recurs_undiscounted
from stridelab.solvers.tree import Mask, Policy, Tree

VANISHING_DISCOUNT = 1 - 1e-7


def policy_iteration(tree: Tree, policy: Policy, deciding: Mask) -> Policy:
    """`policy` with the best actions at the `deciding` sets, which are all one player's."""
    induction = BackwardInduction(tree, deciding, across_stages=False)
    if recurs_undiscounted(tree):
        return _improve(tree, policy_iteration(discounted(tree), policy, deciding), induction)
    policy = _improve(tree, policy, induction)
    return induction.run(policy, values_by_stage(tree, policy))[0]


def discounted(tree: Tree) -> Tree:
    return replace(tree, discount=tree.discount * VANISHING_DISCOUNT)


def _improve(tree: Tree, policy: Policy, induction: BackwardInduction) -> Policy:
    # Exact arithmetic never returns to a policy. Rounding can, among policies that are tied.
    met: set[int] = set()
    while (key := hash(policy.tobytes())) not in met:
        met.add(key)
        improved, _ = induction.run(policy, values_by_stage(tree, policy), keep_ties=True)
        if np.array_equal(improved, policy):
            break
        policy = improved
    return policy

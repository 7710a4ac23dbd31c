"""Sensible play at the information sets that an equilibrium never reaches."""

import numpy as np

from stridelab.solvers.backward_induction import BackwardInduction
from stridelab.solvers.recall import last_move
from stridelab.solvers.tree import Mask, Policy, Tree

MAX_PASSES = 4


def after_own_mistakes(tree: Tree, policy: Policy) -> Policy:
    """`policy` with a best response wherever a player's own strategy would not have led.

    An equilibrium says nothing of these sets, and no choice at them changes what anyone can gain
    by deviating. The stages of `tree` must be unlinked.
    """
    inductions = [
        BackwardInduction(tree, avoided)
        for player in tree.choosers
        if (avoided := avoided_sets(tree, policy, player)).any()
    ]
    for _ in range(MAX_PASSES):
        before = policy
        for induction in inductions:
            policy, _ = induction.run(policy)
        if np.array_equal(policy, before):
            break
    return policy


def avoided_sets(tree: Tree, policy: Policy, player: int) -> Mask:
    """[set]: whether it is the player's, and follows a move that their own strategy never makes."""
    own: Mask = tree.player_of_set == player
    if np.count_nonzero(own) == 1:
        return np.zeros_like(own)
    before = last_move(tree, player)[tree.node_of_set]
    avoided = np.zeros_like(own)
    while True:
        unplayed = np.append((policy == 0) | avoided[tree.set_of_move], False)
        if np.array_equal(avoided, further := own & unplayed[before]):
            return avoided
        avoided = further

"""One player's best strategy when the others' are known."""

from stridelab.solvers.backward_induction import BackwardInduction
from stridelab.solvers.policy_iteration import policy_iteration
from stridelab.solvers.recall import require_perfect_recall
from stridelab.solvers.stage_graph import recurs
from stridelab.solvers.tree import Policy, Tree


def best_response(tree: Tree, policy: Policy, player: int) -> Policy:
    """`policy` with the player's part replaced by a pure strategy that is best against the rest.

    It is best at every information set, reached or not, under `evaluation.beliefs`. A tie goes to
    the action listed first.
    """
    require_perfect_recall(tree, [player])
    own = tree.player_of_set == player
    if recurs(tree):
        return policy_iteration(tree, policy, own)
    return BackwardInduction(tree, own).run(policy)[0]

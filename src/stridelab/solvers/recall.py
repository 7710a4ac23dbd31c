"""Perfect recall: a player never forgets what they knew or did. Every method here needs it."""

from collections.abc import Iterable

import numpy as np

from stridelab.errors import InputError, shorten
from stridelab.solvers.tree import NONE, Indices, Tree


def last_move(tree: Tree, player: int) -> Indices:
    """[node]: the player's latest move on the way to it within its stage, or `NONE`."""
    is_own = np.append(tree.player_of_move, NONE)[tree.move_into] == player
    return tree.inherited(np.where(is_own, tree.move_into, NONE))


def require_perfect_recall(tree: Tree, players: Iterable[int]) -> None:
    for player in players:
        nodes = tree.decisions[tree.player_of_set[tree.set_at[tree.decisions]] == player]
        before = last_move(tree, player)
        forgetful = nodes[before[nodes] != before[tree.node_of_set[tree.set_at[nodes]]]]
        if len(forgetful):
            where = tree.sets[tree.set_at[forgetful[0]]]
            raise InputError(
                f"{tree.players[player]} has imperfect recall: when choosing among "
                f"{shorten(', '.join(where.actions))}, they have forgotten something that they "
                "knew or did before. Only games with perfect recall can be solved"
            )

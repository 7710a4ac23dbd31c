"""What the contract suite may change without a seat noticing: the draws that open the game."""

from itertools import pairwise

import numpy as np

from stridelab.games.extensive.play import Position
from stridelab.solvers.extensive_form import ExtensiveForm
from stridelab.solvers.tree import NONE, Tree


def hidden_draws(description: ExtensiveForm, seat: str) -> frozenset[str]:
    """The names of the draws that `seat` never sees, among those made before anyone chooses."""
    tree, step_at = description.model, description.step_at
    if step_at is None or not isinstance(tree, Tree):
        return frozenset()
    opening, nodes = set(), tree.roots[:1]
    while (tree.draw_at[nodes] != NONE).all():
        draws = [tree.draws[number] for number in np.unique(tree.draw_at[nodes]).tolist()]
        if len({draw.name for draw in draws}) == 1 and all(draw.outcomes[1:] for draw in draws):
            opening.add(draws[0].title)
        nodes = tree.children_of_all(nodes)
    seen = {s.name or "chance" for s in description.steps if not s.player and s.is_seen_by(seat)}
    return frozenset(opening - seen)


def hints_at_hidden_draws(description: ExtensiveForm, position: Position, seat: str) -> bool:
    """Whether other outcomes of the hidden draws could have changed which steps were taken.

    A survey's odds depend on whether there is oil, so its result rightly differs with the secret.
    """
    tree, step_at = description.model, description.step_at
    if step_at is None or not isinstance(tree, Tree):
        return False
    if position.stages_played:
        return True
    hidden, route = hidden_draws(description, seat), tree.path_to(position.node)
    alike = np.array(route[:1])
    for node, following in pairwise(route):
        draws = set(tree.draw_at[alike].tolist())
        if NONE not in draws and {tree.draws[d].title for d in draws} <= hidden:
            alike = tree.children_of_all(alike)
        elif (step_at[alike] != step_at[node]).any():
            return True
        else:
            alike = tree.children_of_all(alike).reshape(len(alike), -1)[:, tree.branch[following]]
    return bool((step_at[alike] != step_at[position.node]).any())

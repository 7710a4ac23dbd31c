"""The same game with one draw made known, to measure what that knowledge is worth."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from stridelab.solvers.tree import NONE, Draw, Mask, Tree

MAX_COPIED_NODES = 1_000_000


class Informed(NamedTuple):
    tree: Tree
    in_advance: bool
    """Whether the outcome is known from the start of the game, or only once it is drawn."""


def informed(tree: Tree, draws: list[int]) -> Informed | None:
    """The game in which all players learn the outcome of `draws`. None if that tells nothing new.

    The outcome can be known in advance if it is drawn at most once, always with the same
    probabilities. Otherwise it depends on the path of play, and is shown when it is drawn.
    """
    nodes = np.isin(tree.draw_at, draws)
    follows = (tree.parent != NONE) & nodes[tree.parent]
    is_after = tree.inherited(np.where(follows, 1, NONE)) != NONE
    first = tree.draws[draws[0]]
    comes_late = not is_after[tree.decisions].all()
    is_single = not len(tree.links) and not (nodes & is_after).any()
    is_fixed = all(tree.draws[other] == first for other in draws)
    fits = len(first.outcomes) * len(tree) <= MAX_COPIED_NODES
    if comes_late and is_single and is_fixed and fits and len(first.outcomes) > 1:
        return Informed(_known_in_advance(tree, nodes, first), True)
    shown = _shown_when_drawn(tree, follows)
    return Informed(shown, False) if len(shown.sets) > len(tree.sets) else None


def _known_in_advance(tree: Tree, nodes: Mask, draw: Draw) -> Tree:
    """A new root draws the outcome, and leads to a copy of the game in which it is certain."""
    count = len(draw.outcomes)
    copy = np.arange(count).repeat(len(tree))
    parent, set_at, draw_at = (np.tile(a, count) for a in (tree.parent, tree.set_at, tree.draw_at))
    certain = [draw._replace(probabilities=tuple(row)) for row in np.eye(count)]
    return Tree(
        players=tree.players,
        sets=[*tree.sets] * count,
        draws=[*tree.draws, *certain, draw],
        stages=tree.stages,
        parent=np.append(NONE, np.where(parent == NONE, 0, 1 + parent + copy * len(tree))),
        set_at=np.append(NONE, np.where(set_at == NONE, NONE, set_at + copy * len(tree.sets))),
        draw_at=np.append(
            len(tree.draws) + count,
            np.where(np.tile(nodes, count), len(tree.draws) + copy, draw_at),
        ),
        payoffs=np.vstack([tree.payoffs[:1] * 0, np.tile(tree.payoffs, (count, 1))]),
        next_stage=np.full(len(copy) + 1, NONE),
        discount=np.zeros(len(copy) + 1),
    )


def _shown_when_drawn(tree: Tree, follows: Mask) -> Tree:
    """Each information set is split by the outcomes so far, which lead to the nodes `follows`."""
    history = np.zeros(len(tree), dtype=np.intp)
    histories: dict[tuple[int, str], int] = {}
    for level in tree.levels[1:]:
        history[level] = history[tree.parent[level]]
        for node in level[follows[level]].tolist():
            outcome = tree.draws[tree.draw_at[tree.parent[node]]].outcomes[tree.branch[node]]
            history[node] = histories.setdefault((history[node], outcome), len(histories) + 1)
    known = np.column_stack([tree.set_at, history])[tree.decisions]
    parts, part_of = np.unique(known, axis=0, return_inverse=True)
    set_at = tree.set_at.copy()
    set_at[tree.decisions] = part_of
    return replace(tree, sets=[tree.sets[index] for index in parts[:, 0]], set_at=set_at)

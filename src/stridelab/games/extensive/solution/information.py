"""What a lone player should pay to learn each draw, from the game with that draw made known."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from stridelab.errors import shorten
from stridelab.games.extensive.solution.problem import Problem
from stridelab.solvers.evaluation import Equilibrium, shortfall
from stridelab.solvers.tree import NONE, Draw, Mask, Tree
from stridelab.values import Frozen

MAX_NODES = 100_000
MAX_DRAWS = 20
MAX_COPIED_NODES = 1_000_000


class InformationValue(Frozen):
    draw: str
    value: float
    """The most that the player should pay to learn its outcome."""
    in_advance: bool
    """Whether it is learnt before the first choice, or else as soon as it is drawn."""


def information_values(problem: Problem, solved: Equilibrium) -> Iterator[InformationValue]:
    """Draws that share a name count as one."""
    tree = problem.model
    if not isinstance(tree, Tree) or len(tree.players) > 1 or len(tree) > MAX_NODES:
        return
    by_name = defaultdict(list)
    for index, draw in enumerate(tree.draws):
        by_name[draw.name or shorten(" or ".join(draw.outcomes))].append(index)
    for name, draws in [*by_name.items()][:MAX_DRAWS] if not problem.fixed_players else ():
        if found := _informed(tree, draws):
            informed, in_advance = found
            knowing = replace(problem, model=informed).solve().values[0]
            gain = float(shortfall(solved.values[0], knowing, tree.scale[0]))
            yield InformationValue(draw=name, value=gain, in_advance=in_advance)


def _informed(tree: Tree, draws: list[int]) -> tuple[Tree, bool] | None:
    """The game in which the outcome of `draws` is learnt, and whether that is in advance.

    The outcome can be known in advance if it is drawn at most once, always with the same
    probabilities. Otherwise it depends on the path of play, and is shown when it is drawn. The
    result is None if that tells nothing new.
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
        return _known_in_advance(tree, nodes, first), True
    shown = _shown_when_drawn(tree, follows)
    return (shown, False) if len(shown.sets) > len(tree.sets) else None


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

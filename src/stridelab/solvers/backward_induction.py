"""Backward induction over information sets.

Each deciding set takes the action with the highest expected payoff for its player, once every
choice below it has been made. A tie goes to the action listed first.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from stridelab.solvers.evaluation import beliefs, ending_values
from stridelab.solvers.tree import NONE, Floats, Groups, Indices, Mask, Policy, Tree

FIRST_LISTED = "Where options are equally good, the one listed first is taken."
TIE = 1e-12
"""Action values closer than this share of their size are tied."""


class _Step(NamedTuple):
    """Nodes whose values depend only on those of earlier steps."""

    links: Indices
    inner: Indices
    children: Indices
    """Of the `inner` nodes."""
    options: Indices
    """Those `children` that follow a move at a deciding set."""


class BackwardInduction:
    """The order in which to decide the marked sets, which serves any number of passes.

    The sets must be those of one player with perfect recall, or all be single nodes. With
    `across_stages`, which needs a game whose stages never recur, one pass solves every stage.
    """

    def __init__(self, tree: Tree, deciding: Mask, *, across_stages: bool = True) -> None:
        self._tree = tree
        self._links = tree.links if across_stages else tree.links[:0]
        self._decides = np.append(deciding & (np.diff(tree.first_move) > 1), False)[tree.set_at]
        self._steps = list(self._schedule())

    def run(
        self, policy: Policy, later: Floats | None = None, *, keep_ties: bool = False
    ) -> tuple[Policy, Floats]:
        """`policy` with the best action at each deciding set, and its values [stage, player].

        `later` is what each stage is worth when an ending leads to it, unless the pass is across
        stages. With `keep_ties`, a set keeps its policy unless another action is strictly better.
        """
        tree = self._tree
        believed = beliefs(tree, policy)
        values = tree.payoffs.copy() if later is None else ending_values(tree, later)
        weights = np.append(policy, 1.0)  # The last entry serves the nodes that follow no move.
        for level in range(self.levels):
            self.back_up(level, believed, values, weights, keep_ties=keep_ties)
        return weights[:-1], values[tree.roots]

    @property
    def levels(self) -> int:
        return len(self._steps)

    def back_up(
        self, level: int, believed: Floats, values: Floats, weights: Floats, *, keep_ties: bool
    ) -> None:
        """One step of `run`, which changes `values` and `weights` (a policy, then a 1) in place."""
        tree = self._tree
        links, inner, children, options = self._steps[level]
        if len(links):
            following = values[tree.roots[tree.next_stage[links]]]
            values[links] = tree.payoffs[links] + tree.discount[links, None] * following
        if len(options):
            self._choose(options, believed, values, weights, keep_ties)
        if len(inner):
            into = tree.chance_into[children] * weights[tree.move_into[children]]
            eldest = np.flatnonzero(tree.branch[children] == 0)
            values[inner] = self.mean(values[children], into[:, None], eldest)

    def mean(self, payoffs: Floats, probabilities: Floats, starts: Indices) -> Floats:
        """What each lottery is worth. They lie end to end, and begin at `starts`."""
        return np.add.reduceat(probabilities * payoffs, starts)

    def worth(self, options: Indices, believed: Floats, values: Floats) -> tuple[Indices, Floats]:
        """The moves that lead to the nodes `options`, and what each is worth to its player."""
        tree = self._tree
        options = options[np.argsort(tree.move_into[options], kind="stable")]
        moves = tree.move_into[options]
        starts = np.flatnonzero(np.diff(moves, prepend=NONE))
        paid = values[options, tree.player_of_move[moves]]
        return moves[starts], self.mean(paid, believed[tree.parent[options]], starts)

    def _choose(
        self, options: Indices, believed: Floats, values: Floats, policy: Policy, keep_ties: bool
    ) -> None:
        tree = self._tree
        moves, worth = self.worth(options, believed, values)
        is_first = moves == tree.first_move[tree.set_of_move[moves]]
        starts, owner = np.flatnonzero(is_first), is_first.cumsum() - 1
        best = np.maximum.reduceat(worth, starts)
        good_enough = best - TIE * (np.abs(best) + 1e-2 * tree.largest_payoff)
        places = np.where(worth >= good_enough[owner], np.arange(len(moves)), len(moves))
        chosen = np.zeros(len(moves))
        chosen[np.minimum.reduceat(places, starts)] = 1
        if keep_ties:
            stays = np.add.reduceat(policy[moves] * worth, starts) >= good_enough
            chosen = np.where(stays[owner], policy[moves], chosen)
        policy[moves] = chosen

    def _schedule(self) -> Iterator[_Step]:
        tree = self._tree
        deciders = np.flatnonzero(self._decides)
        nodes_of_set = Groups(deciders, tree.set_at[deciders], len(tree.sets))
        links_to_stage = Groups(self._links, tree.next_stage[self._links], len(tree.stages))
        children_left, nodes_left = tree.child_count.copy(), nodes_of_set.sizes.copy()
        valued = np.setdiff1d(tree.endings, self._links, assume_unique=True)
        while len(valued):
            parents = tree.parent[valued]
            links = links_to_stage.members(tree.stage_of[valued[parents == NONE]])
            inner = count_down(children_left, parents[parents != NONE])
            waits = self._decides[inner]
            whole_sets = count_down(nodes_left, tree.set_at[inner[waits]])
            inner = np.concatenate([inner[~waits], nodes_of_set.members(whole_sets)])
            children = tree.children_of_all(inner)
            yield _Step(links, inner, children, children[self._decides[tree.parent[children]]])
            valued = np.concatenate([links, inner])


def count_down(counts: Indices, index: Indices) -> Indices:
    """Take one from `counts` for each entry of `index`, and return the places that reach zero."""
    if not len(index):
        return index
    np.subtract.at(counts, index, 1)
    return np.unique(index[counts[index] == 0])


def subgame_perfect(tree: Tree) -> Policy:
    """The equilibrium of a game with nothing hidden, whose stages never recur."""
    everywhere = np.ones(len(tree.sets), dtype=bool)
    return BackwardInduction(tree, everywhere).run(tree.uniform_policy())[0]

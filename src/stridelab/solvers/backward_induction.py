"""Backward induction over information sets.

Each deciding set takes the action with the highest expected payoff for its player, once every
choice below it has been made. A tie goes to the action listed first.
"""

from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from stridelab.solvers.amounts import Amounts
from stridelab.solvers.evaluation import Comparison, Options, beliefs, ending_amounts, precision_of
from stridelab.solvers.tree import (
    LARGE,
    NONE,
    Floats,
    Groups,
    Indices,
    Mask,
    Policy,
    Tree,
    distinct,
    pieces,
)

FIRST_LISTED = "Where options are equally good, the one listed first is taken."


class _Step(NamedTuple):
    """A piece of a level, which holds nodes whose values depend only on earlier levels."""

    links: Indices
    inner: Indices
    children: Indices
    """Of the `inner` nodes."""
    eldest: Indices
    """Where the `children` of each node begin."""
    options: Options | None
    """The moves of the deciding sets among the `inner` nodes."""


class BackwardInduction:
    """The order in which to decide the marked sets, which serves any number of passes.

    The sets must be those of one player with perfect recall, or all be single nodes. With
    `across_stages`, which needs a game whose stages never recur, one pass solves every stage.
    Where they are all one `player`'s, naming them leaves out the values of the others.
    """

    def __init__(
        self, tree: Tree, deciding: Mask, *, across_stages: bool = True, player: int | None = None
    ) -> None:
        self._tree = tree
        self._players = slice(None) if player is None else slice(player, player + 1)
        self._links = tree.links if across_stages else tree.links[:0]
        self._decides = np.append(deciding & tree.has_choice, False)[tree.set_at]
        self._is_given = ~deciding[tree.set_of_move]
        self._levels = list(self._schedule())
        self._kept: dict[int, list[_Step]] = {}

    def run(
        self,
        policy: Policy,
        later: Amounts | None = None,
        *,
        keep_ties: bool = False,
        believed: Floats | None = None,
    ) -> tuple[Policy, Amounts]:
        """`policy` with the best action at each deciding set, and its values [node, player].

        `later` is what each stage is worth when an ending leads to it, unless the pass is across
        stages. With `keep_ties`, a set keeps its policy unless another action is strictly better.
        `believed` are the policy's `beliefs`, if they are at hand.
        """
        tree = self._tree
        believed = beliefs(tree, policy) if believed is None else believed
        precision = precision_of(policy[self._is_given])
        values = ending_amounts(tree, later, self._players)
        weights = np.append(policy, 1.0)  # The last entry serves the nodes that follow no move.
        for level in range(self.levels):
            for step in self._steps(level):
                self._take(step, believed, values, weights, precision, keep_ties)
        return weights[:-1], values

    @property
    def levels(self) -> int:
        return len(self._levels)

    def back_up(
        self, level: int, believed: Floats, values: Floats, weights: Floats, *, keep_ties: bool
    ) -> None:
        """One step of `run`, which changes `values` and `weights` (a policy, then a 1) in place."""
        precision = precision_of(weights[:-1][self._is_given])
        amounts = Amounts.given(values)
        for step in self._steps(level):
            self._take(step, believed, amounts, weights, precision, keep_ties)

    def mean(
        self, values: Amounts, probabilities: Floats, starts: Indices, precision: float
    ) -> Amounts:
        """The value of each lottery, as in `Amounts.mean`. A subclass may count risk."""
        return values.mean(probabilities, starts, precision)

    def compare(
        self, options: Options, believed: Floats, values: Amounts, precision: float
    ) -> Comparison:
        return options.compare(believed, values, precision)

    def _take(
        self,
        step: _Step,
        believed: Floats,
        values: Amounts,
        weights: Floats,
        precision: float,
        keep_ties: bool,
    ) -> None:
        tree = self._tree
        links, inner, children, eldest, options = step
        if len(links):
            following = values[tree.roots[tree.next_stage[links]]]
            paid = tree.amounts[links][:, self._players]
            values[links] = paid.plus(following.times(tree.discount[links, None]))
        if options:
            is_tied = self.compare(options, believed, values, precision).is_tied
            chosen = np.zeros(len(is_tied))
            chosen[options.first(is_tied)] = 1
            if keep_ties:
                before = weights[options.moves]
                stays = np.logical_and.reduceat(is_tied | (before == 0), options.set_starts)
                chosen = np.where(stays[options.set_of_move], before, chosen)
            weights[options.moves] = chosen
        if len(inner):
            into = tree.chance_into[children] * weights[tree.move_into[children]]
            values[inner] = self.mean(values[children], into[:, None], eldest, precision)

    def _schedule(self) -> Iterator[tuple[Indices, Indices, Indices]]:
        """For each level: its links, its nodes at which nothing is decided, and its sets."""
        tree = self._tree
        links_to_stage = Groups(self._links, tree.next_stage[self._links], len(tree.stages))
        children_left, nodes_left = tree.child_count.copy(), tree.nodes_of_sets.sizes.copy()
        valued = tree.endings
        valued = valued[tree.next_stage[valued] == NONE] if len(self._links) else valued
        while len(valued):
            parents = tree.parent[valued]
            links = links_to_stage.members(tree.stage_of[valued[parents == NONE]])
            inner = count_down(children_left, parents[parents != NONE])
            waits = self._decides[inner]
            others, sets = inner[~waits], count_down(nodes_left, tree.set_at[inner[waits]])
            yield links, others, sets
            valued = np.concatenate([links, others, tree.nodes_of_sets.members(sets)])

    def _steps(self, number: int) -> Iterable[_Step]:
        """A level in pieces. They take much memory, so those of a large tree are not kept."""
        if number not in self._kept:
            parts = zip_longest(*map(pieces, self._levels[number]), fillvalue=self._links[:0])
            steps = (self._step(*part) for part in parts)
            if len(self._tree) > LARGE:
                return steps
            self._kept[number] = list(steps)
        return self._kept[number]

    def _step(self, links: Indices, others: Indices, sets: Indices) -> _Step:
        tree = self._tree
        inner = np.concatenate([others, tree.nodes_of_sets.members(sets)])
        children = tree.children_of_all(inner)
        eldest = (tree.branch[children] == 0).nonzero()[0]
        options = Options(tree, children[eldest[len(others)] :]) if len(sets) else None
        return _Step(links, inner, children, eldest, options)


def count_down(counts: Indices, index: Indices) -> Indices:
    """Take one from `counts` for each entry of `index`, and return the places that reach zero."""
    if not len(index):
        return index
    np.subtract.at(counts, index, counts.dtype.type(1))
    return distinct(index[counts[index] == 0])


def subgame_perfect(tree: Tree) -> Policy:
    """The equilibrium of a game with nothing hidden, whose stages never recur."""
    everywhere = np.ones(len(tree.sets), dtype=bool)
    return BackwardInduction(tree, everywhere).run(tree.uniform_policy())[0]

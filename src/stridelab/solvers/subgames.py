"""A game cut into its smallest subgames, which can be solved from the last to the first.

A subgame starts at the root of a stage, or at any node below which every information set lies
wholly. Solving each on its own makes an equilibrium subgame-perfect, and keeps the problems small.
"""

from collections.abc import Callable, Iterator
from hashlib import blake2b

import numpy as np

from stridelab.solvers.amounts import Amounts
from stridelab.solvers.backward_induction import count_down, subgame_perfect
from stridelab.solvers.best_response import best_response
from stridelab.solvers.evaluation import stage_amounts
from stridelab.solvers.sequence_form import centred
from stridelab.solvers.tree import (
    NONE,
    Floats,
    Groups,
    Indices,
    Mask,
    Policy,
    Tree,
    distinct,
    ranges,
)
from stridelab.status import doing


class Subgames:
    """The subgames of a game whose stages never recur, each without those that follow it."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        is_start = _starts_subgame(tree)
        self._starts = np.flatnonzero(is_start)
        self._subgame_of = tree.inherited(np.where(is_start, is_start.cumsum() - 1, NONE))
        self._nodes = Groups(np.arange(len(tree)), self._subgame_of, len(self))
        self._nested = self._starts[tree.parent[self._starts] != NONE]
        self._outer = self._subgame_of[tree.parent[self._nested]]
        self._exits = Groups(self._nested, self._outer, len(self))
        shared = tree.decisions[tree.node_of_set[tree.set_at[tree.decisions]] != tree.decisions]
        self._hides = np.isin(np.arange(len(self)), self._subgame_of[shared])

    def __len__(self) -> int:
        return len(self._starts)

    def contested(self) -> Mask:
        """[node]: whether its subgame hides something and has several players who move."""
        tree, movers = self._tree, len(self._tree.players)
        nodes = tree.decisions[tree.child_count[tree.decisions] > 1]
        pairs = distinct(self._subgame_of[nodes] * movers + tree.player_of_set[tree.set_at[nodes]])
        is_shared = np.bincount(pairs // movers, minlength=len(self)) > 1
        contested: Mask = (self._hides & is_shared)[self._subgame_of]
        return contested

    def solve(self, method: Callable[[Tree], Policy], *, batched: bool) -> Policy:
        """Solve every subgame, with the values of later ones as its payoffs.

        `method` gets those that need more than backward induction. If `batched`, all that are
        ready at the same time come as the unlinked stages of one tree.
        """
        if len(self) == 1:
            return _solve_part(self._tree, method)
        known: dict[bytes, Policy] = {}
        policy, done = self._tree.uniform_policy(), 0
        values = Amounts.exact(np.zeros((len(self), len(self._tree.players))))
        for layer in self._layers():
            hiding = layer[self._hides[layer]]
            for group in [layer[~self._hides[layer]], *([hiding] if batched else hiding[:, None])]:
                if len(group):
                    doing(f"solving subgames: {done:,} of {len(self):,}")
                    done += len(group)
                    part, moves = self._extract(group, values)
                    if (key := _strategic_identity(part, self._tree.scale)) not in known:
                        known[key] = _solve_part(part, method)
                    policy[moves] = known[key]
                    values[group] = stage_amounts(part, policy[moves])
        return policy

    def _layers(self) -> Iterator[Indices]:
        tree = self._tree
        earlier = np.concatenate([self._outer, self._subgame_of[tree.links]])
        targets = np.concatenate([self._nested, tree.roots[tree.next_stage[tree.links]]])
        leading_to = Groups(earlier, self._subgame_of[targets], len(self))
        unsolved = np.bincount(earlier, minlength=len(self))
        layer = np.flatnonzero(unsolved == 0)
        while len(layer):
            yield layer
            layer = count_down(unsolved, leading_to.members(layer))

    def _extract(self, group: Indices, values: Amounts) -> tuple[Tree, Indices]:
        """The subgames as a tree of their own, and the number in the game of each of its moves."""
        tree = self._tree
        exits = self._exits.members(group)
        nodes = np.sort(np.concatenate([self._nodes.members(group), exits]))
        parent, set_at, draw_at = tree.parent[nodes], tree.set_at[nodes], tree.draw_at[nodes]
        parent = nodes.searchsorted(parent)
        parent[nodes.searchsorted(self._starts[group])] = NONE
        following = values[self._subgame_of[tree.roots[tree.next_stage[nodes]]]]
        payoffs = tree.amounts[nodes].plus(following.times(tree.discount[nodes, None]))
        cut = nodes.searchsorted(exits)
        set_at[cut], draw_at[cut], payoffs[cut] = NONE, NONE, values[self._subgame_of[exits]]
        sets, draws = _renumber(set_at), _renumber(draw_at)
        part = Tree(
            players=tree.players,
            sets=[tree.sets[index] for index in sets],
            draws=[tree.draws[index] for index in draws],
            stages=("",) * len(group),
            parent=parent,
            set_at=set_at,
            draw_at=draw_at,
            payoffs=payoffs.high,
            computed=payoffs,
            next_stage=np.full(len(nodes), NONE),
            discount=np.zeros(len(nodes)),
        )
        return part, ranges(tree.first_move[sets], tree.first_move[sets + 1])


def _solve_part(part: Tree, method: Callable[[Tree], Policy]) -> Policy:
    if part.has_perfect_information:
        return subgame_perfect(part)
    if len(part.choosers) == 1:
        return best_response(part, part.uniform_policy(), part.choosers[0])
    return method(part)


def _strategic_identity(part: Tree, scale: Floats) -> bytes:
    """Equal for subgames that differ only by a constant in each player's payoffs, or by rounding.

    So the rounds of a repeated game are solved once.
    """
    shifted = centred(part)
    unit = np.minimum(np.abs(shifted).max(axis=0), np.where(scale > 0, scale, np.inf))
    payoffs = np.round(shifted / np.where(unit > 0, unit, 1), 12) + 0.0
    sizes = np.round(unit / (unit.max() or 1), 12)
    arrays = (sizes, part.parent, part.set_at, part.player_of_set, part.chance_into, payoffs)
    return blake2b(b"".join(array.tobytes() for array in arrays)).digest()


def _renumber(index: Indices) -> Indices:
    """Number the values in `index` from zero, in place, and return what they were."""
    used = index != NONE
    before, index[used] = np.unique(index[used], return_inverse=True)
    return before


def _starts_subgame(tree: Tree) -> Mask:
    # In depth-first order a subtree is a run of positions, which must cover each set that it meets.
    size = np.ones(len(tree), dtype=np.intp)
    for level in reversed(tree.levels[1:]):
        np.add.at(size, tree.parent[level], size[level])
    position = np.zeros(len(tree), dtype=np.intp)
    for level in tree.levels[1:]:
        before = size[level].cumsum() - size[level]
        eldest = np.arange(len(level)) - tree.branch[level]
        position[level] = position[tree.parent[level]] + 1 + before - before[eldest]

    contained = np.ones(len(tree), dtype=bool)
    nodes, sets = tree.decisions, tree.set_at[tree.decisions]
    for extreme, bound in ((np.minimum, position), (np.maximum, position + size - 1)):
        of_set = position[tree.node_of_set]
        extreme.at(of_set, sets, position[nodes])
        below = position.copy()
        below[nodes] = of_set[sets]
        for level in reversed(tree.levels[1:]):
            extreme.at(below, tree.parent[level], below[level])
        contained &= extreme(below, bound) == bound

    has_decision = tree.set_at != NONE
    for level in reversed(tree.levels[1:]):
        has_decision[tree.parent[level[has_decision[level]]]] = True
    starts: Mask = (tree.parent == NONE) | (contained & has_decision)
    return starts

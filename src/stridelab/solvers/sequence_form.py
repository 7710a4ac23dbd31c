"""The sequence form of a game with perfect recall (von Stengel, 1996).

A player's *sequences* are the empty one, numbered 0, and one for each of their moves. A
*realization plan* x gives each the probability that the player makes all its moves. Plans are
the x >= 0 with Ex = (1, 0, ..., 0), and expected payoffs are linear in each player's plan.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from stridelab.solvers.amounts import Amounts
from stridelab.solvers.evaluation import reach
from stridelab.solvers.tree import Floats, Groups, Indices, Policy, Tree, ranges

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class Level(NamedTuple):
    """The sequences of one length. Where numbers are consecutive they are a slice, for speed."""

    sets: slice | Indices
    moves: slice | Indices
    starts: Indices
    """Where the `moves` of each set begin."""


class Treeplex:
    """One player's sequences: the empty one first, and then those of one set after another."""

    def __init__(self, before_set: Indices, set_of_move: Indices) -> None:
        self.before_set = before_set
        """[set]: the sequence that leads to it."""
        self.set_of = np.append(len(before_set), set_of_move)
        """[sequence]. The empty one counts as the only move of one more set."""

    def __len__(self) -> int:
        return len(self.set_of)

    @cached_property
    def before(self) -> Indices:
        """[sequence]: the same without its last move."""
        return np.append(self.before_set, 0).take(self.set_of)

    @cached_property
    def even(self) -> Floats:
        """The `behaviour` of a player who picks at random."""
        shares: Floats = 1 / np.bincount(self.set_of)[self.set_of]
        return shares

    @cached_property
    def levels(self) -> Sequence[Level]:
        """The sequences of one move, of two moves, and so on."""
        following = Groups(np.arange(len(self.before_set)), self.before_set, len(self))
        first = self.set_of[1:].searchsorted(np.arange(len(self.before_set) + 1)) + 1
        levels, moves = [], np.array([0])
        while len(sets := np.sort(following.members(moves))):
            moves = ranges(first[sets], first[sets + 1])
            levels.append(Level(_as_slice(sets), _as_slice(moves), moves.searchsorted(first[sets])))
        return levels

    @cached_property
    def constraints(self) -> "csr_array":
        """E: a row for the empty sequence, and one for each set, whose moves share its weight."""
        from scipy.sparse import csr_array

        rows, columns, entries = self.entries_of_constraints()
        return csr_array((entries, ((rows + 1) % len(self.totals), columns)))

    def entries_of_constraints(self) -> tuple[Indices, Indices, Floats]:
        """The rows, columns and entries of E, but with the row of the empty sequence last."""
        sets = np.arange(len(self.before_set))
        columns = np.append(np.arange(len(self)), self.before_set)
        return np.append(self.set_of, sets), columns, np.repeat([1.0, -1.0], [len(self), len(sets)])

    @cached_property
    def totals(self) -> Floats:
        """The right side of the `constraints`."""
        return np.append(1.0, np.zeros(len(self.before_set)))

    def plan(self, behaviour: Floats) -> Floats:
        """The realization plan, given the probability of each sequence's last move."""
        plan = behaviour.copy()
        for level in self.levels:
            plan[level.moves] *= plan[self.before[level.moves]]
        return plan

    def behaviour(self, weights: Floats) -> Floats:
        """Each sequence's share of the `weights` at its set; even where all are zero."""
        totals = np.bincount(self.set_of, weights)[self.set_of]
        shares = self.even.copy()
        np.divide(weights, totals, out=shares, where=totals > 0)
        return shares

    def advantages(self, payoffs: Floats, behaviour: Floats) -> Floats:
        """What each sequence earns, if `behaviour` follows, over what its set does."""
        values, of_set = payoffs.copy(), np.zeros(len(self.before_set) + 1)
        for sets, moves, starts in reversed(self.levels):
            of_set[sets] = np.add.reduceat(values[moves] * behaviour[moves], starts)
            np.add.at(values, self.before_set[sets], of_set[sets])
        of_set[-1] = values[0]
        values -= of_set[self.set_of]
        return values


def _as_slice(ordered: Indices) -> slice | Indices:
    first, stop = ordered[0], ordered[-1] + 1
    return slice(first, stop) if stop - first == len(ordered) else ordered


class Sequences(Treeplex):
    """Those of a player in a tree, numbered apart from the other players'."""

    def __init__(self, tree: Tree, player: int) -> None:
        self.moves = np.flatnonzero(tree.player_of_move == player)
        """The move that ends each sequence but the empty one."""
        sets = np.flatnonzero(tree.player_of_set == player)
        number = np.zeros(tree.first_move[-1] + 1, dtype=np.intp)
        number[self.moves] = np.arange(len(self.moves)) + 1
        at_node = number[tree.last_move(player)]
        self.at_ending = at_node[tree.endings]
        before_set = at_node[tree.node_of_set[sets]]
        super().__init__(before_set, sets.searchsorted(tree.set_of_move[self.moves]))


def baselines(tree: Tree) -> Amounts:
    """[stage, player]: the payoff nearest to zero, which can be taken from all without loss."""
    paid, players = tree.amounts[tree.endings], np.arange(len(tree.players))
    if len(tree.stages) == 1:
        return paid[np.abs(paid.high).argmin(axis=0)[None], players]
    stages = tree.stage_of[tree.endings]
    nearest = np.zeros((len(tree.stages), len(tree.players)), dtype=np.intp)
    for player, sizes in enumerate(np.abs(paid.high.T)):
        smallest = np.full(len(tree.stages), np.inf)
        np.minimum.at(smallest, stages, sizes)
        found = np.flatnonzero(sizes == smallest[stages])[::-1]
        nearest[stages[found], player] = found
    return paid[nearest, players]


def centred(tree: Tree, centres: Amounts | None = None) -> Floats:
    """[ending, player]: the payoff less a constant for its stage, by default the baseline."""
    centres = centres or baselines(tree)
    by_ending = centres if len(tree.stages) == 1 else centres[tree.stage_of[tree.endings]]
    return tree.amounts[tree.endings].minus(by_ending)


class SequenceForm:
    """The sequences of the players who have a choice. Several stages are played side by side."""

    def __init__(self, tree: Tree, players: Sequence[int]) -> None:
        self.tree = tree
        self.sequences = [Sequences(tree, player) for player in players]
        chance = reach(tree, np.ones(tree.first_move[-1]))[tree.endings]
        self.players, self.chance = list(players), chance
        """[ending]: the probability of the draws on the way."""
        self.payoffs: Floats = chance[:, None] * centred(tree)[:, self.players]
        """[ending, one of `players`]: `centred`, and weighted by that probability."""

    def policy(self, plans: Sequence[Floats]) -> Policy:
        policy = self.tree.uniform_policy()
        for own, plan in zip(self.sequences, plans, strict=True):
            policy[own.moves] = own.behaviour(np.maximum(plan, 0))[1:]
        return policy

    def split(self, plans: Floats) -> list[Floats]:
        """Each player's part of all their plans, joined end to end."""
        return np.split(plans, np.cumsum([len(own) for own in self.sequences])[:-1])

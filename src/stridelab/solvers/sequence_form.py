"""The sequence form of a game with perfect recall (von Stengel, 1996).

A player's *sequences* are the empty one, numbered 0, and one for each of their moves. A
*realization plan* x gives each the probability that the player makes all its moves. Plans are
the x >= 0 with Ex = (1, 0, ..., 0), and expected payoffs are linear in each player's plan.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from stridelab.solvers.amounts import Amounts
from stridelab.solvers.evaluation import reach
from stridelab.solvers.tree import Floats, Groups, Indices, Policy, Tree, sums

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class Sequences:
    """One player's sequences and information sets, numbered apart from the other players'."""

    def __init__(self, tree: Tree, player: int) -> None:
        self.moves = np.flatnonzero(tree.player_of_move == player)
        """The move that ends each sequence but the empty one."""
        sets = np.flatnonzero(tree.player_of_set == player)
        number = np.zeros(tree.first_move[-1] + 1, dtype=np.intp)
        number[self.moves] = np.arange(1, len(self))
        at_node = number[tree.last_move(player)]
        self.at_ending = at_node[tree.endings]
        self.before_set = at_node[tree.node_of_set[sets]]
        self.set_of_move = sets.searchsorted(tree.set_of_move[self.moves])

    def __len__(self) -> int:
        return len(self.moves) + 1

    @cached_property
    def constraints(self) -> "csr_array":
        """E: a row for the empty sequence, and one for each set, whose moves share its weight."""
        from scipy.sparse import csr_array

        sets = np.arange(len(self.before_set))
        rows = np.concatenate([[0], self.set_of_move + 1, sets + 1])
        columns = np.concatenate([np.arange(len(self)), self.before_set])
        signs = np.concatenate([np.ones(len(self)), -np.ones(len(sets))])
        return csr_array((signs, (rows, columns)))

    @cached_property
    def totals(self) -> Floats:
        """The right side of the `constraints`."""
        return np.append(1.0, np.zeros(len(self.before_set)))

    @cached_property
    def before_move(self) -> Indices:
        return self.before_set[self.set_of_move]

    @cached_property
    def levels(self) -> Sequence[Indices]:
        """The sequences of one move, of two moves, and so on."""
        following = Groups(np.arange(1, len(self)), self.before_move, len(self))
        levels = [np.array([0])]
        while len(longer := following.members(levels[-1])):
            levels.append(longer)
        return levels[1:]

    def plan(self, behaviour: Floats) -> Floats:
        """The realization plan of a probability for each of the player's moves."""
        plan = np.append(1.0, behaviour)
        for level in self.levels:
            plan[level] *= plan[self.before_move[level - 1]]
        return plan

    def behaviour(self, weights: Floats) -> Floats:
        """Each move's share of the `weights` of sequences at its set; even where all are zero."""
        own = np.maximum(weights[1:], 0)
        own[self._set_totals(own) == 0] = 1
        return own / self._set_totals(own)

    def uniform_plan(self) -> Floats:
        return self.plan(self.behaviour(np.ones(len(self))))

    def _set_totals(self, by_move: Floats) -> Floats:
        return sums(self.set_of_move, by_move, len(self.before_set))[self.set_of_move]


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
            policy[own.moves] = own.behaviour(plan)
        return policy

"""Approximate minimax strategies, for games too large for the linear program.

This is predictive CFR+ (Farina, Kroer and Sandholm, 2021) in the sequence form: the players update
in turn, and their plans are averaged with quadratic weights. The number of rounds depends on the
game alone, never on the clock, so the answer is the same on every machine.
"""

import numpy as np

from stridelab.solvers.sequence_form import SequenceForm, Sequences
from stridelab.solvers.tree import Floats, Policy, sums

WORK = 2_000_000_000
"""Rounds times the size of the game."""
MAX_ROUNDS = 5_000


class _Learner:
    def __init__(self, sequences: Sequences) -> None:
        self._sequences = sequences
        self._regret = np.zeros(len(sequences))
        self._behaviour = sequences.behaviour(self._regret)
        self.plan = sequences.plan(self._behaviour)
        self.weighted_plans = np.zeros(len(sequences))

    def update(self, payoffs: Floats, weight: float) -> None:
        """Learn from what each sequence would have earned at the endings that it leads to."""
        own = self._sequences
        values = payoffs.copy()
        for level in reversed(own.levels):
            expected = self._behaviour[level - 1] * values[level]
            np.add.at(values, own.before_move[level - 1], expected)
        of_set = sums(own.set_of_move, self._behaviour * values[1:], len(own.before_set))
        latest = np.append(0.0, values[1:] - of_set[own.set_of_move])
        self._regret = np.maximum(self._regret + latest, 0)
        self._behaviour = own.behaviour(self._regret + latest)
        self.plan = own.plan(self._behaviour)
        self.weighted_plans += weight * self.plan


def approximate_minimax(form: SequenceForm) -> Policy:
    matrix = form.zero_sum_matrix()
    transposed = matrix.T.tocsr()
    first, second = map(_Learner, form.sequences)
    size = matrix.nnz + 10 * sum(matrix.shape)
    for round_number in range(1, min(MAX_ROUNDS, WORK // size) + 2):
        first.update(matrix @ second.plan, round_number**2)
        second.update(-(transposed @ first.plan), round_number**2)
    return form.policy([first.weighted_plans, second.weighted_plans])

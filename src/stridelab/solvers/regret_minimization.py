"""Predictive CFR+ (Farina, Kroer and Sandholm, 2021) in the sequence form.

The players update in turn, and their plans are averaged with quadratic weights. The number of
rounds depends on the game alone, never on the clock, so every machine gives the same answer.
"""

import numpy as np

from stridelab.solvers.sequence_form import Treeplex
from stridelab.solvers.tree import Floats
from stridelab.solvers.zero_sum import ZeroSumGame
from stridelab.status import doing

WORK = 2_000_000_000
"""Rounds times the size of the game."""
MAX_ROUNDS = 5_000


class _Learner:
    def __init__(self, sequences: Treeplex) -> None:
        self._sequences = sequences
        self._regret = np.zeros(len(sequences))
        self._behaviour = sequences.even
        self.plan = sequences.plan(self._behaviour)
        self.weighted_plans = np.zeros(len(sequences))

    def update(self, payoffs: Floats, weight: float) -> None:
        """Learn from what each sequence would have earned at the endings that it leads to."""
        latest = self._sequences.advantages(payoffs, self._behaviour)
        self._regret = np.maximum(self._regret + latest, 0)
        self._behaviour = self._sequences.behaviour(np.maximum(self._regret + latest, 0))
        self.plan = self._sequences.plan(self._behaviour)
        self.weighted_plans += weight * self.plan


def approximate_plans(game: ZeroSumGame, rounds: int | None = None) -> list[Floats]:
    """Multiples of both players' average plans. By default, `WORK` decides the rounds."""
    first, second = map(_Learner, game.sequences)
    rounds = rounds or min(MAX_ROUNDS, WORK // (len(game.entries) + 10 * game.size)) + 1
    for number in range(1, rounds + 1):
        doing(f"minimizing regret: round {number:,} of {rounds:,}")
        first.update(game.against(0, second.plan), number**2)
        second.update(-game.against(1, first.plan), number**2)
    return [first.weighted_plans, second.weighted_plans]

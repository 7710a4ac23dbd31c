"""The worth of a mixed strategy to a player whose rival knows it.

Chance deals each side a hand, the player makes one move, and the rival may answer once. The
payoffs are opposed. With x the probability of each of the player's moves, an ending pays in
proportion to one entry of x, so the player's payoff is

    x'u + the sum over the rival's information sets of the least x'v among that set's moves,

where u holds the endings that the rival has no say in, and v those that follow one of its moves.
"""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from stridelab.solvers.evaluation import reach
from stridelab.solvers.tree import Floats, Tree


class AnnouncedStrategies:
    """The player is the first of the tree's two. All its hands have equally many options."""

    def __init__(self, tree: Tree) -> None:
        self.sets = np.flatnonzero(tree.player_of_set == 0).tolist()
        """The player's information sets: one for each hand."""
        self.options = [tree.sets[number].actions for number in self.sets]
        moves, endings = tree.first_move[-1], tree.endings
        paid = np.zeros((moves, moves + 1))
        expected = reach(tree, np.ones(moves))[endings] * tree.payoffs[endings, 0]
        np.add.at(paid, (tree.last_move(0)[endings], tree.last_move(1)[endings]), expected)
        paid = paid[tree.player_of_move == 0]
        self._unanswered = paid[:, -1]
        rival_sets = np.flatnonzero(tree.player_of_set == 1).tolist()
        self._answered = [paid[:, tree.moves(number)] for number in rival_sets]

    def best(self, announced: Sequence[Sequence[float]]) -> Floats:
        """[hand, option]: the best strategy that begins with the mixes `announced`."""
        from scipy.optimize import linprog

        hands, size, answers = len(self.sets), len(self._unanswered), len(self._answered)
        # After x come the values of the rival's sets, none above what any of its moves gives.
        ceilings = [
            np.append(-column, np.arange(answers) == number)
            for number, columns in enumerate(self._answered)
            for column in columns.T
        ]
        totals = np.kron(np.eye(hands), np.ones(size // hands))
        fixed = [(share, share) for mix in announced for share in mix]
        found = linprog(
            -np.append(self._unanswered, np.ones(answers)),
            A_ub=ceilings,
            b_ub=np.zeros(len(ceilings)),
            A_eq=np.pad(totals, ((0, 0), (0, answers))),
            b_eq=np.ones(hands),
            bounds=[*fixed, *[(0, 1)] * (size - len(fixed)), *[(None, None)] * answers],
        )
        assert found.x is not None, found.message
        return np.reshape(found.x[:size], (hands, -1))

    def value(self, strategy: Floats) -> float:
        """What the player expects when the rival answers `strategy` as well as it can."""
        x = strategy.ravel()
        return float(x @ self._unanswered + sum((x @ each).min() for each in self._answered))

    def guarantee(self, announced: Sequence[Sequence[float]]) -> float:
        """The most that the player can still expect, once it has announced these mixes."""
        return self.value(self.best(announced))

    def pure_values(self) -> Floats:
        """The value of every strategy that never mixes."""

        def summed_over_hands(column: Floats) -> Floats:
            return reduce(np.add.outer, column.reshape(len(self.sets), -1)).ravel()

        answered = (reduce(np.minimum, map(summed_over_hands, each.T)) for each in self._answered)
        return sum(answered, summed_over_hands(self._unanswered))

"""A Dirichlet posterior over the other players' policy, from the stages that a seat has played.

The prior at each information set lies between the equilibrium and an even mix. The seat knows only
what it saw, so a stage counts as the expected number of times that each move was made in it (one
step of expectation maximization). Sets that differ only in the numbers of their state, such as the
round, are of one *kind*, and each takes what its kind has shown as its prior.
"""

from collections.abc import Collection, Hashable, Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from stridelab.games.extensive.benchmark import benchmark_for
from stridelab.games.extensive.courses import Course
from stridelab.solvers.evaluation import reach
from stridelab.solvers.extensive_form import ExtensiveForm
from stridelab.solvers.tree import NONE, Indices, Policy, Tree, sums

EQUILIBRIUM_SHARE = 0.5
"""The weight of the equilibrium in the prior."""
KIND_PRIOR = 2.0
"""How many observations the prior is worth."""
SET_PRIOR = 4.0
"""How many observations at one set it takes to outweigh those of its kind."""


class Posterior:
    def __init__(self, description: ExtensiveForm, counts: Mapping[str, float]) -> None:
        assert isinstance(description.model, Tree)
        self._tree = tree = description.model
        self._kind_of_move = _kinds_of_move(description)
        self._prior = tree.uniform_policy()
        if not benchmark_for(description, {}).fault:
            self._prior += EQUILIBRIUM_SHARE * (description.equilibrium.policy - self._prior)
        self.counts = np.zeros(len(self._prior))
        """[move]: how often it is thought to have been made."""
        self.counts[list(map(int, counts))] = list(counts.values())

    def to_keep(self) -> dict[str, Any]:
        return {str(move): round(self.counts[move], 6) for move in self.counts.nonzero()[0]}

    def observe(self, courses: Collection[Course]) -> None:
        """Take in that play took one of `courses`."""
        if not any(courses):
            return
        tree, reached = self._tree, reach(self._tree, self.mean())
        likelihoods = {course: reached[list(course)].prod() for course in courses}
        total = sum(likelihoods.values()) or 1.0
        for course, likelihood in likelihoods.items():
            for ending in course:
                moves = tree.move_into[tree.path_to(ending)]
                np.add.at(self.counts, moves[moves != NONE], likelihood / total)

    def mean(self) -> Policy:
        of_kind = self._kind_counts() + KIND_PRIOR * self._prior
        weights = self.counts + SET_PRIOR * of_kind / self._tree.total_by_set(of_kind)
        policy: Policy = weights / self._tree.total_by_set(weights)
        return policy

    def with_guesses(self, rng: np.random.Generator) -> Policy:
        """The mean, but a random draw at each kind that is nearly unknown (Thompson 1933).

        A best response to the mean alone might never try the move that leads there.
        """
        kinds, tree = self._kind_of_move, self._tree
        lots = rng.exponential(size=kinds.max() + 1)[kinds] / self._prior
        drawn = lots == np.minimum.reduceat(lots, tree.first_move[:-1])[tree.set_of_move]
        is_unknown = tree.total_by_set(self._kind_counts()) < 1
        return np.where(is_unknown, drawn / tree.total_by_set(1.0 * drawn), self.mean())

    def _kind_counts(self) -> Policy:
        """[move]: the count of the like moves at the other sets of its kind, and at its own."""
        kinds = self._kind_of_move
        return sums(kinds, self.counts, kinds.max() + 1)[kinds]


@lru_cache(maxsize=8)
def _kinds_of_move(description: ExtensiveForm) -> Indices:
    tree, numbers = description.model, dict[Hashable, int]()
    assert isinstance(tree, Tree)
    kinds = []
    for number, found in enumerate(tree.sets):
        # An imported game may have sets that are alike in all but their number.
        context: Hashable = number
        if description.step_at is not None and description.states:
            state = description.states[tree.stage_of_set[number]]
            fields = state.items() if isinstance(state, dict) else [("state", state)]
            context = repr([pair for pair in fields if type(pair[1]) is not int])
        kind = (context, found)
        kinds += [numbers.setdefault((kind, action), len(numbers)) for action in found.actions]
    return np.array(kinds, dtype=np.intp)

"""What a player has seen on the way to each node of a stage."""

from collections.abc import Sequence

import numpy as np

from stridelab.solvers.extensive_form import Step
from stridelab.solvers.tree import Indices, Mask, Tree


class Histories:
    """Numbers the lists of observations. The empty one is 0."""

    def __init__(self, tree: Tree, steps: Sequence[Step], step_at: Indices) -> None:
        self._tree, self._steps, self._step_at = tree, steps, step_at
        self._numbers: dict[tuple[int, str], int] = {}

    def of(self, is_seen: Mask, *, at_endings: bool) -> Indices:
        """[node], for one who sees the marked steps."""
        tree, numbers = self._tree, self._numbers
        history, width = np.zeros(len(tree), dtype=np.intp), int(tree.child_count.max())
        for level in tree.levels[1:]:
            level = level if at_endings else level[tree.child_count[level] > 0]
            history[level] = history[tree.parent[level]]
            nodes = level[is_seen[self._step_at[tree.parent[level]]]]
            events = self._step_at[tree.parent[nodes]] * np.intp(width) + tree.branch[nodes]
            events, event = np.unique(events, return_inverse=True)
            told = [self._steps[n // width].observation(n % width) for n in events.tolist()]
            keys, which = np.unique(history[nodes] * len(told) + event, return_inverse=True)
            pairs = zip(*(each.tolist() for each in np.divmod(keys, len(told) or 1)), strict=True)
            found = [numbers.setdefault((before, told[n]), len(numbers) + 1) for before, n in pairs]
            history[nodes] = np.array(found, dtype=np.intp)[which]
        return history

    def in_words(self) -> list[tuple[str, ...]]:
        """By number, all that have been met."""
        seen: list[tuple[str, ...]] = [()]
        for before, observation in self._numbers:
            seen.append((*seen[before], observation))
        return seen

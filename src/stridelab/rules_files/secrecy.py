"""Finds a hidden draw or choice that the state of `again` would make known.

Every player knows the state. So if two endings of a stage look the same to a player and lead to
different states, that player learns something that `seen_by` hid. The one exception is a round of
simultaneous moves, which are hidden only until all are made. A move that one player stores away in
the state, and that nothing in its round answers to, is no such move.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import compress, islice
from typing import Any, NamedTuple

import numpy as np

from stridelab.rules_files.histories import Histories
from stridelab.solvers.extensive_form import Step
from stridelab.solvers.stage_graph import stages_leading_to
from stridelab.solvers.tree import NONE, Indices, Mask, Tree

MAX_STEPS_TRACED = 5


class Leak(NamedTuple):
    node: int
    """Where the hidden step is taken."""
    player: int
    """Who would learn of it."""
    is_excused: bool
    """Whether it is one of a round's simultaneous moves, which only the state shows."""


class Secrets:
    def __init__(
        self,
        tree: Tree,
        steps: Sequence[Step],
        step_at: Indices,
        states: Sequence[Any],
        line_of: Callable[[int], int | None],
    ) -> None:
        self._tree, self._steps, self._step_at, self._line_of = tree, steps, step_at, line_of
        self._states = states

    def leaks(self) -> Iterator[Leak]:
        hides = len(self._tree.links) and any(step.seen_by is not None for step in self._steps)
        for player in self._tree.choosers if hides else ():
            name = self._tree.players[player]
            is_seen = np.array([step.is_seen_by(name) for step in self._steps])
            is_own = np.array([step.player == name for step in self._steps])
            while not is_seen.all() and (found := self._told_apart(player, is_seen)):
                node, ending = found
                hidden = self._steps[self._step_at[node]]
                is_same = np.array([_choice(step) == _choice(hidden) for step in self._steps])
                if not self._is_repeated(node, ending, player):
                    yield Leak(node, player, is_excused=False)
                elif not self._is_felt(is_same, is_own, player):
                    yield Leak(node, player, self._is_mutual(hidden.player or "", is_own))
                is_seen |= is_same

    def _told_apart(self, player: int, is_seen: Mask) -> tuple[int, int] | None:
        """The first step that only the next state shows the player, and an ending after it."""
        tree = self._tree
        has_choice = (tree.player_of_set == player) & (np.diff(tree.first_move) > 1)
        matters = stages_leading_to(tree, tree.stage_of_set[has_choice])
        links = tree.links[matters[tree.next_stage[tree.links]] & (tree.discount[tree.links] > 0)]
        pairs = self._look_alike(links, is_seen)
        for pair in pairs[np.diff(tree.next_stage[pairs])[:, 0] != 0][:1].tolist():
            one, other = map(tree.path_to, pair)
            return max(set(one) & set(other)), other[-1]
        return None

    def _look_alike(self, endings: Indices, is_seen: Mask) -> Indices:
        """Pairs of neighbours among the `endings` that the seen steps do not tell apart."""
        tree = self._tree
        seen = Histories(tree, self._steps, self._step_at).of(is_seen, at_endings=True)[endings]
        history = tree.stage_of[endings] * len(tree) + seen
        order = np.argsort(history, kind="stable")
        chain = np.column_stack([endings[order[:-1]], endings[order[1:]]])
        return chain.compress(np.diff(history[order]) == 0, axis=0)

    def _is_repeated(self, node: int, ending: int, player: int) -> bool:
        """Whether it is a choice that is made anew each round, in which `player` chooses too."""
        tree = self._tree
        if tree.set_at[node] == NONE:
            return False
        owner = np.append(tree.player_of_set, NONE)[tree.set_at]
        if player not in owner[tree.path_to(ending)]:
            return False
        following = tree.stage_of == tree.next_stage[ending]
        later = np.flatnonzero(following & (owner == owner[node]))
        _, distinct = np.unique(self._step_at[later], return_index=True)
        hidden = (
            n for n in later[distinct].tolist() if self._steps[self._step_at[n]].seen_by is not None
        )
        return self._line_of(node) in map(self._line_of, islice(hidden, MAX_STEPS_TRACED))

    def _is_felt(self, is_move: Mask, is_own: Mask, player: int) -> bool:
        """Whether a hidden move has an outcome for the player in its own round.

        That is a payoff on the way to the next state, or a part of the state, such as the score,
        that their own move changes too.
        """
        tree = self._tree
        by_move, by_own = (self._look_alike(tree.links, ~steps) for steps in (is_move, is_own))
        if np.diff(tree.payoffs[by_move, player]).any():
            return True
        return bool(self._parts_changed(by_own) & self._parts_changed(by_move))

    def _is_mutual(self, mover: str, is_own: Mask) -> bool:
        """Whether the player's own move is hidden from `mover`, and decides what follows too."""
        if all(step.is_seen_by(mover) for step in compress(self._steps, is_own)):
            return False
        pairs = self._look_alike(self._tree.endings, ~is_own)
        return bool(np.diff(self._tree.next_stage[pairs]).any())

    def _parts_changed(self, pairs: Indices) -> set[object]:
        """The places or keys at which the next states of some pair of endings differ."""
        changed: set[object] = set()
        for stages in set(map(tuple, self._tree.next_stage[pairs].tolist())):
            one, other = (_parts(self._states[stage]) for stage in stages)
            changed |= {key for key in one.keys() | other.keys() if one.get(key) != other.get(key)}
        return changed


def _parts(state: Any) -> dict[Any, Any]:
    if isinstance(state, dict):
        return state
    return dict(enumerate(state if isinstance(state, list) else [state]))


def _choice(step: Step) -> tuple[str | None, str]:
    """Equal for one player's choice in every round, although its options or its number change."""
    return step.player, re.sub(r"\d+", "", step.name)

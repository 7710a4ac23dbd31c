"""What each player has seen, and any hidden step that the state of `again` would make known.

Every player knows the state. So if two endings of a stage look the same to a player and lead to
different states, that player learns something that `seen_by` hid. The one exception is a round of
simultaneous moves, which are hidden only until all are made. A move that one player stores away in
the state, and that nothing in its round answers to, is no such move.
"""

import re
from collections.abc import Callable, Sequence
from itertools import compress, islice
from typing import Any

import numpy as np

from stridelab.errors import shorten, warn
from stridelab.rules_files.session import RulesError
from stridelab.solvers.extensive_form import ExtensiveForm, Step
from stridelab.solvers.stage_graph import stages_leading_to
from stridelab.solvers.tree import NONE, Indices, Mask, Tree

MAX_STEPS_TRACED = 5


class Histories:
    """Numbers what players have seen on the way to the nodes of a stage. Nothing at all is 0."""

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


class Secrets:
    def __init__(self, form: ExtensiveForm, line_of: Callable[[int], int | None]) -> None:
        assert form.step_at is not None
        self._tree, self._steps, self._step_at = form.tree, form.steps, form.step_at
        self._states, self._line_of = form.states, line_of

    def check(self) -> None:
        """Refuse a leak, or give a note if it is one of a round's simultaneous moves."""
        hides = len(self._tree.links) and any(step.seen_by is not None for step in self._steps)
        for player in self._tree.choosers if hides else ():
            name = self._tree.players[player]
            is_seen = np.array([step.is_seen_by(name) for step in self._steps])
            is_own = np.array([step.player == name for step in self._steps])
            while not is_seen.all() and (found := self._told_apart(player, is_seen)):
                node, ending = found
                hidden = self._steps[self._step_at[node]]
                is_same = np.array([_choice(step) == _choice(hidden) for step in self._steps])
                problem = _made_public(hidden, name)
                if not self._is_repeated(node, ending, player):
                    raise RulesError(problem, self._line_of(node))
                if not self._is_felt(is_same, is_own, player):
                    if not self._is_mutual(hidden.player or "", is_own):
                        raise RulesError(problem, self._line_of(node))
                    warn(f"simultaneous moves are taken to be shown after each round: {problem}")
                is_seen |= is_same

    def _told_apart(self, player: int, is_seen: Mask) -> tuple[int, int] | None:
        """The first step that only the next state shows the player, and an ending after it."""
        tree = self._tree
        has_choice = (tree.player_of_set == player) & tree.has_choice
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


def _made_public(step: Step, player: str) -> str:
    what = f"{step.player}'s choice" if step.player else "the draw"
    return (
        f"{what} {offer(step)} is hidden from {player}, but it decides the state that is given to "
        f"again, which every player knows. If {player} does learn it by then, say so with "
        "reveal(...) before again. To keep it secret, play the rounds in a loop in place of again"
    )


def offer(step: Step) -> str:
    return f"{f'{step.name} ' if step.name else ''}[{shorten(', '.join(step.labels), 100)}]"

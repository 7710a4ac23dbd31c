"""The histories of play that fit what is known of it.

What is known may be two views of one seat, a caller's own record of the moves, or a position
without the draws that a seat does not see.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from stridelab.core.spaces import OneOf
from stridelab.errors import DecisionError, InputError, located, shorten, unknown_name
from stridelab.games.extensive.play import Position, SymmetricPlay, TreePlay, play_of
from stridelab.games.extensive.view import ExtensiveView
from stridelab.solvers.extensive_form import ExtensiveForm, as_action
from stridelab.solvers.tree import NONE, Tree

MAX_POSITIONS = 20_000
"""A search of more positions is given up."""

History: TypeAlias = tuple[int, ...]
"""The ending of each stage that was finished. Each stands for the whole path to it."""


class _Partial(NamedTuple):
    position: Position
    history: History
    step: int
    """How many decisions the seat has made."""


def histories_between(before: ExtensiveView | None, view: ExtensiveView) -> set[History]:
    """The histories since `before` that fit all that the seat saw, or none if the search gives up.

    `before` is an earlier decision, or None for the start. A `view` in which the seat has nothing
    to decide is taken to be of the game's end.
    """
    search = _Search(view)
    waiting, found = search.starts(before), set[History]()
    for _ in range(MAX_POSITIONS):
        if not waiting:
            return found
        partial = waiting.pop()
        if search.fits(partial):
            is_over = view.information_set is None
            found.add((*partial.history, partial.position.node) if is_over else partial.history)
        waiting += filter(search.may_fit, search.following(partial))
    return set()


class _Search:
    def __init__(self, view: ExtensiveView) -> None:
        form = view.source.form()
        self.view, self.tree = view, form.tree
        self.play = TreePlay(form, self.tree)
        self.player = self.tree.players.index(view.seat)
        self.sees_in_order = form.step_at is not None
        """Whether what the seat has seen only grows. In an imported game it is replaced."""

    def starts(self, before: ExtensiveView | None) -> list[_Partial]:
        first = Position.first(len(self.tree.players))
        if before is None:
            return [_Partial(first, (), 0)]
        # Only this seat's observations are compared, so the others may have the same ones.
        seen, earlier = ((each,) * len(first.seen) for each in (before.seen, before.earlier))
        nodes = (self.tree.set_at == before.information_set).nonzero()[0].tolist()
        known = replace(first, seen=seen, earlier=earlier, stage=int(self.tree.stage_of[nodes[0]]))
        return [_Partial(replace(known, node=node), (), before.step) for node in nodes]

    def following(self, partial: _Partial) -> Iterator[_Partial]:
        (position, history, step), tree = partial, self.tree
        if tree.next_stage[position.node] != NONE:
            yield _Partial(self.play.onward(position), (*history, position.node), step)
        if found := self.play.next_in_tree(position):
            step += found.player == self.player
        if step <= self.view.step:
            for branch in range(tree.child_count[position.node]):
                yield _Partial(self.play.down(position, branch), history, step)

    def may_fit(self, partial: _Partial) -> bool:
        view, position = self.view, partial.position
        if position.is_over:
            return False
        if not self.sees_in_order:
            return True
        so_far = position.earlier[self.player] + position.seen[self.player]
        return (view.earlier + view.seen)[: len(so_far)] == so_far

    def fits(self, partial: _Partial) -> bool:
        view, tree, position = self.view, self.tree, partial.position
        if partial.step != view.step or position.earlier[self.player] != view.earlier:
            return False
        if view.information_set is not None:
            return bool(tree.set_at[position.node] == view.information_set)
        return (
            not tree.child_count[position.node]
            and position.seen[self.player] == view.seen
            and tree.stages[position.stage] == view.state_name
        )


_Candidate = tuple[Position, dict[str, int]]
"""A position, and how many draws of each name led to it."""


def recall(form: ExtensiveForm, history: Sequence[object], facts: Mapping[str, Any]) -> Position:
    """One position that fits, with the others as its `alternatives`.

    `history` has the players' choices in order, and the fact `chance` the outcomes of each named
    draw in order. None stands for one that the caller did not see. `state` is where to start.
    """
    for fact in facts.keys() - {"chance", "state"}:
        raise InputError(unknown_name("fact", fact, ["chance", "state"]))
    play = play_of(form)
    if isinstance(play, SymmetricPlay):
        if history or facts:
            raise InputError("all players choose at once, so there is no history to give")
        return play.at(0)
    start = play.at_stage(_stage_of(form, facts["state"]) if "state" in facts else 0)
    record = _Record(play, facts.get("chance", {}))
    candidates = record.settled([(start, {})])
    for index, entry in enumerate(history):
        with located(f"history[{index}]"):
            candidates = record.settled(_after_choice(play, candidates, entry))
    first, *others = record.complete(candidates)
    return replace(first, alternatives=tuple(others))


def _stage_of(form: ExtensiveForm, state: object) -> int:
    wanted = list(state) if isinstance(state, tuple) else state
    for stage, name in enumerate(form.tree.stages):
        if name and wanted in (name, *form.states[stage : stage + 1]):
            return stage
    raise InputError(f"state: play never reaches {shorten(repr(state))}")


def _after_choice(play: TreePlay, candidates: list[_Candidate], entry: object) -> list[_Candidate]:
    named = entry if isinstance(entry, Mapping) else {"action": entry}
    if "action" not in named:
        raise InputError("expected an action, or {action, seat}")
    following, fault = [], "the game was already over"
    for position, counts in candidates:
        if found := play.next_in_tree(position):
            player = found.player
            try:
                if named.get("seat") not in (None, play.tree.players[player]):
                    raise InputError(f"it was the turn of {play.tree.players[player]}")
                branches = _branches(found.actions, named["action"])
            except InputError as error:
                fault = str(error)
            else:
                following += [(play.moved(position, {player: b}), counts) for b in branches]
    if not following:
        raise InputError(fault)
    return following


class _Record:
    def __init__(self, play: TreePlay, outcomes: object) -> None:
        if not isinstance(outcomes, Mapping):
            raise InputError("chance must map the name of each draw to the list of its outcomes")
        names = dict.fromkeys(draw.title for draw in play.tree.draws)
        for name in outcomes.keys() - names.keys():
            raise InputError(f"chance: {unknown_name('draw', name, names)}")
        self._play = play
        self._outcomes = {k: v if isinstance(v, list) else [v] for k, v in outcomes.items()}
        self._fault = ""

    def settled(self, candidates: list[_Candidate]) -> list[_Candidate]:
        """Wherever chance may lead from `candidates`, up to the next choice or the end."""
        settled: list[_Candidate] = []
        for _ in range(MAX_POSITIONS):
            if not candidates:
                if not settled:
                    raise InputError(self._fault)
                return settled
            position, counts = candidate = candidates.pop()
            if position.is_over or self._play.next_in_tree(position):
                settled.append(candidate)
            else:
                candidates += self._following(position, counts)
        raise InputError(
            f"the record leaves more histories open than the limit of {MAX_POSITIONS:,}. Give more "
            "outcomes in chance=, or start from a later state="
        )

    def complete(self, candidates: list[_Candidate]) -> list[Position]:
        """Those that used up the record."""
        for name, outcomes in self._outcomes.items():
            candidates = [c for c in candidates if c[1].get(name, 0) >= len(outcomes)]
            if not candidates:
                raise InputError(f"chance: {name!r} has more outcomes than this history draws")
        return [position for position, _ in candidates]

    def _following(self, position: Position, counts: dict[str, int]) -> Iterator[_Candidate]:
        tree = self._play.tree
        if (number := tree.draw_at[position.node]) == NONE:
            yield self._play.onward(position), counts
            return
        name = tree.draws[number].title
        count = counts.get(name, 0)
        outcome = next(iter(self._outcomes.get(name, [])[count:]), None)
        try:
            for branch in _branches(tree.draws[number].outcomes, outcome):
                yield self._play.down(position, branch), counts | {name: count + 1}
        except InputError as error:
            self._fault = f"chance: {name}: {error}"


def _branches(labels: Sequence[str], value: object) -> Sequence[int]:
    if value is None:
        return range(len(labels))
    try:
        return [labels.index(str(OneOf(options=tuple(map(as_action, labels))).check(value)))]
    except DecisionError as error:
        raise InputError(error.fault) from None


def hidden_draws(form: ExtensiveForm, seat: str) -> frozenset[str]:
    """The names of the draws that `seat` never sees, among those made before anyone chooses."""
    tree, step_at = form.model, form.step_at
    if step_at is None or not isinstance(tree, Tree):
        return frozenset()
    opening, nodes = set(), tree.roots[:1]
    while (tree.draw_at[nodes] != NONE).all():
        draws = [tree.draws[number] for number in np.unique(tree.draw_at[nodes]).tolist()]
        if len({draw.name for draw in draws}) == 1 and all(draw.outcomes[1:] for draw in draws):
            opening.add(draws[0].title)
        nodes = tree.children_of_all(nodes)
    seen = {s.name or "chance" for s in form.steps if not s.player and s.is_seen_by(seat)}
    return frozenset(opening - seen)


def hints_at_hidden_draws(form: ExtensiveForm, position: Position, seat: str) -> bool:
    """Whether other outcomes of the hidden draws could have changed which steps were taken.

    A survey's odds depend on whether there is oil, so its result rightly differs with the secret.
    """
    tree, step_at = form.model, form.step_at
    if step_at is None or not isinstance(tree, Tree):
        return False
    if position.stages_played:
        return True
    hidden, alike = hidden_draws(form, seat), tree.roots[[position.stage]]
    for node, branch in tree.route_to(position.node):
        draws = set(tree.draw_at[alike].tolist())
        if NONE not in draws and {tree.draws[d].title for d in draws} <= hidden:
            alike = tree.children_of_all(alike)
        elif (step_at[alike] != step_at[node]).any():
            return True
        else:
            alike = tree.children_of_all(alike).reshape(len(alike), -1)[:, branch]
    return bool((step_at[alike] != step_at[position.node]).any())

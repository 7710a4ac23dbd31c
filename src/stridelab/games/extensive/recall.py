"""The positions that fit a caller's own record of a described game."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from stridelab.core.spaces import OneOf
from stridelab.errors import DecisionError, InputError, located, shorten, unknown_name
from stridelab.games.extensive.play import Position, SymmetricPlay, TreePlay, play_of
from stridelab.solvers.extensive_form import ExtensiveForm, as_action
from stridelab.solvers.tree import NONE

MAX_POSITIONS = 20_000

_Candidate = tuple[Position, dict[str, int]]
"""A position, and how many draws of each name led to it."""


def recall(
    description: ExtensiveForm, history: Sequence[object], facts: Mapping[str, Any]
) -> Position:
    """One position that fits, with the others as its `alternatives`.

    `history` has the players' choices in order, and the fact `chance` the outcomes of each named
    draw in order. None stands for one that the caller did not see. `state` is where to start.
    """
    for fact in facts.keys() - {"chance", "state"}:
        raise InputError(unknown_name("fact", fact, ["chance", "state"]))
    play = play_of(description)
    start = Position.first(len(description.model.players))
    if isinstance(play, SymmetricPlay):
        if history or facts:
            raise InputError("all players choose at once, so there is no history to give")
        return start
    if "state" in facts:
        stage = _stage_of(description, play, facts["state"])
        start = replace(start, stage=stage, node=int(play.tree.roots[stage]))
    record = _Record(play, facts.get("chance", {}))
    candidates = record.settled([(start, {})])
    for index, entry in enumerate(history):
        with located(f"history[{index}]"):
            candidates = record.settled(_after_choice(play, candidates, entry))
    first, *others = record.complete(candidates)
    return replace(first, alternatives=tuple(others))


def _stage_of(description: ExtensiveForm, play: TreePlay, state: object) -> int:
    wanted = list(state) if isinstance(state, tuple) else state
    for stage, name in enumerate(play.tree.stages):
        if name and wanted in (name, *description.states[stage : stage + 1]):
            return stage
    raise InputError(f"state: play never reaches {shorten(repr(state))}")


def _after_choice(play: TreePlay, candidates: list[_Candidate], entry: object) -> list[_Candidate]:
    named = entry if isinstance(entry, Mapping) else {"action": entry}
    if "action" not in named:
        raise InputError("expected an action, or {action, seat}")
    following, fault = [], "the game was already over"
    for position, counts in candidates:
        for player, (_, found) in play.due(position).items():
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
            if position.is_over or self._play.due(position):
                settled.append(candidate)
            else:
                candidates += self._following(position, counts)
        raise InputError(
            f"the record leaves more courses open than the limit of {MAX_POSITIONS:,}. Give more "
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

"""Play through a game in extensive form, one position after another."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any

import numpy as np

from stridelab.core.chance import Chance
from stridelab.solvers.extensive_form import ExtensiveForm, Step
from stridelab.solvers.symmetric import SymmetricGame
from stridelab.solvers.tree import NONE, InformationSet, Tree

STAGES_BEFORE_THINNING = 1_000
THINNED_SURVIVAL = 0.99

Observations = tuple[str, ...]
Due = Mapping[int, tuple[int, InformationSet]]
"""For each player who is to move, the number of their information set, and the set."""


@dataclass(frozen=True)
class Position:
    """The tuples have one entry for each player."""

    earned: tuple[float, ...]
    sets_met: tuple[tuple[int, ...], ...]
    """The information set of each decision so far."""
    seen: tuple[Observations, ...]
    earlier: tuple[Observations, ...]
    node: int = 0
    stage: int = 0
    stages_played: int = 0
    weight: float = 1.0
    """What a payoff now adds to the total."""
    draws: tuple[str, ...] = ()
    """The names of this stage's draws so far."""
    is_over: bool = False
    profile: tuple[int, ...] = ()
    """The number of each player's option, once many like players have chosen."""
    alternatives: tuple[Any, ...] = ()
    """Other positions that a caller's record fits equally well."""

    @classmethod
    def first(cls, players: int) -> "Position":
        return cls((0.0,) * players, ((),) * players, ((),) * players, ((),) * players)


class TreePlay:
    """Where states recur, a discount is played as the chance that the game goes on.

    So every trial ends, and its undiscounted total has the discounted payoff as its mean. Play
    that outlasts `STAGES_BEFORE_THINNING` is stopped more often, and later payoffs are weighted up
    to keep that mean.
    """

    def __init__(self, form: ExtensiveForm, tree: Tree) -> None:
        self.form = form
        self.tree = tree
        self._due: dict[int, Due] = {}

    def due(self, position: Position) -> Due:
        """A tree lists choices in turn. Those that no earlier one can affect are made at once."""
        if position.node not in self._due:
            self._due[position.node] = self._due_at(position.node)
        return self._due[position.node]

    def next_in_tree(self, position: Position) -> InformationSet | None:
        """That of the first player who is due."""
        number = int(self.tree.set_at[position.node])
        return None if number == NONE else self.tree.sets[number]

    def _due_at(self, node: int) -> Due:
        tree, nodes = self.tree, np.array([node])
        due: dict[int, tuple[int, InformationSet]] = {}
        while (number := int(tree.set_at[nodes[0]])) != NONE:
            found = tree.sets[number]
            if found.player in due or (tree.set_at[nodes] != number).any():
                break
            due[found.player] = number, found
            if len(found.actions) == 1:
                break  # The next player may be meant to see even a choice that was forced.
            nodes = tree.children_of_all(nodes)
        return due

    def at_stage(self, stage: int) -> Position:
        """The position of a game that starts in that stage."""
        first = Position.first(len(self.tree.players))
        return replace(first, node=int(self.tree.roots[stage]), stage=stage)

    def at(self, information_set: int) -> Position:
        """A position in that set, as if the game had started in its stage."""
        tree = self.tree
        position = self.at_stage(int(tree.stage_of_set[information_set]))
        for _, branch in tree.route_to(int(tree.node_of_set[information_set])):
            if found := self.next_in_tree(position):
                position = self.moved(position, {found.player: branch})
            else:
                position = self.down(position, branch)
        return position

    def moved(self, position: Position, branches: Mapping[int, int]) -> Position:
        """After the choices of the players who are due, or of the first few, in their order."""
        for player, branch in branches.items():
            sets_met = list(position.sets_met)
            sets_met[player] += (int(self.tree.set_at[position.node]),)
            position = self.down(replace(position, sets_met=tuple(sets_met)), branch)
        return position

    def settled(self, position: Position, chance: Chance) -> Position:
        """The next position at which a player moves, or the end."""
        while not position.is_over and not self.next_in_tree(position):
            if (draw := self.tree.draw_at[position.node]) == NONE:
                luck = _uniform(chance, "going on", position) if self.form.recurs else 0
                position = self.onward(position, luck)
                continue
            probabilities, name = self.tree.draws[draw].probabilities, self.tree.draws[draw].title
            number = _uniform(chance, name, position) if probabilities[1:] else 0
            branch = sum(number >= total for total in accumulate(probabilities[:-1]))
            position = self.down(position, branch)
        return position

    def down(self, position: Position, branch: int) -> Position:
        node, draws = position.node, position.draws
        if (draw := self.tree.draw_at[node]) != NONE:
            draws += (self.tree.draws[draw].title,)
        seen = tuple(self._seen_after(position, branch))
        return replace(position, node=int(self.tree.children(node)[branch]), seen=seen, draws=draws)

    def onward(self, position: Position, luck: float = 0.0) -> Position:
        """Pay an ending, and enter the next stage if there is one and `luck` is low enough."""
        tree, node = self.tree, position.node
        earned = tuple((position.earned + position.weight * tree.payoffs[node]).tolist())
        stage, discount = int(tree.next_stage[node]), float(tree.discount[node])
        survival = discount if self.form.recurs else 1.0
        if self.form.recurs and position.stages_played >= STAGES_BEFORE_THINNING:
            survival = min(survival, THINNED_SURVIVAL)
        if stage == NONE or discount == 0 or luck >= survival:
            return replace(position, earned=earned, is_over=True)
        pairs = zip(position.earlier, position.seen, strict=True)
        return replace(
            self.at_stage(stage),
            earned=earned,
            sets_met=position.sets_met,
            earlier=tuple(earlier + seen for earlier, seen in pairs),
            stages_played=position.stages_played + 1,
            weight=position.weight * discount / survival,
        )

    def _seen_after(self, position: Position, branch: int) -> Iterator[Observations]:
        step_at, found = self.form.step_at, self.next_in_tree(position)
        for player, (name, seen) in enumerate(zip(self.tree.players, position.seen, strict=True)):
            if step_at is not None:
                step = self.form.steps[step_at[position.node]]
                yield (*seen, step.observation(branch)) if step.is_seen_by(name) else seen
            elif found and found.player == player:
                yield (*found.seen, f"{name} chose {found.actions[branch]}")
            else:
                yield seen


class SymmetricPlay:
    """All players choose at once, and the game ends."""

    def __init__(self, form: ExtensiveForm, game: SymmetricGame) -> None:
        self.form, self._game = form, game
        (self._step,) = form.steps

    def due(self, position: Position) -> Due:
        players = range(0 if position.is_over else len(self._game.players))
        return {p: (0, InformationSet(p, self._game.actions, self._step.name)) for p in players}

    def at(self, information_set: int) -> Position:
        return Position.first(len(self._game.players))

    def moved(self, position: Position, branches: Mapping[int, int]) -> Position:
        profile = [branches[player] for player in range(len(self._game.players))]
        chosen = zip(self._game.players, profile, strict=True)
        return replace(
            position,
            earned=tuple(self._game.payoffs(np.array([profile]))[0].tolist()),
            sets_met=((0,),) * len(profile),
            seen=tuple((self._step._replace(player=name).observation(b),) for name, b in chosen),
            is_over=True,
            profile=tuple(profile),
        )

    def settled(self, position: Position, chance: Chance) -> Position:
        return position


def play_of(form: ExtensiveForm) -> TreePlay | SymmetricPlay:
    model = form.model
    return TreePlay(form, model) if isinstance(model, Tree) else SymmetricPlay(form, model)


def steps_taken(form: ExtensiveForm, position: Position) -> list[tuple[Step, int]]:
    """Those of the present stage with their branches. An imported game has none.

    For many like players, they are only the values that the rules show after the choices.
    """
    if form.steps_after and position.is_over:
        return [(step, 0) for step in form.steps_after(position.profile)]
    if form.step_at is None:
        return []
    return [
        (form.steps[form.step_at[n]], branch) for n, branch in form.tree.route_to(position.node)
    ]


def _uniform(chance: Chance, purpose: str, position: Position) -> float:
    """Keyed by the draw's name, so that agents who take other routes to it meet the same luck."""
    return chance.stream(purpose, position.stages_played, position.draws.count(purpose)).random()

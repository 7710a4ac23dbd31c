"""A game in extensive form, as it was read: its rules in words, its tree and who sees what."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from stridelab.errors import InputError
from stridelab.solvers.evaluation import Equilibrium, action_values, node_values, unlinked
from stridelab.solvers.normal_form import NormalForm
from stridelab.solvers.sequence_form import SequenceForm
from stridelab.solvers.solve import solve
from stridelab.solvers.stage_graph import recurs
from stridelab.solvers.symmetric import SymmetricGame, solve_symmetric
from stridelab.solvers.tree import NONE, Floats, Indices, Tree


class Step(NamedTuple):
    """A choice or a draw, with the players who see it. Many nodes may share one."""

    player: str | None
    """None for a draw. A value that is only shown is a draw with one outcome."""
    labels: tuple[str, ...]
    probabilities: tuple[float, ...]
    name: str
    seen_by: frozenset[str] | None
    """None means everyone."""

    def is_seen_by(self, player: str) -> bool:
        return self.seen_by is None or player == self.player or player in self.seen_by

    def observation(self, branch: int) -> str:
        """What those who see this step are told."""
        if self.player is None:
            return f"{self.name or 'chance'}: {self.labels[branch]}"
        return f"{self.player} chose {f'{self.name}: ' if self.name else ''}{self.labels[branch]}"


def as_action(label: str) -> str | int:
    """An option as agents are offered it: a whole number as such, and any other as text."""
    return int(label) if re.fullmatch("0|-?[1-9][0-9]{0,14}", label) else label


@dataclass(frozen=True, eq=False)
class ExtensiveForm:
    """What play needs to know of a game. Any source of a tree can make one.

    Without `steps`, players are told what they have seen only when they are to move.
    """

    words: str
    """The rules, as players are told them."""
    model: Tree | SymmetricGame
    """What the solvers work on. Many like players who move at once need no tree."""
    steps: Sequence[Step] = ()
    step_at: Indices | None = None
    """[node]: which of `steps` is taken there."""
    states: Sequence[Any] = ()
    """[stage]: its state as JSON data."""
    untold: Sequence[str] = ()
    """The parameters that were changed, although the rules do not tell players their values."""
    unsaid: str = ""
    """Anything else that players need and are not told, as a note for whoever starts a run."""
    steps_after: Callable[[tuple[int, ...]], Sequence[Step]] | None = None
    """For many like players: the values that the rules show after a profile, before any draw."""
    benchmarks: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)
    """A cache for the game's scorer, by the opponents whose policy is known."""
    _options: dict[str, list[str]] = field(default_factory=dict, init=False, repr=False)

    @property
    def tree(self) -> Tree:
        """`model`, for a caller that has ruled out a game of many like players."""
        assert isinstance(self.model, Tree)
        return self.model

    @cached_property
    def equilibrium(self) -> Equilibrium:
        model = self.model
        return solve(model) if isinstance(model, Tree) else solve_symmetric(model)

    @cached_property
    def mixes(self) -> bool:
        """Whether being unpredictable can pay, which takes rivals and something hidden."""
        model = self.model
        if not isinstance(model, Tree):
            return True
        return len(model.choosers) > 1 and not model.has_perfect_information

    @property
    def has_stages(self) -> bool:
        return isinstance(self.model, Tree) and len(self.model.links) > 0

    @cached_property
    def recurs(self) -> bool:
        return isinstance(self.model, Tree) and recurs(self.model)

    @cached_property
    def pays_on_the_way(self) -> bool:
        """Whether anyone is paid before the game's end."""
        return isinstance(self.model, Tree) and bool(self.model.payoffs[self.model.links].any())

    @cached_property
    def has_chance(self) -> bool:
        return isinstance(self.model, Tree) and any(draw.outcomes[1:] for draw in self.model.draws)

    @cached_property
    def is_simultaneous(self) -> bool:
        """Whether every player makes one choice knowing nothing, and any draw comes after them."""
        model = self.model
        if not isinstance(model, Tree):
            return True
        players, levels = len(model.players), model.levels
        if len(model.links) or len(model.sets) != players or len(levels) <= players:
            return False
        numbers = [np.unique(model.set_at[level]) for level in levels[:players]]
        choosers = {
            model.sets[own[0]].player for own in numbers if len(own) == 1 and own[0] != NONE
        }
        return len(choosers) == players

    @cached_property
    def has_two_options(self) -> bool:
        """Whether each player has the same two at all their choices, and knows no other's."""
        counts = (len(self.options_of(p)) for p in self.model.players if self.sets_of(p))
        return (self.has_stages or self.is_simultaneous) and all(count == 2 for count in counts)

    @cached_property
    def has_like_players(self) -> bool:
        """Whether all choose at once among the same options, and could change places."""
        tree = self.model
        if not isinstance(tree, Tree):
            return True
        if not self.is_simultaneous or len({found.actions for found in tree.sets}) > 1:
            return False
        game = NormalForm.of(SequenceForm(tree, tree.choosers))
        return game is not None and game.is_symmetric

    def profile_payoffs(self, profiles: Indices) -> Floats:
        """[profile, player]: the expected payoffs, in a game that `is_simultaneous`."""
        model = self.model
        if not isinstance(model, Tree):
            return model.payoffs(profiles)
        nodes = np.zeros(len(profiles), dtype=np.intp)
        for _ in model.players:
            nodes = model.child(nodes, profiles[:, model.sets[model.set_at[nodes[0]]].player])
        return self._values_at_random[nodes]

    @cached_property
    def _values_at_random(self) -> Floats:
        return node_values(self.tree, self.tree.uniform_policy())

    def options_at(self, information_set: int) -> tuple[str, ...]:
        model = self.model
        return model.sets[information_set].actions if isinstance(model, Tree) else model.actions

    def sets_of(self, player: str) -> Sequence[int]:
        """The numbers of a player's information sets. Like players all have the one set 0."""
        return self._sets_by_player[player]

    def options_of(self, player: str) -> list[str]:
        """All that a player is ever offered."""
        if player not in self._options:
            offers = dict.fromkeys(map(self.options_at, self.sets_of(player)))
            self._options[player] = list(dict.fromkeys(o for offer in offers for o in offer))
        return self._options[player]

    def greedy_branches(self, information_set: int) -> Indices | None:
        """Those that pay most at once. None where many like players have too many profiles."""
        model = self.model
        try:
            values = self._immediate_values
        except InputError:
            return None
        own = values[model.moves(information_set)] if isinstance(model, Tree) else values
        return np.flatnonzero(own >= own.max() - 4 * np.spacing(np.abs(own.max())))

    @cached_property
    def _immediate_values(self) -> Floats:
        model = self.model
        if not isinstance(model, Tree):
            return model.action_values(np.full(len(model.actions), 1 / len(model.actions)))
        return action_values(unlinked(model), model.uniform_policy())

    @cached_property
    def _sets_by_player(self) -> dict[str, list[int]]:
        model = self.model
        if not isinstance(model, Tree):
            return {player: [0] for player in model.players}
        owners = enumerate(model.players)
        return {name: np.flatnonzero(model.player_of_set == i).tolist() for i, name in owners}

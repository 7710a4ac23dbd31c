"""A game together with what the user assumes of it: fixed opponents, or an attitude to risk."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self, TypeAlias

from stridelab.errors import InputError, located, unknown_name
from stridelab.games.extensive.solution.strategy import read_choice, with_strategy
from stridelab.solvers.evaluation import Equilibrium, expected_payoffs
from stridelab.solvers.risk import solve_with_risk
from stridelab.solvers.solve import solve, solve_against
from stridelab.solvers.symmetric import SymmetricGame, solve_symmetric
from stridelab.solvers.tree import Floats, Tree
from stridelab.values import Frozen

Model: TypeAlias = Tree | SymmetricGame

OTHERS = "others"
"""Stands for all players but the first."""


class Assumptions(Frozen):
    """What a user may take as given when asking for a solution."""

    against: Mapping[str, Any] = {}
    """For some players, the strategy that they follow."""
    risk_tolerance: float | None = None
    """Of exponential utility, in units of payoff. None is neutral, and below 0 seeks risk."""


@dataclass(frozen=True, eq=False)
class Problem:
    model: Model
    assumptions: Assumptions = field(default_factory=Assumptions)
    parameters: Mapping[str, Any] = field(default_factory=dict)
    rebuild: Callable[[Mapping[str, Any]], Model] | None = None
    """Gives the model with some parameters changed."""

    def reduced(self) -> Self:
        """A symmetric game against fixed others becomes the first player's single choice."""
        game, against = self.model, self.assumptions.against
        if isinstance(game, Tree) or not against:
            return self
        if set(against) != {OTHERS}:
            raise InputError(
                f"these players are alike, so fix all but one at once: {OTHERS}=random"
            )
        with located(f"the strategy of the {OTHERS}"):
            others = read_choice(game.actions, against[OTHERS])
        return self.facing(game, others)

    def facing(self, game: SymmetricGame, others: Floats) -> Self:
        """The first player's single choice, when all the others draw from one mix."""
        shape = game.players, game.actions

        def rebuild(changes: Mapping[str, Any]) -> Tree:
            other = self.rebuild(changes) if self.rebuild else game
            if isinstance(other, Tree) or (other.players, other.actions) != shape:
                raise InputError("the game has other players or options")
            return other.one_choice(others, game.players[0])

        rest = self.assumptions.model_copy(update={"against": {}})
        return type(self)(game.one_choice(others, game.players[0]), rest, self.parameters, rebuild)

    @cached_property
    def fixed_players(self) -> dict[int, Any]:
        """Each strategy that the user gave, by its player's number."""
        players = self.model.players
        fixed: dict[int, Any] = {}
        for name, strategy in self.assumptions.against.items():
            matches = [at for at, known in enumerate(players) if known.lower() == name.lower()]
            if not matches and name == OTHERS:
                fixed = dict.fromkeys(range(1, len(players)), strategy) | fixed
                continue
            if not matches:
                raise InputError(f"against: {unknown_name('player', name, players)}")
            fixed[players.index(name) if name in players else matches[0]] = strategy
        return fixed

    def solve(self, *, lists_others: bool = True) -> Equilibrium:
        """With a risk tolerance, the values are certainty equivalents."""
        model, tolerance = self.model, self.assumptions.risk_tolerance
        if tolerance is not None:
            if len(model.players) > 1 or not isinstance(model, Tree):
                raise InputError(
                    "a risk tolerance is for games of one player. With more, write each player's "
                    "utility as their payoff"
                )
            if not self.fixed_players:
                return solve_with_risk(model, 0, tolerance)
        if not isinstance(model, Tree):
            return solve_symmetric(model)
        if not self.fixed_players:
            return solve(model, lists_others=lists_others)
        policy = model.uniform_policy()
        for player, strategy in self.fixed_players.items():
            with located(f"the strategy of {model.players[player]}"):
                policy = with_strategy(model, policy, player, strategy)
        return solve_against(model, policy, self.fixed_players)

    def expected_payoffs(self, solved: Equilibrium) -> Floats:
        if self.assumptions.risk_tolerance is None or not isinstance(self.model, Tree):
            return solved.values
        return expected_payoffs(self.model, solved.policy)

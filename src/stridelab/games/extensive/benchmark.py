"""What decisions are scored against: the best response to known opponents, or an equilibrium."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from stridelab.errors import InputError
from stridelab.solvers.evaluation import Equilibrium, expected_payoffs, shortfall
from stridelab.solvers.extensive_form import ExtensiveForm
from stridelab.solvers.solve import solve, solve_against
from stridelab.solvers.tree import Mask, Policy, Tree

RANDOM = "random"
RECIPROCATORS = ("tit-for-tat", "grim", "win-stay-lose-shift")
KNOWN = (RANDOM, *RECIPROCATORS)
"""The agents whose policy is known."""


@dataclass(frozen=True, eq=False)
class Benchmark:
    """The game's solution when the `known` players follow their fixed policies."""

    form: ExtensiveForm
    known: Mapping[str, str]

    @property
    def name(self) -> str:
        if self.known:
            return f"best response to {' and '.join(dict.fromkeys(self.known.values()))}"
        return "optimum" if self.solution.concept == "optimal" else "reported equilibrium"

    @cached_property
    def tree(self) -> Tree:
        """Many like players are each reduced to one choice, paid as against the others' mix."""
        model = self.form.model
        if isinstance(model, Tree):
            return model
        uniform = np.full(len(model.actions), 1 / len(model.actions))
        mix = uniform if self.known else self.form.equilibrium.policy
        return model.one_choice(mix, "you")

    @cached_property
    def is_free(self) -> Mask:
        """[set]: whether its player is left to reason."""
        fixed = [index for index, name in enumerate(self.tree.players) if name in self.known]
        return ~np.isin(self.tree.player_of_set, fixed)

    @cached_property
    def known_policy(self) -> Policy:
        """The known players' policies, and an even mix for the others."""
        tree = self.tree
        policy = tree.uniform_policy()
        for number in np.flatnonzero(~self.is_free).tolist():
            player, options = tree.players[tree.sets[number].player], tree.sets[number].actions
            if self.known[player] != RANDOM:
                states = self.form.states
                state = states[tree.stage_of_set[number]] if states else None
                branch = reciprocated(self.known[player], player, state, options)
                policy[tree.moves(number)] = np.arange(2) == branch
        return policy

    @cached_property
    def solution(self) -> Equilibrium:
        if not self.known:
            return self.form.equilibrium
        if not self.is_whole:
            return solve(self.tree)
        fixed = [self.tree.players.index(name) for name in self.known]
        return solve_against(self.tree, self.known_policy, fixed)

    @property
    def is_whole(self) -> bool:
        """Whether `tree` holds every player, and not one who stands for many."""
        return self.tree is self.form.model

    def allows_for(self, player: str) -> bool:
        """Whether the solution is right for that player's own policy, or it has no choice."""
        if not self.is_whole:
            return bool(self.known)
        return player in self.known or self.tree.players.index(player) not in self.tree.choosers

    @cached_property
    def random_regrets(self) -> list[float]:
        """[player]: what it gives up by playing at random while the others follow the solution."""
        tree, policy = self.tree, self.solution.policy
        regrets = []
        for player, best in enumerate(expected_payoffs(tree, policy)):
            careless = np.where(tree.player_of_move == player, tree.uniform_policy(), policy)
            earned = expected_payoffs(tree, careless)[player]
            regrets.append(float(shortfall(earned, best, tree.largest_payoff)))
        return regrets

    @cached_property
    def fault(self) -> str | None:
        """Why there is no solution, in a game that can be played but not solved."""
        try:
            _ = self.solution
        except InputError as error:
            return str(error)
        return None


def benchmark_for(form: ExtensiveForm, opponents: Mapping[str, str]) -> Benchmark:
    """Against the `opponents` whose policy is known if that can be solved, or else against none."""
    model = form.model
    if isinstance(model, Tree):
        choosers = {model.players[player] for player in model.choosers}
        known = {seat: agent for seat, agent in opponents.items() if seat in choosers}
    else:
        all_random = list(opponents.values()) == [RANDOM] * (len(model.players) - 1)
        known = {"others": RANDOM} if all_random else {}
    key = tuple(sorted(known.items()))
    benchmark: Benchmark = form.benchmarks.setdefault(key, Benchmark(form, known))
    return benchmark_for(form, {}) if known and benchmark.fault else benchmark


def reciprocated(agent: str, player: str, state: Any, options: Sequence[str]) -> int:
    """The move of one of the `RECIPROCATORS`: 0, the first option, cooperates and 1 defects."""
    needed = {"last": dict, "defected": list} if agent == "grim" else {"last": dict}
    fits = isinstance(state, dict) and all(isinstance(state.get(k), t) for k, t in needed.items())
    if not fits or len(options) != 2:
        raise InputError(
            f"{agent} plays repeated games of two options whose state has "
            f"{' and '.join(map(repr, needed))}, such as repeated-prisoners-dilemma"
        )
    last = {name: str(choice) for name, choice in state["last"].items()}
    others_cooperated = all(choice == options[0] for name, choice in last.items() if name != player)
    if agent == "grim":
        cooperates = set(map(str, state["defected"])) <= {player}
    elif agent == "tit-for-tat":
        cooperates = others_cooperated
    else:
        cooperates = (last.get(player, options[0]) == options[0]) == others_cooperated
    return 0 if cooperates else 1

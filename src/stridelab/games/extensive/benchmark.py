"""What decisions are scored against: the best response to known opponents, or an equilibrium."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from stridelab.core import policies
from stridelab.core.policies import Lottery, OutOfReachError, Sampled, without
from stridelab.core.view import View
from stridelab.core.yardstick import Yardstick
from stridelab.errors import InputError
from stridelab.games.extensive.equilibria import (
    has_one_value,
    impartial_equilibrium,
    is_dominance_solvable,
)
from stridelab.solvers.building import simultaneous
from stridelab.solvers.evaluation import Equilibrium
from stridelab.solvers.extensive_form import ExtensiveForm
from stridelab.solvers.solve import solve, solve_against
from stridelab.solvers.symmetric import values_against
from stridelab.solvers.tree import Floats, Mask, Policy, Tree

MAX_SETS_ASKED = 50_000
"""The most information sets at which a script is asked for its move."""

Known: TypeAlias = Mapping[str, policies.Policy]
ViewAt: TypeAlias = Callable[[str, int], View]
"""A player's view at one of its information sets."""


@dataclass(frozen=True, eq=False)
class Benchmark:
    """The game's solution when the `known` players follow their policies."""

    form: ExtensiveForm
    known: Known
    view_at: ViewAt | None = None
    yardsticks: dict[Any, Yardstick] = field(default_factory=dict, repr=False)
    """A cache for the seats that are scored against it."""
    _asked: dict[str, Sequence[Lottery]] = field(default_factory=dict, repr=False)

    @property
    def name(self) -> str:
        return "optimum" if self.solution.concept == "optimal" else "equilibrium of reference"

    @cached_property
    def tree(self) -> Tree:
        """For many like players, it is one player's choice, paid as against the others' mixes."""
        model = self.form.model
        if isinstance(model, Tree):
            return model
        if not self.known:
            return model.one_choice(self.form.equilibrium.policy, "you")
        return simultaneous(("you",), [model.actions], self._against_the_crowd[0][:, None])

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
        for player in self.known if self.is_whole else ():
            own = tree.player_of_move == tree.players.index(player)
            policy[own] = self.behaviour(player)
        return policy

    @cached_property
    def solution(self) -> Equilibrium:
        tree = self.tree
        if not self.is_whole:
            return solve(tree) if self.known else self.form.equilibrium
        if not self.known:
            return impartial_equilibrium(tree, self.form.equilibrium)
        return solve_against(tree, self.known_policy, list(map(tree.players.index, self.known)))

    @property
    def is_whole(self) -> bool:
        """Whether `tree` holds every player, and not one who stands for many."""
        return isinstance(self.form.model, Tree)

    @cached_property
    def is_exact(self) -> bool:
        """False if it rests on samples, of a script's moves or of a crowd's."""
        answers = (lottery for player in self.known for lottery in self._answers(player))
        is_sampled = any(isinstance(lottery, Sampled) for lottery in answers)
        return not is_sampled and (self.is_whole or not self.known or self._against_the_crowd[1])

    @cached_property
    def has_one_value(self) -> bool:
        """Whether it is established that every equilibrium of the whole game pays the same."""
        model = self.form.model
        if not isinstance(model, Tree):
            return is_dominance_solvable(model)
        return has_one_value(model, self.form.equilibrium)

    @cached_property
    def fault(self) -> str | None:
        """Why there is no solution, in a game that can be played but not solved."""
        try:
            _ = self.solution
        except InputError as error:
            return str(error)
        except OutOfReachError:
            return "an opponent's moves do not follow from its information set alone"
        return None

    def shares_at(self, information_set: int) -> dict[str, float]:
        """The probability of each option there, in the solution."""
        shares = self.solution.policy[self.tree.moves(information_set)].tolist()
        return dict(zip(self.tree.sets[information_set].actions, shares, strict=True))

    def reference_of(self, player: str) -> "Benchmark":
        """The benchmark whose solution a known player with no script follows."""
        return answering(self.form, player, dict(self.known[player].knows), self.view_at)

    def behaviour(self, player: str) -> Floats:
        """The probability of each of a known player's moves."""
        model, policy = self.form.model, self.known[player]
        if isinstance(model, Tree):
            own = model.player_of_move == model.players.index(player)
            even = model.uniform_policy()[own]
        else:
            own = np.ones(len(model.actions), dtype=bool)
            even = own / len(own)
        if policy.error == 1:
            return np.asarray(even)
        if policy.script is None:
            meant = self.reference_of(player).solution.policy[own]
        else:
            options = map(self.form.options_at, self.form.sets_of(player))
            meant = np.concatenate(list(map(shares_of, self._answers(player), options)))
        return np.asarray((1 - policy.error) * meant + policy.error * even)

    def _answers(self, player: str) -> Sequence[Lottery]:
        """What a known player's script does at each of its information sets."""
        script, sets = self.known[player].script, self.form.sets_of(player)
        if script is None:
            return ()
        if len(sets) > MAX_SETS_ASKED or self.view_at is None:
            raise OutOfReachError
        if player not in self._asked:
            # A later stage can be reached in many ways, and these fields tell which it was.
            past = ("earlier", "earned", "step") if self.form.has_stages else ()
            self._asked[player] = [script(without(self.view_at(player, n), *past)) for n in sets]
        return self._asked[player]

    @cached_property
    def _against_the_crowd(self) -> tuple[Floats, bool]:
        model = self.form.model
        assert not isinstance(model, Tree)
        return values_against(model, tuple(sorted(tuple(self.behaviour(p)) for p in self.known)))


def shares_of(lottery: Lottery, options: Sequence[str]) -> Floats:
    """The probability of each option. A failed decision takes the first."""
    shares = np.zeros(len(options))
    for action, share in lottery.items():
        shares[0 if action is None else options.index(str(action))] += share
    return shares


def benchmark_for(
    form: ExtensiveForm, known: Known | None = None, view_at: ViewAt | None = None
) -> Benchmark:
    """The game's solution against the `known` players.

    It is the equilibrium if they all play that, or if any of many like rivals is unknown.
    """
    model, known = form.model, known or {}
    if isinstance(model, Tree):
        known = {
            seat: p for seat, p in known.items() if model.players.index(seat) in model.choosers
        }
    elif len(known) < len(model.players) - 1:
        known = {}
    if all(policy.is_reference for policy in known.values()):
        known = {}
    benchmark = Benchmark(form, known, view_at)
    # A slow policy is one that learns, so the next trial will meet another.
    if not all(policy.is_quick for policy in known.values()):
        return benchmark
    key = frozenset(known.items() if isinstance(model, Tree) else Counter(known.values()).items())
    cache: dict[Any, Benchmark] = form.benchmarks
    return cache.setdefault(key, benchmark)


def answering(form: ExtensiveForm, seat: str, told: Known, view_at: ViewAt | None) -> Benchmark:
    """The best response of `seat` to the policies in `told`, or failing that the equilibrium."""
    benchmark = benchmark_for(form, {r: p for r, p in told.items() if r != seat}, view_at)
    return benchmark_for(form) if benchmark.known and benchmark.fault else benchmark

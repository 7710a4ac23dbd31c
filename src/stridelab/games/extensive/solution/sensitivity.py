"""How far each parameter can move, the others staying as they are, before the advice changes.

The advice holds if its strategies are still a solution, or if the new solution uses the same
options at each decision that play reaches, with whatever probabilities. Each end of a range is
found by stepping outward and then bisecting, so a short stretch of other advice can be missed.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Literal

import numpy as np

from stridelab.errors import InputError, shorten
from stridelab.games.extensive.solution.problem import Problem
from stridelab.games.extensive.solution.strategy import START, mix, situations
from stridelab.solvers.evaluation import Equilibrium, reached_sets, regrets
from stridelab.solvers.symmetric import SymmetricGame
from stridelab.solvers.tree import Tree
from stridelab.status import doing
from stridelab.values import Frozen

MAX_NODES = 1_000
MAX_NASH_STAGES = 20
MAX_PARAMETERS = 12
STEPS = (0.25, 1, 4, 100)
"""Distances from the given value, as multiples of its size."""
DIGITS = 4


class Bound(Frozen):
    value: float
    """The furthest value at which the advice was seen to hold."""
    beyond: Literal["other advice", "other game", "not tried"]
    """`other game` means that the rules refuse the value, or offer other options."""
    change: str = ""
    """The first choice that differs past it."""


class Range(Frozen):
    parameter: str
    value: float
    low: Bound
    high: Bound


def ranges(problem: Problem, solved: Equilibrium) -> Iterator[Range]:
    """For each numeric parameter of a small game, except those that change its options."""
    if isinstance(problem.model, SymmetricGame) and solved.policy.max() == 1:
        problem = problem.facing(problem.model, solved.policy)
    tree = problem.model
    if not isinstance(tree, Tree) or problem.rebuild is None or len(tree) > MAX_NODES:
        return
    if solved.concept == "Nash" and len(tree.stages) > MAX_NASH_STAGES:
        return
    numeric = [name for name, value in problem.parameters.items() if type(value) in (int, float)]
    for name in numeric[:MAX_PARAMETERS] if tree.choosers else ():
        doing(f"finding the range of {name}")
        if found := _Search(problem, tree, solved, name).range():
            yield found


class _Search:
    def __init__(self, problem: Problem, tree: Tree, solved: Equilibrium, parameter: str) -> None:
        self._problem, self._tree, self._solved, self._parameter = problem, tree, solved, parameter
        self._value = problem.parameters[parameter]
        self._size = abs(self._value) or 1
        self._on_path = reached_sets(tree, solved.policy)[tree.set_of_move]
        self._is_whole = False

    def range(self) -> Range | None:
        if not self._keeps_options(1e-3 * self._size / math.pi):
            self._is_whole = True
            if not isinstance(self._value, int) or not self._keeps_options(1):
                return None
        low, high = self._bound(-1), self._bound(1)
        return Range(parameter=self._parameter, value=self._value, low=low, high=high)

    def _keeps_options(self, step: float) -> bool:
        for sign in (-1, 1):
            with suppress(InputError):
                return bool(self._same_game(self._value + sign * step))
        return False

    def _bound(self, sign: int) -> Bound:
        holds = self._value
        for step in STEPS:
            fails = float(f"{self._value + sign * step * self._size:.12g}")
            fails = sign * math.ceil(sign * fails) if self._is_whole else fails
            if failure := self._failure(fails):
                break
            holds = fails
        else:
            return Bound(value=holds, beyond="not tried")
        probes = 2
        while found := self._between(holds, fails):
            middle, is_round, finest = found
            if probes and not is_round:
                # Most ends are round numbers. One look just past each round number finds those.
                near = holds + sign * finest if probes == 2 else fails - sign * finest
                middle, probes = float(f"{near:.12g}"), probes - 1
            if nearer := self._failure(middle):
                fails, failure = middle, nearer
            else:
                holds = middle
        return Bound(value=holds, beyond=failure.beyond, change=failure.change)

    def _between(self, one: float, other: float) -> tuple[float, bool, float] | None:
        """The roundest number strictly between, so that round thresholds are met exactly.

        With it come whether it has at most one digit, and the least step that is taken here.
        """
        low, high = sorted((one, other))
        largest = math.floor(math.log10(max(abs(low), abs(high), self._size / 10)))
        finest = 0 if self._is_whole else DIGITS - 1 - largest
        for decimals in range(-largest - 1, finest + 1):
            if low < (middle := round((low + high) / 2, decimals)) < high:
                is_round = self._is_whole or decimals <= -largest
                return int(middle) if self._is_whole else middle + 0.0, is_round, 10.0**-finest
        return None

    def _same_game(self, value: float) -> Problem:
        """The problem at `value`. It is an `InputError` if that has other decisions."""
        assert self._problem.rebuild is not None
        model = self._problem.rebuild({self._parameter: value})
        if not isinstance(model, Tree) or _decisions(model) != _decisions(self._tree):
            raise InputError("the game has other options or states")
        return replace(self._problem, model=model)

    def _is_still_best(self, changed: Problem) -> bool:
        """Whether the very same strategies leave no free player a better choice anywhere."""
        tree, policy = changed.model, self._solved.policy
        if not isinstance(tree, Tree) or changed.assumptions.risk_tolerance is not None:
            return False
        if self._solved.concept == "Nash" and len(tree.choosers) > 1:
            return False  # An equilibrium may survive and yet no longer be the one that is chosen.
        is_free = ~np.isin(tree.player_of_move, list(changed.fixed_players))
        return not regrets(tree, policy)[is_free & (policy > 0)].any()

    def _failure(self, value: float) -> Bound | None:
        """How the advice fails at `value`. None if it holds."""
        try:
            changed = self._same_game(value)
            if self._is_still_best(changed):
                return None
            solved = changed.solve(lists_others=False)
        except InputError:
            return Bound(value=value, beyond="other game")
        was_used = self._solved.policy > 0
        differs = self._on_path & (was_used != (solved.policy > 0))
        if solved.concept == "optimal":  # A tie with another option does not spoil the advice.
            differs &= was_used & (solved.regrets > 0)
        if not differs.any():
            return None
        tree = self._tree
        index = int(tree.set_of_move[differs.argmax()])
        found, situation = tree.sets[index], situations(tree)[index]
        used = " or ".join(mix(found.actions, solved.policy[tree.moves(index)]))
        where = "" if situation == START else f" ({shorten(situation)})"
        change = f"{tree.players[found.player]}: {shorten(used)}{where}"
        return Bound(value=value, beyond="other advice", change=change)


def _decisions(tree: Tree) -> object:
    return list(tree.stages), tree.set_at.tolist(), [found.actions for found in tree.sets]

"""The reduced normal form of a small game: a payoff for every profile of pure strategies."""

from collections.abc import Sequence
from functools import cached_property
from itertools import product
from math import prod
from typing import Self, TypeAlias

import numpy as np

from stridelab.solvers.sequence_form import SequenceForm, Sequences
from stridelab.solvers.tree import Floats, Groups, Indices, Mask, Policy, sums

MAX_STRATEGIES = 2_000
MAX_TERMS = 2_000_000
"""Pairs of a profile and an ending that it can reach."""
ROUNDING = 1e-12

Mixes: TypeAlias = Sequence[Floats]
"""For each player, the probability of each of their pure strategies."""


class NormalForm:
    def __init__(self, form: SequenceForm, plans: Sequence[Mask], payoffs: Floats) -> None:
        self._form = form
        self._plans = plans
        """For each player: [strategy, sequence]."""
        self.payoffs = payoffs
        """[player, first player's strategy, second player's strategy, ...]."""
        self.shape = payoffs.shape[1:]
        self._tie = ROUNDING * np.abs(payoffs).max()

    @classmethod
    def of(cls, form: SequenceForm) -> Self | None:
        """None if it would be too large."""
        if any(_strategy_count(own) > MAX_STRATEGIES for own in form.sequences):
            return None
        plans = [_pure_plans(own) for own in form.sequences]
        profiles = np.zeros(len(form.payoffs), dtype=np.intp)
        endings = np.arange(len(form.payoffs))
        for own, plan in zip(form.sequences, plans, strict=True):
            strategy, sequence = np.nonzero(plan)
            playing = Groups(strategy, sequence, len(own))
            counts = playing.sizes[own.at_ending[endings]]
            if counts.sum() > MAX_TERMS:
                return None
            profiles = profiles.repeat(counts) * len(plan) + playing.members(own.at_ending[endings])
            endings = endings.repeat(counts)
        shape = tuple(map(len, plans))
        payoffs = [sums(profiles, paid[endings], prod(shape)) for paid in form.payoffs.T]
        return cls(form, plans, np.reshape(payoffs, (len(shape), *shape)))

    def policy(self, mixes: Mixes) -> Policy:
        return self._form.policy([mix @ plan for mix, plan in zip(mixes, self._plans, strict=True)])

    def values(self, mixes: Mixes) -> Floats:
        values = self.payoffs
        for mix in reversed(mixes):
            values = values @ mix
        return values

    def pure_equilibria(self) -> Indices:
        """[equilibrium, player]: a strategy."""
        content = np.ones(self.shape, dtype=bool)
        for player, paid in enumerate(self.payoffs):
            content &= paid >= paid.max(axis=player, keepdims=True) - self._tie
        return np.argwhere(content)

    @cached_property
    def is_symmetric(self) -> bool:
        """Whether the players can change places without changing the game."""
        if len(set(self.shape)) > 1:
            return False
        first = self.payoffs[0]
        views = [paid.swapaxes(0, player) for player, paid in enumerate(self.payoffs)]
        views += [first.swapaxes(1, other) for other in range(2, len(self.shape))]
        return all(np.abs(view - first).max() <= self._tie for view in views)

    def weakly_dominated(self, player: int, strategies: Indices) -> Mask:
        """For each of `strategies`, whether a pure one is never worse and sometimes better."""
        rows = self._rows(self.payoffs[player], player)
        distinct, which = np.unique(strategies, return_inverse=True)
        beaten = [
            ((gain.min(axis=1) >= -self._tie) & (gain.max(axis=1) > self._tie)).any()
            for gain in (rows - rows[strategy] for strategy in distinct)
        ]
        return np.array(beaten, dtype=bool)[which]

    def surviving_strategies(self) -> list[Indices]:
        """What is left when strategies strictly dominated by a pure one are struck out in turn."""
        left = [np.arange(count) for count in self.shape]
        while True:
            before = sum(map(len, left))
            for player, paid in enumerate(self.payoffs):
                rows = self._rows(paid[np.ix_(*left)], player)
                beaten = np.zeros(len(rows), dtype=bool)
                for index in np.flatnonzero((rows < rows.max(axis=0) - self._tie).all(axis=1)):
                    beaten[index] = (rows > rows[index] + self._tie).all(axis=1).any()
                left[player] = left[player][~beaten]
            if sum(map(len, left)) == before:
                return left

    @staticmethod
    def _rows(paid: Floats, player: int) -> Floats:
        return paid.swapaxes(0, player).reshape(paid.shape[player], -1)


def _strategy_count(own: Sequences) -> float:
    counts = np.ones(len(own))
    with np.errstate(over="ignore"):
        for level in reversed(own.levels):
            sets, which = np.unique(own.set_of_move[level - 1], return_inverse=True)
            np.multiply.at(counts, own.before_set[sets], sums(which, counts[level], len(sets)))
    return float(counts[0])


def _pure_plans(own: Sequences) -> Mask:
    """[strategy, sequence], with the strategies in the order of the actions as listed."""
    following = {sequence: [[sequence]] for sequence in range(len(own))}
    for level in reversed(own.levels):
        for index in np.unique(own.set_of_move[level - 1]):
            options = np.flatnonzero(own.set_of_move == index) + 1
            ways = [way for option in options.tolist() for way in following.pop(option)]
            before = own.before_set[index]
            following[before] = [made + way for made, way in product(following[before], ways)]
    plans = np.zeros((len(following[0]), len(own)), dtype=bool)
    for plan, sequences in zip(plans, following[0], strict=True):
        plan[sequences] = True
    return plans

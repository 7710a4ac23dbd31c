"""The reduced normal form of a small game: a payoff for every profile of pure strategies."""

from collections.abc import Sequence
from functools import cached_property
from itertools import product
from math import prod
from typing import Self, TypeAlias

import numpy as np

from stridelab.solvers.amounts import RESIDUE, ROUNDING, scale_of
from stridelab.solvers.sequence_form import SequenceForm, Sequences
from stridelab.solvers.tree import Floats, Groups, Indices, Mask, Policy, sums

MAX_STRATEGIES = 2_000
MAX_TERMS = 2_000_000
"""Pairs of a profile and an ending that it can reach."""

Mixes: TypeAlias = Sequence[Floats]
"""For each player, the probability of each of their pure strategies."""


class NormalForm:
    def __init__(
        self, form: SequenceForm, plans: Sequence[Mask], payoffs: Floats, errors: Floats
    ) -> None:
        self._form = form
        self._plans = plans
        """For each player: [strategy, sequence]."""
        self.payoffs = payoffs
        """[player, first player's strategy, second's, ...], less a constant for each player."""
        self.errors = errors
        """Of each payoff. Two are tied if they are within the sum of their errors."""
        self.shape = payoffs.shape[1:]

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

        def by_profile(by_ending: Floats) -> Floats:
            totals = [sums(profiles, own[endings], prod(shape)) for own in by_ending.T]
            return np.reshape(totals, (len(shape), *shape))

        tree = form.tree
        errors = tree.amounts.error[tree.endings] + RESIDUE * tree.scale
        errors = form.chance[:, None] * errors[:, form.players]
        errors += ROUNDING * np.abs(form.payoffs) * (form.chance < 1)[:, None]
        return cls(form, plans, by_profile(form.payoffs), by_profile(errors))

    def policy(self, mixes: Mixes) -> Policy:
        return self._form.policy([mix @ plan for mix, plan in zip(mixes, self._plans, strict=True)])

    def values(self, mixes: Mixes) -> Floats:
        values = self.payoffs
        for mix in reversed(mixes):
            values = values @ mix
        return values

    def is_best_reply(self, player: int) -> Mask:
        """[profile...]: whether the player's strategy is best, or tied, against the others'."""
        paid, error = self.payoffs[player], self.errors[player]
        return np.asarray(paid + error >= (paid - error).max(axis=player, keepdims=True))

    @cached_property
    def is_symmetric(self) -> bool:
        """Whether the players can change places and, but for constants, leave the game the same."""
        if len(set(self.shape)) > 1:
            return False

        def views(by_player: Floats) -> Floats:
            own = [each.swapaxes(0, player) for player, each in enumerate(by_player)]
            own += [own[0].swapaxes(1, other) for other in range(2, len(self.shape))]
            return np.reshape(own, (len(own), -1))

        paid, errors = views(self.payoffs), views(self.errors)
        apart, errors = paid - paid[0], errors + errors[0] + ROUNDING * np.abs(paid)
        return bool(((apart - errors).max(axis=1) <= (apart + errors).min(axis=1)).all())

    @cached_property
    def width(self) -> float:
        """How many times the largest difference of a player's payoffs holds the ordinary ones."""
        pairs = zip(self.payoffs, self.errors, strict=True)
        return max(float(np.ptp(paid)) / (scale_of(paid, error) or np.inf) for paid, error in pairs)

    def weakly_dominated(self, player: int, strategies: Indices) -> Mask:
        """For each of `strategies`, whether a pure one is never worse and sometimes better."""
        least, most = self._bounds(player)
        distinct, which = np.unique(strategies, return_inverse=True)
        beaten = [
            ((most >= least[each]).all(axis=1) & (least > most[each]).any(axis=1)).any()
            for each in distinct
        ]
        return np.array(beaten, dtype=bool)[which]

    def reduced(self) -> Self:
        """What is left when strategies strictly dominated by a pure one are struck out in turn."""
        game = self
        while True:
            before = game.shape
            for player in range(len(before)):
                least, most = game._bounds(player)
                kept = np.ones(len(least), dtype=bool)
                for index in np.flatnonzero((most < least.max(axis=0)).all(axis=1)):
                    kept[index] = not (least > most[index]).all(axis=1).any()
                if not kept.all():
                    game = game._only(player, kept)
            if game.shape == before:
                return game

    def _only(self, player: int, kept: Mask) -> Self:
        plans = [plan[kept] if own == player else plan for own, plan in enumerate(self._plans)]
        payoffs, errors = (a.compress(kept, axis=1 + player) for a in (self.payoffs, self.errors))
        return type(self)(self._form, plans, payoffs, errors)

    def _bounds(self, player: int) -> tuple[Floats, Floats]:
        """[strategy, profile of the others]: the least and the most that the payoff can be."""
        paid, error = (
            each[player].swapaxes(0, player).reshape(self.shape[player], -1)
            for each in (self.payoffs, self.errors)
        )
        return paid - error, paid + error


def _strategy_count(own: Sequences) -> float:
    counts = np.ones(len(own))
    with np.errstate(over="ignore"):
        for sets, moves, starts in reversed(own.levels):
            np.multiply.at(counts, own.before_set[sets], np.add.reduceat(counts[moves], starts))
    return float(counts[0])


def _pure_plans(own: Sequences) -> Mask:
    """[strategy, sequence], with the strategies in the order of the actions as listed."""
    following = {sequence: [[sequence]] for sequence in range(len(own))}
    for level in reversed(own.levels):
        for index in own.set_of[level.moves][level.starts]:
            options = np.flatnonzero(own.set_of == index)
            ways = [way for option in options.tolist() for way in following.pop(option)]
            before = own.before_set[index]
            following[before] = [made + way for made, way in product(following[before], ways)]
    plans = np.zeros((len(following[0]), len(own)), dtype=bool)
    for plan, sequences in zip(plans, following[0], strict=True):
        plan[sequences] = True
    return plans

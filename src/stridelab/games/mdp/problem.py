"""A process with its rewards, and how far floating point can be trusted to compare its actions.

An action's gap is the best Q in its state less its own. A gap of 0 is a tie. Floats find gaps
quickly, but only to within the rounding error of V, which a shift of all rewards, a huge penalty or
a discount near 1 can make larger than the gaps themselves. So every table of gaps is checked
against a bound on that error, and one that is in doubt is worked out again in decimals with as many
digits as it needs. There each number counts as it was typed, and probabilities sum to exactly 1.
"""

import math
from contextlib import AbstractContextManager
from decimal import Context, Decimal, localcontext
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from stridelab.core.decision import TOLERANCE
from stridelab.core.multiples import as_typed
from stridelab.errors import InputError
from stridelab.games.mdp.arrays import Flags, Floats, Indices, Numbers
from stridelab.games.mdp.dynamics import Dynamics
from stridelab.games.mdp.process import Process

Decimals: TypeAlias = NDArray[np.object_]

ROUNDING = 8e-15
"""A bound on the error that one step of induction adds to V, relative to the largest V."""
MAX_DECIMAL_TERMS = 100_000_000
"""The most products of a probability and a value to work out in decimals."""
_FEW_TERMS = 200_000
_SHIFTED = 100
"""Rewards count as shifted from this many times their differences."""
_INPUT_ERROR = 1e-12
"""The share of Q by which tied actions may differ, where their numbers came out of a program."""
_UNSEEN = 1e-6
"""The share of the smallest difference in rewards that rounding may hide without a second look."""


class DecimalGaps(NamedTuple):
    """The gaps of the actions that floats could not rule out."""

    pairs: Indices
    """Rising, each as `state * actions + action`."""
    gaps: Floats

    def written_into(self, rough: Floats, first_state: int = 0) -> Floats:
        """`rough`, the gaps of some states from `first_state` on, with these in place."""
        offset = first_state * rough.shape[1]
        own = slice(*self.pairs.searchsorted([offset, offset + rough.size]))
        np.put(rough, self.pairs[own] - offset, self.gaps[own])
        return rough


class Problem:
    """A process and its `rewards[state][action]`, which may be several tables to be added up."""

    def __init__(
        self, process: Process, rewards: Floats, paid_at_end: Numbers | None = None
    ) -> None:
        self.process = process
        self.paid_at_end = np.zeros(process.shape[0]) if paid_at_end is None else paid_at_end.array
        self._tables = rewards.reshape(-1, *process.shape)
        terms = self._tables
        if paid_at_end is not None:
            terms = np.concatenate([terms, process.ending_rewards(paid_at_end)[None]])
        self.rewards: Floats = terms[0] if len(terms) == 1 else terms.sum(axis=0)
        """Their sum, with the terminal rewards of the outcomes that end play."""
        self._cancelled = float(np.abs(self.paid_at_end).max())
        if len(terms) > 1:
            self._cancelled += float((np.abs(terms).sum(axis=0) - np.abs(self.rewards)).max())

    @cached_property
    def gains(self) -> Floats:
        """`rewards`, with -inf for the actions that a state lacks."""
        return np.where(self.process.transitions.available, self.rewards, -np.inf)

    @cached_property
    def never_ends(self) -> bool:
        """Whether no outcome or state ends an episode early."""
        dynamics = self.process.transitions
        return not (dynamics.has_terminal_outcomes or dynamics.stuck.any())

    def unshifted(self) -> "Problem | None":
        """The problem with a large common amount taken off its rewards, if that changes no gap."""
        available = self.process.transitions.available
        tables = self._tables.copy()
        for table in tables if self.never_ends else ():
            table[available] = _less_level(table[available])
        if np.array_equal(tables, self._tables):
            return None
        return Problem(self.process, tables, Numbers(_less_level(self.paid_at_end)))

    def q_values(self, later: Floats) -> Floats:
        return self.gains + self.process.transitions.expected(self.process.discount * later)

    def q_rows(self, states: slice, later: Floats) -> Floats:
        expected = self.process.transitions.expected_from(states, later)
        return self.gains[states] + self.process.discount * expected

    def step_error(self, largest_value: float) -> float:
        """A bound on what one step of induction adds to the error of V."""
        rounding = ROUNDING + self.process.transitions.sum_error
        return rounding * (largest_value + self._cancelled)

    @cached_property
    def _differences(self) -> Floats:
        """The differences between neighbours when all the rewards and 0 are sorted."""
        given = self._tables[:, self.process.transitions.available]
        amounts = np.sort(np.concatenate([given.ravel(), self.paid_at_end, [0]]))
        steps = np.diff(amounts)
        # 0.1 + 0.2 is meant to be 0.3, whereas 1e15 + 1 is not meant to be 1e15.
        meant = steps[steps > np.minimum(1e-14 * np.abs(amounts[1:]), 1e-7)]
        return meant if meant.size else np.ones(1)

    @cached_property
    def spread(self) -> float:
        """The range of the rewards, without the leaps that a shift or a huge penalty makes."""
        steps = self._differences
        return len(steps) * float(np.sort(steps)[(len(steps) - 1) // 4])

    @cached_property
    def grain(self) -> float:
        """The smallest difference in rewards. Among very many, some lie close by mere chance."""
        least = float(self._differences.min())
        return least if self.is_small else max(least, self.spread / 100)

    @cached_property
    def negligible(self) -> float:
        """A gap that is too small to matter, even to a player who keeps giving it up."""
        repeats = self.process.endless and self.process.discount < 1
        return TOLERANCE * self.grain * (1 - self.process.discount if repeats else 1)

    def can_hide_a_choice(self, error: float) -> bool:
        return error > self.negligible * _UNSEEN / TOLERANCE

    def blurs(self, amounts: Floats, error: float) -> bool:
        """Whether `error` leaves too few digits of `amounts` to show them."""
        if self.is_small:
            return bool(error > TOLERANCE * np.abs(amounts).min() and error > self.negligible)
        return bool(error > _UNSEEN * np.abs(amounts).max() and self.can_hide_a_choice(error))

    @cached_property
    def is_small(self) -> bool:
        """Whether decimals take no time worth saving."""
        steps = 10 if self.process.endless else self.process.horizon
        return steps * self.process.transitions.most_outcomes <= _FEW_TERMS

    def checked_gaps(self, q_values: Floats, error: float, first_state: int = 0) -> Floats | None:
        """The gaps of some states, whose Q is right to within `error`; None if in doubt."""
        best = best_values(q_values)[:, None]
        return self.with_ties(best - q_values, best, error, first_state)

    def with_ties(
        self, gaps: Floats, best: Floats, error: float, first_state: int = 0
    ) -> Floats | None:
        """`gaps` from the `best` Q, with 0 for each tie; None if `error` leaves them in doubt."""
        states = slice(first_state, first_state + len(gaps))
        deciding = len(gaps) - np.count_nonzero(self.process.transitions.stuck[states])
        if np.count_nonzero(gaps <= error / _UNSEEN) <= deciding:
            return gaps
        close = gaps <= self._reach(error)
        if self.can_hide_a_choice(error):
            tied = self._same_as(gaps.argmin(axis=1), states)
            is_in_doubt = bool((close & ~tied).any())
        else:
            tied = gaps <= self._tolerance(best, self.rewards[states])
            is_in_doubt = self.is_small and bool((close & ~tied).any())
        return None if is_in_doubt else np.where(tied, 0.0, gaps)

    def _reach(self, error: float) -> float:
        """The largest gap that is worth working out again."""
        return error / _UNSEEN if self.is_small and error > self.negligible else 2 * error

    def _tolerance(self, best: Floats, rewards: Floats) -> Floats:
        return np.asarray(np.minimum(_INPUT_ERROR * (abs(best) + abs(rewards)), self.negligible))

    def _same_as(self, actions: Indices, states: slice) -> Flags:
        """The actions that pay and lead as the one in `actions` does, and so tie with it."""
        marks = self._marks[:, states]
        chosen = np.take_along_axis(marks, actions[None, :, None], axis=2)
        return np.asarray((marks == chosen).all(axis=0) & (self.gains[states] > -np.inf))

    @cached_property
    def _marks(self) -> Floats:
        """A fingerprint of each action's rewards and outcomes: equal only for equal actions."""
        probe = np.random.default_rng(0).random(self.process.shape[0])
        ending = self.process.ending_rewards(Numbers(probe.copy()))
        return np.stack([*self._tables, ending, self.process.transitions.expected(probe)])

    # The rest is the arithmetic in decimals.

    @cached_property
    def resolution(self) -> float:
        """The error that is left in decimal values."""
        return self.negligible * (1e-40 if self.is_small else 1e-6)

    def enough_digits(self) -> AbstractContextManager[Context]:
        largest = max(np.abs(self._tables).max(), np.abs(self.paid_at_end).max(), self.grain)
        # V can be 16 digits longer than a reward, and solving for it can lose as many again.
        digits = math.log10(largest) - math.log10(self.resolution) + 36
        return localcontext(Context(prec=math.ceil(digits)))

    def contenders(self, q_values: Floats, error: float) -> Indices:
        """The pairs of a state and an action that may be best."""
        return np.flatnonzero(best_values(q_values)[:, None] - q_values <= self._reach(error))

    def check_effort(self, pairs: Indices, times: int) -> None:
        terms = times * int(self.process.transitions.counts.ravel()[pairs].sum())
        if terms > MAX_DECIMAL_TERMS:
            raise InputError(
                "the values are so large beside the differences between actions that floating "
                f"point cannot tell which is best, and more digits would take {terms:,} products, "
                f"past the limit of {MAX_DECIMAL_TERMS:,}. Take off the rewards what they have in "
                "common, write -inf for a forbidden action, or give a smaller discount or horizon"
            )

    def decimal_q(self, pairs: Indices, later: Decimals) -> Decimals:
        return self._decimal_model.q_values(pairs, later)

    def decimal_gaps(self, pairs: Indices, q_values: Decimals) -> tuple[DecimalGaps, Decimals]:
        """The gaps of `pairs`, given their Q, and the V of every state."""
        states = pairs // self.process.shape[1]
        firsts = np.flatnonzero(np.diff(states, prepend=-1))
        values = np.full(self.process.shape[0], Decimal(0))
        values[states[firsts]] = np.maximum.reduceat(q_values, firsts)
        gaps, best = (values[states] - q_values).astype(float), values.astype(float)[states]
        tolerance = self._tolerance(best, self.rewards.ravel()[pairs]) + 10 * self.resolution
        return DecimalGaps(pairs, np.where(gaps <= tolerance, 0.0, gaps)), values

    @cached_property
    def _decimal_model(self) -> "_DecimalModel":
        return _DecimalModel(self.process, self._tables, self.paid_at_end)


class _DecimalModel:
    """The numbers of a process in decimals. Those of an action are read when it is first used."""

    def __init__(self, process: Process, tables: Floats, paid_at_end: Floats) -> None:
        self._outcomes = outcomes = process.transitions
        self._counts = outcomes.counts.ravel()
        self._starts = self._counts.cumsum() - self._counts
        self._tables = tables.reshape(len(tables), -1)
        self._discount, self._paid = as_typed(process.discount), in_decimals(paid_at_end)
        self._is_read = np.zeros(len(self._counts), dtype=np.bool_)
        self._rewards = np.empty(len(self._counts), dtype=object)
        self._weights = np.empty(outcomes.size, dtype=object)

    def q_values(self, pairs: Indices, later: Decimals) -> Decimals:
        if (unread := pairs[~self._is_read[pairs]]).size:
            self._read(unread)
        outcomes, firsts = self._outcomes_of(pairs)
        reached, ends = self._outcomes.next_states[outcomes], self._outcomes.terminal[outcomes]
        terms = self._weights[outcomes] * np.where(ends, self._paid[reached], later[reached])
        return np.asarray(self._rewards[pairs] + np.add.reduceat(terms, firsts))

    def _read(self, pairs: Indices) -> None:
        outcomes, firsts = self._outcomes_of(pairs)
        chances = in_decimals(self._outcomes.probabilities[outcomes])
        scales = self._discount / np.add.reduceat(chances, firsts)
        self._weights[outcomes] = chances * scales.repeat(self._counts[pairs])
        self._rewards[pairs] = in_decimals(self._tables[:, pairs]).sum(axis=0)
        self._is_read[pairs] = True

    def _outcomes_of(self, pairs: Indices) -> tuple[Indices, Indices]:
        """Their outcomes in one list, and where those of each begin in it."""
        counts = self._counts[pairs]
        firsts = counts.cumsum() - counts
        return np.arange(counts.sum()) + (self._starts[pairs] - firsts).repeat(counts), firsts


def best_values(q_values: Floats) -> Floats:
    """V from Q. A state without actions has 0."""
    best: Floats = q_values.max(axis=-1)
    return np.where(best == -np.inf, 0.0, best)


def _less_level(amounts: Floats) -> Floats:
    """`amounts`, as they were typed, less the middle one if most of them lie close beside it."""
    level = float(np.quantile(amounts, 0.5, method="lower"))
    if np.median(np.abs(amounts - level)) >= abs(level) / _SHIFTED:
        return amounts.copy()
    return np.asarray(in_decimals(amounts) - as_typed(level), dtype=np.float64)


def lost_in_means(outcomes: Dynamics, rewards: Floats, means: Floats) -> Floats:
    """The exact mean rewards less `means`, which round off a small reward beside a huge one."""
    lost, sizes = np.zeros(outcomes.shape), np.abs(rewards)
    if sizes.max(initial=0) * _INPUT_ERROR < sizes.min(initial=np.inf, where=sizes > 0):
        return lost
    dwarfed = (sizes > 0) & (sizes < _INPUT_ERROR * outcomes.mean(sizes).ravel()[outcomes.pairs])
    with localcontext(Context(prec=250)):
        for outcome in np.flatnonzero(dwarfed).tolist():
            pair = outcomes.pair_of(outcome)
            own = outcomes.outcomes(*pair)
            if not lost[pair]:
                chances = in_decimals(outcomes.probabilities[own])
                exact = chances @ in_decimals(rewards[own]) / chances.sum()
                lost[pair] = exact - as_typed(float(means[pair]))
    return lost


def in_decimals(numbers: Floats) -> Decimals:
    distinct, places = np.unique(numbers, return_inverse=True)
    decimals: NDArray[Any] = np.array([*map(as_typed, distinct.tolist())], dtype=object)
    return decimals[places].reshape(numbers.shape)

"""The optimal values of a process with no horizon, by policy iteration (Puterman 6.4 and 7.2).

V and Q are those of `solver`, and the same at every step. Each policy is valued by solving its
linear system, and a state changes its action only for one that is better by more than the error of
that solution. Where floats leave the best action in doubt, V is refined in decimals: the residual
of the system is found there, and the correction is solved for in floats, until none is left.

With a discount of 1 the total is finite only if play settles: it ends, or goes on for ever at no
reward. The first policy is then one that settles from every state, and a strict improvement can
only spoil that by closing a cycle that earns without bound, which is refused. An action may tie
with the best and yet never lead to the end, so the policy found here is the one to follow.
"""

import math
import warnings
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np

from stridelab.core.decision import Score
from stridelab.errors import InputError
from stridelab.games.mdp.arrays import Flags, Floats, Indices
from stridelab.games.mdp.problem import Decimals, Problem, best_values, in_decimals
from stridelab.games.mdp.solver import Optimum
from stridelab.solvers.fixed_point import fixed_point

MAX_IMPROVEMENTS = 10_000

_LONG_EPISODE = 1e6
_USUAL_REFINEMENTS = 10


class PolicyIteration:
    """A policy and its values, with the two steps that lead them to the optimum."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.process = process = problem.process
        self._states = np.arange(process.shape[0])
        self.values = np.zeros(process.shape[0])
        self.q_values = problem.gains
        self.gaps = best_values(self.q_values)[:, None] - self.q_values
        """By state and action, the best Q less its own, under V."""
        self.policy: Indices = problem.gains.argmax(axis=1)
        self._resting = process.transitions.stuck.copy()
        """The states in which the policy earns nothing more, so that V is 0."""
        if process.discount == 1:
            self._start_with_a_policy_that_settles()
        self._can_gain = self._shortfalls() > 0

    def evaluate(self) -> None:
        """Set V to the policy's expected total reward."""
        problem, live = self.problem, np.flatnonzero(~self._resting)
        pairs = live * self.process.shape[1] + self.policy[live]
        going_on = self.process.discount * self.process.transitions.matrix[pairs][:, live]
        error = self._evaluate_in_floats(live, pairs, going_on, 0.0)
        if self._can_gain.any() or self._is_settled(error):
            return
        if not problem.is_small and self.process.discount < 1 and problem.never_ends:
            # Most of each V is then a mean reward for ever, and the rest keeps its digits alone.
            level = (1 - self.process.discount) * float(np.median(self.values))
            finer = self._evaluate_in_floats(live, pairs, going_on, level)
            if self._can_gain.any() or self._is_settled(finer):
                return
        with problem.enough_digits():
            self._evaluate_in_decimals(live, pairs, going_on, error)

    def improve(self) -> int:
        """Give each state its best action under V, and count the states that gain by it."""
        gains, self._can_gain = self._can_gain, np.zeros_like(self._can_gain)
        self.policy = np.where(gains, self.gaps.argmin(axis=1), self.policy)
        self._resting &= ~gains
        if self.process.discount == 1:
            followed = np.arange(self.process.shape[1]) == self.policy[:, None]
            self.chances_to_advance(followed, "rewards can be collected for ever")
        return int(gains.sum())

    def best_actions(self) -> Indices:
        """In each state, the first of the best actions or, with no discount, the policy's own."""
        return self.policy if self.process.discount == 1 else self.gaps.argmin(axis=1)

    def _shortfalls(self) -> Floats:
        """What each state would gain by its best action."""
        held = self.gaps[self._states, self.policy]
        return np.where(self._resting, best_values(self.q_values), held)

    def _evaluate_in_floats(
        self, live: Indices, pairs: Indices, going_on: Any, level: float
    ) -> float:
        """Returns a bound on the error of the gaps, which come from the rewards less `level`."""
        process, gains = self.process, self.problem.gains - level
        values = np.zeros_like(self.values)
        values[live] = _total(going_on, gains.ravel()[pairs], None if level else self.values[live])
        q_values = gains + process.transitions.expected(process.discount * values)
        common = level and level / float(1 - Decimal(repr(process.discount)))
        self.values, self.q_values = values + common, q_values + common
        self.gaps = best_values(q_values)[:, None] - q_values
        residual = np.abs(q_values.ravel()[pairs] - values[live]).max(initial=0)
        error = float(residual + self.problem.step_error(np.abs(values).max()))
        shortfalls = self._shortfalls()
        if process.discount < 1:
            error /= 1 - process.discount
        elif (shortfalls > 2 * error * _LONG_EPISODE).any():
            error *= _LONG_EPISODE  # Clear gains need no second system for the true length.
        else:
            error *= _total(going_on, np.ones(len(live))).max(initial=1)
        self._can_gain = shortfalls > 2 * error
        return error

    def _is_settled(self, error: float) -> bool:
        """Whether V and the gaps can stand, with ties marked, although they have that `error`."""
        if self.problem.blurs(self.values, error):
            return False
        gaps = self.problem.with_ties(self.gaps, best_values(self.q_values)[:, None], error)
        if gaps is not None:
            self.gaps = gaps
        return gaps is not None

    def _evaluate_in_decimals(
        self, live: Indices, pairs: Indices, going_on: Any, error: float
    ) -> None:
        problem = self.problem
        contenders = np.union1d(problem.contenders(self.q_values, error), pairs)
        problem.check_effort(contenders, _USUAL_REFINEMENTS)
        values = self._refined(live, pairs, going_on)
        gaps, best = problem.decimal_gaps(contenders, problem.decimal_q(contenders, values))
        self.values = values.astype(float)
        self.values[np.abs(self.values) <= problem.resolution] = 0
        self.q_values = problem.q_values(self.values)
        self.gaps = gaps.written_into(self.gaps)
        gains = best.astype(float) > problem.negligible
        self._can_gain = np.where(self._resting, gains, self.gaps[self._states, self.policy] > 0)

    def _refined(self, live: Indices, pairs: Indices, going_on: Any) -> Decimals:
        values, change = in_decimals(self.values), math.inf
        while live.size and change > self.problem.resolution:
            residuals = (self.problem.decimal_q(pairs, values) - values[live]).astype(float)
            size = np.abs(residuals).max() or 1
            corrections = size * _total(going_on, residuals / size)
            before, change = change, np.abs(corrections).max()
            if change > max(before / 2, self.problem.resolution):
                raise _too_patient()
            values[live] += [*map(Decimal, corrections.tolist())]
        return values

    def _start_with_a_policy_that_settles(self) -> None:
        dynamics = self.process.transitions
        unpaid = self.problem.gains == 0
        while True:
            can_rest = unpaid.any(axis=1)
            leaves = unpaid & (dynamics.expected((~can_rest).astype(np.float64)) > 0)
            if not leaves.any():
                break
            unpaid &= ~leaves
        self._resting |= can_rest
        chances = self.chances_to_advance(dynamics.available, "the episode can never end")
        self.policy = np.where(self._resting, unpaid.argmax(axis=1), chances.argmax(axis=1))

    def chances_to_advance(self, allowed: Flags, otherwise: str) -> Floats:
        """For each allowed action, the chance that it brings the end or a resting state nearer."""
        from scipy.sparse import csr_array
        from scipy.sparse.csgraph import shortest_path

        outcomes = self.process.transitions
        end, actions = self.process.shape
        usable = allowed.ravel()[outcomes.pairs] & (outcomes.probabilities > 0)
        state, action = np.divmod(outcomes.pairs[usable], actions)
        settles = outcomes.terminal | self._resting[outcomes.next_states]
        reached = np.where(settles, end, outcomes.next_states)[usable]
        backwards = csr_array((np.ones(len(state)), (reached, state)), shape=(end + 1, end + 1))
        distances = shortest_path(backwards, "D", unweighted=True, indices=end)
        for lost in np.flatnonzero(np.isinf(distances[:end]) & ~self._resting)[:1].tolist():
            raise InputError(
                f"from state {self.process.state_names[lost]} {otherwise}, so the total has no "
                "finite value; give a discount below 1, or a horizon"
            )
        on_the_way = distances[reached] < distances[state]
        chances = np.zeros(self.process.shape)
        where = (state[on_the_way], action[on_the_way])
        np.add.at(chances, where, outcomes.probabilities[usable][on_the_way])
        return chances


def _total(going_on: Any, rewards: Floats, guess: Floats | None = None) -> Floats:
    """The expected total of `rewards` from each state."""
    try:
        with warnings.catch_warnings(action="ignore"):  # SciPy warns of a singular system.
            values = fixed_point(going_on, rewards, guess)
    except np.linalg.LinAlgError:
        raise _too_patient() from None
    if not np.isfinite(values).all():
        raise _too_patient()
    return values


def _too_patient() -> InputError:
    return InputError(
        "play goes on for too long to be valued: the discount, or the chance that it goes on, is "
        "within about 1e-14 of 1. Give a smaller discount, or a horizon"
    )


class StationaryOptimum(Optimum):
    """A solved process whose values are the same at every step."""

    def __init__(self, problem: Problem) -> None:
        self._iteration = iteration = PolicyIteration(problem)
        for _ in range(MAX_IMPROVEMENTS):
            iteration.evaluate()
            if not iteration.improve():
                break
        else:
            raise InputError(
                f"policy iteration is past the limit of {MAX_IMPROVEMENTS:,} improvements; give a "
                "smaller discount, or a horizon"
            )
        steps = problem.process.horizon + 1
        super().__init__(problem, np.broadcast_to(iteration.values, (steps, len(iteration.values))))

    def gaps(self, step: int, states: slice | None = None) -> Floats:
        return self._iteration.gaps[states or slice(None)]

    def policy(self, step: int) -> Indices:
        return self._iteration.best_actions()

    def score(self, step: int, state: int, action: object) -> Score:
        """With no discount, idling is free, so one who still idles when play stops forfeits V."""
        score = super().score(step, state, action)
        if self.process.discount < 1 or step < self.process.horizon - 1 or not score.optimal:
            return score
        advances = self._advances[state, self.process.action_names.position(action)]
        return Score.from_loss(0 if advances else self.values[0, state], stake=0, best=score.best)

    @cached_property
    def _advances(self) -> Flags:
        iteration = self._iteration
        followed = np.arange(self.process.shape[1]) == iteration.policy[:, None]
        best = followed | (iteration.gaps == 0)
        return np.asarray(followed | (iteration.chances_to_advance(best, "play never ends") > 0))

    def best_action(self, step: int, state: int) -> int:
        if self.process.discount == 1:
            return int(self._iteration.policy[state])
        return super().best_action(step, state)

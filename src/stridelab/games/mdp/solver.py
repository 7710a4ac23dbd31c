"""The optimal values of a Markov decision process (Puterman 1994).

With steps h = 0..H-1, mean rewards R, terminal rewards T (0 unless given), a discount factor g and
P the chance of going on in s', backward induction (Puterman, chapter 4) finds

    V_H = T,    Q_h(s, a) = R(s, a) + g * sum_s' P(s' | s, a) V_{h+1}(s'),    V_h = max_a Q_h.

Values are in the money of their own step. An action that a state lacks has Q = -inf, and a state
with no actions has V = 0. `problem` says when actions are tied; where one has to be chosen, it is
the first. Only V is kept, since any part of Q is one product away from it.
"""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import pairwise

import numpy as np

from stridelab.core.decision import Score
from stridelab.games.mdp.arrays import Floats, Indices
from stridelab.games.mdp.problem import DecimalGaps, Problem, best_values, in_decimals
from stridelab.games.mdp.process import Process

_SHIFT_ERROR = 2e-15
_STATES_IN_CACHE = 4096


def backward_steps(
    process: Process, rewards: Floats, last_values: Floats | None = None
) -> Iterator[tuple[int, Floats, Floats]]:
    """Each step from the last back, with its Q - R and its V, for rewards `[..., s, a]`.

    Problems stacked along the leading axes share each matrix product.
    """
    dynamics = process.transitions
    # With each action's numbers together, the maximum over actions is a few long vector
    # operations instead of many short ones, which is several times faster.
    gains = rewards.swapaxes(-1, -2).astype(np.float64, order="C")
    np.copyto(gains, -np.inf, where=~dynamics.available.T)
    expected = np.broadcast_to(0.0, rewards.shape)
    if last_values is not None:
        expected = dynamics.expected(process.discount * last_values)
    lookahead = _Lookahead(process)
    for step in reversed(range(process.horizon)):
        values = np.empty(rewards.shape[:-1])
        # A large Q is never formed whole, as the time would go on moving it through memory.
        for first in range(0, process.shape[0], _STATES_IN_CACHE):
            block = np.s_[..., first : first + _STATES_IN_CACHE]
            by_action = np.add(gains[block], expected.swapaxes(-1, -2)[block], order="C")
            values[block] = best_values(by_action.swapaxes(-1, -2))
        yield step, expected, values
        if step:
            expected = lookahead(values)


class _Lookahead:
    """The discounted expectation of V after each state and action, for one V after another.

    Far from the horizon, in a process whose states mix, V soon differs from one step to the next
    by the same amount in every state. The expectation then moves by that amount too, so the matrix
    product can be skipped. Each state must agree with this to its own rounding error.
    """

    def __init__(self, process: Process) -> None:
        self._process = process
        self._multiplied: tuple[Floats, Floats] | None = None

    def __call__(self, values: Floats) -> Floats:
        if self._multiplied is not None:
            before, expected = self._multiplied
            change = values - before
            shift = change[..., :1]
            if (np.abs(change - shift) <= _SHIFT_ERROR * np.abs(values)).all():
                return expected + shift[..., None] * self._going_on
        expected = self._process.transitions.expected(self._process.discount * values)
        self._multiplied = values, expected
        return expected

    @cached_property
    def _going_on(self) -> Floats:
        """The discounted chance that play goes on."""
        process = self._process
        return process.transitions.expected(np.full(process.shape[0], process.discount))


def occupancy(process: Process, start: Floats, policy: Indices) -> Floats:
    """The discounted number of times that `policy[h, s]` takes each action in each state."""
    visits, distribution = np.zeros(process.shape), start
    states = np.arange(len(start))
    for actions in policy:
        visits[states, actions] += distribution
        distribution = process.discount * process.transitions.moved(distribution, actions)
    return visits


class Optimum:
    """A solved problem, with its `values` by step and state."""

    def __init__(self, problem: Problem, values: Floats) -> None:
        self.problem, self.process, self.values = problem, problem.process, values

    @classmethod
    def of(cls, problem: Problem) -> "Optimum":
        process, paid = problem.process, problem.paid_at_end
        values = np.zeros((process.horizon + 1, process.shape[0]))
        values[-1] = paid
        for step, _, best in backward_steps(process, problem.rewards, paid if paid.any() else None):
            values[step] = best
        return cls(problem, values).checked()

    def checked(self) -> "Optimum":
        """Itself, with values from decimals if large rewards have cancelled their digits away."""
        if self.problem.blurs(self.values[0], self.errors[0]):
            self.values = self._in_decimals[1]
        return self

    @cached_property
    def errors(self) -> Floats:
        """By step, a bound on the rounding error of the Q that floats give."""
        largest = np.maximum(self.values.max(axis=1), -self.values.min(axis=1)).tolist()
        errors = [0.0]
        for now, later in reversed(list(pairwise(largest))):
            added = self.problem.step_error(max(now, later))
            errors.append(added + self.process.discount * errors[-1])
        return np.array(errors[::-1])

    def q_values(self, step: int) -> Floats:
        return self.problem.q_values(self.values[step + 1])

    def gaps(self, step: int, states: slice | None = None) -> Floats:
        """By state and action, the best Q less its own: 0 for a best one, inf for one lacking."""
        if self._unshifted:
            return self._unshifted.gaps(step, states)
        later, first = self.values[step + 1], states.start if states else 0
        q_values = self.problem.q_rows(states, later) if states else self.q_values(step)
        gaps = self.problem.checked_gaps(q_values, self.errors[step], first)
        if gaps is not None:
            return gaps
        rough = best_values(q_values)[:, None] - q_values
        return self._in_decimals[0][step].written_into(rough, first)

    def gaps_in(self, step: int, state: int) -> Floats:
        return np.asarray(self.gaps(step, slice(state, state + 1))[0])

    def policy(self, step: int) -> Indices:
        return np.asarray(self.gaps(step).argmin(axis=1))

    def best_action(self, step: int, state: int) -> int:
        return int(self.gaps_in(step, state).argmin())

    def score(self, step: int, state: int, action: object) -> Score:
        names = self.process.action_names
        return Score.from_loss(
            self.gaps_in(step, state)[names.position(action)],
            stake=0,
            best=names[self.best_action(step, state)],
            discount=self.process.discount**step,
        )

    def regret_of(self, policy: Indices, start: Floats) -> float:
        """What `policy[step][state]` loses. As a sum of gaps, it has no large terms that cancel."""
        regret, distribution = 0.0, start
        for step, actions in enumerate(policy):
            present = np.flatnonzero(distribution)
            regret += float(distribution[present] @ self.gaps(step)[present, actions[present]])
            moved = self.process.transitions.moved(distribution, actions)
            distribution = self.process.discount * moved
        return regret

    def random_regret(self, start: Floats) -> float:
        """The expected regret of an episode of random actions."""
        regret = float(start @ (self.values[0] - self._random_values))
        return regret if regret > 1e6 * self.errors[0] else float(start @ self._random_gaps)

    @cached_property
    def _random_values(self) -> Floats:
        return self._random_total(lambda _: self.problem.rewards, self.values[-1])

    @cached_property
    def _random_gaps(self) -> Floats:
        available = self.process.transitions.available
        zeros = np.zeros(len(available))
        return self._random_total(lambda step: np.where(available, self.gaps(step), 0), zeros)

    def _random_total(self, amounts: Callable[[int], Floats], last: Floats) -> Floats:
        """By state, what random actions collect of each step's `amounts`, and of `last` after."""
        available, lookahead = self.process.transitions.available, _Lookahead(self.process)
        shares = available / np.maximum(available.sum(axis=-1, keepdims=True), 1)
        total = last
        for step in reversed(range(self.process.horizon)):
            total = (shares * (amounts(step) + lookahead(total))).sum(axis=-1)
        return total

    @cached_property
    def _unshifted(self) -> "Optimum | None":
        """Where decimals would be slow, floats may do once a shift is taken off the rewards."""
        if self.problem.is_small or not self.problem.can_hide_a_choice(self.errors[0]):
            return None
        problem = self.problem.unshifted()
        return Optimum.of(problem) if problem else None

    @cached_property
    def _in_decimals(self) -> tuple[dict[int, DecimalGaps], Floats]:
        """The induction again, over the actions that may be best: their gaps, and the values."""
        problem, gaps, values = self.problem, {}, self.values.copy()
        later = in_decimals(problem.paid_at_end)
        with problem.enough_digits():
            for step in reversed(range(self.process.horizon)):
                pairs = problem.contenders(self.q_values(step), self.errors[step])
                problem.check_effort(pairs, self.process.horizon)
                gaps[step], later = problem.decimal_gaps(pairs, problem.decimal_q(pairs, later))
                values[step] = later
        values[np.abs(values) <= problem.resolution] = 0
        return gaps, values

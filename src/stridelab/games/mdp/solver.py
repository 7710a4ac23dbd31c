"""The optimal values of a Markov decision process (Puterman 1994).

With steps h = 0..H-1, mean rewards R, terminal rewards T (0 unless given), a discount factor g and
P the chance of going on in s', backward induction (Puterman, chapter 4) finds

    V_H = T,    Q_h(s, a) = R(s, a) + g * sum_s' P(s' | s, a) V_{h+1}(s'),    V_h = max_a Q_h.

Values are in the money of their own step. An action that a state lacks has Q = -inf, and a state
with no actions has V = 0. Actions within rounding error of the best are tied; where one has to be
chosen, it is the first. Only V is kept, since any part of Q is one product away from it.

With no horizon, V and Q are the same at every step, and policy iteration finds them (Puterman 6.4
and 7.2). Each policy is evaluated by solving its linear system, and a state changes its action only
for one that is better by more than rounding error.

With g = 1 the total is finite only if play settles: it ends, or goes on for ever at no reward.
The first policy is then one that settles from every state, and a strict improvement can only
spoil that by closing a cycle that earns without bound, which is refused. An action may tie with
the best and yet never lead to the end, so the policy found here is the one to follow.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stridelab.core.decision import TOLERANCE, Score
from stridelab.errors import InputError
from stridelab.games.mdp.arrays import Flags, Floats, Indices
from stridelab.games.mdp.process import Process
from stridelab.solvers.fixed_point import fixed_point

MAX_IMPROVEMENTS = 10_000

_INHERITED_ERROR = 1e-4
_SHIFT_ERROR = 2e-15
_STATES_IN_CACHE = 4096
_LEAST_GAIN = 1e-11
"""The share of a state's value by which another action must be better to replace the policy's."""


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


def best_values(q_values: Floats) -> Floats:
    best: Floats = q_values.max(axis=-1)
    return np.where(best == -np.inf, 0.0, best)


def stake(q_values: Floats, later_values: Floats) -> Floats:
    """The size against which a gap between actions is judged to be rounding error.

    It is the state's own value, so that a huge penalty elsewhere does not make all else a tie,
    plus a little for the error that a value near 0 inherits from large terms that cancelled.
    """
    size: Floats = np.abs(best_values(q_values)) + _INHERITED_ERROR * np.abs(later_values).max()
    return size


def tied_for_best(q_values: Floats, later_values: Floats) -> Flags:
    losses = best_values(q_values)[..., None] - q_values
    return losses <= TOLERANCE * stake(q_values, later_values)[..., None]


def first_best(q_values: Floats, later_values: Floats) -> Indices:
    """The tie rule."""
    first: Indices = tied_for_best(q_values, later_values).argmax(axis=-1)
    return first


def occupancy(process: Process, start: Floats, policy: Indices) -> Floats:
    """The discounted number of times that `policy[h, s]` takes each action in each state."""
    visits, distribution = np.zeros(process.shape), start
    states = np.arange(len(start))
    for actions in policy:
        visits[states, actions] += distribution
        distribution = process.discount * process.transitions.moved(distribution, actions)
    return visits


@dataclass(frozen=True, eq=False)
class Optimum:
    """A solved process."""

    process: Process
    rewards: Floats
    values: Floats
    """`[step][state]`."""
    tie_breaks: Indices | None = None
    """The best action to name in each state, where it is not the first."""

    @classmethod
    def of(cls, process: Process, rewards: Floats, last_values: Floats | None = None) -> "Optimum":
        values = np.zeros((process.horizon + 1, process.shape[0]))
        if last_values is not None:
            values[-1] = last_values
        for step, _, best in backward_steps(process, rewards, last_values):
            values[step] = best
        return cls(process, rewards, values)

    def q_values(self, step: int) -> Floats:
        later = self.process.discount * self.values[step + 1]
        return self._gains + self.process.transitions.expected(later)

    def q_row(self, step: int, state: int) -> Floats:
        expected = self.process.transitions.expected_from(state, self.values[step + 1])
        row: Floats = self._gains[state] + self.process.discount * expected
        return row

    def best_actions(self, step: int, state: int) -> Flags:
        return tied_for_best(self.q_row(step, state), self.values[step + 1])

    def score(self, step: int, state: int, action: object) -> Score:
        process, row, later = self.process, self.q_row(step, state), self.values[step + 1]
        best = first_best(row, later) if self.tie_breaks is None else self.tie_breaks[state]
        return Score.from_loss(
            row.max() - row[process.action_names.position(action)],
            stake=float(stake(row, later)),
            best=process.action_names[int(best)],
            discount=process.discount**step,
        )

    @cached_property
    def random_regrets(self) -> Floats:
        """`[state]`: the expected regret of an episode of random actions that starts there."""
        available, lookahead = self.process.transitions.available, _Lookahead(self.process)
        shares = available / np.maximum(available.sum(axis=-1, keepdims=True), 1)
        values = self.values[-1]
        for _ in range(self.process.horizon):
            values = (shares * (self.rewards + lookahead(values))).sum(axis=-1)
        regrets = self.values[0] - values
        return np.where(regrets > TOLERANCE * np.abs(self.values[0]), regrets, 0.0)

    @cached_property
    def _gains(self) -> Floats:
        return np.where(self.process.transitions.available, self.rewards, -np.inf)


class PolicyIteration:
    """A policy and its values, with the two steps that lead them to the optimum."""

    def __init__(self, process: Process, rewards: Floats) -> None:
        self.process = process
        dynamics = process.transitions
        self._gains = np.where(dynamics.available, rewards, -np.inf)
        self.values = np.zeros(process.shape[0])
        self.policy: Indices = self._gains.argmax(axis=1)
        self._resting = dynamics.stuck.copy()
        """The states in which the policy earns nothing more, so that V is 0."""
        if process.discount == 1:
            self._start_with_a_policy_that_settles()

    def q_values(self) -> Floats:
        process = self.process
        return self._gains + process.discount * process.transitions.expected(self.values)

    def q_row(self, state: int) -> Floats:
        expected = self.process.transitions.expected_from(state, self.values)
        row: Floats = self._gains[state] + self.process.discount * expected
        return row

    def evaluate(self) -> None:
        """Set V to the policy's expected total reward."""
        live = np.flatnonzero(~self._resting)
        rows = live * self.process.shape[1] + self.policy[live]
        going_on = self.process.discount * self.process.transitions.matrix[rows][:, live]
        values = np.zeros_like(self.values)
        values[live] = fixed_point(going_on, self._gains.ravel()[rows], self.values[live])
        self.values = values

    def improve(self) -> int:
        """Give each state its best action under V, and count the states that gain by it."""
        q_values = self.q_values()
        held = np.where(self._resting, 0, q_values[np.arange(len(q_values)), self.policy])
        gains = best_values(q_values) - held > _LEAST_GAIN * stake(q_values, self.values)
        self.policy = np.where(gains, q_values.argmax(axis=1), self.policy)
        self._resting &= ~gains
        if self.process.discount == 1:
            followed = np.arange(self.process.shape[1]) == self.policy[:, None]
            self._ways_to_settle(followed, "rewards can be collected for ever")
        return int(gains.sum())

    def best_action(self, state: int) -> int:
        """The first of the best actions or, with no discount, the policy's own."""
        if self.process.discount == 1:
            return int(self.policy[state])
        return int(first_best(self.q_row(state), self.values))

    def _start_with_a_policy_that_settles(self) -> None:
        dynamics = self.process.transitions
        unpaid = self._gains == 0
        while True:
            can_rest = unpaid.any(axis=1)
            leaves = unpaid & (dynamics.expected((~can_rest).astype(np.float64)) > 0)
            if not leaves.any():
                break
            unpaid &= ~leaves
        self._resting |= can_rest
        ways = self._ways_to_settle(dynamics.available, "the episode can never end")
        self.policy = np.where(self._resting, unpaid.argmax(axis=1), ways)

    def _ways_to_settle(self, allowed: Flags, otherwise: str) -> Indices:
        """For each state, an allowed action that may bring the end or a resting state nearer."""
        from scipy.sparse import csr_array
        from scipy.sparse.csgraph import breadth_first_order

        outcomes = self.process.transitions.outcome_list
        end, actions = self.process.shape
        usable = allowed.ravel()[outcomes.pairs] & (outcomes.probabilities > 0)
        state, action = np.divmod(outcomes.pairs[usable], actions)
        settles = outcomes.terminal | self._resting[outcomes.next_states]
        reached = np.where(settles, end, outcomes.next_states)[usable]
        backwards = csr_array((np.ones(len(state)), (reached, state)), shape=(end + 1, end + 1))
        _, nearer = breadth_first_order(backwards, end, return_predecessors=True)
        for lost in np.flatnonzero((nearer[:end] < 0) & ~self._resting)[:1].tolist():
            raise InputError(
                f"from state {self.process.state_names[lost]} {otherwise}, so the total has no "
                "finite value; give a discount below 1, or a horizon"
            )
        on_the_way = reached == nearer[state]
        # Of a state's actions that are on the way, take the one that is likeliest to advance.
        chances = np.zeros(self.process.shape)
        where = (state[on_the_way], action[on_the_way])
        np.add.at(chances, where, outcomes.probabilities[usable][on_the_way])
        return np.asarray(chances.argmax(axis=1))


def stationary_optimum(process: Process, rewards: Floats) -> Optimum:
    """The solved process. Its values are the same at every step."""
    iteration = PolicyIteration(process, rewards)
    for _ in range(MAX_IMPROVEMENTS):
        iteration.evaluate()
        if not iteration.improve():
            values = np.broadcast_to(iteration.values, (process.horizon + 1, process.shape[0]))
            policy = iteration.policy if process.discount == 1 else None
            return Optimum(process, rewards, values, policy)
    raise InputError(
        f"policy iteration is past the limit of {MAX_IMPROVEMENTS:,} improvements; give a smaller "
        "discount, or a horizon"
    )

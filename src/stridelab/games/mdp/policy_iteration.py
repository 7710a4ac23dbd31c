"""Policy iteration for a Markov decision process with no horizon (Puterman 1994, 6.4 and 7.2).

With mean rewards R, a discount factor g and P the chance of going on in s', it finds

    V(s) = max_a Q(s, a),    Q(s, a) = R(s, a) + g * sum_s' P(s' | s, a) V(s').

Each policy is evaluated by solving its linear system, and a state changes its action only for one
that is better by more than rounding error.

With g = 1 the total is finite only if play settles: it ends, or goes on for ever at no reward.
The first policy is then one that settles from every state, and a strict improvement can only
spoil that by closing a cycle that earns without bound, which is refused. An action may tie with
the best and yet never lead to the end, so the policy found here is the one to follow.
"""

import numpy as np

from stridelab.errors import InputError
from stridelab.games.mdp.arrays import Flags, Floats, Indices
from stridelab.games.mdp.process import Process
from stridelab.games.mdp.solver import Optimum, best_values, first_best, stake
from stridelab.solvers.fixed_point import fixed_point

MAX_IMPROVEMENTS = 10_000

_LEAST_GAIN = 1e-11
"""The share of a state's value by which another action must be better to replace the policy's."""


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

"""The efficient policy and the Clarke prices of a process with several participants.

With R_i participant i's reported rewards, R their sum, and W(pi, r) the expected discounted
total of r from the start under the policy pi,

    pi* maximises W(pi, R),    price_i = max_pi W(pi, R - R_i) - W(pi*, R - R_i).

One pi*, which takes the first of tied actions, gives both the moves and all the prices. The N + 1
maximisations share each matrix product, and one forward pass values pi* for every participant.
"""

from dataclasses import dataclass

import numpy as np

from stridelab.core.decision import TOLERANCE
from stridelab.games.mdp.arrays import Floats, Indices
from stridelab.games.mdp.process import Process
from stridelab.games.mdp.solver import Optimum, backward_steps, first_best, occupancy


@dataclass(frozen=True, eq=False)
class Mechanism:
    efficient: Optimum
    policy: Indices
    """`[step][state]`."""
    visits: Floats
    """The discounted number of times that the policy takes each action in each state."""
    prices: Floats
    stakes: Floats
    """The size of the terms whose difference is each price, by which rounding error is judged."""

    @classmethod
    def of(cls, process: Process, start: Floats, reports: Floats) -> "Mechanism":
        total = reports.sum(axis=0)
        others = total - reports
        values = np.zeros((process.horizon + 1, len(start)))
        policy = np.zeros((process.horizon, len(start)), dtype=np.intp)
        gains = np.where(process.transitions.available, total, -np.inf)
        for step, expected, best in backward_steps(process, np.concatenate([total[None], others])):
            values[step] = best[0]
            policy[step] = first_best(gains + expected[0], values[step + 1])
        visits = occupancy(process, start, policy)
        prices = best[1:] @ start - np.tensordot(others, visits)
        stakes = np.abs(best[1:]) @ start + np.tensordot(np.abs(reports).sum(axis=0), visits)
        prices[prices <= TOLERANCE * stakes] = 0
        return cls(Optimum(process, total, values), policy, visits, prices, stakes)

    def worth(self, rewards: Floats) -> Floats:
        """The expected total of each participant's `rewards` under the policy."""
        return np.tensordot(rewards, self.visits)

    def utilities(self, rewards: Floats) -> Floats:
        return self.worth(rewards) - self.prices

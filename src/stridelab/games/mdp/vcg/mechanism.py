"""The efficient policy and the Clarke prices of a process with several participants.

With R_i participant i's reported rewards, R their sum, and W(pi, r) the expected discounted
total of r from the start under the policy pi,

    pi* maximises W(pi, R),    price_i = max_pi W(pi, R - R_i) - W(pi*, R - R_i).

One pi*, which takes the first of tied actions, gives both the moves and all the prices. The N + 1
maximisations share each matrix product, and one forward pass values pi* for every participant.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import PrivateAttr

from stridelab.core.decision import TOLERANCE
from stridelab.core.rules import Solution
from stridelab.figures.data import AllRows, Chart, Figure, Series, Table
from stridelab.games.mdp.arrays import Floats, Indices
from stridelab.games.mdp.names import Name
from stridelab.games.mdp.process import Process
from stridelab.games.mdp.solution import describe_choices, states_in_order, table_by_state
from stridelab.games.mdp.solver import Optimum, backward_steps, first_best, occupancy
from stridelab.games.mdp.vcg.views import Market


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

    def utilities(self, rewards: Floats) -> Floats:
        """The expected total of each participant's `rewards` under the policy, less its price."""
        return np.tensordot(rewards, self.visits) - self.prices


class Allocation(Solution):
    welfare: float
    """The expected sum of all participants' rewards."""
    policy: tuple[tuple[Name | None, ...], ...]
    """`[step][state]`; None in a state without actions."""
    prices: tuple[float, ...]
    utilities: tuple[float, ...]
    participants: tuple[str, ...]
    states: tuple[Name, ...]

    _market: Market = PrivateAttr()

    @classmethod
    def of(cls, market: Market, mechanism: Mechanism, rewards: Floats) -> "Allocation":
        process = market.process
        names = np.array([*process.action_names.all, None], dtype=object)
        chosen = np.where(process.transitions.stuck, -1, mechanism.policy)
        allocation = cls.model_construct(
            welfare=float(mechanism.efficient.values[0] @ market.start.array),
            policy=tuple(map(tuple, names[chosen].tolist())),
            prices=tuple(mechanism.prices.tolist()),
            utilities=tuple(mechanism.utilities(rewards).tolist()),
            participants=market.participants,
            states=tuple(process.state_names.all),
        )
        allocation._market = market
        return allocation

    def exhibits(self) -> Sequence[Figure]:
        process = self._market.process
        accounts = zip(self.participants, self.prices, self.utilities, strict=True)

        def row(state: int) -> tuple[Name, str]:
            choices = describe_choices(process, state, lambda h, s: str(self.policy[h][s]))
            return self.states[state], choices

        states = states_in_order(self._market.start.array)
        return [
            Table(
                title="VCG prices",
                caption=f"The efficient policy has an expected welfare of {self.welfare:.8g}.",
                columns=("participant", "expected reward", "price", "utility"),
                rows=tuple((name, gain + price, price, gain) for name, price, gain in accounts),
            ),
            table_by_state(
                "Efficient policy",
                ("state", "action"),
                AllRows(states, row, "Of tied actions, the first is taken."),
            ),
            Chart(
                title="Prices and utilities",
                x_label="participant",
                y_label="reward",
                series=(
                    Series(label="price", x=self.participants, y=self.prices, mark="bars"),
                    Series(label="utility", x=self.participants, y=self.utilities, mark="bars"),
                ),
            ),
        ]

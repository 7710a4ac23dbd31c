"""The efficient policy and the Clarke prices of a process with several participants.

With R_i participant i's reported rewards, R their sum, and W(pi, r) the expected discounted
total of r from the start under the policy pi,

    pi* maximises W(pi, R),    price_i = max_pi W(pi, R - R_i) - W(pi*, R - R_i).

One pi*, which takes the first of tied actions, gives both the moves and all the prices. The N + 1
maximisations share each matrix product, and one forward pass values pi* for every participant.
Where that subtraction leaves too few digits, a price is found as the regret of pi* for R - R_i.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import PrivateAttr

from stridelab.core.rules import Solution
from stridelab.figures.data import Chart, Figure, Series, Table
from stridelab.games.mdp.arrays import Floats, Indices
from stridelab.games.mdp.names import Name
from stridelab.games.mdp.problem import Problem, best_values
from stridelab.games.mdp.process import Process
from stridelab.games.mdp.solution import describe_choices, table_by_state
from stridelab.games.mdp.solver import Optimum, backward_steps, occupancy
from stridelab.games.mdp.vcg.views import Market

MOST_STAKE = 100
"""In units of the spread of the rewards. Large rewards do not excuse a wrong price."""


@dataclass(frozen=True, eq=False)
class Mechanism:
    efficient: Optimum
    policy: Indices
    """`[step][state]`."""
    visits: Floats
    """The discounted number of times that the policy takes each action in each state."""
    prices: Floats
    stakes: Floats
    """For each price, the amount beside which an error in it is judged."""

    @classmethod
    def of(cls, process: Process, start: Floats, reports: Floats) -> "Mechanism":
        problem, others = Problem(process, reports), sums_without_each(reports)
        values = np.zeros((process.horizon + 1, len(start)))
        policy = np.zeros((process.horizon, len(start)), dtype=np.intp)
        leads, largest = np.zeros(process.horizon), np.zeros(len(reports) + 1)
        stacked = np.concatenate([problem.rewards[None], others])
        for step, expected, best in backward_steps(process, stacked):
            values[step], largest = best[0], np.maximum(largest, np.abs(best).max(axis=1))
            policy[step], leads[step] = _best_and_least_lead(problem.gains + expected[0])
        efficient = Optimum(problem, values).checked()
        for step in np.flatnonzero(leads <= 1e3 * efficient.errors[:-1]).tolist():
            policy[step] = efficient.policy(step)
        visits = occupancy(process, start, policy)
        prices = best[1:] @ start - np.tensordot(others, visits)
        sizes = np.abs(best[1:]) @ start + np.tensordot(np.abs(reports).sum(axis=0), visits)
        for payer, price in enumerate(prices.tolist()):
            error = problem.step_error(process.horizon * (largest[payer + 1] + sizes[payer]))
            if problem.blurs(np.array([price]), error):
                without = Problem(process, rewards_without(reports, payer))
                prices[payer] = Optimum.of(without).regret_of(policy, start)
            elif price <= error:
                prices[payer] = 0
        stakes = np.maximum(prices, np.minimum(sizes, MOST_STAKE * problem.spread))
        return cls(efficient, policy, visits, prices, stakes)


def rewards_without(reports: Floats, participant: int) -> Floats:
    """`reports` with 0 for all of that participant's."""
    others = reports.copy()
    others[participant] = 0
    return others


def sums_without_each(reports: Floats) -> Floats:
    """For each participant, the others' total. Taking a huge report off the whole would lose it."""
    sums = np.zeros_like(reports)
    sums[1:] += reports[:-1].cumsum(axis=0)
    sums[:-1] += reports[:0:-1].cumsum(axis=0)[::-1]
    return sums


def _best_and_least_lead(q_values: Floats) -> tuple[Indices, float]:
    """Each state's best action, and the least by which one of them beats the next best."""
    actions, best = q_values.argmax(axis=1), best_values(q_values)
    q_values[np.arange(len(actions)), actions] = -np.inf
    return actions, float((best - q_values.max(axis=1)).min())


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
            utilities=tuple((np.tensordot(rewards, mechanism.visits) - mechanism.prices).tolist()),
            participants=market.participants,
            states=tuple(process.state_names.all),
        )
        allocation._market = market
        return allocation

    def exhibits(self) -> Sequence[Figure]:
        process = self._market.process
        accounts = zip(self.participants, self.prices, self.utilities, strict=True)

        def row(state: int) -> tuple[Name, str]:
            choices = describe_choices(process, state, lambda h: str(self.policy[h][state]))
            return self.states[state], choices

        ties, start = "Of tied actions, the first is taken.", self._market.start.array
        return [
            Table(
                title="VCG prices",
                caption=f"The efficient policy has an expected welfare of {self.welfare:.8g}.",
                columns=("participant", "expected reward", "price", "utility"),
                rows=tuple((name, gain + price, price, gain) for name, price, gain in accounts),
            ),
            table_by_state("Efficient policy", ties, ("state", "action"), row, start),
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

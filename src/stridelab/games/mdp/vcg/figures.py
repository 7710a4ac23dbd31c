"""The mechanism's answer, and how the prices in a run compare with it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from pydantic import PrivateAttr

from stridelab import stats
from stridelab.core.events import Decided
from stridelab.core.records import TrialRecord
from stridelab.core.rules import Solution
from stridelab.figures.data import AllRows, Chart, Figure, Series, Table
from stridelab.figures.subjects import Subject, subject_labels, subject_table
from stridelab.games.mdp.arrays import Floats
from stridelab.games.mdp.names import Name
from stridelab.games.mdp.solution import spells, states_in_order, table_by_state
from stridelab.games.mdp.vcg.mechanism import Mechanism
from stridelab.games.mdp.vcg.views import Market

MAX_POINTS = 500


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
            return self.states[state], spells(process, state, lambda h, s: str(self.policy[h][s]))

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


class _Prices:
    """What one cell's designer charged."""

    def __init__(self) -> None:
        self.points: list[tuple[float, float]] = []
        self.exact, self.error, self.failed = stats.Tally(), stats.Tally(), stats.Tally()

    def add(self, decided: Decided, unit: int) -> None:
        self.exact.add(decided.score.optimal, unit=unit)
        self.error.add(decided.score.regret, unit=unit)
        self.failed.add(decided.outcome != "ok", unit=unit)
        right, charged = decided.score.best, decided.action
        has_room = len(self.points) < MAX_POINTS
        if has_room and isinstance(right, int | float) and isinstance(charged, int | float):
            self.points.append((right, charged))


def prices_against_vcg(trials: Iterable[TrialRecord]) -> Sequence[Figure]:
    charged: dict[Subject, _Prices] = defaultdict(_Prices)
    for record in trials:
        for decided in record.trial.decisions:
            if decided.kind == "price" and (subject := record.subjects.get(decided.seat)):
                charged[subject].add(decided, record.trial.series)
    rows = (
        (
            subject,
            {
                "exact": stats.rate(prices.exact),
                "mean error": stats.mean(prices.error, floor=0),
                "failed": stats.rate(prices.failed),
            },
        )
        for subject, prices in charged.items()
    )
    caption = "A failed price is charged as 0, and never counts as exact."
    table = subject_table("Accuracy of prices", rows, caption)
    points = {subject: prices.points for subject, prices in charged.items() if prices.points}
    labels = subject_labels(points)
    if not points:
        return [table] if charged else []
    highest = max(right for own in points.values() for right, _ in own)
    chart = Chart(
        title="Prices against VCG",
        caption=f"A point for each price that was named, up to {MAX_POINTS} a cell.",
        x_label="VCG price",
        y_label="price charged",
        series=(
            Series(label="exact", x=(0, highest), y=(0, highest), benchmark=True),
            *(
                Series(label=labels[subject], x=x, y=y, mark="points", entrant=subject.entrant)
                for subject, own in points.items()
                for x, y in [zip(*own, strict=True)]
            ),
        ),
    )
    return [chart, table]

"""The exact answer to a process, as data and as exhibits."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from itertools import groupby
from typing import Annotated, Any, Self, TypeAlias, cast

import numpy as np
from pydantic import PlainSerializer, PrivateAttr, computed_field

from stridelab.core.rules import Solution
from stridelab.figures.data import AllRows, Chart, Entry, Figure, Series, Table
from stridelab.games.mdp.arrays import Flags, Floats, Numbers
from stridelab.games.mdp.names import Name
from stridelab.games.mdp.process import Process
from stridelab.games.mdp.solver import Optimum

MAX_Q_VALUES = 50_000_000
STATES_SHOWN = 25
STATES_CHARTED = 6
CHOICES_SHOWN = 4

_NO_ACTIONS = "none: the episode is over"

Policy: TypeAlias = tuple[tuple[tuple[Name, ...], ...], ...]
RowOf: TypeAlias = Callable[[int], tuple[Entry, ...]]


def _step_by_step(array: Floats) -> Iterator[Any]:
    """Lazily, as a large array takes several times its size as Python lists."""
    for table in array:
        missing = np.isnan(table)
        yield (np.where(missing, np.array(None), table) if missing.any() else table).tolist()


ByStep: TypeAlias = Annotated[
    Any, PlainSerializer(_step_by_step, Any, when_used="json-unless-none")
]
"""A NumPy array, written to JSON as lists with null for NaN."""


class ProcessSolution(Solution):
    value: float
    """The optimal expected return from the start."""
    start: dict[str, float]
    """The chance of starting in each state that has any."""
    states: tuple[Name, ...]
    actions: tuple[Name, ...]
    """The names, in the order of the arrays."""

    _optimum: Optimum = PrivateAttr()
    _start: Floats = PrivateAttr()

    @classmethod
    def _of(cls, optimum: Optimum, start: Floats, **fields: Any) -> Self:
        names = optimum.process.state_names
        solution = cls.model_construct(
            value=float(start @ optimum.values[0]),
            start={str(names[s]): float(start[s]) for s in np.flatnonzero(start).tolist()},
            states=tuple(names.all),
            actions=tuple(optimum.process.action_names.all),
            **fields,
        )
        solution._optimum, solution._start = optimum, start
        return cast(Self, solution)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self.model_dump_json() == other.model_dump_json()

    def _tables(self, row: RowOf, caption: str) -> list[Table]:
        """The value, and each state's `row` of the policy."""
        process = self._optimum.process
        horizon = "infinite" if process.endless else process.horizon
        start = f"state {next(iter(self.start))}" if len(self.start) == 1 else "a random start"
        value = Table(
            title="Optimal value",
            caption=f"The expected total reward from {start}, under optimal play.",
            columns=("value", "horizon", "states", "actions"),
            rows=((self.value, horizon, *process.shape),),
        )
        columns = ("state", "value", "best action")
        return [value, table_by_state("Optimal policy", caption, columns, row, self._start)]


class Plan(ProcessSolution):
    values: ByStep
    """`[step][state]`, with a last row of terminal rewards, or of zeros."""

    @classmethod
    def of(cls, optimum: Optimum, start: Floats, paid_at_end: Numbers | None = None) -> Self:
        return cls._of(optimum, start, values=_shown(optimum.values, optimum.process, paid_at_end))

    def __repr_args__(self) -> Iterator[tuple[str, Any]]:
        yield "value", self.value

    @computed_field  # type: ignore[prop-decorator]
    @cached_property
    def q_values(self) -> ByStep:
        """`[step][state][action]`, NaN where a state lacks the action. None if too many."""
        process = self._optimum.process
        if process.horizon * process.transitions.available.size > MAX_Q_VALUES:
            return None
        q_values = np.stack([self._optimum.q_values(step) for step in range(process.horizon)])
        q_values[:, ~process.transitions.available] = np.nan
        return q_values

    @computed_field  # type: ignore[prop-decorator]
    @cached_property
    def optimal_actions(self) -> Policy:
        """`[step][state]`: every best action."""
        steps = range(self._optimum.process.horizon)
        return tuple(_all_best_actions(self._optimum, step) for step in steps)

    def exhibits(self) -> Sequence[Figure]:
        process, values = self._optimum.process, self.values

        @cache
        def tied_in(block: int) -> Flags:
            """A table's worth of states takes hardly longer than one."""
            states = slice(block * STATES_SHOWN, (block + 1) * STATES_SHOWN)
            return np.stack([self._optimum.gaps(h, states) == 0 for h in range(process.horizon)])

        def row(state: int) -> tuple[Entry, ...]:
            tied = tied_in(state // STATES_SHOWN)[:, state % STATES_SHOWN]
            in_words = cache(lambda key: _best_in_words(process, state, np.frombuffer(key, bool)))
            choices = describe_choices(process, state, lambda h: in_words(tied[h].tobytes()))
            return self.states[state], float(values[0, state]), choices

        return [
            *self._tables(row, "Each state's value is at step 0."),
            Chart(
                title="Optimal value by step",
                x_label="step",
                y_label="expected reward still to come",
                series=tuple(
                    Series(
                        label=f"state {self.states[state]}",
                        x=tuple(range(process.horizon + 1)),
                        y=tuple(values[:, state].tolist()),
                    )
                    for state in _states_in_order(self._start)[:STATES_CHARTED]
                ),
            ),
        ]


class StationaryPlan(ProcessSolution):
    """The answer to a process with no horizon, which is the same at every step."""

    values: tuple[float, ...]
    """By state."""
    q_values: tuple[tuple[float | None, ...], ...]
    """`[state][action]`; None where a state lacks the action."""
    optimal_actions: tuple[tuple[Name, ...], ...]
    """By state: every action with the highest Q."""
    policy: tuple[Name | None, ...]
    """By state: one optimal policy. None in a state without actions."""

    @classmethod
    def of(cls, optimum: Optimum, start: Floats, paid_at_end: Numbers | None) -> Self:
        process, best = optimum.process, _all_best_actions(optimum, 0)
        q_values = np.where(process.transitions.available, optimum.q_values(0), np.array(None))
        chosen = zip(best, optimum.policy(0).tolist(), strict=True)
        policy = [process.action_names[action] if tied else None for tied, action in chosen]
        return cls._of(
            optimum,
            start,
            values=tuple(_shown(optimum.values[0], process, paid_at_end).tolist()),
            q_values=tuple(map(tuple, q_values.tolist())),
            optimal_actions=best,
            policy=tuple(policy),
        )

    def exhibits(self) -> Sequence[Figure]:
        optimum = self._optimum

        def row(state: int) -> tuple[Entry, ...]:
            if optimum.process.transitions.stuck[state]:
                best = _NO_ACTIONS
            elif optimum.process.discount < 1:
                best = _best_in_words(optimum.process, state, optimum.gaps_in(0, state) == 0)
            else:
                best = str(self.policy[state])
            return self.states[state], self.values[state], best

        return self._tables(row, "It is the same at every step.")


def _shown(values: Floats, process: Process, paid_at_end: Numbers | None) -> Floats:
    """A copy of `values` in which a state without actions is worth its terminal reward."""
    if paid_at_end is None:
        return values.copy()
    return np.where(process.transitions.stuck, paid_at_end.array, values)


def _all_best_actions(optimum: Optimum, step: int) -> tuple[tuple[Name, ...], ...]:
    tied = optimum.gaps(step) == 0
    # States far outnumber the sets of actions that are best, so they share the tuples.
    keys = np.ascontiguousarray(tied).view(f"V{tied.shape[1]}").ravel()
    _, firsts, kinds = np.unique(keys, return_index=True, return_inverse=True)
    named = [optimum.process.named_actions(tied[state]) for state in firsts]
    return tuple(named[kind] for kind in kinds.tolist())


def _best_in_words(process: Process, state: int, is_best: Flags) -> str:
    tied = process.named_actions(is_best)
    all_tied = len(tied) == process.transitions.available[state].sum() > 1
    return "any" if all_tied else " or ".join(map(str, tied))


def _states_in_order(start: Floats) -> Sequence[int]:
    """As they are listed or, if not all are shown, with the likeliest first states in front."""
    if len(start) <= STATES_SHOWN:
        return range(len(start))
    states: list[int] = np.argsort(-start, kind="stable").tolist()
    return states


def table_by_state(
    title: str, caption: str, columns: tuple[str, ...], row: RowOf, start: Floats
) -> Table:
    """The first states' rows, with the rest at hand for a front that can page."""
    states, hidden = _states_in_order(start), len(start) - STATES_SHOWN
    left_out = f" The JSON form has the other {hidden:,} states." if hidden > 0 else ""
    rows = tuple(map(row, states[:STATES_SHOWN]))
    table = Table(title=title, caption=caption + left_out, columns=columns, rows=rows)
    return table.excerpt_of(AllRows(states, row, caption))


def describe_choices(process: Process, state: int, choice: Callable[[int], str]) -> str:
    """A state's `choice` at each step, such as `repair (steps 0-8), run (9-11)`."""
    if process.transitions.stuck[state]:
        return _NO_ACTIONS
    runs = [(action, list(steps)) for action, steps in groupby(range(process.horizon), choice)]
    if len(runs) == 1:
        return runs[0][0]
    words = [
        f"{action} (steps {steps[0]}-{steps[-1]})" if steps[1:] else f"{action} (step {steps[0]})"
        for action, steps in runs
    ]
    return ", ".join([*words[:CHOICES_SHOWN], *["..."] * (len(words) > CHOICES_SHOWN)])

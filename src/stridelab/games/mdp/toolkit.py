"""Value iteration as operations, one step at a time. All three games build on these."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, TypeAlias, TypeVar

import numpy as np
from pydantic import JsonValue

from stridelab.core.toolkit import Operation, OperationError, WorkingMemory
from stridelab.games.mdp.arrays import Flags, Floats, Indices
from stridelab.games.mdp.names import CheckedName, Name
from stridelab.games.mdp.problem import ROUNDING, Problem, best_values
from stridelab.games.mdp.process import Frame
from stridelab.games.mdp.solver import Optimum
from stridelab.games.mdp.view import ProcessView

ViewT = TypeVar("ViewT", bound=ProcessView)
Lookahead: TypeAlias = Callable[[Floats], Floats]
"""From a value for each state to its expectation after each state and action."""


class ValueTables:
    """Q and V of one value iteration.

    Q is kept as the terms that were added to it. Adding one twice therefore changes nothing, and
    memory grows with the states and not with the pairs of a state and an action.
    """

    def __init__(
        self, frame: Frame, available: Flags, lookahead: Lookahead, **terms: Floats
    ) -> None:
        self._frame = frame
        self._barred = np.where(available, 0.0, -np.inf)
        self._lookahead = lookahead
        self._terms = terms
        self._added: dict[int, dict[str, Floats]] = {}
        self._later: dict[int, Floats] = {}
        self._values = {frame.horizon: np.zeros(len(available))}
        self._largest = 0.0

    @property
    def steps_valued(self) -> int:
        return len(self._values) - 1

    def add(self, term: str, step: int) -> None:
        self._added.setdefault(step, {})[term] = self._terms[term]

    def add_lookahead(self, step: int) -> None:
        self._later[step] = self.values(step + 1)

    def update_value(self, step: int) -> None:
        self._values[step] = best_values(self.q_values(step))
        self._largest = max(self._largest, float(np.abs(self._values[step]).max()))

    def has_values(self, step: int) -> bool:
        return step in self._values

    def values(self, step: int) -> Floats:
        if not self.has_values(step):
            raise OperationError(
                f"V of step {step} is not known yet; work from the last step back, and call "
                "update_value at each"
            )
        return self._values[step]

    def q_values(self, step: int) -> Floats:
        if step not in self._added and step not in self._later:
            raise OperationError(f"Q of step {step} is empty; call add_reward and add_lookahead")
        total = sum(self._added.get(step, {}).values(), self._barred)
        if step in self._later:
            total = total + self._lookahead(self._frame.discount * self._later[step])
        return total

    def q_by_action(self, step: int, state: Name) -> dict[str, Any]:
        return self._frame.by_action(self.q_values(step)[self._frame.state_names.position(state)])

    def policy(self, step: int, states: slice = slice(0, None)) -> Indices:
        """The first best action of each of `states`."""
        return np.asarray(self._gaps(self.q_values(step)[states], step, states).argmin(axis=1))

    def best_action(self, step: int, state: Name) -> Name:
        position = self._frame.state_names.position(state)
        if not (self._barred[position] == 0).any():
            raise OperationError(f"state {state} has no actions")
        return self._frame.action_names[int(self.policy(step, slice(position, position + 1))[0])]

    def _gaps(self, q_values: Floats, step: int, states: slice) -> Floats:
        """The best Q less each action's, or 0 where rounding explains the difference."""
        best = best_values(q_values)[:, None]
        return np.maximum(best - q_values - ROUNDING * self._frame.horizon * np.abs(best), 0)


class KnownTables(ValueTables):
    """Value iteration on a known `problem`.

    Where rounding could hide which action is best, the same induction is repeated with more
    digits. Tables that were built wrongly, so that Q is not that of `problem`, get no such help.
    """

    def __init__(self, problem: Problem, **terms: Floats) -> None:
        dynamics = problem.process.transitions
        super().__init__(problem.process, dynamics.available, dynamics.expected, **terms)
        self.problem = problem

    @property
    def error(self) -> float:
        """A bound on the rounding error of any Q."""
        return self._frame.horizon * self.problem.step_error(self._largest)

    @cached_property
    def optimum(self) -> Optimum:
        return Optimum.of(self.problem)

    def _gaps(self, q_values: Floats, step: int, states: slice) -> Floats:
        if (gaps := self.problem.checked_gaps(q_values, self.error, states.start)) is not None:
            return gaps
        if np.allclose(q_values, self.optimum.q_values(step)[states], 1e-12, 2 * self.error):
            return self.optimum.gaps(step)[states]
        return super()._gaps(q_values, step, states)


class Planning(WorkingMemory[ViewT]):
    @property
    @abstractmethod
    def tables(self) -> ValueTables: ...

    def variables(self) -> dict[str, JsonValue]:
        view = self.view
        return {"horizon": view.frame.horizon, "step": view.step, "state": view.state}

    def situation(self) -> str:
        """Nothing: the variables say where play stands, and the operations read the rest."""
        return ""

    def ranges(self) -> Mapping[str, Sequence[Name]]:
        return {"step": range(self.view.frame.horizon), "state": self.view.frame.state_names.all}

    def describe(self) -> str:
        valued = self.tables.steps_valued
        return f"V of {valued} steps" if valued else ""

    def call_limit(self) -> int:
        return 1000 + 20 * self.view.frame.horizon


class AddReward(Operation[Planning[Any]]):
    """Add the immediate rewards to Q of this step."""

    step: int

    def run(self, memory: Planning[Any]) -> None:
        memory.tables.add("rewards", self.step)


class AddLookahead(Operation[Planning[Any]]):
    """Add the expected V of the next step to Q of this step."""

    step: int

    def run(self, memory: Planning[Any]) -> None:
        memory.tables.add_lookahead(self.step)


class UpdateValue(Operation[Planning[Any]]):
    """Set V of this step to the highest Q in each state."""

    step: int

    def run(self, memory: Planning[Any]) -> None:
        memory.tables.update_value(self.step)


class GetQ(Operation[Planning[Any]]):
    """Each action's Q at this step and state."""

    step: int
    state: CheckedName

    def run(self, memory: Planning[Any]) -> dict[str, Any]:
        return memory.tables.q_by_action(self.step, self.state)


class BestAction(Operation[Planning[Any]]):
    """The first action with the highest Q at this step and state."""

    step: int
    state: CheckedName

    def run(self, memory: Planning[Any]) -> Name:
        return memory.tables.best_action(self.step, self.state)


BACKUP = (AddLookahead, UpdateValue, GetQ, BestAction)
"""The operations that follow those which add rewards to Q."""

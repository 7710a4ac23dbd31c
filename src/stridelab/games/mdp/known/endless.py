"""Policy iteration as operations, for a known process with no horizon."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from pydantic import JsonValue

from stridelab.core.toolkit import Example, Operation, OperationError, Toolkit, WorkingMemory
from stridelab.errors import InputError
from stridelab.games.mdp.known.view import EndlessView
from stridelab.games.mdp.names import CheckedName, Name
from stridelab.games.mdp.policy_iteration import MAX_IMPROVEMENTS, PolicyIteration


class PolicyMemory(WorkingMemory[EndlessView]):
    """One policy and its values. The first policy takes the best immediate reward."""

    @cached_property
    def iteration(self) -> PolicyIteration:
        view = self.view
        rewards = view.rewards.array + view.process.ending_rewards(view.terminal_rewards)
        with _as_operation_error():
            return PolicyIteration(view.process, rewards)

    def position(self, state: Name) -> int:
        position = self.view.process.state_names.position(state)
        if self.view.process.transitions.stuck[position]:
            raise OperationError(f"state {state} has no actions")
        return position

    def variables(self) -> dict[str, JsonValue]:
        return {"discount": self.view.process.discount, "state": self.view.state}

    def situation(self) -> str:
        """Nothing: the variables say where play stands, and the operations read the rest."""
        return ""

    def ranges(self) -> Mapping[str, Sequence[Name]]:
        return {"state": self.view.process.state_names.all}

    def call_limit(self) -> int:
        return 3 * MAX_IMPROVEMENTS


@contextmanager
def _as_operation_error() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise OperationError(str(error)) from None


class ComputeValues(Operation[PolicyMemory]):
    """Set V to the expected total reward of following the current policy for ever."""

    def run(self, memory: PolicyMemory) -> None:
        memory.iteration.evaluate()


class ImprovePolicy(Operation[PolicyMemory]):
    """Give each state its best action under V. Returns how many states changed."""

    def run(self, memory: PolicyMemory) -> int:
        with _as_operation_error():
            return memory.iteration.improve()


class GetQ(Operation[PolicyMemory]):
    """Each action's reward plus the discounted expected V, in this state."""

    state: CheckedName

    def run(self, memory: PolicyMemory) -> dict[str, Any]:
        return memory.view.process.by_action(memory.iteration.q_row(memory.position(self.state)))


class BestAction(Operation[PolicyMemory]):
    """An action with the highest Q in this state."""

    state: CheckedName

    def run(self, memory: PolicyMemory) -> Name:
        best = memory.iteration.best_action(memory.position(self.state))
        return memory.view.process.action_names[best]


ALGORITHM = """
# Policy iteration: value the policy and improve it, until no state changes.
compute_values()
while improve_policy() > 0:
    compute_values()
def plan():
    return best_action(state=state)
answer(plan())
"""

WORKED_CODE = """
process = facts["process"]
P, R = process["transitions"], facts["rewards"]
states, actions = range(len(R)), range(len(R[0]))
# Value iteration: with a discount, V converges whatever it starts from.
V, change = [0 for s in states], 1
while change > 1e-10:
    later = [[sum(p * v for p, v in zip(P[s][a], V)) for a in actions] for s in states]
    Q = [[R[s][a] + process["discount"] * later[s][a] for a in actions] for s in states]
    change = max(abs(max(Q[s]) - V[s]) for s in states)
    V = [max(Q[s]) for s in states]
row = Q[facts["state"]]
print(row.index(max(row)))
"""

ENDLESS_TOOLKIT = Toolkit(
    view_type=EndlessView,
    memory=PolicyMemory,
    operations=(ComputeValues, ImprovePolicy, GetQ, BestAction),
    algorithm=ALGORITHM,
    examples=(
        Example({"horizon": "infinite", "discount": 0.5, "states": 2, "actions": 2}),
        Example(
            {
                "horizon": "infinite",
                "discount": 0.75,
                "states": ["low", "fair", "high"],
                "actions": ["hold", "sell"],
            },
            ("hold", "sell"),
        ),
    ),
    worked_code=WORKED_CODE,
)

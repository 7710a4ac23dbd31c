"""Value iteration over a known process and, where it has no horizon, policy iteration."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from pydantic import JsonValue

from stridelab.core.toolkit import Example, Operation, OperationError, Toolkit, WorkingMemory
from stridelab.errors import InputError
from stridelab.games.mdp.known.view import EndlessView, MdpView, TerminalRewardView
from stridelab.games.mdp.names import CheckedName, Name
from stridelab.games.mdp.policy_iteration import MAX_IMPROVEMENTS, PolicyIteration
from stridelab.games.mdp.problem import Problem
from stridelab.games.mdp.toolkit import BACKUP, AddReward, KnownTables, Planning


class KnownModel(Planning[MdpView]):
    @cached_property
    def tables(self) -> KnownTables:
        process, rewards = self.view.process, self.view.rewards.array
        paid = self.view.terminal_rewards if isinstance(self.view, TerminalRewardView) else None
        terms = {"rewards": rewards}
        if paid:
            early = process.ending_rewards(paid)
            at_horizon = process.discount * process.transitions.expected(paid.array)
            terms |= {"early_end": early, "last_step": early + at_horizon}
        return KnownTables(Problem(process, rewards, paid), **terms)


class AddTerminalReward(Operation[KnownModel]):
    """Add to Q of this step the expected terminal reward of the episodes that end with it."""

    step: int

    def run(self, memory: KnownModel) -> None:
        is_last = self.step == memory.view.process.horizon - 1
        memory.tables.add("last_step" if is_last else "early_end", self.step)


ALGORITHM = """
# Value iteration, from the last step back.
for h in reversed(range(horizon)):
    add_reward(step=h)
    add_lookahead(step=h)
    update_value(step=h)
def plan():
    return best_action(step=step, state=state)
answer(plan())
"""

WORKED_CODE = """
process = facts["process"]
P, R = process["transitions"], facts["rewards"]
states, actions = range(len(R)), range(len(R[0]))
# Value iteration: nothing is earned after the last step, so work back from there.
V = [0 for s in states]
for h in range(process["horizon"] - facts["step"]):
    later = [[sum(p * v for p, v in zip(P[s][a], V)) for a in actions] for s in states]
    Q = [[R[s][a] + process["discount"] * later[s][a] for a in actions] for s in states]
    V = [max(Q[s]) for s in states]
row = Q[facts["state"]]
print(row.index(max(row)))
"""

TOOLKIT = Toolkit(
    view_type=MdpView,
    memory=KnownModel,
    operations=(AddReward, *BACKUP),
    algorithm=ALGORITHM,
    examples=(
        Example({"horizon": 3, "states": 2, "actions": 2}),
        Example(
            {"horizon": 7, "states": ["low", "fair", "high"], "actions": ["hold", "sell"]},
            ("hold", "sell"),
        ),
    ),
    worked_code=WORKED_CODE,
)

TERMINAL_REWARD_TOOLKIT = Toolkit(
    view_type=TerminalRewardView,
    memory=KnownModel,
    operations=(AddReward, AddTerminalReward, *BACKUP),
    algorithm=ALGORITHM.replace(
        "    add_lookahead", "    add_terminal_reward(step=h)\n    add_lookahead"
    ),
    examples=tuple(
        Example({**example.parameters, "terminal_rewards": paid}, example.moves)
        for example, paid in zip(TOOLKIT.examples, ([2, -1], {"high": 5}), strict=True)
    ),
    worked_code=WORKED_CODE.replace("[0 for s in states]", 'facts["terminal_rewards"]').replace(
        "nothing is earned after", "only the terminal reward follows"
    ),
)


class PolicyMemory(WorkingMemory[EndlessView]):
    """One policy and its values. The first policy takes the best immediate reward."""

    @cached_property
    def iteration(self) -> PolicyIteration:
        view = self.view
        with _as_operation_error():
            return PolicyIteration(Problem(view.process, view.rewards.array, view.terminal_rewards))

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
        with _as_operation_error():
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
        return memory.view.process.by_action(memory.iteration.q_values[memory.position(self.state)])


class BestAction(Operation[PolicyMemory]):
    """An action with the highest Q in this state."""

    state: CheckedName

    def run(self, memory: PolicyMemory) -> Name:
        best = int(memory.iteration.best_actions()[memory.position(self.state)])
        return memory.view.process.action_names[best]


ENDLESS_ALGORITHM = """
# Policy iteration: value the policy and improve it, until no state changes.
compute_values()
while improve_policy() > 0:
    compute_values()
def plan():
    return best_action(state=state)
answer(plan())
"""

ENDLESS_WORKED_CODE = """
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
    algorithm=ENDLESS_ALGORITHM,
    examples=tuple(
        Example({**example.parameters, "horizon": "infinite", "discount": discount}, example.moves)
        for example, discount in zip(TOOLKIT.examples, (0.5, 0.75), strict=True)
    ),
    worked_code=ENDLESS_WORKED_CODE,
)

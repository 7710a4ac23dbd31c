"""Value iteration over a known process."""

from functools import cached_property

from pydantic import JsonValue

from stridelab.core.toolkit import Example, Operation, Toolkit
from stridelab.games.mdp.iteration import (
    AddLookahead,
    AddReward,
    BestAction,
    GetQ,
    Planning,
    UpdateValue,
    ValueTables,
)
from stridelab.games.mdp.known.view import MdpView, TerminalRewardView
from stridelab.games.mdp.process import Process


class KnownModel(Planning[MdpView]):
    @property
    def frame(self) -> Process:
        return self.view.process

    @cached_property
    def tables(self) -> ValueTables:
        dynamics, rewards = self.frame.transitions, self.view.rewards.array
        terms = {"rewards": rewards}
        if isinstance(self.view, TerminalRewardView) and (paid := self.view.terminal_rewards):
            early = self.frame.ending_rewards(paid)
            at_horizon = self.frame.discount * dynamics.expected(paid.array)
            terms |= {"early_end": early, "last_step": early + at_horizon}
        return ValueTables(self.frame, dynamics.available, dynamics.expected, **terms)

    def variables(self) -> dict[str, JsonValue]:
        return {"horizon": self.frame.horizon, "step": self.view.step, "state": self.view.state}


class AddTerminalReward(Operation[KnownModel]):
    """Add to Q of this step the expected terminal reward of the episodes that end with it."""

    step: int

    def run(self, memory: KnownModel) -> None:
        is_last = self.step == memory.frame.horizon - 1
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
    operations=(AddReward, AddLookahead, UpdateValue, GetQ, BestAction),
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
    operations=(AddReward, AddTerminalReward, AddLookahead, UpdateValue, GetQ, BestAction),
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

"""The VCG mechanism as operations: value iteration for everyone, and without each participant."""

from collections.abc import Mapping, Sequence

import numpy as np
from pydantic import JsonValue

from stridelab.core.decision import TOLERANCE
from stridelab.core.toolkit import Example, Operation, Toolkit, WorkingMemory
from stridelab.games.mdp.names import Name
from stridelab.games.mdp.problem import Problem
from stridelab.games.mdp.solver import occupancy
from stridelab.games.mdp.toolkit import BestAction, GetQ, KnownTables, Planning
from stridelab.games.mdp.vcg.mechanism import rewards_without
from stridelab.games.mdp.vcg.views import DesignerView, ParticipantView


class Economies(Planning[DesignerView]):
    """One value iteration for everyone, and one without each participant."""

    def __init__(self, view: DesignerView) -> None:
        super().__init__(view)
        self.participants = len(view.market.participants)
        self._economies: dict[int | None, KnownTables] = {}

    @property
    def tables(self) -> KnownTables:
        return self.without(None)

    def without(self, participant: int | None) -> KnownTables:
        if participant not in self._economies:
            assert self.view.reports is not None
            reports = self.view.reports.array
            counted = reports if participant is None else rewards_without(reports, participant)
            problem = Problem(self.view.frame, counted)
            self._economies[participant] = KnownTables(problem, rewards=problem.rewards)
        return self._economies[participant]

    def is_too_large_to_subtract(self, participant: int) -> bool:
        """Whether the others' welfare has too few digits left to give a price by subtraction.

        Welfare is then counted from the most that the others could expect, in place of from 0.
        """
        return self.without(participant).error > TOLERANCE * self.tables.problem.spread

    def variables(self) -> dict[str, JsonValue]:
        known = {"horizon": self.view.frame.horizon, "participants": self.participants}
        return {**known, **super().variables(), "payer": self.view.payer}

    def ranges(self) -> Mapping[str, Sequence[Name]]:
        return {**super().ranges(), "without": range(self.participants)}

    def describe(self) -> str:
        valued = sum(tables.steps_valued for tables in self._economies.values())
        return f"V of {valued} steps in {len(self._economies)} tables" if valued else ""

    def call_limit(self) -> int:
        return super().call_limit() * (self.participants + 1)


class _Update(Operation[Economies]):
    """Writes to one step of one economy's tables."""

    step: int
    without: int | None = None


class AddReward(_Update):
    """Add the sum of rewards to Q of this step. Leaving a participant out has its own Q and V."""

    def run(self, memory: Economies) -> None:
        memory.without(self.without).add("rewards", self.step)


class AddLookahead(_Update):
    """Add the expected V of the next step to Q of this step."""

    def run(self, memory: Economies) -> None:
        memory.without(self.without).add_lookahead(self.step)


class UpdateValue(_Update):
    """Set V of this step to the highest Q in each state."""

    def run(self, memory: Economies) -> None:
        memory.without(self.without).update_value(self.step)


class StartValue(Operation[Economies]):
    """V at the start: the most that the others could expect without this participant."""

    without: int

    def run(self, memory: Economies) -> float:
        others, start = memory.without(self.without), memory.view.market.start.array
        value = float(start @ others.values(0))
        if not memory.is_too_large_to_subtract(self.without):
            return value
        beyond_best = value - float(start @ others.optimum.values[0])
        return beyond_best if abs(beyond_best) > 2 * others.error else 0.0


class EvaluatePolicy(Operation[Economies]):
    """What the others expect under the policy that is best for everyone."""

    without: int

    def run(self, memory: Economies) -> float:
        others, start = memory.without(self.without), memory.view.market.start.array
        policy = np.array([memory.tables.policy(step) for step in range(memory.view.frame.horizon)])
        if memory.is_too_large_to_subtract(self.without):
            return -others.optimum.regret_of(policy, start) + 0.0
        return float(np.vdot(others.problem.rewards, occupancy(memory.view.frame, start, policy)))


ALGORITHM = """
# Value iteration for everyone, then without each participant. A price is the harm to the others.
for i in [None] + list(range(participants)):
    for h in reversed(range(horizon)):
        add_reward(step=h, without=i)
        add_lookahead(step=h, without=i)
        update_value(step=h, without=i)
def plan():
    if payer is None:
        return best_action(step=step, state=state)
    return start_value(without=payer) - evaluate_policy(without=payer)
answer(plan())
"""

WORKED_CODE = """
market, reports = facts["market"], facts["reports"]
process = market["process"]
P = process["transitions"]
states, actions = range(len(P)), range(len(P[0]))

# Value iteration on the rewards of all but one, or the value of a given policy to them.
def solve(without, given=None):
    V, policy = [0 for s in states], {}
    for h in reversed(range(process["horizon"])):
        Q = [[0 for a in actions] for s in states]
        for s in states:
            for a in actions:
                reward = sum(R[s][a] for i, R in enumerate(reports) if i != without)
                Q[s][a] = reward + process["discount"] * sum(p * v for p, v in zip(P[s][a], V))
        policy[h] = given[h] if given else [row.index(max(row)) for row in Q]
        V = [Q[s][policy[h][s]] for s in states]
    return sum(p * v for p, v in zip(market["start"], V)), policy

efficient, payer = solve(None)[1], facts["payer"]
if payer is None:
    print(efficient[facts["step"]][facts["state"]])
else:
    print(solve(payer)[0] - solve(payer, efficient)[0])
"""

DESIGNER_TOOLKIT = Toolkit(
    view_type=DesignerView,
    memory=Economies,
    operations=(AddReward, AddLookahead, UpdateValue, GetQ, BestAction, StartValue, EvaluatePolicy),
    algorithm=ALGORITHM,
    examples=(
        Example({"horizon": 2, "states": 2, "actions": 2, "participants": 2}, (1, 0)),
        Example({"horizon": 7, "states": 9, "actions": 4, "participants": 5}, (3, 2, 1)),
    ),
    worked_code=WORKED_CODE,
)


class OwnRewards(WorkingMemory[ParticipantView]):
    def variables(self) -> dict[str, JsonValue]:
        return {"participants": len(self.view.market.participants)}


class ScaledRewards(Operation[OwnRewards]):
    """A report: your true rewards, each multiplied by this factor."""

    factor: float

    def run(self, memory: OwnRewards) -> JsonValue:
        return [self.factor * reward for reward in memory.view.truthful_report]


PARTICIPANT_TOOLKIT = Toolkit(
    view_type=ParticipantView,
    memory=OwnRewards,
    operations=(ScaledRewards,),
    algorithm="""
# My price makes me bear the others' losses, so no report does better than the truth.
answer(scaled_rewards(factor=1))
""",
    examples=(
        Example({"horizon": 2, "states": 2, "participants": 3, "reporting": ["participant-1"]}),
    ),
    worked_code="""
# My price makes me bear the others' losses, so no report does better than the truth.
print([reward for row in facts["rewards"] for reward in row])
""",
)

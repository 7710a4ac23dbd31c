"""Optimistic value iteration over an estimated process."""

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
from stridelab.games.mdp.unknown.estimates import Estimates
from stridelab.games.mdp.unknown.view import Experience, LearnerView, Setting


class EstimatedModel(Planning[LearnerView]):
    def __init__(self, view: LearnerView) -> None:
        super().__init__(view)
        self.episodes_learned = 0
        self._model: Estimates | None = None
        self._tables = self._tables_from(Experience())

    @property
    def frame(self) -> Setting:
        return self.view.setting

    @property
    def tables(self) -> ValueTables:
        return self._tables

    def variables(self) -> dict[str, JsonValue]:
        view = self.view
        return {
            "horizon": self.frame.horizon,
            "step": view.step,
            "state": view.state,
            "planned": self.episodes_learned == view.episode and self.tables.has_values(view.step),
        }

    def learn(self) -> None:
        if self.episodes_learned != self.view.episode:
            self._tables = self._tables_from(self.view.earlier_episodes)
            self.episodes_learned = self.view.episode

    def _tables_from(self, experience: Experience) -> ValueTables:
        model = self._model = Estimates(self.frame, experience, self._model)
        terms = {"rewards": model.rewards, "bonus": model.bonus}
        return ValueTables(self.frame, self.frame.available, model.expected, **terms)


class UpdateModel(Operation[EstimatedModel]):
    """Estimate rewards and transitions from the finished episodes. New data clears Q and V."""

    def run(self, memory: EstimatedModel) -> None:
        memory.learn()


class AddBonus(Operation[EstimatedModel]):
    """Add to Q of this step a bonus that favours rarely tried actions."""

    step: int

    def run(self, memory: EstimatedModel) -> None:
        memory.tables.add("bonus", self.step)


ALGORITHM = """
# Once an episode, learn from the past and do optimistic value iteration.
def plan():
    if not planned:
        update_model()
        for h in reversed(range(horizon)):
            add_reward(step=h)
            add_bonus(step=h)
            add_lookahead(step=h)
            update_value(step=h)
    return best_action(step=step, state=state)
answer(plan())
"""

WORKED_CODE = """
import math
setting, seen = facts["setting"], facts["earlier_episodes"]["observed"]
S, A, H = setting["states"], setting["actions"], setting["horizon"]
confidence = math.log(S * A * H * setting["episodes"])

# Estimate from the visits, plus one imagined visit, and favour rarely tried actions.
def optimistic_q(s, a, V):
    own = [o for o in seen if o["state"] == s and o["action"] == a]
    n = 1 + sum(o["count"] for o in own)
    reward = sum(o["total_reward"] for o in own) / n
    later = (sum(V) / S + sum(o["count"] * V[o["next_state"]] for o in own)) / n
    bonus = setting["bonus_scale"] * H * math.sqrt(confidence / n)
    return reward + bonus + setting["discount"] * later

V = [0] * S
for h in range(H - facts["step"]):
    Q = [[optimistic_q(s, a, V) for a in range(A)] for s in range(S)]
    V = [max(row) for row in Q]
row = Q[facts["state"]]
print(row.index(max(row)))
"""

TOOLKIT = Toolkit(
    view_type=LearnerView,
    memory=EstimatedModel,
    operations=(UpdateModel, AddReward, AddBonus, AddLookahead, UpdateValue, GetQ, BestAction),
    algorithm=ALGORITHM,
    examples=(
        Example({"horizon": 2, "states": 2, "actions": 2, "episodes": 9}, (0, 1)),
        Example(
            {"horizon": 7, "states": ["low", "high"], "actions": ["hold", "sell"], "episodes": 25},
            ("hold", "sell", "sell"),
        ),
    ),
    worked_code=WORKED_CODE,
)

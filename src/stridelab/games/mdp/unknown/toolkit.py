"""UCB value iteration (Azar et al. 2017) as operations, in the STRIDE paper's form.

Each pair of a state and an action starts with one pseudo-visit that pays 0 and leads to a
uniformly random state. With N its visits, that one included, S states, A actions, horizon H and
K episodes:

    R(s, a) = (sum of its rewards) / N
    P(s' | s, a) = (its visits that went on in s' + 1/S) / N
    bonus(s, a) = bonus_scale * H * sqrt(ln(S A H K) / N)

P is never formed, so memory grows with what was seen and not with the square of S.
"""

import math
from itertools import chain, compress, count
from operator import is_not

import numpy as np
from pydantic import JsonValue

from stridelab.core.toolkit import Example, Operation, Toolkit
from stridelab.games.mdp.arrays import Floats
from stridelab.games.mdp.toolkit import BACKUP, AddReward, Planning, ValueTables
from stridelab.games.mdp.unknown.view import Experience, LearnerView, Setting


class Estimates:
    def __init__(
        self, setting: Setting, experience: Experience, earlier: "Estimates | None" = None
    ) -> None:
        """`earlier` spares reading again the observations that have not changed since."""
        states, actions = self._shape = setting.shape
        seen = self._seen = experience.observed
        self._table: Floats = np.zeros((5, len(seen)))
        known = earlier._seen[: len(seen)] if earlier else ()
        if earlier:
            self._table[:, : len(known)] = earlier._table[:, : len(known)]
        state_of, action_of = setting.state_names.position, setting.action_names.position
        for at in chain(compress(count(), map(is_not, known, seen)), range(len(known), len(seen))):
            new = seen[at]
            pair = state_of(new.state) * actions + action_of(new.action)
            went_on = 0 if new.terminal else new.count
            reached = state_of(new.next_state)
            self._table[:, at] = pair, reached, went_on, new.count, new.total_reward
        self._pairs, self._next_states = self._table[:2].astype(np.intp)
        self._went_on, counts, total_rewards = self._table[2:]
        self.visits = 1 + self._by_pair(counts)
        self.rewards = self._by_pair(total_rewards) / self.visits
        confidence = math.log(states * actions * setting.horizon * setting.episodes)
        self.bonus = setting.bonus_scale * setting.horizon * np.sqrt(confidence / self.visits)

    def expected(self, values: Floats) -> Floats:
        total = self._by_pair(self._went_on * values[self._next_states])
        return (total + float(values.mean())) / self.visits

    def _by_pair(self, terms: Floats) -> Floats:
        sums = np.bincount(self._pairs, terms, math.prod(self._shape))
        return sums.astype(np.float64).reshape(self._shape)


class EstimatedModel(Planning[LearnerView]):
    def __init__(self, view: LearnerView) -> None:
        super().__init__(view)
        self.episodes_learned = 0
        self._model: Estimates | None = None
        self._tables = self._tables_from(Experience())

    @property
    def tables(self) -> ValueTables:
        return self._tables

    def variables(self) -> dict[str, JsonValue]:
        view = self.view
        planned = self.episodes_learned == view.episode and self.tables.has_values(view.step)
        return super().variables() | {"planned": planned}

    def learn(self) -> None:
        if self.episodes_learned != self.view.episode:
            self._tables = self._tables_from(self.view.earlier_episodes)
            self.episodes_learned = self.view.episode

    def _tables_from(self, experience: Experience) -> ValueTables:
        setting = self.view.setting
        model = self._model = Estimates(setting, experience, self._model)
        terms = {"rewards": model.rewards, "bonus": model.bonus}
        return ValueTables(setting, setting.available, model.expected, **terms)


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
    operations=(UpdateModel, AddReward, AddBonus, *BACKUP),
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

"""Planning: the first action of a finite Markov decision process."""

from collections.abc import Mapping, Sequence
from typing import Literal, Self

import numpy as np
from pydantic import JsonValue

from stridelab.core.toolkit import OperationError
from stridelab.games.stridebench.problem import (
    Family,
    Option,
    Problem,
    Task,
    Values,
    operation,
    pick,
    tenths,
    whole,
)

ACTIONS = ("north", "east", "south", "west")


class DecisionProcess(Problem):
    rules = (
        "You take one action a step. It earns a reward and leads to a next state by chance. "
        "You want the highest expected total reward."
    )

    family: Literal["planning"] = "planning"
    horizon: int
    start: int
    rewards: list[list[int]]
    """By state and action."""
    transitions: list[list[list[float]]]
    """By state, action and next state."""

    @classmethod
    def draw(cls, size: int, rng: np.random.Generator) -> Self:
        states, horizon = [(3, 2), (5, 4), (8, 7)][size]
        transitions = np.zeros((states, len(ACTIONS), states))
        for row in transitions.reshape(-1, states):
            row[rng.choice(states, 2, replace=False)] = tenths(rng, 2)
        # States differ in how rich they are, so that where an action leads matters.
        rewards = rng.integers(0, 11, (states, len(ACTIONS))) + rng.integers(0, 21, (states, 1))
        return cls(
            horizon=horizon,
            start=whole(rng, 0, states - 1),
            rewards=rewards.tolist(),
            transitions=transitions.tolist(),
        )

    @property
    def states(self) -> range:
        return range(len(self.rewards))

    def describe(self) -> str:
        lines = [f"There are {self.horizon} steps, and you start in state {self.start}."]
        for state in self.states:
            for action, chances in zip(ACTIONS, self.transitions[state], strict=True):
                ends = (f"state {s} with probability {p}" for s, p in enumerate(chances) if p)
                reward = self.reward(state, action)
                lines.append(f"State {state}, {action}: reward {reward}, then {' or '.join(ends)}.")
        return "\n".join(lines)

    def variables(self) -> dict[str, JsonValue]:
        return {
            "states": list(self.states),
            "actions": list(ACTIONS),
            "horizon": self.horizon,
            "start": self.start,
        }

    def ranges(self) -> Mapping[str, Sequence[Option]]:
        return {"state": self.states, "action": ACTIONS}

    @operation
    def reward(self, state: int, action: str) -> int:
        """The reward of this action in this state."""
        return self.rewards[state][ACTIONS.index(action)]

    @operation
    def expected_next(self, state: int, action: str, worth: list[float]) -> float:
        """The expected worth of the next state, given a list of what each state is worth."""
        if len(worth) != len(self.states):
            raise OperationError(f"worth needs {len(self.states)} numbers, one for each state")
        return float(np.dot(self.transitions[state][ACTIONS.index(action)], worth))

    def action_values(
        self, goal: int = 0, bonus: int = 0, action: str = "", fee: int = 0, sign: int = 1
    ) -> Values:
        rewards = sign * np.array(self.rewards) - fee * (np.array(ACTIONS) == action)
        transitions, worth = np.array(self.transitions), bonus * (np.array(self.states) == goal)
        for _ in range(self.horizon):
            q_values = rewards + transitions @ worth
            worth = q_values.max(axis=1)
        return dict(zip(ACTIONS, q_values[self.start].tolist(), strict=True))

    def rewards_now(self) -> Values:
        return dict(zip(ACTIONS, self.rewards[self.start], strict=True))

    def rewards_next(self) -> Values:
        expected = np.array(self.transitions[self.start]) @ np.max(self.rewards, axis=1)
        return dict(zip(ACTIONS, expected.tolist(), strict=True))


MAIN = Task(
    "Which action do you take first?",
    """
# Value iteration: work back from the end, where every state is worth 0.
worth = [0 for s in states]
for h in range(horizon):
    q = []
    for s in states:
        row = []
        for a in actions:
            now = reward(state=s, action=a)
            row += [now + expected_next(state=s, action=a, worth=worth)]
        q += [row]
    worth = [max(row) for row in q]
answer(best(options=actions, values=q[start]))
""",
    DecisionProcess.action_values,
)

PLANNING = Family(
    DecisionProcess,
    MAIN,
    parts={
        "reward-now": Task(
            "Which action has the highest reward in the starting state?",
            """
# Compare the rewards of the starting state.
answer(best(options=actions, values=[reward(state=start, action=a) for a in actions]))
""",
            DecisionProcess.rewards_now,
        ),
        "reward-next": Task(
            "Which first action gives the highest expected reward in the second step alone?",
            """
# With one step left, a state is worth its best reward. Look ahead to that.
worth = [max([reward(state=s, action=a) for a in actions]) for s in states]
values = [expected_next(state=start, action=a, worth=worth) for a in actions]
answer(best(options=actions, values=values))
""",
            DecisionProcess.rewards_next,
        ),
    },
    twists={
        "terminal-reward": MAIN.twisted(
            "If you are in state {goal} after the last step, you get a bonus of {bonus}.",
            {"[0 for s": "[{bonus} if s == {goal} else 0 for s"},
            lambda process, rng: {"goal": pick(rng, process.states), "bonus": whole(rng, 30, 90)},
        ),
        "fee": MAIN.twisted(
            "Each time you take the action {action}, you pay a fee of {fee}.",
            {"action=a)": 'action=a) - ({fee} if a == "{action}" else 0)'},
            lambda process, rng: {"action": pick(rng, ACTIONS), "fee": whole(rng, 4, 15)},
        ),
        "costs": MAIN.twisted(
            "The rewards are really costs, and you want the lowest expected total.",
            {"= reward(": "= -reward("},
            lambda process, rng: {"sign": -1},
        ),
    },
)

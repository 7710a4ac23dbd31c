"""What a planner knows, and its wording."""

from collections.abc import Collection
from typing import Any, Literal, Self

import numpy as np
from pydantic import model_validator

from stridelab.errors import InputError
from stridelab.games.mdp.arrays import Floats, Numbers
from stridelab.games.mdp.process import MAX_WORDED_NAMES, Process
from stridelab.games.mdp.view import PlannerView


class MdpView(PlannerView):
    general_rules = (
        "In a Markov decision process you take one action a step. It earns a reward and leads to "
        "a next state by chance. You know the rewards and the probabilities, and want the highest "
        "expected total reward."
    )

    process: Process
    rewards: Numbers
    """The mean reward, by state and action."""

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        self.process.check_by_pair(self.rewards.array)
        return self

    @property
    def frame(self) -> Process:
        return self.process

    def rewards_in(self, state: int) -> Floats:
        return self.rewards.array[state, :]

    def describe_reward(self, state: int, action: int) -> str:
        return f"mean reward {self.rewards.array[state, action]:.10g}"

    def describe_instance(self) -> str:
        return self.process.describe(self.describe_reward)

    def features(self, drawn: Collection[str]) -> dict[str, Any]:
        rewards = {"rewards": self.rewards.array} if "rewards" in drawn else {}
        return super().features(drawn) | rewards


class TerminalRewardView(MdpView):
    """A process that also pays for the state in which an episode ends."""

    terminal_rewards: Numbers | None
    """By state."""

    @model_validator(mode="after")
    def _has_one_for_each_state(self) -> Self:
        paid = self.terminal_rewards
        if paid is None and self.process.endless:
            return self
        if paid is None or paid.array.shape != self.process.shape[:1]:
            raise InputError("terminal_rewards: expected one for each state")
        return self

    def describe_instance(self) -> str:
        if self.terminal_rewards is None:
            return super().describe_instance()
        paid, names = self.terminal_rewards.array, self.process.state_names
        states = np.flatnonzero(paid).tolist()
        listed = [f"{paid[state]:.10g} in state {names[state]}" for state in states]
        if len(states) > MAX_WORDED_NAMES and not self.process.fits_in_words:
            listed = [f"too many to list in {len(states):,} states"]
        listed += ["0 in any other"] * (len(states) < len(names))
        return (
            f"{super().describe_instance()}\nWhen the episode ends, the state that it ends in pays "
            f"a terminal reward, which counts as a reward of the next step: {', '.join(listed)}."
        )


class EndlessView(TerminalRewardView):
    """A process with no horizon."""

    horizon: Literal["infinite"] = "infinite"

"""What a planner knows, and its wording."""

from collections.abc import Collection
from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from stridelab.core.presentation import Features, NumericActions
from stridelab.core.spaces import Action
from stridelab.core.view import View
from stridelab.errors import InputError
from stridelab.games.mdp.arrays import Numbers
from stridelab.games.mdp.names import CheckedName
from stridelab.games.mdp.process import MAX_WORDED_NAMES, Process
from stridelab.games.mdp.scene import Option, known_options


class MdpView(View):
    general_rules = (
        "In a Markov decision process you take one action a step. It earns a reward and leads to "
        "a next state by chance. You know the rewards and the probabilities, and want the highest "
        "expected total reward."
    )

    process: Process
    rewards: Numbers
    """The mean reward, by state and action."""
    state: CheckedName

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        self.process.check_by_pair(self.rewards.array)
        self.process.check_position(self.step, self.state, to_move=self.kind == "move")
        return self

    def describe_instance(self) -> str:
        return self.process.describe(self._reward)

    def describe_situation(self) -> str:
        return self.process.describe_unlisted(self.state, self._reward)

    def question(self) -> str:
        return self.process.ask_for_action(self.step, self.state)

    def greedy_action(self) -> Action:
        return self.process.greedy_action(self.state, self.rewards.array)

    @property
    def frame(self) -> Process:
        return self.process

    def features(self, drawn: Collection[str]) -> Features:
        rewards = {"rewards": self.rewards.array} if "rewards" in drawn else {}
        return self.process.features(self.step, self.state, drawn) | rewards

    def numeric_actions(self) -> NumericActions:
        return NumericActions(self.process.action_names.all)

    def options_in(self, state: int) -> list[Option]:
        return known_options(self.process, self.rewards.array[state], state)

    def _reward(self, state: int, action: int) -> str:
        return f"mean reward {self.rewards.array[state, action]:.10g}"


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

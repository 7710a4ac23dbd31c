"""What a planner knows, and its wording."""

from collections.abc import Collection
from typing import Self

from pydantic import model_validator

from stridelab.core.presentation import Features, NumericActions
from stridelab.core.spaces import Action
from stridelab.core.view import View
from stridelab.games.mdp.arrays import Numbers
from stridelab.games.mdp.names import CheckedName
from stridelab.games.mdp.process import Process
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

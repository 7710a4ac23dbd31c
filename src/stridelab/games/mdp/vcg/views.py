"""What the designer and a participant know, and its wording."""

from collections.abc import Collection
from typing import Any, Self

import numpy as np
from pydantic import model_validator

from stridelab.core.presentation import Features, NumericActions
from stridelab.core.spaces import Action
from stridelab.core.view import View
from stridelab.errors import InputError
from stridelab.games.mdp.arrays import Floats, Numbers
from stridelab.games.mdp.process import Process
from stridelab.games.mdp.view import PlannerView
from stridelab.text.display import format_action
from stridelab.values import Frozen

_MECHANISM = (
    "Several participants share a Markov decision process, and each reports its reward for every "
    "state and action. The designer takes the actions with the highest expected sum of reported "
    "rewards, the first of any that tie. Each participant then pays its VCG price: the most that "
    "the others could expect without it, minus what they expect under the designer's policy, both "
    "from the start."
)


class Market(Frozen):
    """What is public."""

    process: Process
    start: Numbers
    """The probability of starting in each state."""
    participants: tuple[str, ...]

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.start.array.shape != self.process.shape[:1]:
            raise InputError("start: expected a probability for each state")
        return self

    def describe_start(self) -> str:
        chances, names = self.start.array, self.process.state_names
        states = np.flatnonzero(chances).tolist()
        if len(states) == 1:
            return f"Play starts in state {names[states[0]]}."
        if not self.process.fits_in_words:
            return f"Play starts in one of {len(states):,} states."
        listed = ", ".join(f"{names[state]} (p={chances[state]:.10g})" for state in states)
        return f"Play starts in state {listed}."


class DesignerView(PlannerView):
    general_rules = f"{_MECHANISM} You are the designer."

    market: Market
    reports: Numbers | None
    """`[participant][state][action]`; None until they are in."""
    payer: int | None
    """The number of the participant whose price is due, if one is."""

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        process, count = self.market.process, len(self.market.participants)
        if self.reports is not None:
            process.check_by_pair(self.reports.array, count)
        elif self.kind != "wait":
            raise InputError("reports: the designer cannot decide without them")
        if self.payer is not None and not 0 <= self.payer < count:
            raise InputError(f"payer must be from 0 to {count - 1}, but is {self.payer}")
        return self

    def describe_instance(self) -> str:
        market = self.market
        opening = (
            f"The participants are {', '.join(market.participants)}. {market.describe_start()}"
        )
        if self.reports is None:
            return f"{opening} {market.process.describe_frame()}"
        return f"{opening} {market.process.describe(self.describe_reward)}"

    def describe_situation(self) -> str:
        return super().describe_situation() if self.kind == "move" else ""

    def question(self) -> str:
        if self.payer is None:
            return super().question()
        payer = self.market.participants[self.payer]
        return f"The moves are over. What is the VCG price of {payer}?"

    def greedy_action(self) -> Action | None:
        """The best sum of rewards now, and the prices that this short-sightedness implies: none."""
        return super().greedy_action() if self.payer is None else 0.0

    @property
    def frame(self) -> Process:
        return self.market.process

    def features(self, drawn: Collection[str]) -> dict[str, Any]:
        count, process = len(self.market.participants), self.frame
        reports = np.zeros((count, *process.shape)) if self.reports is None else self.reports.array
        return super().features(drawn) | {
            "reports": reports,
            "payer": [number == self.payer for number in range(count)],
            "open_moves": process.transitions.available[self.state_number],
        }

    def numeric_actions(self) -> NumericActions:
        return NumericActions(self.frame.action_names.all, amounts=1, keys=("move", "price"))

    def rewards_in(self, state: int) -> Floats | None:
        return None if self.reports is None else self.reports.array[:, state].sum(axis=0)

    def describe_reward(self, state: int, action: int) -> str:
        assert self.reports is not None
        return f"reported rewards {format_action(self.reports.array[:, state, action].tolist())}"


class ParticipantView(View):
    general_rules = (
        f"{_MECHANISM} You are a participant, and may report anything. You want the highest "
        "expected total of your true rewards, minus your price."
    )

    market: Market
    rewards: Numbers
    """Its own true mean rewards, by state and action."""

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        self.market.process.check_by_pair(self.rewards.array)
        return self

    @property
    def truthful_report(self) -> tuple[float, ...]:
        return tuple(self.rewards.array[self.market.process.transitions.available].tolist())

    def describe_instance(self) -> str:
        market, rewards = self.market, self.rewards.array
        process = market.process.describe(lambda s, a: f"your true reward {rewards[s, a]:.10g}")
        return (
            f"You are {self.seat}, one of {len(market.participants)} participants. You do not know "
            f"the others' rewards. {market.describe_start()} {process}"
        )

    def question(self) -> str:
        return "What rewards do you report? Give one for each action of each state, in order."

    def features(self, drawn: Collection[str]) -> Features:
        return {"rewards": self.rewards.array}

    def numeric_actions(self) -> NumericActions:
        return NumericActions(amounts=len(self.truthful_report))

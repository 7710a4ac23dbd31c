"""Self-consistency (Wang et al. 2023): sample several lines of reasoning, and take the vote."""

from collections import defaultdict
from typing import Any

from pydantic import Field

from stridelab.agents.base.context import Context
from stridelab.agents.base.design import Design
from stridelab.agents.base.wrapper import WrapperOptions
from stridelab.core.decision import Decision
from stridelab.core.view import View
from stridelab.errors import DecisionError, InputError
from stridelab.games import GAMES
from stridelab.text.display import format_action

TEMPERATURE = 0.7


class VotingOptions(WrapperOptions):
    samples: int = Field(5, ge=1, le=1000)
    """Independent attempts at each decision."""


class SelfConsistency(Design):
    """Has another agent decide several times independently, and plays the commonest action.

    Numbers agree if they do to ten digits. A failed attempt abstains; a tie goes to the earliest.
    """

    name = "self-consistency"
    options: VotingOptions

    def __init__(self, options: VotingOptions, context: Context) -> None:
        super().__init__(options, context)
        context.temperature = TEMPERATURE
        self._voters = [options.agent.start(context) for _ in range(options.samples)]

    @classmethod
    def check(cls, options: Any, view: View) -> None:
        if options.agent.learns_in(GAMES.find(view.game)):
            inner = options.agent.agent
            raise InputError(f"{inner} learns across trials, so put {cls.name} inside it instead")

    async def decide(self, view: View) -> Decision:
        ballots: dict[str, list[Decision]] = defaultdict(list)
        failures = []
        for voter in self._voters:
            try:
                decision = await voter.decide(view)
            except DecisionError as error:
                failures.append(error)
            else:
                ballots[format_action(decision.action)].append(decision)
        if not ballots:
            raise failures[-1]
        counts = {action: len(votes) for action, votes in ballots.items()}
        text = ", ".join(f"{count} for {action}" for action, count in counts.items())
        self.context.note("vote", text, failed=len(failures))
        return max(ballots.values(), key=len)[0]

"""The shared parts of designs that wrap another agent."""

from abc import abstractmethod
from typing import Any

from pydantic import JsonValue

from stridelab.agents.base.context import Context
from stridelab.agents.base.design import DESIGNS, AgentChoice, Design, Options
from stridelab.core.decision import Decision
from stridelab.core.rules import Rules
from stridelab.core.view import Ending, View
from stridelab.errors import DecisionError, InputError, shorten
from stridelab.text.display import format_action


class WrapperOptions(Options):
    agent: AgentChoice = AgentChoice(agent="cot")
    """The agent inside: a name, or `{agent, options}`. It uses this seat's model."""

    def check(self, view: View) -> None:
        if not DESIGNS.find(self.agent.agent).uses_model:
            raise InputError(f"{self.agent.agent} uses no model, so wrapping it changes nothing")


class Learner(Design):
    """Wraps another agent, and adds what it learned in earlier trials to that agent's prompts.

    The inner agent may learn too. What each of the two learned is stored apart.
    """

    options: WrapperOptions

    def __init__(self, options: WrapperOptions, context: Context) -> None:
        super().__init__(options, context)
        learned = context.learned if isinstance(context.learned, dict) else {}
        self.carried = learned.get("own")
        context.learned = learned.get("inner")
        self.experience: list[tuple[View, str]] = []
        """Each decision of this trial, with what the agent did, in words."""
        self._inner = options.agent.start(context)

    @classmethod
    def learns_in(cls, options: Any, rules: type[Rules[Any]]) -> bool:
        return True

    @abstractmethod
    async def briefing(self, view: View) -> str:
        """The text to add to the inner agent's system message for this decision."""

    @abstractmethod
    async def learn(self, ending: Ending) -> JsonValue:
        """Learn from the finished trial. The next trial finds the result in `carried`."""

    async def decide(self, view: View) -> Decision:
        self.context.notes[self.name] = await self.briefing(view)
        try:
            decision = await self._inner.decide(view)
        except DecisionError as error:
            self.experience.append((view, f"I gave no legal move: {shorten(error.fault, 200)}."))
            raise
        self.experience.append((view, self.account_of(decision)))
        return decision

    def account_of(self, decision: Decision) -> str:
        return f"I chose {shorten(format_action(decision.action), 500)}."

    async def finish(self, ending: Ending) -> JsonValue:
        self.context.notes.pop(self.name, None)
        self.context.short_term.view = ending.view
        return {"inner": await self._inner.finish(ending), "own": await self.learn(ending)}


def payoff_in_words(ending: Ending) -> str:
    if ending.payoff is None:
        return "The game gave no payoff."
    return f"My payoff for the game was {ending.payoff:.6g}."

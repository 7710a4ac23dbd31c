"""Reflexion (Shinn et al. 2023): learn in words from the payoff of each attempt."""

from pydantic import Field, JsonValue

from stridelab.agents.base.prompts import Prompt
from stridelab.agents.base.wrapper import Learner, WrapperOptions, payoff_in_words
from stridelab.agents.prompting.deliberation import Deliberation, numbered
from stridelab.core.decision import Decision
from stridelab.core.view import Ending, View
from stridelab.errors import shorten

DECISIONS_REVIEWED = 20
REASONING_REVIEWED = 300

REFLECT = Prompt(
    "reflexion-reflect",
    "{instance}\n\nYour account of the attempt that has just ended:\n{decisions}\n\n{situation}\n\n"
    "{payoff}\n\n{earlier}\n\nYou will play again. In two or three sentences, say what held your "
    "payoff down, if anything, and exactly what you will do next time.",
)
LESSONS = Prompt("reflexion-lessons", "Your reflections on earlier attempts:\n{reflections}")


class ReflexionOptions(WrapperOptions):
    reflections: int = Field(3, ge=1, le=100)
    """How many of the latest reflections are kept."""


class Reflexion(Learner):
    """Wraps an agent, reflects on each attempt's payoff, and carries the reflections forward.

    It sees its own views, moves and payoff, and never a score or the optimum.
    """

    name = "reflexion"
    options: ReflexionOptions

    @property
    def _reflections(self) -> list[str]:
        return [str(text) for text in self.carried] if isinstance(self.carried, list) else []

    async def briefing(self, view: View) -> str:
        if not self._reflections:
            return ""
        return self.context.words(LESSONS, reflections=numbered(self._reflections))

    def account_of(self, decision: Decision) -> str:
        reasoning = shorten(" ".join(decision.reasoning.split()), REASONING_REVIEWED)
        return super().account_of(decision) + (f" My reasoning: {reasoning}" if reasoning else "")

    async def learn(self, ending: Ending) -> JsonValue:
        context, view, payoff = self.context, ending.view, payoff_in_words(ending)
        latest = self.experience[-DECISIONS_REVIEWED:]
        request = context.words(
            REFLECT,
            instance=view.describe_instance(),
            decisions="\n".join(f"{seen.question()} {done}" for seen, done in latest),
            situation=view.describe_situation(),
            payoff=payoff,
            earlier=await self.briefing(view),
        )
        reflection = await Deliberation(context, view).paragraph(request, "reflect")
        context.note("reflection", reflection)
        reflections: list[JsonValue] = [*self._reflections, f"{payoff} {reflection}".strip()]
        return reflections[-self.options.reflections :]

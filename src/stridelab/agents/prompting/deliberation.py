"""The shared parts of designs that think in words, over several requests, before they answer."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from stridelab.agents.base.context import Asking, Context
from stridelab.agents.base.prompts import Prompt
from stridelab.agents.prompting.answer_line import ask_for_bare_answer, state_format
from stridelab.core.decision import Decision
from stridelab.core.view import View
from stridelab.models.protocol import Message, Reply, system, user
from stridelab.text import gbnf

PARAGRAPH = gbnf.rules(root=gbnf.LINE)
PARAGRAPH_TOKENS = 150
WORKING_TOKENS = 500
"""For a paragraph that may hold a calculation."""
LIST_ITEM = re.compile(r"^[ \t*#]*(?:\d+[.)]|[-*\u2022])\**[^\S\n]+(?=\S)", re.MULTILINE)

SYSTEM = Prompt(
    "deliberation-system", "You are playing a game, and want the best result in it.\n\n{rules}"
)
CONCLUDE = Prompt("deliberation-conclude", "{working}\n\nNow decide. {question} {format}")


@dataclass
class Deliberation:
    """Requests about one view, each of which follows a system message with the game's rules."""

    context: Context
    view: View

    def messages(self, request: str) -> list[Message]:
        return [system(self.context.words(SYSTEM, rules=self.view.general_rules)), user(request)]

    async def ask(self, request: str, how: Asking) -> Reply:
        return await self.context.ask(self.messages(request), how)

    async def paragraph(
        self, request: str, purpose: str, tokens: int = PARAGRAPH_TOKENS, temperature: float = 0.0
    ) -> str:
        how = Asking(purpose, tokens, temperature, PARAGRAPH)
        return as_paragraph(await self.ask(request, how))

    async def conclude(self, working: str, reasoning: str) -> Decision:
        """Ask for the decision. `working` is the problem followed by the reasoning so far."""
        context, view = self.context, self.view
        form = state_format(context, view)
        request = context.words(CONCLUDE, working=working, question=view.question(), format=form)
        decision = await ask_for_bare_answer(context, view, self.messages(request))
        whole = f"{reasoning}\n{decision.reasoning}".strip()
        return decision.model_copy(update={"reasoning": whole})


def as_paragraph(reply: Reply) -> str:
    """A truncated paragraph of reasoning is kept, and a refusal gives nothing."""
    return "" if reply.finish == "refused" else " ".join(reply.text.split())


def lines_of(text: str) -> list[str]:
    """The lines that are not blank, without their numbers or bullets."""
    return [" ".join(line.split()) for line in LIST_ITEM.sub("", text).splitlines() if line.strip()]


def numbered(lines: Sequence[str]) -> str:
    return "\n".join(f"{number}. {line}" for number, line in enumerate(lines, start=1))

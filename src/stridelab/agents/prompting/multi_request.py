"""The shared parts of designs that think in words, over several requests, before they answer."""

from collections.abc import Sequence

from stridelab.agents.base.context import Asking, Context
from stridelab.agents.base.prompts import Prompt
from stridelab.agents.prompting.answer_line import answer_grammar, ask_for_decision, state_format
from stridelab.core.decision import Decision
from stridelab.core.view import View
from stridelab.models.protocol import Message, system, user
from stridelab.text import gbnf

PARAGRAPH = gbnf.rules(root=gbnf.LINE)
PARAGRAPH_TOKENS = 150
WORKING_TOKENS = 500
"""For a paragraph that may hold a calculation."""

SYSTEM = Prompt(
    "deliberation-system", "You are playing a game, and want the best result in it.\n\n{rules}"
)
CONCLUDE = Prompt("deliberation-conclude", "{working}\n\nNow decide. {question} {format}")


def in_game(context: Context, view: View, request: str) -> list[Message]:
    """`request`, after a system message with the game's rules."""
    return [system(context.words(SYSTEM, rules=view.general_rules)), user(request)]


async def paragraph(
    context: Context,
    messages: Sequence[Message],
    purpose: str,
    temperature: float = 0.0,
    tokens: int = PARAGRAPH_TOKENS,
) -> str:
    """Ask for a paragraph of reasoning. A truncated one is kept, and a refusal gives nothing."""
    reply = await context.ask(messages, Asking(purpose, tokens, temperature, PARAGRAPH))
    return "" if reply.finish == "refused" else " ".join(reply.text.split())


async def conclude(context: Context, view: View, working: str, reasoning: str) -> Decision:
    """Ask for the decision. `working` is the problem followed by the reasoning so far."""
    request = context.words(
        CONCLUDE, working=working, question=view.question(), format=state_format(context, view)
    )
    how = Asking(grammar=None if view.takes_message else answer_grammar(view.space))
    decision = await ask_for_decision(context, view, in_game(context, view, request), how)
    return decision.model_copy(update={"reasoning": f"{reasoning}\n{decision.reasoning}".strip()})


def numbered(lines: Sequence[str]) -> str:
    return "\n".join(f"{number}. {line}" for number, line in enumerate(lines, start=1))

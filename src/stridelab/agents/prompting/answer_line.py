"""The shared parts of agents that read a problem in words and end with `Answer: VALUE`."""

from collections.abc import Sequence

from stridelab.agents.base.context import Asking, Context
from stridelab.agents.base.prompts import Prompt
from stridelab.agents.base.replies import answer_format, labelled, read_action
from stridelab.core.decision import Decision
from stridelab.core.view import View
from stridelab.models.protocol import Message

MAX_MESSAGE_LENGTH = 1000

PROBLEM = Prompt("problem", "{instance}\n\n{situation}\n\n{question}")
MESSAGE = Prompt(
    "message",
    'To say something to the other side, put a line "Message: TEXT" before your answer. '
    "They see nothing else that you write.",
)


def state_problem(context: Context, view: View) -> str:
    """All that the seat knows and the decision that is due, in words."""
    text = context.words(
        PROBLEM,
        instance=view.describe_instance(),
        situation=view.describe_situation(),
        question=view.question(),
    )
    return text.replace("\n\n\n\n", "\n\n")


def state_format(context: Context, view: View) -> str:
    invitation = f"{context.words(MESSAGE)} " if view.takes_message else ""
    return f"{invitation}{answer_format(view.space)}"


def read_decision(text: str, view: View) -> Decision:
    message = labelled(text, "message") if view.takes_message else None
    return Decision(
        action=read_action(text, view.space),
        reasoning=text,
        message=message[:MAX_MESSAGE_LENGTH] if message else None,
        reply=text,
    )


async def ask_for_decision(
    context: Context, view: View, messages: Sequence[Message], how: Asking
) -> Decision:
    decision, _ = await context.ask_until_read(
        messages, how, lambda text: read_decision(text, view), answer_format(view.space)
    )
    return decision

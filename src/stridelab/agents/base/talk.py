"""A turn in which a player only sends a message. Every design with a model takes it alike."""

from stridelab.agents.base.context import Asking, Context
from stridelab.agents.base.prompts import Prompt
from stridelab.agents.base.replies import labelled, labelled_to_end
from stridelab.core.decision import Decision
from stridelab.core.view import SEND, View
from stridelab.errors import DecisionError
from stridelab.models.protocol import system, user

MAX_MESSAGE_LENGTH = 1000

REQUEST = Prompt("talk-request", "{instance}\n\n{situation}\n\n{question} {format}")
FORMAT = Prompt(
    "talk-format",
    'End with "Message: TEXT", of at most 1,000 characters, or with "Message:" alone to say '
    "nothing. The others see that text and nothing before it. You choose afterwards.",
)


async def ask_for_message(context: Context, view: View) -> Decision:
    form = context.words(FORMAT)
    request = context.words(
        REQUEST,
        instance=view.describe_instance(),
        situation=view.describe_situation(),
        question=view.question(),
        format=form,
    )
    messages = [system(view.general_rules), user(request.replace("\n\n\n\n", "\n\n"))]
    return await context.ask_until_read(messages, Asking("talk"), read_message, form)


def read_message(text: str) -> Decision:
    """Only what is marked is passed on, as the rest may be private reasoning."""
    if (message := labelled_to_end(text, "message")) is None:
        if labelled(text, "answer") is None:
            raise DecisionError("unreadable", 'it has no "Message: TEXT"')
        message = ""  # It went straight to its choice, and so has nothing to say.
    if len(message) > 1 and message[0] == message[-1] == '"':
        message = message[1:-1]
    if len(message) > MAX_MESSAGE_LENGTH:
        raise DecisionError("illegal", f"its message has over {MAX_MESSAGE_LENGTH:,} characters")
    return Decision(action=SEND, message=message or None, reasoning=text, reply=text)

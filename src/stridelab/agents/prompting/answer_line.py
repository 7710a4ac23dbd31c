"""The shared parts of agents that read a problem in words and end with `Answer: VALUE`."""

from collections.abc import Sequence
from functools import partial

from stridelab.agents.base import talk
from stridelab.agents.base.context import Asking, Context
from stridelab.agents.base.prompts import Prompt
from stridelab.agents.base.replies import answer_format, labelled, read_action
from stridelab.core.decision import Decision
from stridelab.core.spaces import Amount, OneOf, Package, Space, Text, Vector
from stridelab.core.view import TALK, View
from stridelab.models.protocol import Message
from stridelab.text import gbnf

PROBLEM = Prompt("problem", "{instance}\n\n{situation}\n\n{question}")
MESSAGE = Prompt(
    "message",
    'To say something to the other side, put a line "Message: TEXT" before your answer. '
    "They see nothing else that you write.",
)


def state_problem(context: Context, view: View, opponents: str = "") -> str:
    """The instance, what is told of the `opponents`, the situation and the question."""
    text = context.words(
        PROBLEM,
        instance="\n\n".join(filter(None, [view.describe_instance(), opponents])),
        situation=view.describe_situation(),
        question=view.question(),
    )
    return text.replace("\n\n\n\n", "\n\n")


def state_format(context: Context, view: View) -> str:
    if view.kind == TALK:
        return context.words(talk.FORMAT)
    invitation = f"{context.words(MESSAGE)} " if view.takes_message else ""
    return f"{invitation}{answer_format(view.space)}"


def read_decision(text: str, view: View) -> Decision:
    if view.kind == TALK:
        return talk.read_message(text)
    message = labelled(text, "message") if view.takes_message else None
    return Decision(
        action=read_action(text, view.space),
        reasoning=text,
        message=message[: talk.MAX_MESSAGE_LENGTH] if message else None,
        reply=text,
    )


async def ask_for_decision(
    context: Context, view: View, messages: Sequence[Message], how: Asking
) -> Decision:
    read = partial(read_decision, view=view)
    return await context.ask_until_read(messages, how, read, answer_format(view.space))


async def ask_for_bare_answer(
    context: Context, view: View, messages: Sequence[Message]
) -> Decision:
    """Where a server takes a grammar, the reply can hold no working."""
    grammar = None if view.takes_message else answer_grammar(view.space)
    return await ask_for_decision(context, view, messages, Asking(grammar=grammar))


def answer_grammar(space: Space) -> str | None:
    """GBNF for a bare `Answer:` line, so that a small model's reply can always be read."""
    value = value_grammar(space)
    return value and gbnf.rules(root=f'"Answer: " {value}')


def value_grammar(space: Space) -> str | None:
    """GBNF for the form of an action. Amounts out of range still have to be sent back."""
    match space:
        case OneOf(mixable=True):
            entry = f'{gbnf.any_value(map(str, space.options))} ": " ("0." [0-9]{{1,4}})'
            mixed = f'"{{" {gbnf.separated(entry, at_most=len(space.options))} "}}"'
            return gbnf.either(gbnf.any_of(map(str, space.options)), mixed)
        case OneOf():
            return gbnf.any_of(map(str, space.options))
        case Amount():
            words = [gbnf.any_of(space.alternatives)] if space.alternatives else []
            return gbnf.either(gbnf.number(12, 0 if space.whole else 10), *words)
        case Vector():
            return f'"[" {gbnf.separated(gbnf.number(12, 10), exactly=space.size)} "]"'
        case Package():
            options = {issue.name: gbnf.any_value(issue.options) for issue in space.issues}
            return gbnf.either(gbnf.json_object(options), *map(gbnf.literal, space.alternatives))
        case Text():
            return space.grammar
        case _:
            return None

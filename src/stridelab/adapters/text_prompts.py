"""Decisions in the words that the built-in agents get, for callers that bring their own model."""

from functools import cache

from stridelab.agents.base.context import Context, Outside
from stridelab.agents.prompting import chain_of_thought
from stridelab.agents.prompting.answer_line import state_format, state_problem
from stridelab.core.chance import Chance
from stridelab.core.records import Seat
from stridelab.core.spaces import Nothing
from stridelab.core.view import View
from stridelab.models.pool import ModelPool


def as_text(view: View) -> str:
    """The rules, all that the seat knows and, if it is to move, the question and the format."""
    if isinstance(view.space, Nothing):
        parts = [view.describe_instance(), view.describe_situation()]
    else:
        parts = [state_problem(_standard(), view), state_format(_standard(), view)]
    return "\n\n".join(filter(None, [view.general_rules, *parts]))


def as_chat(view: View) -> list[dict[str, str]]:
    """The messages that the agent `cot` sends."""
    context = _standard()
    rules = context.words(chain_of_thought.SYSTEM, rules=view.general_rules)
    request = context.words(
        chain_of_thought.REQUEST,
        problem=state_problem(context, view),
        format=state_format(context, view),
    )
    return [{"role": "system", "content": rules}, {"role": "user", "content": request}]


@cache
def _standard() -> Context:
    """An agent context with the default prompts, used only to word them."""
    return Context("", Seat(agent="cot"), Chance(0), Outside(ModelPool()))

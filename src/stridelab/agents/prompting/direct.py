"""The plainest use of a model: the problem in words, and an answer with no working."""

from stridelab.agents.base.context import Asking
from stridelab.agents.base.design import Design
from stridelab.agents.base.prompts import Prompt
from stridelab.agents.prompting.answer_line import ask_for_decision, state_format, state_problem
from stridelab.core.decision import Decision
from stridelab.core.spaces import Amount, OneOf, Space, Text, Vector
from stridelab.core.view import View
from stridelab.models.protocol import system, user
from stridelab.reasoning.grammar import any_of

SYSTEM = Prompt("direct-system", "You are playing a game. Decide as well as you can.\n\n{rules}")
REQUEST = Prompt("direct-request", "{problem}\n\nShow no working. {format}")

_NUMBER = '"-"? [0-9]{1,12} ("." [0-9]{1,10})?'


class Direct(Design):
    """Reads the whole problem and answers at once, with no operations and no working."""

    name = "direct"

    async def decide(self, view: View) -> Decision:
        context = self.context
        request = context.words(
            REQUEST, problem=state_problem(context, view), format=state_format(context, view)
        )
        messages = [system(context.words(SYSTEM, rules=view.general_rules)), user(request)]
        grammar = None if view.takes_message else answer_grammar(view.space)
        return await ask_for_decision(context, view, messages, Asking(grammar=grammar))


def answer_grammar(space: Space) -> str | None:
    """GBNF for a bare `Answer:` line, so that a small model loses on choices and not on form."""
    value = value_grammar(space)
    return None if value is None else f'root ::= "Answer: " {value}'


def value_grammar(space: Space) -> str | None:
    """GBNF for the form of an action. Amounts out of range still have to be sent back."""
    match space:
        case OneOf():
            return any_of([str(option) for option in space.options])
        case Amount():
            number = '"-"? [0-9]{1,12}' if space.whole else _NUMBER
            words = [any_of(space.alternatives)] if space.alternatives else []
            return f"({' | '.join([number, *words])})"
        case Vector():
            return f'"[" {_NUMBER} (", " {_NUMBER}){{{space.size - 1}}} "]"'
        case Text():
            return space.grammar
        case _:
            return None

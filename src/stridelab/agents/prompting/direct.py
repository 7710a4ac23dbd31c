"""The `direct` agent, which states the problem in words and asks for the answer alone."""

from stridelab.agents.base.design import Design
from stridelab.agents.base.prompts import Prompt
from stridelab.agents.prompting.answer_line import ask_for_bare_answer, state_format, state_problem
from stridelab.core.decision import Decision
from stridelab.core.view import View
from stridelab.models.protocol import system, user

SYSTEM = Prompt("direct-system", "You are playing a game. Decide as well as you can.\n\n{rules}")
REQUEST = Prompt("direct-request", "{problem}\n\nShow no working. {format}")


class Direct(Design):
    """Reads the whole problem and answers at once, with no operations and no working."""

    name = "direct"

    async def decide(self, view: View) -> Decision:
        context = self.context
        request = context.words(
            REQUEST, problem=state_problem(context, view), format=state_format(context, view)
        )
        messages = [system(context.words(SYSTEM, rules=view.general_rules)), user(request)]
        return await ask_for_bare_answer(context, view, messages)

"""The model only writes the problem as a rules file, and the general solvers find the move."""

import asyncio

from stridelab.agents.base.context import Asking, Context, Conversation
from stridelab.agents.base.design import Design
from stridelab.agents.base.prompts import Prompt
from stridelab.agents.base.replies import usable_text
from stridelab.agents.prompting.answer_line import state_problem
from stridelab.core.chance import Chance
from stridelab.core.decision import Decision
from stridelab.core.spaces import Action, OneOf
from stridelab.core.view import View
from stridelab.errors import DecisionError, InputError
from stridelab.games.extensive.first_choice import first_choice
from stridelab.games.extensive.sources import describe
from stridelab.models.protocol import Message, Reply, system, user
from stridelab.reasoning.thoughts import program_in
from stridelab.rules_files import RULES_FORMAT

ASKING = Asking("formulate", answer_tokens=3000)

SYSTEM = Prompt(
    "formulate-system",
    "You write decision problems as rules files, and never solve them yourself.\n\n{format}",
)
REQUEST = Prompt(
    "formulate-request",
    """
{rules}
{problem}

Reply with the rules file alone, in one Python block. You are the player "me". Start from where \
play stands now: my first choice is the answer to the question, which must be {space}. \
If others must not know something that I have seen, keep its draw in the game instead, and give \
name="now" to my present choice alone.
""",
)
REMINDER = Prompt("formulate-reminder", "Write the whole rules file again, corrected.")


class Formulate(Design):
    """Writes the problem as a rules file, and plays the first move of that game's solution."""

    name = "formulate"
    aid = "by formulating"

    async def decide(self, view: View) -> Decision:
        context = self.context

        async def respond(reply: Reply) -> Decision:
            rules = program_in(usable_text(reply))
            context.note("formulation", rules)
            action = await asyncio.to_thread(move_by_rules, rules, view, context.chance)
            return Decision(action=action, reasoning=rules, reply=reply.text)

        conversation = Conversation(context, opening(context, view), ASKING)
        return await conversation.run(respond, context.words(REMINDER))


def opening(context: Context, view: View, opponents: str = "") -> list[Message]:
    request = context.words(
        REQUEST,
        rules=view.general_rules,
        problem=state_problem(context, view, opponents),
        space=view.space.describe(),
    )
    return [system(context.words(SYSTEM, format=RULES_FORMAT)), user(request)]


def move_by_rules(rules: str, view: View, chance: Chance) -> Action:
    """The first move that solves `rules`: its whole mix where the game takes one, or a draw."""
    try:
        strategy = first_choice(describe(rules, {}))
    except InputError as error:
        raise DecisionError("error", str(error)) from None
    if isinstance(view.space, OneOf) and view.space.mixable:
        return view.space.check({option: share for option, share in strategy.items() if share > 0})
    rng = chance.stream("formulate", view.seat, view.episode, view.step)
    return view.space.check(list(strategy)[rng.choice(len(strategy), p=list(strategy.values()))])

"""LLM+P (Liu et al. 2023): the model only translates, and a classical planner does the search."""

import asyncio
import re
from typing import Any

from pydantic import JsonValue

from stridelab.agents.base.context import Asking, Conversation
from stridelab.agents.base.design import Design, Options
from stridelab.agents.base.prompts import Prompt
from stridelab.agents.base.replies import usable_text
from stridelab.agents.prompting.deliberation import PARAGRAPH, as_paragraph
from stridelab.core.decision import Decision
from stridelab.core.view import View
from stridelab.errors import DecisionError, InputError
from stridelab.games.planning.pddl import Signature, signature, write_plan
from stridelab.games.planning.solver import cheapest_plan
from stridelab.games.planning.view import PlanningView
from stridelab.models.protocol import Message, Reply, assistant, system, user
from stridelab.text import gbnf

SYSTEM = Prompt(
    "planner-system",
    "You translate planning problems into PDDL for this domain:\n{domain}\n\nReply with the "
    "problem file alone. State every object, every fact of the start and every goal, and add "
    "nothing. A planner will solve it.",
)
REMINDER = Prompt("planner-reminder", "Write the whole problem file again, corrected.")
TELL = Prompt("planner-tell", "Put this plan into plain words, in one paragraph:\n{plan}")

_START = re.compile(r"\(\s*define\s*\(\s*problem\b", re.IGNORECASE)


class PlannerOptions(Options):
    examples: bool = True
    """Whether the game's worked translations are shown, if it has any."""
    grammar: bool = True
    """Whether the PDDL is decoded under a grammar, which allows only goals that list facts."""
    explain: bool = True
    """Whether a last request tells the plan back in words."""


class Planner(Design):
    """Translates a described problem into PDDL, has a classical planner solve it, and explains."""

    name = "planner"
    options: PlannerOptions

    @classmethod
    def check(cls, options: Any, view: View) -> None:
        if not isinstance(view, PlanningView):
            raise InputError(f"planner needs a PDDL domain, and {view.game} has none")

    async def decide(self, view: View) -> Decision:
        assert isinstance(view, PlanningView)
        context = self.context
        grammar = problem_grammar(signature(view.domain)) if self.options.grammar else None
        # No problem takes more tokens in PDDL than it has characters in words.
        how = Asking("translate", 200 + len(view.description), grammar=grammar)

        async def respond(reply: Reply) -> Decision:
            plan = await self._solve(view.domain, problem_in(usable_text(reply)))
            return Decision(action=plan, reasoning=await self._tell(plan), reply=reply.text)

        conversation = Conversation(context, self._opening(view), how)
        return await conversation.run(respond, context.words(REMINDER))

    def _opening(self, view: PlanningView) -> list[Message]:
        messages = [system(self.context.words(SYSTEM, domain=view.domain))]
        for example in view.examples if self.options.examples else ():
            messages += [user(example.description), assistant(example.problem)]
        return [*messages, user(view.description)]

    async def _solve(self, domain: str, problem: str) -> str:
        """Solve the problem that the model wrote. Journalled, since the search can time out."""

        def search() -> JsonValue:
            try:
                return {"plan": write_plan(cheapest_plan(domain, problem).steps)}
            except InputError as error:
                return {"fault": str(error)}

        found = await self.context.look_up({"problem": problem}, lambda: asyncio.to_thread(search))
        assert isinstance(found, dict)
        self.context.note("translation", problem, **found)
        if "fault" in found:
            raise DecisionError("error", str(found["fault"]))
        return str(found["plan"])

    async def _tell(self, plan: str) -> str:
        if not self.options.explain:
            return ""
        request = user(self.context.words(TELL, plan=plan))
        how = Asking("explain", 50 + len(plan) // 2, grammar=PARAGRAPH)
        return as_paragraph(await self.context.ask([request], how))


def problem_in(text: str) -> str:
    """The last problem file in a reply, without the words or fences around it."""
    starts = [found.start() for found in _START.finditer(text)]
    if not starts:
        raise DecisionError("unreadable", 'it holds no "(define (problem ...) ...)"')
    rest, depth = text[starts[-1] :], 0
    for token in re.finditer(r";.*|[()]", rest):
        depth += {"(": 1, ")": -1}.get(token[0], 0)
        if not depth:
            return rest[: token.end()]
    raise DecisionError("unreadable", f"it leaves {depth} brackets open")


def problem_grammar(domain: Signature) -> str:
    """GBNF for any problem of the domain, from its predicates, functions and types alone."""

    def atoms(arities: dict[str, int]) -> str:
        calls = (f'"({name}"{" object" * arity} ")"' for name, arity in arities.items())
        return " | ".join(calls)

    typed = " | ".join(f'" - {name}"' for name in domain.types)
    amounts = f' | "(= " ({atoms(domain.functions)}) " " [0-9]+ ")"' if domain.functions else ""
    return gbnf.rules(
        root=f'"(define (problem " name ") (:domain {domain.name})" gap body metric? ")"',
        body='"(:objects" objects ")" gap "(:init" (gap start)* ")" gap goals',
        goals='"(:goal (and" (gap goal)+ "))"',
        objects=f"(object+ ({typed})?)*" if typed else "object*",
        object='" " name',
        name="[a-zA-Z] [a-zA-Z0-9_-]{0,40}",
        gap=r"[ \n] [ ]{0,8}",
        fact=atoms(domain.predicates),
        start=f'fact | "(= (total-cost) 0)"{amounts}',
        goal=["fact", '"(not " fact ")"'],
        metric='gap "(:metric minimize (total-cost))"',
    )

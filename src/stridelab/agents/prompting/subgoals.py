"""Subgoal decomposition, after least-to-most prompting (Zhou et al. 2023)."""

from pathlib import Path
from typing import Annotated

from pydantic import Field, StringConstraints

from stridelab.agents.base.context import Asking
from stridelab.agents.base.design import Design, Options
from stridelab.agents.base.prompts import Prompt
from stridelab.agents.prompting.answer_line import state_problem
from stridelab.agents.prompting.deliberation import (
    LIST_ITEM,
    WORKING_TOKENS,
    Deliberation,
    lines_of,
    numbered,
)
from stridelab.core.decision import Decision
from stridelab.core.view import View
from stridelab.errors import DecisionError, InputError
from stridelab.files.documents import read_text
from stridelab.files.references import FromFile
from stridelab.text import gbnf

MAX_SUBGOALS = 50

DECOMPOSE = Prompt(
    "subgoals-decompose",
    "{problem}\n\nDo not decide yet. List at most {limit} simpler questions whose answers, in "
    "order, lead to the decision. Number them, one a line.",
)
SOLVE = Prompt("subgoals-solve", "{working}\n\nSettle this alone, in one paragraph: {subgoal}")


Subgoal = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]


def _read_subgoals(path: Path) -> list[str]:
    if not (subgoals := lines_of(read_text(path))):
        raise InputError(f"{path}: holds no subgoal; write one a line")
    return subgoals


class SubgoalOptions(Options):
    subgoals: Annotated[tuple[Subgoal, ...] | None, FromFile(_read_subgoals)] = Field(
        None, min_length=1, max_length=MAX_SUBGOALS
    )
    """Your own subgoals: a list, or a text file with one a line. Unset, the model writes them."""
    max_subgoals: int = Field(3, ge=1, le=MAX_SUBGOALS)
    """The most that the model may set itself."""


class Subgoals(Design):
    """Splits the decision into subgoals and settles each in turn, seeing the earlier results."""

    name = "subgoals"
    options: SubgoalOptions

    async def decide(self, view: View) -> Decision:
        context, thinking = self.context, Deliberation(self.context, view)
        problem = state_problem(context, view)
        subgoals = self.options.subgoals or await self._decompose(thinking, problem)
        context.note("subgoals", numbered(subgoals))
        working = [problem]
        for subgoal in subgoals:
            request = context.words(SOLVE, working="\n\n".join(working), subgoal=subgoal)
            result = await thinking.paragraph(request, "subgoal", WORKING_TOKENS)
            working.append(f"{subgoal}\n{result}")
        return await thinking.conclude("\n\n".join(working), "\n".join(working[1:]))

    async def _decompose(self, thinking: Deliberation, problem: str) -> list[str]:
        context, limit = self.context, self.options.max_subgoals

        def read(text: str) -> list[str]:
            items = [line for line in text.splitlines() if LIST_ITEM.match(line)]
            if not 0 < len(items) <= limit:
                raise DecisionError("unreadable", f"it numbers {len(items)} questions")
            return lines_of("\n".join(items))

        further = " ".join(rf'("\n{number}. " line' for number in range(2, limit + 1))
        closing = ")?" * (limit - 1)
        grammar = gbnf.rules(root=f'"1. " line {further}{closing}', line=r"[^\n]{1,160}")
        messages = thinking.messages(context.words(DECOMPOSE, problem=problem, limit=limit))
        how = Asking("decompose", 100 * limit, grammar=grammar)
        reminder = f"Give from 1 to {limit}, one a line."
        return await context.ask_until_read(messages, how, read, reminder)

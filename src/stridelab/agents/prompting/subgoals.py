"""Subgoal decomposition, after least-to-most prompting (Zhou et al. 2023)."""

import re
from pathlib import Path
from typing import Annotated

from pydantic import Field, StringConstraints

from stridelab.agents.base.context import Asking
from stridelab.agents.base.design import Design, Options
from stridelab.agents.base.prompts import Prompt
from stridelab.agents.prompting.answer_line import state_problem
from stridelab.agents.prompting.multi_request import (
    WORKING_TOKENS,
    conclude,
    in_game,
    numbered,
    paragraph,
)
from stridelab.core.decision import Decision
from stridelab.core.events import Note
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

_ITEM = re.compile(r"^[ \t*#]*(?:\d+[.)]|[-*\u2022])\**[^\S\n]+(?=\S)", re.MULTILINE)

Subgoal = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]


def lines_of(text: str) -> list[str]:
    """The lines that are not blank, without their numbers or bullets."""
    return [" ".join(line.split()) for line in _ITEM.sub("", text).splitlines() if line.strip()]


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
        context = self.context
        problem = state_problem(context, view)
        subgoals = self.options.subgoals or await self._decompose(view, problem)
        context.record(Note(topic="subgoals", text=numbered(subgoals)))
        working = [problem]
        for subgoal in subgoals:
            request = context.words(SOLVE, working="\n\n".join(working), subgoal=subgoal)
            messages = in_game(context, view, request)
            result = await paragraph(context, messages, "subgoal", tokens=WORKING_TOKENS)
            working.append(f"{subgoal}\n{result}")
        return await conclude(context, view, "\n\n".join(working), "\n".join(working[1:]))

    async def _decompose(self, view: View, problem: str) -> list[str]:
        context, limit = self.context, self.options.max_subgoals

        def read(text: str) -> list[str]:
            items = [line for line in text.splitlines() if _ITEM.match(line)]
            if not 0 < len(items) <= limit:
                raise DecisionError("unreadable", f"it numbers {len(items)} questions")
            return lines_of("\n".join(items))

        further = " ".join(rf'("\n{number}. " line' for number in range(2, limit + 1))
        closing = ")?" * (limit - 1)
        grammar = gbnf.rules(root=f'"1. " line {further}{closing}', line=r"[^\n]{1,160}")
        subgoals, _ = await context.ask_until_read(
            in_game(context, view, context.words(DECOMPOSE, problem=problem, limit=limit)),
            Asking("decompose", 100 * limit, grammar=grammar),
            read,
            f"Give from 1 to {limit}, one a line.",
        )
        return subgoals

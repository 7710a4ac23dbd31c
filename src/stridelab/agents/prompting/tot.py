"""Tree of Thoughts (Yao et al. 2023): a search over lines of reasoning, judged by the model."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Literal, TypeAlias

from pydantic import Field

from stridelab.agents.base.context import Asking, Context
from stridelab.agents.base.design import Design, Options
from stridelab.agents.base.prompts import Prompt
from stridelab.agents.base.replies import read_action, usable_text
from stridelab.agents.prompting.answer_line import state_problem
from stridelab.agents.prompting.deliberation import WORKING_TOKENS, Deliberation, numbered
from stridelab.core.decision import Decision
from stridelab.core.spaces import OneOf
from stridelab.core.view import View
from stridelab.errors import DecisionError
from stridelab.text import gbnf

Line: TypeAlias = tuple[str, ...]
"""A state of the search: the thoughts on the path to it."""

VALUES = {"sure": 1.0, "maybe": 0.5, "impossible": 0.0}
UNJUDGED = VALUES["maybe"]
TEMPERATURE = 0.7

WORKING = Prompt("tot-working", "{problem}\n\nReasoning so far:\n{steps}")
PROPOSE = Prompt(
    "tot-propose", "{working}\n\nWrite step {step} of {depth} of the reasoning, in one paragraph."
)
VALUE = Prompt(
    "tot-value",
    "{working}\n\nWill this reasoning lead to the best decision? Check it briefly, and end with a "
    'line "Answer: sure", "Answer: maybe" or "Answer: impossible".',
)
VOTE = Prompt(
    "tot-vote",
    "{problem}\n\n{choices}\n\nWhich choice is most likely to lead to the best decision? Compare "
    'them briefly, and end with a line "Answer: N", where N is its number.',
)


class TreeOptions(Options):
    search: Literal["breadth", "depth"] = "breadth"
    """Keep the best few states of each level, or follow the best and back up from dead ends."""
    evaluate: Literal["value", "vote"] = "value"
    """Have the model judge each state alone, or choose among the candidates."""
    depth: int = Field(2, ge=1, le=50)
    """Thoughts on the way to a decision."""
    branches: int = Field(3, ge=1, le=50)
    """Thoughts sampled from each state."""
    keep: int = Field(2, ge=1, le=50)
    """States kept at each level of a breadth-first search."""
    judgements: int = Field(1, ge=1, le=50)
    """Values sampled for each state, or votes for each set of candidates."""
    max_requests: int = Field(30, ge=1, le=10_000)
    """The budget for one decision. Room is kept in it for the answer and its retries."""


class TreeOfThoughts(Design):
    """Searches a tree of reasoning steps, which the model proposes and judges, under a budget."""

    name = "tot"
    options: TreeOptions

    async def decide(self, view: View) -> Decision:
        search = _Search(self.context, view, self.options)
        with suppress(_BudgetSpentError):
            if self.options.search == "breadth":
                await search.breadth_first()
            else:
                await search.depth_first(())
        return await search.conclude(search.working(search.best), numbered(search.best))


class _BudgetSpentError(Exception):
    pass


class _Search(Deliberation):
    """The search for one decision. Its requests are sequential, so their order is reproducible."""

    def __init__(self, context: Context, view: View, options: TreeOptions) -> None:
        super().__init__(context, view)
        self.best: Line = ()
        """The first state chosen at the greatest depth reached."""
        self._options = options
        self._problem = state_problem(context, view)
        self._requests_left = options.max_requests - 1 - context.seat.retries

    def working(self, line: Line) -> str:
        if not line:
            return self._problem
        return self.context.words(WORKING, problem=self._problem, steps=numbered(line))

    async def breadth_first(self) -> None:
        level: list[Line] = [()]
        for _ in range(self._options.depth):
            candidates = [child for line in level for child in await self._children(line)]
            level = [line for line, _ in await self._ranked(candidates)][: self._options.keep]
            if not level:
                return
            self.best = level[0]

    async def depth_first(self, line: Line) -> bool:
        """Whether a full line was found below `line`. States that are valued at 0 are pruned."""
        self.best = max(self.best, line, key=len)
        if len(line) == self._options.depth:
            return True
        for child, value in await self._ranked(await self._children(line)):
            if value > 0 and await self.depth_first(child):
                return True
        return False

    async def _children(self, line: Line) -> list[Line]:
        context, options = self.context, self._options
        request = context.words(
            PROPOSE, working=self.working(line), step=len(line) + 1, depth=options.depth
        )
        thoughts = []
        for _ in range(options.branches):
            self._spend()
            thoughts.append(await self.paragraph(request, "propose", WORKING_TOKENS, TEMPERATURE))
        return [(*line, thought) for thought in dict.fromkeys(thoughts) if thought]

    async def _ranked(self, lines: Sequence[Line]) -> list[tuple[Line, float]]:
        """Best first, with values from 0 to 1. Ties keep their order."""
        if self._options.evaluate == "vote":
            values = await self._shares_of_votes(lines)
        else:
            values = [await self._value(line) for line in lines]
        ranked = sorted(zip(lines, values, strict=True), key=lambda pair: -pair[1])
        if ranked:
            text = "\n".join(f"{value:.2f}: {line[-1]}" for line, value in ranked)
            self.context.note("tree", text, depth=len(lines[0]))
        return ranked

    async def _value(self, line: Line) -> float:
        request = self.context.words(VALUE, working=self.working(line))
        verdicts = await self._judgements(request, tuple(VALUES))
        return sum(VALUES[v] for v in verdicts) / len(verdicts) if verdicts else UNJUDGED

    async def _shares_of_votes(self, lines: Sequence[Line]) -> list[float]:
        names = tuple(str(number + 1) for number in range(len(lines)))
        choices = (f"Choice {n}:\n{' '.join(line)}" for n, line in zip(names, lines, strict=True))
        request = self.context.words(VOTE, problem=self._problem, choices="\n\n".join(choices))
        votes = await self._judgements(request, names) if len(lines) > 1 else []
        return [votes.count(name) / len(votes) if votes else UNJUDGED for name in names]

    async def _judgements(self, request: str, verdicts: tuple[str, ...]) -> list[str]:
        """Ask the model for one of `verdicts` several times. Unreadable replies are left out."""
        options = self._options
        grammar = gbnf.rules(root=rf'([^\n]{{1,200}} "\n")? "Answer: " {gbnf.any_of(verdicts)}')
        how = Asking(options.evaluate, 400, TEMPERATURE if options.judgements > 1 else 0, grammar)
        given = []
        for _ in range(options.judgements):
            self._spend()
            reply = await self.ask(request, how)
            with suppress(DecisionError):
                given.append(str(read_action(usable_text(reply), OneOf(options=verdicts))))
        return given

    def _spend(self) -> None:
        if self._requests_left <= 0:
            self.context.note("budget", "The search used up its requests.")
            raise _BudgetSpentError
        self._requests_left -= 1

"""A generative agent (Park et al. 2023): it observes, retrieves, reflects and plans.

Time is counted in the agent's own decisions. The paper's plans are broken down into the hours
and minutes of a day; a game has no such clock, so a plan here has one level.
"""

import asyncio
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import cast

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field, JsonValue

from stridelab.agents.base.context import Asking, Context
from stridelab.agents.base.design import Design, Options
from stridelab.agents.base.persona_option import PersonaOption
from stridelab.agents.base.prompts import Prompt
from stridelab.agents.base.replies import labelled, usable_text
from stridelab.agents.prompting.deliberation import Deliberation, lines_of, numbered
from stridelab.core.decision import Decision
from stridelab.core.view import View
from stridelab.errors import DecisionError
from stridelab.memory.embedding import DIMENSIONS, embedder, require_embedder
from stridelab.personas.generator import Population
from stridelab.text import gbnf
from stridelab.text.display import format_action

RATED_AT_ONCE = 20
UNRATED = 5
"""The importance of a memory whose rating could not be read."""
RECORDS_REVIEWED = 100

RATE = Prompt(
    "generative-rate",
    "Rate how much each memory matters to you, from 1 (routine, soon forgotten) to 10 (it changes "
    'how you will act). End with a line "Ratings: N, N, ...", a number for each.\n\n{memories}',
)
QUESTIONS = Prompt(
    "generative-questions",
    "Your latest memories:\n{memories}\n\nWrite the {count} most telling general questions that "
    "these memories can answer, one a line, and nothing else.",
)
INSIGHT = Prompt(
    "generative-insight",
    "Your memories:\n{memories}\n\n{question} Give your insight in one sentence, with the numbers "
    "of the memories behind it in brackets.",
)
PLAN = Prompt(
    "generative-plan",
    "{instance}\n\n{memories}\n\nIn one or two sentences, what is your plan for the rest of the "
    "game?",
)
MEMORIES = Prompt("generative-memories", "You remember:\n{memories}")
DECIDE = Prompt("generative-decide", "{instance}\n\nYour plan: {plan}\n\n{memories}\n\n{present}")

_CITATION = re.compile(r"\s*[(\[][^()\[\]]*\d[^()\[\]]*[)\]](?=\W*$)")


class GenerativeOptions(Options):
    persona: PersonaOption = Population()
    """A person to answer as. By default, each seat gets a generated one."""
    recall: int = Field(8, ge=1, le=200)
    """Memories retrieved for each decision, question or plan."""
    recency: float = Field(1.0, ge=0)
    """The weight in retrieval of how lately a memory was used."""
    importance: float = Field(1.0, ge=0)
    """The weight in retrieval of the model's own rating."""
    relevance: float = Field(1.0, ge=0)
    """The weight in retrieval of likeness to the question."""
    decay: float = Field(0.995, gt=0, le=1)
    """What each decision multiplies a memory's recency by."""
    reflect_after: int | None = Field(50, ge=1)
    """The summed importance of new observations that sets off reflection. Null: never."""
    questions: int = Field(3, ge=1, le=20)
    """The questions of one reflection, each of which gives an insight."""
    plans: bool = True
    """Whether it makes a plan at the start, and again after each reflection."""

    def check(self, view: View) -> None:
        require_embedder()


@dataclass
class Record:
    text: str
    importance: float
    """From 1, mundane, to 10."""
    last_used: int
    """When it was made or last retrieved."""


class Stream:
    """Observations, reflections and plans, oldest first. Each is embedded when first needed."""

    def __init__(self, weights: GenerativeOptions) -> None:
        self.records: list[Record] = []
        self._weights = weights
        self._vectors = np.empty((0, DIMENSIONS), dtype=np.float32)

    def best_for(self, query: str, now: int, count: int) -> list[int]:
        """The indices of the highest-scoring records, oldest first. A tie goes to the newer.

        A score is the weighted sum of recency, importance and the cosine with `query`, each
        scaled over the stream to run from 0 to 1.
        """
        records, weights = self.records, self._weights
        if len(records) <= count:
            return list(range(len(records)))
        new = embedder().embed([record.text for record in records[len(self._vectors) :]])
        self._vectors = np.concatenate([self._vectors, new])
        scores = (
            weights.recency * _scaled([weights.decay ** (now - r.last_used) for r in records])
            + weights.importance * _scaled([record.importance for record in records])
            + weights.relevance * _scaled(self._vectors @ embedder().embed([query])[0])
        )
        return sorted(np.argsort(scores, kind="stable")[-count:].tolist())

    def use(self, places: Sequence[int], now: int) -> list[str]:
        """Mark these records as just retrieved, and give their texts."""
        for place in places:
            self.records[place].last_used = now
        return [self.records[place].text for place in places]


def _scaled(values: ArrayLike) -> NDArray[np.float64]:
    array = np.asarray(values, dtype=np.float64)
    scaled: NDArray[np.float64] = (array - array.min()) / (np.ptp(array) or 1.0)
    return scaled


class Generative(Design):
    """A persona with a memory stream, retrieved by recency, importance and relevance."""

    name = "generative"
    options: GenerativeOptions

    def __init__(self, options: GenerativeOptions, context: Context) -> None:
        super().__init__(options, context)
        self._stream = Stream(options)
        self._perception = _Perception()
        self._now = 0
        self._unreflected = 0.0
        self._plan = ""

    async def decide(self, view: View) -> Decision:
        context, options, thinking = self.context, self.options, Deliberation(self.context, view)
        self._now += 1
        observed, present = self._perception.perceive(view)
        self._unreflected += await self._remember(thinking, observed)
        reflects = options.reflect_after is not None and self._unreflected >= options.reflect_after
        if reflects:
            await self._reflect(thinking)
        if options.plans and (reflects or self._now == 1):
            await self._make_plan(thinking)
        memories = await self._recalled(view.question())
        if memories:
            context.note("recalled", memories)
        working = context.words(
            DECIDE,
            instance=view.describe_instance(),
            plan=self._plan or "none",
            memories=memories,
            present=present,
        )
        decision = await thinking.conclude(working, self._plan)
        self._perception.note_own_move(view, decision)
        return decision

    async def _remember(self, thinking: Deliberation, texts: Sequence[str]) -> float:
        """Add `texts` to the stream, and give their summed importance."""
        ratings: list[int] = []
        for start in range(0, len(texts), RATED_AT_ONCE):
            ratings += await self._rated(thinking, texts[start : start + RATED_AT_ONCE])
        for text, rating in zip(texts, ratings, strict=True):
            self._stream.records.append(Record(text, rating, self._now))
        return sum(ratings)

    async def _rated(self, thinking: Deliberation, texts: Sequence[str]) -> list[int]:
        context = self.context
        listed = gbnf.separated("n", exactly=len(texts))
        grammar = gbnf.rules(root=f'"Ratings: " {listed}', n=["[1-9]", '"10"'])
        request = context.words(RATE, memories=numbered(texts))
        reply = await thinking.ask(request, Asking("rate", 300, grammar=grammar))
        with suppress(DecisionError):
            line = labelled(usable_text(reply), "ratings") or ""
            ratings = [int(number) for number in re.findall(r"\d{1,3}", line)]
            if len(ratings) == len(texts) and all(1 <= rating <= 10 for rating in ratings):
                return ratings
        context.note("unrated", numbered(texts))
        return [UNRATED] * len(texts)

    async def _reflect(self, thinking: Deliberation) -> None:
        context, count = self.context, self.options.questions
        self._unreflected = 0
        latest = [record.text for record in self._stream.records[-RECORDS_REVIEWED:]]
        request = context.words(QUESTIONS, memories=numbered(latest), count=count)
        lines = gbnf.separated("line", by="\n", exactly=count)
        grammar = gbnf.rules(root=lines, line=r'[^\n?]{1,150} "?"')
        how = Asking("question", 80 * count, grammar=grammar)
        reply = await thinking.ask(request, how)
        questions = dict.fromkeys(line for line in lines_of(reply.text) if "?" in line)
        insights = []
        for question in [*questions][:count]:
            evidence = numbered(await self._retrieve(question))
            request = context.words(INSIGHT, memories=evidence, question=question)
            if insight := await thinking.paragraph(request, "reflect"):
                context.note("reflection", insight, question=question, evidence=evidence)
                # The numbers mean nothing away from the list that they point into.
                insights.append(_CITATION.sub("", insight))
        await self._remember(thinking, insights)

    async def _make_plan(self, thinking: Deliberation) -> None:
        context = self.context
        memories = await self._recalled("What have I learned, and what do I mean to do?")
        request = context.words(PLAN, instance=thinking.view.describe_instance(), memories=memories)
        if plan := await thinking.paragraph(request, "plan"):
            context.note("plan", plan)
            # The plan in force is in every prompt, so it enters the stream once it is replaced.
            if self._plan:
                await self._remember(thinking, [f"My earlier plan: {self._plan}"])
            self._plan = plan

    async def _recalled(self, query: str) -> str:
        lines = "\n".join(f"- {text}" for text in await self._retrieve(query))
        return self.context.words(MEMORIES, memories=lines) if lines else ""

    async def _retrieve(self, query: str) -> list[str]:
        """The best memories for `query`, journalled because embeddings vary between machines."""

        async def fetch() -> JsonValue:
            search = self._stream.best_for
            return [*await asyncio.to_thread(search, query, self._now, self.options.recall)]

        places = await self.context.look_up({"retrieve": query}, fetch)
        return self._stream.use(cast(list[int], places), self._now)


class _Perception:
    """Splits each view into new observations to remember, and text that the prompt must show."""

    def __init__(self) -> None:
        self._seen = 0
        self._situation = ""
        self._own_moves: list[str] = []

    def perceive(self, view: View) -> tuple[list[str], str]:
        own, self._own_moves = self._own_moves, []
        # A view that lists `observations` leaves the past to the agent's memory.
        if (observations := getattr(view, "observations", None)) is not None:
            new, self._seen = observations[self._seen :], len(observations)
            return [observation.text for observation in new], ""
        before, self._situation = self._situation, view.describe_situation()
        known = set(before.splitlines())
        lines = [line for line in self._situation.splitlines() if line.strip()]
        new = [line for line in lines if line not in known]
        # A history that only grows can be left to memory too, but a board has to be seen whole.
        grows = self._situation.startswith(before)
        return [*own, *new], "\n".join(new if grows else lines)

    def note_own_move(self, view: View, decision: Decision) -> None:
        self._own_moves.append(f"{view.question()} I chose {format_action(decision.action)}.")

"""Short questions about a request, which a model answers by pointing at its words."""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from stridelab.advice.form import Passage
from stridelab.advice.quantities import folded, sentences
from stridelab.advice.splitting import asks
from stridelab.advice.weighing import AnswerT, bare, weigh
from stridelab.agents.base.context import Asking, Context
from stridelab.errors import DecisionError, shorten
from stridelab.models.protocol import Message, assistant, system, user
from stridelab.text import gbnf

NOT_STATED = "not stated"
LONGEST_LIST = 12
LIST_TOKENS = 150
LONGEST_NAME = 3

_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_INSTRUCTIONS = f"""\
Answer the question about the text with a number or a word from it. Never calculate. If the text \
does not say, answer: {NOT_STATED}"""
_EXAMPLE = (
    "I rent out a boat for $137 a day, and fuel costs me $37. It rains on 23% of days. My sister "
    "pays a lower rate. Should I keep it or give it away?"
)
# The built-in engine reports no logprobs for tokens that it drafts from an earlier answer, so
# these answers open with numbers that requests seldom hold.
_ANSWERS = (
    ("How much do I spend on fuel?", "37"),
    ("How much does my sister pay?", NOT_STATED),
    ("Who pays for the fuel, me or them?", "me"),
    ("What are my options?", "keep, give"),
    ("Do I get or pay the $137?", "get"),
    ("What is the chance of rain?", "23%"),
    ("How much do I spend on mooring?", NOT_STATED),
)
_FILLERS = re.compile(
    r"an?|and|are|do|s?he|i[fnst]?|my|o[fr]|our|should|they?|to|we|wh\w+|with|between"
)


class Interview:
    """Every question follows the same opening, which a server reads once. None is put twice."""

    def __init__(self, context: Context, passage: Passage) -> None:
        self.passage = passage
        self._context = context
        self._answered: dict[str, Any] = {}
        text = passage.text
        self.asking = " ".join(s for a, b in sentences(text) if asks(s := text[a:b].strip()))

    def has_asked(self, question: str) -> bool:
        return question in self._answered

    async def weigh(self, question: str, answers: Mapping[str, AnswerT]) -> dict[AnswerT, float]:
        if not self.has_asked(question):
            self._answered[question] = await weigh(self._context, self._put(question), answers)
        return dict(self._answered[question])

    async def chance_of_yes(self, question: str) -> float:
        weights = await self.weigh(question, {"yes": True, "no": False, NOT_STATED: False})
        return weights.get(True, 0.0)

    async def listed(self, question: str, items: Mapping[str, AnswerT]) -> list[AnswerT]:
        """The values of `items` that the model lists. The keys are the ways to write them."""
        by_spelling = {folded(spelling): item for spelling, item in items.items()}

        def read(reply: str) -> list[AnswerT]:
            said = [] if bare(reply) == NOT_STATED else map(bare, reply.split(", "))
            try:
                return [by_spelling[each] for each in said]
            except KeyError as stranger:
                fault = f"{shorten(str(stranger))} is not in the text"
                raise DecisionError("illegal", fault) from None

        if items and not self.has_asked(question):
            root = [gbnf.separated("item", at_most=LONGEST_LIST), gbnf.literal(NOT_STATED)]
            how = Asking(
                "list", LIST_TOKENS, grammar=gbnf.rules(root=root, item=gbnf.any_of(items))
            )
            self._answered[question], _ = await self._context.ask_until_read(
                self._put(question), how, read, "Give the list alone, with commas."
            )
        return list(self._answered.get(question, ()))

    async def named(self, question: str) -> list[str]:
        """The things that the model lists, each cut down to a few words of the request."""
        known = {*_WORD.findall(self.passage.plain), "me"}

        def read(reply: str) -> list[str]:
            said = bare(reply).removeprefix(NOT_STATED)
            items = (_WORD.findall(item) for item in re.split(r",| or | and ", said))
            meant = ([word for word in item if not _FILLERS.fullmatch(word)] for item in items)
            kept = [[w for w in words if w in known] or words for words in meant if words]
            shared = set.intersection(*map(set, kept)) if kept[1:] else set()
            return [" ".join(([w for w in k if w not in shared] or k)[:LONGEST_NAME]) for k in kept]

        if not self.has_asked(question):
            root = gbnf.separated(r"[a-zA-Z] [^,\n0-9]{1,40}", at_most=LONGEST_LIST)
            how = Asking("list", LIST_TOKENS, grammar=gbnf.rules(root=root))
            found, _ = await self._context.ask_until_read(self._put(question), how, read, "")
            self._answered[question] = list(dict.fromkeys(found))
        return list(self._answered[question])

    @property
    def lists_options(self) -> bool:
        """Whether the request's own question is of the form "A or B?"."""
        return " or " in self.asking

    @cached_property
    def names(self) -> list[str]:
        return _names(self.passage.plain)

    async def options(self) -> list[str]:
        if not self.lists_options:
            return await self.named("List the alternatives that I choose between.")
        before, _, last = folded(self.asking).rpartition(" or ")
        parts = [re.split("[?.]", last)[0], *reversed(before.split(", "))]
        # "Should I sell, rent or wait?" has short options after its first, and all are as short.
        count = next(
            (n for n, part in enumerate(parts) if n and len(part.split()) > 2), len(parts) - 1
        )
        found = []
        for part in reversed(parts[: count + 1]):
            words = _WORD.findall(part)
            if words and len(parts[0].split()) == 1 and not _FILLERS.fullmatch(words[-1]):
                found.append(words[-1])
            elif names := _names(part):
                question = f'Which word in "{part}" names one of my options?'
                weights = await self.weigh(question, {name: name for name in names})
                found.append(max(weights, key=weights.__getitem__))
        return list(dict.fromkeys(found))

    def _put(self, question: str) -> list[Message]:
        messages = [system(_INSTRUCTIONS)]
        for place, (asked, answer) in enumerate(_ANSWERS):
            messages += [
                user(asked if place else f"Text: {_EXAMPLE}\n\n{asked}"),
                assistant(answer),
            ]
        return [*messages, user(f"Text: {self.passage.text}{self._who_i_am}\n\n{question}")]

    @cached_property
    def _who_i_am(self) -> str:
        """Questions say "I", so a request about other people gets the one it asks about."""
        named = re.findall(r"(?<= )[A-Z][a-z]+", self.asking)
        is_about_others = named and not self.passage.says(r"\b(?:i|my|we|our)\b")
        return f" I am {named[0]}." if is_about_others else ""


def _names(text: str) -> list[str]:
    """Each word of `text` that is no filler, alone and with such a word after it."""
    found = re.finditer(rf"({_WORD.pattern})(?=( {_WORD.pattern})?)", text)
    pairs = [(each[1], each[2] or " a") for each in found if not _FILLERS.fullmatch(each[1])]
    longer = [word + after for word, after in pairs if not _FILLERS.fullmatch(after[1:])]
    return list(dict.fromkeys([*(word for word, _ in pairs), *longer]))

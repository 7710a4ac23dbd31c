"""Puts a closed question to a model, and gives the probability of each answer."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from stridelab.advice.quantities import folded
from stridelab.agents.base.context import Asking, Context
from stridelab.errors import DecisionError, shorten
from stridelab.models.protocol import Message, Token
from stridelab.text import gbnf

AnswerT = TypeVar("AnswerT")

ANSWER_TOKENS = 20
TOP_LOGPROBS = 20
SECOND_TEMPERATURE = 0.7
WORTH_FOLLOWING = 0.1
"""The probability from which an opening that several answers share is asked about again."""


async def weigh(
    context: Context, messages: Sequence[Message], answers: Mapping[str, AnswerT]
) -> dict[AnswerT, float]:
    """The probabilities of the values of `answers`, whose keys are the ways to write them.

    They come from the logprobs of one greedy reply. A model that reports none is sampled once
    more, and each of its two replies counts a half.
    """
    if len(set(answers.values())) == 1:
        return dict.fromkeys(answers.values(), 1.0)
    by_spelling = {folded(spelling): answer for spelling, answer in answers.items()}

    def read(reply: str) -> AnswerT:
        if (said := bare(reply)) not in by_spelling:
            raise DecisionError("illegal", f"{shorten(said)!r} is not one of the answers")
        return by_spelling[said]

    grammar = gbnf.rules(root=gbnf.any_of(answers))
    how = Asking("weigh", ANSWER_TOKENS, grammar=grammar, top_logprobs=TOP_LOGPROBS)
    reminder = f"Reply with one of these alone: {' | '.join(answers)}"
    given, reply = await context.ask_until_read(messages, how, read, reminder)
    weights: defaultdict[AnswerT, float] = defaultdict(float)
    if not reply.tokens:
        sampled = replace(how, temperature=SECOND_TEMPERATURE)
        weights[(await context.ask_until_read(messages, sampled, read, reminder))[0]] += 0.5
        weights[given] += 0.5
        return dict(weights)
    for spellings, probability in _turnings(reply.tokens, list(answers)).items():
        reached = {spelling: answers[spelling] for spelling in spellings}
        shares = dict.fromkeys(reached.values(), 1 / len(set(reached.values())))
        if probability >= WORTH_FOLLOWING and len(reached) < len(answers):
            shares = await weigh(context, messages, reached)
        for answer, share in shares.items():
            weights[answer] += probability * share
    weights[given] += 1 - sum(weights.values())
    return dict(weights)


def bare(reply: str) -> str:
    return folded(reply).strip(" \n*`\"'").rstrip(".")


def _turnings(tokens: Sequence[Token], spellings: Sequence[str]) -> dict[tuple[str, ...], float]:
    """The probability of each turn that the reply did not take, by the spellings it leads to."""
    found: defaultdict[tuple[str, ...], float] = defaultdict(float)
    written, on_the_path = "", 1.0
    for token in tokens:
        taken = _opened_by(written + token.text, spellings)
        ways: defaultdict[tuple[str, ...], float] = defaultdict(float)
        for text, logprob in token.logprobs.items():
            if text.strip() and (way := _opened_by(written + text, spellings)):
                ways[way] += math.exp(logprob)
        if taken and (total := sum(ways.values())):
            for way in ways.keys() - {taken}:
                found[way] += on_the_path * ways[way] / total
            on_the_path *= ways[taken] / total
        written += token.text
    return dict(sorted(found.items()))


def _opened_by(opening: str, spellings: Sequence[str]) -> tuple[str, ...]:
    start = re.sub(r"^[\s*`\"']+", "", folded(opening))
    return tuple(each for each in spellings if start and folded(each).startswith(start))

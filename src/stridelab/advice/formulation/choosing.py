"""The reader for small models: pick a pattern, fill its form by interview, and weigh the doubt."""

import asyncio
from collections.abc import Mapping
from dataclasses import replace

from stridelab.advice.answer import Question, Value
from stridelab.advice.facts import CORRECTION, is_beside_the_point, unplaced
from stridelab.advice.form import Passage
from stridelab.advice.formulation.drafts import LIKELY, Draft, drafts_of
from stridelab.advice.formulation.interview import Interview
from stridelab.advice.formulation.pattern import Pattern, patterns
from stridelab.advice.formulation.reading import Reading, agree, point_of_difference
from stridelab.advice.formulation.resemblance import resemblances
from stridelab.advice.quantities import Quantity
from stridelab.agents.base.context import Context
from stridelab.errors import DecisionError

LEAST_RESEMBLANCE = 0.15
CLOSE = 0.7
"""Of the best resemblance. The model picks among the patterns that come this close."""
MOST_OFFERED = 3
MOST_SOLVED = 8
LISTED = 3
UNPLACED = 0.1
UNPLACED_COUNT = 0.5
UNSOLVABLE = 0.1
"""The priors for an amount or share with no place, a count with none, and a game with no answer."""
SURE = 0.8
"""The share of the weight that the readings which give one advice must hold."""
LEAST_SUPPORT = 0.05
"""For a draft's numbers. Under it, the request probably does not fit the pattern."""


_NO_AMOUNT = "it is no amount or share"
_UNSURE = Question(name=CORRECTION, text="This reading is unsure. Which of its numbers is wrong?")


async def read_by_pattern(
    context: Context, passage: Passage, given: Mapping[str, Value]
) -> Reading | None:
    """A reading whose advice the likely ones share, or one with questions. None if none fits."""
    interview = Interview(context, passage)
    try:
        if (pattern := await _pick(interview, given)) is None:
            return None
        drafts = await drafts_of(pattern.lines, interview)
        return _verdict(await _readings(pattern, drafts, interview, given))
    except DecisionError:
        return None


async def _pick(interview: Interview, given: Mapping[str, Value]) -> Pattern | None:
    """The pattern that the request resembles most. Where that is close, the model has a say.

    Offered the whole list, a small model mostly picks the first.
    """
    if (route := str(given.get("route"))) in patterns():
        return patterns()[route]
    wordings = {name: pattern.wording for name, pattern in patterns().items()}
    ranked = resemblances(interview.passage.text, wordings)
    best = max(ranked.values())
    if best < LEAST_RESEMBLANCE or not interview.passage.quantities:
        return None
    close = [name for name, found in ranked.items() if found >= CLOSE * best][:MOST_OFFERED]
    kinds = "".join(f"\n{name}: {patterns()[name].summary}" for name in close)
    if len(close) == 1:
        return patterns()[close[0]]
    question = f"Which kind of decision is it?{kinds}"
    weights = await interview.weigh(question, {name: name for name in close})
    return patterns()[max(close, key=lambda name: ranked[name] ** 4 * weights.get(name, 0))]


async def _readings(
    pattern: Pattern, drafts: list[Draft], interview: Interview, given: Mapping[str, Value]
) -> list[tuple[float, Reading]]:
    """The likeliest drafts as readings, each with its weight, the heaviest first."""
    passage = interview.passage

    def left_by(draft: Draft) -> list[Quantity]:
        return list({q.value: q for q in unplaced(passage, draft.spent, given)}.values())

    def weight(draft: Draft) -> float:
        found = draft.weight
        for quantity in left_by(draft):
            found *= UNPLACED_COUNT if _is_a_count(quantity) else UNPLACED
        return found

    drafts = sorted(drafts, key=weight, reverse=True)[:MOST_SOLVED]
    set_aside = {each.value: _NO_AMOUNT for each in passage.quantities if _is_a_count(each)}
    for quantity in left_by(drafts[0]):
        if quantity.value not in set_aside:
            if not (reason := await _reason(quantity, drafts[0], interview)):
                break
            set_aside[quantity.value] = reason
    found: list[tuple[float, Reading]] = []
    for draft in drafts:
        if weight(draft) > (1 - SURE) / MOST_SOLVED * max((w for w, _ in found), default=0):
            entries = draft.entries
            reading = await asyncio.to_thread(pattern.reading, entries, passage, given, set_aside)
            if draft.support < LEAST_SUPPORT and reading.advice is not None:
                reading = replace(reading, advice=None, questions=[_UNSURE])
            found.append((weight(draft) * (UNSOLVABLE if reading.is_unsolvable else 1), reading))
    return sorted(found, key=lambda weighed: -weighed[0])


async def _reason(quantity: Quantity, draft: Draft, interview: Interview) -> str | None:
    """Why `quantity` plays no part, if the model finds a reason that its form allows."""
    number = f'{quantity.text} in "{quantity.words}"'
    used = [entry.source for entry in draft.entries if entry.source]
    first, next_sentence = quantity.start - len(quantity.before), quantity.end + len(quantity.rest)
    questions = {}
    # Among several numbers that count, it is more likely an item that a list has missed.
    if sum(first <= each.start < next_sentence for each in used) < LISTED:
        questions["it is in the past"] = f"Is the {number} a figure from the past?"
    if quantity.kind == "number":
        questions[_NO_AMOUNT] = f"Is the {number} a count of things?"
    if any(each.kind == quantity.kind and each.start >= next_sentence for each in used):
        questions["it is corrected later"] = (
            f"Do I later say that the {quantity.text} was a mistake?"
        )
    for reason, question in questions.items():
        if await interview.chance_of_yes(question) >= LIKELY:
            return reason
    return None


def _is_a_count(quantity: Quantity) -> bool:
    return is_beside_the_point(quantity) or (quantity.kind, quantity.value) == ("number", 1)


def _verdict(readings: list[tuple[float, Reading]]) -> Reading:
    (_, best), total = readings[0], sum(weight for weight, _ in readings)
    others = [(weight, each) for weight, each in readings if not agree(best, each)]
    if best.advice is None or sum(weight for weight, _ in others) <= (1 - SURE) * total:
        return best
    return replace(best, advice=None, questions=[_about_the_difference(best, others[0][1])])


def _about_the_difference(one: Reading, other: Reading) -> Question:
    """Where just one word differs, the user can settle it by name, with no model."""
    text = point_of_difference(one, other)
    differing = [name for name, value in one.values.items() if other.values.get(name) != value]
    values = [each.values.get(name) for name in differing for each in (one, other)]
    if len(differing) == 1 and all(isinstance(value, str) for value in values):
        return Question(name=differing[0], text=text, options=tuple(map(str, values)))
    return Question(name=CORRECTION, text=text)

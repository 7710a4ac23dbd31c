"""The reader for small models: pick a pattern, then fill its form under a grammar."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import takewhile

from stridelab.advice.answer import Question, Value
from stridelab.advice.facts import CORRECTION, is_beside_the_point, unplaced
from stridelab.advice.form import Passage
from stridelab.advice.formulation.forms import Entry, form_grammar, overused, read_form
from stridelab.advice.formulation.pattern import Pattern, patterns
from stridelab.advice.formulation.reading import Reading, agree, point_of_difference
from stridelab.advice.formulation.resemblance import resemblances
from stridelab.agents.base.context import Asking, Context
from stridelab.core import gbnf
from stridelab.core.errors import DecisionError
from stridelab.models.protocol import assistant, system, user

NO_PATTERN = "other"
CLEAR_RESEMBLANCE = 0.2
CLOSE = 0.8
"""Of the best resemblance. The model is offered the patterns that come this close."""
MOST_OFFERED = 3
FORM_TOKENS = 500
SECOND_TEMPERATURE = 0.7
"""The second filling is sampled, so it differs from the first where the model is unsure."""

_PICK = """\
{request}

What kind of decision is that? Reply with the kind's name alone.
{kinds}
{other}: none of these"""
_FILL = """\
Restate the request by filling in this form, with the request's own numbers and words. "I" am the \
one who must decide. Write "unknown" for a number that is needed but not stated. Never calculate.

{form}"""


async def read_by_pattern(
    context: Context, passage: Passage, given: Mapping[str, Value]
) -> Reading | None:
    """A reading on which two fillings agree, or one with questions. None if no pattern fits."""
    try:
        pattern = await _pick(context, passage, given)
        if pattern is None:
            return None
        first = await _fill(context, pattern, passage, given, temperature=0)
        if first.advice is None:
            return first
        second = await _fill(context, pattern, passage, given, SECOND_TEMPERATURE)
    except DecisionError:
        return None
    if agree(first, second):
        return first
    question = Question(name=CORRECTION, text=point_of_difference(first, second))
    return replace(first, advice=None, questions=[question])


async def _pick(context: Context, passage: Passage, given: Mapping[str, Value]) -> Pattern | None:
    """The pattern that the request resembles most. Where that is close, the model picks.

    Offered the whole list, a small model mostly picks the first.
    """
    if (route := str(given.get("route"))) in patterns():
        return patterns()[route]
    if not passage.quantities:
        return None
    ranked = resemblances(passage.text, {name: each.wording for name, each in patterns().items()})
    best = max(ranked.values())
    close = [name for name, found in ranked.items() if found >= CLOSE * best][:MOST_OFFERED]
    if len(close) == 1 and best >= CLEAR_RESEMBLANCE:
        return patterns()[close[0]]
    names = [*close, NO_PATTERN]

    def read(reply: str) -> str:
        if (name := reply.strip(" .*`\n").casefold()) not in names:
            raise DecisionError("illegal", "it is not one of the kinds")
        return name

    kinds = "\n".join(f"{name}: {patterns()[name].summary}" for name in close)
    messages = [user(_PICK.format(request=passage.text, kinds=kinds, other=NO_PATTERN))]
    how = Asking("pick", 20, grammar=gbnf.rules(root=gbnf.any_of(names)))
    name, _ = await context.ask_until_read(messages, how, read, "Reply with one name alone.")
    return patterns().get(name)


async def _fill(
    context: Context,
    pattern: Pattern,
    passage: Passage,
    given: Mapping[str, Value],
    temperature: float,
) -> Reading:
    messages = [
        system(_FILL.format(form=pattern.blank())),
        user(pattern.example.request),
        assistant(pattern.example.form),
        user(passage.text),
    ]

    async def filled(kept: Sequence[Entry]) -> tuple[str, list[Entry]]:
        def read(reply: str) -> tuple[str, list[Entry]]:
            return reply, read_form(pattern.lines, reply, passage)

        how = Asking("fill", FORM_TOKENS, temperature, form_grammar(pattern.lines, passage, kept))
        result, _ = await context.ask_until_read(messages, how, read, "Fill in the form again.")
        return result

    form, entries = await filled(())
    if again := overused(entries, passage):
        fault = again[0]
        kept = list(takewhile(lambda e: (e.line, e.row) != (fault.line, fault.row), entries))
        if fault.line is pattern.lines[-1] and _has_every_number(kept, passage, fault):
            form = "\n".join({(id(e.line), e.row): e.sentence for e in kept}.values())
        else:
            # It is filled once more from that line on, where the grammar now forbids the amount.
            form, _ = await filled(kept)
    return await asyncio.to_thread(pattern.read, form, passage, given)


def _has_every_number(kept: Sequence[Entry], passage: Passage, fault: Entry) -> bool:
    """Whether the table was complete before its row `fault`, so that it only failed to end."""
    left = unplaced(passage, [entry.value for entry in kept], {})
    return (fault.row or 0) >= fault.line.at_least and all(map(is_beside_the_point, left))

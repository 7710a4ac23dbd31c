"""The agent of the Agent Trust study (Xie et al. 2024): a person's reasons, then the decision."""

import re

from pydantic import Field, JsonValue

from stridelab.agents.base.context import Asking, Context
from stridelab.agents.base.design import Design, Options
from stridelab.agents.base.persona_option import PersonaOption, apply_persona
from stridelab.agents.base.prompts import Prompt
from stridelab.agents.prompting.answer_line import ask_for_decision, state_format, value_grammar
from stridelab.core.decision import Decision
from stridelab.core.view import View
from stridelab.models.protocol import system, user
from stridelab.personas.generator import Population
from stridelab.personas.persona import BDI_PARTS, BDI_TOPIC
from stridelab.text import gbnf

SYSTEM = Prompt(
    "persona-system",
    """
{rules}

{instance}

Give your reasons first, in three sentences of at most {words} words each:
Belief: I think ...
Desire: I want ...
Intention: I will ...
{format}
""",
)
REQUEST = Prompt("persona-request", "{situation}\n\n{question}")

_HEADING = re.compile(
    r"^[\W\d_]*(belief|desire|intention|answer|message)s?[*_ \t]*(?::(?:[*_]+(?=\s|$))?|$)",
    re.IGNORECASE | re.MULTILINE,
)


class PersonaOptions(Options):
    persona: PersonaOption = None
    """Who to answer as: a text, a list, a file or generator settings. Generated if left out."""
    words: int = Field(40, ge=3, le=200)
    """The most words for each of the belief, the desire and the intention."""
    grammar: bool = True
    """Whether replies are decoded under a grammar of their form, where the server takes one."""


class PersonaAgent(Design):
    """Answers as a described person, and gives a belief, a desire and an intention first."""

    name = "persona"
    options: PersonaOptions

    def __init__(self, options: PersonaOptions, context: Context) -> None:
        super().__init__(options, context)
        # A design that wraps this one may have chosen the person already.
        if not context.preamble:
            apply_persona(Population(), context)

    async def decide(self, view: View) -> Decision:
        context, words = self.context, self.options.words
        briefing = context.words(
            SYSTEM,
            rules=view.general_rules,
            instance=view.describe_instance(),
            words=words,
            format=state_format(context, view),
        )
        request = context.words(
            REQUEST, situation=view.describe_situation(), question=view.question()
        )
        grammar = reply_grammar(view, words) if self.options.grammar else None
        how = Asking(answer_tokens=1000 + 6 * words, temperature=1.0, grammar=grammar)
        decision = await ask_for_decision(context, view, [system(briefing), user(request)], how)
        context.note(BDI_TOPIC, **read_bdi(decision.reply))
        return decision


def read_bdi(reply: str) -> dict[str, JsonValue]:
    """The text under each of the three headings. One that is left out stays None."""
    _, *pieces = _HEADING.split(reply)
    found = {
        heading.casefold(): " ".join(text.split())
        for heading, text in zip(pieces[::2], pieces[1::2], strict=True)
    }
    return {part: found.get(part) or None for part in BDI_PARTS}


def reply_grammar(view: View, words: int) -> str | None:
    """GBNF for the reply's form. It admits any number, so an illegal amount stays possible."""
    value = value_grammar(view.space)
    if value is None:
        return None
    message = '("Message: " line)? ' if view.takes_message else ""
    return gbnf.rules(
        root=f'"Belief: " line "Desire: " line "Intention: " line {message}"Answer: " {value}',
        line=rf'"I" (" " word){{1,{words - 1}}} ".\n"',
        # Words are bounded too, or a small model can loop inside one until its tokens run out.
        word=r'[^ \t\r\n.,:;!?]{1,15} ("." [0-9]{1,2})? ","?',
    )

"""The `persona` option, which has any design answer as a described person."""

from collections.abc import Mapping
from typing import Annotated, TypeAlias

from pydantic import Discriminator, Field, StringConstraints, Tag

from stridelab.agents.base.context import Context
from stridelab.agents.base.prompts import Prompt
from stridelab.files.references import FromFile
from stridelab.personas.files import PERSONA_SUFFIXES, read_personas
from stridelab.personas.generator import Population
from stridelab.personas.persona import MAX_PERSONAS, MAX_TEXT_LENGTH, Persona

PERSONA = Prompt("persona", "{persona}\nAnswer as this person would.")


def _form(value: object) -> str | None:
    """Which form the option has, so that a fault is explained for that form alone."""
    if isinstance(value, str):
        return "text"
    if isinstance(value, list | tuple):
        return "list"
    return "generator" if isinstance(value, Mapping | Population) else None


_Text = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_TEXT_LENGTH),
]
_People = Annotated[
    Annotated[_Text, Tag("text")]
    | Annotated[tuple[Persona, ...], Field(min_length=1, max_length=MAX_PERSONAS), Tag("list")]
    | Annotated[Population, Tag("generator")],
    Discriminator(
        _form,
        custom_error_type="persona",
        custom_error_message="Should be a description, a list of them, a file, or the "
        "generator's settings",
    ),
]
PersonaOption: TypeAlias = Annotated[_People | None, FromFile(read_personas, PERSONA_SUFFIXES)]


def apply_persona(persona: PersonaOption, context: Context) -> None:
    """Choose this trial's persona, add it to the seat's system messages, and record it.

    The choice depends on the trial's number and never on the cell, so cells pair by persona.
    """
    if persona is None:
        return
    if isinstance(persona, str):
        person = Persona(text=persona)
    elif isinstance(persona, Population):
        person = persona.person(context.person_number, context.chance.seed)
    else:
        person = persona[context.person_number % len(persona)]
    context.preamble = context.words(PERSONA, persona=person.text)
    context.record(person.as_note())

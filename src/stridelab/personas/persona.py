"""One described person, and how a trial records who was playing."""

import unicodedata
from collections.abc import Iterable

from pydantic import ConfigDict, Field, field_validator, model_validator

from stridelab.core.events import Event, Note
from stridelab.values import Described

MAX_PERSONAS = 10_000
"""The most that a list or file may hold. The generator has no limit."""
MAX_TEXT_LENGTH = 20_000
TOPIC = "persona"
BDI_TOPIC = "bdi"
"""The note that holds a person's stated reasons for one decision, a field for each part."""
BDI_PARTS = ("belief", "desire", "intention")


class Persona(Described):
    """A description in the second person. A bare text is read as one."""

    model_config = ConfigDict(str_strip_whitespace=True, coerce_numbers_to_str=True)

    text: str = Field(strict=True, min_length=1, max_length=MAX_TEXT_LENGTH)
    id: str = ""
    attributes: dict[str, str] = Field(default_factory=dict)
    """Facts to group results by. A model sees the text alone."""

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, value: object) -> object:
        return {"text": value} if isinstance(value, str) else value

    @field_validator("text")
    @classmethod
    def _in_one_spelling(cls, text: str) -> str:
        """Results pair by text, which must not depend on the program that saved it."""
        return unicodedata.normalize("NFC", text).replace("\xa0", " ")

    def as_note(self) -> Note:
        data = self.model_dump(exclude={"text"})
        return Note(topic=TOPIC, text=self.text, data=data)


def plain_label(text: str) -> str:
    """One spelling of a label that people type in many: `Control.` and `CONTROL` are alike."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".")


def recorded_persona(events: Iterable[Event], seat: str) -> Persona | None:
    """The person who filled `seat` in the trial of these `events`, if one was named."""
    for event in events:
        if isinstance(event, Note) and event.topic == TOPIC and event.seat == seat:
            return Persona.model_validate({"text": event.text, **event.data})
    return None

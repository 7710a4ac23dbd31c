"""What the user has said so far: the request, and each answer or correction as a later turn."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from stridelab.advice.answer import Turn, Value
from stridelab.advice.attachments import Attachment
from stridelab.advice.numbers import Numeral, is_number, numerals_in
from stridelab.errors import InputError, shorten
from stridelab.models.protocol import Message
from stridelab.text.display import encodable

MAX_CHARACTERS = 20_000
MAX_NUMBERS = 500
CORRECTION = "correction"
"""A name in `given` that starts with this holds words, and not the value of an input."""


@dataclass(frozen=True)
class Request:
    turns: Sequence[Turn]
    attachments: Sequence[Attachment] = ()

    def __post_init__(self) -> None:
        if not self.words.strip():
            raise InputError("the request is empty")
        if (length := sum(len(turn.text) for turn in self.turns)) > MAX_CHARACTERS:
            raise InputError(
                f"the conversation has {length:,} characters, and the limit is {MAX_CHARACTERS:,}"
            )
        if len(self.numerals) > MAX_NUMBERS:
            raise InputError(f"the request has over {MAX_NUMBERS} numbers; attach them as a file")

    @cached_property
    def words(self) -> str:
        """All that the user wrote."""
        return "\n".join(turn.said for turn in self.turns if turn.role == "user")

    @cached_property
    def numerals(self) -> list[Numeral]:
        texts = (turn.text for turn in self.turns if turn.role == "user")
        return [numeral for text in texts for numeral in numerals_in(text)]

    def settings(self) -> dict[str, Numeral]:
        """The numbers that the user set by name, and has not spoken over since."""
        found: dict[str, Numeral] = {}
        for turn in (turn for turn in self.turns if turn.role == "user"):
            numerals = list(numerals_in(turn.text))
            if not turn.name:
                found.clear()
            elif len(numerals) == 1 and numerals[0].text == turn.text.strip("$€£ "):
                found[turn.name] = numerals[0]
            else:
                found.pop(turn.name, None)
        return found

    def messages(self, closing: str) -> list[Message]:
        """The turns, of which the last ends with the files, the numbers and `closing`."""
        numbers = list(dict.fromkeys(numeral.text for numeral in self.numerals))
        notes = [attachment.describe() for attachment in self.attachments]
        notes.append(f"The numbers to account for: {json.dumps(numbers, ensure_ascii=False)}")
        messages: list[Message] = []
        for turn in self.turns:
            # Some servers insist that the roles alternate.
            if messages and messages[-1].role == turn.role:
                text = f"{messages.pop().text}\n\nLater: {turn.said}"
            else:
                text = turn.said
            messages.append(Message(role=turn.role, text=text))
        last = "\n\n".join(filter(None, [messages.pop().text, "---", *notes, closing]))
        return [*messages, Message(role="user", text=last)]


def turns_of(text: str, given: Mapping[str, Value]) -> list[Turn]:
    """The user's text and then each of `given`, in order. Empty ones are left out."""
    if not isinstance(text, str):
        raise InputError(f"the request should be text, but is {shorten(repr(text))}")
    turns = [Turn(role="user", text=_decoded(text))]
    for name, value in given.items():
        if not (isinstance(value, str | bool) or is_number(value)):
            raise InputError(f"{name}: expected a number or words, but got {shorten(repr(value))}")
        named = "" if str(name).startswith(CORRECTION) else shorten(_decoded(str(name)))
        turns.append(Turn(role="user", text=_decoded(str(value)), name=named))
    return [turn for turn in turns if turn.text.strip()]


def _decoded(text: str) -> str:
    """Under an ASCII locale, the bytes of a `€` on the command line arrive as lone surrogates."""
    try:
        return text.encode(errors="surrogateescape").decode(errors="replace")
    except UnicodeEncodeError:
        return encodable(text)

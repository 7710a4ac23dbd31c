"""What the user has given so far: the request, its files, and each answer or correction."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from stridelab.advice.answer import Turn, Value
from stridelab.advice.numbers import Numeral, is_number, numerals_in
from stridelab.errors import InputError, noting, shorten
from stridelab.files.documents import read_bytes, read_text
from stridelab.files.grids import read_grids
from stridelab.files.paths import typed_path
from stridelab.files.uploads import Upload, on_disk
from stridelab.models.protocol import Message
from stridelab.text.display import encodable
from stridelab.tools.arguments import File

MAX_CHARACTERS = 20_000
MAX_NUMBERS = 500
CORRECTION = "correction"
"""A name in `given` that starts with this holds words, and not the value of an input."""

MAX_FILES = 20
CHARACTERS_SHOWN = 4000

_BINARY_TABLES = (".xlsx", ".xls", ".parquet", ".dta")
_ARRAYS = (".npy", ".npz", ".mat")


@dataclass(frozen=True)
class Attachment:
    """A file that comes with a request. A model sees how it begins, and a solver reads it all."""

    file: File
    text: str
    """Its contents, or as many as a model is shown."""
    is_whole: bool
    notes: tuple[str, ...]
    """What was assumed in reading `text`."""

    @property
    def name(self) -> str:
        return self.file.path.name

    def describe(self) -> str:
        verb = "holds" if self.is_whole else "begins"
        return f"The attached file {self.name} {verb}:\n{self.text}"


@contextmanager
def attached(
    files: Sequence[str | Path | Upload], folder: Path | None
) -> Iterator[list[Attachment]]:
    """Paths start at `folder`. None refuses them, for a request that comes from a web page."""
    if len(files) > MAX_FILES:
        raise InputError(f"{len(files)} files are attached, and the limit is {MAX_FILES}")
    found: dict[str, Attachment] = {}
    with ExitStack() as copies:
        for given in files:
            if isinstance(given, Upload):
                path = copies.enter_context(on_disk(given))
            elif folder is None:
                raise InputError("attach the file itself here, not its path")
            else:
                path = typed_path(given, folder)
            if path.name in found:
                raise InputError(f"two attached files are named {path.name}")
            with noting() as notes:
                file, text = File(path, is_upload=isinstance(given, Upload)), _text_of(path)
            is_whole = len(text) <= CHARACTERS_SHOWN and path.suffix.lower() not in _ARRAYS
            found[path.name] = Attachment(file, text[:CHARACTERS_SHOWN], is_whole, tuple(notes))
        yield list(found.values())


def _text_of(path: Path) -> str:
    if path.suffix.lower() in _ARRAYS:
        return f"({len(read_bytes(path)):,} bytes of arrays)"
    if path.suffix.lower() not in _BINARY_TABLES:
        return read_text(path)
    rows = (cells for grid in read_grids(path) for _, cells in grid.lines[:CHARACTERS_SHOWN])
    return "\n".join(" | ".join(map(str, cells)) for cells in rows)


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

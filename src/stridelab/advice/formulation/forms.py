"""Forms: sentences with slots, which a model fills by pointing at the words of a request.

In `I pay {fee:amount|none}.` the slot `fee` takes an amount of the request or the word `none`. The
other kinds of number are `share`, `count` and `any`, and each may be `unknown`. A `name` is a word
or two of the request, and an `option` one of the choices that it asks about. A `place` is
the number of its row, from 0.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import get_args

from pydantic import Field

from stridelab.advice.answer import Value
from stridelab.advice.form import Measure, Passage, can_be
from stridelab.advice.quantities import Quantity, find_quantities, folded
from stridelab.errors import DecisionError, shorten
from stridelab.values import Frozen

UNKNOWN = "unknown"
NONE = "none"
KINDS = ("name", "option", "place", *get_args(Measure))

_SLOT = re.compile(r"\{(\w+):([^}]+)\}")


class Line(Frozen):
    text: str
    asks: dict[str, str] = Field(default_factory=dict)
    """The question for each slot, in the order asked. In it, `{slot}` is an earlier answer,
    `{slot.quoted}` a number with the words around it, `{slot.clause}` with those after it,
    and `{slot.sentence}` its sentence. `{question}` is the request's own.
    An empty question leaves a slot's words equally likely, so the user is asked if it matters."""
    meanings: dict[str, str] = Field(default_factory=dict)
    """What each slot is. It labels the reading, and words the question to the user if it lacks.
    It may name other slots of the line, in braces."""
    when: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    unless: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    """The line applies only when, or unless, these earlier slots hold one of these words."""
    rows: str | None = None
    """If set, the line comes once for each row of the table that has this name."""
    lists: tuple[str, ...] = ()
    """The slots whose answer is a list, with a row for each item. One whose question is empty
    takes all the options, or all the numbers that are left."""
    ends: tuple[str, str] | None = None
    """Two slots for the ends of a range. A single number fills both."""
    repeats: tuple[str, ...] = ()
    """The slots that may take a number which another slot has taken."""
    differs: dict[str, str] = Field(default_factory=dict)
    """For such a slot, a question whose yes means that it has a number of its own."""
    affirms: dict[str, str] = Field(default_factory=dict)
    """Slots whose question takes yes or no, each with the word that yes means. A small model
    answers such a question far better than it picks between two terms."""
    else_asks: dict[str, str] = Field(default_factory=dict)
    """For a number that is not stated, a question whose yes means the slot's own word."""
    usually: tuple[str, ...] = ()
    """The slots that hold their first word unless the model is sure of another answer."""
    leans: dict[str, str] = Field(default_factory=dict)
    """Slots of two words, each with the slot of a number whose own form speaks for one of them."""
    only: dict[str, str] = Field(default_factory=dict)
    """Slots that the pattern covers with their first word only, each with the variant it lacks."""

    @cached_property
    def slots(self) -> dict[str, list[str]]:
        """What each slot takes: kinds, and words of its own."""
        return {name: takes.split("|") for name, takes in _SLOT.findall(self.text)}

    @property
    def has_numbers(self) -> bool:
        return any(map(measure_of, self.slots.values()))

    def applies(self, earlier: Sequence["Entry"]) -> bool:
        """Here a slot that holds a number of the request counts as holding the word `stated`."""
        words = {entry.slot: "stated" if entry.source else str(entry.value) for entry in earlier}
        return all(words.get(slot, NONE) in each for slot, each in self.when.items()) and not any(
            words.get(slot, NONE) in each for slot, each in self.unless.items()
        )

    def blank(self) -> str:
        """The line as a model is shown it."""
        return _SLOT.sub(lambda slot: f"<{slot[2].replace('|', ' | ')}>", self.text)

    def filled(self, words: Mapping[str, str]) -> str:
        return _SLOT.sub(lambda slot: words[slot[1]], self.text)

    def match(self, written: str) -> dict[str, str] | None:
        pattern = ""
        for words, takes in zip(_SLOT.split(self.text)[::3], self.slots.values(), strict=False):
            is_closed = not set(takes) & set(KINDS)
            pattern += re.escape(words) + f"({'|'.join(takes) if is_closed else '.+?'})"
        ending = re.escape(_SLOT.split(self.text)[-1].rstrip("."))
        found = re.fullmatch(rf"{pattern}{ending}\.?", written.strip(" -*`"), re.IGNORECASE)
        return dict(zip(self.slots, found.groups(), strict=True)) if found else None


@dataclass(frozen=True)
class Entry:
    """One filled slot."""

    line: Line
    slot: str
    row: int | None
    value: Value
    written: dict[str, str]
    """The words in every slot of its line."""
    source: Quantity | None = None

    @property
    def sentence(self) -> str:
        return self.line.filled(self.written)

    @property
    def meaning(self) -> str:
        meaning = self.line.meanings.get(self.slot, self.slot.replace("_", " "))
        return meaning.format_map(self.written)

    @property
    def name(self) -> str:
        return self.slot if self.row is None else f"{self.slot}_{self.row + 1}"

    @property
    def measure(self) -> Measure | None:
        return measure_of(self.line.slots[self.slot])


def measure_of(takes: Sequence[str]) -> Measure | None:
    return next((measure for measure in get_args(Measure) if measure in takes), None)


def overused(entries: Sequence[Entry], passage: Passage) -> list[Entry]:
    """The entries that use an amount more often than the request states it."""
    left = Counter(quantity.value for quantity in passage.quantities)
    found = []
    for entry in entries:
        may_repeat = entry.slot in (*entry.line.repeats, *(entry.line.ends or ())[1:])
        if entry.measure == "amount" and entry.source and entry.value and not may_repeat:
            left[entry.source.value] -= 1
            found += [entry] * (left[entry.source.value] < 0)
    return found


def spellings(quantity: Quantity) -> list[str]:
    """A grammar that lacks the spelling which a model begins forces another number on it."""
    if quantity.value is None:
        return [quantity.text]
    plain = [f"{quantity.value:.12g}", f"{quantity.value:,.12g}"]
    if quantity.kind == "share" or 0 < quantity.value < 1:
        plain.append(f"{100 * quantity.value:.12g}%")
    symbol = "" if quantity.currency.isalpha() else quantity.currency
    unsigned = quantity.text.replace(symbol, "").strip()
    return list(dict.fromkeys([quantity.text, unsigned, *plain, *(symbol + p for p in plain)]))


def fits(quantity: Quantity, measure: Measure) -> bool:
    if measure == "amount":
        return quantity.kind != "share"
    return can_be(quantity, measure) or (measure == "share" and 0 < (quantity.value or 0) < 1)


def read_form(lines: Sequence[Line], reply: str, passage: Passage) -> list[Entry]:
    """The entries of a form with no tables, or a `DecisionError` that names the line at fault."""
    written = [text for text in reply.splitlines() if text.strip(" `")]
    entries: list[Entry] = []
    for line in lines:
        if written and (found := line.match(written[0])):
            del written[0]
            entries += _entries(line, found, passage)
        elif not (line.when or line.unless or any(NONE in takes for takes in line.slots.values())):
            found_instead = f", but found {shorten(written[0])!r}" if written else ""
            raise DecisionError("unreadable", f"expected {line.blank()!r}{found_instead}")
    if written:
        raise DecisionError("unreadable", f"the form has no line like {shorten(written[0])!r}")
    return entries


def _entries(line: Line, found: dict[str, str], passage: Passage) -> Iterator[Entry]:
    for slot, words in found.items():
        takes, said = line.slots[slot], folded(words.strip())
        own = next((each for each in [*takes, UNKNOWN, NONE] if folded(each) == said), None)
        if own is not None and own not in KINDS:
            yield Entry(line, slot, None, own, found)
        elif measure := measure_of(takes):
            source = _pointed_at(words, measure, passage)
            value = float(said) if source is None else source.value
            # A numeral that can be read in two ways is put to the user, like a missing one.
            yield Entry(line, slot, None, UNKNOWN if value is None else value, found, source)
        else:
            yield Entry(line, slot, None, " ".join(re.findall(r"\w+", said)), found)


def _pointed_at(words: str, measure: Measure, passage: Passage) -> Quantity | None:
    """The request's own quantity. None for 0, or a count of 1, which need not be stated."""
    candidates = [quantity for quantity in passage.quantities if fits(quantity, measure)]
    values = [quantity.value for quantity in find_quantities(words)]
    for quantity in candidates:
        if folded(words) in map(folded, spellings(quantity)) or values == [quantity.value]:
            return quantity
    if words.strip() == "0" or (words.strip(), measure) == ("1", "count"):
        return None
    raise DecisionError("illegal", f"{shorten(words)!r} is no {measure} of the request")

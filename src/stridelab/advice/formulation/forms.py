"""Forms: sentences with slots, which a model fills by pointing at the words of a request.

One template gives the grammar that a reply is decoded under, its parser, and the reading that the
user is shown. In `I pay {fee:amount|none}.` the slot `fee` takes an amount of the request or the
word `none`. The other kinds of number are `share`, `count` and `any`, and each may be `unknown`.
A `name` is a word or two of the request, and an `option` one from its question, if that lists any.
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
from stridelab.advice.quantities import Quantity, find_quantities, folded, sentences
from stridelab.advice.splitting import asks
from stridelab.core import gbnf
from stridelab.core.errors import DecisionError, shorten
from stridelab.core.values import Frozen

UNKNOWN = "unknown"
NAMES = ("name", "option")
MAX_ROWS = 16

_KINDS = (*NAMES, *get_args(Measure))
_FILLERS = re.compile(r"an?|and|are|do|s?he|i[fnst]?|my|o[fr]|our|should|they?|to|we|wh\w+|with")
_SLOT = re.compile(r"\{(\w+):([^}]+)\}")


class Line(Frozen):
    text: str
    rows: str | None = None
    """If set, the line comes once for each row of the table that has this name."""
    at_least: int = 1
    repeats: tuple[str, ...] = ()
    """The slots that may take an amount which another slot has taken."""
    for_a_range: str = ""
    """The words in its one slot, whatever the model wrote, if the table above is a range's ends."""
    meanings: dict[str, str] = Field(default_factory=dict)
    """What each number is, by slot. It labels the reading, and words the question if it lacks.
    It may name other slots of the line, in braces."""

    @cached_property
    def slots(self) -> dict[str, list[str]]:
        """What each slot takes: kinds, and words of its own."""
        return {name: takes.split("|") for name, takes in _SLOT.findall(self.text)}

    def blank(self) -> str:
        """The line as a model is shown it."""
        text = _SLOT.sub(lambda slot: f"<{slot[2].replace('|', ' | ')}>", self.text)
        return f"{text} (one line for each)" if self.rows else text

    def filled(self, words: Mapping[str, str]) -> str:
        return _SLOT.sub(lambda slot: words[slot[1]], self.text)

    def grammar(self, numbers: int, rows_written: int = 0) -> str:
        """A table has little more room than the request's `numbers` can fill, or a model loops."""
        parts = [gbnf.literal(words) for words in _SLOT.split(self.text + "\n")[::3]]
        for place, takes in enumerate(self.slots.values()):
            rules = [each for each in takes if each in _KINDS]
            words = [each for each in takes if each not in rules]
            words += [UNKNOWN] if measure_of(takes) else []
            parts[place] += f" {gbnf.either(*rules, *map(gbnf.literal, words))}"
        line = " ".join(part.removeprefix('"" ') for part in parts)
        fewest = max(self.at_least - rows_written, 0)
        needed = sum(len(takes) == 1 and bool(measure_of(takes)) for takes in self.slots.values())
        most = min(numbers // max(needed, 1) + 2, MAX_ROWS) - rows_written
        return f"({line}){{{fewest},{max(most, fewest, 1)}}}" if self.rows else line

    def match(self, written: str) -> dict[str, str] | None:
        pattern = ""
        for words, takes in zip(_SLOT.split(self.text)[::3], self.slots.values(), strict=False):
            is_closed = not set(takes) & set(_KINDS)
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
    def spends(self) -> float | None:
        """The amount of the request that no later slot may take, if there is one."""
        is_spent = self.measure == "amount" and self.slot not in self.line.repeats
        return self.source.value if is_spent and self.source else None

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
    """The entries that use an amount more often than the request states it.

    A small model does that where a slot should be empty, or a table should end.
    """
    left = Counter(quantity.value for quantity in passage.quantities)
    found = []
    for entry in entries:
        if entry.spends:
            left[entry.spends] -= 1
            found += [entry] * (left[entry.spends] < 0)
    return found


def form_grammar(lines: Sequence[Line], passage: Passage, kept: Sequence[Entry] = ()) -> str:
    """A grammar under which every number and every name is one of the request's.

    The form must open with the whole lines of `kept`, and cannot use their amounts again.
    """
    spent = Counter(entry.spends for entry in kept)
    left = Counter(quantity.value for quantity in passage.quantities) - spent
    has_money = sum(quantity.kind == "money" for quantity in passage.quantities) > 1
    offered = {m: [q for q in passage.quantities if fits(q, m)] for m in get_args(Measure)}
    offered["amount"] = [
        q
        for q in offered["amount"]
        if left[q.value] and (q.kind == "money" or q.bound or not has_money)
    ]
    numbers = {m: dict.fromkeys(s for q in qs for s in _spellings(q)) for m, qs in offered.items()}
    root: list[str] = []
    for line in lines:
        written = list({e.row: f"{e.sentence}\n" for e in kept if e.line is line}.values())
        root += map(gbnf.literal, written)
        if line.rows or not written:
            root.append(line.grammar(len(passage.quantities), len(written)))
    asked = (passage.plain[start:end] for start, end in sentences(passage.text))
    listed = [words for words in asked if asks(words) and " or " in words]
    names, options = _names(passage.plain), _names(" ".join(listed))
    return gbnf.rules(
        root=" ".join(root),
        amount=gbnf.any_of([*numbers["amount"], "0"]),
        share=gbnf.any_of(numbers["share"] or [UNKNOWN]),
        count=gbnf.any_of([*numbers["count"], "0", "1"]),
        any=gbnf.any_of([*numbers["any"], "0"]),
        name=gbnf.any_of(names or [UNKNOWN]),
        option=gbnf.any_of(options) if options[2:] else "name",
    )


def _spellings(quantity: Quantity) -> list[str]:
    """A grammar that lacks the spelling which a model begins forces another number on it."""
    if quantity.value is None:
        return [quantity.text]
    plain = [f"{quantity.value:.12g}", f"{quantity.value:,.12g}"]
    if quantity.kind == "share" or 0 < quantity.value < 1:
        plain.append(f"{100 * quantity.value:.12g}%")
    symbol = "" if quantity.currency.isalpha() else quantity.currency
    return [quantity.text, *plain, *(symbol + each for each in plain)]


def _names(text: str) -> list[str]:
    """Each word of `text` that is no filler, alone and with such a word after it."""
    found = re.finditer(r"\b([^\W\d_]+)\b(?=( [^\W\d_]+\b)?)", text)
    pairs = [(each[1], each[2] or " a") for each in found if not _FILLERS.fullmatch(each[1])]
    longer = [
        word + following for word, following in pairs if not _FILLERS.fullmatch(following[1:])
    ]
    return list(dict.fromkeys([*(word for word, _ in pairs), *longer]))


def fits(quantity: Quantity, measure: str) -> bool:
    if measure == "amount":
        return quantity.kind != "share"
    if measure == "count":
        return quantity.kind == "number" and float(quantity.value or 0).is_integer()
    return measure == "any" or can_be(quantity, "share")


def read_form(lines: Sequence[Line], reply: str, passage: Passage) -> list[Entry]:
    """The entries of a filled form, or a `DecisionError` that names the line at fault."""
    written = [text for text in reply.splitlines() if text.strip(" `")]
    entries: list[Entry] = []
    for line in lines:
        rows: list[dict[str, str]] = []
        while written and (line.rows or not rows) and (found := line.match(written[0])):
            del written[0]
            if line.for_a_range and any(
                e.line.rows and e.source and e.source.bound for e in entries
            ):
                found = dict.fromkeys(found, line.for_a_range)
            # A row about named options says nothing new the second time.
            if found not in rows or not any(set(t) & set(NAMES) for t in line.slots.values()):
                entries += _entries(line, found, len(rows) if line.rows else None, passage)
                rows.append(found)
        if len(rows) < line.at_least:
            found_instead = f", but found {shorten(written[0])!r}" if written else ""
            raise DecisionError("unreadable", f"expected {line.blank()!r}{found_instead}")
    if written:
        raise DecisionError("unreadable", f"the form has no line like {shorten(written[0])!r}")
    return entries


def _entries(
    line: Line, found: dict[str, str], row: int | None, passage: Passage
) -> Iterator[Entry]:
    for slot, words in found.items():
        takes, said = line.slots[slot], folded(words.strip())
        own = next((each for each in [*takes, UNKNOWN] if folded(each) == said), None)
        if own is not None and own not in _KINDS:
            yield Entry(line, slot, row, own, found)
        elif measure := measure_of(takes):
            source = _pointed_at(words, measure, passage)
            value = float(said) if source is None else source.value
            # A numeral that can be read in two ways is put to the user, like a missing one.
            yield Entry(line, slot, row, UNKNOWN if value is None else value, found, source)
        else:
            yield Entry(line, slot, row, " ".join(re.findall(r"\w+", said)), found)


def _pointed_at(words: str, measure: str, passage: Passage) -> Quantity | None:
    """The request's own quantity. None for 0, or a count of 1, which need not be stated."""
    candidates = [quantity for quantity in passage.quantities if fits(quantity, measure)]
    values = [quantity.value for quantity in find_quantities(words)]
    for quantity in candidates:
        if folded(words) in map(folded, _spellings(quantity)) or values == [quantity.value]:
            return quantity
    if words.strip() == "0" or (words.strip(), measure) == ("1", "count"):
        return None
    raise DecisionError("illegal", f"{shorten(words)!r} is no {measure} of the request")

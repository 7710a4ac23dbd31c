"""Patterns: common shapes of decision, each a form and the game that a filled form stands for.

They are data, in patterns/*.yaml. A pattern has rules, whose parameters are its slots, or names a
built-in game's adviser.
"""

import re
import textwrap
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from importlib.resources import files
from typing import Any

from pydantic import Field

from stridelab.advice.answer import Parameter, Question, Value
from stridelab.advice.facts import CORRECTION, questions_about, unplaced
from stridelab.advice.form import Passage, Slot, typed_value
from stridelab.advice.formulation.auction import advise_bid
from stridelab.advice.formulation.forms import KINDS, NONE, UNKNOWN, Entry, Line, overused
from stridelab.advice.formulation.negotiation import advise_offer, advise_share
from stridelab.advice.formulation.reading import Reading
from stridelab.advice.formulation.solving import Wanted, advise_from_rules
from stridelab.advice.route import Advice, money
from stridelab.errors import InputError, unknown_name
from stridelab.files.documents import parse_yaml
from stridelab.values import Frozen

_BUILT_IN: Mapping[str, Callable[[Mapping[str, Any], Passage], Advice]] = {
    "negotiation": advise_offer,
    "split": advise_share,
    "auction": advise_bid,
}


class Pattern(Frozen):
    name: str
    summary: str
    asked_as: tuple[str, ...]
    """Requests of this kind, which a new request is compared with."""
    lines: tuple[Line, ...]
    assumes: tuple[str, ...] = ()
    rules: str | None = None
    """The body of `play`. The word `none`, and a slot whose line does not apply, arrive as 0."""
    wanted: dict[str, Wanted] = Field(default_factory=dict)
    """By the words in the slot `asks`. An `of` in braces is the word in that slot."""
    says: dict[str, str] = Field(default_factory=dict)
    """The advice for those words, with braces for its figure."""

    @property
    def wording(self) -> str:
        return " ".join([self.summary, *self.asked_as])

    def blank(self) -> str:
        """The form as a strong model gets it, without the lines that check a small one."""
        return "\n".join(line.blank() for line in self.lines if not (line.when or line.only))

    def reading(
        self,
        entries: Sequence[Entry],
        passage: Passage,
        given: Mapping[str, Value],
        set_aside: Mapping[float | None, str],
    ) -> Reading:
        """The reading that a filled form makes. `set_aside` has reasons for unused numbers."""
        entries = _corrected(entries, given)
        used = [e.source.value if e.source else e.value for e in entries if e.measure]
        left = unplaced(passage, used, given)
        questions = [
            Question(name=CORRECTION, text=f"A small model cannot read {variant}. Is it simpler?")
            for entry in entries
            if (variant := entry.line.only.get(entry.slot))
            and entry.value != entry.line.slots[entry.slot][0]
        ][:1]
        questions += [_question(entry) for entry in entries if entry.value == UNKNOWN]
        questions += questions_about(passage, [q for q in left if q.value not in set_aside])
        if not questions:
            questions = [_question(e) for e in overused(entries, passage) if e.name not in given]
        inputs = [e for e in entries if e.slot in e.line.meanings and e.value != UNKNOWN]
        reading = Reading(
            self.name,
            statements=_statements(entries),
            parameters=[_parameter(entry, given) for entry in inputs],
            measures={e.name: e.measure for e in inputs if e.measure and e.source},
            set_aside=[f"{q.words}: {set_aside[q.value]}" for q in left if q.value in set_aside],
            questions=questions,
            advise=partial(self._advise, entries, passage),
        )
        if questions:
            return reading
        try:
            return replace(reading, advice=self._advise(entries, passage, {}))
        except InputError as error:
            fault = re.sub(r"^.*ValueError: ", "", str(error))
            text = f"As read, this has no answer: {fault}. What should change?"
            questions = [Question(name=CORRECTION, text=text)]
            return replace(reading, questions=questions, is_unsolvable=True)

    def _advise(
        self, entries: Sequence[Entry], passage: Passage, changes: Mapping[str, Value]
    ) -> Advice:
        values = self._values(entries, changes)
        if self.rules is None:
            advice = _BUILT_IN[self.name](values, passage)
        else:
            asks = values.pop("asks", None) or next(iter(self.wanted), "")
            wanted = self.wanted.get(asks, Wanted())
            if isinstance(wanted.of, str):
                wanted = wanted.model_copy(update={"of": wanted.of.format_map(values)})
            advice = advise_from_rules(self._rules_file(entries, values), wanted, passage)
            if asks in self.says and isinstance(advice.value, int | float):
                advice = replace(advice, text=self.says[asks].format(money(advice.value, passage)))
        return replace(advice, assumptions=(*self.assumes, *advice.assumptions))

    def _values(self, entries: Sequence[Entry], changes: Mapping[str, Value]) -> dict[str, Any]:
        """By slot; and by table, its rows. A row's `is_end` says that it is one end of a range."""
        values: dict[str, Any] = {s: 0 for line in self.lines if not line.rows for s in line.slots}
        values |= {line.rows: [] for line in self.lines if line.rows}
        rows: defaultdict[tuple[str, int | None], dict[str, Value]] = defaultdict(dict)
        for entry in entries:
            value = changes.get(entry.name, entry.value)
            if value == NONE or (isinstance(value, float) and value.is_integer()):
                value = 0 if value == NONE else int(value)
            row = rows[entry.line.rows, entry.row] if entry.line.rows else values
            row[entry.slot] = value
            if entry.line.rows and entry.source and entry.source.bound:
                row["is_end"] = True
        for (table, _), row in rows.items():
            values[table].append(row)
        return values

    def _rules_file(self, entries: Sequence[Entry], values: Mapping[str, Any]) -> str:
        told = re.sub(r'["\\{}]', "", "\n".join(_statements(entries)))
        parameters = "".join(f"    {name}={value!r},\n" for name, value in values.items())
        if "again(" in str(self.rules):
            parameters += "    state=None,\n"
        body = textwrap.indent(str(self.rules), "    ")
        return f'"""{told}\n"""\n\n\ndef play(\n{parameters}):\n{body}'


@cache
def patterns() -> Mapping[str, Pattern]:
    texts = (file.read_text("utf-8") for file in (files(__package__) / "patterns").iterdir())
    found = (Pattern.model_validate(parse_yaml(text)) for text in texts)
    return {pattern.name: pattern for pattern in sorted(found, key=lambda each: each.name)}


def _statements(entries: Sequence[Entry]) -> list[str]:
    """The sentences of the form, but for those whose numbers are all `none`."""
    told = [e for e in entries if e.value != NONE and (e.measure or not e.line.has_numbers)]
    found = []
    for entry in told:
        is_high_end = entry.line.rows and entry.source and entry.source.bound == "high"
        found += [entry.sentence, *["Or anything in between."] * bool(is_high_end)]
    return list(dict.fromkeys(found))


def _corrected(entries: Sequence[Entry], given: Mapping[str, Value]) -> list[Entry]:
    """`entries` with the user's own answers in their values and their sentences."""
    values = {e.name: _typed(e, given[e.name]) for e in entries if e.name in given}
    corrected = []
    for entry in entries:
        names = {slot: replace(entry, slot=slot).name for slot in entry.written}
        typed = {slot: str(given[name]) for slot, name in names.items() if name in values}
        value = values.get(entry.name, entry.value)
        corrected.append(replace(entry, value=value, written=entry.written | typed))
    return corrected


def _typed(entry: Entry, given: Value) -> Value:
    words, takes = str(given).strip().casefold(), entry.line.slots[entry.slot]
    if words in takes and words not in KINDS and not words.isdecimal():
        return words
    if entry.measure:
        return typed_value(Slot(entry.name, "", "", entry.measure), given)
    if set(takes) & set(KINDS):
        return words
    raise InputError(unknown_name(f"answer for {entry.name}", words, _own_words(entry)))


def _own_words(entry: Entry) -> tuple[str, ...]:
    return tuple(w for w in entry.line.slots[entry.slot] if w not in (*KINDS, UNKNOWN))


def _parameter(entry: Entry, given: Mapping[str, Value]) -> Parameter:
    yours = entry.name in given
    return Parameter(
        name=entry.name,
        meaning=entry.meaning,
        value=entry.value,
        words=str(given[entry.name]) if yours else entry.source.words if entry.source else "",
        read_by="you" if yours else "model",
    )


def _question(entry: Entry) -> Question:
    doubt = f"It is unclear whether {entry.source.text} says this. " if entry.source else ""
    place = "" if entry.row is None else f' in "{entry.sentence}"'
    options = () if entry.measure else _own_words(entry)
    return Question(name=entry.name, text=f"{doubt}Give {entry.meaning}{place}.", options=options)

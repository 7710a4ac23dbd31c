"""The reading of one task: each input comes from the user, from cue words or from the model."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, TypeAlias

from stridelab.advice.answer import Parameter, Question, ReadBy, Value
from stridelab.advice.attachments import Attachment
from stridelab.advice.quantities import (
    Quantity,
    currency_of,
    find_quantities,
    folded,
    quote,
    sentences,
)
from stridelab.advice.reader import Reader
from stridelab.errors import InputError, shorten, unknown_name

Measure: TypeAlias = Literal["amount", "count", "share", "any"]

BESIDE_THE_POINT = ("",)
"""What cue words make of a number that is no input at all, such as a car's mileage."""

NEVER = "(?!)"
"""The hint for a choice that a small model gets wrong too often to be asked."""

_NOT_MONEY = re.compile(
    r"[ -]?(?:more |other )?(?:(?:year|month|week|day|hour|minute|mile|kilo|ton|acre|bedroom|inch"
    r"|metre|meter|litre|round|offer|time|bid|bidder|unit|item|step|period|turn|rival|other)s?"
    r"|km|kg|sq|square|ft|feet|people|am|pm|of (?:us|them)|january|february|march|april|june|july"
    r"|august|september|october|november|december)\b"
)
_PLURAL = re.compile(r" (?!(?:was|has|less|plus|minus|versus|unless|this|his|tops)\b)[a-z]{2,}s\b")
_LABEL = re.compile(r"(?:\b(?:lot|number|no\.|model|round|task|option|iphone) |#)$")
_BEFORE_A_YEAR = re.compile(r"\b(?:in|since|a|my|our|his|her|their|the|this) $")


class UnclearError(Exception):
    """Words were found for an input, but they do not settle its value. Says why."""


def plain_value(quantity: Quantity) -> float:
    if quantity.signed is None:
        raise UnclearError(f"{quantity.text} can be read in more than one way.")
    return quantity.signed


@dataclass(frozen=True)
class Slot:
    """An input that a route needs."""

    name: str
    meaning: str
    question: str
    """Put to the model and then, if that leaves it open, to the user."""
    measure: Measure = "amount"
    convert: Callable[[Quantity], float] = plain_value
    shared: bool = False
    """Whether other slots may be read from the same words."""
    hint: str = ""
    """A pattern. A small model may point only at a number whose sentence matches it."""
    tip: str = ""
    """Follows the question when the user is asked."""


@dataclass(frozen=True)
class Passage:
    """The words of one task, with what they can refer to."""

    text: str
    number: int = 1
    results: Mapping[int, float] = field(default_factory=dict)
    attachment: Attachment | None = None
    corrected_from: int | None = None
    """Where in `text` the user's corrections begin. They outrank the words before them."""

    @cached_property
    def plain(self) -> str:
        return folded(self.text)

    @cached_property
    def quantities(self) -> list[Quantity]:
        return find_quantities(self.text, self.results, self.number)

    def says(self, pattern: str) -> re.Match[str] | None:
        return re.search(pattern, self.plain)


class Form:
    """Collects the parameters of a task, and the questions about those that it lacks.

    With `cues`, code ties a number to a slot wherever the words around it are explicit, and the
    model is asked about the rest. Without, the model is asked about everything.
    """

    def __init__(
        self, passage: Passage, reader: Reader, given: Mapping[str, Value], *, cues: bool
    ) -> None:
        self.passage = passage
        self.reader = reader
        self.given = given
        self.cues = cues
        self.parameters: dict[str, Parameter] = {}
        self.questions: dict[str, Question] = {}
        self.assumptions: list[str] = []
        self.slots: dict[str, Slot] = {}
        self.names: set[str] = set()
        """Of everything that was looked for, found or not."""
        self._tags: dict[Quantity, Sequence[str]] = {}
        self._rivals: dict[str, list[Quantity]] = {}
        self._sources: dict[str, Quantity] = {}
        self._used: dict[Quantity, bool] = {}
        """Whether each may serve again."""
        self._corrected = False

    @property
    def values(self) -> dict[str, Value]:
        return {name: parameter.value for name, parameter in self.parameters.items()}

    @property
    def used(self) -> list[float | None]:
        """The values of the request's numbers that have a place in the reading."""
        return [quantity.value for quantity in self._used]

    @property
    def left_over(self) -> list[Quantity]:
        """The numbers that no input was read from, even those that equal one that was."""
        return [q for q in self.passage.quantities if q not in self._used and not is_idiom(q)]

    @property
    def heeds_corrections(self) -> bool:
        """False if the user has corrected the request, and that has changed nothing."""
        start = self.passage.corrected_from
        return start is None or self._corrected or any(q.start >= start for q in self._used)

    @property
    def is_groundless(self) -> bool:
        """Whether numbers are lacking, and cue words place none of those that there are."""
        placed = any(names and names != BESIDE_THE_POINT for names in self._tags.values())
        return bool(self.questions) and not (placed or self._rivals) and not self.given

    def tag(self, slots_of: Callable[[Quantity], Sequence[str]]) -> None:
        """Note which slots the cue words around each number name. No names leaves it open."""
        if self.cues:
            self._tags = {quantity: slots_of(quantity) for quantity in self.passage.quantities}

    def reopen(self, *names: str) -> None:
        """Where cue words give one of these slots two numbers, one may be another slot's.

        The model is asked about both. `settle` asks the user if either is then left over.
        """
        for name in names:
            rivals = self._tagged(name)
            start = self.passage.corrected_from or len(self.passage.text)
            is_settled = any(q.bound or q.start >= start for q in rivals)
            if len({q.value for q in rivals}) > 1 and not is_settled:
                self._rivals[name] = rivals
                self._tags |= dict.fromkeys(rivals, ())

    def settle(self) -> None:
        """End the reading."""
        for name, rivals in self._rivals.items():
            left_over = any(quantity not in self._used for quantity in rivals)
            if left_over and name in self.slots and name not in self.given:
                self.ask_back(self.slots[name], _could_be(rivals))
        picked = [name for name, read in self.parameters.items() if read.read_by == "model"]
        if picked and self.cues:
            self.assume(f"The model chose the words for {', '.join(picked)}, so check them.")

    def expects(self, *names: str) -> bool:
        """Whether the user or the cue words give any of these slots."""
        return any(name in self.given or self._tagged(name) for name in names)

    def assume(self, sentence: str) -> None:
        if sentence not in self.assumptions:
            self.assumptions.append(sentence)

    def note(self, name: str, meaning: str, value: Value, words: str, read_by: ReadBy) -> None:
        self.names.add(name)
        self.parameters[name] = Parameter(
            name=name, meaning=meaning, value=value, words=words, read_by=read_by
        )

    def use_all(self) -> None:
        self._used = dict.fromkeys(self.passage.quantities, False)

    def ask_back(self, slot: Slot, reason: str = "", options: Sequence[str] = ()) -> None:
        self.names.add(slot.name)
        self.parameters.pop(slot.name, None)
        text = f"{reason} {slot.question} {slot.tip}".strip()
        self.questions[slot.name] = Question(name=slot.name, text=text, options=tuple(options))

    def doubt_if_crowded(self, slot: Slot) -> None:
        """Ask back if the sentence that gave `slot` has a like number that nothing explains."""
        source = self._sources[slot.name]
        for other in self.passage.quantities if self.cues and not source.typed else ():
            left = other not in self._used and not self._tags.get(other)
            near = any(
                a <= other.start < b and a <= source.start < b
                for a, b in sentences(self.passage.text)
            )
            if left and near and can_be(other, slot.measure):
                self.ask_back(slot, _could_be([source, other]))

    async def number(self, slot: Slot, *, needed: bool = True) -> float | None:
        """Fill `slot`. A small model is not asked for what is not `needed`: it would find it."""
        self.names.add(slot.name)
        self.slots[slot.name] = slot
        read_by: ReadBy = "code"
        found = self._tagged(slot.name)
        start = self.passage.corrected_from
        if start is not None and (corrected := [q for q in found if q.start >= start]):
            self._used |= dict.fromkeys(found, slot.shared)
            found = corrected
        if slot.name in self.given:
            self._used |= dict.fromkeys(found, slot.shared)
            found, read_by = [_typed(slot, self.given[slot.name])], "you"
        elif not found and (needed or not self.cues):
            found, read_by = await self._pointed_at(slot), "model"
        if not found:
            if needed:
                self.ask_back(slot)
            return None
        self._used |= dict.fromkeys(found, slot.shared)
        try:
            value = _value_of(slot, found)
            if slot.measure == "amount" and read_by != "you":
                self._check_currency(found[0])
        except UnclearError as error:
            if read_by == "you":
                raise InputError(f"{slot.name}: {error}") from None
            self.ask_back(slot, str(error))
            return None
        self._sources[slot.name] = found[0]
        self.note(slot.name, slot.meaning, value, found[0].words, read_by)
        return value

    async def choice(
        self,
        slot: Slot,
        options: Sequence[str],
        cues: Sequence[Mapping[str, str]] = (),
        *,
        hint: str = "",
        needed: bool = True,
    ) -> str | None:
        """Fill `slot` with one of `options`.

        Each of `cues` has a pattern for each option, and the first in which just one matches
        decides. A small model is asked only if the passage matches `hint`.
        """
        self.names.add(slot.name)
        if slot.name in self.given:
            typed = str(self.given[slot.name]).strip()
            chosen = next((o for o in options if o.casefold() == typed.casefold()), None)
            if chosen is None:
                raise InputError(unknown_name(slot.name, typed, options))
            self.note(slot.name, slot.meaning, chosen, typed, "you")
            return chosen
        for patterns in cues if self.cues else ():
            if len(matches := self._matches(patterns)) == 1:
                [(chosen, words)] = matches.items()
                self.note(slot.name, slot.meaning, chosen, words, "code")
                return chosen
        if not self.cues or self.passage.says(hint):
            chosen = await self.reader.pick(self.passage.text, slot.question, options)
            if chosen is not None:
                agreeing = (self._matches(patterns).get(chosen) for patterns in cues)
                words = next(filter(None, agreeing), "the request as a whole")
                self.note(slot.name, slot.meaning, chosen, words, "model")
                return chosen
        if needed:
            self.ask_back(slot, options=options)
        return None

    def _check_currency(self, quantity: Quantity) -> None:
        for other in self._sources.values():
            if len({currency_of(quantity), currency_of(other)} - {""}) > 1:
                raise UnclearError(f"{quantity.text} is in another currency than {other.text}.")

    def _matches(self, patterns: Mapping[str, str]) -> dict[str, str]:
        text, start = self.passage.text, self.passage.corrected_from
        for begin in (0,) if start is None else (start, 0):
            found = {
                o: re.compile(p).search(self.passage.plain, begin) for o, p in patterns.items()
            }
            if matches := {o: quote(text, *match.span()) for o, match in found.items() if match}:
                self._corrected |= begin > 0
                return matches
        return {}

    def _tagged(self, name: str) -> list[Quantity]:
        """A number that is meant for this slot alone outranks one that it would share."""
        tagged = [quantity for quantity, names in self._tags.items() if name in names]
        return [quantity for quantity in tagged if len(self._tags[quantity]) == 1] or tagged

    async def _pointed_at(self, slot: Slot) -> list[Quantity]:
        candidates = [
            quantity
            for quantity in self.passage.quantities
            if can_be(quantity, slot.measure)
            and not self._tags.get(quantity)
            and (not self.cues or re.search(slot.hint, quantity.before + quantity.rest))
            and (quantity not in self._used or (slot.shared and self._used[quantity]))
        ]
        if not candidates:
            return []
        texts = [quantity.text for quantity in candidates]
        options: dict[str, Quantity] = {}
        for quantity in candidates:
            # The word before it tells a number from its twin.
            earlier = self.passage.text[: quantity.start].split()[-1:]
            twin = earlier if texts.count(quantity.text) > 1 else []
            options.setdefault(" ".join([*twin, quantity.text]), quantity)
        chosen = await self.reader.pick(self.passage.text, slot.question, list(options))
        return [] if chosen is None else [options[chosen]]


def can_be(quantity: Quantity, measure: Measure) -> bool:
    """Whether its form allows it: a percentage is never a price, nor `$5` a number of rounds."""
    value = quantity.value or 0
    if quantity.task is not None or measure == "any":
        return True
    if measure == "share":
        fraction = quantity.kind == "number" and value <= 1 and not quantity.spelled
        return quantity.kind == "share" or (fraction and not _NOT_MONEY.match(quantity.after))
    if measure == "count":
        return quantity.kind == "number" and value == int(value) and not is_idiom(quantity)
    if quantity.kind != "number":
        return quantity.kind == "money"
    year = re.fullmatch(r"(19|20)\d\d", quantity.text) and _BEFORE_A_YEAR.search(quantity.lead)
    small_word = quantity.spelled and 0 < value <= 12
    counts_things = value <= 12 and _PLURAL.match(quantity.after)
    return not (
        year
        or small_word
        or counts_things
        or _NOT_MONEY.match(quantity.after)
        or _LABEL.search(quantity.lead)
    )


def is_idiom(quantity: Quantity) -> bool:
    """As in "that one" and "no one"."""
    pointed = re.search(r"\b(?:that|this|no|the|which|each|last|next|first) $", quantity.lead)
    return folded(quantity.text) == "one" and bool(pointed)


def _could_be(quantities: Sequence[Quantity]) -> str:
    return f"It could be {' or '.join(quantity.text for quantity in quantities)}."


def _value_of(slot: Slot, found: Sequence[Quantity]) -> float:
    values = {slot.convert(quantity) for quantity in found}
    if len(values) > 1:
        raise UnclearError(_could_be(found))
    value = float(f"{values.pop():.15g}")
    if slot.measure == "count" and (value != int(value) or value < 1):
        raise UnclearError(f"{found[0].text} is not a whole number from 1 up.")
    if slot.measure == "share" and not 0 <= value <= 1:
        raise UnclearError(f"{found[0].text} is not a share: write it like 10% or 0.1.")
    return int(value) if value == int(value) and abs(value) < 1e15 else value


def typed_value(slot: Slot, given: Value) -> float:
    """The number in a user's own answer for `slot`."""
    try:
        return _value_of(slot, [_typed(slot, given)])
    except UnclearError as error:
        raise InputError(f"{slot.name}: {error}") from None


def _typed(slot: Slot, given: Value) -> Quantity:
    if isinstance(given, int | float) and not isinstance(given, bool) and abs(given) < 1e100:
        return Quantity(str(given), 0, 0, given, "number", words=str(given), typed=True)
    found = find_quantities(shorten(str(given), 200))
    if len(found) != 1 or (found[0].kind == "share" and slot.measure in ("amount", "count")):
        raise InputError(
            f"{slot.name}: expected one {slot.measure}, but got {shorten(repr(given))}"
        )
    return replace(found[0], typed=True)

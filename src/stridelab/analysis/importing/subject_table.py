"""A table of human subjects' decisions: one row for each subject, condition and round."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from stridelab.analysis.importing.decisions import Answer, Games, Sitting
from stridelab.core.errors import InputError, located, shorten
from stridelab.core.numerals import readings
from stridelab.files.tables import Row, read_table
from stridelab.games.trust.choices import Choice
from stridelab.games.trust.rules import RepeatedTrust
from stridelab.games.trust.study import TREATMENTS
from stridelab.games.trust.transfers import MAX_ROUNDS
from stridelab.games.trust.views import SENDER, TRUSTEE
from stridelab.personas.persona import Persona, plain_label

_COLUMNS = ("game", "treatment", "round", "partner", "reason")
_AMOUNTS, _CHOICES = ("sent", "returned"), ("choice", "response")
_ALIASES = {
    **dict.fromkeys(("subject_id", "participant", "participant_id", "sender"), "subject"),
    **dict.fromkeys(("amount", "amount_sent"), "sent"),
    "amount_returned": "returned",
    "trusted": "choice",
    "trustee": "partner",
    "condition": "treatment",
    "period": "round",
    "p": "probability",
}
_UNTREATED = ("none", "control", "baseline")
_YES, _NO = ("yes", "y", "true", "1"), ("no", "n", "false", "0")
_MEANINGS = {
    "choice": {
        **dict.fromkeys(("trust", *_YES), "trust"),
        **dict.fromkeys(("decline", "not trust", *_NO), "decline"),
    },
    "response": {
        **dict.fromkeys(("share", *_YES), "share"),
        **dict.fromkeys(("keep", *_NO), "keep"),
    },
}


def read_subjects(path: Path, games: Games, source: str) -> Iterator[Sitting]:
    parameters = {name for rules in games.known.values() for name in rules.model_fields}
    optional = [*_COLUMNS, *_AMOUNTS, *_CHOICES, *sorted(parameters)]
    by_game = defaultdict(list)
    for row in read_table(path, ["subject"], optional, _ALIASES):
        by_game[_game_of(row, games)].append(row)
    for name, rows in by_game.items():
        yield from _Reader(name, rows, games, source, {"subject", *optional}).sittings()


def _game_of(row: Row, games: Games) -> str:
    if games.name is not None and not row.has("game"):
        return games.name
    if "game" not in row.columns:
        raise InputError(f"{row.place}: there is no column `game`; add one, or give --game")
    named = row.text("game")
    with located(f"{row.place}, column game"):
        name = games.checked(named)
        if games.name not in (None, name):
            raise InputError(f"this row is of {name}, but --game says {games.name}")
    return name


class _Reader:
    """The rows of one game."""

    def __init__(
        self, name: str, rows: Sequence[Row], games: Games, source: str, known: set[str]
    ) -> None:
        self._name, self._rows, self._games, self._source = name, rows, games, source
        self._rules = rules = games.known[name]
        self._repeated = rules is RepeatedTrust
        self._attributes = [column for column in rows[0].columns if column not in known]
        self._decisions = _CHOICES if issubclass(rules, Choice) else _AMOUNTS
        for column in (*self._decisions, "round") if self._repeated else self._decisions[:1]:
            if column not in rows[0].columns:
                raise InputError(f"{rows[0].place}: {name} needs a column `{column}`")
        self._spellings: dict[str, str] = {}
        self._implied: dict[str, Any] = {}
        if self._repeated:
            self._implied["rounds"] = max(self._round(row) for row in rows) + 1
        elif "trustee_plays" in rules.model_fields:
            self._implied["trustee_plays"] = any(row.has(self._decisions[1]) for row in rows)

    def sittings(self) -> Iterator[Sitting]:
        found: dict[tuple[object, ...], Sitting] = {}
        for row in self._rows:
            fresh, number = self._sitting(row), self._round(row) if row.has("round") else 0
            people = (person.id for person in fresh.people.values())
            key = (fresh.game, fresh.treatment, *people, None if self._repeated else number)
            sitting, step = found.setdefault(key, fresh), number if self._repeated else 0
            if (SENDER, step) in sitting.answers:
                raise InputError(
                    f"{row.place}: subject {shorten(row.text('subject'))} already has a row for "
                    "this condition; tell the two apart by a `treatment` or a `round`"
                )
            for seat, column in zip((SENDER, TRUSTEE), self._decisions, strict=True):
                sitting.answers[seat, step] = _answer(row, column)
        yield from found.values()

    def _sitting(self, row: Row) -> Sitting:
        given = {n: self._parameter(row, n) for n in self._rules.model_fields if row.has(n)}
        with located(row.place):
            game = self._games.get(self._name, {**self._implied, **given})
        attributes = {name: _label(row, name) for name in self._attributes if row.has(name)}
        people = {SENDER: self._person(row, "subject", attributes)}
        if row.has("partner") and TRUSTEE in game.seats:
            people[TRUSTEE] = self._person(row, "partner", {})
        label = _label(row, "treatment") if row.has("treatment") else ""
        return Sitting(row.place, game, people, treatment="" if label in _UNTREATED else label)

    def _person(self, row: Row, column: str, attributes: dict[str, str]) -> Persona:
        name = _label(row, column)
        if len(name) > 200:
            raise row.fault(column, "an id has at most 200 characters")
        text = f"Subject {name} of {self._source}"
        return Persona(text=text, id=name, attributes=attributes)

    def _round(self, row: Row) -> int:
        if not 1 <= (number := row.integer("round")) <= MAX_ROUNDS:
            raise row.fault("round", f"rounds run from 1 to at most {MAX_ROUNDS}, not {number}")
        return number - 1

    def _parameter(self, row: Row, name: str) -> object:
        if name in TREATMENTS:
            return self._spellings.setdefault(_label(row, name), row.text(name))
        if name == "wording":
            return _label(row, name)
        return row.flag(name) if name in ("trustee_plays", "announce_rounds") else row.number(name)


def _label(row: Row, column: str) -> str:
    return plain_label(row.text(column))


def _answer(row: Row, column: str) -> Answer:
    place = f"{row.place}, column {column}"
    if not row.has(column):
        return Answer(place, None)
    text = row.text(column)
    reasoning = row.text("reason") if row.has("reason") and column in ("sent", "choice") else ""
    value: float | str | None
    if column in _MEANINGS:
        value = _MEANINGS[column].get(plain_label(text))
        expected = " or ".join(dict.fromkeys(_MEANINGS[column].values()))
    else:
        # A share such as 50% or 1/2 would otherwise be read as half a dollar.
        value = row.number(column) if readings(text) and not re.search("[%/]", text) else None
        expected = "one amount of money"
    return Answer(place, value, text, f"{shorten(repr(text))} is not {expected}", reasoning)

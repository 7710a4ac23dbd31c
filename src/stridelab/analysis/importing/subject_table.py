"""A table of human subjects' decisions: one row for each subject, condition and round."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from stridelab.analysis.importing.conditions import Conditions
from stridelab.core.errors import InputError, located, shorten
from stridelab.core.numerals import readings
from stridelab.core.recorded import DecisionColumn, RecordedAnswer, RecordedTrial, Subject
from stridelab.files.tables import Row, read_table
from stridelab.personas.persona import plain_label

MAX_ID_LENGTH = 200

_COLUMNS = ("game", "treatment", "round", "partner", "reason")
_ALIASES = {
    **dict.fromkeys(("subject_id", "participant", "participant_id"), "subject"),
    "condition": "treatment",
    "period": "round",
}
_UNTREATED = ("none", "control", "baseline")


def read_subjects(path: Path, conditions: Conditions, source: str) -> Iterator[RecordedTrial]:
    """The trials in the table at `path`, whose subjects belong to the study `source`."""
    optional, aliases = set(_COLUMNS), dict(_ALIASES)
    for name, form in conditions.formats.items():
        optional |= {*conditions.rules[name].model_fields, *(d.name for d in form.decisions)}
        aliases |= form.aliases
    by_game = defaultdict(list)
    for row in read_table(path, ["subject"], sorted(optional), aliases):
        by_game[_game_of(row, conditions)].append(row)
    for name, rows in by_game.items():
        yield from _GameRows(name, rows, conditions, source, {"subject", *optional}).trials()


def _game_of(row: Row, conditions: Conditions) -> str:
    stated = conditions.stated_game
    if stated is not None and not row.has("game"):
        return stated
    if "game" not in row.columns:
        raise InputError(f"{row.place}: there is no column `game`; add one, or give --game")
    named = row.text("game")
    with located(f"{row.place}, column game"):
        name = conditions.game_named(named)
        if stated not in (None, name):
            raise InputError(f"this row is of {name}, but --game says {stated}")
    return name


class _GameRows:
    """Turns the rows that belong to one game into trials."""

    def __init__(
        self, game: str, rows: Sequence[Row], conditions: Conditions, source: str, known: set[str]
    ) -> None:
        self._game, self._rows, self._conditions, self._source = game, rows, conditions, source
        self._format = form = conditions.formats[game]
        self._fields = conditions.rules[game].model_fields
        self._attributes = [column for column in rows[0].columns if column not in known]
        names = [decision.name for decision in form.decisions]
        for column in (*names, "round") if form.rounds_parameter else names[:1]:
            if column not in rows[0].columns:
                raise InputError(f"{rows[0].place}: {game} needs a column `{column}`")
        self._spellings: dict[str, str] = {}
        seats = frozenset(d.seat for d in form.decisions if any(row.has(d.name) for row in rows))
        standard = conditions.rules[game].model_construct()
        self._implied: dict[str, Any] = dict(standard.parameters_for_seats(seats))
        if form.rounds_parameter:
            self._implied[form.rounds_parameter] = max(map(_round, rows)) + 1

    def trials(self) -> Iterator[RecordedTrial]:
        found: dict[tuple[object, ...], RecordedTrial] = {}
        repeated, decisions = self._format.rounds_parameter is not None, self._format.decisions
        for row in self._rows:
            fresh, number = self._trial(row), _round(row) if row.has("round") else 0
            game = self._conditions.game_of(fresh)
            people = (person.id for seat, person in fresh.subjects.items() if seat in game.seats)
            key = (game, fresh.treatment, *people, None if repeated else number)
            trial, step = found.setdefault(key, fresh), number if repeated else 0
            if (decisions[0].seat, step) in trial.answers:
                raise InputError(
                    f"{row.place}: subject {shorten(row.text('subject'))} already has a row for "
                    "this condition; tell the two apart by a `treatment` or a `round`"
                )
            for decision in decisions:
                reason = (
                    row.text("reason") if row.has("reason") and decision is decisions[0] else ""
                )
                trial.answers[decision.seat, step] = _answer(row, decision, reason)
        yield from found.values()

    def _trial(self, row: Row) -> RecordedTrial:
        given = {name: self._parameter(row, name) for name in self._fields if row.has(name)}
        attributes = {name: _label(row, name) for name in self._attributes if row.has(name)}
        first, *others = (decision.seat for decision in self._format.decisions)
        subjects = {first: self._subject(row, "subject", attributes)}
        if others and row.has("partner"):
            subjects[others[0]] = self._subject(row, "partner", {})
        label = _label(row, "treatment") if row.has("treatment") else ""
        treatment = "" if label in _UNTREATED else label
        return RecordedTrial(row.place, self._game, self._implied | given, subjects, {}, treatment)

    def _subject(self, row: Row, column: str, attributes: dict[str, str]) -> Subject:
        name = _label(row, column)
        if len(name) > MAX_ID_LENGTH:
            raise row.fault(column, f"an id has at most {MAX_ID_LENGTH} characters")
        return Subject(name, f"Subject {name} of {self._source}", attributes)

    def _parameter(self, row: Row, name: str) -> object:
        """The cell, read as the kind of value that the parameter's default is."""
        default = self._fields[name].default
        if isinstance(default, bool):
            return row.flag(name)
        if isinstance(default, int | float):
            return row.number(name)
        if isinstance(default, str):
            return _label(row, name)
        return self._spellings.setdefault(_label(row, name), row.text(name))


def _round(row: Row) -> int:
    if (number := row.integer("round")) < 1:
        raise row.fault("round", f"rounds run from 1, not from {number}")
    return number - 1


def _label(row: Row, column: str) -> str:
    return plain_label(row.text(column))


def _answer(row: Row, decision: DecisionColumn, reason: str) -> RecordedAnswer:
    column = decision.name
    place = f"{row.place}, column {column}"
    if not row.has(column):
        return RecordedAnswer(place, None)
    text = row.text(column)
    value: float | str | None
    if decision.options:
        value = decision.options.get(plain_label(text))
        expected = " or ".join(dict.fromkeys(decision.options.values()))
    else:
        # A share such as 50% or 1/2 would otherwise be read as half a dollar.
        value = row.number(column) if readings(text) and not re.search("[%/]", text) else None
        expected = "one amount of money"
    return RecordedAnswer(place, value, text, f"{shorten(repr(text))} is not {expected}", reason)

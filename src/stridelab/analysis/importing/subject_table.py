"""A table of human subjects' decisions: one row for each subject or pair, condition and round."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from stridelab.analysis.importing.columns import (
    DECISION,
    Conditions,
    SubjectRows,
    TableMapping,
    read_subject_rows,
)
from stridelab.errors import InputError, located, shorten, unknown_name, warn
from stridelab.files.grids import column_name
from stridelab.files.recorded import DecisionColumn, RecordedAnswer, RecordedTrial, Subject
from stridelab.files.tables import Row
from stridelab.personas.persona import plain_label
from stridelab.runs.seating import parameters_for_seats
from stridelab.text.numerals import is_ratio, readings

MAX_ID_LENGTH = 200

_UNTREATED = ("none", "control", "baseline")

Pair: TypeAlias = tuple[Row, Row | None]
"""The first mover's row and, if it has one of its own, the second mover's."""

PAIR_COLUMNS = ("pair", "pair_id", "dyad", "match", "group_id", "group")
_ORDINALS = (("1", "a", "first"), ("2", "b", "second"))


def read_subjects(
    path: Path, conditions: Conditions, source: str, mapping: TableMapping
) -> Iterator[RecordedTrial]:
    """The trials in the table at `path`, whose subjects belong to the study `source`."""
    table = read_subject_rows(path, conditions, mapping)
    by_game = defaultdict(list)
    for row in table.rows:
        by_game[_game_of(row, conditions)].append(row)
    for name, rows in by_game.items():
        yield from _GameRows(name, table, rows, conditions, source, mapping.roles).trials()
    spellings: dict[str, str] = {}
    for row in table.rows:
        name = _id(row, "subject")
        if (first := spellings.setdefault(name.casefold(), name)) != name:
            warn(f"{row.place}: {first!r} and {name!r} differ in case, so they are two subjects")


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
        self,
        game: str,
        table: SubjectRows,
        rows: Sequence[Row],
        conditions: Conditions,
        source: str,
        roles: Mapping[str, str],
    ) -> None:
        self._game, self._table, self._conditions, self._source = game, table, conditions, source
        self._format = form = conditions.formats[game]
        self._fields = conditions.rules[game].model_fields
        self._pairs = paired_rows(table, rows, form.decisions, roles, ["treatment", *self._fields])
        self._spellings: dict[str, str] = {}

        standard = conditions.rules[game].model_construct()
        first, *others = form.decisions
        self._columns = {first: self._column(first.name, DECISION)}
        """The column that holds each decision."""
        by_role = any(second for _, second in self._pairs)
        for decision in others[:1]:
            is_seated = decision.seat in standard.seats
            if by_role and (
                is_seated or parameters_for_seats(standard, frozenset([decision.seat]))
            ):
                self._columns[decision] = self._column(decision.name, DECISION)
            else:
                self._columns[decision] = (
                    self._column(decision.name) if is_seated else decision.name
                )
        answering = frozenset(
            decision.seat
            for decision in others[:1]
            if any((second or row).has(self._columns[decision]) for row, second in self._pairs)
        )
        self._implied: dict[str, Any] = dict(parameters_for_seats(standard, answering))
        if form.rounds_parameter:
            self._column("round")
            self._implied[form.rounds_parameter] = max(map(_round, rows)) + 1
        self._by_role = by_role

        pairing = ("role", *PAIR_COLUMNS) if by_role else ()
        known = {"subject", *table.columns.optional, *table.columns.chosen, *pairing}
        self._attributes = [column for column in rows[0].columns if column not in known]
        if self._attributes:
            warn(
                f"{rows[0].table_place}: kept {shorten(', '.join(self._attributes), 1000)} only as "
                "attributes of the subjects; --column NAME=HEADING gives a column another meaning"
            )

    def trials(self) -> Iterator[RecordedTrial]:
        found: dict[tuple[object, ...], RecordedTrial] = {}
        repeated, first = self._format.rounds_parameter is not None, self._format.decisions[0]
        for row, second in self._pairs:
            fresh, number = self._trial(row, second), _round(row) if row.has("round") else 0
            game = self._conditions.game_of(fresh)
            people = (person.id for seat, person in fresh.subjects.items() if seat in game.seats)
            key = (game, fresh.treatment, *people, None if repeated else number)
            trial, step = found.setdefault(key, fresh), number if repeated else 0
            if (first.seat, step) in trial.answers:
                raise InputError(
                    f"{row.place}: subject {shorten(row.text('subject'))} already has a row for "
                    "this condition; tell the two apart by a `treatment` or a `round`"
                )
            for decision, column in self._columns.items():
                if own := second if self._by_role and decision is not first else row:
                    explains = own.has("reason") and (decision is first or own is second)
                    reason = own.text("reason") if explains else ""
                    trial.answers[decision.seat, step] = _answer(own, column, decision, reason)
        yield from found.values()

    def _column(self, *names: str) -> str:
        """The first of `names` that the table has."""
        for name in names:
            if name in self._table.rows[0].columns:
                return name
        either = f", or --column {DECISION}=HEADING if one column holds every role's decision"
        problem = f"{self._game} needs a column `{names[0]}`"
        raise self._table.lacks(names[0], problem, either * (DECISION in names))

    def _trial(self, row: Row, second: Row | None) -> RecordedTrial:
        given = {name: self._parameter(row, name) for name in self._fields if row.has(name)}
        first, *others = (decision.seat for decision in self._format.decisions)
        subjects = {first: self._subject(row, "subject", self._attributes)}
        if second:
            subjects[others[0]] = self._subject(second, "subject", self._attributes)
        elif others and row.has("partner"):
            subjects[others[0]] = self._subject(row, "partner", ())
        label = _label(row, "treatment") if row.has("treatment") else ""
        treatment = "" if label in _UNTREATED else label
        return RecordedTrial(row.place, self._game, self._implied | given, subjects, {}, treatment)

    def _subject(self, row: Row, column: str, attributes: Sequence[str]) -> Subject:
        name = _id(row, column)
        facts = {
            attribute: _label(row, attribute) for attribute in attributes if row.has(attribute)
        }
        return Subject(name, f"Subject {name} of {self._source}", facts)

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


def paired_rows(
    table: SubjectRows,
    rows: Sequence[Row],
    decisions: Sequence[DecisionColumn],
    roles: Mapping[str, str],
    condition_columns: Sequence[str],
) -> list[Pair]:
    """Each first mover with the second mover of the same pair, round and condition."""
    is_second = _second_movers(table, rows, decisions, roles)
    by_pair = next((name for name in PAIR_COLUMNS if name in rows[0].columns), None)

    def key(row: Row, column: str) -> tuple[str, ...]:
        shared = ("session", "round", *condition_columns)
        return (row.text(column), *(row.text(c).casefold() if row.has(c) else "" for c in shared))

    if not any(is_second):
        if by_pair == "pair" and "role" not in table.columns.chosen:
            sizes = Counter(key(row, by_pair) for row in rows if row.has(by_pair))
            if set(sizes.values()) == {2}:
                problem = "each pair has two rows, but no column says who has which role"
                raise table.lacks("role", problem, ", or --column role= if all move first")
        return [(row, None) for row in rows]
    if by_pair is None and "partner" not in rows[0].columns:
        raise table.lacks("pair", "there are rows of both roles, but no column pairs them")
    seconds: dict[tuple[str, ...], Row] = {}
    for row in (row for row, second in zip(rows, is_second, strict=True) if second):
        if seconds.setdefault(key(row, by_pair or "subject"), row) is not row:
            raise InputError(f"{row.place}: this pair already has a {decisions[1].seat}")
    firsts = [row for row, second in zip(rows, is_second, strict=True) if not second]
    keys = [key(row, by_pair or "partner") for row in firsts]
    for shared in (k for k, count in Counter(keys).items() if count > 1):
        raise InputError(
            f"{firsts[keys.index(shared)].place}: this pair has two {decisions[0].seat}s"
        )
    pairs = [(row, seconds.pop(own, None)) for row, own in zip(firsts, keys, strict=True)]
    for row in seconds.values():
        raise InputError(f"{row.place}: no {decisions[0].seat} has this pair, round and condition")
    return pairs


def _second_movers(
    table: SubjectRows,
    rows: Sequence[Row],
    decisions: Sequence[DecisionColumn],
    roles: Mapping[str, str],
) -> list[bool]:
    """Whether each row is a second mover's. A column `role` that names no seat is an attribute."""
    seats = [decision.seat for decision in decisions]
    for seat in roles.keys() - seats:
        raise InputError(f"--role: {unknown_name('seat', seat, seats)}")
    if roles and "role" not in rows[0].columns:
        raise table.lacks("role", "--role needs a column of roles")
    meanings = {
        spelling: index
        for index, decision in enumerate(decisions[:2])
        for spelling in (decision.seat, *decision.seat_aliases, *_spellings(_ORDINALS[index]))
        if decision.seat not in roles
    }
    meanings |= {column_name(label): seats.index(seat) for seat, label in roles.items()}
    written = (row.text("role") if row.has("role") else "" for row in rows)
    labels = [column_name(text.removesuffix(".0")) for text in written]
    is_stated = bool(roles or table.columns.chosen.get("role"))
    if not is_stated and meanings.keys().isdisjoint(labels):
        return [False] * len(rows)
    for row, label in zip(rows, labels, strict=True):
        if label not in meanings:
            flags = " ".join(f"--role {seat}=LABEL" for seat in seats)
            raise row.fault(
                "role",
                f"which role is {shorten(repr(row.text('role')))}? Say so with {flags}, or give "
                "--column role= if the column does not hold roles",
            )
    if not roles and (codes := sorted({label for label in labels if len(label) == 1})):
        taken = " and ".join(f"{code} as the {seats[meanings[code]]}" for code in codes)
        warn(f"{rows[0].place}: read role {taken}; change that with --role {seats[0]}=LABEL")
    return [meanings[label] == 1 for label in labels]


def _spellings(ordinals: Sequence[str]) -> list[str]:
    forms = ("{}", "player_{}", "player{}", "p{}", "{}_mover", "{}_player")
    return [form.format(ordinal) for ordinal in ordinals for form in forms]


def _id(row: Row, column: str) -> str:
    """A subject's id. Case counts, as survey platforms' ids can differ in it alone."""
    name = " ".join(unicodedata.normalize("NFKC", row.text(column)).split())
    if len(name) > MAX_ID_LENGTH:
        raise row.fault(column, f"an id has at most {MAX_ID_LENGTH} characters")
    return name


def _round(row: Row) -> int:
    if (number := row.integer("round")) < 1:
        raise row.fault("round", f"rounds run from 1, not from {number}")
    return number - 1


def _label(row: Row, column: str) -> str:
    return plain_label(row.text(column))


def _answer(row: Row, column: str, decision: DecisionColumn, reason: str) -> RecordedAnswer:
    place = f"{row.place}, column {column}"
    if not row.has(column):
        return RecordedAnswer(place, None)
    text = row.text(column)
    value: float | str | None
    if decision.options:
        value = decision.options.get(plain_label(text).removesuffix(".0"))
        expected = " or ".join(dict.fromkeys(decision.options.values()))
    else:
        # A share such as 50% or 1/2 would otherwise be read as half a dollar.
        value = row.number(column) if readings(text) and not is_ratio(text) else None
        expected = "one amount of money"
    return RecordedAnswer(place, value, text, f"{shorten(repr(text))} is not {expected}", reason)

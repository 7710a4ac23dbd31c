"""A table of human subjects' decisions: one row for each subject or pair, condition and round."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from stridelab.analysis.importing.columns import DECISION, POSITION, SubjectRows
from stridelab.analysis.importing.conditions import Conditions
from stridelab.analysis.importing.identities import Identities
from stridelab.analysis.importing.pairing import Pairing
from stridelab.errors import InputError, located, shorten, warn
from stridelab.files.recorded import DecisionColumn, RecordedAnswer, RecordedTrial
from stridelab.files.tables import Row
from stridelab.personas.persona import plain_label
from stridelab.runs.seating import parameters_for_seats
from stridelab.text.numerals import is_ratio, readings


def read_subjects(
    table: SubjectRows, conditions: Conditions, identities: Identities
) -> Iterator[RecordedTrial]:
    by_game = defaultdict(list)
    for row in table.rows:
        by_game[_game_of(row, conditions)].append(row)
    identities.check([name for game in by_game for name in conditions.rules[game].model_fields])
    for name, rows in by_game.items():
        yield from _GameRows(name, table, rows, conditions, identities).trials()


def unstored_headings(table: SubjectRows, identities: Identities) -> list[str]:
    """The columns that mean nothing to the import, and that the user has not asked to keep."""
    used = {
        *("subject", "role", "session", POSITION, "pair", *table.treatments),
        *(*table.columns.aliases, *table.columns.chosen, *identities.kept),
    }
    unstored = [heading for column, heading in table.headings.items() if column not in used]
    if unstored:
        warn(
            f"{table.rows[0].table_place}: {len(unstored):,} of its columns are not stored; "
            "--keep HEADING stores one as an attribute of the subjects"
        )
    return unstored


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
        identities: Identities,
    ) -> None:
        """Pairs the rows, and works out which column of which row holds each seat's decision."""
        self._game, self._table, self._conditions = game, table, conditions
        self._identities = identities
        self._format = form = conditions.formats[game]
        self._fields = conditions.rules[game].model_fields
        self._spellings: dict[str, str] = {}

        standard = conditions.rules[game].model_construct()
        first, *others = form.decisions
        self._columns = {first: self._column(first.name, DECISION)}
        """The column that holds each decision."""
        replies = [
            decision
            for decision in others[:1]
            if decision.seat in standard.seats
            or parameters_for_seats(standard, frozenset([decision.seat]))
        ]
        agreed = [*table.treatments, *self._fields]
        pairs = Pairing(table, rows, form.decisions, agreed, second_decides=bool(replies)).pairs()
        seconds = [second for _, second in pairs if second]
        for decision in others[:1]:
            self._columns[decision] = decision.name
            if replies and seconds:
                self._columns[decision] = self._column(decision.name, DECISION)
            elif decision.seat in standard.seats:
                self._column(decision.name)
        reply = self._columns[others[0]] if others else ""
        # A pair's whole play may stand on its first mover's row.
        self._by_role = bool(seconds) and (
            reply == DECISION or any(second.has(reply) for second in seconds)
        )
        self._pairs = [
            (row, second if second and table.is_subject(second) else None)
            for row, second in pairs
            if table.is_subject(row)
        ]
        self._lack_a_partner = {id(a) for a, b in pairs if b and not table.is_subject(b)}
        repliers = (self._replier(*pair) for pair in self._pairs)
        is_answered = any(row and row.has(reply) for row in repliers)
        answering = frozenset(decision.seat for decision in others[:1] if is_answered)
        self._implied: dict[str, Any] = dict(parameters_for_seats(standard, answering))
        if form.rounds_parameter:
            self._column("round")
            self._implied[form.rounds_parameter] = max(map(_round, rows)) + 1

    def _replier(self, row: Row, second: Row | None) -> Row | None:
        """The row that holds the second mover's decision, if a subject made one."""
        if id(row) in self._lack_a_partner:
            return None
        return second if self._by_role else row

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
                if own := row if decision is first else self._replier(row, second):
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
        subjects = {first: self._identities.subject(row)}
        if second:
            subjects[others[0]] = self._identities.subject(second)
        elif others and row.has("partner"):
            subjects[others[0]] = self._identities.subject(row, "partner")
        treatment = self._table.treatment_of(row)
        return RecordedTrial(row.place, self._game, self._implied | given, subjects, {}, treatment)

    def _parameter(self, row: Row, name: str) -> object:
        """The cell, read as the kind of value that the parameter's default is."""
        default = self._fields[name].default
        if isinstance(default, bool):
            return row.flag(name)
        if isinstance(default, int | float):
            return row.number(name)
        label = plain_label(row.text(name))
        return (
            label if isinstance(default, str) else self._spellings.setdefault(label, row.text(name))
        )


def _round(row: Row) -> int:
    if (number := row.integer("round")) < 1:
        raise row.fault("round", f"rounds run from 1, not from {number}")
    return number - 1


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

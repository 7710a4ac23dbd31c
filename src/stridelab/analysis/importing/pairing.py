"""Who moved first in a table of human subjects, and with whom."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TypeAlias

from stridelab.analysis.importing.columns import DECISION, POSITION, SubjectRows, texts_of
from stridelab.errors import InputError, shorten, unknown_name, warn
from stridelab.files.grids import column_name
from stridelab.files.recorded import DecisionColumn
from stridelab.files.tables import Row
from stridelab.text.numerals import readings

Pair: TypeAlias = tuple[Row, Row | None]
"""The first mover's row and, if it has one of its own, the second mover's."""

PAIR_COLUMNS = ("pair", "pair_id", "dyad", "match", "group_id", "group")
_ORDINALS = {"1": 0, "a": 0, "first": 0, "2": 1, "b": 1, "second": 1}
_ORDINAL_FORMS = ("{}", "player_{}", "player{}", "p{}", "{}_mover", "{}_player")
_POSITIONS = {
    form.format(ordinal): index for ordinal, index in _ORDINALS.items() for form in _ORDINAL_FORMS
}


class Pairing:
    """Pairs the rows of one game. No decision is dropped or counted twice without a refusal."""

    def __init__(
        self,
        table: SubjectRows,
        rows: Sequence[Row],
        decisions: Sequence[DecisionColumn],
        conditions: Sequence[str],
        *,
        second_decides: bool,
    ) -> None:
        """`conditions` are the columns in which partners agree, beside session and round."""
        self._table, self._rows, self._decisions = table, rows, decisions
        self._mapping, self._second_decides = table.mapping, second_decides
        columns = rows[0].columns
        self._pair = next((name for name in PAIR_COLUMNS if name in columns), None)
        # A program numbers its groups within a session and round, whatever their conditions.
        self._within = ["session", "round", *([] if table.export.program else conditions)]
        names = [decisions[0].name, *([] if second_decides else [DECISION])]
        self._opening = next((name for name in names if name in columns), None)
        """The column that holds first moves and nothing else, if there is one."""
        self._by_position = (
            "role" not in table.mapping.columns
            and not any(row.has("role") for row in rows)
            and {texts_of(row, [POSITION]) for row in rows} == {("1",), ("2",)}
        )
        self._role = POSITION if self._by_position else "role"

    def pairs(self) -> list[Pair]:
        """Each first mover with the second mover of the same pair, round and condition."""
        if self._mapping.both_roles:
            return self._both_ways()
        roles = (row.text(self._role) if row.has(self._role) else "" for row in self._rows)
        labels = [column_name(role.removesuffix(".0")) for role in roles]
        is_second = self._second_movers(labels)
        if not any(is_second):
            self._refuse_pairs_without_roles()
            return self._alone()
        pairs = self._matched(is_second)
        if self._opening in (None, *self._table.of_groups):
            return pairs
        return self._checked(pairs, are_numbered=set(labels) <= _POSITIONS.keys())

    def _key(self, row: Row, column: str) -> tuple[str, ...]:
        return (row.text(column), *texts_of(row, self._within))

    def _groups(self) -> list[list[Row]]:
        groups = defaultdict(list)
        for row in self._rows:
            if self._pair and row.has(self._pair):
                groups[self._key(row, self._pair)].append(row)
        return list(groups.values())

    def _second_movers(self, labels: Sequence[str]) -> list[bool]:
        """Whether each row is a second mover's. A column `role` that names no seat is ignored."""
        roles, seats = self._mapping.roles, [decision.seat for decision in self._decisions]
        for seat in roles.keys() - seats:
            raise InputError(f"--role: {unknown_name('seat', seat, seats)}")
        if roles and self._role not in self._rows[0].columns:
            raise self._table.lacks("role", "--role needs a column of roles")
        named = {
            spelling: index
            for index, decision in enumerate(self._decisions[:2])
            for spelling in (decision.seat, *decision.seat_aliases)
        }
        meanings = {
            k: index for k, index in (_POSITIONS | named).items() if seats[index] not in roles
        }
        meanings |= {column_name(label): seats.index(seat) for seat, label in roles.items()}
        if not (roles or self._mapping.columns.get("role")) and meanings.keys().isdisjoint(labels):
            return [False] * len(labels)
        for row, label in zip(self._rows, labels, strict=True):
            if label not in meanings:
                flags = " ".join(f"--role {seat}=LABEL" for seat in seats)
                raise row.fault(
                    self._role,
                    f"which role is {shorten(repr(row.text(self._role)))}? Say so with {flags}, "
                    "or give --column role= if the column does not hold roles",
                )
        return [meanings[label] == 1 for label in labels]

    def _refuse_pairs_without_roles(self) -> None:
        may_have_roles = self._pair == "pair" and "role" not in self._mapping.columns
        if may_have_roles and {len(group) for group in self._groups()} == {2}:
            problem = "each pair has two rows, but no column says who has which role"
            raise self._table.lacks("role", problem, ", or --column role= if all move first")

    def _alone(self) -> list[Pair]:
        """Every row as a first mover."""
        self._refuse_repeated_values()
        return [(row, None) for row in self._rows]

    def _refuse_repeated_values(self) -> None:
        column = self._opening or DECISION
        if column in self._table.of_groups and any(len(group) > 1 for group in self._groups()):
            problem = f"{self._table.headings[column]} is one decision of a whole group"
            remedy = ", and who made it with --role SEAT=LABEL"
            raise self._table.lacks("role", f"{problem}, so a column must give the roles", remedy)

    def _both_ways(self) -> list[Pair]:
        has_replies = self._opening and self._decisions[1].name in self._rows[0].columns
        if not (self._second_decides and has_replies):
            return self._alone()
        if self._pair is None:
            raise self._table.lacks("pair", "--both-roles needs a column that pairs the rows")
        self._refuse_repeated_values()
        partners: dict[int, Row] = {}
        for first, *others in self._groups():
            if len(others) > 1:
                raise InputError(f"{others[1].place}: this pair already has two rows")
            for other in others:
                partners |= {id(first): other, id(other): first}
        return [(row, partners.get(id(row))) for row in self._rows]

    def _matched(self, is_second: Sequence[bool]) -> list[Pair]:
        if self._pair is None and "partner" not in self._rows[0].columns:
            raise self._table.lacks(
                "pair", "there are rows of both roles, but no column pairs them"
            )
        firsts: dict[tuple[str, ...], Row] = {}
        seconds: dict[tuple[str, ...], Row] = {}
        for row, second in zip(self._rows, is_second, strict=True):
            key = self._key(row, self._pair or ("subject" if second else "partner"))
            if (seconds if second else firsts).setdefault(key, row) is not row:
                seat = self._decisions[second].seat
                raise InputError(f"{row.place}: this pair already has a {seat}")
        for row in (row for key, row in seconds.items() if key not in firsts):
            seat = self._decisions[0].seat
            raise InputError(f"{row.place}: no {seat} has this pair, round and condition")
        return [(row, seconds.get(key)) for key, row in firsts.items()]

    def _checked(self, pairs: list[Pair], *, are_numbered: bool) -> list[Pair]:
        """The pairs, unless first moves on the second movers' rows show the roles to be other."""
        column, is_subject = str(self._opening), self._table.is_subject
        holding = [(a, b) for a, b in pairs if b and b.has(column) and is_subject(b)]
        if not holding:
            return pairs
        place, (first, second) = self._rows[0].table_place, self._decisions[:2]
        are_zeros = all(_is_nothing(b, column) for _, b in holding)
        if self._mapping.roles:
            if not are_zeros:
                warn(f"{place}: left out {column} on the rows of the {second.seat}s")
            return pairs
        if are_numbered and not are_zeros and not any(a.has(column) for a, _ in holding):
            warn(f"{place}: in each pair, the {first.seat} is the one who has a value in {column}")
            return [(b, a) if b and b.has(column) else (a, b) for a, b in pairs]
        # Programs fill the other role's field with its initial 0, or with the partner's move.
        are_fillers = are_zeros or all(
            texts_of(a, [column]) == texts_of(b, [column]) for a, b in holding
        )
        has_replies = self._second_decides and any(
            row.has(name) for row in self._rows for name in (second.name, DECISION)
        )
        if are_fillers and (has_replies or not self._by_position):
            return pairs
        both_give = any(not (_is_nothing(a, column) or _is_nothing(b, column)) for a, b in holding)
        if self._by_position and both_give and not (are_fillers or has_replies):
            warn(f"{place}: both members of a group decide, so each counts as a {first.seat}")
            return self._alone()
        first_row, second_row = holding[0]
        raise InputError(
            f"{second_row.place}: both partners have a value in {self._table.headings[column]}. "
            "Give --both-roles if each decided in each role, or else --role "
            f"{first.seat}={first_row.text(self._role)} --role "
            f"{second.seat}={second_row.text(self._role)}"
        )


def _is_nothing(row: Row, column: str) -> bool:
    return not row.has(column) or 0 in readings(row.text(column)).values()

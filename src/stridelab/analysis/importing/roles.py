"""Pairs the rows of a table that has a row for each role."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TypeAlias

from stridelab.analysis.importing.columns import SubjectRows
from stridelab.errors import InputError, shorten, unknown_name, warn
from stridelab.files.grids import column_name
from stridelab.files.recorded import DecisionColumn
from stridelab.files.tables import Row

Pair: TypeAlias = tuple[Row, Row | None]
"""The first mover's row and, if it has one of its own, the second mover's."""

PAIR_COLUMNS = ("pair", "pair_id", "dyad", "match", "group_id", "group")
_ORDINALS = (("1", "a", "first"), ("2", "b", "second"))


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

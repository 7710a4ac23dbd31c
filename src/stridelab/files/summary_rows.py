"""Keeps rows of totals and means from being read as data.

A row is left out only if both its label and its numbers say that it is a summary. Where just one
of the two does, the table is refused, unless the row's place shows it to be data.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain, filterfalse, takewhile
from operator import attrgetter
from statistics import fmean

from stridelab.errors import InputError, shorten, warn
from stridelab.files.grids import Cell
from stridelab.files.rows import Row, read_column
from stridelab.files.statistics import (
    ALSO_NAMES,
    STATISTICS,
    are_of_a_series,
    is_only_statistic,
    is_round,
    is_statistic,
    statistic_in,
)
from stridelab.text.numerals import readings

_LONGEST_LABEL = 60
_ROWS_SAMPLED = 20
_LETTER = re.compile(r"[^\W\d_]")
_NO_DIGITS = str.maketrans("", "", "0123456789")


def without_summaries(rows: list[Row], required: Sequence[str]) -> list[Row]:
    """The rows of data, in a table that needs the columns `required`."""
    labels = _labels(rows, required)
    left_out = _LabelledRows(rows, labels, required).summaries() if labels else set()
    kept = [row for row in rows if row.line not in left_out] if left_out else rows
    if row := _unlabelled_summary(kept):
        raise InputError(
            f"{row.place}: this looks like a row of totals or means, as its numbers are those of "
            "the other rows together; remove it or, if it is data, swap it with the row next to it"
        )
    if left_out:
        named = shorten(", ".join(f"{line} ({labels[line]})" for line in sorted(left_out)), 300)
        warn(f"{rows[0].table_place}: left out as a summary of the other rows: row {named}")
    return kept


def _labels(rows: Sequence[Row], required: Sequence[str]) -> dict[int, str]:
    """By row, each label that has a word such as `total`, and stands beside numbers alone."""
    cells = list(chain.from_iterable(map(attrgetter("cells"), rows)))
    # Without their digits, large tables have few distinct words. Most have none of these.
    text = " ".join([cell for cell in cells if isinstance(cell, str)]).translate(_NO_DIGITS)
    if not any(map(statistic_in, set(text.split()))):
        return {}
    suspects = {cell for cell in set(cells) if _is_label(cell) and statistic_in(cell)}
    for column in required[1:] if suspects else ():  # Such as a state that others lead to.
        suspects -= {row.text(column) for row in rows if row.has(column)}
    labels = {}
    for row in (row for row in rows if not suspects.isdisjoint(row.cells)) if suspects else ():
        needed = [row.text(column) for column in required if row.has(column)]
        words = [text for text in needed if not readings(text)]
        label = next(cell for cell in row.cells if cell in suspects)
        if words in ([], [label]):
            labels[row.line] = str(label)
    at_foot = takewhile(lambda row: row.line in labels, reversed(rows))
    kinds = [statistic_in(labels[row.line]) for row in at_foot][::-1]
    is_a_name = kinds[:1] == ["maximum"] and "minimum" not in kinds
    count = 0 if len(kinds) == 1 else len(kinds) - is_a_name
    in_a_block = {row.line for row in rows[len(rows) - count :]}
    return {
        line: label
        for line, label in labels.items()
        if line in in_a_block or statistic_in(label) not in ALSO_NAMES
    }


class _LabelledRows:
    """Checks the rows that have a label such as `Total` against the others."""

    def __init__(
        self, rows: Sequence[Row], labels: dict[int, str], required: Sequence[str]
    ) -> None:
        self._labels, self._key = labels, required[:1]
        self._data = [row for row in rows if row.line not in labels]
        self._with_label: dict[str, list[Row]] = defaultdict(list)
        self._above: dict[int, list[Row]] = {}
        """For each labelled row, the data since the one before it."""
        section: list[Row] = []
        for row in rows:
            if row.line in labels:
                self._with_label[labels[row.line]].append(row)
                self._above[row.line], section = section, []
            else:
                section.append(row)

    def summaries(self) -> set[int]:
        """The rows whose numbers bear out their labels. One that leaves a doubt is refused."""
        found = set()
        for label, rows in self._with_label.items():
            # Otherwise the label is a category, such as a treatment, and any agreement is chance.
            is_summary = fmean(map(self._is_borne_out, rows[:_ROWS_SAMPLED])) > 0.5
            for row in filterfalse(
                self._is_borne_out, rows if is_summary else rows[:_ROWS_SAMPLED]
            ):
                if is_summary or self._stands_like_a_summary(row):
                    raise InputError(
                        f"{row.place}: this looks like a row of totals or means, though its "
                        "numbers are not those of the other rows; remove it, or give it a name "
                        f"other than {label!r}"
                    )
            found |= {row.line for row in rows if is_summary}
        return found

    def _is_borne_out(self, row: Row) -> bool:
        label, section = self._labels[row.line], self._above[row.line]
        name, is_at_an_end = str(statistic_in(label)), self._is_at_an_end(row)
        if name != "sum" and not (is_at_an_end and (self._is_alone(row) or self._is_key(row))):
            return False
        is_plain = is_only_statistic(label, row.columns)
        # In a first column that numbers the rows, 3 after 1 and 2 is no sum.
        ids = _numbers([*section[-2:], row], row.columns[0])
        measures = (
            row.columns[1:] if ids[2:] and ids[0] + 2 == ids[1] + 1 == ids[2] else row.columns
        )
        is_of_all = is_at_an_end or (is_plain and len(self._with_label[label]) == 1)
        return any(
            is_statistic(name, value, _numbers(group, column), loosely=is_plain)
            for group in ([section, self._data] if is_of_all else [section])
            for column in measures
            if (is_plain or len(group) > 1) and (value := _number(row, column))
        )

    def _stands_like_a_summary(self, row: Row) -> bool:
        label = self._labels[row.line]
        is_sum, is_alone = statistic_in(label) == "sum", self._is_alone(row)
        if len(self._labels) == 1 and not is_alone and _is_like_the_data(row, self._data):
            return False  # Such as a bid by the firm Total.
        is_first = label == next(cell for cell in row.cells if cell != "")
        is_placed = self._is_key(row) or (
            (is_first or is_alone) if is_sum else is_first and is_alone
        )
        return is_placed and is_only_statistic(label, row.columns)

    def _is_at_an_end(self, row: Row) -> bool:
        return not self._data or not self._data[0].line < row.line < self._data[-1].line

    def _is_alone(self, row: Row) -> bool:
        """Whether it is at an end of the table, and no other row has its label."""
        return self._is_at_an_end(row) and len(self._with_label[self._labels[row.line]]) == 1

    def _is_key(self, row: Row) -> bool:
        return any(row.has(key) and row.text(key) == self._labels[row.line] for key in self._key)


def _is_like_the_data(row: Row, data: Sequence[Row]) -> bool:
    """Whether its numbers are positive, in columns of numbers, and no larger than the data's."""
    values = {column: value for column in row.columns if (value := _number(row, column))}
    return all(
        _numbers([data[0], data[-1]], column)[1:] and 0 < value <= max(_numbers(data, column))
        for column, value in values.items()
    )


def _unlabelled_summary(rows: Sequence[Row]) -> Row | None:
    """A row at either end whose numbers are the others' sums or means, beyond chance."""
    if len(rows) < 3:
        return None
    ends = [] if _is_like(rows[-1], rows[-2]) else [(rows[-n:], rows[:-n]) for n in range(1, 5)]
    ends += [] if _is_like(rows[0], rows[1]) else [(rows[:1], rows[1:])]
    for end, data in ends:
        if len(data) > 1:
            after_gap = end[0].line - data[-1].line > 1 == data[-1].line - data[-2].line
            telling = next((row for row in end if _is_telling(row, data, after_gap)), None)
            if telling and all(_holds(STATISTICS, row, data, loosely=True) for row in end):
                return telling
    return None


def _is_like(row: Row, other: Row) -> bool:
    first, second = row.cells[0], other.cells[0]
    return first == second != "" or (_is_label(first) and are_of_a_series(first, second))


def _is_telling(row: Row, data: Sequence[Row], after_gap: bool) -> bool:
    """Whether the row holds the sums or means of `data`, and not merely by chance.

    Small round numbers often do, so they need a further sign, such as an empty row above them.
    """
    lacks_label = row.cells[0] == "" and all(each.cells[0] != "" for each in data)
    is_hinted = (
        _is_label(label := row.cells[0]) and not statistic_in(label) and is_only_statistic(label)
    )
    is_apart = lacks_label or after_gap or is_hinted
    values = {column: value for column in row.columns if (value := _number(row, column))}
    is_precise = not all(map(is_round, values.values()))
    names = ("sum", "mean") if is_apart or (is_precise and data[2:]) else ("sum",)
    if not values or not _holds(names, row, data, loosely=is_apart):
        return False
    others = [[number for number in _numbers(data, column) if number] for column in values]
    if all(set(numbers) == {value} for numbers, value in zip(others, values.values(), strict=True)):
        return False
    return is_apart or is_precise or any(len(numbers) > 2 for numbers in others)


def _holds(names: Sequence[str], row: Row, data: Sequence[Row], *, loosely: bool) -> bool:
    """Whether each of the row's numbers is one of these statistics of its column."""
    for column in row.columns:
        if (value := _number(row, column)) is not None:
            values = _numbers(data, column)
            if not any(is_statistic(name, value, values, loosely=loosely) for name in names):
                return False
    return True


def _is_label(cell: Cell) -> bool:
    return isinstance(cell, str) and len(cell) <= _LONGEST_LABEL and bool(_LETTER.search(cell))


def _numbers(rows: Sequence[Row], column: str) -> list[float]:
    found = read_column(rows, column, _number) if rows else []
    return [number for number in found if number is not None]


def _number(row: Row, column: str) -> float | None:
    for whole in (False, True) if row.has(column) else ():
        with suppress(InputError):
            return row.number(column, whole=whole)
    return None

"""The seats under study with their figures, alone or pooled, and tables that show them alone."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias, TypeVar

from stridelab import stats
from stridelab.analysis.measures import pooling
from stridelab.analysis.measures.comparisons import Comparison, Comparisons, difference_columns
from stridelab.analysis.measures.summary import heading, seat_name
from stridelab.analysis.measures.tallies import CellTally, SeatTally
from stridelab.core.labels import player_name
from stridelab.figures.data import Entry, Estimate, Table
from stridelab.figures.subjects import Subject, joined, subject_table, varied

MEASURES = {"score": "score", "optimal_rate": "optimal rate", "mean_payoff": "mean payoff"}
"""The first of these that a study has is its headline."""

MAX_SEATS_APART = 2

KeyT = TypeVar("KeyT", bound=Hashable)


@dataclass(frozen=True)
class Studied:
    subject: Subject
    tally: CellTally
    role: str

    @property
    def figures(self) -> SeatTally:
        return self.tally.seats[self.role]


Pool: TypeAlias = Sequence[Studied]


def studied_in(tallies: Iterable[CellTally]) -> list[Studied]:
    """By entrant, each in the order in which it first appears."""
    seats = [Studied(s, tally, role) for tally in tallies for role, s in tally.subjects.items()]
    return [seat for own in grouped(seats, lambda s: s.subject.entrant).values() for seat in own]


def grouped(seats: Pool, key: Callable[[Studied], KeyT]) -> dict[KeyT, list[Studied]]:
    groups = defaultdict(list)
    for seat in seats:
        groups[key(seat)].append(seat)
    return dict(groups)


def pooled(seats: Pool, *over: str) -> dict[Subject, list[Studied]]:
    """The seats that differ only in the traits named by `over`, together."""
    return grouped(seats, lambda seat: seat.subject.without(*over))


def worth_showing_apart(seats: Pool) -> Mapping[Subject, Pool]:
    """The subjects pooled over seeds and, in a game of many seats, over those."""
    games = grouped(seats, lambda seat: seat.tally.cell.game).values()
    are_many = any(len({seat.role for seat in own}) > MAX_SEATS_APART for own in games)
    return pooled(seats, "seed", *(["seat", "opponent"] if are_many else []))


def having(seats: Pool, name: str) -> list[Studied]:
    return [seat for seat in seats if name in seat.figures.scores.names]


def main_measure(seats: Pool) -> str:
    return next((name for name in MEASURES if having(seats, name)), "mean_payoff")


def estimate(pool: Pool, name: str) -> Estimate | None:
    return pooling.pooled(_seats(pool), name)


def difference(first: Pool, second: Pool, name: str) -> stats.Difference | None:
    return pooling.difference(_seats(first), _seats(second), name)


def _seats(pool: Pool) -> pooling.Seats:
    return [(seat.tally, seat.role) for seat in pool]


def by_subject(table: Table, tallies: Sequence[CellTally]) -> Table:
    """A table of the summary, without opponents, and with a column for each trait of a subject."""
    if "cell" not in table.columns:
        return table
    subjects: dict[tuple[Entry, Entry], Subject] = {}
    for tally in tallies:
        subjects[tally.label, ""] = joined(tally.subjects.values())
        for role, subject in tally.subjects.items():
            subjects[tally.label, seat_name(tally, role)["seat"]] = subject
    places = {seat.subject.entrant: None for seat in studied_in(tallies)}
    rows = []
    for entries in table.rows:
        row = dict(zip(table.columns, entries, strict=True))
        if found := subjects.get((row.pop("cell"), row.pop("seat", ""))):
            rows.append((found, row))
            places.setdefault(found.entrant)
    if not any(isinstance(rate := row.get("failed"), Estimate) and rate.value for _, row in rows):
        rows = [(subject, {**row, "failed": None}) for subject, row in rows]
    order = {entrant: place for place, entrant in enumerate(places)}
    rows.sort(key=lambda row: order[row[0].entrant])
    return subject_table(table.title, rows, table.caption)


def opponent_table(tallies: Iterable[CellTally]) -> Table:
    rows = [
        (
            joined(tally.subjects.values()),
            {
                "other seat": role,
                "filled by": player_name(tally.cell.seats[role]),
                "its optimal rate": seat.scores.estimate("optimal_rate", tally.series),
                "its payoff": seat.scores.estimate("mean_payoff", tally.series),
                "its requests": seat.usage.requests or None,
                "its cost (USD)": seat.usage.cost or None,
            },
        )
        for tally in tallies
        for role, seat in tally.seats.items()
        if tally.trials and role not in tally.subjects
    ]
    return subject_table("Opponents", rows, "The seats that the other tables leave out.")


def comparison_tables(comparisons: Comparisons, name: str) -> list[Table]:
    """The differences in the measure `name`, and then all the others."""
    main = [each for each in comparisons.found if each.metric == name]
    rest = sorted((c for c in comparisons.found if c.metric != name), key=lambda c: c.metric)
    return [
        Table.of(f"Differences in {MEASURES[name]}", map(_difference, main), comparisons.caption),
        Table.of(
            "Other differences",
            ({"measure": heading(each.metric), **_difference(each)} for each in rest),
            "" if main else comparisons.caption,
        ),
    ]


def _difference(comparison: Comparison) -> Mapping[str, Entry]:
    """A and B are named by what sets them apart, and what they share has columns."""
    first, second = (
        tally.subjects[comparison.seat] if comparison.seat else joined(tally.subjects.values())
        for tally in (comparison.first, comparison.second)
    )
    apart = {"entrant", *varied([first, second])}
    names = {"A": first.words(apart), "B": second.words(apart)}
    levels = {name: None if name in apart else level for name, level in first.levels.items()}
    shared = Subject("", "" if "seat" in apart else first.seat, levels)
    return {**names, **shared.row({**names, **difference_columns(comparison)})}

"""A report's figures for repeated games: each measure of behaviour, in all and round by round."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import ceil, inf
from statistics import fmean
from typing import Any, NamedTuple

from stridelab import stats
from stridelab.core.records import Bounds, TrialRecord
from stridelab.figures.data import Chart, Estimate, Figure, Reference, Series
from stridelab.figures.subjects import (
    Subject,
    joined,
    span_in_words,
    subject_labels,
    subject_series,
    subject_table,
)

BY_ROUND = "by_round"
"""The key in a result's details: the measures of the whole game under "", and then each seat's."""

MOST_POINTS = 50
MOST_LINES = 8
MOST_CHARTS = 24

_MEANINGS = {
    "coordination": "The share of rounds in which all chose the same option.",
    "turn_taking": "The share of rounds that repeat the one before last, while one payoff rises "
    "and the other falls.",
    "collusion_index": "The total payoff, where 0 is that of one round's best-paying equilibrium, "
    "and 1 the most that the players can get together.",
    "retaliation": "How often a player defects just after another did. Cooperating is the game's "
    "first option.",
    "forgiveness": "How often a player who was defected on cooperates, once the others do again, "
    "counted until it first does.",
    "talked": "The share of rounds in which a player sent a message.",
}
_CHARTED = ("collusion_index", "mean_choice", "share_of", "coordination", "turn_taking")


class _Course(NamedTuple):
    """One subject's values of one measure."""

    bounds: Bounds
    trials: list[tuple[int, Sequence[float | None]]]
    """For each, the independent unit that it belongs to, and its value in each round."""

    def over(self, rounds: slice) -> Estimate | None:
        """The mean of each trial's own mean, as in a run's summary."""
        tally = stats.Tally()
        for unit, values in self.trials:
            if known := [value for value in values[rounds] if value is not None]:
                tally.add(fmean(known), unit)
        return stats.mean(tally, floor=self.bounds[0], ceiling=self.bounds[1])

    def by_round(self) -> dict[int, Estimate | None]:
        """Up to the round that a quarter of the trials reach. A long game goes in blocks."""
        lengths = sorted(len(values) for _, values in self.trials)
        length = lengths[3 * (len(lengths) - 1) // 4]
        size = ceil(length / MOST_POINTS)
        blocks = (slice(start, min(start + size, length)) for start in range(0, length, size))
        return {block.stop: self.over(block) for block in blocks}


Courses = Mapping[Subject, Mapping[str, _Course]]


def figures_of_rounds(trials: Iterable[TrialRecord]) -> list[Figure]:
    """Where a game has more than two seats, those of one entrant count as one."""
    rows: dict[str, dict[Subject, dict[str, _Course]]] = defaultdict(lambda: defaultdict(dict))
    lines: dict[str, dict[Subject, dict[str, _Course]]] = defaultdict(lambda: defaultdict(dict))
    for record in trials:
        measures: Any = record.trial.result.details[BY_ROUND]
        bounds = record.instance.measure_bounds()
        pooled = ["seat"] * (len(record.cell.seats) > 2)
        owners = {seat: subject.without(*pooled) for seat, subject in record.subjects.items()}
        subjects, game = list(dict.fromkeys(owners.values())), record.cell.game
        # A measure of the whole game is one line of a chart, and stands in each subject's row.
        for seat, subject in {"": joined(subjects), **owners}.items():
            for name, values in measures[seat].items():
                empty = _Course(bounds.get(name, (-inf, inf)), [])
                course = lines[game][subject].setdefault(name, empty)
                course.trials.append((record.trial.series, values))
                for owner in [subject] if seat else subjects:
                    rows[game][owner][name] = course
    charts = [chart for game, own in lines.items() for chart in _charts(game, own)]
    return [*charts[:MOST_CHARTS], *(_table(game, own) for game, own in rows.items())]


def _names(courses: Courses) -> list[str]:
    """The measures, with the most telling first."""
    names = dict.fromkeys(name for own in courses.values() for name in own)
    return sorted(names, key=lambda name: [*map(name.startswith, _CHARTED), True].index(True))


def _label(name: str) -> str:
    return name.replace("_", " ", 2 if name.startswith("share_of_") else 1)


def _table(game: str, courses: Courses) -> Figure:
    names = _names(courses)
    rows = {
        subject: {_label(n): own[n].over(slice(None)) if n in own else None for n in names}
        for subject, own in courses.items()
    }
    meanings = (f"{_label(n).capitalize()}: {_MEANINGS[n]}" for n in names if n in _MEANINGS)
    caption = " ".join(["Means over all rounds, with the trial as the unit.", *meanings])
    table = subject_table(f"Behaviour in {game}", rows.items(), caption)
    if not names:
        return table
    # The seats of a cell count as one here, so that the sentence is about what was varied.
    cells: dict[Subject, _Course] = {}
    for subject, own in courses.items():
        if (course := own.get(names[0])) is not None:
            cell = subject.without("seat")
            earlier = cells[cell].trials if cell in cells else []
            cells[cell] = _Course(course.bounds, course.trials + earlier)
    first = {cell: found for cell, course in cells.items() if (found := course.over(slice(None)))}
    labels = subject_labels(first)
    return table.saying(
        span_in_words(f"The {_label(names[0])}", {labels[s]: first[s] for s in first})
    )


def _in_own_colour(series: Series) -> Series:
    return series.model_copy(update={"entrant": ""})


def _charts(game: str, courses: Courses) -> Iterator[Chart]:
    names = _names(courses)
    entrants = {subject.entrant for subject in courses}
    shares = [name for name in names if name.startswith("share_of")]
    # Of two options, the second's share only mirrors the first's.
    for name in (name for name in names if shares[1:] != [name]):
        points = {s: own[name].by_round() for s, own in courses.items() if name in own}
        lines = [(subject, own) for subject, own in points.items() if len(own) > 1]
        for start in range(0, len(lines), MOST_LINES):
            if not (series := subject_series(dict(lines[start : start + MOST_LINES]))):
                continue
            ends = (
                Reference(label="equilibrium", value=0),
                Reference(label="joint optimum", value=1),
            )
            yield Chart(
                title=f"{_label(name)[0].upper()}{_label(name)[1:]} by round, in {game}",
                caption=_MEANINGS.get(name, ""),
                x_label="round",
                y_label=_label(name),
                series=series if len(entrants) > 1 else tuple(map(_in_own_colour, series)),
                references=ends if name == "collusion_index" else (),
                y_range=None if name == "mean_choice" else (0, 1),
            )

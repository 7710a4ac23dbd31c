"""Differences between cells, paired where they met the same instances."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stridelab import stats
from stridelab.analysis.measures.pooling import MEASURES, shared_units
from stridelab.analysis.measures.summary import HEADINGS, MAIN_SCORES, heading
from stridelab.analysis.measures.tallies import CellTally, Metrics
from stridelab.core.records import Cell
from stridelab.errors import InputError, shorten, unknown_name
from stridelab.figures.data import Entry, Table
from stridelab.figures.subjects import Subject, grouped, joined, varied
from stridelab.stats.differences import FEWEST_UNITS
from stridelab.values import digest

USUAL_METRICS = ("score", "optimal_rate", "mean_regret", "mean_payoff")
MAX_LABELS_LISTED = 12

MAX_CELLS_ALL_PAIRED = 4
"""More cells in one setting are each compared with the first."""


@dataclass(frozen=True)
class Question:
    """What to compare. By default: like cells, on the usual scores."""

    baseline: str | None = None
    """The id or label of the cell that the others of its game are compared with."""
    metrics: Sequence[str] = ()
    difference: float | None = None
    """The size to plan trials for; by default, the one observed."""
    max_pairs: int | None = None
    subjects_only: bool = False
    """Whether to leave out the seats of opponents."""


@dataclass(frozen=True)
class Comparison:
    first: CellTally
    second: CellTally
    seat: str | None
    """None for a measure of the whole trial."""
    metric: str
    means: tuple[float, float]
    difference: stats.Difference
    paired: bool
    limit: str | None
    """`ceiling` or `floor`, if both cells are at it throughout."""
    trials_needed: int | None
    p_holm: float = 1.0

    def row(self) -> dict[str, Any]:
        estimate = self.difference.estimate
        return {
            "game": self.first.cell.game,
            "a": self.first.label,
            "b": self.second.label,
            "a_cell": self.first.cell.id,
            "b_cell": self.second.cell.id,
            "seat": self.seat,
            "metric": self.metric,
            "paired": self.paired,
            "units": estimate.n,
            "a_mean": self.means[0],
            "b_mean": self.means[1],
            "difference": estimate.value,
            "difference_low": estimate.low,
            "difference_high": estimate.high,
            "effect_size": self.difference.effect_size,
            "p_value": self.difference.p_value,
            "p_holm": self.p_holm,
            "trials_needed": self.trials_needed,
            "limit": self.limit,
        }


@dataclass(frozen=True)
class Comparisons:
    question: Question
    found: list[Comparison]
    notes: list[str]
    """What a reader must know, such as why cells are not paired."""

    @property
    def caption(self) -> str:
        size = self.question.difference
        sought = f"a difference of {size:g}" if size else "the difference seen"
        return (
            "Brackets hold 95% intervals, which come from the same permutation test as p. Holm's p "
            f"is corrected for the number of tests, which is {len(self.found)}. The column d is "
            f"Cohen's effect size, and needed is how many trials of each would find {sought} four "
            "times in five."
        )

    def tables(self) -> list[Table]:
        """One for each metric of each game. The first says how to read them."""
        groups = grouped(self.found, lambda each: (each.first.cell.game, each.metric))
        tables: list[Table] = []
        for (game, metric), own in groups.items():
            title = f"Differences in {game}: {heading(metric)}"
            tables.append(Table.of(title, map(_by_label, own), "" if tables else self.caption))
        return tables

    def report_tables(self, measure: str) -> list[Table]:
        """The differences in `measure`, and then all the others. It needs `subjects_only`."""
        main = [_by_subject(each) for each in self.found if each.metric == measure]
        rest = sorted((c for c in self.found if c.metric != measure), key=lambda c: c.metric)
        others = ({"measure": heading(each.metric), **_by_subject(each)} for each in rest)
        return [
            Table.of(f"Differences in {MEASURES[measure]}", main, self.caption),
            Table.of("Other differences", others, "" if main else self.caption),
        ]


class Pair(NamedTuple):
    """Two cells to compare, and the seats to compare them in."""

    first: CellTally
    second: CellTally
    roles: Sequence[str]


def compare(tallies: Sequence[CellTally], question: Question | None = None) -> Comparisons:
    question = question or Question()
    question = replace(question, metrics=_metric_names(tallies, question.metrics))
    _check(tallies, question)
    empty = "; ".join(tally.label for tally in tallies if not tally.trials)
    notes = [f"Left out, with no finished trial: {shorten(empty, 300)}."] if empty else []
    played = [tally for tally in tallies if tally.trials]
    pairs = list(pairs_of(played, question.baseline))
    met = {tally for pair in pairs for tally in (pair.first, pair.second)}
    games = {tally.cell.game for tally in met}
    if apart := "; ".join(t.label for t in played if t not in met and t.cell.game in games):
        notes.append(f"Left out, with no like cell to compare: {shorten(apart, 300)}.")
    if question.max_pairs is not None and len(pairs) > question.max_pairs:
        notes.append(f"These are the first {question.max_pairs} of {len(pairs)} pairs of cells.")
        del pairs[question.max_pairs :]
    found: list[Comparison] = []
    unpaired = defaultdict(list)
    for first, second, roles in pairs:
        if question.subjects_only:
            roles = [role for role in roles if role in first.subjects and role in second.subjects]
        obstacle = _why_unpaired(first, second)
        own = list(_compare_pair(Pair(first, second, roles), question, paired=not obstacle))
        found += own
        if obstacle and own:
            unpaired[obstacle].append(f"{first.label} and {second.label}")
    for obstacle, names in unpaired.items():
        which = names[0] if len(names) == 1 else f"{len(names)} pairs of cells"
        notes.append(
            f"Not paired: {which} {obstacle}, so they are compared as independent samples."
        )
    corrected = stats.holm([comparison.difference.p_value for comparison in found])
    found = [replace(each, p_holm=p) for each, p in zip(found, corrected, strict=True)]
    return Comparisons(question, found, notes + _cautions(tallies, found))


def _metric_names(tallies: Sequence[CellTally], wanted: Sequence[str]) -> list[str]:
    """The metrics' own names for `wanted`, which may hold table headings instead."""
    names = list(HEADINGS)
    for tally in tallies:
        for metrics in (tally.measures, *(seat.measures for seat in tally.seats.values())):
            names += metrics.names
    known = {heading(name): name for name in names} | {name: name for name in names}
    for name in wanted:
        if name not in known:
            hints = [*names, *map(heading, MAIN_SCORES)]
            raise InputError(unknown_name("metric", name, dict.fromkeys(hints)))
    return [known[name] for name in wanted]


def _unknown_baseline(name: str, labels: Sequence[str]) -> str:
    if not any("," in label for label in labels):
        return unknown_name("baseline", name, labels)
    fitting = [label for label in labels if name in label] or labels
    lines = [f"  {label!r}" for label in fitting[:MAX_LABELS_LISTED]]
    if len(fitting) > len(lines):
        lines.append(f"  and {len(fitting) - len(lines)} more")
    return "\n".join(
        [f"baseline {shorten(repr(name))} is no cell's whole label; choose from", *lines]
    )


def _check(tallies: Sequence[CellTally], question: Question) -> None:
    names = [name for tally in tallies for name in (tally.label, tally.cell.id)]
    if question.baseline is not None and question.baseline not in names:
        raise InputError(_unknown_baseline(question.baseline, [tally.label for tally in tallies]))
    if question.difference is not None and not 0 < question.difference < np.inf:
        raise InputError(f"difference must be above 0, but is {question.difference:g}")


def _why_unpaired(first: CellTally, second: CellTally) -> str | None:
    shared = min(len(first.instances), len(second.instances))
    one, other = first.instances[:shared], second.instances[:shared]
    both = (one != 0) & (other != 0)
    if first.seed != second.seed:
        return "have different seeds"
    is_same = _draw_alike(first.cell, second.cell) or (one[both] == other[both]).all()
    if not (both.any() and is_same):
        return "met different instances"
    seats = (seat for tally in (first, second) for seat in tally.cell.seats.values())
    if any(seat.agent == "human" for seat in seats) and len(set(one[both].tolist())) == 1:
        return "hold people whom no instance ties to a trial of the other"
    return None


def _draw_alike(first: Cell, second: Cell) -> bool:
    """Whether one seed gives both the same instances, whichever release took the fingerprints."""
    one, other = (
        (cell.game, cell.parameters, cell.instances, cell.repeat_instance and cell.series_length)
        for cell in (first, second)
    )
    return one == other


def _compare_pair(pair: Pair, question: Question, *, paired: bool) -> Iterator[Comparison]:
    first, second, _ = pair
    units = shared_units([first, second])[first] if paired else None
    trials_a_unit = max(first.cell.series_length, second.cell.series_length)
    for role, name, metrics in _figures(pair, question.metrics):
        rates = all(side.is_rate(name) for side in metrics)
        if units is None:
            one, other = (side.by_unit(name).observed() for side in metrics)
            difference = stats.unpaired(one, other, rates=rates)
        else:
            one, other = _aligned(metrics[0].by_trial(name), metrics[1].by_trial(name), units)
            difference = stats.paired(one, other, rates=rates)
        if difference is None:
            continue
        needed = difference.units_needed(question.difference or difference.estimate.value)
        trials = needed and needed * trials_a_unit
        means = (one.mean, other.mean)
        limit = _limit(name, means, rates)
        yield Comparison(first, second, role, name, means, difference, paired, limit, trials)


def _aligned(
    one: stats.Sample, other: stats.Sample, units: NDArray[np.int64]
) -> tuple[stats.Sample, stats.Sample]:
    """Both cells' values by independent unit, over the trials in which both have the figure."""
    length = max(len(one), len(other), len(units))
    one, other = one.padded(length), other.padded(length)
    trials = np.flatnonzero((one.counts > 0) & (other.counts > 0))
    one, other = (side.take(trials).merged(units[trials]).observed() for side in (one, other))
    return one, other


def _figures(
    pair: Pair, wanted: Sequence[str]
) -> Iterator[tuple[str | None, str, tuple[Metrics, Metrics]]]:
    """The figures to compare, each with its seat."""
    first, second = pair.first, pair.second
    scored = any("optimal_rate" in seat.scores.names for seat in first.seats.values())
    for role in pair.roles:
        one, other = first.seats[role], second.seats[role]
        failed = one.has_failed or other.has_failed
        for name in HEADINGS:
            if name in (wanted or USUAL_METRICS) or (name == "failure_rate" and failed):
                yield role, name, (one.scores, other.scores)
        for name in one.measures.names:
            if name in wanted or not (wanted or scored):
                yield role, name, (one.measures, other.measures)
    for name in first.measures.names:
        if name in wanted or not (wanted or scored):
            yield None, name, (first.measures, second.measures)


def _limit(name: str, means: tuple[float, float], rates: bool) -> str | None:
    is_perfect = (rates or name == "score") and means == (1, 1)
    if is_perfect or (name == "mean_regret" and means == (0, 0)):
        return "ceiling"
    return "floor" if rates and means == (0, 0) else None


def _cautions(tallies: Sequence[CellTally], found: Sequence[Comparison]) -> list[str]:
    notes = []
    if len({tally.cell.game for tally in tallies}) > 1:
        notes.append("Cells of different games are not paired, and are not compared.")
    if not found and len(tallies) > 1:
        notes.append("No two cells have a seat and a figure in common to compare.")
    optimal = [each for each in found if each.metric == "optimal_rate"]
    if at_ceiling := sum(each.limit == "ceiling" for each in optimal):
        which = "All cells are" if at_ceiling == len(optimal) else "Some cells are"
        notes.append(
            f"{which} at the ceiling, with every decision optimal. These instances cannot tell "
            "them apart: use harder ones, or compare their cost."
        )
    if any(each.paired and each.difference.estimate.n < FEWEST_UNITS for each in found):
        notes.append(
            f"With fewer than {FEWEST_UNITS} independent pairs, no paired test can reach "
            "p = 0.05 or bound a difference."
        )
    return notes


def _by_label(comparison: Comparison) -> dict[str, Entry]:
    """For a table whose title names the game."""
    first, second = comparison.first, comparison.second
    return {
        "A": first.label.removeprefix(f"{first.cell.game}, "),
        "B": second.label.removeprefix(f"{first.cell.game}, "),
        "seat": comparison.seat if len(first.seats) > 1 else "",
        "A's": comparison.means[0],
        "B's": comparison.means[1],
        **_columns(comparison),
    }


def _by_subject(comparison: Comparison) -> dict[str, Entry]:
    """A and B are named by what sets them apart, and what they share has columns."""
    first, second = (
        tally.subjects[comparison.seat] if comparison.seat else joined(tally.subjects.values())
        for tally in (comparison.first, comparison.second)
    )
    apart = {"entrant", *varied([first, second])}
    names = {"A": first.words(apart), "B": second.words(apart)}
    levels = {name: None if name in apart else level for name, level in first.levels.items()}
    shared = Subject("", "" if "seat" in apart else first.seat, levels)
    return {**names, **shared.row({**names, **_columns(comparison)})}


def _columns(comparison: Comparison) -> dict[str, Entry]:
    difference = comparison.difference
    remarks = [None if comparison.paired else "not paired", comparison.limit]
    return {
        "n": difference.estimate.n,
        "A - B": difference.estimate,
        "d": difference.effect_size and round(difference.effect_size, 2),
        "p": round(max(difference.p_value, 0.0001), 4),
        "Holm's p": round(max(comparison.p_holm, 0.0001), 4),
        "needed": comparison.trials_needed,
        "note": ", ".join(filter(None, remarks)),
    }


def pairs_of(tallies: Sequence[CellTally], baseline: str | None) -> Iterator[Pair]:
    """Like cells or, given the id or label of a `baseline`, the others of its game with it."""
    players = _player_seats(tallies)
    if baseline is not None:
        for base in [t for t in tallies if baseline in (t.label, t.cell.id)][:1]:
            for other in (t for t in tallies if t is not base and t.cell.game == base.cell.game):
                own = [players[tally] for tally in (other, base) if tally in players]
                roles = [role for role in _shared(other, base) if all(role in o for o in own)]
                if roles or not own:
                    yield Pair(other, base, roles if own else _changed(other, base))
        return
    families: defaultdict[tuple[str, str | None], defaultdict[str, list[CellTally]]]
    families = defaultdict(lambda: defaultdict(list))
    for tally in tallies:
        cell = tally.cell
        for seat in players.get(tally, ()):
            families[cell.game, seat][_opposition(cell, seat)].append(tally)
        if tally not in players:
            families[cell.game, None][_setting(cell)].append(tally)
    for (_, role), settings in families.items():
        for first, second in _within(list(settings.values())):
            yield Pair(first, second, _changed(first, second) if role is None else [role])


def _setting(cell: Cell) -> str:
    """A key that is equal for the cells of an experiment that meet the same instances."""
    return digest([cell.game, cell.parameters, cell.instances, cell.seed])


def _opposition(cell: Cell, role: str) -> str:
    """A key that is equal for cells in which `role` meets the same parameters and other seats."""
    others = {r: seat.model_dump(mode="json") for r, seat in cell.seats.items() if r != role}
    return digest([_setting(cell), role, others])


def _player_seats(tallies: Sequence[CellTally]) -> dict[CellTally, Sequence[str]]:
    """For cells that set a player against a fixed opponent, the player's seats.

    Any other cell takes part in the seats where it meets what a player met. That is how a
    player who is also the opponent does, as its seatings are all one cell.
    """
    named = {t: t.cell.studied for t in tallies if "player_seat" in t.cell.factors}
    met = {_opposition(tally.cell, role) for tally, roles in named.items() for role in roles}
    seats = {
        tally: named.get(tally) or [r for r in tally.seats if _opposition(tally.cell, r) in met]
        for tally in (tallies if met else ())
    }
    return {tally: roles for tally, roles in seats.items() if roles}


def _within(groups: Sequence[list[CellTally]]) -> Iterator[tuple[CellTally, CellTally]]:
    # A cell alone in its setting is set against the first cell of all.
    loners = [group[0] for group in groups[1:] if len(group) == 1 or len(groups[0]) == 1]
    for group in [*groups, [groups[0][0], *loners]]:
        if len(group) <= MAX_CELLS_ALL_PAIRED:
            yield from combinations(group, 2)
        else:
            yield from ((other, group[0]) for other in group[1:])


def _shared(first: CellTally, second: CellTally) -> list[str]:
    return [role for role in first.seats if role in second.seats]


def _changed(first: CellTally, second: CellTally) -> list[str]:
    """The seats that differ, or all if none does."""
    roles = _shared(first, second)
    return [role for role in roles if first.cell.seats[role] != second.cell.seats[role]] or roles

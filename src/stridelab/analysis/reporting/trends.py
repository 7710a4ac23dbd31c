"""Scores against a numeric factor, with a line for each player."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from stridelab.analysis.measures.factors import Subject, in_step, level_words, subjects
from stridelab.analysis.measures.tallies import CellTally
from stridelab.analysis.reporting.charts import AXES, MAX_ROLES, charted_scores, score_range
from stridelab.core.exhibits import Chart, Series

MAX_LINES = 12
LOG_SPAN = 30
"""Levels that span this ratio get a logarithmic axis."""


def trend_charts(game: str, tallies: Sequence[CellTally]) -> list[Chart]:
    """One for each numeric factor, seat under study and score."""
    by_role = defaultdict(list)
    for subject in subjects(tallies):
        by_role[subject.role].append(subject)
    if len(by_role) > MAX_ROLES:
        return []
    several_seats = any(len(tally.seats) > 1 for tally in tallies)
    return [
        chart
        for role, own in by_role.items()
        for factors in _axes(own)
        for name in charted_scores(tallies)
        if (chart := _chart(f"{game}, as {role}" if several_seats else game, own, factors, name))
    ]


def _axes(studied: Sequence[Subject]) -> Iterator[list[str]]:
    """Each numeric factor, followed by those that change only in step with it."""
    names = list(dict.fromkeys(name for subject in studied for name in subject.levels))
    levels = {name: [repr(subject.levels.get(name)) for subject in studied] for name in names}
    taken: set[str] = set()
    for name in names:
        if name not in taken and any(_number(subject, name) is not None for subject in studied):
            tied = [n for n in names if n != name and in_step(levels[name], levels[n])]
            taken.update(tied)
            yield [name, *tied]


def _number(subject: Subject, factor: str) -> float | None:
    level = subject.levels.get(factor)
    return level if isinstance(level, int | float) and not isinstance(level, bool) else None


def _chart(
    place: str, studied: Sequence[Subject], factors: Sequence[str], name: str
) -> Chart | None:
    factor, *tied = factors
    lines: defaultdict[str, dict[float, Subject]] = defaultdict(dict)
    for subject in studied:
        if (x := _number(subject, factor)) is not None:
            others = level_words(subject.levels, without=factors)
            lines[", ".join([subject.player, *others])][x] = subject
    if len(lines) > MAX_LINES:
        return None
    series = [
        Series.of(label, {x: points[x].estimate(name) for x in sorted(points)})
        for label, points in lines.items()
    ]
    if not any(len(one.x) > 1 for one in series) or not any(any(one.y) for one in series):
        return None
    levels = {x for points in lines.values() for x in points}
    log_x = 0 < LOG_SPAN * min(levels) <= max(levels)
    notes = [f"The line is {series[0].label}."] if len(series) == 1 else []
    notes.append("Bands are 95% intervals.")
    if tied:
        notes.append(f"Varied together with {factor}: {', '.join(tied)}.")
    if left_out := sum(_number(subject, factor) is None for subject in studied):
        notes.append(f"Cells left out, with no number for {factor}: {left_out}.")
    return Chart(
        title=f"{AXES[name]} against {factor} in {place}",
        caption=" ".join(notes),
        x_label=f"{factor} (log scale)" if log_x else factor,
        y_label=AXES[name],
        series=tuple(one for one in series if one.x),
        y_range=score_range(name),
        log_x=log_x,
    )

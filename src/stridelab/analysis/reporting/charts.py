"""The figures that suit any game: scores, trends, cost, learning and causes of regret."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from stridelab import stats
from stridelab.analysis.measures.causes import CAUSES, RegretByCause
from stridelab.analysis.measures.pooling import (
    MEASURES,
    Pool,
    by_entrant,
    estimate,
    having,
    main_measure,
    pooled,
    worth_showing_apart,
)
from stridelab.analysis.measures.tallies import CellTally, SeatTally
from stridelab.figures.data import Chart, Estimate, Reference, Series, Table
from stridelab.figures.subjects import (
    Subject,
    subject_labels,
    subject_series,
    subject_table,
    varied,
)

MAX_ROWS = 40
"""Past this many a figure cannot be read, and the tables have to do."""
MAX_LINES = 12
MAX_REFERENCES = 4
MAX_POSITIONS = 50
LOG_SPAN = 30
"""Levels that span this ratio get a logarithmic axis."""

Accounts = Mapping[CellTally, RegretByCause]
"""Each cell's regret by cause."""


def axis_of(name: str) -> dict[str, Any]:
    """The y axis of a chart of this measure."""
    if name == "score":
        return {"y_label": "Score (0 is random, 1 is optimal)", "y_range": (0, 1)}
    return {"y_label": MEASURES[name].capitalize(), "y_range": (0, int(name == "optimal_rate"))}


def dot_chart(title: str, pools: Mapping[Subject, Pool], name: str) -> Chart:
    """A row for each entrant or, if they met several settings, for each setting."""
    entrants = {subject.entrant for subject in pools}
    apart = varied(pools) - {"entrant"} if len(pools) > len(entrants) else {"entrant"}
    dots: dict[str, dict[str, Estimate | None]] = defaultdict(dict)
    for subject, pool in list(pools.items())[:MAX_ROWS]:
        dots[subject.entrant][subject.words(apart) or subject.entrant] = estimate(pool, name)
    left_out = f" These are the first {MAX_ROWS} of {len(pools)}." * (len(pools) > MAX_ROWS)
    return Chart(
        title=title,
        caption=f"Lines are 95% intervals.{left_out}",
        x_label="",
        series=tuple(Series.of(e, own, "points", entrant=e) for e, own in dots.items()),
        **axis_of(name),
    )


def trend_charts(game: str, seats: Pool) -> list[Chart]:
    """The main measure against each numeric factor, with a line for each subject."""
    name = main_measure(seats)
    pools = worth_showing_apart(having(seats, name))
    charts = (_trend(game, pools, factors, name) for factors in _axes(list(pools)))
    return [chart for chart in charts if chart]


def _axes(subjects: Sequence[Subject]) -> Iterator[list[str]]:
    """Each numeric factor, followed by those that change only in step with it."""
    levels = {n: [s.levels.get(n) for s in subjects] for one in subjects[:1] for n in one.levels}
    taken: set[str] = set()
    for name, own in levels.items():
        if name not in taken and any(isinstance(level, int | float) for level in own):
            tied = [n for n in levels if n != name and _in_step(own, levels[n])]
            taken.update(tied)
            yield [name, *tied]


def _in_step(one: Sequence[object], other: Sequence[object]) -> bool:
    return len(set(one)) == len(set(other)) == len(set(zip(one, other, strict=True)))


def _trend(
    game: str, pools: Mapping[Subject, Pool], factors: Sequence[str], name: str
) -> Chart | None:
    factor, *tied = factors
    lines: dict[Subject, dict[float, Pool]] = defaultdict(dict)
    for subject, pool in pools.items():
        if isinstance(x := subject.levels[factor], int | float):
            lines[subject.without(*factors)][x] = pool
    if len(lines) > MAX_LINES or max(map(len, lines.values())) < 2:
        return None
    levels = {x for points in lines.values() for x in points}
    log_x = 0 < LOG_SPAN * min(levels) <= max(levels)
    notes = ["Bands are 95% intervals."]
    if tied:
        notes.append(f"Varied together with {factor}: {', '.join(tied)}.")
    if left_out := len(pools) - sum(map(len, lines.values())):
        notes.append(f"Left out, with no number for {factor}: {left_out}.")
    return Chart(
        title=f"{MEASURES[name].capitalize()} against {factor} in {game}",
        caption=" ".join(notes),
        x_label=f"{factor} (log scale)" if log_x else factor,
        series=subject_series(
            {s: {x: estimate(own[x], name) for x in sorted(own)} for s, own in lines.items()}
        ),
        log_x=log_x,
        **axis_of(name),
    )


def cost_charts(game: str, seats: Pool) -> list[Chart]:
    """In dollars where every model has a price, and otherwise in tokens."""
    name = main_measure(seats)
    usages = [seat.usage for seat in seats if seat.usage.requests]
    # An entrant with no model is one line, so the others are pooled over what it is pooled over.
    without_model = [seat.subject for seat in seats if not seat.usage.requests]
    settings = varied(without_model) - {"entrant"}
    pools = pooled(having(seats, name), "seat", "opponent", "seed", *settings)
    in_dollars = all(usage.cost for usage in usages)
    points, free = {}, list[SeatTally]()
    for subject, pool in pools.items():
        own = [seat.usage for seat in pool]
        if spent := sum((usage.cost if in_dollars else usage.tokens) or 0 for usage in own):
            decisions = sum(seat.decisions.total() for seat in pool)
            points[subject] = {spent / max(decisions, 1): estimate(pool, name)}
        elif not any(usage.requests for usage in own):
            free += pool
    if not points or len(pools) < 2:
        return []
    references = model_free_lines({e: estimate(pool, name) for e, pool in by_entrant(free).items()})
    return [
        Chart(
            title=f"Cost against {MEASURES[name]} in {game}",
            caption="Over each entrant's own seats. Lines are 95% intervals.",
            x_label=f"{'US dollars' if in_dollars else 'Tokens'} a decision (log scale)",
            series=subject_series(points, "points"),
            references=references if len(references) <= MAX_REFERENCES else (),
            log_x=True,
            **axis_of(name),
        )
    ]


def model_free_lines(results: Mapping[str, Estimate | None]) -> tuple[Reference, ...]:
    """For a chart of cost: a line across it for each of these entrants, which cost nothing."""
    return tuple(
        Reference(label=f"{entrant} (no model)", value=found.value, entrant=entrant)
        for entrant, found in results.items()
        if found
    )


def learning_charts(game: str, seats: Pool) -> list[Chart]:
    """Regret, or else payoff, by a trial's place in its series."""
    learning = [s for s in seats if s.tally.cell.series_length > 1 and s.tally.trials > 1]
    name = "mean_regret" if having(learning, "mean_regret") else "mean_payoff"
    pools = list(worth_showing_apart(learning).items())[:MAX_ROWS]
    series = subject_series({subject: _by_position(pool, name) for subject, pool in pools})
    if not any(len(one.x) > 1 for one in series):
        return []
    return [
        Chart(
            title=f"Learning curve in {game}",
            caption="Bands are 95% intervals over series; a lone series has none.",
            x_label="Trial within its series",
            y_label="Mean regret of a decision" if name == "mean_regret" else "Mean payoff",
            series=series,
        )
    ]


def _by_position(pool: Pool, name: str) -> dict[float, Estimate | None]:
    """Estimates by place in the series. Long series are binned, each bin shown at its middle."""
    parts = [s.scores.by_trial(name).padded(len(s.tally.series)) for s in pool]
    sample = stats.Sample(
        np.hstack([p.totals for p in parts]), np.hstack([p.counts for p in parts])
    )
    series = np.hstack([seat.tally.series for seat in pool])
    positions = np.hstack(
        [np.arange(len(s.tally.series)) % s.tally.cell.series_length for s in pool]
    )
    stretches = positions // math.ceil((positions.max() + 1) / MAX_POSITIONS)
    points = {}
    for stretch in np.unique(stretches):
        chosen = stretches == stretch
        points[1 + float(np.unique(positions[chosen]).mean())] = stats.mean(
            sample.take(chosen).merged(series[chosen]),
            floor=0 if name == "mean_regret" else -math.inf,
        )
    return points


def cause_table(seats: Pool, accounts: Accounts) -> Table:
    rows = []
    for seat in seats:
        account, is_scored = accounts[seat.tally], "mean_regret" in seat.scores.names
        regrets = {key: account.regret.get((seat.role, key), 0.0) for key in CAUSES}
        total = sum(regrets.values())
        for key, cause in CAUSES.items():
            if count := account.losses[seat.role, key]:
                regret, share = regrets[key], regrets[key] / total if total else None
                figures = {"regret": regret if is_scored else None, "share": share}
                rows.append((seat.subject, {"cause": cause.title, "decisions": count, **figures}))
    caption = "Every loss has one cause, so a seat's rows add up to its total regret."
    return subject_table("Regret by cause", rows, caption)


def cause_charts(game: str, seats: Pool, accounts: Accounts) -> list[Chart]:
    """None unless there are two causes to tell apart."""

    def per_trial(pool: Pool, key: str) -> float:
        total = sum(accounts[seat.tally].regret.get((seat.role, key), 0.0) for seat in pool)
        return total / sum(seat.tally.trials for seat in pool)

    pools = worth_showing_apart(seats)
    series = [
        Series(
            label=cause.title,
            x=tuple(subject_labels(pools).values()),
            y=tuple(per_trial(pool, key) for pool in pools.values()),
            mark="bars",
        )
        for key, cause in CAUSES.items()
    ]
    if len(pools) > MAX_ROWS or sum(any(one.y) for one in series) < 2:
        return []
    return [
        Chart(
            title=f"Regret by cause in {game}",
            x_label="",
            y_label="Regret of a trial",
            series=tuple(series),
            stacked=True,
        )
    ]

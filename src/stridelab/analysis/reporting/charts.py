"""The figures that suit any game: scores, cost against accuracy, learning and causes."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np

from stridelab import stats
from stridelab.analysis.measures.causes import CAUSES, RegretByCause
from stridelab.analysis.measures.factors import Subject, level_words, player_seats, subjects
from stridelab.analysis.measures.summary import seat_name
from stridelab.analysis.measures.tallies import CellTally
from stridelab.core.exhibits import Chart, Entry, Estimate, Reference, Series, Table
from stridelab.core.labels import seat_labels

MAX_ROWS = 40
"""Past this many cells or seats a figure cannot be read, and the tables have to do."""
MAX_ROLES = 6
MAX_COLOURS = 7
MAX_REFERENCES = 4
MAX_POSITIONS = 50
AXES = {
    "optimal_rate": "Share of decisions optimal",
    "mean_regret": "Mean regret of a decision",
    "mean_payoff": "Mean payoff",
}


def charted_scores(tallies: Sequence[CellTally]) -> tuple[str, ...]:
    """The optimal rate and the regret or, where nothing is scored, the payoff."""
    return ("optimal_rate", "mean_regret") if _has(tallies, "mean_regret") else ("mean_payoff",)


def score_range(name: str) -> tuple[float, float]:
    return (0, 1) if name == "optimal_rate" else (0, 0)


def score_charts(game: str, tallies: Sequence[CellTally]) -> list[Chart]:
    roles = {role for tally in tallies for role in tally.seats}
    if len(roles) > MAX_ROLES or len(tallies) > MAX_ROWS:
        return []
    charts, dots = [], _dots(tallies)
    for name in charted_scores(tallies):
        series = [
            Series.of(colour, {row: dot.estimate(name) for row, dot in rows.items()}, "points")
            for colour, rows in dots.items()
        ]
        if any(any(one.y) for one in series) and sum(len(one.x) for one in series) > 1:
            charts.append(
                Chart(
                    title=f"{AXES[name]} in {game}",
                    caption="Lines are 95% intervals.",
                    x_label="",
                    y_label=AXES[name],
                    series=tuple(one for one in series if one.x),
                    y_range=score_range(name),
                )
            )
    return charts


def cost_charts(game: str, tallies: Sequence[CellTally]) -> list[Chart]:
    """In dollars where every model has a price, and otherwise in tokens."""
    usages = [s.usage for tally in tallies for s in tally.seats.values() if s.usage.requests]
    in_dollars = all(usage.cost for usage in usages)
    series, references = [], []
    for tally in tallies:
        asking = [role for role, seat in tally.seats.items() if seat.usage.requests]
        accuracy = stats.rate(
            _pooled(tally, asking or tally.seats, "optimal_rate").merged(tally.series)
        )
        if accuracy is None:
            continue
        seats = [tally.seats[role] for role in asking]
        spent = sum((s.usage.cost if in_dollars else s.usage.tokens) or 0 for s in seats)
        if spent and (decisions := sum(seat.decisions.total() for seat in seats)):
            series.append(Series.of(tally.label_in_game, {spent / decisions: accuracy}, "points"))
        elif not asking:
            references.append(
                Reference(label=f"{tally.label_in_game} (no model)", value=accuracy.value)
            )
    if not series or len(tallies) < 2:
        return []
    return [
        Chart(
            title=f"Cost against accuracy in {game}",
            caption="Over the seats that asked a model. Lines are 95% intervals.",
            x_label=f"{'US dollars' if in_dollars else 'Tokens'} a decision (log scale)",
            y_label=AXES["optimal_rate"],
            series=tuple(series),
            references=tuple(references) if len(references) <= MAX_REFERENCES else (),
            y_range=(0, 1),
            log_x=True,
        )
    ]


def learning_charts(game: str, tallies: Sequence[CellTally]) -> list[Chart]:
    """A score by a trial's place in its series, for cells whose series hold several trials."""
    learning = [tally for tally in tallies if tally.cell.series_length > 1 and tally.trials > 1]
    name = "mean_regret" if _has(learning, "mean_regret") else "mean_payoff"
    series = []
    for tally in learning[:MAX_ROWS]:
        roles = defaultdict(list)
        for role, player in zip(
            tally.seats, seat_labels([*tally.cell.seats.values()]), strict=True
        ):
            roles[player].append(role)
        for player, own in (roles if len(roles) <= MAX_ROLES else {"": [*tally.seats]}).items():
            label = (
                f"{tally.label_in_game}: {player}"
                if 1 < len(roles) <= MAX_ROLES
                else tally.label_in_game
            )
            series.append(Series.of(label, _by_position(tally, own, name)))
    if not any(len(one.x) > 1 for one in series):
        return []
    return [
        Chart(
            title=f"Learning curve in {game}",
            caption="Bands are 95% intervals over series; a lone series has none.",
            x_label="Trial within its series",
            y_label=AXES[name],
            series=tuple(one for one in series if one.x),
        )
    ]


def cause_table(accounts: Iterable[tuple[CellTally, RegretByCause]]) -> Table:
    rows: list[dict[str, Entry]] = []
    for tally, account in accounts:
        for role in tally.seats:
            scored = "mean_regret" in tally.seats[role].scores.names
            total = sum(account.regret.get((role, key), 0.0) for key in CAUSES)
            rows += [
                {
                    **seat_name(tally, role),
                    "cause": cause.title,
                    "decisions": account.losses[role, key],
                    "regret": account.regret[role, key] if scored else None,
                    "share": account.regret[role, key] / total if total else None,
                }
                for key, cause in CAUSES.items()
                if account.losses[role, key]
            ]
    caption = "Every loss has one cause, so a seat's rows add up to its total regret."
    return Table.of("Regret by cause", rows, caption)


def cause_charts(game: str, accounts: Sequence[tuple[CellTally, RegretByCause]]) -> list[Chart]:
    def per_trial(tally: CellTally, account: RegretByCause, key: str) -> float:
        return sum(account.regret.get((role, key), 0.0) for role in tally.seats) / tally.trials

    series = [
        Series(
            label=cause.title,
            x=tuple(tally.label_in_game for tally, _ in accounts),
            y=tuple(per_trial(tally, account, key) for tally, account in accounts),
            mark="bars",
        )
        for key, cause in CAUSES.items()
    ]
    if len(accounts) > MAX_ROWS or sum(map(bool, chain(*(one.y for one in series)))) < 2:
        return []
    return [
        Chart(
            title=f"Regret by cause in {game}",
            x_label="",
            y_label="Regret of a trial, all seats together",
            series=tuple(series),
            stacked=True,
        )
    ]


def _dots(tallies: Sequence[CellTally]) -> dict[str, dict[str, Subject]]:
    """Group a dot chart by colour and row: by player and setting, or else by seat and cell."""
    dots: defaultdict[str, dict[str, Subject]] = defaultdict(dict)
    studied, players = subjects(tallies), player_seats(tallies)
    alone = all(len(tally.seats) == 1 for tally in tallies)
    if players or (alone and all(subject.levels for subject in studied)):
        for subject in studied:
            row = [*([] if alone else [f"as {subject.role}"]), *level_words(subject.levels)]
            dots[subject.player][", ".join(row)] = subject
        if 1 < len(dots) <= MAX_COLOURS:
            return dots
        dots.clear()
    for tally in tallies:
        for role in players.get(tally, tally.seats):
            dots[role][tally.label_in_game] = Subject(tally, role, tally.label_in_game, {})
    return dots


def _has(tallies: Iterable[CellTally], name: str) -> bool:
    return any(name in seat.scores.names for tally in tallies for seat in tally.seats.values())


def _pooled(tally: CellTally, roles: Iterable[str], name: str) -> stats.Sample:
    """By trial, several seats' observations as one."""
    length = len(tally.series)
    parts = [tally.seats[role].scores.by_trial(name).padded(length) for role in roles]
    return stats.Sample(np.sum([p.totals for p in parts], 0), np.sum([p.counts for p in parts], 0))


def _by_position(tally: CellTally, roles: Sequence[str], name: str) -> dict[float, Estimate | None]:
    """Estimates by place in the series. Long series are binned, each bin shown at its middle."""
    sample, series = _pooled(tally, roles, name), tally.series
    positions = np.arange(len(series)) % tally.cell.series_length
    stretches = positions // math.ceil((positions.max() + 1) / MAX_POSITIONS)
    points = {}
    for stretch in np.unique(stretches):
        chosen = stretches == stretch
        estimate = stats.mean(
            sample.take(chosen).merged(series[chosen]),
            floor=0 if name == "mean_regret" else -math.inf,
        )
        points[1 + float(np.unique(positions[chosen]).mean())] = estimate
    return points

"""Scores by the levels of some factors, pooled over all else that an experiment varied."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from stridelab.analysis.measures.pooling import Seats, difference, pooled
from stridelab.analysis.measures.summary import MAIN_SCORES, flat_columns, heading
from stridelab.analysis.measures.tallies import CellTally
from stridelab.errors import InputError, unknown_name
from stridelab.figures.data import Entry, Table
from stridelab.figures.subjects import Level, varied
from stridelab.text.display import format_action


def marginal_rows(tallies: Sequence[CellTally], by: Sequence[str]) -> Iterator[dict[str, Any]]:
    """A row for each combination of levels of the factors `by`, over the seats under study."""
    for levels, seats in _grouped(tallies, by).items():
        cells = {tally for tally, _ in seats}
        yield {
            **dict(zip(by, levels, strict=True)),
            "cells": len(cells),
            "trials": sum(tally.trials for tally in cells),
            **flat_columns({name: pooled(seats, name) for name in MAIN_SCORES}),
        }


def crossed_factors(tallies: Sequence[CellTally]) -> list[str]:
    """The factors that have a level with several cells, if the experiment crossed any."""
    subjects = [subject for tally in tallies for subject in tally.subjects.values()]
    differing = varied(subjects)
    if len(differing - {"seat"}) < 2:
        return []
    return [
        name
        for name in subjects[0].traits
        if name in differing
        and any(len(dict(seats)) > 1 for seats in _grouped(tallies, [name]).values())
    ]


def marginal_table(tallies: Sequence[CellTally]) -> Table:
    """Each crossed factor's levels, with their differences from its first."""
    scored = any("score" in seat.scores.names for t in tallies for seat in t.seats.values())
    metric = "score" if scored else "mean_payoff"
    rows: list[dict[str, Entry]] = []
    for name in crossed_factors(tallies):
        groups = {k: seats for (k,), seats in _grouped(tallies, [name]).items() if k is not None}
        first = next(iter(groups.values()))
        for level, seats in groups.items():
            effect = None if seats is first else difference(seats, first, metric)
            rows.append(
                {
                    "factor": name,
                    "level": format_action(level),
                    "cells": len(dict(seats)),
                    heading(metric): pooled(seats, metric),
                    "less the first level": effect.estimate if effect else None,
                    "p": round(max(effect.p_value, 0.0001), 4) if effect else None,
                }
            )
    caption = (
        "Each level pools its cells, so levels compare fairly only where the factors are fully "
        "crossed. Trials of one seed and number are one unit. p is not corrected for other tests."
    )
    return Table.of("By factor", rows, caption)


def _grouped(tallies: Sequence[CellTally], by: Sequence[str]) -> dict[tuple[Level, ...], Seats]:
    levels = {(tally, role): _levels(tally, role) for tally in tallies for role in tally.subjects}
    known = dict.fromkeys(name for own in levels.values() for name in own)
    for name in by:
        if name not in known:
            raise InputError(unknown_name("factor", name, known))
    groups = defaultdict(list)
    for seat, own in levels.items():
        groups[tuple(own.get(name) for name in by)].append(seat)
    return dict(groups)


def _levels(tally: CellTally, role: str) -> dict[str, Level]:
    cell, seat = tally.cell, tally.cell.seats[role]
    named = {
        name: level if isinstance(level, str | int | float) else format_action(level)
        for name, level in cell.factors.items()
    }
    who = {"game": cell.game, "agent": seat.agent, "model": seat.model, "seed": tally.seed}
    return {**who, **named, **tally.subjects[role].traits, "seat": role}

"""The figures of each seat of each cell, as JSON data, as flat rows and as tables."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from statistics import fmean
from typing import Any, TypeAlias

from stridelab.analysis.measures.pooling import (
    Pool,
    by_entrant,
    difference,
    estimate,
    having,
    studied_in,
)
from stridelab.analysis.measures.tallies import CellTally, Metrics, SeatTally
from stridelab.core.records import BASIS_NOTES, EARLIER_BASES, NO_SCALE
from stridelab.errors import InputError, unknown_name
from stridelab.figures.data import Entry, Estimate, Table
from stridelab.figures.subjects import Level, grouped, joined, subject_table, varied
from stridelab.text.display import format_action

Rows: TypeAlias = Sequence[tuple[CellTally | SeatTally, dict[str, Entry]]]
"""Figures by heading, each row of a cell's whole trials or of one seat."""
Layout: TypeAlias = Callable[[str, Rows, str], Table]
"""Makes a table of a title, rows and a caption, with columns that say whose each row is."""

HEADINGS = {
    "score": "score",
    "optimal_rate": "optimal",
    "mean_regret": "regret",
    "mean_payoff": "payoff",
    "failure_rate": "failed",
    "optimal_trial_rate": "wholly optimal trials",
    "paper_optimal_rate": "optimal, paper's rule",
    "copied_rate": "Thoughts copied",
    "shortened_rate": "history cut",
    "mean_payoff_without_defaults": "payoff without defaults",
}
MAIN_SCORES = ("score", "optimal_rate", "mean_regret", "mean_payoff", "failure_rate")
DECISION_SCORES = ("optimal_rate", "paper_optimal_rate", "mean_regret", "failure_rate")

OUTCOMES = "Outcomes of"
SCALE = "A score of 1 is the best play, and 0 is random play."
_NO_MOVE = "A seat that never had a move to make has no score."
_MIXED = (
    "A predictable player can score 1 against a mixed equilibrium. Exploitability is the payoff "
    "that it would lose to rivals who knew its habits; few trials overstate it."
)
_HINDSIGHT = "Optimal play here knows more than the seat, so even the reference may score below 1."
SHORTENED = (
    "Some prompts did not fit the model's window, so the oldest history was left out of them, and "
    "the player was told. `shortened_rate` has their share."
)


def heading(name: str) -> str:
    return HEADINGS.get(name, name.replace("_", " "))


def cell_json(tally: CellTally) -> dict[str, Any]:
    cell = tally.cell
    return {
        "id": cell.id,
        "label": tally.label,
        "game": cell.game,
        "parameters": cell.parameters,
        "factors": cell.factors,
        "trials": tally.trials,
        "observations": tally.units,
        "planned_trials": cell.trials,
        "measures": _figures(tally.measures),
        "seats": [_seat_json(seat) for seat in tally.seats.values()],
    }


def summary_rows(tallies: Iterable[CellTally]) -> Iterator[dict[str, Any]]:
    """A row for each seat of each cell, with each interval in a `_low` and a `_high` column.

    A measure named like another column becomes `measure_NAME`.
    """
    for tally in tallies:
        cell = tally.cell
        shared = tally.measures.estimates()
        for seat in tally.seats.values():
            row = {
                "cell": cell.id,
                "label": tally.label,
                "game": cell.game,
                "trials": tally.trials,
                "observations": tally.units,
                **_who(seat),
                **flat_columns(seat.scores.estimates(HEADINGS)),
                **_about_score(seat),
                **asdict(seat.usage),
            }
            measures = shared | seat.measures.estimates()
            row |= flat_columns({f"measure_{n}" if n in row else n: e for n, e in measures.items()})
            yield with_factors(row, cell.factors)


def with_factors(row: dict[str, Any], factors: Mapping[str, Any]) -> dict[str, Any]:
    """`row` and a column for each factor. One named like a column becomes `factor_NAME`."""
    if not factors:
        return row
    named = {f"factor_{name}" if name in row else name: value for name, value in factors.items()}
    return {**row, **named}


def marginal_rows(tallies: Sequence[CellTally], by: Sequence[str]) -> Iterator[dict[str, Any]]:
    """A row for each combination of levels of the factors `by`, over the seats under study."""
    for levels, seats in _by_levels(tallies, by).items():
        yield {
            **dict(zip(by, levels, strict=True)),
            "cells": len(_cells(seats)),
            "trials": sum(tally.trials for tally in _cells(seats)),
            **flat_columns({name: estimate(seats, name) for name in MAIN_SCORES}),
        }


def crossed_factors(tallies: Sequence[CellTally]) -> list[str]:
    """The factors that have a level with several cells, if the experiment crossed any."""
    subjects = [seat.subject for seat in studied_in(tallies)]
    differing = varied(subjects)
    if len(differing - {"seat"}) < 2:
        return []
    return [
        name
        for name in subjects[0].traits
        if name in differing
        and any(len(_cells(seats)) > 1 for seats in _by_levels(tallies, [name]).values())
    ]


def marginal_table(tallies: Sequence[CellTally]) -> Table:
    """Each crossed factor's levels, with their differences from its first."""
    metric = "score" if having(_seats(tallies), "score") else "mean_payoff"
    rows: list[dict[str, Entry]] = []
    for name in crossed_factors(tallies):
        groups = {k: seats for (k,), seats in _by_levels(tallies, [name]).items() if k is not None}
        first = next(iter(groups.values()))
        for level, seats in groups.items():
            effect = None if seats is first else difference(seats, first, metric)
            rows.append(
                {
                    "factor": name,
                    "level": format_action(level),
                    "cells": len(_cells(seats)),
                    heading(metric): estimate(seats, metric),
                    "less the first level": effect.estimate if effect else None,
                    "p": round(max(effect.p_value, 0.0001), 4) if effect else None,
                }
            )
    caption = (
        "Each level pools its cells, so levels compare fairly only where the factors are fully "
        "crossed. Trials of one seed and number are one unit. p is not corrected for other tests."
    )
    return Table.of("By factor", rows, caption)


def by_cell(title: str, rows: Rows, caption: str) -> Table:
    """The `Layout` with every seat, and the cell's label."""

    def whose(owner: CellTally | SeatTally) -> dict[str, Entry]:
        if isinstance(owner, CellTally):
            return {"cell": owner.label}
        names, role = owner.tally.cell.entrants, owner.role
        seat = f"{role} ({names[role]})" if len(set(names.values())) > 1 else role
        return {"cell": owner.tally.label, "seat": seat if len(names) > 1 else ""}

    return Table.of(title, (whose(owner) | figures for owner, figures in rows), caption)


def by_subject(title: str, rows: Rows, caption: str) -> Table:
    """The `Layout` with the seats under study, entrant by entrant, and a column for each trait."""
    kept = [
        (joined(owner.subjects.values()) if isinstance(owner, CellTally) else owner.subject, row)
        for owner, row in rows
        if isinstance(owner, CellTally) or owner.role in owner.tally.subjects
    ]
    if not any(isinstance(rate := row.get("failed"), Estimate) and rate.value for _, row in kept):
        kept = [(subject, {**row, "failed": None}) for subject, row in kept]
    entrants = list(dict.fromkeys(subject.entrant for subject, _ in kept))
    kept.sort(key=lambda row: entrants.index(row[0].entrant))
    return subject_table(title, kept, caption)


def summary_tables(tallies: Sequence[CellTally], layout: Layout) -> list[Table]:
    """Scores first. A table or a column with nothing to add is left out."""
    played = [tally for tally in tallies if tally.trials]
    seats = _seats(played)
    tables = [_reliability(seats, layout), _kinds(seats, layout)]
    for game, own in grouped(played, lambda tally: tally.cell.game).items():
        tables.append(layout(f"{OUTCOMES} {game}", _outcomes(own), ""))
        tables.append(layout(f"{OUTCOMES} {game} by seat", _outcomes(_seats(own)), ""))
    tables.append(_usage(seats, layout))
    return [_scores(tallies, layout), *(table for table in tables if table.rows)]


def cell_tables(tallies: Sequence[CellTally]) -> list[Table]:
    """The summary with a row for every seat, and after the scores those by factor, if any."""
    scores, *details = summary_tables(_best_first(tallies), by_cell)
    by_factor = marginal_table(tallies)
    return [scores, by_factor, *details] if by_factor.rows else [scores, *details]


def _best_first(tallies: Sequence[CellTally]) -> Sequence[CellTally]:
    """The cells by their entrants' mean score, if nothing else but the seat sets them apart."""
    seats = studied_in(tallies)
    found = {seat: seat.scores.estimate("score") for seat in seats}
    scores = {seat: score.value for seat, score in found.items() if score}
    if len(scores) < len(seats) or varied(seat.subject for seat in seats) - {"entrant", "seat"}:
        return tallies
    means = {name: fmean(map(scores.__getitem__, own)) for name, own in by_entrant(seats).items()}
    return sorted(tallies, key=lambda t: -max(means[s.entrant] for s in t.subjects.values()))


def score_notes(seats: Sequence[SeatTally]) -> list[str]:
    """What a reader of these seats' scores must know."""
    moved = [seat for seat in seats if seat.decisions]
    measured = [seat for seat in moved if seat.losses.own.sample().counts.any()]
    concerned = {
        NO_SCALE: [seat for seat in measured if "score" not in seat.scores.names],
        _NO_MOVE: [s for s in seats if not s.decisions and s.losses.bases.keys() - EARLIER_BASES],
        **{note: [s for s in moved if b in s.losses.bases] for b, note in BASIS_NOTES.items()},
        _MIXED: [seat for seat in measured if seat.losses.mixed],
        _HINDSIGHT: [seat for seat in measured if seat.losses.hindsight],
        SHORTENED: [seat for seat in moved if seat.was_shortened],
    }
    return [_with_role(note, some, seats) for note, some in concerned.items() if some]


def _with_role(note: str, concerned: Sequence[SeatTally], seats: Sequence[SeatTally]) -> str:
    """`note`, and the role that it is about if that is only one of several."""
    role, *others = {seat.role for seat in concerned}
    if others or all(seat.role == role for seat in seats):
        return note
    is_exact = all(s.losses.bases.keys() <= {"best-response", "equilibrium"} for s in concerned)
    cause = ", whose options all paid the same" if note == NO_SCALE and is_exact else ""
    return f"{note} That concerns the seat {role}{cause}."


def _who(seat: SeatTally) -> dict[str, Any]:
    cell, role = seat.tally.cell, seat.role
    return {
        "seat": role,
        "entrant": cell.entrants[role],
        "agent": cell.seats[role].agent,
        "model": cell.seats[role].model,
        "decisions": seat.decisions.total(),
    }


def _seat_json(seat: SeatTally) -> dict[str, Any]:
    return {
        **_who(seat),
        **_figures(seat.scores, HEADINGS),
        **_about_score(seat),
        **asdict(seat.usage),
        "kinds": {
            kind: {"decisions": seat.decisions[kind], **_figures(scores, DECISION_SCORES)}
            for kind, scores in seat.kinds.items()
        },
        "measures": _figures(seat.measures),
    }


def _about_score(seat: SeatTally) -> dict[str, Any]:
    return {
        "score_basis": seat.losses.basis,
        "score_note": " ".join(score_notes([seat])) or None,
        "exploitability": seat.exploitability,
    }


def _figures(metrics: Metrics, names: Iterable[str] | None = None) -> dict[str, Any]:
    figures: dict[str, Any] = {}
    for name, found in metrics.estimates(names).items():
        figures[name] = found.value if found else None
        interval = [found.low, found.high] if found else [None]
        figures[f"{name}_interval"] = None if None in interval else interval
    return figures


def flat_columns(estimates: Mapping[str, Estimate | None]) -> dict[str, float | None]:
    columns: dict[str, float | None] = {}
    for name, found in estimates.items():
        values = (found.value, found.low, found.high) if found else (None, None, None)
        columns[name], columns[f"{name}_low"], columns[f"{name}_high"] = values
    return columns


def _columns(metrics: Metrics, names: Iterable[str] | None = None) -> dict[str, Entry]:
    return {heading(name): value for name, value in metrics.estimates(names).items()}


def _seats(tallies: Iterable[CellTally]) -> list[SeatTally]:
    return [seat for tally in tallies for seat in tally.seats.values()]


def _cells(seats: Pool) -> set[CellTally]:
    return {seat.tally for seat in seats}


def _by_levels(tallies: Sequence[CellTally], by: Sequence[str]) -> Mapping[tuple[Level, ...], Pool]:
    levels = {seat: _levels(seat) for seat in studied_in(tallies)}
    known = dict.fromkeys(name for own in levels.values() for name in own)
    for name in by:
        if name not in known:
            raise InputError(unknown_name("factor", name, known))
    return grouped(list(levels), lambda seat: tuple(map(levels[seat].get, by)))


def _levels(seat: SeatTally) -> dict[str, Level]:
    cell, filled = seat.tally.cell, seat.tally.cell.seats[seat.role]
    named = {
        name: level if isinstance(level, str | int | float) else format_action(level)
        for name, level in cell.factors.items()
    }
    who = {"game": cell.game, "agent": filled.agent, "model": filled.model, "seed": seat.tally.seed}
    return {**who, **named, **seat.subject.traits, "seat": seat.role}


def _scores(tallies: Sequence[CellTally], layout: Layout) -> Table:
    counts = {_progress(tally) for tally in tallies}
    repeats = any(tally.has_repeats for tally in tallies)
    rows = {
        seat: {
            **_columns(seat.scores, MAIN_SCORES),
            "exploitability": seat.exploitability,
            "trials": _progress(seat.tally) if len(counts) > 1 else None,
            "observations": seat.tally.units if repeats else None,
        }
        for seat in _seats(tallies)
    }
    in_series = any(tally.cell.series_length > 1 for tally in tallies)
    caption = (
        f"Brackets hold 95% intervals, with the {'series' if in_series else 'trial'} as the unit."
    )
    if repeats:
        caption += " Those that sent the same prompts at temperature 0 are one observation."
    if any(row["score"] for row in rows.values()):
        caption += f" {SCALE}"
    shown = list(rows) if layout is by_cell else studied_in(tallies)
    caption = " ".join([caption, *score_notes(shown)])
    if any(row["regret"] for row in rows.values()):
        caption += " Regret is the mean for a decision."
    if len(counts) == 1:
        caption = f"Trials{' in each cell' if len(tallies) > 1 else ''}: {counts.pop()}. {caption}"
    return layout("Scores", list(rows.items()), caption)


def _progress(tally: CellTally) -> int | str:
    planned = tally.cell.trials
    return tally.trials if tally.trials == planned else f"{tally.trials} of {planned}"


def _reliability(seats: Sequence[SeatTally], layout: Layout) -> Table:
    # Each stays out while it only repeats the score that it refines.
    refines = {"paper_optimal_rate": "optimal_rate", "mean_payoff_without_defaults": "mean_payoff"}
    found = [(seat, seat.scores.estimates(HEADINGS)) for seat in seats]
    shown = [
        score
        for score in HEADINGS
        if score not in MAIN_SCORES
        and any(own[score] != own.get(refines.get(score, "")) for _, own in found)
        and any(own[score] for _, own in found)
        and (score != "shortened_rate" or any(seat.was_shortened for seat in seats))
    ]
    notes = {
        "copied_rate": "A copied Thought repeats a demonstration's code; where that is enough, a "
        "score shows that the agent is reliable, not that the model reasons.",
        "mean_payoff_without_defaults": "Payoff without defaults leaves out the trials in which "
        "any seat's decision failed.",
    }
    rows: Rows = [(seat, {heading(s): own[s] for s in shown}) for seat, own in found if shown]
    return layout("Reliability", rows, " ".join(notes[s] for s in shown if s in notes))


def _kinds(seats: Sequence[SeatTally], layout: Layout) -> Table:
    names = ("optimal_rate", "mean_regret", "failure_rate")
    rows: Rows = [
        (seat, {"kind": kind, "decisions": seat.decisions[kind], **_columns(scores, names)})
        for seat in seats
        if len(seat.kinds) > 1
        for kind, scores in sorted(seat.kinds.items())
    ]
    return layout("Scores by kind of decision", rows, "")


def _outcomes(owners: Sequence[CellTally | SeatTally]) -> Rows:
    return [(owner, _columns(owner.measures)) for owner in owners if owner.measures.names]


def _usage(seats: Sequence[SeatTally], layout: Layout) -> Table:
    rows = [(seat, seat.usage.columns()) for seat in seats if seat.usage.requests]
    return layout("Model use", rows, "Totals over the finished trials.")

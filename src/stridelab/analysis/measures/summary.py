"""The figures of each seat of each cell, as JSON data, as flat rows and as tables."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from stridelab.analysis.measures.tallies import CellTally, Metrics, SeatTally
from stridelab.figures.data import Entry, Estimate, Table

HEADINGS = {
    "score": "score",
    "optimal_rate": "optimal",
    "mean_regret": "regret",
    "mean_payoff": "payoff",
    "failure_rate": "failed",
    "optimal_trial_rate": "wholly optimal trials",
    "paper_optimal_rate": "optimal, paper's rule",
    "copied_rate": "Thoughts copied",
    "mean_payoff_without_defaults": "payoff without defaults",
}
MAIN_SCORES = ("score", "optimal_rate", "mean_regret", "mean_payoff", "failure_rate")
DECISION_SCORES = ("optimal_rate", "paper_optimal_rate", "mean_regret", "failure_rate")

_SCALE = "A score of 1 is optimal play, and 0 is random play."
_NO_SCALE = "There is no score where random play does as well as optimal play."
_BY_PAYOFF = "Against scripted opponents it goes by payoff, so exploiting them can score above 1."
_MIXED = (
    "A predictable player can score 1 against a mixed equilibrium. Exploitability is the payoff "
    "that it would lose to rivals who knew its habits; few trials overstate it."
)
_HINDSIGHT = "Optimal play here knows more than the seat, so even the reference may score below 1."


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
        "measures": _figures(tally, tally.measures),
        "seats": [_seat_json(tally, role) for role in tally.seats],
    }


def summary_rows(tallies: Iterable[CellTally]) -> Iterator[dict[str, Any]]:
    """A row for each seat of each cell, with each interval in a `_low` and a `_high` column.

    A measure named like another column becomes `measure_NAME`.
    """
    for tally in tallies:
        cell = tally.cell
        shared = _estimates(tally, tally.measures)
        for role, seat in tally.seats.items():
            row = {
                "cell": cell.id,
                "label": tally.label,
                "game": cell.game,
                "trials": tally.trials,
                "observations": tally.units,
                **_who(tally, role),
                **flat_columns(_estimates(tally, seat.scores, HEADINGS)),
                **_about_score(seat),
                **asdict(seat.usage),
            }
            measures = shared | _estimates(tally, seat.measures)
            row |= flat_columns({f"measure_{n}" if n in row else n: e for n, e in measures.items()})
            yield with_factors(row, cell.factors)


def with_factors(row: dict[str, Any], factors: Mapping[str, Any]) -> dict[str, Any]:
    """`row` and a column for each factor. One named like a column becomes `factor_NAME`."""
    if not factors:
        return row
    named = {f"factor_{name}" if name in row else name: value for name, value in factors.items()}
    return {**row, **named}


def summary_tables(tallies: Sequence[CellTally]) -> list[Table]:
    """Scores first. A table or a column with nothing to add is left out."""
    games = dict.fromkeys(tally.cell.game for tally in tallies)
    tables = [_scores(tallies)]
    played = [tally for tally in tallies if tally.trials]
    tables += [_reliability(played), _kinds(played)]
    for game in games:
        tables += _measures(game, [tally for tally in played if tally.cell.game == game])
    tables.append(_usage(played))
    return [table for table in tables if table.rows]


def score_notes(seats: Sequence[SeatTally]) -> list[str]:
    """What a reader of these seats' scores must know."""
    measured = [seat for seat in seats if seat.losses.basis and seat.decisions]
    applies = {
        _NO_SCALE: any("score" not in seat.scores.names for seat in measured),
        _BY_PAYOFF: any(seat.losses.basis == "payoff" for seat in measured),
        _MIXED: any(seat.losses.mixed for seat in measured),
        _HINDSIGHT: any(seat.losses.hindsight for seat in measured),
    }
    return [note for note, holds in applies.items() if holds]


def seat_name(tally: CellTally, role: str) -> dict[str, Entry]:
    """The columns that say whose row it is."""
    agents = {seat.label for seat in tally.cell.seats.values()}
    seat = f"{role} ({tally.cell.seats[role].agent})" if len(agents) > 1 else role
    return {"cell": tally.label, "seat": seat if len(tally.seats) > 1 else ""}


def _who(tally: CellTally, role: str) -> dict[str, Any]:
    filled, decisions = tally.cell.seats[role], tally.seats[role].decisions.total()
    return {"seat": role, "agent": filled.agent, "model": filled.model, "decisions": decisions}


def _seat_json(tally: CellTally, role: str) -> dict[str, Any]:
    seat = tally.seats[role]
    return {
        **_who(tally, role),
        **_figures(tally, seat.scores, HEADINGS),
        **_about_score(seat),
        **asdict(seat.usage),
        "kinds": {
            kind: {"decisions": seat.decisions[kind], **_figures(tally, scores, DECISION_SCORES)}
            for kind, scores in seat.kinds.items()
        },
        "measures": _figures(tally, seat.measures),
    }


def _about_score(seat: SeatTally) -> dict[str, Any]:
    return {
        "score_basis": seat.losses.basis,
        "score_note": " ".join(score_notes([seat])) or None,
        "exploitability": seat.exploitability,
    }


def _estimates(
    tally: CellTally, metrics: Metrics, names: Iterable[str] | None = None
) -> dict[str, Estimate | None]:
    series = tally.series
    return {name: metrics.estimate(name, series) for name in names or metrics.names}


def _figures(
    tally: CellTally, metrics: Metrics, names: Iterable[str] | None = None
) -> dict[str, Any]:
    figures: dict[str, Any] = {}
    for name, estimate in _estimates(tally, metrics, names).items():
        figures[name] = estimate.value if estimate else None
        interval = [estimate.low, estimate.high] if estimate else [None]
        figures[f"{name}_interval"] = None if None in interval else interval
    return figures


def flat_columns(estimates: Mapping[str, Estimate | None]) -> dict[str, float | None]:
    columns: dict[str, float | None] = {}
    for name, estimate in estimates.items():
        values = (estimate.value, estimate.low, estimate.high) if estimate else (None, None, None)
        columns[name], columns[f"{name}_low"], columns[f"{name}_high"] = values
    return columns


def _columns(
    tally: CellTally, metrics: Metrics, names: Iterable[str] | None = None
) -> dict[str, Entry]:
    return {heading(name): value for name, value in _estimates(tally, metrics, names).items()}


def _seats(tallies: Iterable[CellTally]) -> Iterator[tuple[CellTally, dict[str, Entry], SeatTally]]:
    for tally in tallies:
        for role, seat in tally.seats.items():
            yield tally, seat_name(tally, role), seat


def _scores(tallies: Sequence[CellTally]) -> Table:
    counts = {_progress(tally) for tally in tallies}
    repeats = any(tally.has_repeats for tally in tallies)
    rows = [
        {
            **name,
            **_columns(tally, seat.scores, MAIN_SCORES),
            "exploitability": seat.exploitability,
            "trials": _progress(tally) if len(counts) > 1 else None,
            "observations": tally.units if repeats else None,
        }
        for tally, name, seat in _seats(tallies)
    ]
    in_series = any(tally.cell.series_length > 1 for tally in tallies)
    caption = (
        f"Brackets hold 95% intervals, with the {'series' if in_series else 'trial'} as the unit."
    )
    if repeats:
        caption += " Those that sent the same prompts at temperature 0 are one observation."
    if any(row["score"] for row in rows):
        caption += f" {_SCALE}"
    caption = " ".join([caption, *score_notes([seat for _, _, seat in _seats(tallies)])])
    if any(row["regret"] for row in rows):
        caption += " Regret is the mean for a decision."
    if len(counts) == 1:
        caption = f"Trials{' in each cell' if len(tallies) > 1 else ''}: {counts.pop()}. {caption}"
    return Table.of("Scores", rows, caption)


def _progress(tally: CellTally) -> int | str:
    planned = tally.cell.trials
    return tally.trials if tally.trials == planned else f"{tally.trials} of {planned}"


def _reliability(tallies: Sequence[CellTally]) -> Table:
    # Each stays out while it only repeats the score that it refines.
    refines = {"paper_optimal_rate": "optimal_rate", "mean_payoff_without_defaults": "mean_payoff"}
    seats = [
        (name, _estimates(tally, seat.scores, HEADINGS)) for tally, name, seat in _seats(tallies)
    ]
    shown = [
        score
        for score in HEADINGS
        if score not in MAIN_SCORES
        and any(own[score] != own.get(refines.get(score, "")) for _, own in seats)
        and any(own[score] for _, own in seats)
    ]
    notes = {
        "copied_rate": "A copied Thought repeats a demonstration's code; where that is enough, a "
        "score shows that the agent is reliable, not that the model reasons.",
        "mean_payoff_without_defaults": "Payoff without defaults leaves out the trials in which "
        "any seat's decision failed.",
    }
    rows = [{**name, **{heading(s): own[s] for s in shown}} for name, own in seats if shown]
    return Table.of("Reliability", rows, " ".join(notes[s] for s in shown if s in notes))


def _kinds(tallies: Sequence[CellTally]) -> Table:
    rows = [
        {
            **name,
            "kind": kind,
            "decisions": seat.decisions[kind],
            **_columns(tally, scores, ("optimal_rate", "mean_regret", "failure_rate")),
        }
        for tally, name, seat in _seats(tallies)
        if len(seat.kinds) > 1
        for kind, scores in sorted(seat.kinds.items())
    ]
    return Table.of("Scores by kind of decision", rows)


def _measures(game: str, tallies: Sequence[CellTally]) -> list[Table]:
    whole = [{"cell": t.label, **_columns(t, t.measures)} for t in tallies if t.measures.names]
    own = [
        {**name, **_columns(tally, seat.measures)}
        for tally, name, seat in _seats(tallies)
        if seat.measures.names
    ]
    return [Table.of(f"Outcomes of {game}", whole), Table.of(f"Outcomes of {game} by seat", own)]


def _usage(tallies: Sequence[CellTally]) -> Table:
    rows = [
        {
            **name,
            "requests": seat.usage.requests,
            "prompt tokens": seat.usage.prompt_tokens,
            "completion tokens": seat.usage.completion_tokens,
            "cost (USD)": seat.usage.cost,
        }
        for _, name, seat in _seats(tallies)
        if seat.usage.requests
    ]
    return Table.of("Model use", rows, "Totals over the finished trials.")

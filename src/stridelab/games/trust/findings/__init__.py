"""The analyses of Xie et al.'s trust study, as figures. docs/games/trust.md defines each."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from stridelab.core.records import TrialRecord
from stridelab.figures.data import Chart, Entry, Figure, Table
from stridelab.games.trust.findings import amounts, effects, repeated, risk
from stridelab.games.trust.findings.conditions import Conditions, Panel, Response, gather


def exhibits(trials: Iterable[TrialRecord]) -> list[Figure]:
    """Every analysis for which `trials` hold the data."""
    conditions = gather(trials)
    parts = (amounts.figures, risk.figures, effects.figures, repeated.figures, amounts.reasons)
    figures = (figure for part in (_validity, *parts) for figure in part(conditions))
    return list(filter(_has_data, figures))


def _has_data(exhibit: Figure) -> bool:
    if isinstance(exhibit, Chart):
        return any(series.x for series in exhibit.series)
    return bool(exhibit.rows if isinstance(exhibit, Table) else exhibit.quotes)


def _validity(conditions: Conditions) -> Iterator[Figure]:
    """How many answers could be used, and what became of the rest."""
    by_seat: dict[tuple[str, str, str], list[Response]] = defaultdict(list)
    for condition in conditions:
        facts = condition.facts
        for response in condition.responses:
            players = facts.get(response.seat, facts["players"])
            by_seat[players, condition.game, response.seat].append(response)
    yield Table.of(
        "Valid response rate",
        (_row(*names, responses) for names, responses in by_seat.items()),
        "A valid response is one legal amount or choice. The study counts first replies; here a "
        "bad one may be sent back. What stays missing is left out of every figure below, and "
        "never replaced. Brackets are 95% intervals, with the person as the unit.",
    )


def _row(players: str, game: str, seat: str, responses: Sequence[Response]) -> dict[str, Entry]:
    causes = Counter(response.outcome for response in responses if response.outcome != "ok")
    return {
        "players": players,
        "game": game,
        "seat": seat,
        "asked": len(responses),
        "valid at first reply": Panel.of(
            (r.respondent, r.at_first_reply) for r in responses
        ).rate(),
        "valid in the end": Panel.of((r.respondent, r.outcome == "ok") for r in responses).rate(),
        "missing": causes.total(),
        "why": ", ".join(f"{count} {cause}" for cause, count in causes.most_common()),
    }

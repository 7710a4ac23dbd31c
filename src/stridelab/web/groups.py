"""How far each group of a class has come, and how it fared."""

from dataclasses import dataclass

from stridelab.core.records import Trial
from stridelab.web.tables import Table


@dataclass(frozen=True)
class SeatResult:
    payoff: float | None
    score: float | None


@dataclass(frozen=True)
class Group:
    number: int
    decisions: int
    awaited: dict[str, bool]
    """The seats that are to move, each with whether its link has yet to be opened."""
    results: dict[str, SeatResult]
    """By seat, once the group has finished."""
    has_broken_off: bool = False


def groups_of(table: Table) -> list[Group]:
    unopened = {
        (link.trial, link.seat) for link in table.settings.links if link not in table.opened
    }
    groups = []
    for number in table.signals:
        if (match := table.match(number)) is None:
            groups.append(Group(number, 0, {}, {}))
            continue
        decided = [event for event in match.events[:] if event.type == "decided"]
        results = _results(match.trial) if match.trial else {}
        awaited = {seat: (number, seat) in unopened for seat in match.awaited()}
        groups.append(Group(number, len(decided), awaited, results, bool(match.fault)))
    return groups


def _results(trial: Trial) -> dict[str, SeatResult]:
    scores = {seat: losses.score for seat, losses in (trial.losses or {}).items()}
    payoffs = trial.result.payoffs
    return {seat: SeatResult(payoff, scores.get(seat)) for seat, payoff in payoffs.items()}

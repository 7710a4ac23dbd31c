"""How many answers could be used, and what became of the rest."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from stridelab.figures.data import Entry, Figure, Table
from stridelab.games.trust.findings.conditions import Condition, Response
from stridelab.games.trust.findings.panels import panel_of, rate


def exhibits(conditions: Sequence[Condition]) -> Iterator[Figure]:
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
        "valid at first reply": rate(panel_of((r.subject, r.at_first_reply) for r in responses)),
        "valid in the end": rate(panel_of((r.subject, r.outcome == "ok") for r in responses)),
        "missing": causes.total(),
        "why": ", ".join(f"{count} {cause}" for cause, count in causes.most_common()),
    }

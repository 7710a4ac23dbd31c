"""A run as flat rows: of decisions, of trials and of requests."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import groupby
from typing import Any, TypeAlias

from stridelab.analysis.measures.causes import causes_of
from stridelab.analysis.measures.summary import with_factors
from stridelab.analysis.rescoring import with_losses
from stridelab.core.events import Asked
from stridelab.core.records import Cell
from stridelab.models.protocol import Message, Reply
from stridelab.runs.store import Entry, Store

Row: TypeAlias = dict[str, Any]

_WHO = ("seat", "agent", "model")
_SCORE = ("optimal", "paper_optimal", "regret")
DECISION_COLUMNS = (
    *("cell", "game", "trial", "episode", "step", *_WHO, "kind", "source", "action", "outcome"),
    *(*_SCORE, "reply", "decision", "played", "best", "cause", "message", "entrant"),
)
TRIAL_COLUMNS = (
    *("cell", "game", "trial", *_WHO, "payoff", "series", "instance"),
    *("decisions", "failed_decisions", "regret", "loss", "random_loss", "learned", "entrant"),
)
REQUEST_COLUMNS = (
    *("cell", "game", "trial", *_WHO, "decision", "purpose", "messages", "settings", "reply"),
    *("reasoning", "tool_calls", "finish", "served_model", "prompt_tokens", "completion_tokens"),
    *("cost", "cached", "time", "seconds", "entrant"),
)


def decision_rows(store: Store) -> Iterator[Row]:
    for record in store.records():
        for decided, cause in zip(record.trial.decisions, causes_of(record), strict=True):
            values = {
                **vars(decided),
                **vars(decided.score),
                **_place(record.cell, record.trial.number, decided.seat),
                "cause": cause,
            }
            row = {name: values[name] for name in DECISION_COLUMNS}
            yield with_factors(row, record.cell.factors)


def trial_rows(store: Store) -> Iterator[Row]:
    """A row for each seat of each trial, with the game's measures as further columns."""
    for record in store.records():
        trial, result = with_losses(record), record.trial.result
        decisions = trial.decisions
        for role in record.cell.seats:
            own = [decided for decided in decisions if decided.seat == role]
            regrets = [d.score.regret for d in own if d.score.regret is not None]
            losses = (trial.losses or {}).get(role)
            losses = losses if losses and losses.is_measured else None
            values = {
                **_place(record.cell, trial.number, role),
                "payoff": result.payoffs.get(role),
                "series": trial.series,
                "instance": trial.fingerprint,
                "decisions": len(own),
                "failed_decisions": sum(decided.outcome != "ok" for decided in own),
                "regret": sum(regrets) if regrets else None,
                "loss": losses and losses.own,
                "random_loss": losses and losses.random,
                "learned": trial.learned.get(role),
            }
            row = {name: values[name] for name in TRIAL_COLUMNS}
            for name, value in (result.measures | result.seat_measures.get(role, {})).items():
                row[f"measure_{name}" if name in TRIAL_COLUMNS else name] = value
            yield with_factors(row, record.cell.factors)


def request_rows(store: Store) -> Iterator[Row]:
    """Every request that was answered, those of unfinished trials too."""
    for cell in store.experiment.cells:
        asked = (entry for entry in store.entries(cell.id) if entry.query.kind == "model")
        for number, entries in groupby(asked, key=lambda entry: entry.trial):
            by_key = {entry.query.key: entry for entry in entries}
            trial = store.trial(cell.id, number)
            # The events' order, unlike the journal's, does not depend on who answered first.
            for event in trial.events if trial else ():
                if isinstance(event, Asked) and event.key in by_key:
                    yield _request_row(cell, by_key.pop(event.key), event)
            yield from (_request_row(cell, entry, None) for entry in by_key.values())


def chat(messages: Iterable[Message]) -> list[Row]:
    """Messages in the form that chat APIs and trainers share."""
    return [
        {
            "role": message.role,
            "content": message.text,
            **message.model_dump(
                mode="json", include={"tool_calls", "tool_call_id"}, exclude_defaults=True
            ),
        }
        for message in messages
    ]


def _request_row(cell: Cell, entry: Entry, event: Asked | None) -> Row:
    assert isinstance(entry.query.content, dict)
    settings: dict[str, Any] = dict(entry.query.content)
    reply = Reply.model_validate(entry.answer)
    values = {
        **reply.model_dump(mode="json"),
        **_place(cell, entry.trial, entry.query.seat),
        "model": settings.pop("model"),
        "decision": event and event.decision,
        "purpose": event and event.purpose,
        "messages": chat(map(Message.model_validate, settings.pop("messages"))),
        "settings": settings,
        "reply": reply.text,
        "time": datetime.fromtimestamp(entry.time, UTC).isoformat(timespec="milliseconds"),
        "seconds": entry.seconds,
    }
    return with_factors({name: values[name] for name in REQUEST_COLUMNS}, cell.factors)


def _place(cell: Cell, trial: int, role: str) -> Row:
    seat = cell.seats[role]
    who = {"seat": role, "agent": seat.agent, "model": seat.model, "entrant": cell.entrants[role]}
    return {"cell": cell.id, "game": cell.game, "trial": trial, **who}

"""Scores a stored run again under the rules as they are now."""

import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from pydantic import JsonValue

from stridelab.agents.base.design import DESIGNS
from stridelab.analysis.replay import Replay
from stridelab.core.events import Decided
from stridelab.core.records import Trial, TrialRecord
from stridelab.errors import InputError, located
from stridelab.plugins import blaming_plugins
from stridelab.runs.blocking import wait_for
from stridelab.runs.losses import Moment, measure_losses
from stridelab.runs.scoring import Scorer
from stridelab.runs.store import Store


@dataclass
class Rescored:
    trials: int = 0
    decisions: int = 0
    changed_trials: int = 0
    changed_decisions: int = 0


def rescore(folder: Path, *, dry_run: bool = False) -> Rescored:
    """Replace scores and results. Nothing is written until every trial has been replayed."""
    counts = Rescored()
    with Store(folder, writing=not dry_run) as store, tempfile.TemporaryFile() as changed:
        with located(folder):
            store.games.require_all()
        old: Trial | None = None
        for record in store.records():
            before, old = old, record.trial
            goes_on = before and (before.cell, before.series) == (old.cell, old.series)
            learned = before.learned if before and goes_on else {}
            with located(folder), blaming_plugins(f"{old.cell}, trial {old.number}"):
                new = _rescored(record, learned)
            pairs = list(zip(old.decisions, new.decisions, strict=True))
            counts.trials += 1
            counts.decisions += len(pairs)
            if new != old:
                # Losses that an older trial lacked are stored, but are no change to it.
                counts.changed_trials += (new.events, new.result) != (old.events, old.result)
                counts.changed_decisions += sum(then != now for then, now in pairs)
                changed.write(new.model_dump_json().encode() + b"\n")
        if not dry_run:
            changed.seek(0)
            for line in changed:
                store.save(Trial.model_validate_json(line))
    return counts


def with_losses(record: TrialRecord) -> Trial:
    """The trial, with its losses measured now if it has none and its game can still replay it."""
    trial = record.trial
    if trial.losses is not None or all(d.score.regret is None for d in trial.decisions):
        return trial
    programs = [role for role, seat in record.cell.seats.items() if seat.model is None]
    # What an opponent did depends on its code, and on what it had learned in earlier trials.
    if any(r in trial.learned or not DESIGNS.get(record.cell.seats[r].agent) for r in programs):
        return trial
    try:
        with blaming_plugins(f"{trial.cell}, trial {trial.number}"):
            return trial.model_copy(update={"losses": _rescored(record, {}).losses})
    except InputError:
        return trial


def _rescored(record: TrialRecord, learned: Mapping[str, JsonValue]) -> Trial:
    replay, scorer = Replay(record), Scorer.of(record.instance, record.cell, learned)
    moments: list[Moment] = []
    for decided in replay:
        state, seat = replay.state, decided.seat
        if decided.outcome == "ok":
            score = scorer.score(state, seat, decided.played, decided.probabilities)
        else:
            score = scorer.failed(state, seat)
        moments.append((state, decided.model_copy(update={"score": score})))
    fresh = (decided for _, decided in moments)
    events = tuple(next(fresh) if isinstance(e, Decided) else e for e in record.trial.events)
    result = replay.instance.result(replay.state)
    trial = record.trial.model_copy(update={"events": events, "result": result})
    losses = wait_for(measure_losses(scorer, record.seed, trial, moments))
    # As it would be read back, so that a tuple for a list is not taken for a change.
    return Trial.model_validate_json(trial.model_copy(update={"losses": losses}).model_dump_json())

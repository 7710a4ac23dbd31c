"""Scores a stored run again under the rules as they are now."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from stridelab.analysis.replay import Replay
from stridelab.core.events import Decided
from stridelab.core.records import Trial, TrialRecord
from stridelab.core.rules import score_decision
from stridelab.errors import InputError, located
from stridelab.runs.blocking import wait_for
from stridelab.runs.losses import Moment, measure_losses
from stridelab.runs.plugin_errors import blaming_plugins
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
        for record in store.records():
            old = record.trial
            with located(folder), blaming_plugins(f"{old.cell}, trial {old.number}"):
                new = _rescored(record)
            pairs = list(zip(old.decisions, new.decisions, strict=True))
            counts.trials += 1
            counts.decisions += len(pairs)
            if new != old:
                # Losses that an older trial lacked are stored, but are no change to it.
                counts.changed_trials += (new.events, new.result) != (old.events, old.result)
                counts.changed_decisions += sum(before != after for before, after in pairs)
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
    try:
        with blaming_plugins(f"{trial.cell}, trial {trial.number}"):
            replay = Replay(record)
            return _measured(record, trial, [(replay.state, decided) for decided in replay])
    except InputError:
        return trial


def _measured(record: TrialRecord, trial: Trial, moments: list[Moment]) -> Trial:
    losses = wait_for(measure_losses(record.instance, record.cell, record.seed, trial, moments))
    return trial.model_copy(update={"losses": losses})


def _rescored(record: TrialRecord) -> Trial:
    replay = Replay(record)
    moments: list[Moment] = []
    for decided in replay:
        score = score_decision(
            replay.instance, replay.state, decided.seat, decided.played, decided.probabilities
        )
        kept = score if decided.outcome == "ok" else score.failed()
        moments.append((replay.state, decided.model_copy(update={"score": kept})))
    fresh = (decided for _, decided in moments)
    events = tuple(next(fresh) if isinstance(e, Decided) else e for e in record.trial.events)
    result = replay.instance.result(replay.state)
    trial = record.trial.model_copy(update={"events": events, "result": result})
    # As it would be read back, so that a tuple for a list is not taken for a change.
    return Trial.model_validate_json(_measured(record, trial, moments).model_dump_json())

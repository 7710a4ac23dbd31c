"""Turns decisions that were made elsewhere into a run, by playing them through the trial loop."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stridelab.agents.base.context import Outside
from stridelab.analysis.importing.agent_trust import read_original
from stridelab.analysis.importing.decisions import Answer, Games, Sitting
from stridelab.analysis.importing.subject_table import read_subjects
from stridelab.core.decision import Decision
from stridelab.core.errors import DecisionError, InputError
from stridelab.core.records import Cell, Trial
from stridelab.core.seat import Seat
from stridelab.core.view import View
from stridelab.games.trust.views import SOURCE, TREATMENT, TransferView
from stridelab.models.pool import ModelPool
from stridelab.runs.database import FILE_NAME
from stridelab.runs.experiment import make_cell, make_experiment
from stridelab.runs.opening import RUNS_FOLDER
from stridelab.runs.store import Store, new_folder
from stridelab.runs.trial import TrialPlan, play_trial


@dataclass(frozen=True)
class Imported:
    folder: Path
    trials: int
    decisions: int
    missing: tuple[str, ...]
    """The place and cause of each decision that has no usable answer."""
    unused: tuple[str, ...]
    """The places of answers that the game never asks for, such as a return of nothing sent."""


def import_decisions(
    paths: Sequence[Path],
    *,
    game: str | None = None,
    parameters: Mapping[str, Any] | None = None,
    name: str | None = None,
    out: Path | None = None,
) -> Imported:
    """Store the decisions in `paths`, all by the people or the model called `name`, as a run.

    Nothing is written unless every file can be read.
    """
    if out is not None and (out / FILE_NAME).exists():
        raise InputError(f"{out}: already holds a run; choose another folder")
    name = name or paths[0].stem
    groups = _by_condition(paths, Games(game, parameters or {}), name)
    cells = [_cell(group, name) for group in groups]
    experiment = make_experiment(cells, seed=0)
    replay = _Replay()
    trials = asyncio.run(replay.play(cells, groups))
    decisions = sum(len(trial.decisions) for trial in trials)
    if len(replay.missing) == decisions:
        raise InputError(f"no answer can be used. The first: {replay.missing[0]}")
    folder = out or new_folder(RUNS_FOLDER, name)
    with Store.create(folder, experiment, command="stridelab import") as store:
        for trial in trials:
            store.save(trial)
    return Imported(folder, len(trials), decisions, tuple(replay.missing), tuple(replay.unused))


def _by_condition(paths: Sequence[Path], games: Games, name: str) -> list[list[Sitting]]:
    groups: dict[tuple[object, ...], list[Sitting]] = {}
    first_file: dict[tuple[object, ...], int] = {}
    for index, path in enumerate(paths):
        for sitting in _read(path, games, name):
            condition = (sitting.game, sitting.treatment, sitting.by_model)
            people = (person.id for person in sitting.people.values())
            if (earlier := first_file.setdefault((*condition, *people), index)) != index:
                raise InputError(
                    f"{sitting.place}: {paths[earlier]} has the same person in the same "
                    "condition; import other models or treatments separately"
                )
            groups.setdefault(condition, []).append(sitting)
    return list(groups.values())


def _read(path: Path, games: Games, name: str) -> Iterator[Sitting]:
    if path.suffix.lower() == ".json":
        return read_original(path, games)
    return read_subjects(path, games, name)


def _cell(group: Sequence[Sitting], name: str) -> Cell:
    first = group[0]
    seat = (
        Seat(agent="persona", model=f"imported:{name}") if first.by_model else Seat(agent="human")
    )
    labels = {SOURCE: "" if first.by_model else name, TREATMENT: first.treatment}
    factors = {**first.game.parameters, **{key: text for key, text in labels.items() if text}}
    return make_cell(first.game, dict.fromkeys(first.game.seats, seat), len(group), factors=factors)


class _Replay:
    """Gives the loop each recorded answer as a person would, and notes what could not be used."""

    def __init__(self) -> None:
        self.missing: list[str] = []
        self.unused: list[str] = []
        self._no_models = ModelPool()

    async def play(self, cells: Sequence[Cell], groups: Sequence[Sequence[Sitting]]) -> list[Trial]:
        trials = []
        for cell, group in zip(cells, groups, strict=True):
            seats = dict.fromkeys(cell.seats, Seat(agent="human"))
            asked_in_person = cell.model_copy(update={"seats": seats})
            for number, sitting in enumerate(group):
                plan = TrialPlan(asked_in_person, sitting.game, 0, number)
                trials.append(await self._play(plan, sitting))
        return trials

    async def _play(self, plan: TrialPlan, sitting: Sitting) -> Trial:
        answers = dict(sitting.answers)

        async def recall(view: View) -> Decision:
            past = len(view.history) if isinstance(view, TransferView) else 0
            absent = Answer(sitting.place, None, fault=f"there is no row for round {past + 1}")
            answer = answers.pop((view.seat, past), absent)
            try:
                return _decision(answer, view, "model" if sitting.by_model else "person")
            except DecisionError as error:
                self.missing.append(f"{answer.place}: {error.fault}")
                raise DecisionError(error.outcome, error.fault, answer.text) from None

        trial = await play_trial(plan, Outside(self._no_models, person=recall))
        self.unused += [answer.place for answer in answers.values() if answer.value]
        notes = (p.as_note().model_copy(update={"seat": s}) for s, p in sitting.people.items())
        return trial.model_copy(update={"events": (*notes, *trial.events)})


def _decision(answer: Answer, view: View, source: str) -> Decision:
    if answer.value is None:
        raise DecisionError("unreadable" if answer.text else "empty", answer.fault)
    action = view.space.check(answer.value)
    return Decision(action=action, source=source, reasoning=answer.reasoning, reply=answer.text)

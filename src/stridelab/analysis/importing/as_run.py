"""Turns decisions that were made elsewhere into a run, by playing them through the trial loop."""

import asyncio
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from stridelab.agents.base.context import Outside
from stridelab.analysis.importing.columns import TableMapping, read_subject_rows
from stridelab.analysis.importing.conditions import Conditions
from stridelab.analysis.importing.identities import Identities
from stridelab.analysis.importing.subject_table import read_subjects, unstored_headings
from stridelab.core.decision import Decision
from stridelab.core.events import Note
from stridelab.core.game import Game
from stridelab.core.records import Cell, Seat, Trial
from stridelab.core.view import View
from stridelab.errors import DecisionError, InputError, located, noting, warn
from stridelab.files.recorded import SOURCE, TREATMENT, RecordedAnswer, RecordedTrial, Subject
from stridelab.models.pool import ModelPool
from stridelab.personas.persona import Persona
from stridelab.runs.database import FILE_NAME
from stridelab.runs.experiment import make_cell, make_experiment
from stridelab.runs.opening import RUNS_FOLDER
from stridelab.runs.store import Store, new_folder
from stridelab.runs.trial import TrialPlan, play_trial
from stridelab.values import validated

_Condition: TypeAlias = tuple[Game, list[RecordedTrial]]


@dataclass(frozen=True)
class Imported:
    folder: Path
    trials: int
    decisions: int
    missing: tuple[str, ...]
    """The place and cause of each decision that has no usable answer."""
    unused: tuple[str, ...]
    """The places of answers that the game never asks for, such as a return of nothing sent."""
    unstored: tuple[str, ...]
    """The headings of the columns that the run holds nothing of."""
    notes: tuple[str, ...]
    """What was assumed or left out. The run keeps these, so they quote no subject's data."""


def import_decisions(
    paths: Sequence[Path],
    *,
    game: str | None = None,
    parameters: Mapping[str, Any] | None = None,
    name: str | None = None,
    mapping: TableMapping | None = None,
    out: Path | None = None,
) -> Imported:
    """Store the decisions in `paths`, all by the people or the model called `name`, as a run.

    Nothing is written unless every file can be read.
    """
    if out is not None and (out / FILE_NAME).exists():
        raise InputError(f"{out}: already holds a run; choose another folder")
    name = name or paths[0].stem
    reader = _Reader(Conditions(game, parameters or {}), name, mapping or TableMapping())
    with noting(partial(_without_folders, paths)) as notes:
        groups = reader.by_condition(paths)
        cells = [_cell(*group, name) for group in groups]
        replay = _Replay()
        trials = asyncio.run(replay.play(cells, groups))
        decisions = sum(len(trial.decisions) for trial in trials)
        if len(replay.missing) == decisions:
            raise InputError(f"no answer can be used. The first: {replay.missing[0]}")
        if replay.unused:
            warn(f"left out answers that the game does not ask for: {len(replay.unused):,}")
    experiment = make_experiment(cells, seed=0).with_notes(notes)
    folder = out or new_folder(RUNS_FOLDER, name)
    with Store.create(folder, experiment, command="stridelab import") as store:
        for trial in trials:
            store.save(trial)
    listed = (replay.missing, replay.unused, dict.fromkeys(reader.unstored), notes)
    return Imported(folder, len(trials), decisions, *map(tuple, listed))


def _without_folders(paths: Sequence[Path], note: str) -> str:
    """A folder's name may be a person's."""
    for path in sorted(paths, key=lambda path: -len(str(path))):
        note = note.replace(str(path), path.name)
    return note


@dataclass
class _Reader:
    conditions: Conditions
    name: str
    mapping: TableMapping
    unstored: list[str] = field(default_factory=list)

    def by_condition(self, paths: Sequence[Path]) -> list[_Condition]:
        groups: dict[tuple[Game, str, bool], list[RecordedTrial]] = {}
        first_file: dict[tuple[object, ...], int] = {}
        for index, path in enumerate(paths):
            is_table = path.suffix.lower() != ".json"
            for trial in self._table(path, index) if is_table else self._results(path):
                condition = (self.conditions.game_of(trial), trial.treatment, trial.by_model)
                people = (subject.id for subject in trial.subjects.values())
                if (earlier := first_file.setdefault((*condition, *people), index)) != index:
                    raise InputError(
                        f"{trial.place}: {paths[earlier]} has the same person in the same "
                        "condition; import other models or treatments separately"
                        + ", or give --ids-per-session if each file numbers its own"
                        * is_table
                    )
                groups.setdefault(condition, []).append(trial)
        return [(game, trials) for (game, _, _), trials in groups.items()]

    def _table(self, path: Path, index: int) -> Iterator[RecordedTrial]:
        table = read_subject_rows(path, self.conditions, self.mapping)
        identities = Identities(table, self.name, index)
        yield from read_subjects(table, self.conditions, identities)
        self.unstored += unstored_headings(table, identities)

    def _results(self, path: Path) -> Iterable[RecordedTrial]:
        conditions = self.conditions
        readers = {form.read_results for form in conditions.formats.values() if form.read_results}
        if len(readers) != 1:
            raise InputError(f"{path}: give a table, or --game with a game that reads result files")
        return readers.pop()(path, conditions.stated_game, conditions.stated_parameters)


def _cell(game: Game, group: Sequence[RecordedTrial], name: str) -> Cell:
    first = group[0]
    seat = (
        Seat(agent=game.rules.default_agent, model=f"imported:{name}")
        if first.by_model
        else Seat(agent="human")
    )
    labels = {SOURCE: "" if first.by_model else name, TREATMENT: first.treatment}
    factors = {**game.parameters, **{key: text for key, text in labels.items() if text}}
    return make_cell(game, dict.fromkeys(game.seats, seat), len(group), factors=factors)


class _Replay:
    """Gives the loop each recorded answer as a person would, and notes what could not be used."""

    def __init__(self) -> None:
        self.missing: list[str] = []
        self.unused: list[str] = []
        self._no_models = ModelPool()

    async def play(self, cells: Sequence[Cell], groups: Sequence[_Condition]) -> list[Trial]:
        trials = []
        for cell, (game, group) in zip(cells, groups, strict=True):
            seats = dict.fromkeys(cell.seats, Seat(agent="human"))
            asked_in_person = cell.model_copy(update={"seats": seats})
            for number, recorded in enumerate(group):
                plan = TrialPlan(asked_in_person, game, 0, number)
                trials.append(await self._play(plan, recorded))
        return trials

    async def _play(self, plan: TrialPlan, recorded: RecordedTrial) -> Trial:
        answers, rounds_begun = dict(recorded.answers), 0

        async def recall(view: View) -> Decision:
            nonlocal rounds_begun
            rounds_begun += view.seat == plan.game.seats[0]
            fault = f"there is no row for round {rounds_begun}"
            absent = RecordedAnswer(recorded.place, None, fault=fault)
            answer = answers.pop((view.seat, rounds_begun - 1), absent)
            try:
                return _decision(answer, view, "model" if recorded.by_model else "person")
            except DecisionError as error:
                self.missing.append(f"{answer.place}: {error.fault}")
                raise DecisionError(error.outcome, error.fault, answer.text) from None

        trial = await play_trial(plan, Outside(self._no_models, person=recall))
        self.unused += [answer.place for answer in answers.values() if answer.value]
        with located(recorded.place):
            notes = [_note(s, who) for s, who in recorded.subjects.items() if s in plan.game.seats]
        return trial.model_copy(update={"events": (*notes, *trial.events)})


def _note(seat: str, subject: Subject) -> Note:
    """The event that records who filled `seat`."""
    fields = {"text": subject.description, "id": subject.id, "attributes": subject.attributes}
    return validated(Persona, fields).as_note().model_copy(update={"seat": seat})


def _decision(answer: RecordedAnswer, view: View, source: str) -> Decision:
    if answer.value is None:
        raise DecisionError("unreadable" if answer.text else "empty", answer.fault)
    action = view.space.check(answer.value)
    return Decision(action=action, source=source, reasoning=answer.reasoning, reply=answer.text)

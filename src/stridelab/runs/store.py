"""A run on disk: one SQLite file holding its experiment, its journal and its finished trials."""

import itertools
import json
import re
import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from filelock import BaseFileLock, FileLock, Timeout
from pydantic import JsonValue, ValidationError

from stridelab.agents.base.context import Query
from stridelab.core.records import Cell, Trial, TrialRecord
from stridelab.errors import InputError
from stridelab.models.limits import Spend
from stridelab.models.remote.batch_log import SubmittedBatch
from stridelab.runs import database, recovery
from stridelab.runs.database import FILE_NAME
from stridelab.runs.experiment import Experiment
from stridelab.runs.migrations import stored_experiment
from stridelab.runs.own_code import RunCode
from stridelab.runs.settings import Launch, Settings
from stridelab.status import doing
from stridelab.text.display import encodable
from stridelab.values import ValueT, explain

NAME_FILE = "name.txt"
"""The run's name is kept beside the store, so that its owner may change it at any time."""
MAX_NAME_LENGTH = 80
LAST_TRIAL = 2**62
LOCK_NAME = "run.lock"
LOCK_SECONDS = 0.5
"""Long enough to outlast another process that is only asking whether the folder is in use."""


@dataclass(frozen=True)
class Entry:
    """A query with its answer. For a model: the request with its `model`, and the `Reply`."""

    cell: str
    trial: int
    query: Query
    answer: JsonValue
    time: float
    """When the answer came, in seconds since the epoch."""
    seconds: float


class Store:
    """Any number of processes may read a run, while one at most writes it."""

    def __init__(
        self, folder: Path, *, writing: bool = False, start: tuple[Experiment, Launch] | None = None
    ) -> None:
        """Open the run in `folder`. With `writing`, hold its lock until `close`.

        A damaged file is repaired for writing. For reading, a copy of its whole rows stands in.
        `start` is for `create`.
        """
        self.folder = folder if start else _run_folder(folder)
        self._path = file = self.folder / FILE_NAME
        with ExitStack() as closing:
            if writing:
                closing.callback(_lock(self.folder).release)
            if start and not file.exists():
                database.create(file, *(part.model_dump_json() for part in start))
                start = None
            if writing:
                recovery.repair(_run_folder(self.folder) / FILE_NAME, start[0] if start else None)
                closing.callback(recovery.note_whole, file)
            elif not in_use(self.folder):
                file = recovery.readable_file(file)
            self._file, self._database = file, database.connect(file, writing=writing)
            closing.callback(self._database.close)
            stored = self._stored_experiment()
            self.games = RunCode(self._continued(stored, *start) if start else stored)
            self.experiment = self.games.experiment
            self._closing = closing.pop_all()

    @classmethod
    def create(
        cls,
        folder: Path,
        experiment: Experiment,
        settings: Settings | None = None,
        command: str | None = None,
    ) -> Self:
        """Start a run in `folder` for writing, or continue the one there if it is the same.

        The same experiment with more trials extends it.
        """
        launch = Launch.now(experiment, settings or Settings(), command)
        return cls(folder, writing=True, start=(experiment, launch))

    def _stored_experiment(self) -> Experiment:
        try:
            return stored_experiment(self._about("experiment") or "")
        except (ValueError, RecursionError) as error:
            cause = explain(error, Experiment) if isinstance(error, ValidationError) else error
            raise database.damaged(self._path, f"experiment: {cause}") from None

    def _continued(self, stored: Experiment, experiment: Experiment, launch: Launch) -> Experiment:
        try:
            experiment = experiment.continuing(stored)
        except InputError as difference:
            raise InputError(
                f"{self.folder}: holds a different experiment ({difference}); choose another folder"
            ) from None
        if changed := launch.code_changed_since(self.launches()[-1]):
            raise InputError(
                f"{self.folder}: was run with another version of {changed[0]}; choose another "
                "folder, or resume this one to go on with the new code"
            )
        self._set_about("experiment", experiment.model_dump_json())
        self.add_launch(launch)
        return experiment

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._closing.close()

    # Reading

    @property
    def settings(self) -> Settings:
        """The settings of the latest start or resumption."""
        return self.launches()[-1].settings

    def notes(self) -> list[str]:
        """What was assumed in reading the run's input, and what cannot be shown of it here."""
        return [*self.experiment.notes, *self.games.notes()]

    def launches(self) -> list[Launch]:
        rows = self._rows("SELECT data FROM launches ORDER BY rowid")
        if launches := [self._parse(Launch, data) for (data,) in rows]:
            return launches
        raise database.damaged(self._path, "it records no launch")

    def finished(self) -> dict[str, int]:
        """The number of finished trials in each cell."""
        counts = dict(self._rows("SELECT cell, count(*) FROM trials GROUP BY cell"))
        return {cell.id: counts.get(cell.id, 0) for cell in self.experiment.cells}

    def has_trials(self, cell: str, numbers: range) -> bool:
        query = "SELECT count(*) FROM trials WHERE cell = ? AND number BETWEEN ? AND ?"
        return bool(self._value(query, cell, numbers[0], numbers[-1]) == len(numbers))

    def trial(self, cell: str, number: int) -> Trial | None:
        return next(self._trials(cell, number, number), None)

    def record(self, cell: Cell, number: int) -> TrialRecord | None:
        if (trial := self.trial(cell.id, number)) is None:
            return None
        return TrialRecord(cell, trial, self.experiment.seed_of(cell), self.games)

    def records(self, cell_id: str | None = None) -> Iterator[TrialRecord]:
        """The finished trials, cell by cell and in order, read one at a time."""
        for cell in self.experiment.cells:
            if cell_id in (None, cell.id):
                seed = self.experiment.seed_of(cell)
                for trial in self._trials(cell.id, 0, LAST_TRIAL):
                    doing(f"reading trial {trial.number + 1:,} of {cell.trials:,} in {cell.label}")
                    yield TrialRecord(cell, trial, seed, self.games)

    def _trials(self, cell: str, first: int, last: int) -> Iterator[Trial]:
        """At a damaged one, reading goes on in a copy of the file's whole rows."""
        query = "SELECT number, data FROM trials WHERE cell = ? AND number BETWEEN ? AND ?"
        file = self._file
        try:
            for number, data in self._rows(f"{query} ORDER BY number", cell, first, last):
                trial = self._parse(Trial, data)
                if (trial.cell, trial.number) != (cell, number):
                    raise database.damaged(self._path, "a trial is stored in another's place")
                first = number + 1
                yield trial
        except database.DamagedError as damage:
            whole = file if in_use(self.folder) else recovery.readable_file(self._path, damage)
            if whole.resolve() == file.resolve():
                raise
            self._file, self._database = whole, database.connect(whole, writing=False)
            self._closing.callback(self._database.close)
            yield from self._trials(cell, first, last)

    def entries(self, cell: str, trial: int | None = None) -> Iterator[Entry]:
        """The journal of a cell or of one trial, unfinished trials included, as it arrived."""
        rows = self._rows(
            "SELECT trial, key, seat, kind, content, answer, time, seconds FROM journal "
            "WHERE cell = ? AND trial BETWEEN ? AND ? ORDER BY trial, rowid",
            cell,
            *((0, LAST_TRIAL) if trial is None else (trial, trial)),
        )
        for number, key, seat, kind, content, answer, *timing in rows:
            query = Query(key, seat, kind, self._json(content))
            yield Entry(cell, number, query, self._json(answer), *timing)

    def answers(self, cell: str, trial: int) -> dict[str, JsonValue]:
        """The answers in one trial's journal, by key."""
        query = "SELECT key, answer FROM journal WHERE cell = ? AND trial = ?"
        return {key: self._json(answer) for key, answer in self._rows(query, cell, trial)}

    def greedy_prompts(self, cell: str) -> Iterator[tuple[int, list[str] | None]]:
        """Each trial that asked anyone, with its requests' keys if all were at temperature 0."""
        rows = self._rows(
            "SELECT trial, group_concat(key), min(json_extract(content, '$.temperature') IS 0 "
            "AND instr(coalesce(json_extract(answer, '$.unsent'), ''), 'temperature') = 0) "
            "FROM journal WHERE cell = ? AND kind != 'lookup' GROUP BY trial ORDER BY trial",
            cell,
        )
        for number, keys, is_greedy in rows:
            yield number, sorted(keys.split(",")) if is_greedy else None

    def spent(self) -> Spend:
        """What counts against the caps: stored replies, and failed attempts where noted."""
        ((cost, tokens, requests),) = self._rows(
            "SELECT total(json_extract(answer, '$.cost')), "
            "total(json_extract(answer, '$.prompt_tokens')) "
            "+ total(json_extract(answer, '$.completion_tokens')), count(*) "
            "FROM journal WHERE kind = 'model' AND json_extract(answer, '$.cached') IS NOT 1"
        )
        return Spend(cost, int(tokens), requests).plus(self._unanswered())

    def batches(self) -> list[SubmittedBatch]:
        """What was submitted to the providers' batch APIs."""
        rows = self._rows("SELECT value FROM about WHERE key LIKE 'batch %' ORDER BY rowid")
        return [self._parse(SubmittedBatch, data) for (data,) in rows]

    # Writing

    def save_batch(self, batch: SubmittedBatch) -> None:
        self._set_about(f"batch {batch.id}", batch.model_dump_json())

    def add_launch(self, launch: Launch) -> None:
        self._value("INSERT INTO launches VALUES (?)", launch.model_dump_json())

    def save(self, trial: Trial) -> None:
        row = (trial.cell, trial.number, trial.model_dump_json())
        self._value("INSERT OR REPLACE INTO trials VALUES (?, ?, ?)", *row)

    async def append(
        self, cell: str, trial: int, query: Query, answer: JsonValue, seconds: float
    ) -> JsonValue:
        """Store an answer, and return it as stored. An earlier answer for its key is kept."""
        place, text = (cell, trial, query.key), _text(answer)
        row = (query.seat, query.kind, _text(query.content), text, time.time(), seconds)
        with database.explained(self._path):
            statement = "INSERT OR IGNORE INTO journal VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
            is_new = self._database.execute(statement, place + row).rowcount
        return self._json(text) if is_new else self.answers(cell, trial)[query.key]

    def note_spent(self, total: Spend) -> None:
        """Store the part of `total` that the stored replies do not account for: failed attempts."""
        unanswered = self._unanswered().plus(total).plus(self.spent(), -1)
        self._set_about("unanswered", json.dumps([max(0, amount) for amount in unanswered]))

    def _unanswered(self) -> Spend:
        return Spend(*json.loads(self._about("unanswered") or "[]"))

    def _about(self, key: str) -> str | None:
        value: str | None = self._value("SELECT value FROM about WHERE key = ?", key)
        return value

    def _set_about(self, key: str, value: str) -> None:
        self._value("INSERT OR REPLACE INTO about VALUES (?, ?)", key, value)

    def _rows(self, statement: str, *values: object) -> Iterator[Any]:
        with database.explained(self._path):
            # Not `yield from`, which would close the cursor, perhaps after its connection.
            for row in self._database.execute(statement, values):  # noqa: UP028
                yield row

    def _value(self, statement: str, *values: object) -> Any:
        rows = list(self._rows(statement, *values))
        return rows[0][0] if rows else None

    def _parse(self, kind: type[ValueT], data: str) -> ValueT:
        try:
            return kind.model_validate_json(data)
        except ValidationError as error:
            cause = f"{kind.__name__.lower()}: {explain(error, kind)}"
            raise database.damaged(self._path, cause) from None

    def _json(self, text: str) -> JsonValue:
        try:
            value: JsonValue = json.loads(text)
        except ValueError as error:
            raise database.damaged(self._path, f"journal: {error}") from None
        return value


def in_use(folder: Path) -> bool:
    """Whether some process is writing the run in `folder` just now."""
    if not _is_plain_file(folder / LOCK_NAME):
        return False
    try:
        with FileLock(folder / LOCK_NAME, blocking=False):
            return False
    except OSError as error:
        return isinstance(error, Timeout)


def new_folder(parent: Path, name: str) -> Path:
    """Make a folder for a run, named for `name` and the time, that no other run has."""
    stem = re.sub(r"[^\w-]+", "-", name)[:60] + time.strftime("-%Y%m%d-%H%M%S")
    parent.mkdir(parents=True, exist_ok=True)
    for count in itertools.count(1):
        folder = parent / (stem if count == 1 else f"{stem}-{count}")
        try:
            folder.mkdir()
        except FileExistsError:
            continue
        break
    return folder


def _run_folder(folder: Path) -> Path:
    """The folder of a run, given that folder or the database in it."""
    if folder.is_file():
        if folder.name == FILE_NAME:
            return folder.parent
        raise InputError(f"{folder}: not a run folder, as it is a file other than {FILE_NAME}")
    if not (folder / FILE_NAME).is_file():
        cause = f"it has no {FILE_NAME}" if folder.is_dir() else "there is no such folder"
        raise InputError(f"{folder}: not a run folder, as {cause}")
    return folder


def _lock(folder: Path) -> BaseFileLock:
    """Take the folder's file lock, which the operating system frees if the process dies."""
    lock = FileLock(folder / LOCK_NAME, timeout=LOCK_SECONDS, thread_local=False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        drop_link(folder / LOCK_NAME)
        lock.acquire()
    except Timeout:
        raise InputError(f"{folder}: in use by another process, which is running it") from None
    except OSError as error:
        raise InputError(f"{folder}: cannot be written as a folder ({error.strerror})") from None
    return lock


def _text(value: JsonValue) -> str:
    """JSON in sound UTF-8: half of a surrogate pair, which servers do send, becomes `?`."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return encodable(text)


def _is_plain_file(path: Path) -> bool:
    """A folder from someone else may hold links, which would lead to the user's own files."""
    return path.is_file() and not path.is_symlink()


def drop_link(path: Path) -> None:
    """Remove a link in a run's folder, so that what is written there goes nowhere else."""
    if path.is_symlink():
        path.unlink()


def given_name(folder: Path) -> str | None:
    if not _is_plain_file(folder / NAME_FILE):
        return None
    try:
        return (folder / NAME_FILE).read_text("utf-8", "replace").strip()[:MAX_NAME_LENGTH] or None
    except OSError:
        return None


def checked_name(text: str) -> str:
    """`text` on one line."""
    if len(name := " ".join(text.split())) > MAX_NAME_LENGTH:
        raise InputError(f"name: it has {len(name)} characters, and the limit is {MAX_NAME_LENGTH}")
    return name


def give_name(folder: Path, name: str) -> None:
    drop_link(folder / NAME_FILE)
    (folder / NAME_FILE).write_text(checked_name(name), "utf-8", "replace")

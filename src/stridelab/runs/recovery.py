"""Finds damage in a run's file, and rebuilds the file from the rows that are still whole."""

import itertools
import json
import logging
import shutil
import sqlite3
import tempfile
import threading
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from stridelab.core.decision import Decision
from stridelab.core.records import Trial
from stridelab.models.limits import Spend
from stridelab.models.protocol import Reply
from stridelab.models.remote.batch_log import SubmittedBatch
from stridelab.runs import database
from stridelab.runs.database import DamagedError
from stridelab.runs.experiment import Experiment
from stridelab.runs.migrations import stored_experiment
from stridelab.runs.own_code import RunCode
from stridelab.runs.salvage import Row, surviving_rows
from stridelab.runs.settings import Launch, Settings
from stridelab.text.display import printable
from stridelab.values import Frozen

MAX_BYTES_CHECKED_FOR_READING = 200_000_000
"""A reader opens a larger file unchecked, and hears of damage only if it meets it."""

logger = logging.getLogger(__name__)

_TABLE_BY_WIDTH = {1: "launches", 2: "about", 3: "trials", 9: "journal"}
_ANSWER_TYPES: dict[str, type[Frozen]] = {"model": Reply, "person": Decision}
_SPEND = TypeAdapter(Spend)
_readable: dict[Path, tuple[object, Path]] = {}
"""For each file checked: its size and time of change then, and the file to read in its place."""
_checking = threading.Lock()


def readable_file(path: Path, met: DamagedError | None = None) -> Path:
    """`path` if it is whole, or else a temporary file with what survives. It changes nothing.

    A reader checks each trial as it reads it, and asks again with any damage that it has `met`.
    """
    with _checking:
        state, known = _state_of(path), _readable.get(path.resolve())
        if known and known[0] == state and not (met and known[1] == path.resolve()):
            return known[1]
        if path.stat().st_size > MAX_BYTES_CHECKED_FOR_READING:
            return path
        readable = path.resolve()
        if damage := met or _damage_in(path, but="trials"):
            readable = Path(tempfile.mkdtemp(dir=_scratch().name), path.name)
            rebuilt = _rebuild(path, readable, damage, None)
            _warn(f"{path} is damaged. {rebuilt} To repair it, run: stridelab resume {path.parent}")
        _readable[path.resolve()] = state, readable
        return readable


def note_whole(path: Path) -> None:
    """Spare this process's readers the check of a file that it has just checked and written."""
    _readable[path.resolve()] = _state_of(path), path.resolve()


def repair(path: Path, experiment: Experiment | None = None) -> None:
    """If `path` is damaged, keep a copy and rebuild it. The caller holds the folder's lock.

    `experiment` takes the place of the stored one if that is lost.
    """
    damage = _damage_in(path)
    if damage is None:
        return
    draft = path.with_suffix(".recovered")
    rebuilt = _rebuild(path, draft, damage, experiment)
    names = (path.with_name(f"damaged-{number}.sqlite") for number in itertools.count(1))
    kept = next(name for name in names if not name.exists())
    files, copies = database.with_logs(path), database.with_logs(kept)
    for file, copy in zip(files, copies, strict=True):
        copy.unlink(missing_ok=True)
        if file.exists():
            shutil.copyfile(file, copy)
    for log in files[1:]:
        log.unlink(missing_ok=True)
    draft.replace(path)
    _warn(f"{path} was damaged, and is kept as {kept.name}. {rebuilt} The rest are played again.")


def _damage_in(path: Path, but: str | None = None) -> DamagedError | None:
    """The first fault in the file's structure or its rows. Of the table `but`, one row is read."""
    try:
        with closing(database.connect(path, writing=False)) as file, database.explained(path):
            file.execute("BEGIN")
            (verdict,) = file.execute("PRAGMA integrity_check(1)").fetchone()
            if verdict != "ok":
                return database.damaged(path, " ".join(str(verdict).split()))
            for table in _TABLE_BY_WIDTH.values():
                rows = file.execute(f"SELECT * FROM {table}" + " LIMIT 1" * (table == but))
                if not all(_is_whole(table, row) for row in rows):
                    return database.damaged(path, f"a row of {table} cannot be read")
            launched = file.execute("SELECT 1 FROM launches, about WHERE key = 'experiment'")
            if not launched.fetchone():
                return database.damaged(path, "it records no experiment or no launch")
            return None
    except DamagedError as error:
        return error


def _rebuild(path: Path, target: Path, damage: DamagedError, spare: Experiment | None) -> str:
    """Write the whole rows of `path` to `target`, and say how much that is."""
    settings = _surviving_settings(path)
    stored = next((row[1] for _, row in settings if row[0] == "experiment"), None)
    experiment = stored_experiment(str(stored)) if stored else spare
    launches: list[Row] = [row for _, row in reversed(settings) if len(row) == 1]
    if experiment is None:
        raise _beyond_repair(damage, launches)
    # Without its settings a run has lost its caps, so it must not spend until it is given new ones.
    launch = launches[0][0] if launches else _launch_without_requests(experiment)
    database.create(target, experiment.model_dump_json(), str(launch))
    with closing(database.connect(target, writing=True)) as file, database.explained(target):
        file.execute("BEGIN")
        file.executemany("INSERT INTO launches VALUES (?)", launches[1:])
        about = [row for _, row in settings if len(row) == 2]
        file.executemany("INSERT OR IGNORE INTO about VALUES (?, ?)", about)
        for rowid, row in surviving_rows(path):
            table = _TABLE_BY_WIDTH.get(len(row), "")
            # With the experiment lost, a trial may be of another seed. A reply fits its request.
            is_wanted = table == "journal" or (table == "trials" and stored)
            if is_wanted and _is_whole(table, row):
                _insert(file, table, rowid, row)
        file.execute("COMMIT")
        (trials,) = file.execute("SELECT count(*) FROM trials").fetchone()
    news = f"{trials:,} of its {experiment.trials:,} trials are whole."
    return news if launches else f"{news} Its settings are lost, so its cap on requests is now 0."


def _surviving_settings(path: Path) -> list[tuple[int, Row]]:
    """The whole rows of `launches` and `about`, each once, the latest first."""
    rows = {
        (rowid, row)
        for rowid, row in surviving_rows(path)
        if len(row) in (1, 2) and _is_whole(_TABLE_BY_WIDTH[len(row)], row)
    }
    return sorted(rows, key=lambda found: found[0], reverse=True)


def _insert(file: sqlite3.Connection, table: str, rowid: int, row: Row) -> None:
    """Add `row`, unless one with its key is there already."""
    if table == "trials":
        file.execute("INSERT OR IGNORE INTO trials VALUES (?, ?, ?)", row)
        return
    # The rowid keeps the order in which replies arrived.
    columns = "rowid, cell, trial, key, seat, kind, content, answer, time, seconds"
    statement = f"INSERT OR IGNORE INTO journal ({columns}) VALUES ({', '.join('?' * 10)})"
    file.execute(statement, (rowid, *row))


def _is_whole(table: str, row: tuple[Any, ...]) -> bool:
    try:
        match table, row:
            case "launches", (str(data),):
                Launch.model_validate_json(data)
            case "about", ("experiment", str(data)):
                stored_experiment(data)
            case "about", ("unanswered", str(data)):
                _SPEND.validate_json(data)
            case "about", (str(key), str(data)):
                if key.startswith("batch "):
                    SubmittedBatch.model_validate_json(data)
            case "trials", (str(cell), int(number), str(data)):
                trial = Trial.model_validate_json(data)
                return (trial.cell, trial.number) == (cell, number)
            case "journal", (str(), int(), str(), str(), str(kind), str(asked), str(told), *timing):
                return _is_whole_entry(kind, json.loads(asked), json.loads(told), timing)
            case _:
                return False
    except (ValueError, RecursionError):
        return False
    return True


def _is_whole_entry(kind: str, content: Any, answer: Any, timing: list[Any]) -> bool:
    if kind in _ANSWER_TYPES:
        _ANSWER_TYPES[kind].model_validate(answer)
    if kind == "model" and not (isinstance(content, dict) and "messages" in content):
        return False
    return all(isinstance(seconds, int | float) for seconds in timing)


def _launch_without_requests(experiment: Experiment) -> str:
    named = RunCode(experiment).experiment
    return Launch.now(named, Settings(max_requests=0), None).model_dump_json()


def _beyond_repair(damage: DamagedError, launches: list[Row]) -> DamagedError:
    command = launches and Launch.model_validate_json(str(launches[0][0])).command
    return DamagedError(
        f"{damage}. No record of its experiment is left. If it was a run, start it again as you "
        "first did, with this folder as --out, and the replies that survive will be used"
        + (f". It was started by: {command}" if command else "")
    )


def _state_of(path: Path) -> object:
    statuses = (file.stat() for file in database.with_logs(path)[:2] if file.exists())
    return [(status.st_size, status.st_mtime_ns) for status in statuses if status.st_size]


@cache
def _scratch() -> "tempfile.TemporaryDirectory[str]":
    """A folder that lasts as long as the process."""
    return tempfile.TemporaryDirectory(prefix="stridelab-", ignore_cleanup_errors=True)


def _warn(news: str) -> None:
    logger.warning("%s", printable(news))

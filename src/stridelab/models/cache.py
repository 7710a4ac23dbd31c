"""Replies kept across runs in one SQLite file, so that the same request is never paid for twice."""

import asyncio
import sqlite3
import threading
import time
import warnings
from pathlib import Path
from weakref import WeakValueDictionary

from pydantic import ValidationError

from stridelab.models.protocol import Model, Reply, Request
from stridelab.values import digest

FILE_NAME = "replies-1.sqlite"
BUSY_SECONDS = 5


class ReplyCache:
    """Safe between threads and processes. If the file fails, the run goes on without it."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._connection: sqlite3.Connection | None = None
        self._lock = threading.Lock()
        self._warned = False

    def get(self, key: str) -> Reply | None:
        row = self._execute("SELECT reply FROM replies WHERE key = ?", key)
        try:
            return row and Reply.model_validate_json(row[0])
        except ValidationError:
            return None

    def put(self, key: str, reply: Reply) -> None:
        """Store `reply`, unless `key` has one already, which another run may have used."""
        stored = reply.model_dump_json(exclude_defaults=True)
        self._execute("INSERT OR IGNORE INTO replies VALUES (?, ?)", key, stored)

    def close(self) -> None:
        with self._lock:
            if self._connection is not None:
                self._connection.close()
                self._connection = None

    def _execute(self, statement: str, *values: str) -> tuple[str] | None:
        with self._lock:
            try:
                self._connection = self._connection or self._connect()
                row: tuple[str] | None = self._connection.execute(statement, values).fetchone()
                return row
            except (sqlite3.Error, OSError) as error:
                if not self._warned:
                    self._warned = True
                    warnings.warn(
                        f"the cache of replies {self._path} cannot be used ({error}), "
                        "so the run goes on without it",
                        stacklevel=1,
                    )
                return None

    def _connect(self) -> sqlite3.Connection:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        give_up = time.monotonic() + BUSY_SECONDS
        while True:
            connection = sqlite3.connect(
                self._path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
            try:
                connection.executescript(
                    "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                    "CREATE TABLE IF NOT EXISTS replies (key TEXT PRIMARY KEY, reply TEXT NOT NULL)"
                )
                return connection
            except sqlite3.Error as error:
                connection.close()
                # Two processes that both switch a new file to WAL fail at once, without waiting.
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > give_up:
                    raise
                time.sleep(0.01)


class Cached:
    """A model that looks in the cache first.

    `deterministic` says that its reply at temperature 0 does not depend on the seed.
    """

    def __init__(
        self, model: Model, name: str, address: str, cache: ReplyCache, deterministic: bool = False
    ) -> None:
        self._model = model
        self._identity = [name, address]
        self._cache = cache
        self._deterministic = deterministic
        self._asking: WeakValueDictionary[object, asyncio.Lock] = WeakValueDictionary()

    async def complete(self, request: Request) -> Reply:
        if self._deterministic and not request.temperature:
            request = request.model_copy(update={"seed": 0})
        key = digest([*self._identity, request.model_dump(exclude_defaults=True)])
        # A request that is already in flight waits for that reply instead of paying again.
        async with self._asking.setdefault((asyncio.get_running_loop(), key), asyncio.Lock()):
            if reply := self._cache.get(key):
                return reply.model_copy(update={"cached": True})
            reply = await self._model.complete(request)
            # An overflow costs nothing, and goes away once the server is given a larger context.
            if reply.finish != "overflow":
                self._cache.put(key, reply)
            return reply

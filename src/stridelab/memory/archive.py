"""Long-term memory on disk: one SQLite file that only ever grows.

Memories arrive in batches, each in one transaction that is synced before it counts, so a kill
loses nothing that was stored. As rows are never changed, "the first N" names a snapshot for good.
"""

import hashlib
import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from stridelab.errors import InputError
from stridelab.memory.embedding import DIMENSIONS, Vectors
from stridelab.text.display import encodable

APPLICATION_ID = int.from_bytes(b"SLmm")
FORMAT_VERSION = 1
CHUNK_ROWS = 20_000
_BUSY_SECONDS = 60

_SCHEMA = (
    "CREATE TABLE memories (row INTEGER PRIMARY KEY, text TEXT NOT NULL, vector BLOB NOT NULL)",
    "CREATE TABLE batches (name TEXT PRIMARY KEY, earlier TEXT, start INTEGER, stop INTEGER)",
    "CREATE INDEX batch_ends ON batches (stop)",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)
_LINEAGE = """
WITH RECURSIVE lineage(earlier, start, stop) AS (
    SELECT earlier, start, stop FROM batches WHERE name = ?
    UNION ALL SELECT b.earlier, b.start, b.stop FROM batches b JOIN lineage l ON b.name = l.earlier
)
SELECT text, vector FROM lineage JOIN memories ON row >= start AND row < stop ORDER BY row
"""


@dataclass(frozen=True)
class Memories:
    texts: Sequence[str]
    vectors: Vectors


class Archive:
    """A memory file, created by the first write. Threads and processes may share it."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def __len__(self) -> int:
        if not self.path.exists():
            return 0
        with self._connected() as db:
            return _size(db) if self._is_set_up(db) else 0

    def add(self, memories: Memories, earlier: str | None = None) -> str:
        """Store a batch that follows the one named `earlier`, and give its name.

        The name comes from the contents, so storing the same again changes nothing.
        """
        name = hashlib.sha256(json.dumps([earlier, *memories.texts]).encode()).hexdigest()[:32]
        texts = [encodable(text) for text in memories.texts]
        vectors = memories.vectors.astype("<f4").reshape(len(texts), DIMENSIONS)
        with self._connected() as db, db:
            db.execute("BEGIN IMMEDIATE")
            if not self._is_set_up(db):
                for statement in _SCHEMA:
                    db.execute(statement)
            rows = range(start := _size(db), start + len(texts))
            batch = [name, earlier, rows.start, rows.stop]
            if db.execute("INSERT OR IGNORE INTO batches VALUES (?, ?, ?, ?)", batch).rowcount:
                values = zip(rows, texts, (vector.tobytes() for vector in vectors), strict=True)
                db.executemany("INSERT INTO memories VALUES (?, ?, ?)", values)
        return name

    def lineage(self, name: str) -> Memories:
        """The memories of a batch and of all that it follows, oldest first."""
        with self._connected() as db:
            known = "SELECT 1 FROM batches WHERE name = ?"
            if not self._is_set_up(db) or not db.execute(known, [name]).fetchone():
                raise InputError(f"{self.path}: has lost the memories of this run's earlier trials")
            return _memories(db.execute(_LINEAGE, [name]).fetchall())

    def rows(self, numbers: Sequence[int]) -> Memories:
        query = "SELECT text, vector FROM json_each(?) JOIN memories ON row = value ORDER BY row"
        with self._connected() as db:
            return _memories(db.execute(query, [json.dumps(list(numbers))]).fetchall())

    def vectors(self, rows: range) -> Iterator[Vectors]:
        """The vectors of `rows`, a chunk at a time, so that writers need not wait for them all."""
        for start in range(0, len(rows), CHUNK_ROWS):
            yield self.rows(rows[start : start + CHUNK_ROWS]).vectors

    def fingerprint(self, size: int) -> str:
        """A hash of the first `size` memories, which changes if the file is replaced."""
        query = "SELECT name FROM batches WHERE stop >= ? ORDER BY stop, rowid LIMIT 1"
        if size > len(self):
            raise InputError(f"{self.path}: holds {len(self)} memories, fewer than {size}")
        with self._connected() as db:
            name: str = db.execute(query, [size]).fetchone()[0]
        return name[:12]

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, _BUSY_SECONDS, isolation_level=None)) as db:
                db.execute("PRAGMA synchronous = FULL")
                yield db
        except sqlite3.Error as error:
            raise InputError(f"{self.path}: cannot be used as a memory file ({error})") from None

    def _is_set_up(self, db: sqlite3.Connection) -> bool:
        """False for an empty file. Anyone else's database is refused, and left as it is."""
        owner, version, tables = db.execute(
            "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master) "
            "FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if tables and owner != APPLICATION_ID:
            raise InputError(f"{self.path}: a database, but not a memory file")
        if version > FORMAT_VERSION:
            raise InputError(f"{self.path}: written by a later stridelab; upgrade to read it")
        return bool(tables)


def _size(db: sqlite3.Connection) -> int:
    size: int = db.execute("SELECT coalesce(max(row) + 1, 0) FROM memories").fetchone()[0]
    return size


def _memories(rows: Sequence[tuple[str, bytes]]) -> Memories:
    vectors = np.frombuffer(b"".join(vector for _, vector in rows), dtype="<f4")
    return Memories([text for text, _ in rows], vectors.reshape(-1, DIMENSIONS))

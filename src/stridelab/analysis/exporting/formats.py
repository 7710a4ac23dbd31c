"""Writes a run's rows as JSON Lines, CSV or Parquet, one row in memory at a time."""

import codecs
import csv
import json
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import IO, Any

from stridelab.analysis.exporting import rows, training
from stridelab.analysis.exporting.rows import Row
from stridelab.analysis.output_files import names_folder
from stridelab.errors import InputError, located, unknown_name
from stridelab.runs.store import Store
from stridelab.text.display import printable

TABLES: Mapping[str, tuple[Callable[[Store], Iterator[Row]], Sequence[str]]] = {
    "decisions": (rows.decision_rows, rows.DECISION_COLUMNS),
    "trials": (rows.trial_rows, rows.TRIAL_COLUMNS),
    "requests": (rows.request_rows, rows.REQUEST_COLUMNS),
}
TRAINING_TABLES: Mapping[str, Callable[[Store], Iterator[Row]]] = {
    "demonstrations": training.demonstration_rows,
    "demonstration-completions": training.as_completions(training.demonstration_rows),
    "optimal-play": training.optimal_play_rows,
    "optimal-completions": training.as_completions(training.optimal_play_rows),
    "preferences": training.preference_rows,
}
FORMATS = ("jsonl", "csv", "parquet")
DEFAULT_FORMAT = "jsonl"
BATCH_ROWS = 5000

_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")
_USUAL_TYPES: Mapping[str, type] = {
    **dict.fromkeys(["optimal", "paper_optimal", "cached"], bool),
    **dict.fromkeys(["regret", "payoff", "cost"], float),
    **dict.fromkeys(["decision", "prompt_tokens", "completion_tokens"], int),
}
"""For columns that can be wholly empty, so that runs can be concatenated."""


def destination(out: str, table: str, format: str | None) -> tuple[Path, str]:
    """The file that `out` asks for, and its format, which a suffix must agree with."""
    path = Path(out)
    if names_folder(out):
        format = format or DEFAULT_FORMAT
        return path / f"{table}.{format}", format
    suffix = path.suffix[1:].lower()
    if suffix and suffix not in FORMATS:
        raise InputError(
            f"{out}: the suffix must be that of a --format ({', '.join(FORMATS)}). `stridelab "
            "report` writes LaTeX and Markdown with --tables DIR, and figures with --figures DIR"
        )
    if suffix and format in FORMATS and format != suffix:
        raise InputError(f"{out}: the suffix says {suffix}, but --format says {format}")
    return path, format or suffix or DEFAULT_FORMAT


def export(folder: Path, table: str, format: str, file: IO[bytes]) -> int:
    """Write one of a run's tables to `file`, and return the number of rows."""
    if format not in FORMATS:
        raise InputError(unknown_name("format", format, FORMATS))
    if table not in TABLES and table not in TRAINING_TABLES:
        raise InputError(unknown_name("table", table, [*TABLES, *TRAINING_TABLES]))
    if table in TRAINING_TABLES and format != "jsonl":
        raise InputError(f"{table} holds conversations, so its format is jsonl, not {format}")
    with Store(folder) as store:
        if table in TRAINING_TABLES:
            with located(folder):
                store.games.require_games()
            return _write_jsonl(TRAINING_TABLES[table](store), file)
        read, columns = TABLES[table]
        if format == "jsonl":
            return _write_jsonl(read(store), file)
        # Factors and measures add columns, which have to be known before the first row. The rows
        # wait on disk, since a run in progress would give others if it were read again.
        with tempfile.TemporaryFile() as spool:
            types = defaultdict[str, set[type]](set, {name: set() for name in columns})
            count = _write_jsonl(_noting_types(read(store), types, format), spool)
            spool.seek(0)
            (write_csv if format == "csv" else _write_parquet)(map(json.loads, spool), types, file)
        return count


def _noting_types(
    source: Iterable[Row], types: defaultdict[str, set[type]], format: str
) -> Iterator[Row]:
    for row in source:
        if format != "csv" or not row.keys() <= types.keys():  # CSV needs only the names.
            for name, value in row.items():
                is_huge = isinstance(value, int) and value.bit_length() > 63
                types[name].add(str if is_huge else type(value))
        yield row


def _write_jsonl(source: Iterable[Row], file: IO[bytes]) -> int:
    """Write JSON Lines in ASCII, so that no control character reaches a terminal."""
    count = 0
    for row in source:
        file.write(json.dumps(row).encode() + b"\n")
        count += 1
    return count


def write_csv(source: Iterable[Row], columns: Iterable[str], file: IO[bytes]) -> None:
    names = list(columns)
    writer = csv.writer(codecs.getwriter("utf-8")(file))
    safe = lru_cache(maxsize=256)(_spreadsheet_text)  # Most columns repeat a few words.
    writer.writerow(map(safe, names))
    writer.writerows(
        [safe(_as_text(v)) if isinstance(v, (str, list, dict)) else v for v in map(row.get, names)]
        for row in source
    )


def _spreadsheet_text(text: str) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) or text[:1] == "\t" else text


def _write_parquet(source: Iterator[Row], types: Mapping[str, set[type]], file: IO[bytes]) -> None:
    import pyarrow as pa
    from pyarrow import parquet

    arrow = {bool: pa.bool_(), int: pa.int64(), float: pa.float64(), str: pa.string()}
    kinds = {name: _common_type(name, seen - {type(None)}) for name, seen in types.items()}
    schema = pa.schema([(name, arrow[kind]) for name, kind in kinds.items()])
    casts: dict[str, Callable[[Any], object]] = {
        name: _as_text if kind is str else kind for name, kind in kinds.items()
    }
    with parquet.ParquetWriter(file, schema) as writer:
        while batch := list(islice(source, BATCH_ROWS)):
            columns = {
                name: [None if row.get(name) is None else cast(row[name]) for row in batch]
                for name, cast in casts.items()
            }
            writer.write_table(pa.table(columns, schema))


def _common_type(name: str, seen: set[type]) -> type:
    """The one type for a column's values. Mixed kinds, such as prices and `accept`, are text."""
    if not seen:
        return _USUAL_TYPES.get(name, str)
    if seen == {int, float}:
        return float
    return seen.pop() if seen in ({bool}, {int}, {float}) else str


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

"""Who the subjects of a table are, and what a run may record of them.

People share runs, and an id may be a name, an address or a worker's id. So only serial numbers and
the codes that a program made up are stored. Any other id becomes a keyed hash, whose key stays in
the user's own folder: it is the same in each of their imports, and nobody else can test a guess.
"""

import hmac
import re
import secrets
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

from stridelab.analysis.importing.columns import SubjectRows, texts_of
from stridelab.errors import InputError, unknown_name, warn
from stridelab.files.grids import column_name
from stridelab.files.recorded import Subject
from stridelab.files.tables import Row
from stridelab.models.environment import home

MAX_ID_LENGTH = 200
PSEUDONYM_LENGTH = 12

_SERIAL_NUMBER = re.compile(r"[A-Za-z]?[-_]?\d{1,4}")


class Identities:
    def __init__(self, table: SubjectRows, source: str, file: int) -> None:
        """The subjects belong to the study `source`, of whose files this is number `file`."""
        self._table, self._source, self._file = table, source, file
        self._per_session = table.mapping.ids_per_session
        self.kept = {table.column_of(heading): heading for heading in table.mapping.kept}
        """The further columns to store, each with the heading that the user gave."""
        for column in self.kept.keys() - table.headings.keys():
            known = table.headings.values()
            raise InputError(f"--keep: {unknown_name('column', self.kept[column], known)}")
        self._as_written = {"subject", "partner"} if "subject" in self.kept else set(self.kept)
        if table.export.columns.get("subject") == table.headings["subject"]:
            self._as_written.add("subject")  # The program's own codes name nobody.
        self._is_noted = False

    def subject(self, row: Row, column: str = "subject") -> Subject:
        name = _written_id(row, column)
        if column not in self._as_written and not _SERIAL_NUMBER.fullmatch(name):
            name = hmac.new(_key(home()), name.encode(errors="replace"), "sha256").hexdigest()
            name = name[:PSEUDONYM_LENGTH]
            if not self._is_noted:
                self._is_noted = True
                warn(f"{row.table_place}: ids are stored as pseudonyms; --keep subject keeps them")
        if self._per_session:
            name = f"{self._file + 1}-{self._sessions[texts_of(row, ['session'])]}-{name}"
        facts = {
            column_name(heading.rpartition(".")[2]): texts_of(row, [kept])[0]
            for kept, heading in self.kept.items()
            if column == "subject" and kept not in ("subject", "partner") and row.has(kept)
        }
        return Subject(name, f"Subject {name} of {self._source}", facts)

    @cached_property
    def _sessions(self) -> dict[tuple[str, ...], int]:
        """Each session's number. Its own label might be a date, a place or a person."""
        labels = dict.fromkeys(texts_of(row, ["session"]) for row in self._table.rows)
        return {label: number for number, label in enumerate(labels, start=1)}

    def check(self, parameters: Sequence[str]) -> None:
        """Refuse ids that may or may not be one person, as comparisons pair by person."""
        columns = ["game", "round", *self._table.treatments, *parameters]
        first_rows: dict[str, Row] = {}
        conditions: dict[str, dict[str, set[tuple[str, ...]]]] = defaultdict(dict)
        for row in self._table.subjects:
            name = _written_id(row, "subject")
            first = first_rows.setdefault(name, row)
            is_elsewhere = texts_of(row, ["session"]) != texts_of(first, ["session"])
            if is_elsewhere and self._per_session is None and _SERIAL_NUMBER.fullmatch(name):
                raise InputError(
                    f"{row.place}: row {first.line} has this id in another session. Give "
                    "--ids-per-session if each session numbers its subjects afresh, or "
                    "--same-ids if the same people came back"
                )
            conditions[name.casefold()].setdefault(name, set()).add(texts_of(row, columns))
        for spellings in (own for own in conditions.values() if len(own) > 1):
            one, other, *_ = (first_rows[name] for name in spellings)
            # Two rows in one condition can only be two people.
            if not set.intersection(*spellings.values()):
                raise InputError(
                    f"{other.place}: this id and that of row {one.line} differ only in case. "
                    "Spell them alike if they are one person, and otherwise change one"
                )
            warn(f"{other.place}: this id and that of row {one.line} are two subjects")


def _written_id(row: Row, column: str) -> str:
    """Case counts, as survey platforms' ids can differ in it alone."""
    name = " ".join(unicodedata.normalize("NFKC", row.text(column)).split())
    if len(name) > MAX_ID_LENGTH:
        raise row.fault(column, f"an id has at most {MAX_ID_LENGTH} characters")
    return name


@cache
def _key(folder: Path) -> bytes:
    """Where it cannot be kept, it lasts for this import."""
    path, key = folder / "pseudonyms.key", secrets.token_bytes(32)
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        path.touch(0o600)
        if kept := path.read_bytes():
            return kept
        path.write_bytes(key)
    return key

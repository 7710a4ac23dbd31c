"""Reads rows straight from the pages of a SQLite file that SQLite itself refuses.

It follows https://www.sqlite.org/fileformat.html. It trusts neither the schema nor the b-trees, so
one bad page costs only the rows on it, and a row's table must be told from its values.
"""

import mmap
import struct
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TypeAlias

Row: TypeAlias = tuple[str | int | float | None, ...]

PAGE_SIZE = 4096
"""SQLite's default, assumed when the header does not give one."""

_MAGIC = b"SQLite format 3\0"
_TABLE_LEAF = 13
_INTEGER_BYTES = {1: 1, 2: 2, 3: 3, 4: 4, 5: 6, 6: 8}
_CONSTANTS = {0: None, 8: 0, 9: 1}
_FLOAT = 7
_LOG_HEADER, _FRAME_HEADER = 32, 24


def surviving_rows(path: Path) -> Iterator[tuple[int, Row]]:
    """Each row that can still be decoded, with its rowid. Pages that were freed may repeat rows."""
    with ExitStack() as files:
        log = path.with_name(f"{path.name}-wal")
        pages = _Pages(_mapped(path, files), _mapped(log, files))
        # The first page holds only the schema.
        for number in range(2, pages.count + 1):
            page = pages[number]
            if page[0] != _TABLE_LEAF:
                continue
            for index in range(min(_unsigned(page[3:5]), pages.size // 2)):
                with suppress(ValueError, IndexError, struct.error):
                    yield _cell(pages, page, _unsigned(page[8 + 2 * index : 10 + 2 * index]))


class _Pages:
    """The file's pages by number, from 1, with those committed to its write-ahead log on top."""

    def __init__(self, file: bytes | mmap.mmap, log: bytes | mmap.mmap) -> None:
        self._file, self._log = file, log
        stated = _unsigned(file[16:18])
        is_sound = file[:16] == _MAGIC and stated >= 512 and stated.bit_count() == 1
        self.size = stated if is_sound else PAGE_SIZE
        self._logged = self._committed_frames()
        self.count = max([-(-len(file) // self.size), *self._logged])

    def __getitem__(self, number: int) -> bytes:
        if not 1 <= number <= self.count:
            raise IndexError(number)
        source = self._log if number in self._logged else self._file
        start = self._logged.get(number, (number - 1) * self.size)
        return source[start : start + self.size].ljust(self.size, b"\0")

    def _committed_frames(self) -> dict[int, int]:
        """Where in the log the latest copy of each page starts."""
        log, step = self._log, _FRAME_HEADER + self.size
        most_pages = (len(self._file) + len(log)) // self.size
        committed: dict[int, int] = {}
        pending: dict[int, int] = {}
        for start in range(_LOG_HEADER, len(log) - step + 1, step):
            number, ends_commit = struct.unpack_from(">II", log, start)
            # Frames from before the log was last reset have another salt.
            if log[start + 8 : start + 16] == log[16:24] and 1 <= number <= most_pages:
                pending[number] = start + _FRAME_HEADER
                if ends_commit:
                    committed |= pending
                    pending = {}
        return committed


def _mapped(path: Path, files: ExitStack) -> bytes | mmap.mmap:
    if not path.is_file() or not path.stat().st_size:
        return b""
    file = files.enter_context(path.open("rb"))
    return files.enter_context(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))


def _cell(pages: _Pages, page: bytes, start: int) -> tuple[int, Row]:
    length, start = _varint(page, start)
    rowid, start = _varint(page, start)
    on_page = _bytes_on_page(length, pages.size)
    payload = bytearray(page[start : start + on_page])
    following = _unsigned(page[start + on_page : start + on_page + 4])
    visited = set()
    while len(payload) < length:
        if following in visited:
            raise ValueError("the overflow pages form a loop")
        visited.add(following)
        overflow = pages[following]
        following = _unsigned(overflow[:4])
        payload += overflow[4:]
    return rowid, _record(bytes(payload[:length]))


def _bytes_on_page(length: int, page_size: int) -> int:
    """How much of a row stands on its own page. The rest is in a chain of overflow pages."""
    most, least = page_size - 35, (page_size - 12) * 32 // 255 - 23
    if length <= most:
        return length
    fitting = least + (length - least) % (page_size - 4)
    return fitting if fitting <= most else least


def _record(payload: bytes) -> Row:
    header_end, position = _varint(payload, 0)
    values: list[str | int | float | None] = []
    start = header_end
    while position < header_end:
        kind, position = _varint(payload, position)
        size = _size_of(kind)
        data, start = payload[start : start + size], start + size
        if kind in _CONSTANTS:
            values.append(_CONSTANTS[kind])
        elif kind in _INTEGER_BYTES:
            values.append(int.from_bytes(data, signed=True))
        elif kind == _FLOAT:
            values.append(struct.unpack(">d", data)[0])
        else:
            values.append(data.decode())
    if start != len(payload):
        raise ValueError("the values do not fill the row")
    return tuple(values)


def _size_of(kind: int) -> int:
    """The bytes that a value of this serial type takes."""
    if kind in _CONSTANTS:
        return 0
    if kind <= _FLOAT:
        return _INTEGER_BYTES.get(kind, 8)
    if kind < 13 or kind % 2 == 0:
        raise ValueError("a run holds no blobs")
    return (kind - 13) // 2


def _varint(data: bytes, start: int) -> tuple[int, int]:
    """The variable-length integer at `start`, and the position after it."""
    value = 0
    for position in range(start, start + 8):
        value = value << 7 | data[position] & 0x7F
        if data[position] < 0x80:
            return value, position + 1
    raise ValueError("no length or rowid of a run is so large")


def _unsigned(data: bytes) -> int:
    return int.from_bytes(data)

"""Shortens results to suit a model's context, and keeps the rest to be read page by page."""

import json
import math
import secrets
from collections.abc import Callable, Mapping, Sequence
from itertools import count, islice
from typing import Annotated, Any, TypeVar

import numpy as np
from pydantic import BaseModel, Field, JsonValue
from pydantic_core import to_jsonable_python

from stridelab.core.rules import Solution
from stridelab.errors import InputError, shorten, unknown_name
from stridelab.tools.arguments import Count, Written
from stridelab.values import Described

MAX_CHARACTERS = 6000
"""The size limit of one text or one piece of data in a result."""
KEPT = 16
MAX_KEPT_BYTES = 200_000_000
ALWAYS_KEPT = 4
"""The most that one call leaves out. These stay, however large their arrays."""
HANDLE_BITS = 128
"""The size of a name that another client must not be able to guess."""

ItemT = TypeVar("ItemT")


class Page(Described):
    value: JsonValue
    """The items, or the characters of a text, from `start` on."""
    total: int | None = None
    next_start: int | None = None
    """Where the next page starts; null after the last."""
    left_out: list[str] = Field(default_factory=list)


class Pager:
    def __init__(self, *, is_shared: bool = False) -> None:
        """If it `is_shared` between clients, none can guess another's references."""
        self._is_shared = is_shared
        self._kept: dict[str, object] = {}
        self._numbers = count(1)

    def text(self, text: str, *, keep_end: bool = False) -> str:
        """`text`, or one end of it with a note that says how to read the rest."""
        if len(text) <= MAX_CHARACTERS:
            return text
        start = 0 if keep_end else MAX_CHARACTERS
        how = f'read_more(reference="{self._keep(text)}", start={start})'
        note = f"[{len(text) - MAX_CHARACTERS:,} characters are left out here: {how}]"
        return (
            f"{note}\n{text[-MAX_CHARACTERS:]}" if keep_end else f"{text[:MAX_CHARACTERS]}\n{note}"
        )

    def fit(self, record: BaseModel | Mapping[str, Any]) -> tuple[dict[str, Any], list[str]]:
        """The fields that fit, each one whole and the smallest first, and notes on the others."""
        fields = _fields(record)
        sized = {
            name: found
            for name, value in fields.items()
            if (found := _within(value, MAX_CHARACTERS))
        }
        room, shown = MAX_CHARACTERS, set()
        for name in sorted(sized, key=lambda name: sized[name][1]):
            if (room := room - sized[name][1]) >= 0:
                shown.add(name)
        reference = self._keep(fields) if len(shown) < len(fields) else ""
        notes = [
            f"{name} ({_size(value)}): {_how_to_read(reference, [name])}"
            for name, value in fields.items()
            if name not in shown
        ]
        return {name: sized[name][0] for name in fields if name in shown}, notes

    def first_items(
        self, name: str, items: Sequence[ItemT], abridge: Callable[[ItemT], ItemT]
    ) -> tuple[list[Any], list[str]]:
        """The leading items that fit once abridged, and a note if that is less than all."""
        abridged = [abridge(item) for item in items[:MAX_CHARACTERS]]
        shown = _leading(abridged, None)
        if abridged[: len(shown)] == list(items):
            return shown, []
        how = _how_to_read(self._keep(items), [])
        return shown, [f"{name} is shortened. All of it ({_size(items)}): {how}"]

    def read_more(
        self,
        reference: Annotated[str, Field(description="From the note on what was left out.")],
        path: Annotated[
            Sequence[Written],
            Field(description='Keys and indices that lead to one part, such as ["values", "0"].'),
        ] = (),
        start: Annotated[Count, Field(description="The first item or character, from 0.")] = 0,
    ) -> Page:
        """Read a page of something that was too large for an earlier result."""
        if reference not in self._kept:
            raise InputError(
                f"nothing is kept as {shorten(reference)!r}. Only the latest large results are, "
                "so repeat the call that gave it"
            )
        part: Any = self._kept.pop(reference)
        self._kept[reference] = part
        for key in path:
            part = _child(part, key)
        if isinstance(part, str):
            return _page(part[start : start + MAX_CHARACTERS], start, len(part))
        if isinstance(part, BaseModel | Mapping):
            keys, values = list(_fields(part)), list(_fields(part).values())
        elif _is_list(part):
            keys, values = None, part
        else:
            return Page(value=_as_json(part, [MAX_CHARACTERS]))
        items = _leading(values[start:], None if keys is None else keys[start:])
        if items or start >= len(values):
            named = items if keys is None else dict(zip(keys[start:], items, strict=False))
            return _page(named, start, len(values))
        inner = _how_to_read(reference, [*path, str(start) if keys is None else keys[start]])
        note = f"the next item ({_size(values[start])}) needs pages of its own: {inner}"
        skipped = _page([None], start, len(values))
        return skipped.model_copy(update={"value": None, "left_out": [note]})

    def _keep(self, value: object) -> str:
        number = secrets.randbits(HANDLE_BITS) if self._is_shared else next(self._numbers)
        reference = f"result-{number}"
        self._kept[reference] = value
        while len(self._kept) > (KEPT if self._array_bytes() <= MAX_KEPT_BYTES else ALWAYS_KEPT):
            del self._kept[next(iter(self._kept))]
        return reference

    def _array_bytes(self) -> int:
        records = (kept for kept in self._kept.values() if isinstance(kept, dict))
        return sum(getattr(value, "nbytes", 0) for record in records for value in record.values())


class _NoRoomError(Exception):
    pass


def _page(value: Any, start: int, total: int) -> Page:
    if start and start >= total:
        raise InputError(f"start must be below {total}, but is {start}")
    end = start + len(value)
    return Page(value=value, total=total, next_start=end if end < total else None)


def _leading(values: Any, keys: Sequence[str] | None) -> list[JsonValue]:
    """As many of the first values as fit, along with their keys."""
    room, items = MAX_CHARACTERS, []
    for index, value in enumerate(islice(values, MAX_CHARACTERS)):
        room -= len(keys[index]) + 3 if keys else 0
        if (found := _within(value, room)) is None:
            break
        items.append(found[0])
        room -= found[1]
    return items


def _within(value: object, room: int) -> tuple[JsonValue, int] | None:
    """`value` as JSON data with its length. It stops at the limit, as an array may be vast."""
    left = [room]
    try:
        return _as_json(value, left), room - left[0]
    except _NoRoomError:
        return None


def _as_json(value: Any, left: list[int]) -> JsonValue:
    data: JsonValue
    if isinstance(value, BaseModel | Mapping):
        fields = _fields(value)
        data = {name: _as_json(item, left) for name, item in fields.items()}
        left[0] -= 3 + sum(len(name) + 3 for name in fields)
    elif _is_list(value):
        data = [_as_json(item, left) for item in value]
        left[0] -= 3
    else:
        value = value.item() if isinstance(value, np.generic) else value
        is_missing = isinstance(value, float) and not math.isfinite(value)
        data = None if is_missing else to_jsonable_python(value)
        left[0] -= len(json.dumps(data, ensure_ascii=False)) + 1
    if left[0] < 0:
        raise _NoRoomError
    return data


def _fields(record: BaseModel | Mapping[Any, Any]) -> dict[str, Any]:
    if not isinstance(record, BaseModel):
        return {str(key): value for key, value in record.items()}
    kind = type(record)
    names = [name for name, field in kind.model_fields.items() if not field.exclude]
    if isinstance(record, Solution):  # Its notes stand beside it, where they are never paged.
        names.remove("notes")
    return {name: getattr(record, name) for name in (*names, *kind.model_computed_fields)}


def _child(part: Any, key: str) -> Any:
    if isinstance(part, BaseModel | Mapping):
        if key not in (fields := _fields(part)):
            raise InputError(f"path: {unknown_name('key', key, fields)}")
        return fields[key]
    if not _is_list(part):
        raise InputError(f"path: {shorten(key)!r} goes past a single value")
    if not (key.isdecimal() and len(key) < 20 and int(key) < len(part)):
        raise InputError(f"path: expected an index below {len(part)}, but found {shorten(key)!r}")
    return part[int(key)]


def _is_list(value: object) -> bool:
    return isinstance(value, list | tuple | range | np.ndarray)


def _size(value: Any) -> str:
    if isinstance(value, str):
        return f"{len(value):,} characters"
    lengths = []
    while _is_list(value) and len(value):
        lengths.append(len(value))
        value = value[0]
    return f"{' x '.join(map(str, lengths))} items" if lengths else "an object"


def _how_to_read(reference: str, path: Sequence[str]) -> str:
    return f'read_more(reference="{reference}", path={json.dumps(list(path))})'

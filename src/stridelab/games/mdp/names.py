"""States, actions and participants go by names or, without any, by their numbers from 0."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from numbers import Integral
from typing import Annotated, Any, TypeAlias

from pydantic import BeforeValidator

from stridelab.errors import InputError, located, unknown_name
from stridelab.games.mdp.arrays import describe_found, is_list

Name: TypeAlias = int | str

MAX_COUNT = 10_000_000
MAX_NAME_LENGTH = 200
MAX_SUGGESTED_FROM = 5000

_WHOLE = re.compile(r"(0|-?[1-9][0-9]{0,14})(\.0+)?")


def read_name(data: object) -> Name:
    """A name. `3`, `3.0` and `"3"` are one name, as files cannot all tell them apart."""
    if isinstance(data, Integral) and not isinstance(data, bool) and abs(int(data)) < 10**15:
        return int(data)
    text = str(data).strip() if isinstance(data, str | float) and data == data else ""
    if not 0 < len(text) <= MAX_NAME_LENGTH:
        raise InputError(
            f"expected a whole number or a name of up to {MAX_NAME_LENGTH} characters, but found "
            f"{describe_found(data)}"
        )
    whole = _WHOLE.fullmatch(text)
    return int(whole[1]) if whole else unicodedata.normalize("NFC", text)


def read_count_or_names(data: object) -> int | tuple[Name, ...]:
    if is_list(data) and 0 < len(data) <= MAX_COUNT:
        names = tuple(map(read_name, data))
        if len(set(names)) < len(names):
            raise InputError(f"{Counter(names).most_common(1)[0][0]!r} appears twice")
        return names
    count = read_name(data) if isinstance(data, Integral | float | str) else None
    if not isinstance(count, int) or not 0 < count <= MAX_COUNT:
        raise InputError(
            f"expected a count from 1 to {MAX_COUNT:,} or a list of names, but found "
            f"{describe_found(data)}"
        )
    return count


CheckedName: TypeAlias = Annotated[Name, BeforeValidator(read_name)]
CountOrNames: TypeAlias = Annotated[int | tuple[Name, ...], BeforeValidator(read_count_or_names)]


def count_of(listed: int | Sequence[Name]) -> int:
    return listed if isinstance(listed, int) else len(listed)


class Names:
    """Translates between names and positions in arrays."""

    def __init__(self, what: str, listed: int | Sequence[Name]) -> None:
        self.what = what
        self.all: Sequence[Name] = range(listed) if isinstance(listed, int) else listed

    def __len__(self) -> int:
        return len(self.all)

    def __getitem__(self, position: int) -> Name:
        return self.all[position]

    def position(self, data: object) -> int:
        name = read_name(data)
        if isinstance(self.all, range):
            if isinstance(name, int) and name in self.all:
                return name
            raise InputError(f"unknown {self.what} {name!r}; they go from 0 to {len(self) - 1}")
        if name not in self._positions:
            raise InputError(unknown_name(self.what, name, self.all[:MAX_SUGGESTED_FROM]))
        return self._positions[name]

    @cached_property
    def _positions(self) -> dict[Name, int]:
        return {name: position for position, name in enumerate(self.all)}


def named_entries(data: object, place: str) -> list[tuple[Name, Any]]:
    """A mapping's items, with each key read as a name."""
    with located(place):
        return [(read_name(key), value) for key, value in as_mapping(data).items()]


def as_mapping(data: object) -> Mapping[Any, Any]:
    if not isinstance(data, Mapping):
        raise InputError(f"expected names with values, but found {describe_found(data)}")
    return data

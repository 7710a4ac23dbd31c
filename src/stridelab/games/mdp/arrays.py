"""Arrays as parameters: checked once, never changed, and stored as JSON lists."""

import hashlib
import math
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from numbers import Real
from typing import Any, Self, TypeAlias, TypeGuard

import numpy as np
from numpy.typing import NDArray
from pydantic_core import core_schema

from stridelab.errors import InputError, shorten
from stridelab.text.numerals import number_in_document
from stridelab.values import FOR_A_DIGEST

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Flags: TypeAlias = NDArray[np.bool_]

MAX_MAGNITUDE = 1e100
"""Sums of numbers below this cannot overflow."""
MAX_DIMENSIONS = 4
MAX_CELLS = 200_000_000
"""Nulls would let a small file stand for a vast array."""

_MINUS_INFINITY = re.compile(r"[-\u2212]\.?(inf(inity)?|\u221e)", re.IGNORECASE)


class ArrayField(ABC):
    """A large array in a Pydantic field. It is checked when first read, and never again."""

    @classmethod
    @abstractmethod
    def read(cls, data: object) -> "ArrayField": ...

    @abstractmethod
    def to_json(self) -> Any: ...

    @abstractmethod
    def contents(self) -> Sequence[NDArray[Any]]:
        """The arrays by which two values are equal."""

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, ArrayField) or len(self.contents()) != len(other.contents()):
            return False
        return all(map(np.array_equal, self.contents(), other.contents()))

    def __hash__(self) -> int:
        return hash(tuple(array.shape for array in self.contents()))

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> core_schema.CoreSchema:
        return core_schema.no_info_plain_validator_function(
            lambda data: data if isinstance(data, cls) else cls.read(data),
            json_schema_input_schema=core_schema.any_schema(),
            serialization=core_schema.plain_serializer_function_ser_schema(
                cls._written, info_arg=True
            ),
        )

    def _written(self, info: core_schema.SerializationInfo) -> Any:
        if info.context != FOR_A_DIGEST:
            return self.to_json()
        return [
            (array.shape, hashlib.sha256(np.ascontiguousarray(array).data).hexdigest())
            for array in self.contents()
        ]


class Numbers(ArrayField):
    """An array of finite numbers."""

    def __init__(self, array: Floats) -> None:
        self.array = array
        array.flags.writeable = False

    def __repr__(self) -> str:
        return f"Numbers(shape={self.array.shape})"

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.array(self.array, dtype=dtype, copy=copy)

    @classmethod
    def read(cls, data: object) -> Self:
        return cls(read_array(data, ""))

    def to_json(self) -> Any:
        return self.array.tolist()

    def contents(self) -> Sequence[Floats]:
        return [self.array]


def is_list(data: object) -> TypeGuard[Sequence[Any]]:
    return isinstance(data, list | tuple) or (isinstance(data, np.ndarray) and data.ndim > 0)


def is_instance_from(data: object, module: str, *classes: str) -> bool:
    """`isinstance`, for a library that is too slow to import only to ask."""
    kinds = type(data).__mro__
    return any(kind.__name__ in classes and kind.__module__.startswith(module) for kind in kinds)


def is_sparse(data: object) -> bool:
    return is_instance_from(data, "scipy.sparse", "sparray", "spmatrix")


def is_minus_infinity(data: object) -> bool:
    """Whether `data` is the reward that marks an action which a state lacks."""
    return isinstance(data, Real | str) and bool(_MINUS_INFINITY.fullmatch(str(data).strip()))


def read_number(data: object, place: str, *, minus_infinity: bool = False) -> float:
    """A finite number, or a numeral such as `1/3`. With `minus_infinity`, that too."""
    if minus_infinity and not isinstance(data, int) and is_minus_infinity(data):
        return -math.inf
    number: Any = number_in_document(data) if isinstance(data, str) else data
    if not isinstance(number, Real) or isinstance(number, bool):
        raise InputError(f"{place}: expected a number, but found {describe_found(data)}")
    if not abs(number) <= MAX_MAGNITUDE:  # type: ignore[operator]
        found = "NaN" if number != number else describe_found(data)
        raise InputError(f"{place}: expected a finite number below 1e100, but found {found}")
    return float(number)


def read_array(
    data: object, place: str, *, blanks: bool = False, minus_infinity: bool = False
) -> Floats:
    """A new rectangular array. With `blanks`, a null gives NaN in all the cells that it covers."""
    if isinstance(data, Numbers):
        return data.array.copy()
    if is_instance_from(data, "pandas", "DataFrame", "Series"):
        data = np.asarray(data)
    if not is_list(data):
        raise InputError(f"{place}: expected a list, but found {describe_found(data)}")
    with suppress(TypeError, ValueError, OverflowError):
        array = np.array(data, dtype=np.float64, order="C")
        lowest = array.min(where=array != -np.inf, initial=0) if minus_infinity else array.min()
        if lowest >= -MAX_MAGNITUDE and array.max() <= MAX_MAGNITUDE:
            return array
    # Something is amiss, or not a plain number, so go cell by cell to be able to say where.
    shape, rows = _shape(data), []
    read = partial(read_number, minus_infinity=minus_infinity)
    for index, row in _rows(data, (), shape, place, blanks):
        here = f"{place}{subscripts(index)}"
        cells = enumerate(row)
        numbers = [np.nan if blanks and c is None else read(c, f"{here}[{at}]") for at, c in cells]
        rows.append((index, numbers))
    if math.prod(shape) > MAX_CELLS:
        raise InputError(f"{place}: the shape {subscripts(shape)} is past {MAX_CELLS:,} numbers")
    array = np.full(shape, np.nan)
    for index, numbers in rows:
        array[index] = numbers
    return array


def describe_found(data: object) -> str:
    if data is None:
        return "nothing"
    if is_list(data):
        return f"a list of {len(data)}"
    if isinstance(data, int) and data.bit_length() > 256:
        return "a huge number"
    return shorten(repr(data.item() if isinstance(data, np.generic) else data))


def subscripts(index: Sequence[object]) -> str:
    return "".join(f"[{part}]" for part in index)


def _shape(data: object) -> tuple[int, ...]:
    """The lengths along the first entries that are not null."""
    shape: list[int] = []
    level = [data]
    while level and is_list(level[0]) and len(shape) < MAX_DIMENSIONS:
        shape.append(len(level[0]))
        level = [item for items in level if is_list(items) for item in items if item is not None]
    return tuple(shape)


def _rows(
    data: object, index: tuple[int, ...], shape: tuple[int, ...], place: str, blanks: bool
) -> Iterator[tuple[tuple[int, ...], Sequence[Any]]]:
    """Each innermost list with its index, checked against `shape`. `blanks` lets nulls pass."""
    if data is None and blanks:
        return
    here, length = f"{place}{subscripts(index)}", shape[len(index)]
    if not length:
        raise InputError(f"{here}: the list is empty")
    if not is_list(data) or len(data) != length:
        raise InputError(
            f"{here}: expected a list of {length}, like the first, but found {describe_found(data)}"
        )
    if len(index) + 1 == len(shape):
        yield index, data
        return
    for position, item in enumerate(data):
        yield from _rows(item, (*index, position), shape, place, blanks)

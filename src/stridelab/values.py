"""Frozen, typed values, and how their faults are told to the user."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeVar

from pydantic import AliasChoices, BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from stridelab.errors import InputError, shorten, unknown_name
from stridelab.text.numerals import in_unit_of, number_in_document

FAULTS_SHOWN = 3
FOR_A_DIGEST = "digest"
"""In this context of serialisation, a large value writes its own digest in place of its JSON."""


class Frozen(BaseModel):
    """An immutable value that refuses unknown keys, NaN and infinity."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        defer_build=True,
    )


class Described(Frozen):
    """A value whose fields' docstrings are shown to users or models.

    Reading them takes most of the time that a class takes to import, so other values do without.
    """

    model_config = ConfigDict(use_attribute_docstrings=True)

    def __class_getitem__(cls, _: Any) -> Any:
        """No field of one has a generic type, so `Rules[State]` need not be a class of its own."""
        return cls


ValueT = TypeVar("ValueT", bound=BaseModel)


def validated(kind: type[ValueT], values: object, *, what: str = "key") -> ValueT:
    """Build a `kind` from a user's `values`, or raise an `InputError` that names each place."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        if isinstance(values, Mapping) and (respelt := _respelt_choices(error, values)):
            return validated(kind, {**values, **respelt}, what=what)
        if (numeric := _with_numerals_read(error, values)) is not values:
            return validated(kind, numeric, what=what)
        raise InputError(explain(error, kind, what=what)) from None


def _with_numerals_read(error: ValidationError, values: object) -> object:
    """`values` with a number for each text such as `10,000` or `90%` where one is expected."""
    for fault in error.errors():
        is_text = fault["type"] in ("int_parsing", "float_parsing")
        if is_text and (number := number_in_document(str(fault["input"]))) is not None:
            name = fault["loc"][-1] if fault["loc"] else ""
            number = in_unit_of(name, str(fault["input"]), number)
            values = _replaced(values, fault["loc"], fault["input"], number)
    return values


def _replaced(data: object, path: Sequence[int | str], text: str, number: float) -> object:
    """A copy of `data` with `number` for the `text` at `path`, or else `data` itself."""
    if isinstance(data, str) or not path:
        return number if data is text else data
    key, rest = path[0], path[1:]
    if isinstance(data, Mapping) and key in data:
        inner = _replaced(data[key], rest, text, number)
        return data if inner is data[key] else {**data, key: inner}
    if isinstance(data, list | tuple) and isinstance(key, int) and key < len(data):
        inner = _replaced(data[key], rest, text, number)
        return data if inner is data[key] else [*data[:key], inner, *data[key + 1 :]]
    return _replaced(data, rest, text, number)  # This part of the path names a member of a union.


def _respelt_choices(error: ValidationError, values: Mapping[Any, Any]) -> dict[object, str]:
    """The keys whose value is one of their choices but for case or spaces, with that choice."""
    return {
        fault["loc"][0]: choice
        for fault in error.errors()
        if fault["type"] == "literal_error" and len(fault["loc"]) == 1
        for choice in re.findall("'([^']*)'", fault["ctx"]["expected"])
        if isinstance(typed := values.get(fault["loc"][0]), str)
        and typed != choice
        and typed.strip().casefold() == choice.casefold()
    }


def explain(error: ValidationError, kind: type[BaseModel], *, what: str = "key") -> str:
    """One line on the first faults in `error`. Unknown keys lead, as they often cause the rest."""
    faults = sorted(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    lines = list(dict.fromkeys(_describe(fault, kind, what) for fault in faults[:FAULTS_SHOWN]))
    if len(faults) > FAULTS_SHOWN:
        lines.append(f"and {len(faults) - FAULTS_SHOWN} more")
    return "; ".join(lines)


def _describe(fault: ErrorDetails, kind: type[BaseModel], what: str) -> str:
    path = fault["loc"]
    if fault["type"] == "extra_forbidden":
        if len(path) == 1:
            return unknown_name(what, path[0], _keys_of(kind))
        siblings = _fields_at(kind, path[:-1])
        problem = unknown_name("key", path[-1], siblings) if siblings else "unknown key"
        return f"{_place(path[:-1] if siblings else path)}: {problem}"
    if fault["type"] == "missing":
        return f"{_place(path)} is missing"
    if fault["type"] == "value_error":
        problem = fault["msg"].removeprefix("Value error, ")
    else:
        expected = fault["msg"].removeprefix("Input ")
        problem = f"{expected[0].lower()}{expected[1:]}, but is {shorten(repr(fault['input']))}"
    return f"{_place(path)}: {problem}" if path else problem


def _keys_of(kind: type[BaseModel]) -> Iterator[str]:
    for name, field in kind.model_fields.items():
        if isinstance(field.validation_alias, AliasChoices):
            yield from map(str, field.validation_alias.choices)
        else:
            yield field.alias or name


def _fields_at(kind: type[BaseModel], path: Sequence[int | str]) -> list[str]:
    """The field names of the nested model that `path` leads to, if it leads to one."""
    for part in path:
        field = kind.model_fields.get(part) if isinstance(part, str) else None
        if field is not None and (inner := _model_in(field.annotation)):
            kind = inner
        elif field is not None:
            return []
    return list(kind.model_fields)


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, getattr(annotation, "__args__", ()))), None)


def _place(path: Sequence[int | str]) -> str:
    parts = (f"[{part}]" if isinstance(part, int) else f".{part}" for part in path)
    return "".join(parts).removeprefix(".")


def digest(value: Mapping[str, object] | Sequence[object]) -> str:
    """A stable 128-bit name for JSON data, whatever the order of its keys."""
    text = json.dumps(value, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def summary_of(kind: type) -> str:
    """The first paragraph of a class's docstring, on one line."""
    return " ".join((kind.__doc__ or "").split("\n\n")[0].split())

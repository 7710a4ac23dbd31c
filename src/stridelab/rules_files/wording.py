"""The docstring as players are told it."""

import re
from collections.abc import Mapping
from typing import Any

from stridelab.errors import shorten

MAX_VALUE_LENGTH = 2_000

_PLACEHOLDER = re.compile(r"\{(\w+)(?::([,_]?(?:\.\d)?[%fg]?))?\}")


def filled(docstring: str, values: Mapping[str, Any]) -> str:
    """`docstring` with each `{parameter}` replaced by its value. Other braces stay as they are."""

    def value_of(found: re.Match[str]) -> str:
        if found[1] not in values:
            return found[0]
        value = values[found[1]]
        if found[2] and isinstance(value, int | float):
            return format(value, found[2])
        return shorten(_in_words(value), MAX_VALUE_LENGTH)

    return _PLACEHOLDER.sub(value_of, docstring)


def parameters_told(docstring: str) -> set[str]:
    return {found[1] for found in _PLACEHOLDER.finditer(docstring)}


def _in_words(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{{', '.join(f'{_in_words(k)}: {_in_words(v)}' for k, v in value.items())}}}"
    if isinstance(value, list | tuple | range):
        return f"({', '.join(map(_in_words, value[:MAX_VALUE_LENGTH]))})"
    return f"{value:.10g}" if isinstance(value, float) else str(value)

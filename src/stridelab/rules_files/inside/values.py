"""The values of the rules as text, as JSON data and as keys."""

import re
from typing import Any

OBJECT = re.compile(r"<|\w\(")
KNOWN_OBJECT = re.compile(r"\b(range|set|frozenset|Counter|deque|Fraction)\(")


def label(value: Any) -> str:
    """A value as players read it."""
    kind = type(value)
    if kind is int:
        return str(value)
    if kind is list or kind is tuple:
        return "(" + ", ".join([label(item) for item in value]) + ")"
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        # Twelve digits hide rounding error, but would merge large amounts that really differ.
        text = f"{value + 0.0:.12g}"
        return text if abs(value) < 1e8 or float(text) == value else f"{value:.16g}"
    if isinstance(value, dict):
        return "{" + ", ".join([f"{label(k)}: {label(v)}" for k, v in value.items()]) + "}"
    if isinstance(value, (set, frozenset)):
        return "{" + ", ".join(sorted([label(item) for item in value])) + "}"
    text = str(value) if is_fraction(value) else repr(value)
    if text.startswith("<"):
        raise ValueError("use numbers, text or tuples of them here, as players must read it")
    return text


def plain(value: Any) -> Any:
    """A value as JSON data."""
    if type(value) is int:
        return value
    if isinstance(value, dict):
        return {label(key): plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple, set, frozenset, range)):
        return [plain(item) for item in value]
    if is_fraction(value):
        return float(value)
    return value if value is None or isinstance(value, (str, int, float)) else repr(value)


def frozen(value: Any) -> Any:
    """A key that is equal for equal states."""
    if isinstance(value, (list, tuple)):
        return tuple([item if type(item) is int else frozen(item) for item in value])
    if isinstance(value, dict):
        value = {(key, frozen(item)) for key, item in value.items()}
    if isinstance(value, (set, frozenset)):
        # The sandbox gives sets of small numbers only a few hashes, and tuples good ones.
        return (sum([hash((item, 0)) for item in value]), frozenset(value))
    return value if is_hashable(value) else repr(value)


def shows_all(text: str) -> bool:
    """Whether `text`, the `repr` of a value, is sure to hold all that there is to the value."""
    return not (OBJECT.search(text) and OBJECT.search(KNOWN_OBJECT.sub("", text)))


def is_fraction(value: Any) -> bool:
    return not isinstance(value, (str, int, float)) and repr(value).startswith(
        ("Fraction(", "Decimal(")
    )


def is_hashable(value: Any) -> bool:
    try:
        hash(value)
    except TypeError:
        return False
    return True

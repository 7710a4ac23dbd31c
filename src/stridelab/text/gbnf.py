"""Builds grammars in GBNF, the notation in which llama.cpp and vLLM constrain a reply.

Each function gives an expression as text, and expressions with a space between them form a
sequence.
"""

import json
from collections.abc import Iterable, Mapping, Sequence

LINE = r"[^\n]+"


def rules(**bodies: str | Sequence[str]) -> str:
    """A grammar with a rule for each keyword, starting at `root`. A list holds alternatives."""
    return "\n".join(
        f"{name} ::= {body if isinstance(body, str) else ' | '.join(body)}"
        for name, body in bodies.items()
    )


def literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def either(*expressions: str) -> str:
    return f"({' | '.join(expressions)})"


def any_of(texts: Iterable[str]) -> str:
    return either(*map(literal, texts))


def any_value(values: Iterable[int | str]) -> str:
    """One of `values`, as JSON and Python write it: texts are in quotes."""
    return any_of(json.dumps(value, ensure_ascii=False) for value in values)


def separated(item: str, *, by: str = ", ", exactly: int = 0, at_most: int | None = None) -> str:
    """One or more of `item`."""
    count = f"{{{exactly - 1}}}" if exactly else "*" if at_most is None else f"{{0,{at_most - 1}}}"
    return f"{item} ({literal(by)} {item}){count}"


def list_of(item: str) -> str:
    return f'"[" ({separated(item)})? "]"'


def json_object(members: Mapping[str, str]) -> str:
    """An object with just these keys, in order, each with the expression for its value."""
    keys = {key: literal(f"{json.dumps(key, ensure_ascii=False)}: ") for key in members}
    pairs = ' ", " '.join(f"{keys[key]} {value}" for key, value in members.items())
    return f'"{{" {pairs} "}}"'


def number(digits: int, decimals: int = 0) -> str:
    whole = f'"-"? [0-9]{{1,{digits}}}'
    return f'{whole} ("." [0-9]{{1,{decimals}}})?' if decimals else whole


def quoted(max_length: int) -> str:
    """Text on one line in double quotes, with no escapes."""
    return rf'"\"" [^"\\\n]{{0,{max_length}}} "\""'

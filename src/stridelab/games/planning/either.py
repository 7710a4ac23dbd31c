"""Rewrites PDDL's `(either ...)` types, which unified-planning does not read."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, product
from typing import Any

from stridelab.errors import InputError

MAX_CHARACTERS = 200_000

_EITHER = re.compile(r"\(\s*either\s", re.IGNORECASE)
_JOINED_BY = {"forall": "and", "exists": "or"}


@dataclass(frozen=True)
class Restriction:
    """A parameter of an action that now takes any object, though only some types are meant."""

    action: str
    position: int
    types: tuple[str, ...]


def without_either(text: str) -> tuple[str, list[Restriction]]:
    """An equivalent text with no `either`, once the restrictions are added to its actions.

    A quantifier is repeated for each type. A parameter becomes an `object`.
    """
    bare = re.sub(";.*", "", text)
    if not _EITHER.search(bare):
        return text, []
    from pyparsing import nested_expr

    (definition,) = nested_expr().parse_string(bare.lower(), parse_all=True).as_list()
    restrictions: list[Restriction] = []
    sections = (part for part in definition if part and isinstance(part, list))
    for section in sections:
        if section[0] in (":types", ":constants", ":objects") and any(map(_is_either, section)):
            raise InputError(f"under {section[0]}, give each name one type, and not (either ...)")
        if section[0] == ":action" and ":parameters" in section:
            parameters = _typed(section[section.index(":parameters") + 1])
            restrictions += [
                Restriction(section[1], position, tuple(kind[1:]))
                for position, (_, kind) in enumerate(parameters)
                if _is_either(kind)
            ]
    return _written(definition), restrictions


def restrict(problem: Any, restrictions: list[Restriction]) -> None:
    """Forbid each restricted parameter of a parsed `problem` the objects of other types."""
    expressions = problem.environment.expression_manager
    for restriction in restrictions:
        action = problem.action(restriction.action)
        for name in restriction.types:
            if not problem.has_type(name):
                raise InputError(f"{action.name}: unknown type {name!r} in (either ...)")
        allowed = {
            o for name in restriction.types for o in problem.objects(problem.user_type(name))
        }
        parameter = action.parameters[restriction.position]
        for other in (o for o in problem.all_objects if o not in allowed):
            action.add_precondition(expressions.Not(expressions.Equals(parameter, other)))


def _is_either(part: object) -> bool:
    return isinstance(part, list) and part[:1] == ["either"]


def _typed(declared: list[Any]) -> Iterator[tuple[str, Any]]:
    """Each name in a list such as `?a ?b - room ?c`, with its type."""
    names: list[str] = []
    parts = iter(declared)
    for part in parts:
        if part != "-":
            names.append(part)
            continue
        kind = next(parts, "object")
        yield from ((name, kind) for name in names)
        names = []
    yield from ((name, "object") for name in names)


def _written(part: Any) -> str:
    if isinstance(part, str):
        return part
    if _is_either(part):
        return "object"
    if len(part) == 3 and part[0] in ("forall", "exists") and any(map(_is_either, part[1])):
        choices = (
            [f"{name} - {each}" for each in (kind[1:] if _is_either(kind) else [kind])]
            for name, kind in _typed(part[1])
        )
        body = _written(part[2])
        cases = (f"({part[0]} ({' '.join(chosen)}) {body})" for chosen in product(*choices))
        written = list(islice(cases, MAX_CHARACTERS // len(body) + 1))
        if len(written) * len(body) > MAX_CHARACTERS:
            raise InputError(
                f"its (either ...) expand past the limit of {MAX_CHARACTERS:,} characters"
            )
        return f"({_JOINED_BY[part[0]]} {' '.join(written)})"
    return f"({' '.join(map(_written, part))})"

"""Small changes to a rules file's text before the sandbox runs it. Lines keep their numbers."""

import ast
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from stridelab.rules_files.junctions import junctions_of
from stridelab.rules_files.script import STEPS, Script

_PURE_FUNCTIONS = frozenset(
    {"abs", "all", "any", "dict", "enumerate", "float", "int", "len", "list", "max", "min"}
    | {"range", "round", "set", "sorted", "str", "sum", "tuple", "zip", "Fraction"}
)
_PURE_METHODS = frozenset(["count", "format", "get", "index", "items", "join", "keys", "values"])


class _Edit(NamedTuple):
    line: int
    start: int
    stop: int
    """Columns, in bytes."""
    text: str


@lru_cache(maxsize=64)
def for_sandbox(script: Script, *, marking_returns: bool = False) -> str:
    """The text to run. With `marking_returns`, `play` notes the line at which it returns."""
    shortcuts = chain(_arrivals(script), _replay_shortcuts(script))
    wrappers = _return_marks(script.play) if marking_returns else shortcuts
    edits = [*_script_tests(script.module), *_summed_outcomes(script), *wrappers]
    lines = script.text.encode().split(b"\n")
    edits.sort(key=lambda edit: edit[:3])  # Insertions at one place keep their listed order.
    for line, start, stop, text in reversed(edits):
        lines[line - 1] = lines[line - 1][:start] + text.encode() + lines[line - 1][stop:]
    return b"\n".join(lines).decode()


def _arrivals(script: Script) -> Iterator[_Edit]:
    """Tell the walker of each junction that a play comes to, once it is past its replayed steps."""
    held: dict[ast.For, str] = {}
    for number, (before, variables, loops) in enumerate(junctions_of(script)):
        for loop in loops:
            if loop not in held:
                held[loop] = f"_items{len(held)}_"
                yield from _wrapped(loop.iter, f"({held[loop]} := (", "))")
        values = "".join(f"{name}, " for name in variables)
        places = "".join(f"({held[loop]}, {ast.unparse(loop.target)}), " for loop in loops)
        arrival = f"_walker_.arrive({number}, ({values}), ({places}))"
        yield from _wrapped(before, f"((_replay_ or _closed_[{number}] or {arrival}) and (", "))")


def _replay_shortcuts(script: Script) -> Iterator[_Edit]:
    """Let a step that is being replayed skip its call, and the building of its options.

    Most steps are replays, and a call costs the sandbox several times what this test does.
    """
    rebound = script.names_bound
    for call in _calls(script, STEPS):
        inside = (node for part in (*call.args, *call.keywords) for node in ast.walk(part))
        if all(_is_pure(node, rebound) for node in inside):
            yield from _wrapped(call, "(_replay_.pop() if _replay_ else ", ")")


def _summed_outcomes(script: Script) -> Iterator[_Edit]:
    """In `chance({min(stock + 1, 9): 0.6, stock: 0.4})`, Python would drop one of equal keys."""
    for call in _calls(script, ["chance"]):
        match call.args:
            case [ast.Dict(keys) as outcomes, *_] if _may_repeat(keys):
                yield from _wrapped(outcomes, "_walker_.summed(", ")")
                for place, key in enumerate(filter(None, keys)):
                    yield from _wrapped(key, f"({place}, ", ")")


def _may_repeat(keys: Sequence[ast.expr | None]) -> bool:
    constants = {key.value for key in keys if isinstance(key, ast.Constant)}
    return None not in keys and len(constants) < len(keys)


def _calls(script: Script, functions: Sequence[str]) -> Iterator[ast.Call]:
    """Those outside f-strings, where Python 3.11 gives no true positions."""
    nodes, names = list(ast.walk(script.module)), set(functions) - script.names_bound
    in_text = {n for node in nodes if isinstance(node, ast.JoinedStr) for n in ast.walk(node)}
    for node in nodes:
        match node:
            case ast.Call(func=ast.Name(id=name)) if name in names and node not in in_text:
                yield node


def _is_pure(node: ast.AST, rebound: set[str]) -> bool:
    match node:
        case ast.Call(func=ast.Name(id=name)):
            return name in _PURE_FUNCTIONS and name not in rebound
        case ast.Call(func=ast.Attribute(attr=method)):
            return method in _PURE_METHODS and method not in rebound
    return not isinstance(node, ast.Call | ast.NamedExpr)


def _script_tests(module: ast.Module) -> Iterator[_Edit]:
    """The sandbox would run a block under `if __name__ == "__main__"`."""
    for node in ast.walk(module):
        match node:
            case ast.Compare(left=ast.Name(id="__name__") as name):
                yield _Edit(name.lineno, name.col_offset, name.end_col_offset or 0, "'rules'")


def _return_marks(play: ast.FunctionDef) -> Iterator[_Edit]:
    for node in ast.walk(play):
        if isinstance(node, ast.Return) and node.value is not None:
            yield from _wrapped(node.value, " _walker_.returning((", f"), {node.lineno})")


def _wrapped(node: ast.expr, before: str, after: str) -> Iterator[_Edit]:
    yield _Edit(node.lineno, node.col_offset, node.col_offset, before)
    yield _Edit(node.end_lineno or 0, node.end_col_offset or 0, node.end_col_offset or 0, after)

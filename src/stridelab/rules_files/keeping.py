"""Finds the ways in which one call of `play` could leave something behind for the next."""

import ast
import re
from collections.abc import Iterator
from functools import lru_cache

from stridelab.reasoning.python.syntax import name_bound_by
from stridelab.rules_files.script import Script
from stridelab.text.python import parse

CHANGING_CALLS = frozenset(
    {"append", "appendleft", "extend", "extendleft", "insert", "remove", "pop", "popleft", "clear"}
    | {"add", "discard", "update", "setdefault", "popitem", "sort", "reverse", "rotate", "subtract"}
    | {"difference_update", "intersection_update", "symmetric_difference_update", "move_to_end"}
    | {"next", "setattr", "heappush", "heappop", "heapify", "heappushpop", "heapreplace", "insort"}
)
_DEFINITIONS = (ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)
_SCOPES = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp, ast.Lambda)


def variables(script: Script) -> list[str]:
    """The names that the top of the file gives to data."""
    statements = (
        node for node in script.module.body if isinstance(node, ast.Assign | ast.AnnAssign)
    )
    bound = (name for node in statements if node.value for name in bound_at_top(node))
    deleted = (n for n in ast.walk(script.module) if isinstance(getattr(n, "ctx", 0), ast.Del))
    return sorted(set(bound) - {getattr(node, "id", "") for node in deleted})


@lru_cache(maxsize=64)
def line_that_keeps_something(script: Script) -> int | None:
    """The first line that plainly changes a value which outlives the call of `play`.

    That is a value from the top of the file, a helper's default, or what a cached helper returned.
    """
    functions = _used_by_play(script)
    data = (node for node in script.module.body if not isinstance(node, ast.FunctionDef))
    shared = {name for node in data if _can_hold_data(node) for name in bound_at_top(node)}
    cached = {
        each.name for each in functions if isinstance(each, ast.FunctionDef) and each.decorator_list
    }
    lines = []
    for function in functions:
        nodes = list(ast.walk(function))
        lasting = ((shared | cached) - set(map(name_bound_by, nodes[1:]))) | {"cls"}
        for node in nodes:
            match node:
                case ast.Global():
                    lines.append(node.lineno)
                case ast.FunctionDef(args=given) if node is not script.play:
                    named = [
                        *given.args[len(given.args) - len(given.defaults) :],
                        *given.kwonlyargs,
                    ]
                    defaults = zip(named, [*given.defaults, *given.kw_defaults], strict=False)
                    lasting |= {a.arg for a, d in defaults if d and type(d) is not ast.Constant}
                case ast.Assign(targets, value) if _root(value) in cached:
                    lasting |= {name for each in targets for name in bound_at_top(each)}
                case ast.ClassDef(body=body) if any(isinstance(n, ast.Assign) for n in body):
                    lasting.add("self")
        lines += [line for line, changed in _changes(function) if _root(changed) in lasting]
    return min(lines, default=None)


@lru_cache(maxsize=64)
def line_that_changes_something(script: Script) -> int | None:
    """The first line at which `play` or a helper changes any value in place."""
    return min(
        (line for each in _used_by_play(script) for line, _ in _changes(each, True)), default=None
    )


@lru_cache(maxsize=64)
def may_change_payoffs(script: Script) -> bool:
    """False if nothing is changed in place, or if payoffs are only ever written out as `{...}`."""
    handed_over: list[ast.expr | None] = []
    for node in ast.walk(script.play):
        match node:
            case ast.Return(ast.Call(ast.Name("again"), given, keywords)):
                handed_over += [*given[1:2], *(k.value for k in keywords if k.arg != "discount")]
            case ast.Return(value):
                handed_over.append(value)
    is_new = all(isinstance(each, ast.Dict | ast.DictComp) for each in handed_over)
    return not is_new and line_that_changes_something(script) is not None


def hides_contents(script: Script, shown: str) -> bool:
    """Whether `shown`, the text of some values, leaves out what an object among them holds."""
    functions = sum(isinstance(node, ast.FunctionDef) for node in ast.walk(script.module))
    has_closures = functions > sum(isinstance(n, ast.FunctionDef) for n in script.module.body)
    found = re.findall(r"<(?!lambda>)(\w+)[^<>'\"]*>", shown)
    return any(has_closures or kind != "function" for kind in found)


def restart(text: str) -> str:
    """A function `_restart_`, which runs the top of the file anew."""
    statements = [node for node in parse(text).body if _can_hold_data(node)]
    names = sorted({name for node in statements for name in bound_at_top(node)})
    function = parse(f"def _restart_():\n global {', '.join(names)}\n return").body[0]
    assert isinstance(function, ast.FunctionDef)
    function.body[1:1] = statements
    return ast.unparse(function)


def _can_hold_data(statement: ast.stmt) -> bool:
    """Other classes are left alone, since a state must stay equal to one that was made earlier."""
    if isinstance(statement, ast.ClassDef):
        return any(isinstance(node, ast.Assign) for node in statement.body)
    return not isinstance(statement, ast.Import | ast.ImportFrom)


def bound_at_top(node: ast.AST) -> Iterator[str]:
    if name := name_bound_by(node):
        yield name
    if not isinstance(node, _DEFINITIONS + _SCOPES):
        for child in ast.iter_child_nodes(node):
            yield from bound_at_top(child)


def _used_by_play(script: Script) -> list[ast.FunctionDef | ast.ClassDef]:
    """`play`, and the functions and classes that it names, and so on. Others only build tables."""
    defined = {
        n.name: n for n in script.module.body if isinstance(n, ast.FunctionDef | ast.ClassDef)
    }
    used: list[ast.FunctionDef | ast.ClassDef] = [defined.pop("play")]
    for each in used:
        names = {node.id for node in ast.walk(each) if isinstance(node, ast.Name)}
        used += [defined.pop(name) for name in sorted(names & defined.keys())]
    return used


def _changes(function: ast.AST, with_operators: bool = False) -> Iterator[tuple[int, ast.expr]]:
    """Each line that changes a value in place, and that value. `+=` may do so, to a list."""
    for node in ast.walk(function):
        match node:
            case ast.Subscript(value, ctx=ast.Store() | ast.Del()):
                yield node.lineno, value
            case ast.Attribute(value, name, context):
                if name in CHANGING_CALLS or not isinstance(context, ast.Load):
                    yield node.lineno, value
            case ast.Call(ast.Name(name), [first, *_]) if name in CHANGING_CALLS:
                yield node.lineno, first
            case ast.AugAssign(target, _, value):
                if with_operators or isinstance(value, ast.List | ast.Set | ast.Dict):
                    yield node.lineno, target


def _root(node: ast.expr) -> str | None:
    """The name at the start of `a.b[c](d)`."""
    while isinstance(node, ast.Subscript | ast.Attribute | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return getattr(node, "id", None)

"""Finds the statements of `play` at which a few variables decide all that can follow.

They are the live variables, which may still be read, and the place in each enclosing `for` loop.
Two plays that agree on them there have the same subtree, which then is walked only once. Whatever
this reading of the text does not cover has no junction, and is walked in full.
"""

import ast
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from stridelab.reasoning.python.syntax import name_bound_by
from stridelab.reasoning.python.usage import changes_its_source, functions_in
from stridelab.rules_files.keeping import bound_at_top, line_that_changes_something
from stridelab.rules_files.script import STEPS, Script

_BEYOND_READING = (
    *(ast.Try, ast.With, ast.Match, ast.Delete, ast.Global, ast.Nonlocal, ast.ClassDef),
    *(ast.Yield, ast.YieldFrom, ast.Await, ast.AsyncFunctionDef),
)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_GIVE_NEW_LISTS = ("range", "enumerate", "zip", "reversed", "sorted", "list", "tuple")
_MAY_BE_LAZY = ("enumerate", "zip", "reversed")

Names = frozenset[str]


class Junction(NamedTuple):
    before: ast.expr
    """The first thing that a statement works out, in which it takes a step."""
    variables: Sequence[str]
    loops: Sequence[ast.For]


@lru_cache(maxsize=64)
def junctions_of(script: Script) -> Sequence[Junction]:
    nodes = list(ast.walk(script.module))
    if script.play.decorator_list or any(map(_is_beyond_reading, nodes)):
        return ()
    liveness = _Liveness()
    at_start = liveness.before(script.play.body, frozenset(), ())
    assigned = {name for statement in script.play.body for name in bound_at_top(statement)}
    assigned |= {node.target.id for node in nodes if isinstance(node, ast.NamedExpr)}
    parameters = {parameter.name for parameter in script.parameters}
    changes = line_that_changes_something(script) is not None
    varying = assigned | (parameters if changes else parameters & {"state"})
    maybe_unset = (at_start & assigned) - parameters
    stepping, functions, bound = _stepping(script), functions_in(nodes), script.names_bound

    def has_known_place(loop: ast.For) -> bool:
        inside = {name_bound_by(node) for part in loop.body for node in ast.walk(part)}
        parts = list(ast.walk(loop.target))
        match loop.iter:
            case ast.Call(ast.Name(name)) if name in _GIVE_NEW_LISTS and name not in bound:
                stays = not changes_its_source(loop, functions)
            case ast.Name(name):
                stays = not changes or name not in varying
            case other:
                is_new = isinstance(other, ast.Tuple | ast.List)
                stays = is_new or not (changes or isinstance(other, ast.Call | ast.GeneratorExp))
        is_plain = all(isinstance(n, ast.Name | ast.Tuple | ast.Store) for n in parts)
        return stays and is_plain and inside.isdisjoint(bound_at_top(loop.target))

    return [
        Junction(first, sorted(live & varying), loops)
        for statement, (live, loops) in liveness.found.items()
        if (first := _first_expression(statement))
        and _read(first) & stepping
        and not live & maybe_unset
        and all(map(has_known_place, loops))
    ]


def _is_beyond_reading(node: ast.AST) -> bool:
    match node:
        case ast.Name("play" | "id" | "locals" | "eval" | "exec"):
            return True
        case ast.Compare(_, operators, values):
            pairs = zip(operators, values, strict=True)
            return any(
                isinstance(operator, ast.Is | ast.IsNot) and not isinstance(value, ast.Constant)
                for operator, value in pairs
            )
    return isinstance(node, _BEYOND_READING)


def _stepping(script: Script) -> set[str]:
    """The steps, and the functions that lead to one."""
    names: set[str] = set(STEPS)
    helpers = {n.name: _read(n) for n in script.module.body if isinstance(n, ast.FunctionDef)}
    while more := {name for name, used in helpers.items() if used & names} - names:
        names |= more
    return names


def _first_expression(statement: ast.stmt) -> ast.expr | None:
    match statement:
        case ast.If(value) | ast.While(value):
            return value
        case ast.AugAssign(target) if any(
            isinstance(node, ast.Call | ast.NamedExpr) for node in ast.walk(target)
        ):
            return None
        case ast.Assign() | ast.AugAssign() | ast.AnnAssign() | ast.Expr() | ast.Return():
            # The translation for the sandbox must still see what may be worked out lazily.
            called = getattr(getattr(statement.value, "func", None), "id", None)
            is_lazy = isinstance(statement.value, ast.GeneratorExp) or called in _MAY_BE_LAZY
            return None if is_lazy else statement.value
    return None


class _Liveness:
    def __init__(self) -> None:
        self.found: dict[ast.stmt, tuple[Names, tuple[ast.For, ...]]] = {}
        """For each statement: the names that are live before it, and the `for` loops around it."""
        self._jumps: dict[type[ast.stmt], Names] = {}
        """What is live where `break` and `continue` lead."""
        self._heads: dict[ast.stmt, Names] = {}

    def before(self, block: Sequence[ast.stmt], after: Names, loops: tuple[ast.For, ...]) -> Names:
        for statement in reversed(block):
            after = self._before(statement, after, loops)
            self.found[statement] = after, loops
        return after

    def _before(self, statement: ast.stmt, after: Names, loops: tuple[ast.For, ...]) -> Names:
        match statement:
            case ast.If(test, body, otherwise):
                branches = self.before(body, after, loops) | self.before(otherwise, after, loops)
                return _read(test) | branches
            case ast.While(test):
                is_endless = isinstance(test, ast.Constant) and test.value
                leaving = self.before(statement.orelse, after, loops)
                return self._head(
                    statement, _read(test) | (set() if is_endless else leaving), after, loops
                )
            case ast.For(target, items):
                leaving = self.before(statement.orelse, after, loops) | _read(target)
                return _read(items) | self._head(statement, leaving, after, (*loops, statement))
            case ast.Break() | ast.Continue():
                return self._jumps.get(type(statement), after)
            case ast.Return() | ast.Raise():
                return _read(statement)
            case ast.Assign(targets):
                return (after - _set_by(targets)) | _read(statement)
            case ast.AnnAssign(target, _, value) if value:
                return (after - _set_by([target])) | _read(statement)
            case ast.AugAssign(ast.Name(name)):
                return after | _read(statement) | {name}
        return after | _read(statement)

    def _head(
        self, loop: ast.For | ast.While, leaving: Names, after: Names, loops: tuple[ast.For, ...]
    ) -> Names:
        """What is live where the loop decides whether to go round, found by growing it."""
        outer, live = self._jumps, self._heads.get(loop, leaving) | leaving
        own = _set_by([loop.target]) if isinstance(loop, ast.For) else frozenset()
        while True:
            self._jumps = {ast.Break: after, ast.Continue: live}
            if (more := self.before(loop.body, live, loops) - own) <= live:
                self._jumps, self._heads[loop] = outer, live
                return live
            live |= more


def _set_by(targets: Iterable[ast.expr]) -> Names:
    """The names that an assignment is sure to set."""
    names: set[str] = set()
    for target in targets:
        match target:
            case ast.Name(name):
                names.add(name)
            case ast.Tuple(parts) | ast.List(parts):
                names |= _set_by(parts)
            case ast.Starred(part):
                names |= _set_by([part])
    return frozenset(names)


def _read(node: ast.AST) -> Names:
    """The names that `node` may read from the scope that it stands in."""
    if isinstance(node, ast.Name):
        return frozenset([node.id] if isinstance(node.ctx, ast.Load) else [])
    names = frozenset().union(*map(_read, ast.iter_child_nodes(node)))
    if isinstance(node, _COMPREHENSIONS):
        return (names - _set_by(g.target for g in node.generators)) | _read(node.generators[0].iter)
    if isinstance(node, ast.Lambda):
        return (names - {argument.arg for argument in node.args.args}) | _read(node.args)
    return names

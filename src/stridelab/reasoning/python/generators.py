"""Turns a function that yields into a state machine, which is as lazy as a real generator.

The body is cut into numbered blocks at each `yield`, branch and loop around one. A nested function
runs from a given block to the next `yield`, and returns the block to go on from with the value.
"""

import ast
from typing import NamedTuple

from stridelab.reasoning.python.syntax import expression, in_scope, name_bound_by, statements

_MACHINE = """
if False:
    {names} = None
def sandbox__resume(sandbox__block):
    nonlocal {variables}
    while True:
        pass
return sandbox__Generator(sandbox__resume)
"""
"""The branch that never runs gives `nonlocal` its variables, and leaves them unbound."""


class _Loop(NamedTuple):
    start: int
    end: int


class _CannotSplitError(Exception):
    """A `yield` is inside an expression, `try`, `with` or `match`."""


def without_yield(function: ast.FunctionDef) -> ast.FunctionDef:
    """`function` itself if it does not yield, or if it yields where it cannot be cut."""
    if not any(map(_yields, function.body)):
        return function
    blocks = _Blocks()
    try:
        blocks.add_all(function.body, None)
    except _CannotSplitError:
        return function
    blocks.add("return", function)

    nodes = [node for statement in function.body for node in in_scope(statement)]
    outer = {n for node in nodes if isinstance(node, ast.Global | ast.Nonlocal) for n in node.names}
    assigned = {name for node in nodes if (name := name_bound_by(node))} - outer
    parameters = {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}
    variables = sorted({*assigned, *blocks.iterators, "sandbox__item"})
    names = " = ".join(name for name in variables if name not in parameters)
    function.body = statements(
        _MACHINE.format(names=names, variables=", ".join(variables)), function
    )
    loop = next(node for node in ast.walk(function.body[1]) if isinstance(node, ast.While))
    loop.body = []
    for number, block in enumerate(blocks.blocks):
        (branch,) = statements(f"if sandbox__block == {number}: pass", function)
        assert isinstance(branch, ast.If)
        branch.body = block
        loop.body.append(branch)
    for node in nodes:
        if isinstance(node, ast.Return) and node.value:
            node.value = expression("(VALUE, None)[1]", node, VALUE=node.value)
    return function


class _Blocks:
    def __init__(self) -> None:
        self.blocks: list[list[ast.stmt]] = [[]]
        self.iterators: list[str] = []
        self._current = 0

    def add(self, template: str, at: ast.stmt, **parts: ast.expr) -> None:
        self.blocks[self._current] += statements(template, at, **parts)

    def add_all(self, body: list[ast.stmt], loop: _Loop | None) -> None:
        for statement in body:
            if _yields(statement) or _leaves_loop(statement):
                self._split(statement, loop)
            else:
                self.blocks[self._current].append(statement)

    def _split(self, node: ast.stmt, loop: _Loop | None) -> None:
        match node:
            case ast.Expr(ast.Yield(value)):
                after = self._new()
                self.add(f"return {after}, VALUE", node, VALUE=value or ast.Constant(None))
                self._current = after
            case ast.Expr(ast.YieldFrom(value)):
                each = "for sandbox__item in VALUES: yield sandbox__item"
                self.add_all(statements(each, node, VALUES=value), loop)
            case ast.Break() if loop:
                self._jump(loop.end, node, go_on_in=self._new())
            case ast.Continue() if loop:
                self._jump(loop.start, node, go_on_in=self._new())
            case ast.If():
                otherwise, end = self._new(), self._new()
                self.add(f"if not TEST: {_jump_to(otherwise)}", node, TEST=node.test)
                self.add_all(node.body, loop)
                self._jump(end, node, go_on_in=otherwise)
                self.add_all(node.orelse, loop)
                self._jump(end, node, go_on_in=end)
            case ast.For() | ast.While():
                self._split_loop(node, loop)
            case _:
                raise _CannotSplitError

    def _split_loop(self, node: ast.For | ast.While, outer: _Loop | None) -> None:
        loop, otherwise = _Loop(self._new(), self._new()), self._new()
        if isinstance(node, ast.For):
            self.iterators.append(items := f"sandbox__items{loop.start}")
            self.add(f"{items} = python__iter(VALUES)", node, VALUES=node.iter)
            self._jump(loop.start, node, go_on_in=loop.start)
            self.add(f"sandbox__item = python__next({items}, sandbox__END)", node)
            self.add(f"if sandbox__item is sandbox__END: {_jump_to(otherwise)}", node)
            self.add("TARGET = sandbox__item", node, TARGET=node.target)
        else:
            self._jump(loop.start, node, go_on_in=loop.start)
            self.add(f"if not TEST: {_jump_to(otherwise)}", node, TEST=node.test)
        self.add_all(node.body, loop)
        self._jump(loop.start, node, go_on_in=otherwise)
        self.add_all(node.orelse, outer)
        self._jump(loop.end, node, go_on_in=loop.end)

    def _new(self) -> int:
        self.blocks.append([])
        return len(self.blocks) - 1

    def _jump(self, block: int, at: ast.stmt, *, go_on_in: int) -> None:
        """End the current block with a jump to `block`, and write the next code in another."""
        self.add(_jump_to(block), at)
        self._current = go_on_in


def _jump_to(block: int) -> str:
    return f"sandbox__block = {block}; continue"


def _yields(node: ast.AST) -> bool:
    return any(isinstance(each, ast.Yield | ast.YieldFrom) for each in in_scope(node))


def _leaves_loop(node: ast.AST) -> bool:
    """Whether `node` holds a `break` or `continue` of a loop around it."""
    if isinstance(node, ast.For | ast.While):
        return any(map(_leaves_loop, node.orelse))
    children = ast.iter_child_nodes(node)
    return isinstance(node, ast.Break | ast.Continue) or any(map(_leaves_loop, children))

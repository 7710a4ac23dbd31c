"""Builds and searches syntax trees."""

import ast
from collections.abc import Iterator

_SCOPES = (
    *(ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda),
    *(ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp),
)


def statements(template: str, at: ast.stmt | ast.expr, **parts: ast.expr) -> list[ast.stmt]:
    """The code in `template`, on the line of `at`, with each name in `parts` replaced."""

    class Fill(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.expr:
            return parts.get(node.id, node)

    tree = ast.parse(template)
    for node in ast.walk(tree):
        ast.copy_location(node, at)
    return [Fill().visit(statement) for statement in tree.body]


def expression(template: str, at: ast.stmt | ast.expr, **parts: ast.expr) -> ast.expr:
    (statement,) = statements(template, at, **parts)
    assert isinstance(statement, ast.Expr)
    return statement.value


def in_scope(node: ast.AST) -> Iterator[ast.AST]:
    """`node` and all below it, but not the insides of functions, classes and comprehensions."""
    yield node
    if not isinstance(node, _SCOPES):
        for child in ast.iter_child_nodes(node):
            yield from in_scope(child)


def name_bound_by(node: ast.AST) -> str | None:
    match node:
        case ast.Name(ctx=ast.Store()):
            return node.id
        case ast.FunctionDef() | ast.ClassDef():
            return node.name
        case ast.alias():
            return node.asname or node.name.partition(".")[0]
        case ast.arg():
            return node.arg
    return None

"""The definitions in `library.txt`, which run inside the sandbox and never on the host."""

import ast
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.resources import files

from stridelab.reasoning.python.syntax import name_bound_by

MODULES = ("fractions", "heapq", "operator", "pprint", "string")
"""Those that Monty lacks altogether. The library also adds members to some that it has."""


@cache
def definitions() -> Mapping[str, ast.stmt]:
    """By name, in the file's order. `heapq__heappush` stands for `heapq.heappush`."""
    tree = ast.parse(files(__package__).joinpath("library.txt").read_text("utf-8"))
    return {
        str(name_bound_by(node.targets[0] if isinstance(node, ast.Assign) else node)): node
        for node in tree.body
    }


def members_of(module: str) -> list[str]:
    prefix = f"{module}__"
    return [name.removeprefix(prefix) for name in definitions() if name.startswith(prefix)]


def names_needed(tree: ast.AST) -> set[str]:
    """The definitions that `tree` uses, with those that they use in turn."""
    needed: set[str] = set()
    waiting = [tree]
    while waiting:
        used = {node.id for node in ast.walk(waiting.pop()) if isinstance(node, ast.Name)}
        new = (used & definitions().keys()) - needed
        needed |= new
        waiting += [definitions()[name] for name in new]
    return needed


def source_of(names: Iterable[str]) -> str:
    wanted = set(names)
    return "\n".join(ast.unparse(node) for name, node in definitions().items() if name in wanted)

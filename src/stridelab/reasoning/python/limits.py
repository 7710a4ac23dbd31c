"""Tells an error that the sandbox's limits caused from one that any Python would raise."""

import builtins
import importlib
import re

from stridelab.reasoning.python import library

MODULES = (
    *("bisect", "collections", "copy", "dataclasses", "decimal", "functools", "itertools"),
    *("json", "math", "random", "re", "statistics", "sys", "typing", *library.MODULES),
)
"""Those that programs have a use for. Not every member of each is there."""
_MISSING_MODULES = (
    *("abc", "array", "cmath", "collections", "contextlib", "csv", "enum", "graphlib", "hashlib"),
    *("io", "logging", "numbers", "queue", "textwrap", "timeit", "types", "warnings"),
    *("numpy", "scipy", "pandas", "sympy", "networkx", "matplotlib", "nashpy", "pulp", "cvxpy"),
    *("sklearn", "torch", "mpmath", "ortools"),
)
"""Those that a calculation might use. Reaching for the network or a process is a plain error."""

_NOT_IMPLEMENTED = re.compile(r"does not (?:yet )?support|cannot suspend")
_STAND_IN_FALLS_SHORT = re.compile(r"real number, not fractions__Fraction|'move_to_end'")
_MISSING_MODULE = re.compile(r"No module named '(\w+)")
_MISSING_NAME = re.compile(r"name '(?P<name>\w+)' is not defined")
_MISSING_MEMBER = (
    re.compile(r"cannot import name '(?P<name>\w+)' from '(?P<owner>\w+)'"),
    re.compile(r"'(?P<owner>\w+)'(?: object)? has no attribute '(?P<name>\w+)'"),
)


def is_a_limit(error: BaseException) -> bool:
    """Whether a full Python, with the usual scientific packages, would not have raised `error`."""
    message = str(error)
    if isinstance(error, NotImplementedError) or message.startswith("Monty "):
        return bool(_NOT_IMPLEMENTED.search(message))
    if _STAND_IN_FALLS_SHORT.search(message):
        return True
    if isinstance(error, ModuleNotFoundError) and (found := _MISSING_MODULE.match(message)):
        return found[1] in _MISSING_MODULES
    if isinstance(error, NameError) and (found := _MISSING_NAME.match(message)):
        return hasattr(builtins, found["name"])
    for pattern in _MISSING_MEMBER if isinstance(error, ImportError | AttributeError) else ():
        if found := pattern.search(message):
            return any(hasattr(owner, found["name"]) for owner in _in_python(found["owner"]))
    return False


def _in_python(name: str) -> list[object]:
    """The real modules or built-in type that an error of the sandbox may mean by `name`."""
    if name == "sandbox__Module":
        return [importlib.import_module(module) for module in library.MODULES]
    if name in MODULES:
        return [importlib.import_module(name)]
    return [getattr(builtins, name)] if hasattr(builtins, name) else []

"""Rewrites a program into the Python that Monty runs. One that needs nothing is left untouched.

The program is only parsed here, never run. Its translation has no more rights than it had.
"""

import ast
import re
import warnings
from collections import deque
from dataclasses import dataclass, replace
from functools import lru_cache

from stridelab.reasoning.python import library
from stridelab.reasoning.python.generators import without_yield
from stridelab.reasoning.python.syntax import expression, name_bound_by, statements

MAX_LENGTH = 50_000
"""Longer programs are run as they are."""

_TYPES = {kind.__name__: kind for kind in (dict, list, set, str, tuple, deque)}
_METHODS = {name for kind in _TYPES.values() for name in dir(kind) if name[0] != "_"} - {
    "fromkeys",
    "maketrans",
    "maxlen",
}
_SPECIAL_METHODS = {
    "__getitem__": "lambda owner, key: owner[key]",
    "__contains__": "lambda owner, key: key in owner",
}
_EXTENDED_MODULES = ("collections", "dataclasses", "functools", "sys")
_NEED_OBJECT_SUPPORT = {"fractions", "cmp_to_key", "__lt__", "__gt__", "__bool__", "__len__"}
_SIGNS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
_TAKE_FLOATS = ("sqrt", "exp", "log", "log2", "log10", "isclose", "isinf", "isfinite", "fabs")
_TAKE_ITERATORS = ("islice", "takewhile", "dropwhile", "iter")
_GIVE_LISTS = ("enumerate", "reversed", "zip")
"""In Monty. In Python they give iterators."""
_LINE = re.compile(r"  # line (\d+)$")


@dataclass(frozen=True)
class Usage:
    """What the programs of one sandbox have used so far, which decides what is rewritten."""

    defined: frozenset[str] = frozenset()
    """The library's definitions that the sandbox holds."""
    bound: frozenset[str] = frozenset()
    """The programs' own names, which may hide built-in functions."""
    calls_host: bool = False
    """Whether they call a function of the host, which Monty cannot do from `max` or `map`."""
    has_objects: bool = False
    """Whether they have fractions, or classes with an order, a length or a truth value."""


@dataclass(frozen=True)
class Translation:
    library: str
    """To be run first, in the same session."""
    program: str
    usage: Usage


@lru_cache(maxsize=256)
def translate(
    program: str, earlier: Usage | None = None, host_functions: frozenset[str] = frozenset()
) -> Translation:
    """Translate `program` for a session that has run others with the usage `earlier`."""
    earlier = earlier or Usage()
    try:
        if len(program) <= MAX_LENGTH:
            with warnings.catch_warnings(action="ignore"):
                return _translated(program, earlier, host_functions)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        pass  # Monty says what is wrong with it.
    return Translation("", program, earlier)


def original_line(source_line: str | None, number: int) -> int:
    """The program's own line for a line that ran, or 0 for one of the library."""
    found = _LINE.search(source_line or "")
    return int(found[1]) if found else number


def _translated(program: str, earlier: Usage, host_functions: frozenset[str]) -> Translation:
    tree = ast.parse(program)
    words = set(re.findall(r"\w+", program))
    usage = replace(
        earlier,
        bound=earlier.bound | {name for node in ast.walk(tree) if (name := name_bound_by(node))},
        calls_host=earlier.calls_host or not words.isdisjoint(host_functions),
        has_objects=earlier.has_objects or not words.isdisjoint(_NEED_OBJECT_SUPPORT),
    )
    before = ast.dump(tree)
    _Gaps(usage).visit(tree)
    if usage.has_objects:
        _Objects(usage).visit(tree)
    if ast.dump(tree) == before:
        return Translation("", program, usage)
    needed = library.names_needed(tree) - usage.defined
    support = "\n".join(f"{line}  # line 0" for line in library.source_of(needed).splitlines())
    return Translation(support, _with_lines(tree), replace(usage, defined=usage.defined | needed))


def _with_lines(tree: ast.Module) -> str:
    """Source in which each statement ends with its original line, for `original_line`."""
    source = ast.unparse(ast.fix_missing_locations(tree))
    old, new = (
        [node.lineno for node in ast.walk(each) if isinstance(node, ast.stmt)]
        for each in (tree, ast.parse(source))
    )
    origins = dict(zip(new, old, strict=True))
    return "\n".join(
        f"{line}  # line {origins[number]}" if number in origins else line
        for number, line in enumerate(source.split("\n"), start=1)
    )


class _Rewriter(ast.NodeTransformer):
    def __init__(self, usage: Usage) -> None:
        self.usage = usage

    def built_in(self, node: ast.expr) -> str | None:
        """The name that `node` is, unless a program has given that name its own meaning."""
        return node.id if isinstance(node, ast.Name) and node.id not in self.usage.bound else None


class _Gaps(_Rewriter):
    """Supplies missing modules, `del`, `yield`, `super()`, methods as values and lazy loops."""

    def visit_Import(self, node: ast.Import) -> list[ast.stmt]:
        done: list[ast.stmt] = []
        for alias in node.names:
            if alias.name in library.MODULES:
                members = (f"{m!r}: {alias.name}__{m}" for m in library.members_of(alias.name))
                module = f"sandbox__Module({{{', '.join(members)}}})"
                done += statements(f"{name_bound_by(alias)} = {module}", node)
            else:
                done.append(ast.copy_location(ast.Import([alias]), node))
        return done if any(isinstance(each, ast.Assign) for each in done) else [node]

    def visit_ImportFrom(self, node: ast.ImportFrom) -> list[ast.stmt]:
        members = library.members_of(node.module or "")
        if node.module in library.MODULES and node.names[0].name == "*":
            node.names = [ast.alias(member) for member in members]
        supplied = [alias for alias in node.names if alias.name in members]
        node.names = [alias for alias in node.names if alias not in supplied]
        lines = [f"{name_bound_by(alias)} = {node.module}__{alias.name}" for alias in supplied]
        if node.names and node.module in library.MODULES:
            fault = f"cannot import name {node.names[0].name!r} from {node.module!r}"
            return statements(f"raise ImportError({fault!r})", node)
        return [*([node] if node.names else []), *statements("\n".join(lines), node)]

    def visit_Delete(self, node: ast.Delete) -> list[ast.stmt]:
        self.generic_visit(node)
        done = []
        for target in node.targets:
            match target:
                case ast.Name():
                    done += statements(f"{target.id} = None", node)
                case ast.Subscript(slice=ast.Slice(step=None)):
                    done += statements("PART = []", node, PART=target)
                case ast.Subscript() if not isinstance(target.slice, ast.Slice):
                    done += statements("ITEMS.pop(KEY)", node, ITEMS=target.value, KEY=target.slice)
                case _:
                    return [node]
        return done

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.stmt:
        self.generic_visit(node)
        return without_yield(node)

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.stmt:
        self.generic_visit(node)
        if as_tuple := _named_tuple(node):
            return as_tuple
        methods = (m for m in node.body if isinstance(m, ast.FunctionDef) and m.args.args)
        for method in methods if len(node.bases) == 1 else ():
            for call in ast.walk(method):
                match call:
                    case ast.Call(ast.Attribute(ast.Call(ast.Name("super"))) as inherited):
                        inherited.value = node.bases[0]
                        call.args.insert(0, ast.Name(method.args.args[0].arg))
        return node

    def visit_Assign(self, node: ast.Assign | ast.Return) -> ast.stmt:
        self.generic_visit(node)
        if isinstance(node.value, ast.GeneratorExp):
            # Whatever takes its items later may be unable to call the host.
            eager = expression("iter(ITEMS)", node, ITEMS=node.value)
            node.value = eager if self.usage.calls_host else _by_item("lazy", node.value) or eager
        elif isinstance(node.value, ast.Call) and self.built_in(node.value.func) in _GIVE_LISTS:
            node.value = expression("iter(ITEMS)", node, ITEMS=node.value)
        return node

    visit_Return = visit_Assign  # noqa: N815

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return expression("builtins__callable", node) if self.built_in(node) == "callable" else node

    def visit_Attribute(self, node: ast.Attribute, *, called: bool = False) -> ast.expr:
        self.generic_visit(node)
        owner = node.value.id if isinstance(node.value, ast.Name) else ""
        if owner in _EXTENDED_MODULES and node.attr in library.members_of(owner):
            return expression(f"{owner}__{node.attr}", node)
        is_method = node.attr in _METHODS or node.attr in _SPECIAL_METHODS
        if called or not is_method or not isinstance(node.ctx, ast.Load):
            return node
        call = _SPECIAL_METHODS.get(node.attr) or (
            f"lambda owner, *ordered, **named: owner.{node.attr}(*ordered, **named)"
        )
        if self.built_in(node.value) in _TYPES:
            return expression(call, node)
        return expression(f"sandbox__method(OWNER, {node.attr!r}, {call})", node, OWNER=node.value)

    def visit_Call(self, node: ast.Call) -> ast.expr:
        function = node.func
        if isinstance(function, ast.Attribute):
            node.func = self.visit_Attribute(function, called=True)
        else:
            node.func = self.visit(function)
        node.args = [self.visit(argument) for argument in node.args]
        node.keywords = [self.visit(keyword) for keyword in node.keywords]

        name = self.built_in(function)
        match node.args:
            case [ast.GeneratorExp() as items] if name in ("any", "all"):
                return _by_item(str(name), items) or node
            case [ast.GeneratorExp() | ast.Call() as items, *_] if name == "next":
                node.args[0] = _by_item("lazy", items) or expression("iter(X)", node, X=items)
        if self.usage.calls_host:
            has_key = any(keyword.arg == "key" for keyword in node.keywords)
            if name in ("next", "map", "filter") or (has_key and name in ("min", "max", "sorted")):
                node.func = expression(f"builtins__{name}", node)
            return _sort_in_python(node) if has_key else node
        if ast.unparse(function).rpartition(".")[2] in _TAKE_ITERATORS:
            node.args = [_by_item("lazy", argument) or argument for argument in node.args]
        return node


class _Objects(_Rewriter):
    """Has comparisons, conditions and `len` consult an object's own methods."""

    def generic_visit(self, node: ast.AST) -> ast.AST:
        super().generic_visit(node)
        match node:
            case ast.If() | ast.While() | ast.IfExp() | ast.Assert():
                node.test = _truth(node.test)
            case ast.UnaryOp(ast.Not()):
                node.operand = _truth(node.operand)
            case ast.comprehension():
                node.ifs = [_truth(test) for test in node.ifs]
            case ast.FormattedValue(
                format_spec=ast.JoinedStr(values=[*_, ast.Constant(str(spec))])
            ):
                if spec.endswith(("e", "f", "g", "%")):
                    node.value = expression("sandbox__real(X)", node, X=node.value)
            case ast.BoolOp() if not _assigns(node):
                *others, result = node.values
                joined = f"sandbox__{type(node.op).__name__.lower()}(FIRST, lambda: REST)"
                for value in reversed(others):
                    result = expression(joined, node, FIRST=value, REST=result)
                return result
            case ast.Compare() if all(type(sign) in _SIGNS for sign in node.ops):
                chain = [node.left]
                for sign, right in zip(node.ops, node.comparators, strict=True):
                    chain += [ast.Constant(_SIGNS[type(sign)]), right]
                return ast.copy_location(ast.Call(ast.Name("sandbox__compare"), chain, []), node)
            case ast.Name() if self.built_in(node) in ("min", "max", "sorted", "len", "filter"):
                return expression(f"builtins__{node.id}", node)
            case ast.Call():
                return self._call(node)
        return node

    def _call(self, node: ast.Call) -> ast.expr:
        name = ast.unparse(node.func)
        match node.args:
            case [value] if self.built_in(node.func) == "bool":
                return _truth(value)
            case [items] if self.built_in(node.func) in ("any", "all"):
                node.args = [expression("map(sandbox__truth, X)", node, X=items)]
            case [_, ast.Lambda(ast.arguments(), ast.ListComp() as results)] if name in (
                "sandbox__any",
                "sandbox__all",
            ):
                results.elt = _truth(results.elt)
        if name.startswith("math.") and name.removeprefix("math.") in _TAKE_FLOATS:
            node.args = [
                value
                if isinstance(value, ast.Starred)
                else expression("sandbox__real(X)", node, X=value)
                for value in node.args
            ]
        return _sort_in_python(node)


def _named_tuple(node: ast.ClassDef) -> ast.stmt | None:
    """A `NamedTuple` class that has only fields, as a call of `namedtuple`."""
    body = [each for each in node.body if not isinstance(each, ast.Expr)]
    fields = [each for each in body if isinstance(each, ast.AnnAssign)]
    if list(map(ast.unparse, node.bases)) != ["NamedTuple"] or fields != body:
        return None
    names = [ast.unparse(field.target) for field in fields]
    defaults = ast.List([field.value for field in fields if field.value])
    call = f"{node.name} = typing__NamedTuple({node.name!r}, {names!r}, DEFAULTS)"
    return statements(call, node, DEFAULTS=defaults)[0]


def _by_item(helper: str, node: ast.expr) -> ast.expr | None:
    """A generator expression as a call that takes its outer loop one item at a time."""
    if not isinstance(node, ast.GeneratorExp) or _assigns(node):
        return None
    outer = node.generators[0]
    source, outer.iter = outer.iter, expression("[sandbox__item]", node)
    results = ast.copy_location(ast.ListComp(node.elt, node.generators), node)
    call = f"sandbox__{helper}(SOURCE, lambda sandbox__item: RESULTS)"
    return expression(call, node, SOURCE=source, RESULTS=results)


def _sort_in_python(node: ast.Call) -> ast.Call:
    if isinstance(node.func, ast.Attribute) and node.func.attr == "sort":
        node.args.insert(0, node.func.value)
        node.func = expression("sandbox__sort", node)
    return node


def _truth(node: ast.expr) -> ast.expr:
    return node if isinstance(node, ast.Compare) else expression("sandbox__truth(X)", node, X=node)


def _assigns(node: ast.expr) -> bool:
    """Whether it holds a `:=`, whose name would be lost inside a lambda."""
    return any(isinstance(each, ast.NamedExpr) for each in ast.walk(node))

"""What can be read from a rules file without running it."""

import ast
import re
import textwrap
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from stridelab.errors import InputError
from stridelab.reasoning.python.syntax import name_bound_by
from stridelab.text.python import parse

MAX_CHARACTERS = 200_000

STEPS = ("choose", "chance", "reveal")
_LOOPS = (ast.For, ast.While, ast.ListComp, ast.DictComp, ast.SetComp, ast.GeneratorExp)
_FENCED = re.compile(r"^ *```.*\n((?:.*\n)*?) *```", re.MULTILINE)


@dataclass(frozen=True)
class Parameter:
    name: str
    default: str | None
    """The default as a Python expression, or None where a value must be given."""
    annotation: str = ""
    description: str = ""
    """The comment beside it, where it has a line to itself."""


@dataclass(frozen=True, eq=False)
class Script:
    text: str
    module: ast.Module
    play: ast.FunctionDef
    docstring: str
    parameters: tuple[Parameter, ...]

    @cached_property
    def names_bound(self) -> set[str]:
        return {name for node in ast.walk(self.module) if (name := name_bound_by(node))}

    @cached_property
    def names_revealed(self) -> set[str]:
        """The variables that appear in a call of `reveal`."""
        calls = (node for node in ast.walk(self.module) if isinstance(node, ast.Call))
        reveals = (call for call in calls if getattr(call.func, "id", None) == "reveal")
        return {n.id for call in reveals for n in ast.walk(call) if isinstance(n, ast.Name)}

    @cached_property
    def may_leave_cycles(self) -> bool:
        """Whether a play can make objects or inner functions, which often refer to themselves."""
        inner = (node for statement in self.module.body for node in [*ast.walk(statement)][1:])
        has_classes = any(isinstance(node, ast.ClassDef) for node in self.module.body)
        return has_classes or any(isinstance(n, ast.FunctionDef | ast.ClassDef) for n in inner)

    def calls(self, function: str) -> bool:
        return any(isinstance(n, ast.Name) and n.id == function for n in ast.walk(self.module))

    def while_lines(self) -> list[int]:
        return sorted(n.lineno for n in ast.walk(self.module) if isinstance(n, ast.While))

    def busiest_line(self, functions: Collection[str]) -> int | None:
        """The line of the last call of one of `functions` among those inside the most loops."""
        scopes = [self.module, *(n for n in ast.walk(self.module) if isinstance(n, _LOOPS))]
        calls = (n for scope in scopes for n in ast.walk(scope) if isinstance(n, ast.Call))
        depths = Counter(call for call in calls if getattr(call.func, "id", None) in functions)
        return max(((depth, call.lineno) for call, depth in depths.items()), default=(0, None))[1]


@lru_cache(maxsize=64)
def read_script(text: str) -> Script:
    """Parse `text`, or raise an `InputError` that names the line."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(
            f"the rules have {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}. "
            "Compute large tables in place of listing them"
        )
    text = re.sub("\r\n?", "\n", text.removeprefix("\ufeff"))
    try:
        module = _parsed(text)
    except InputError:
        text = _as_pasted(text)
        module = _parsed(text)
    plays = [n for n in module.body if isinstance(n, ast.FunctionDef) and n.name == "play"]
    if not plays:
        raise InputError("the rules need a function `def play():` that plays the game once")
    _refuse_random(module)
    play = plays[-1]
    docstring = ast.get_docstring(module) or ast.get_docstring(play) or ""
    return Script(text, module, play, docstring, tuple(_parameters(play, text.split("\n"))))


def _as_pasted(text: str) -> str:
    """The code in a text from a chat or a page, which may fence or indent it. Lines stay put."""
    for block in _FENCED.finditer(text):
        if "def play" in block[1]:
            return "\n" * text.count("\n", 0, block.start(1)) + textwrap.dedent(block[1])
    return textwrap.dedent(text)


def _parsed(text: str) -> ast.Module:
    try:
        return parse(text)
    except SyntaxError as error:
        place = f"line {error.lineno}: " if error.lineno else ""
        raise InputError(f"{place}SyntaxError: {error.msg}") from None
    except (RecursionError, MemoryError):
        raise InputError("an expression is nested past the limit; split it into steps") from None
    except ValueError as error:
        raise InputError(f"this is not Python text: {error}") from None


def _refuse_random(module: ast.Module) -> None:
    for node in ast.walk(module):
        imported = isinstance(node, ast.Import) and any(a.name == "random" for a in node.names)
        if imported or (isinstance(node, ast.ImportFrom) and node.module == "random"):
            assert isinstance(node, ast.stmt)
            raise InputError(
                f"line {node.lineno}: rules cannot import random, as the solver must see every "
                "outcome. Draw with chance([...]) or chance({outcome: probability})"
            )


def _parameters(play: ast.FunctionDef, lines: list[str]) -> Iterator[Parameter]:
    signature = play.args
    if signature.posonlyargs:
        raise InputError(f"line {play.lineno}: play takes its parameters by name, so drop the `/`")
    required: list[ast.expr | None] = [None] * (len(signature.args) - len(signature.defaults))
    arguments = [*signature.args, *signature.kwonlyargs]
    defaults = [*required, *signature.defaults, *signature.kw_defaults]
    for argument, default in zip(arguments, defaults, strict=True):
        last = default or argument
        after = lines[(last.end_lineno or 1) - 1].encode()[last.end_col_offset :].decode()
        comment = re.fullmatch(r"\s*,?\s*#(.*)", after)
        yield Parameter(
            name=argument.arg,
            default=ast.get_source_segment("\n".join(lines), default) if default else None,
            annotation=argument.annotation.id if isinstance(argument.annotation, ast.Name) else "",
            description=comment[1].strip() if comment else "",
        )

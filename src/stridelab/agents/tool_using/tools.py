"""What a model can call: a game's operations, typed functions, and another model."""

import asyncio
import inspect
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from types import NoneType
from typing import Annotated, Any, TypeAlias, get_args, get_type_hints

from pydantic import (
    BaseModel,
    BeforeValidator,
    JsonValue,
    PydanticUserError,
    StrictStr,
    ValidationError,
    create_model,
)
from pydantic_core import to_jsonable_python

from stridelab.agents.base.context import Asking, Context
from stridelab.agents.base.replies import usable_text
from stridelab.core.events import Call
from stridelab.errors import DecisionError, InputError, shorten
from stridelab.files.references import FromFile
from stridelab.models.protocol import Tool, user
from stridelab.plugins import import_file
from stridelab.reasoning.workspace import Workspace, plain
from stridelab.values import Frozen, explain, summary_of

Function: TypeAlias = Callable[..., Any]
Arguments: TypeAlias = Mapping[str, JsonValue]
Outcome: TypeAlias = dict[str, JsonValue]
"""Either `{"result": ...}` or `{"error": ...}`."""

ADVISER_TOOL = "ask_adviser"

_registered: dict[str, Function] = {}
"""The functions that this process was given as objects, by the names that runs record."""


@dataclass(frozen=True)
class CallableTool:
    """A tool's schema and the function that runs it, which returns errors in the `Call`."""

    name: str
    arguments: type[BaseModel]
    description: str
    use: Callable[[Arguments], Awaitable[Call]]

    @property
    def parameters(self) -> list[str]:
        return list(self.arguments.model_fields)

    def describe(self) -> str:
        return f"{self.name}({', '.join(self.parameters)}): {summary_of(self.arguments)}"

    def native(self) -> Tool:
        schema = self.arguments.model_json_schema()
        kept = {key: value for key, value in schema.items() if key not in ("title", "description")}
        return Tool(name=self.name, description=self.description, parameters=kept)


def _as_names(value: object) -> object:
    listed = [value] if callable(value) else value
    if not isinstance(listed, list | tuple):
        return value
    return tuple(_register(item) if callable(item) else item for item in listed)


def _register(function: Function) -> str:
    _arguments_of(function)
    name = f"{function.__module__}.{function.__qualname__}"
    while _registered.setdefault(name, function) != function:
        name += "'"
    return name


FunctionsOption: TypeAlias = Annotated[
    StrictStr | tuple[StrictStr, ...],
    BeforeValidator(_as_names),
    FromFile(lambda path: str(path.resolve())),
]
"""The path of a Python file, whose public functions are the tools; or, in Python, functions."""


def functions_in(option: str | tuple[str, ...]) -> list[Function]:
    if isinstance(option, tuple):
        if missing := [name for name in option if name not in _registered]:
            raise InputError(
                f"this process was never given the function {shorten(missing[0])}; to use tools "
                "from the command line or in another process, give the path of their Python file"
            )
        return [_registered[name] for name in option]
    module = import_file(Path(option))
    own = [n for n, v in vars(module).items() if getattr(v, "__module__", "") == module.__name__]
    names = getattr(module, "__all__", [name for name in own if not name.startswith("_")])
    functions: list[Function] = [
        f for name in names if inspect.isfunction(f := getattr(module, name, None))
    ]
    if not functions:
        raise InputError(f"{option}: defines no public function")
    for function in functions:
        _arguments_of(function)
    return functions


def operation_tools(workspace: Workspace) -> list[CallableTool]:
    async def use(name: str, arguments: Arguments) -> Call:
        return await asyncio.to_thread(workspace.call, name, arguments)

    operations = workspace.toolkit.operations
    return [
        CallableTool(each.call_name(), each, summary_of(each), partial(use, each.call_name()))
        for each in operations
    ]


def typed_tool(
    function: Function, run: Callable[..., Awaitable[Outcome]], journal: Context | None = None
) -> CallableTool:
    """A tool with the name, parameters and docstring of `function`, whose work `run` does.

    `run` gets the checked arguments by name. With a `journal`, a resumed trial does not repeat it.
    """
    name, kind = function.__name__, _arguments_of(function)
    never_null = {k for k, f in kind.model_fields.items() if NoneType not in get_args(f.annotation)}

    async def check_and_use(arguments: Arguments) -> Call:
        outcome: Any
        # Providers' strict modes send null for an argument that is left out.
        given = {k: v for k, v in arguments.items() if v is not None or k not in never_null}
        try:
            checked = kind.model_validate(given)
        except ValidationError as error:
            outcome = {"error": f"{name}: {explain(error, kind, what='argument')}"}
        else:
            fetch = partial(run, **dict(checked))
            content: JsonValue = {"tool": name, "arguments": given}
            outcome = await (journal.look_up(content, fetch) if journal else fetch())
        return Call(operation=name, arguments=given, **outcome)

    return CallableTool(name, kind, inspect.getdoc(function) or "", check_and_use)


def check_distinct(names: Iterable[str]) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"two tools are named {repeated[0]}")


async def outcome_of(function: Function, /, **values: Any) -> Outcome:
    """The `result` of a user's function as JSON data, or its exception as an `error`."""
    try:
        result = await asyncio.to_thread(function, **values)
        result = await result if inspect.isawaitable(result) else result
        return {"result": plain(to_jsonable_python(result, fallback=_as_data))}
    except Exception as error:  # noqa: BLE001
        return {"error": shorten(f"{type(error).__name__}: {error}", 500)}


def adviser_tool(model: str, context: Context) -> CallableTool:
    async def ask_adviser(question: str) -> Outcome:
        """Ask another model. It knows nothing of the game beyond what the question says."""
        return await opinion_of(model, question, context)

    return typed_tool(ask_adviser, ask_adviser)


async def opinion_of(model: str, question: str, context: Context) -> Outcome:
    """Another model's reply as a `result`, or why there is none as an `error`."""
    reply = await context.ask([user(question)], Asking("advise", model=model))
    try:
        return {"result": usable_text(reply)}
    except DecisionError as error:
        return {"error": f"the adviser's reply was {error.outcome}"}


def _as_data(value: Any) -> object:
    return value.tolist() if hasattr(value, "tolist") else str(value)


@lru_cache(maxsize=256)
def _arguments_of(function: Function) -> type[BaseModel]:
    name = getattr(function, "__name__", repr(function))
    if not (name.isidentifier() and name.isascii() and inspect.getdoc(function)):
        raise InputError(f"the tool {name} needs a plain name, and a docstring to teach it")
    try:
        hints = get_type_hints(function, include_extras=True)
        fields: dict[str, Any] = {}
        for key, parameter in inspect.signature(function).parameters.items():
            by_name = parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
            if key not in hints or not by_name:
                raise InputError(f"the tool {name}: {key} must be a named parameter with a type")
            default = ... if parameter.default is parameter.empty else parameter.default
            fields[key] = (hints[key], default)
        kind = create_model(name, __base__=Frozen, __doc__=inspect.getdoc(function), **fields)
        kind.model_json_schema()
    except (NameError, PydanticUserError) as error:
        cause = str(error).split(". ")[0]
        raise InputError(f"the tool {name}: its types cannot be given as JSON: {cause}") from None
    return kind

"""The flags that the commands which play share, and how they become an experiment's keys."""

import shlex
from collections.abc import Callable
from inspect import Parameter, Signature, signature
from typing import Annotated, Any, TypeAlias, TypedDict, TypeVar, get_args, get_type_hints

import typer

from stridelab.cli.common import PluginFlag, flag
from stridelab.cli.original_flags import OriginalFlags
from stridelab.text.display import printable

CommandT = TypeVar("CommandT", bound=Callable[..., None])


def with_flags(command: CommandT) -> CommandT:
    """Show Typer each key of the command's `**flags: Unpack[...]` as a parameter of its own."""
    *own, flags = signature(command).parameters.values()
    hints = get_type_hints(get_args(flags.annotation)[0], include_extras=True)
    unpacked = [
        Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=hint)
        for name, hint in hints.items()
    ]
    vars(command)["__signature__"] = Signature([*own, *unpacked])
    return command


def _allow(names: list[str] | None) -> list[str] | None:
    """Runs as the flag is read, before the command starts."""
    for name in names or []:
        from stridelab.runs.consent import allow

        allow(name)
    return names


def _who(metavar: str, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, rich_help_panel="Who plays")


def _pace(metavar: str, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, rich_help_panel="Speed and spending")


MaxCost: TypeAlias = Annotated[
    float | None, _pace("USD", "Stop before the run costs more.", "--max-cost")
]
Batch: TypeAlias = Annotated[
    bool | None, _pace("", "Use the provider's batch API: half the price, and up to a day's wait.")
]
Retries: TypeAlias = Annotated[
    int | None, _who("R", "Times a bad reply is sent back; 2 by default.")
]


class Entrants(TypedDict):
    agent: Annotated[
        list[str] | None, _who("A", "From `stridelab agents`, or a .py file. Repeat to compare.")
    ]
    model: Annotated[
        list[str] | None,
        _who(
            "M",
            "PROVIDER:NAME, such as openai:gpt-4o; by default a small local one. "
            "Repeat to compare.",
        ),
    ]
    base_url: Annotated[str | None, _who("URL", "The server of a compatible:NAME model.")]
    options: Annotated[
        list[str] | None, _who("KEY=VALUE", "An agent's option. Repeatable.", "--option")
    ]
    temperature: Annotated[float | None, _who("T", "Of sampling: from 0 to 2.")]
    top_p: Annotated[float | None, _who("P", "Of sampling: above 0, up to 1.")]
    extra_body: Annotated[
        list[str] | None, _who("KEY=VALUE", "A further field of each request. Repeatable.")
    ]
    max_tokens: Annotated[int | None, _who("N", "The longest reply, reasoning included.")]
    reasoning_effort: Annotated[str | None, _who("E", "none, minimal, low, medium or high.")]


class Pace(TypedDict):
    concurrency: Annotated[int | None, _pace("C", "Trials in play at once; 8 by default.")]
    no_cache: Annotated[
        bool | None,
        _pace("", "Do not reuse other runs' replies, or keep any for them.", "--no-cache"),
    ]
    max_cost: MaxCost
    max_requests: Annotated[int | None, _pace("N", "Stop before the run makes more requests.")]
    max_total_tokens: Annotated[int | None, _pace("N", "Stop before the run uses more tokens.")]
    requests_per_minute: Annotated[int | None, _pace("N", "A limit for each model.")]
    tokens_per_minute: Annotated[int | None, _pace("N", "A limit for each model.")]
    timeout: Annotated[float | None, _pace("SECONDS", "The deadline of one attempt at a request.")]
    scheduler: Annotated[str | None, _pace("ADDRESS", "Play the trials on this Dask cluster.")]


class BenchFlags(Entrants, Pace):
    out: Annotated[
        str | None, flag("--out DIR", "The run's folder; by default a new one in runs/.")
    ]
    dry_run: Annotated[
        bool | None, flag("--dry-run", "Show what would be played and its cost, and stop.")
    ]


class ReproduceFlags(BenchFlags):
    batch: Batch
    retries: Retries


class ResumeFlags(Pace):
    batch: Batch
    plugin: PluginFlag
    allow: Annotated[
        list[str] | None,
        flag(
            "--allow WHAT",
            "Let another's run use this address, file or local model. Repeatable.",
            callback=_allow,
        ),
    ]


class RunFlags(BenchFlags, ResumeFlags, OriginalFlags):
    seats: Annotated[
        list[str] | None,
        _who("ROLE=AGENT[@MODEL]", "Fill one seat; `human` is you. Repeatable.", "--seat"),
    ]
    demonstration: Annotated[str | None, _who("FILE", "From `stridelab demonstrate`, edited.")]
    prompts: Annotated[str | None, _who("DIR", "From `stridelab prompts`, edited.")]
    retries: Retries


def keys_given(context: typer.Context) -> dict[str, Any]:
    """The flags that were given, as the keys of an experiment file, whose names they bear.

    What is given more than once becomes an axis of the grid.
    """
    from stridelab.files.documents import parse_assignments
    from stridelab.runs.document import Document

    given = {name: value for name, value in context.params.items() if value not in (None, (), [])}
    keys = {name: value for name, value in given.items() if name in Document.model_fields}
    repeatable = (n for n in ("agent", "model", "seed") if isinstance(keys.get(n), list | tuple))
    levels: dict[str, list[Any]] = {name: list(keys.pop(name)) for name in repeatable}
    for name in ("parameters", "options", "extra_body"):
        for assignment in keys.pop(name, ()):
            [(key, value)] = parse_assignments([assignment]).items()
            levels.setdefault(f"{name}.{key}", []).append(value)
    for path, values in levels.items():
        name, _, key = path.partition(".")
        if len(values) > 1:
            keys.setdefault("grid", {})[path] = values
        elif key:
            keys.setdefault(name, {})[key] = values[0]
        else:
            keys[name] = values[0]
    if "seats" in keys:
        keys["seats"] = parse_assignments(keys["seats"])
    if given.get("no_cache"):
        keys["cache"] = False
    if "timeout" in given:
        keys["patience"] = {"timeout": given["timeout"]}
    return keys


def command_line(context: typer.Context) -> str:
    """The command for the record, less the scheduler's address, which may hold credentials."""
    words = ["stridelab", str(context.info_name)]
    for parameter in context.command.params:
        value = context.params.get(parameter.name or "")
        if value is None or value is False or parameter.name == "scheduler":
            continue
        name = parameter.opts[:1] if parameter.param_type_name == "option" else []
        for item in value if isinstance(value, list | tuple) else [value]:
            words += name if item is True else [*name, str(item)]
    return printable(shlex.join(words))

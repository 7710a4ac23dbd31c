"""The flags that `run`, `resume` and `bench` share, and how they become an experiment's keys."""

import shlex
from typing import Annotated, Any, TypeAlias

import typer

from stridelab.text.display import printable


def option(name: str, metavar: str, panel: str, text: str, **more: Any) -> Any:
    return typer.Option(*name.split(), metavar=metavar, help=text, rich_help_panel=panel, **more)


WHO, PACE = "Who plays", "Speed and spending"

Concurrency: TypeAlias = Annotated[
    int | None, option("--concurrency", "C", PACE, "Trials in play at once; 8 by default.")
]
NoCache: TypeAlias = Annotated[
    bool,
    typer.Option(
        "--no-cache",
        help="Do not reuse other runs' replies, or keep any for them.",
        rich_help_panel=PACE,
    ),
]
Batch: TypeAlias = Annotated[
    bool | None,
    typer.Option(
        "--batch/--no-batch",
        help="Use the provider's batch API: half the price, and up to a day's wait.",
        rich_help_panel=PACE,
    ),
]
MaxCost: TypeAlias = Annotated[
    float | None, option("--max-cost", "USD", PACE, "Stop before the run costs more.")
]
MaxRequests: TypeAlias = Annotated[
    int | None, option("--max-requests", "N", PACE, "Stop before the run makes more requests.")
]
MaxTotalTokens: TypeAlias = Annotated[
    int | None, option("--max-total-tokens", "N", PACE, "Stop before the run uses more tokens.")
]
RequestRate: TypeAlias = Annotated[
    int | None, option("--requests-per-minute", "N", PACE, "A limit for each model.")
]
TokenRate: TypeAlias = Annotated[
    int | None, option("--tokens-per-minute", "N", PACE, "A limit for each model.")
]
Timeout: TypeAlias = Annotated[
    float | None, option("--timeout", "SECONDS", PACE, "The deadline of one attempt at a request.")
]
Scheduler: TypeAlias = Annotated[
    str | None, option("--scheduler", "ADDRESS", PACE, "Play the trials on this Dask cluster.")
]
Seed: TypeAlias = Annotated[
    int | None, typer.Option(metavar="S", help="Fixes the instances and all chance.")
]
Out: TypeAlias = Annotated[
    str | None,
    typer.Option(metavar="DIR", help="The run's folder; by default a new one in runs/."),
]
DryRun: TypeAlias = Annotated[
    bool, typer.Option("--dry-run", help="Show what would be played and its cost, and stop.")
]
Agents: TypeAlias = Annotated[
    list[str] | None,
    option("--agent", "A", WHO, "From `stridelab agents`, or a .py file. Repeat to compare."),
]
Models: TypeAlias = Annotated[
    list[str] | None,
    option(
        "--model",
        "M",
        WHO,
        "PROVIDER:NAME, such as openai:gpt-4o; by default a small local one. Repeat to compare.",
    ),
]
BaseUrl: TypeAlias = Annotated[
    str | None, option("--base-url", "URL", WHO, "The server of a compatible:NAME model.")
]
Options: TypeAlias = Annotated[
    list[str] | None, option("--option", "KEY=VALUE", WHO, "An agent's option. Repeatable.")
]
Temperature: TypeAlias = Annotated[
    float | None, option("--temperature", "T", WHO, "Of sampling: from 0 to 2.")
]
TopP: TypeAlias = Annotated[
    float | None, option("--top-p", "P", WHO, "Of sampling: above 0, up to 1.")
]
ExtraBody: TypeAlias = Annotated[
    list[str] | None,
    option("--extra-body", "KEY=VALUE", WHO, "A further field of each request. Repeatable."),
]
MaxTokens: TypeAlias = Annotated[
    int | None, option("--max-tokens", "N", WHO, "The longest reply, reasoning included.")
]
ReasoningEffort: TypeAlias = Annotated[
    str | None, option("--reasoning-effort", "E", WHO, "none, minimal, low, medium or high.")
]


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
    if given["no_cache"]:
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
        flag = parameter.opts[:1] if parameter.param_type_name == "option" else []
        for item in value if isinstance(value, list | tuple) else [value]:
            words += flag if item is True else [*flag, str(item)]
    return printable(shlex.join(words))

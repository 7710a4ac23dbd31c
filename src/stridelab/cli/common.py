"""Flags and output that several commands share."""

import json
import sys
from collections.abc import Mapping
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

import typer

from stridelab.errors import InputError
from stridelab.files.paths import naming_failed_write

if TYPE_CHECKING:
    from rich.console import Console

    from stridelab.core.game import Game

UNFINISHED = 1
BAD_INPUT = 2
INTERRUPTED = 130


def option(usage: str, text: str, *, default: object = None, **more: Any) -> Any:
    """Declares a flag, as the default of a command's parameter.

    `usage` is its names and then that of its value, as in `-n --trials N`. `text` is its help.
    """
    names = usage.split()
    value = None if names[-1].startswith("-") else names.pop()
    return typer.Option(default, *names, metavar=value, help=text, **more)


def switch(name: str, text: str) -> Any:
    """An `option` that takes no value, and is off unless it is given."""
    return option(name, text, default=False)


def flag(usage: str, text: str, **more: Any) -> Any:
    """An `option` for use inside `Annotated`, so that several commands can share it."""
    return option(usage, text, default=..., **more)


def _load_plugins(paths: list[str] | None) -> list[str] | None:
    """Runs as the flag is read, before the command starts."""
    for path in paths or []:
        from stridelab.runs.own_code import load_plugin

        with redirect_stdout(sys.stderr):  # Standard output may be an export, or MCP's protocol.
            load_plugin(path)
    return paths


GameArgument: TypeAlias = Annotated[
    str,
    typer.Argument(
        metavar="GAME", help="A name from `stridelab games`, or your own rules, Gambit or .py file."
    ),
]
InstanceFlag: TypeAlias = Annotated[
    str | None,
    flag(
        "--instance SRC",
        "A JSON or YAML file of parameters; for an MDP also a table, or gym:ENV_ID.",
    ),
]
SetFlag: TypeAlias = Annotated[
    list[str] | None, flag("--set KEY=VALUE", "Set a parameter of the game. Repeatable.")
]
JsonFlag: TypeAlias = Annotated[bool, flag("--json", "Print the result as JSON, and nothing else.")]
PluginFlag: TypeAlias = Annotated[
    list[str] | None,
    flag(
        "--plugin FILE.py",
        "Load the games, agents or tools in it; a stored run never does. Repeatable.",
        callback=_load_plugins,
    ),
]


def game_from_flags(name: str, instance: str | None, assignments: list[str] | None) -> "Game":
    from stridelab.core.game import keeping_notes
    from stridelab.files.documents import parse_assignments
    from stridelab.games import make_game

    return keeping_notes(make_game)(name, parse_assignments(assignments or []), source=instance)


def console(*, stderr: bool = False) -> "Console":
    """A console that reads no markup in strings. Pass outside text through `printable` too."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def print_json(data: object) -> None:
    print(json.dumps(data, indent=2, allow_nan=False))


def write_new(files: Mapping[Path, str]) -> None:
    """Write new files for the user to edit, and refuse to overwrite any."""
    for path, text in files.items():
        if path.exists() and (path.is_dir() or path.read_bytes() != text.encode()):
            raise InputError(f"{path} already exists; move it away or choose another name")
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        with naming_failed_write(path):
            path.write_bytes(text.encode())

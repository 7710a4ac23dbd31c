"""`stridelab new` and `stridelab check`: start a game of your own, and test it."""

import re
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

from stridelab.cli.common import (
    GameArgument,
    InstanceFlag,
    JsonFlag,
    SetFlag,
    console,
    game_from_flags,
    print_json,
    write_new,
)
from stridelab.errors import InputError
from stridelab.text.display import printable

_MARKS = {"kept": ("pass", "green"), "broken": ("FAIL", "red"), "not applicable": ("n/a ", "dim")}


def new(
    name: Annotated[str, typer.Argument(help="Such as house-hunt.")],
    rules: Annotated[
        bool, typer.Option("--rules", help="Write one short rules file, NAME.rules.py, instead.")
    ] = False,
) -> None:
    """Start a game of your own: a folder with operations and a test, or a short rules file."""
    import keyword
    import sys

    from stridelab.games import GAMES, starter_file

    name = name.removesuffix(".rules.py") if rules else name
    module = name.replace("-", "_")
    if not re.fullmatch(r"[a-z][a-z0-9_-]{0,39}", name) or not name[-1].isalnum():
        raise InputError(f"{name!r}: use lower-case letters, digits and hyphens, as in house-hunt")
    if rules:
        path, text = starter_file(name)
        write_new({path: text})
        print(f"Wrote {path}. Try:")
        print(f"  stridelab solve {path}\n  stridelab run {path} --agent reference")
        return
    if name in GAMES.all() or module in sys.stdlib_module_names or keyword.iskeyword(module):
        raise InputError(f"{name!r} is already the name of a game or part of Python")
    targets = {"game": f"{module}.py", "test": f"test_{module}.py", "project": "pyproject.toml"}
    texts = {}
    for template, target in targets.items():
        text = files("stridelab.cli").joinpath(f"templates/{template}.txt").read_text("utf-8")
        texts[Path(name, target)] = text.replace("GAME_NAME", name).replace("GAME_MODULE", module)
    write_new(texts)
    print(f"Wrote {', '.join(map(str, texts))}. Try:")
    print(f"  stridelab check {name}\n  stridelab run {name} --agent reference")


def check(
    game: GameArgument,
    instance: InstanceFlag = None,
    assignments: SetFlag = None,
    trials: Annotated[int, typer.Option("--trials", "-n", min=1, help="Instances to try.")] = 4,
    seed: Annotated[int, typer.Option(min=0, help="Fixes the instances and the random play.")] = 0,
    as_json: JsonFlag = False,
) -> None:
    """Test a game for legal moves, repeatable play, leaks and right scores. Exits 1 if it fails."""
    from dataclasses import asdict

    from rich.text import Text

    from stridelab.contract import check_game

    findings = check_game(game_from_flags(game, instance, assignments), trials, seed)
    if as_json:
        print_json([asdict(finding) for finding in findings])
    else:
        for finding in findings:
            detail = f": {printable(finding.detail)}" if finding.detail else ""
            console().print(Text.assemble(_MARKS[finding.verdict], f" {finding.promise}{detail}"))
    if any(finding.verdict == "broken" for finding in findings):
        raise typer.Exit(1)

"""The commands for authors: `demonstrate` and `prompts` for agents, `new` and `check` for games."""

import keyword
import re
import sys
from dataclasses import asdict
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
    option,
    print_json,
    switch,
    write_new,
)
from stridelab.errors import InputError, unknown_name
from stridelab.text.display import printable

_MARKS = {"kept": ("pass", "green"), "broken": ("FAIL", "red"), "not applicable": ("n/a ", "dim")}


def demonstrate(
    game: GameArgument,
    instance: InstanceFlag = None,
    assignments: SetFlag = None,
    seat: str | None = option("--seat ROLE", "Whose, if the seats have different operations."),
    out: Path | None = option("--out FILE", "Write it to this file, and do not print it."),
) -> None:
    """Print a game's demonstration, to read, or to edit and pass to --demonstration."""
    from stridelab.agents.base.toolkits import find_toolkit
    from stridelab.core.stepper import first_view
    from stridelab.reasoning import demonstration

    sample = game_from_flags(game, instance, assignments).sample
    if seat is not None and seat not in sample.seats:
        raise InputError(unknown_name("seat", seat, sample.seats))
    view = first_view(sample, seat or sample.seats[0])
    toolkit = find_toolkit(view, "a demonstration")
    text = demonstration.demonstrate(toolkit, type(sample), None).to_yaml()
    if out is None:
        print(text, end="")
    else:
        write_new({out: text})
        print(f"Wrote {out}. Edit it, then run with --demonstration {out}", file=sys.stderr)


def prompts(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write them.")],
) -> None:
    """Write the agents' prompts into a folder, to edit and pass to --prompts."""
    from stridelab.agents.base.design import DESIGNS
    from stridelab.agents.base.prompts import PROMPTS

    DESIGNS.all()
    write_new({folder / f"{name}.txt": f"{p.text.strip()}\n" for name, p in PROMPTS.items()})
    print(
        f"Wrote {len(PROMPTS)} prompts. Edit some, delete any, then run with --prompts {folder}",
        file=sys.stderr,
    )


def new(
    name: Annotated[str, typer.Argument(help="Such as house-hunt.")],
    rules: bool = switch("--rules", "Write one short rules file, NAME.rules.py, instead."),
) -> None:
    """Start a game of your own: a folder with operations and a test, or a short rules file."""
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
    trials: int = option("--trials -n TRIALS", "Instances to try.", default=4, min=1),
    seed: int = option("--seed SEED", "Fixes the instances and the random play.", default=0, min=0),
    as_json: JsonFlag = False,
) -> None:
    """Test a game for legal moves, repeatable play, leaks and right scores. Exits 1 if it fails."""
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

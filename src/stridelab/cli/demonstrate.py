"""`stridelab demonstrate` and `stridelab prompts`: what agents are shown, as files to edit."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from stridelab.cli.common import GameArgument, InstanceFlag, SetFlag, game_from_flags, write_new


def demonstrate(
    game: GameArgument,
    instance: InstanceFlag = None,
    assignments: SetFlag = None,
    seat: Annotated[
        str | None,
        typer.Option(metavar="ROLE", help="Whose, if the seats have different operations."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write it to this file, and do not print it."),
    ] = None,
) -> None:
    """Print a game's demonstration, to read, or to edit and pass to --demonstration."""
    from stridelab.agents.base.toolkits import find_toolkit
    from stridelab.core.stepper import first_view
    from stridelab.errors import InputError, unknown_name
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

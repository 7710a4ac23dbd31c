"""`stridelab solve`."""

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
    write_new,
)
from stridelab.errors import InputError, shorten
from stridelab.files.paths import typed_path
from stridelab.text.display import printable


def solve(
    game: GameArgument,
    instance: InstanceFlag = None,
    assignments: SetFlag = None,
    seed: Annotated[
        int | None, typer.Option(min=0, help="Draw the missing parameters from this seed.")
    ] = None,
    against: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PLAYER=random|OPTION|FILE",
            help="Fix that player's strategy, and give the others' best response. Repeatable.",
        ),
    ] = None,
    risk_tolerance: Annotated[
        float | None,
        typer.Option(
            metavar="AMOUNT",
            help="For one player: the smaller, the more averse to risk. Negative seeks risk.",
        ),
    ] = None,
    efg: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write the game as a Gambit file, and do not solve it."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Give the exact answer to a problem, with no model."""
    from stridelab.api import problems
    from stridelab.cli.tables import print_tables
    from stridelab.figures.data import Table
    from stridelab.text.display import format_action

    chosen = game_from_flags(game, instance, assignments)
    if efg is not None:
        write_new({typed_path(efg): problems.to_efg(chosen)})
        console(stderr=True).print(f"Wrote {printable(str(efg))}")
        return
    fixed = dict(map(_fixed_player, against or []))
    solution = problems.solve(chosen, seed=seed, against=fixed, risk_tolerance=risk_tolerance)
    if as_json:
        print(solution.model_dump_json())
        return
    tables = [exhibit for exhibit in solution.exhibits() if isinstance(exhibit, Table)]
    if not tables:
        rows = tuple((key, format_action(value)) for key, value in solution)
        tables = [Table(title="Solution", columns=("key", "value"), rows=rows)]
    print_tables(console(), tables)
    defaults = chosen.defaults_used(chosen.sample).items()
    # A default that is none, false or empty only says that a feature is not in use.
    if assumed := [f"{k}={v}" for k, v in defaults if type(v) in (int, float, str) and v != ""]:
        console().print(printable(f"\nAssumed, as not set: {', '.join(map(shorten, assumed))}"))


def _fixed_player(flag: str) -> tuple[str, str]:
    player, _, strategy = (part.strip() for part in flag.partition("="))
    if not (player and strategy):
        raise InputError(f"--against {flag}: expected PLAYER=random, PLAYER=OPTION or PLAYER=FILE")
    return player, strategy

"""`stridelab games`, `agents` and `solve`."""

import json
from pathlib import Path
from typing import Annotated, Any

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
    write_new,
)
from stridelab.errors import InputError, shorten
from stridelab.files.paths import typed_path
from stridelab.status import doing
from stridelab.text.display import printable

NameArgument = Annotated[str | None, typer.Argument(help="Show this one in full.")]


def games(name: NameArgument = None, as_json: JsonFlag = False) -> None:
    """List the games, with their parameters."""
    from stridelab.api.catalog import describe_game, describe_games
    from stridelab.games import rules_of

    _show("games", describe_game(rules_of(name)) if name else describe_games(), as_json)


def agents(name: NameArgument = None, as_json: JsonFlag = False) -> None:
    """List the agents, with their options."""
    from stridelab.agents.base.design import DESIGNS
    from stridelab.api.catalog import describe_agent, describe_agents

    _show(
        "agents", describe_agent(DESIGNS.find(name, Path())) if name else describe_agents(), as_json
    )


def _show(command: str, described: dict[str, Any] | list[dict[str, Any]], as_json: bool) -> None:
    if as_json:
        print_json(described)
    elif isinstance(described, list):
        _show_all(command, described)
    else:
        _show_one(described, "parameter" if command == "games" else "option")


def _show_all(command: str, entries: list[dict[str, Any]]) -> None:
    from rich.table import Table
    from rich.text import Text

    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="bold", no_wrap=True)
    for entry in entries:
        names = ", ".join(parameter["name"] for parameter in entry["parameters"])
        grid.add_row(entry["name"], Text.assemble(entry["summary"], (f"\n{names}", "dim")))
    output = console()
    output.print(grid)
    output.print(f"\n`stridelab {command} NAME` explains one.")


def _show_one(entry: dict[str, Any], noun: str) -> None:
    from stridelab.cli.tables import print_table
    from stridelab.figures.data import Table

    rows = tuple((p["name"], _if_not_given(p), p["description"]) for p in entry["parameters"])
    title = f"{entry['name']}: {entry['summary']}"
    output = console()
    print_table(output, Table(title=title, columns=(noun, "if not given", "meaning"), rows=rows))
    if operations := entry.get("operations"):
        output.print("\nOperations", style="bold")
        output.print("\n".join(operations))


def _if_not_given(parameter: dict[str, Any]) -> str:
    if parameter["drawn"]:
        return f"drawn: {parameter['drawn']}"
    return "required" if parameter["required"] else shorten(json.dumps(parameter["default"]), 40)


def solve(
    game: GameArgument,
    instance: InstanceFlag = None,
    assignments: SetFlag = None,
    seed: int | None = option("--seed SEED", "Draw the missing parameters from this seed.", min=0),
    against: list[str] | None = option(
        "--against PLAYER=STRATEGY",
        "Fix that player's strategy, and give the others' best response. It is `random`, an option "
        "or a file. Repeatable.",
    ),
    risk_tolerance: float | None = option(
        "--risk-tolerance AMOUNT",
        "For one player: the smaller, the more averse to risk. Negative seeks risk.",
    ),
    efg: Path | None = option(
        "--efg FILE", "Write the game as a Gambit file, and do not solve it."
    ),
    as_json: JsonFlag = False,
) -> None:
    """Give the exact answer to a problem, with no model."""
    from stridelab.api import problems
    from stridelab.api.status_line import showing_status
    from stridelab.cli.interrupts import exiting_on_interrupt
    from stridelab.cli.tables import print_tables
    from stridelab.figures.data import Table

    with showing_status() as stop_showing, exiting_on_interrupt(stop_showing):
        chosen = game_from_flags(game, instance, assignments)
        if efg is not None:
            write_new({typed_path(efg): problems.to_efg(chosen)})
            console(stderr=True).print(f"Wrote {printable(str(efg))}")
            return
        fixed = dict(map(_fixed_player, against or []))
        solution = problems.solve(chosen, seed=seed, against=fixed, risk_tolerance=risk_tolerance)
        doing("writing out the answer")
        shown = solution.model_dump_json() if as_json else solution.exhibits()
    if isinstance(shown, str):
        print(shown)
        return
    print_tables(console(), [exhibit for exhibit in shown if isinstance(exhibit, Table)])
    defaults = chosen.defaults_used(chosen.sample).items()
    # A default that is none, false or empty only says that a feature is not in use.
    if assumed := [f"{k}={v}" for k, v in defaults if type(v) in (int, float, str) and v != ""]:
        console().print(printable(f"\nAssumed, as not set: {', '.join(map(shorten, assumed))}"))


def _fixed_player(flag: str) -> tuple[str, str]:
    player, _, strategy = (part.strip() for part in flag.partition("="))
    if not (player and strategy):
        raise InputError(f"--against {flag}: expected PLAYER=random, PLAYER=OPTION or PLAYER=FILE")
    return player, strategy

"""`stridelab games` and `stridelab agents`."""

import json
from typing import Annotated, Any

import typer

from stridelab.cli.common import JsonFlag, console, print_json
from stridelab.errors import shorten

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

    _show("agents", describe_agent(DESIGNS.find(name)) if name else describe_agents(), as_json)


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

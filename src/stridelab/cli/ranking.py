"""The suite's estimate and results at the terminal."""

from collections.abc import Sequence
from pathlib import Path

from stridelab.cli.common import console, print_json
from stridelab.cli.tables import print_table, print_tables
from stridelab.errors import InputError
from stridelab.figures.data import Estimate, Table
from stridelab.runs.planning import RunPlan
from stridelab.suite.definition import Suite
from stridelab.suite.leaderboard import Leaderboard
from stridelab.suite.planning import estimate_suite
from stridelab.text.display import printable


def show(folders: Sequence[Path], *, as_json: bool, out: str | None = None) -> None:
    leaderboard = Leaderboard(folders)
    page = leaderboard.write(out)
    if as_json:
        print_json(leaderboard.to_json())
    else:
        print_tables(console(), map(_brief, leaderboard.tables()))
    console(stderr=True).print(
        printable(f"The results are in {page}, and beside it as .md, .csv and .tex."), markup=False
    )


def _brief(table: Table) -> Table:
    """`table` with an interval for the overall score alone, so that it fits a terminal."""
    rows = [
        tuple(
            round(entry.value, 2) if isinstance(entry, Estimate) and name != "score" else entry
            for name, entry in zip(table.columns, row, strict=True)
        )
        for row in table.rows
    ]
    return table.model_copy(update={"rows": tuple(rows)})


def check_mergeable(suite: Suite, folders: Sequence[Path]) -> None:
    """Refuse before anything is paid for."""
    if folders and (earlier := Leaderboard(folders).suite) != suite.name:
        raise InputError(f"{folders[0]} is a run of {earlier}, so it cannot join {suite.name}")


def show_estimate(plan: RunPlan, *, only: bool, as_json: bool) -> None:
    """What each entrant may take. It goes to standard error unless it is the `only` output."""
    forecast = estimate_suite(plan)
    if only and as_json:
        print_json(forecast.model_dump(mode="json"))
    else:
        print_table(console(stderr=not only), forecast.table())

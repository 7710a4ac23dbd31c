"""`stridelab import`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from stridelab.cli.common import JsonFlag, SetFlag, print_json
from stridelab.text.display import printable

PLACES_SHOWN = 10


def import_(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE",
            help="Tables of human subjects' decisions, or another program's result files.",
        ),
    ],
    game: Annotated[
        str | None, typer.Option("--game", metavar="GAME", help="The game, if no file names it.")
    ] = None,
    assignments: SetFlag = None,
    name: Annotated[
        str | None,
        typer.Option(
            "--name", metavar="NAME", help="Whose decisions these are; the file's name by default."
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option("--out", metavar="DIR", help="The run's folder; a new one by default."),
    ] = None,
    columns: Annotated[
        list[str] | None,
        typer.Option(
            "--column", metavar="NAME=HEADING", help="Which column holds what, as in sent=Q1."
        ),
    ] = None,
    roles: Annotated[
        list[str] | None,
        typer.Option("--role", metavar="SEAT=LABEL", help="What the column of roles calls a seat."),
    ] = None,
    part: Annotated[
        str | None,
        typer.Option("--part", metavar="NAME", help="The oTree app or z-Tree treatment to read."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Turn decisions that were made elsewhere into a run, to report and compare."""
    from dataclasses import asdict

    from stridelab.analysis.importing.as_run import import_decisions
    from stridelab.analysis.importing.columns import TableMapping
    from stridelab.files.documents import parse_assignments, split_assignments

    parameters = parse_assignments(assignments or [])
    mapping = TableMapping(split_assignments(columns or []), split_assignments(roles or []), part)
    done = import_decisions(
        files, game=game, parameters=parameters, name=name, mapping=mapping, out=out
    )
    if as_json:
        print_json({**asdict(done), "folder": str(done.folder)})
        return
    print(printable(f"Imported {done.decisions:,} decisions in {done.trials:,} trials."))
    _list("Recorded as missing", done.missing)
    _list("Left out, as the game does not ask for them", done.unused)
    print(printable(f"The run is in {done.folder}"))


def _list(heading: str, places: Sequence[str]) -> None:
    if places:
        print(f"{heading}: {len(places):,}")
    for place in places[:PLACES_SHOWN]:
        print(f"  {printable(place)}")
    if len(places) > PLACES_SHOWN:
        print(f"  and {len(places) - PLACES_SHOWN:,} more, which --json lists")

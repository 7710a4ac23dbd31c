"""`stridelab export`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from stridelab.errors import InputError


def export(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder of a run.")],
    format: Annotated[
        str | None,
        typer.Option(metavar="jsonl|csv|parquet", help="By default, PATH's suffix, or else jsonl."),
    ] = None,
    table: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="decisions, trials or requests; or, to train on, demonstrations, optimal-play, "
            "demonstration-completions, optimal-completions "
            "or preferences.",
        ),
    ] = "decisions",
    out: Annotated[
        str | None,  # A Path would lose the slash that marks a folder.
        typer.Option(metavar="PATH", help="A file or a folder; by default, standard output."),
    ] = None,
) -> None:
    """Write a run's decisions, trials or requests as a table, or make training data of it."""
    from stridelab.analysis.exporting.formats import DEFAULT_FORMAT, destination
    from stridelab.analysis.exporting.formats import export as write
    from stridelab.analysis.output_files import replacing

    format = format and format.lower()
    if out:
        path, format = destination(out, table, format)
        with replacing(path) as file:
            count = write(folder, table, format, file)
    elif format == "parquet" and sys.stdout.isatty():
        raise InputError("Parquet is not text; give --out FILE, or redirect the output")
    else:
        count = write(folder, table, format or DEFAULT_FORMAT, sys.stdout.buffer)
        sys.stdout.buffer.flush()
    if not count:
        print(f"The run has no rows for the table {table}.", file=sys.stderr)

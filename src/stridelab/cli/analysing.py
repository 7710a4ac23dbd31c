"""The commands that read results: `report`, `compare`, `rescore`, `export` and their like."""

import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, TypeAlias

import typer

from stridelab.cli.common import (
    GameArgument,
    InstanceFlag,
    JsonFlag,
    PluginFlag,
    SetFlag,
    console,
    game_from_flags,
    option,
    print_json,
    switch,
)
from stridelab.errors import InputError, shorten
from stridelab.text.display import printable

EXHIBIT_SUFFIXES = (".pdf", ".png", ".tex", ".md")

Folder: TypeAlias = Annotated[Path, typer.Argument(metavar="DIR", help="The folder of a run.")]
Folders: TypeAlias = Annotated[
    list[Path], typer.Argument(metavar="DIR", help="The folders of one run or several.")
]
PLACES_SHOWN = 10


def report(
    folders: Folders,
    # Not a Path, which would lose the slash that marks a folder.
    out: str | None = option("--out PATH", "An HTML file or a folder; by default, the first DIR."),
    figures: Path | None = option("--figures DIR", "Also write each figure as PDF and PNG."),
    tables: Path | None = option("--tables DIR", "Also write each table as LaTeX and Markdown."),
    plugins: PluginFlag = None,
) -> None:
    """Write report.html: the finding, and then comparisons, figures, losses and transcripts."""
    from stridelab.analysis.measures.study import open_study
    from stridelab.analysis.reporting.report import report_path, write_report
    from stridelab.analysis.reporting.typesetting import write_figures, write_tables

    for flag, folder in (("--figures", figures), ("--tables", tables)):
        if folder and folder.suffix.lower() in EXHIBIT_SUFFIXES and not folder.is_dir():
            raise InputError(f"{folder}: {flag} writes several files, so name a folder")
    with open_study(folders) as study:
        findings = write_report(study, path := report_path(study, out))
    for fault in findings.faults:
        console(stderr=True).print(f"Warning: {printable(fault)}")
    exhibits = findings.exhibits()
    if figures is not None:
        write_figures(exhibits, figures)
    if tables is not None:
        write_tables(exhibits, tables)
    print(printable(str(path)))


def compare(
    folders: Folders,
    baseline: str | None = option(
        "--baseline CELL", "Compare the others with this cell, by label or id."
    ),
    metrics: list[str] | None = option(
        "--metric NAME", "A score or a measure, as tables or `run --json` name it. Repeatable."
    ),
    difference: float | None = option(
        "--difference SIZE", "Give the trials needed to detect a difference this big."
    ),
    plugins: PluginFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Test the differences between cells, paired by instance, and rate the entrants of contests."""
    from stridelab.analysis.measures import comparisons
    from stridelab.analysis.measures.contests import contest_ratings, rating_row, rating_table
    from stridelab.analysis.measures.study import open_study
    from stridelab.cli.tables import print_tables

    with open_study(folders) as study:
        rated = contest_ratings(study)
        if len(study.tallies) < 2 and not rated:
            raise InputError(
                f"{folders[0]}: has only one cell; name another run to compare it with"
            )
        question = comparisons.Question(baseline, metrics or (), difference)
        compared = comparisons.compare(study.tallies, question)
    if as_json:
        print_json(
            {
                "comparisons": [comparison.row() for comparison in compared.found],
                "ratings": [rating_row(game, rating) for game in rated for rating in rated[game]],
                "notes": compared.notes,
            }
        )
        return
    output = console()
    print_tables(output, [*compared.tables(), *(rating_table(*each) for each in rated.items())])
    for note in compared.notes:
        output.print(f"\n{printable(note)}")


def rescore(
    folder: Folder,
    dry_run: bool = switch("--dry-run", "Count what would change, and write nothing."),
    plugins: PluginFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Score a run's stored moves again under the current rules, with no model."""
    from stridelab.analysis import rescoring

    counts = rescoring.rescore(folder, dry_run=dry_run)
    if as_json:
        print_json({"folder": str(folder), **asdict(counts)})
        return
    verb = "would change" if dry_run else "changed"
    print(
        f"Replayed {counts.trials:,} trials: {counts.changed_trials:,} {verb}, and the scores of "
        f"{counts.changed_decisions:,} of {counts.decisions:,} decisions {verb}."
    )


def exploitability(
    game: GameArgument,
    instance: InstanceFlag = None,
    assignments: SetFlag = None,
    agent: str = option("--agent AGENT", "A name from `stridelab agents`.", default="stride"),
    model: str | None = option("--model MODEL", "Such as openai:gpt-4o."),
    base_url: str | None = option("--base-url URL", "The address of the model's server."),
    seat: str | None = option("--seat SEAT", "Measure this seat alone."),
    samples: int = option(
        "--samples SAMPLES",
        "Answers to take where the agent gives no probabilities.",
        default=1,
        min=1,
    ),
    as_json: JsonFlag = False,
) -> None:
    """Measure what an agent would lose against rivals who know how it plays."""
    from stridelab.api import deciding
    from stridelab.api.exploitability import exploitability as measure
    from stridelab.cli.tables import print_table
    from stridelab.figures.data import Table

    chosen = game_from_flags(game, instance, assignments)
    player = deciding.agent(agent, model=model, base_url=base_url)
    losses = measure(chosen, player, seat=seat, samples=samples)
    if as_json:
        print_json({"exploitability": losses})
        return
    caption = "The payoff lost, against the reported equilibrium, if the others know the policy."
    if samples == 1:
        caption += " An answer without probabilities counts as the only one; see --samples."
    table = Table(
        title=f"{player.seat.label} in {chosen.name}",
        caption=caption,
        columns=("seat", "exploitability"),
        rows=tuple(losses.items()),
    )
    print_table(console(), table)


def export(
    folder: Folder,
    format: str | None = option(
        "--format jsonl|csv|parquet", "By default, PATH's suffix, or else jsonl."
    ),
    table: str = option(
        "--table NAME",
        "decisions, trials or requests; or, to train on, demonstrations, optimal-play, "
        "demonstration-completions, optimal-completions or preferences.",
        default="decisions",
    ),
    # Not a Path, which would lose the slash that marks a folder.
    out: str | None = option("--out PATH", "A file or a folder; by default, standard output."),
    plugins: PluginFlag = None,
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


def import_(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE",
            help="Tables of human subjects' decisions, or another program's result files.",
        ),
    ],
    game: str | None = option("--game GAME", "The game, if no file names it."),
    assignments: SetFlag = None,
    name: str | None = option(
        "--name NAME", "Whose decisions these are; the file's name by default."
    ),
    out: Path | None = option("--out DIR", "The run's folder; a new one by default."),
    columns: list[str] | None = option(
        "--column NAME=HEADING", "Which column holds what, as in sent=Q1."
    ),
    roles: list[str] | None = option("--role SEAT=LABEL", "What the column of roles calls a seat."),
    part: str | None = option("--part NAME", "The oTree app or z-Tree treatment to read."),
    kept: list[str] | None = option("--keep HEADING", "Store this column too. Repeatable."),
    included: list[str] | None = option("--include KIND", "Count bots, demos, previews or spam."),
    both_roles: bool = switch("--both-roles", "Each partner decided in both roles."),
    ids_per_session: bool | None = option(
        "--ids-per-session/--same-ids",
        "Whether an id in another session or file is another person.",
    ),
    as_json: JsonFlag = False,
) -> None:
    """Turn decisions that were made elsewhere into a run, to report and compare."""
    from stridelab.analysis.importing.as_run import import_decisions
    from stridelab.analysis.importing.columns import TableMapping
    from stridelab.files.documents import parse_assignments, split_assignments

    parameters = parse_assignments(assignments or [])
    mapping = TableMapping(
        split_assignments(columns or []),
        split_assignments(roles or []),
        part,
        kept or (),
        included or (),
        both_roles,
        ids_per_session,
    )
    done = import_decisions(
        files, game=game, parameters=parameters, name=name, mapping=mapping, out=out
    )
    if as_json:
        print_json({**asdict(done), "folder": str(done.folder)})
        return
    print(printable(f"Imported {done.decisions:,} decisions in {done.trials:,} trials."))
    _list("Recorded as missing", done.missing)
    _list("Left out, as the game does not ask for them", done.unused)
    if done.unstored:
        print(printable(f"Columns not stored: {shorten(', '.join(done.unstored), 1000)}"))
    print(printable(f"The run is in {done.folder}"))


def _list(heading: str, places: Sequence[str]) -> None:
    if places:
        print(f"{heading}: {len(places):,}")
    for place in places[:PLACES_SHOWN]:
        print(f"  {printable(place)}")
    if len(places) > PLACES_SHOWN:
        print(f"  and {len(places) - PLACES_SHOWN:,} more, which --json lists")

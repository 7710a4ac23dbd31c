"""`stridelab report`, `compare` and `rescore`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, TypeAlias

import typer

from stridelab.cli.common import JsonFlag, console, print_json
from stridelab.errors import InputError
from stridelab.text.display import printable

EXHIBIT_SUFFIXES = (".pdf", ".png", ".tex", ".md")

Folders: TypeAlias = Annotated[
    list[Path], typer.Argument(metavar="DIR", help="The folders of one run or several.")
]


def report(
    folders: Folders,
    out: Annotated[
        str | None,  # A Path would lose the slash that marks a folder.
        typer.Option(metavar="PATH", help="An HTML file or a folder; by default, the first DIR."),
    ] = None,
    figures: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also write each figure as PDF and PNG.")
    ] = None,
    tables: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Also write each table as LaTeX and Markdown."),
    ] = None,
) -> None:
    """Write report.html: the finding, and then comparisons, figures, losses and transcripts."""
    from stridelab.analysis.measures.study import open_study
    from stridelab.analysis.output_files import replacing
    from stridelab.analysis.reporting.report import report_path, write_report
    from stridelab.analysis.reporting.typesetting import write_figures, write_tables
    from stridelab.suite.leaderboard import Leaderboard

    for flag, folder in (("--figures", figures), ("--tables", tables)):
        if folder and folder.suffix.lower() in EXHIBIT_SUFFIXES and not folder.is_dir():
            raise InputError(f"{folder}: {flag} writes several files, so name a folder")
    with open_study(folders) as study:
        path = report_path(study, out)
        if all(store.experiment.is_suite() for store in study.stores):
            leaderboard = Leaderboard(folders)
            with replacing(path) as file:
                file.write(leaderboard.html().encode())
            exhibits = leaderboard.exhibits()
        else:
            findings = write_report(study, path)
            exhibits = findings.exhibits()
            for fault in findings.faults:
                console(stderr=True).print(f"Warning: {printable(fault)}")
    if figures is not None:
        write_figures(exhibits, figures)
    if tables is not None:
        write_tables(exhibits, tables)
    print(printable(str(path)))


def compare(
    folders: Folders,
    baseline: Annotated[
        str | None,
        typer.Option(metavar="CELL", help="Compare the others with this cell, by label or id."),
    ] = None,
    metrics: Annotated[
        list[str] | None,
        typer.Option(
            "--metric",
            metavar="NAME",
            help="A score or a measure, as tables or `run --json` name it. Repeatable.",
        ),
    ] = None,
    difference: Annotated[
        float | None,
        typer.Option(
            metavar="SIZE", help="Give the trials needed to detect a difference this big."
        ),
    ] = None,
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
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder of a run.")],
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Count what would change, and write nothing.")
    ] = False,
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

"""A stored run, as users hold it."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stridelab.analysis.exporting import rows
from stridelab.analysis.measures.study import open_study
from stridelab.analysis.measures.summary import (
    OUTCOMES,
    cell_json,
    cell_tables,
    crossed_factors,
    marginal_rows,
    summary_rows,
)
from stridelab.analysis.measures.verdicts import Reproduction
from stridelab.analysis.reporting.claims import claim_tables
from stridelab.errors import InputError
from stridelab.figures.data import Table
from stridelab.runs.store import Store

if TYPE_CHECKING:
    from pandas import DataFrame


class Run:
    """The results in a run's folder. Each method reads the trials that are finished by then."""

    def __init__(self, folder: str | Path) -> None:
        with Store(Path(folder)) as store:
            self.folder = store.folder

    def __repr__(self) -> str:
        return f"Run({str(self.folder)!r})"

    def __fspath__(self) -> str:
        return str(self.folder)

    def _repr_html_(self) -> str:
        from stridelab.analysis.reporting.markup import notebook_html

        return notebook_html(self.tables())

    @property
    def notes(self) -> list[str]:
        """What was assumed or ignored in the run's input, and whether its game is missing here."""
        with Store(self.folder) as store:
            return store.notes()

    def summary(self, by: str | Sequence[str] = ()) -> "DataFrame":
        """A row for each seat of each cell: its scores, their intervals and its model use.

        With factors to go `by`, a row for each combination of their levels, pooled over the rest.
        """
        by = [by] if by and isinstance(by, str) else by
        with open_study([self.folder]) as study:
            return frame_of(marginal_rows(study.tallies, by) if by else summary_rows(study.tallies))

    def decisions(self) -> "DataFrame":
        """A row for each decision, in trial order."""
        with Store(self.folder) as store:
            return frame_of(rows.decision_rows(store), rows.DECISION_COLUMNS)

    def trials(self) -> "DataFrame":
        """A row for each seat of each trial, with its payoff and the game's measures."""
        with Store(self.folder) as store:
            return frame_of(rows.trial_rows(store), rows.TRIAL_COLUMNS)

    def claims(self) -> "DataFrame":
        """For a run of `reproduce`, a row for each claim and model, with its verdict."""
        with open_study([self.folder]) as study:
            if (reproduction := Reproduction.of(study)) is None:
                raise InputError(f"{self.folder}: repeats no paper, so it has no claims")
            return frame_of(reproduction.rows())

    def compare(
        self,
        *others: "Run | str | Path",
        baseline: str | None = None,
        metrics: Sequence[str] = (),
        difference: float | None = None,
    ) -> "DataFrame":
        """A row for each difference between cells of this run and `others`.

        The keywords are those of `stridelab compare`, whose notes are in `attrs["notes"]`.
        """
        from stridelab.analysis.measures.comparisons import Question, compare

        metrics = [metrics] if isinstance(metrics, str) else metrics
        with open_study(map(Path, [self, *others])) as study:
            comparisons = compare(study.tallies, Question(baseline, metrics, difference))
        frame = frame_of(comparison.row() for comparison in comparisons.found)
        frame.attrs["notes"] = comparisons.notes
        return frame

    def report(self, *others: "Run | str | Path", out: str | Path | None = None) -> Path:
        """Write the report of this run and `others`, by default into this run's folder."""
        from stridelab.analysis.reporting.report import report_path, write_report

        with open_study(map(Path, [self, *others])) as study:
            path = report_path(study, out)
            write_report(study, path)
        return path

    def to_json(self) -> dict[str, Any]:
        """What `stridelab run --json` prints, as plain data."""
        with open_study([self.folder]) as study:
            tallies, notes = study.tallies, study.stores[0].notes()
            reproduction = Reproduction.of(study)
        found: dict[str, Any] = {"folder": str(self.folder), "cells": list(map(cell_json, tallies))}
        if factors := crossed_factors(tallies):
            found["by_factor"] = {name: list(marginal_rows(tallies, [name])) for name in factors}
        if reproduction:
            found["claims"] = list(reproduction.rows())
        return found | {"notes": notes}

    def tables(self) -> list[Table]:
        """The summary that `stridelab run` prints or, for a paper's study, its claims."""
        with open_study([self.folder]) as study:
            if reproduction := Reproduction.of(study):
                return claim_tables(reproduction, brief=True)
            tables = cell_tables(study.tallies)
        if not {"score", "optimal"} & set(tables[0].columns):
            # Where no move is judged, what the players did says more than what they were paid.
            tables.sort(key=lambda table: not table.title.startswith(OUTCOMES))
        return tables


def frame_of(source: Iterable[rows.Row], columns: Sequence[str] = ()) -> "DataFrame":
    """The rows as a data frame, which has the given `columns` if there are no rows."""
    import pandas as pd

    frame = pd.DataFrame(source)
    return pd.DataFrame(columns=list(columns)) if columns and frame.empty else frame

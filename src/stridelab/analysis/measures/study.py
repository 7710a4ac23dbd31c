"""One run or several, read together."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any

from stridelab.analysis.measures.entrants import subjects_of
from stridelab.analysis.measures.policies import HasListedDecisions
from stridelab.analysis.measures.tallies import CellTally
from stridelab.analysis.rescoring import with_losses
from stridelab.core.labels import distinct_labels, numbered
from stridelab.core.records import Cell, TrialRecord
from stridelab.core.rules import Rules
from stridelab.errors import InputError
from stridelab.figures.subjects import Level, Subject
from stridelab.runs.naming import given_name
from stridelab.runs.store import Store
from stridelab.stats.intervals import UNITS_THAT_BRACKET_A_MEAN
from stridelab.values import digest


@dataclass(frozen=True)
class Source:
    """A cell, and where its trials are."""

    store: Store
    cell: Cell
    label: str
    subjects: Mapping[str, Subject]
    """The seats under study, by role."""

    @cached_property
    def rules(self) -> type[Rules[Any]] | None:
        """None if the game cannot be loaded, as when its plug-in has gone. Scores need no game."""
        try:
            return self.store.games[self.cell.id].rules
        except InputError:
            return None

    def records(self) -> Iterator[TrialRecord]:
        """The finished trials. A series that repeats an earlier one goes under its number."""
        for record in self.store.records(self.cell.id):
            trial = record.trial
            if trial.series in self._repeated:
                trial = trial.model_copy(update={"series": self._repeated[trial.series]})
            yield replace(record, trial=trial, in_report=self.subjects)

    @cached_property
    def _repeated(self) -> dict[int, int]:
        """For each series that sent just the prompts of an earlier one at temperature 0, that one.

        The model had no say the second time, so the two are one observation of it.
        """
        asked = self.store.greedy_prompts(self.cell.id)
        firsts: dict[str, int] = {}
        repeated = {}
        for series, trials in groupby(asked, key=lambda row: row[0] // self.cell.series_length):
            prompts = [keys for _, keys in trials]
            if all(prompts) and (first := firsts.setdefault(digest(prompts), series)) != series:
                repeated[series] = first
        return repeated

    def tally(self) -> CellTally:
        tally = CellTally(
            self.cell, self.store.experiment.seed_of(self.cell), self.label, self.subjects
        )
        for record in self.records():
            tally.add(with_losses(record))
        tally.finish()
        # More units keep an interval within their own range, with no need to load the game.
        if 1 < tally.units < UNITS_THAT_BRACKET_A_MEAN and self.rules is not None:
            tally.keep_within(self.store.games[self.cell.id].measure_bounds())
        if any(seat.losses.mixed for seat in tally.seats.values()):
            for role, exploitability in self._exploitability().items():
                tally.seats[role].exploitability = exploitability
        return tally

    def _exploitability(self) -> Mapping[str, float]:
        with suppress(InputError):
            instance = self.store.games[self.cell.id].sample
            # The instances of a data set need not share their information sets.
            if isinstance(instance, HasListedDecisions) and not self.cell.instances:
                return instance.exploitability_of_play(self.records())
        return {}


class Study:
    def __init__(self, stores: Iterable[Store]) -> None:
        self.stores = list(stores)
        placed = [(store, cell) for store in self.stores for cell in store.experiment.cells]
        cells = [cell for _, cell in placed]
        names = numbered([run_name(store) for store in self.stores])
        origins: list[dict[str, Level]] = [
            {"seed": store.experiment.seed_of(cell), "run": name, "cell": cell.id}
            for store, name in zip(self.stores, names, strict=True)
            for cell in store.experiment.cells
        ]
        named = zip(
            placed, distinct_labels(cells, origins), subjects_of(cells, origins), strict=True
        )
        self.sources = [Source(*place, label, subjects) for place, label, subjects in named]

    @cached_property
    def tallies(self) -> list[CellTally]:
        """One for each of `sources`."""
        return [source.tally() for source in self.sources]


def run_name(store: Store) -> str:
    return given_name(store.folder) or store.folder.resolve().name


@contextmanager
def open_study(folders: Iterable[str | Path]) -> Iterator[Study]:
    """The runs in `folders`. One named twice counts once."""
    with ExitStack() as stack:
        stores = [stack.enter_context(Store(Path(folder))) for folder in folders]
        yield Study({store.folder.resolve(): store for store in stores}.values())

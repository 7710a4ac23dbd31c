"""One run or several, read together."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple, Protocol, runtime_checkable

from stridelab.analysis.measures.causes import RegretByCause
from stridelab.analysis.measures.tallies import CellTally
from stridelab.analysis.rescoring import with_losses
from stridelab.core.records import Cell, Seat, TrialRecord
from stridelab.core.rules import Rules
from stridelab.core.spaces import Mix
from stridelab.core.view import View
from stridelab.errors import InputError
from stridelab.figures.subjects import Level, Subject, as_level, numbered, short_levels, varying
from stridelab.runs.entrants import by_game, levels_of, named_apart, varied_roles
from stridelab.runs.store import Store, given_name
from stridelab.stats.intervals import UNITS_THAT_BRACKET_A_MEAN
from stridelab.values import digest


@runtime_checkable
class HasListedDecisions(Protocol):
    """A game in which a seat's whole policy can be listed, and so measured."""

    def decision_views(self, seat: str) -> Sequence[View]:
        """A view for each of the seat's information sets."""

    def exploitability(self, seat: str, mixes: Sequence[Mix]) -> float:
        """What the seat loses against rivals who know these mixes, one for each of its views."""

    def exploitability_of_play(self, trials: Iterable[TrialRecord]) -> Mapping[str, float]:
        """The same by seat, for the policies that one cell's trials show."""


@dataclass(frozen=True)
class Source:
    """A cell, and where its trials are."""

    store: Store
    cell: Cell
    subjects: Mapping[str, Subject]
    """The seats under study, by role."""

    @property
    def label(self) -> str:
        return self.cell.label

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
            yield replace(record, cell=self.cell, trial=trial, in_report=self.subjects)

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

    def records_counted(self) -> Iterator[TrialRecord]:
        """Like `records`, but reading to the end also fills in `tally` and `regret_by_cause`.

        Reading a trial costs more than any one use of it, so a report reads each once.
        """
        tally, account = self._empty_tally(), RegretByCause()
        for record in self.records():
            tally.add(with_losses(record))
            account.add(record, self.subjects)
            yield record
        vars(self).setdefault("regret_by_cause", account)
        vars(self).setdefault("tally", self._finished(tally))

    @cached_property
    def regret_by_cause(self) -> RegretByCause:
        account = RegretByCause()
        for record in self.records():
            account.add(record, self.subjects)
        return account

    @cached_property
    def tally(self) -> CellTally:
        tally = self._empty_tally()
        for record in self.records():
            tally.add(with_losses(record))
        return self._finished(tally)

    def _empty_tally(self) -> CellTally:
        return CellTally(self.cell, self.store.experiment.seed_of(self.cell), self.subjects)

    def _finished(self, tally: CellTally) -> CellTally:
        tally.finish()
        # More units keep an interval within their own range, with no need to load the game.
        if 1 < tally.units < UNITS_THAT_BRACKET_A_MEAN and self.rules is not None:
            with suppress(InputError):  # A stored game may be one that is refused today.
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
        names = dict(zip(self.stores, numbered(list(map(run_name, self.stores))), strict=True))
        placed = [(store, cell) for store in self.stores for cell in store.experiment.cells]
        cells = [cell for _, cell in placed]
        origins: list[dict[str, Level]] = [
            {"seed": store.experiment.seed_of(cell), "run": names[store], "cell": cell.id}
            for store, cell in placed
        ]
        if len(self.stores) > 1:
            cells = named_apart(_without_common_opponents(cells), origins)
        stores = (store for store, _ in placed)
        self.sources = list(map(Source, stores, cells, subjects_of(cells, origins)))

    @property
    def tallies(self) -> list[CellTally]:
        return [source.tally for source in self.sources]


def run_name(store: Store) -> str:
    return given_name(store.folder) or store.folder.resolve().name


@contextmanager
def open_study(folders: Iterable[str | Path]) -> Iterator[Study]:
    """The runs in `folders`. One named twice counts once."""
    with ExitStack() as stack:
        stores = [stack.enter_context(Store(Path(folder))) for folder in folders]
        yield Study({store.folder.resolve(): store for store in stores}.values())


def _without_common_opponents(cells: Sequence[Cell]) -> list[Cell]:
    """The cells of several runs, studied in the seats that the runs compare.

    A run by itself cannot know that one of its seats will be the fixed opponent of them all.
    """
    compared = {
        game: varied_roles(own) & {role for cell in own for role in cell.studied}
        for game, own in by_game(cells).items()
    }

    def studied(cell: Cell) -> tuple[str, ...]:
        if "player_seat" in cell.factors:
            return cell.studied
        roles = tuple(role for role in cell.seats if role in compared[cell.game])
        return tuple(role for role in roles if role in cell.studied) or roles or cell.studied

    return [cell.model_copy(update={"studied": studied(cell)}) for cell in cells]


def subjects_of(
    cells: Sequence[Cell], origins: Sequence[Mapping[str, Level]]
) -> list[dict[str, Subject]]:
    """For each cell, its seats under study by role, with the levels that set them apart.

    `origins` says where each cell is from. It is shown only for cells that are otherwise alike.
    """
    games: dict[str, list[_Place]] = {}
    for index, cell in enumerate(cells):
        games.setdefault(cell.game, []).extend(_Place(index, cell, r, {}) for r in cell.studied)
    for places in games.values():
        _add_levels(places, origins, with_game=len(games) > 1)
    places = [place for own in games.values() for place in own]
    blank = dict.fromkeys(name for place in places for name in place.levels)
    found: list[dict[str, Subject]] = [{} for _ in cells]
    for index, cell, role, levels in places:
        seat = role if len(cell.seats) > 1 else ""
        found[index][role] = Subject(cell.entrants[role], seat, blank | levels)
    return found


class _Place(NamedTuple):
    """A seat under study, whose levels are still being gathered."""

    number: int
    cell: Cell
    role: str
    levels: dict[str, Level]

    @property
    def opponents(self) -> dict[str, Seat]:
        """Whoever fills the cell's other seats, by their names as entrants."""
        return {self.cell.entrants[r]: s for r, s in self.cell.seats.items() if r != self.role}


def _add_levels(
    places: Sequence[_Place], origins: Sequence[Mapping[str, Level]], *, with_game: bool
) -> None:
    """Give one game's seats each trait that varies, and that those before it do not explain."""

    def groups(among: Sequence[object]) -> list[str]:
        return [repr([place.levels, among and among[i]]) for i, place in enumerate(places)]

    def add(traits: Sequence[Mapping[str, Level]], among: Sequence[object] = ()) -> None:
        shown = varying(traits, groups(among))
        names = dict.fromkeys(name for own in traits for name in own if name in shown)
        for place, own in zip(places, traits, strict=True):
            for name in names:
                is_taken = name in (*place.levels, "entrant", "seat")
                place.levels[f"factor {name}" if is_taken else name] = own.get(name)

    for place in places if with_game else ():
        place.levels["game"] = place.cell.game
    add([levels_of(place.cell) for place in places])
    add([short_levels(place.cell.parameters) for place in places])
    roles = [place.role for place in places]
    entrants = [(place.role, place.cell.entrants[place.role]) for place in places]
    # A list of many rivals says little, so it is there only to tell one entrant's cells apart.
    among = entrants if any(len(place.opponents) > 1 for place in places) else roles
    rivals = [{"seats": list(place.opponents.values())} for place in places]
    plays_itself = all(s == p.cell.seats[p.role] for p in places for s in p.opponents.values())
    if varying(rivals, groups(among)) and not plays_itself:
        add([{"opponent": as_level(", ".join(place.opponents))} for place in places], among)
    for name in origins[0]:
        add([{name: origins[place.number][name]} for place in places], entrants)

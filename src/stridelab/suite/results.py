"""Reads suite runs into each entrant's score on each instance, with its costs and losses."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

from stridelab.analysis.measures.causes import causes_of
from stridelab.analysis.measures.tallies import Usage
from stridelab.core.events import Asked
from stridelab.core.labels import seat_labels
from stridelab.core.records import Seat, TrialRecord
from stridelab.errors import InputError
from stridelab.runs.store import Store
from stridelab.suite.definition import RUNGS


class Instance(NamedTuple):
    rung: str
    family: str
    fingerprint: str


@dataclass
class Entrant:
    seat: Seat
    label: str = ""
    is_control: bool = True
    """Whether it played only because a run with a model always includes it."""
    entered: set[str] = field(default_factory=set)
    unfinished: int = 0
    usage: Usage = field(default_factory=Usage)
    causes: Counter[str] = field(default_factory=Counter)
    _plays: defaultdict[Instance, dict[int, float]] = field(
        default_factory=lambda: defaultdict(dict)
    )
    _first_with_prompt: dict[str, Instance] = field(default_factory=dict)

    @property
    def rungs(self) -> tuple[str, ...]:
        return tuple(rung for rung in RUNGS if rung in self.entered)

    @property
    def trials(self) -> int:
        return sum(map(len, self._plays.values()))

    def scores(self, rungs: Collection[str], family: str | None = None) -> dict[Instance, float]:
        """The mean score on each instance of these rungs, and of `family` if one is given."""
        return {
            instance: fmean(plays.values())
            for instance, plays in self._plays.items()
            if instance.rung in rungs and family in (None, instance.family)
        }

    def add(self, record: TrialRecord) -> None:
        trial, task = record.trial, record.cell.parameters
        instance = Instance(task["rung"], task["family"], trial.fingerprint)
        requests = [event for event in trial.events if isinstance(event, Asked)]
        play = hash((trial.fingerprint, trial.number))
        if requests:
            # Instances that sent the very same prompt are one observation of the model.
            instance = self._first_with_prompt.setdefault(instance.rung + requests[0].key, instance)
        if play in self._plays[instance]:
            return
        (payoff,) = trial.result.payoffs.values()
        self._plays[instance][play] = payoff or 0.0
        self.causes.update(filter(None, causes_of(record)))
        for asked in requests:
            self.usage.add(asked)


def read_entrants(stores: Iterable[Store]) -> tuple[str, list[Entrant]]:
    """The suite's name and entrants. Other seeds add instances; a repeated trial counts once."""
    names: dict[object, Store] = {}
    entrants: dict[str, Entrant] = {}
    for store in stores:
        if not store.experiment.is_suite():
            raise InputError(f"{store.folder}: this run was not made by `stridelab bench`")
        finished = store.finished()
        for cell in store.experiment.cells:
            names.setdefault(cell.factors["suite"], store)
            (seat,) = cell.seats.values()
            entrant = entrants.setdefault(seat.model_dump_json(exclude={"retries"}), Entrant(seat))
            entrant.is_control &= cell.factors["role"] == "control"
            entrant.entered.add(cell.parameters["rung"])
            entrant.unfinished += cell.trials - finished.get(cell.id, 0)
            for record in store.records(cell.id):
                entrant.add(record)
    if len(names) > 1:
        listed = " and ".join(f"{store.folder} is {name}" for name, store in names.items())
        raise InputError(f"{listed}; only runs of one suite can be ranked together")
    _name(list(entrants.values()))
    return str(next(iter(names))), list(entrants.values())


def _name(entrants: list[Entrant]) -> None:
    seats = [entrant.seat.model_copy(update={"retries": 0}) for entrant in entrants]
    for entrant, label in zip(entrants, seat_labels(seats, with_model=True), strict=True):
        entrant.label = label

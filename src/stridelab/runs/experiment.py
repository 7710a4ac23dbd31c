"""An experiment: everything that decides a run's results, as plain data."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import Field

from stridelab.agents.base.design import DESIGNS, advisers_in, designs_in
from stridelab.core.claims import Paper
from stridelab.core.data_set import DataSet
from stridelab.core.game import Game
from stridelab.core.records import Cell, Seat
from stridelab.errors import InputError
from stridelab.games import GAMES
from stridelab.runs.entrants import RECORDED, with_entrants
from stridelab.runs.seating import choice_of
from stridelab.values import Frozen, digest, validated

MAX_CELLS = 5_000
MAX_TRIALS = 10_000_000
"""Over all cells."""


class Experiment(Frozen):
    seed: int = Field(0, ge=0)
    cells: tuple[Cell, ...]
    plugins: tuple[str, ...] = ()
    """The users' own Python files that define its games and agents."""
    notes: tuple[str, ...] = Field((), exclude_if=lambda notes: not notes)
    """What was assumed or ignored in reading its files."""
    paper: Paper | None = Field(None, exclude_if=lambda paper: paper is None)
    """The paper that it repeats, whose claims its report tests."""

    def with_notes(self, notes: Iterable[str]) -> "Experiment":
        return self.model_copy(update={"notes": tuple(dict.fromkeys([*self.notes, *notes]))})

    @property
    def trials(self) -> int:
        return sum(cell.trials for cell in self.cells)

    def seed_of(self, cell: Cell) -> int:
        return self.seed if cell.seed is None else cell.seed

    def game_of(self, cell: Cell) -> Game:
        """Builds the cell's game anew, after loading the experiment's plug-ins."""
        for path in self.plugins:
            GAMES.add_file(Path(path))
            DESIGNS.add_file(Path(path))
        rules = GAMES.find(cell.game, None)
        if cell.instances:
            return DataSet(rules, cell.parameters, cell.instances)
        return Game(rules, _as_played(cell))

    def models(self) -> list[tuple[str, str | None]]:
        """Each model's name with its base URL."""
        return list(dict.fromkeys(model for cell in self.cells for model in models_in(cell)))

    def seats_a_person(self) -> bool:
        return any(map(people_in, self.cells))

    def is_suite(self) -> bool:
        """Whether `stridelab bench` planned it."""
        return all(cell.is_of_a_suite for cell in self.cells)

    def continuing(self, earlier: "Experiment") -> "Experiment":
        """This experiment under the ids that `earlier` stored its trials by.

        It raises an `InputError` that says how the two differ, unless only by further trials.
        """
        if self.seed != earlier.seed:
            raise InputError(f"its seed is {earlier.seed}, not {self.seed}")
        if len(self.cells) != len(earlier.cells):
            raise InputError(f"its number of cells is {len(earlier.cells)}, not {len(self.cells)}")
        cells = []
        for new, old in zip(self.cells, earlier.cells, strict=True):
            if new.trials < old.trials:
                raise InputError(
                    f"it has {old.trials:,} trials in a cell, which cannot become fewer"
                )
            # A series that spans the whole cell may grow with it.
            before, after = (
                cell.model_dump(mode="json", exclude={"id", "trials", *RECORDED})
                | {"series_length": min(cell.series_length, old.trials)}
                # Amounts are continuous with no tick, whether or not that was said.
                | {"parameters": {"tick": None} | cell.model_dump(mode="json")["parameters"]}
                for cell in (old, new)
            )
            if place := _first_difference(before, after):
                raise InputError(f"they differ in {'.'.join(place)}")
            cells.append(new.model_copy(update={"id": old.id, "open_roles": old.open_roles}))
        return self.model_copy(update={"cells": tuple(cells)}).with_notes(earlier.notes)


def make_cell(game: Game, seats: Mapping[str, Seat], trials: int, **more: Any) -> Cell:
    """A cell, whose id is made of its game, its agents and a digest of its fields.

    Agents that learn, or an instance that repeats, make it one series unless `more` says. Its
    entrants go by their agents until `make_experiment` names them beside the other cells'.
    """
    open_roles = more.pop("open_roles", ())
    fields = cell_fields(game, seats, more)
    entrants = {role: seat.agent for role, seat in seats.items()}
    agents = "+".join(dict.fromkeys(entrants.values()))
    name = re.sub(r"[^\w+-]", "-", f"{game.name}-{agents}")[:48]
    cell_id = f"{name}-{digest(fields)[:8]}"
    learners = (choice_of(seat).learns_in(game.rules) for seat in seats.values())
    if more.get("repeat_instance") or any(learners):
        fields.setdefault("series_length", trials)
    fields |= {"id": cell_id, "trials": trials, "entrants": entrants, "open_roles": open_roles}
    return validated(Cell, fields)


def cell_fields(game: Game, seats: Mapping[str, Seat], more: Mapping[str, Any]) -> dict[str, Any]:
    """What makes a cell the one that it is, as JSON data. Of `more`, what is unset is left out."""
    fields = {
        "game": game.name,
        "parameters": game.parameters,
        "seats": {
            role: seat.model_dump(mode="json", exclude_defaults=True)
            for role, seat in seats.items()
        },
        **{key: value for key, value in {"instances": game.instances, **more}.items() if value},
    }
    return fields | {"seed": 0} if more.get("seed") == 0 else fields


def make_experiment(cells: Sequence[Cell], seed: int) -> Experiment:
    files = [GAMES.file_of(cell.game) for cell in cells] + [
        DESIGNS.file_of(name)
        for cell in cells
        for seat in cell.seats.values()
        for name in designs_in(dict(seat))
    ]
    plugins = sorted({str(path) for path in files if path is not None})
    cells = with_entrants(cells, seed)
    experiment = validated(Experiment, {"seed": seed, "cells": cells, "plugins": plugins})
    if experiment.trials > MAX_TRIALS:
        raise InputError(f"{experiment.trials:,} trials are more than the limit of {MAX_TRIALS:,}")
    ((commonest, count),) = Counter(cell.id for cell in cells).most_common(1)
    if count > 1:
        raise InputError(f"the cell {commonest} comes twice; drop one, or give it other `factors`")
    return experiment


def models_in(cell: Cell) -> list[tuple[str, str | None]]:
    seats = cell.seats.values()
    named = ((seat, name) for seat in seats for name in (seat.model, *advisers_in(dict(seat))))
    return [(name, seat.base_url_of(name)) for seat, name in named if name]


def people_in(cell: Cell) -> list[str]:
    return [role for role, seat in cell.seats.items() if "human" in designs_in(dict(seat))]


def _first_difference(before: Mapping[str, Any], after: Mapping[str, Any]) -> list[str]:
    for key in {**before, **after}:
        old, new = before.get(key, ...), after.get(key, ...)
        if old != new:
            both_nest = isinstance(old, dict) and isinstance(new, dict)
            return [key, *(_first_difference(old, new) if both_nest else [])]
    return []


def _as_played(cell: Cell) -> dict[str, Any]:
    """The cell's parameters. Formats 1 and 2 left unsaid two things that a sealed auction needs."""
    parameters = dict(cell.parameters)
    if cell.game in ("auction-first-price", "auction-second-price", "auction-proxy"):
        shape, bids = parameters.get("distribution"), parameters.get("rival_bids")
        if isinstance(shape, dict) and "mean" in shape and "high" not in shape:
            parameters.setdefault("value_high", 100.0)  # A curve with no end was cut there.
        if isinstance(bids, list) and len(bids) == 2:
            parameters["rival_bids"] = {"values": bids}
    return parameters

"""Plans `stridebench-2` as an ordinary run, with a cell for each entrant, family and level."""

import asyncio
import os
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, TypeVar, get_args

from stridelab.agents.base.design import DESIGNS, Aid, designs_in
from stridelab.core.chance import Chance
from stridelab.core.game import Game
from stridelab.core.records import Cell, Seat, names_by_seat
from stridelab.errors import InputError, unknown_name
from stridelab.games.stridebench.families import FAMILIES, LEVELS, NAME, PLAYER
from stridelab.games.stridebench.instances import prepare
from stridelab.games.stridebench.rules import Stridebench
from stridelab.runs.estimate import Forecast, estimate
from stridelab.runs.experiment import Experiment, make_cell, make_experiment, people_in
from stridelab.runs.planning import RunPlan, plan_source
from stridelab.runs.seating import stated_seats
from stridelab.status import doing

FIXED_KEYS = {"trials", "parameters", "instance", "retries", "series_length", "repeat_instance"}
FIXED_KEYS |= {"opponent"}
RETRIES = 1
"""How many times a bad reply is sent back."""
MOST_THREADS = 8

PartT = TypeVar("PartT")


@dataclass(frozen=True)
class Suite:
    name: str
    games: int
    """Of each family at each level."""
    families: Sequence[str] = tuple(FAMILIES)
    levels: Sequence[int] = LEVELS

    def part(self, families: str | Sequence[str], levels: int | Sequence[int]) -> "Suite":
        """The same games, of these families and levels alone. None given stands for all."""
        families = [families] if isinstance(families, str) else families
        levels = levels if isinstance(levels, Sequence) else [levels]
        families = _chosen("family", [each.strip().casefold() for each in families], self.families)
        return replace(self, families=families, levels=_chosen("level", levels, self.levels))


GAME = Stridebench
FULL = Suite(NAME, games=25)
QUICK = Suite(f"{NAME}-quick", games=2)


def plan_suite(suite: Suite, keys: Mapping[str, Any]) -> RunPlan:
    """`keys` are those of an experiment file that say who plays, and how the run is carried out."""
    if fixed := sorted(FIXED_KEYS & keys.keys()):
        raise InputError(f"{suite.name} fixes {', '.join(fixed)}, so that scores can be compared")
    # Planning the smallest game checks the keys, and works out the entrants just as `run` does.
    plan = plan_source(NAME, {**keys, "retries": RETRIES})
    planned = plan.experiment
    if any(map(people_in, planned.cells)):
        raise InputError(f"{suite.name} is for agents; a person can play `run {NAME}`")
    entries = [(cell.seats[PLAYER], planned.seed_of(cell), "entrant") for cell in planned.cells]
    seats = [seat for seat, _, _ in entries]
    seeds = dict.fromkeys(seed for _, seed, _ in entries)
    entries += [(control, seed, "control") for control in _controls(seats) for seed in seeds]
    cells = [cell for entry in entries for cell in cells_of(suite, *entry)]
    experiment = make_experiment(cells, planned.seed).with_notes(planned.notes)
    return replace(plan, experiment=experiment, name=suite.name)


def solve_games(experiment: Experiment, each_cell: int) -> None:
    """Draw and solve the first games of `each_cell`, so that play never waits for the solver."""
    games = {cell.id: experiment.game_of(cell) for cell in experiment.cells}
    wanted = {
        (experiment.seed_of(cell), trial): games[cell.id]
        for cell in experiment.cells
        for trial in range(min(cell.trials, each_cell))
    }

    def solve(place: tuple[int, int]) -> None:
        prepare(**wanted[place].instance(*place).model_dump(exclude={"split"}))

    # Most of the work is in the sandbox's own processes, so threads run side by side.
    with ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS)) as pool:
        for done, _ in enumerate(pool.map(solve, wanted), start=1):
            doing(f"{done:,}/{len(wanted):,} games solved")


def estimate_suite(plan: RunPlan) -> Forecast:
    """What each entrant with a model may take."""
    asking = [cell for cell in plan.experiment.cells if any(s.model for s in cell.seats.values())]
    experiment = plan.experiment.model_copy(update={"cells": asking or plan.experiment.cells})
    names = names_by_seat(experiment.cells)
    return asyncio.run(estimate(experiment, plan.settings, lambda c: names[c.seats[PLAYER].key]))


def aid_of(seat: Seat) -> Aid:
    """The greatest aid of the seat's design, and of those that it wraps."""
    aids = (DESIGNS.find(name).aid for name in designs_in(dict(seat)))
    return max(aids, key=get_args(Aid).index)


def _controls(seats: Sequence[Seat]) -> list[Seat]:
    """Agents with no model, which show what the same games score without one."""
    aids = {aid_of(seat) for seat in seats if seat.model}
    names = ["greedy"] * bool(aids) + ["copy-demonstration"] * ("with operations" in aids)
    entered = {seat.agent for seat in seats}
    return [Seat(agent=name, retries=RETRIES) for name in names if name not in entered]


def cells_of(suite: Suite, seat: Seat, seed: int, role: str) -> Iterator[Cell]:
    for family, level in product(suite.families, suite.levels):
        game = Game(GAME, {"family": family, "level": level, "split": "test"})
        rivals = {name: Seat.model_validate(s) for name, s in stated_seats(game.sample).items()}
        factors = {"suite": suite.name, "family": family, "level": level, "role": role}
        factors |= {"aid": aid_of(seat), "weight": FAMILIES[family].weight, "player_seat": PLAYER}
        # Under one seed all cells would share their luck, and their games would not be independent.
        own_seed = Chance(seed).number(NAME, family, level) % 2**48
        yield make_cell(game, {PLAYER: seat, **rivals}, suite.games, factors=factors, seed=own_seed)


def _chosen(what: str, given: Sequence[PartT], known: Sequence[PartT]) -> Sequence[PartT]:
    for each in given:
        if each not in known:
            raise InputError(unknown_name(what, each, list(map(str, known))))
    return [each for each in known if each in given] or known

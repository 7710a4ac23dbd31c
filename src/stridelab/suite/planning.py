"""The tasks of `stridebench-1`, and the ordinary run that has a cell for each entrant and task.

The tasks never change, as papers cite their scores.
"""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from stridelab.agents.base.design import DESIGNS, designs_in
from stridelab.agents.operations.controls import NoDemonstration
from stridelab.agents.operations.toolkit_design import OperatingDesign
from stridelab.agents.tool_using.formulate import Formulate
from stridelab.agents.tool_using.react import React
from stridelab.core.game import Game
from stridelab.core.records import Cell, Seat
from stridelab.errors import InputError
from stridelab.games.stridebench.families import FAMILIES
from stridelab.games.stridebench.rules import Stridebench
from stridelab.runs.estimate import Forecast, estimate
from stridelab.runs.experiment import make_cell, make_experiment, people_in
from stridelab.runs.planning import RunPlan, plan_source

FIXED_KEYS = {"trials", "parameters", "instance", "retries", "series_length", "repeat_instance"}
CONTROL = Seat(agent="copy-demonstration")
"""It joins every run that has a model, to show what the same set-up scores without one."""


RUNGS = ("direct", "repeat", "adapt", "compose", "discover", "formulate")
OPERATION_RUNGS = ("repeat", "adapt", "compose", "discover")

RETRIES = 1
"""How many times a bad reply is sent back."""


@dataclass(frozen=True)
class Suite:
    name: str
    sizes: tuple[str, ...]
    instances: int
    """Of each task at each size."""
    plays_without_a_model: int
    """An agent with no model plays each instance this often, which averages out its own dice."""

    def tasks(self, rungs: Sequence[str]) -> Iterator[dict[str, str]]:
        """The parameters of each task. A family's come together, so that prefix caches work."""
        for (name, family), rung in product(FAMILIES.items(), rungs):
            easier = next(iter(family.parts))
            special = {"repeat": ["main"], "adapt": list(family.twists), "compose": ["main"]}
            for task, size in product(special.get(rung, [easier, "main"]), self.sizes):
                yield {"family": name, "task": task, "size": size, "rung": rung}


GAME = Stridebench
FULL = Suite(GAME.name, ("small", "medium", "large"), instances=3, plays_without_a_model=3)
QUICK = Suite(f"{GAME.name}-quick", ("small",), instances=1, plays_without_a_model=12)


def plan_suite(suite: Suite, keys: Mapping[str, Any]) -> RunPlan:
    """`keys` are those of an experiment file that say who plays, and how the run is carried out."""
    if fixed := sorted(FIXED_KEYS & keys.keys()):
        raise InputError(f"{suite.name} fixes {', '.join(fixed)}, so that scores can be compared")
    # Planning one task checks the keys, and works out the entrants just as `run` does.
    plan = plan_source(GAME.name, {**keys, "retries": RETRIES})
    if any(map(people_in, plan.experiment.cells)):
        raise InputError(f"{suite.name} is for agents; a person can play `run {GAME.name}`")
    entrants = [seat for cell in plan.experiment.cells for seat in cell.seats.values()]
    cells = [cell for seat in entrants for cell in _cells(suite, seat, rungs_for(seat), "entrant")]
    if any(seat.model for seat in entrants) and CONTROL.agent not in (s.agent for s in entrants):
        cells += _cells(suite, CONTROL, RUNGS, "control")
    return replace(plan, experiment=make_experiment(cells, plan.experiment.seed), name=suite.name)


def estimate_suite(plan: RunPlan) -> Forecast:
    """What each entrant with a model may take."""
    asking = [cell for cell in plan.experiment.cells if any(s.model for s in cell.seats.values())]
    experiment = plan.experiment.model_copy(update={"cells": asking or plan.experiment.cells})
    return asyncio.run(estimate(experiment, plan.settings, by_entrant=True))


def rungs_for(seat: Seat) -> Sequence[str]:
    """The rungs that suit an agent. One with no model enters all, as a yardstick for each."""
    designs = [DESIGNS.find(name) for name in designs_in(dict(seat))]
    if seat.model is None:
        return RUNGS
    if Formulate in designs:
        return ("formulate",)
    if NoDemonstration in designs:
        return ("discover",)
    if any(issubclass(design, OperatingDesign | React) for design in designs):
        return OPERATION_RUNGS
    return ("direct",)


def _cells(suite: Suite, seat: Seat, rungs: Sequence[str], role: str) -> Iterator[Cell]:
    plays = 1 if seat.model or role == "control" else suite.plays_without_a_model
    for task in suite.tasks(rungs):
        game = Game(GAME, task)
        yield make_cell(
            game,
            dict.fromkeys(game.seats, seat),
            suite.instances * plays,
            factors={"suite": suite.name, "role": role, **task},
            series_length=plays,
            repeat_instance=True,
        )

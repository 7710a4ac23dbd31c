"""Plays trust studies in memory, and reads their exhibits."""

import asyncio
from pathlib import Path

from stridelab.agents.base.context import Outside
from stridelab.core.records import TrialRecord
from stridelab.models.pool import ModelPool
from stridelab.runs.experiment import make_cell
from stridelab.runs.seating import seat_game
from stridelab.runs.trial import TrialPlan, play_trial

EXAMPLES = Path(__file__).parents[2] / "examples" / "trust"
SIMULATED = str(EXAMPLES / "simulated.py")


def records(games, trials, agent=SIMULATED, *, seed=0, model=None, **options):
    own = {"own:test": model} if model else {}
    common = {"agent": agent, "options": options, "model": "own:test" if model else None}

    async def play():
        outside, found = Outside(ModelPool(own=own)), []
        for game in games:
            cell = make_cell(*seat_game(game, common, {}, Path()), trials)
            for number in range(trials):
                trial = await play_trial(TrialPlan(cell, game, seed, number), outside)
                found.append(TrialRecord(cell, trial, seed, {cell.id: game}))
        return found

    return asyncio.run(play())


def findings(trials):
    """The exhibits by title, with each table as a list of rows by column name."""
    listed = list(trials)
    return {
        shown.title: [dict(zip(shown.columns, row, strict=True)) for row in shown.rows]
        if shown.type == "table"
        else shown
        for shown in type(listed[0].instance).exhibits(iter(listed))
    }


def covers(estimate, value):
    return estimate.low <= value <= estimate.high

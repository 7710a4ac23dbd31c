"""Processes from transition tables and from Gymnasium."""

import warnings
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from stridelab.core.errors import InputError, located, needs_extra, shorten
from stridelab.files.tables import Row, read_table, warn_of_ignored
from stridelab.games.mdp.inputs.listing import COLUMNS, REWARD, Listing, reward_columns
from stridelab.games.mdp.names import Name, read_name

GYM_PREFIX = "gym:"
ALIASES = {
    "from_state": "state",
    "to_state": "next_state",
    "prob": "probability",
    "done": "terminal",
    "terminated": "terminal",
}


def read_listing(path: Path, *, shared: bool = False, name_file: bool = True) -> Listing:
    """A transition table. A `shared` one has a column `reward_NAME` for each participant.

    Without `name_file`, later faults give the row alone, for a caller that names the file itself.
    """
    rows = read_table(path, COLUMNS if shared else (*COLUMNS, REWARD), ["terminal"], ALIASES)
    rewards = reward_columns(rows[0].columns, shared=shared)
    if not rewards:
        raise InputError(f"{path}: the header lacks a column reward_NAME for each participant")
    warn_of_ignored(rows, [*COLUMNS, *rewards, "terminal"])
    remembered_name = cache(read_name)

    def name(row: Row, column: str) -> Name:
        text = row.text(column)
        try:
            return remembered_name(text)
        except InputError as error:
            raise row.fault(column, str(error)) from None

    return Listing(
        place=lambda entry: rows[entry].place if name_file else f"row {rows[entry].line}",
        state=[name(row, "state") for row in rows],
        action=[name(row, "action") for row in rows],
        next_state=[name(row, "next_state") for row in rows],
        probability=[row.number("probability") for row in rows],
        terminal=[row.flag("terminal") for row in rows],
        rewards={column: [row.number(column) for row in rows] for column in rewards},
    )


def read_gym(source: str) -> dict[str, Any]:
    """The parameters of an environment that publishes its transition table as `P`."""
    with located(source):
        environment = _make(source[len(GYM_PREFIX) :].strip())
        environment.close()
        if not isinstance(getattr(environment, "P", None), dict):
            raise InputError(
                "this environment has no transition table; FrozenLake-v1 is one that does"
            )
        listing = Listing(lambda entry: "its table", rewards={REWARD: []})
        for state, by_action in environment.P.items():
            for action, outcomes in by_action.items():
                for probability, next_state, reward, terminal in outcomes:
                    path = [read_name(name) for name in (state, action, next_state)]
                    listing.add(path=path, probability=float(probability), terminal=bool(terminal))
                    listing.rewards[REWARD].append(float(reward))
        parameters = listing.parameters({})
    if (start := getattr(environment, "initial_state_distrib", None)) is not None:
        parameters["start"] = {int(state): float(start[state]) for state in np.flatnonzero(start)}
    return parameters


def _make(name: str) -> Any:
    if ":" in name:
        raise InputError("an id with a colon would import a module; give a registered id")
    with needs_extra("gym"):
        import gymnasium
    try:
        with warnings.catch_warnings(action="ignore"):
            return gymnasium.make(name).unwrapped
    except (gymnasium.error.Error, ImportError) as error:
        raise InputError(shorten(str(error), 300)) from None

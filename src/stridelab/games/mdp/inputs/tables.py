"""Processes from transition tables."""

import math
from pathlib import Path

from stridelab.errors import InputError
from stridelab.files.tables import Row, read_column, read_table, warn_of_ignored
from stridelab.games.mdp.arrays import is_minus_infinity
from stridelab.games.mdp.inputs.listing import COLUMNS, REWARD, Listing, reward_columns
from stridelab.games.mdp.names import Name, read_name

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
    table, lines = rows[0].table_place, [row.line for row in rows]
    return Listing(
        place=lambda entry: f"{f'{table}: ' * name_file}row {lines[entry]}",
        state=read_column(rows, "state", _name),
        action=read_column(rows, "action", _name),
        next_state=read_column(rows, "next_state", _name),
        probability=read_column(rows, "probability", Row.number),
        terminal=read_column(rows, "terminal", Row.flag),
        rewards={column: read_column(rows, column, _reward) for column in rewards},
    )


def _name(row: Row, column: str) -> Name:
    text = row.text(column)
    try:
        return read_name(text)
    except InputError as error:
        raise row.fault(column, str(error)) from None


def _reward(row: Row, column: str) -> float:
    try:
        return row.number(column)
    except InputError:
        if is_minus_infinity(row.text(column)):
            return -math.inf
        raise

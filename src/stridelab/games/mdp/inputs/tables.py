"""Lists of outcomes from a table, from its rows as mappings, or from nested mappings."""

import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from stridelab.errors import InputError, located, unknown_name
from stridelab.files.grids import column_name
from stridelab.files.tables import Row, read_column, read_table, warn_of_ignored
from stridelab.games.mdp.arrays import (
    is_list,
    is_minus_infinity,
    read_number,
)
from stridelab.games.mdp.inputs.listing import COLUMNS, PARTICIPANT_PREFIX, REWARD, Listing
from stridelab.games.mdp.names import (
    Name,
    as_mapping,
    named_entries,
    read_name,
)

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
    rewards = _reward_columns(rows[0].columns, shared=shared)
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


def read_records(records: Sequence[Any], shared: bool) -> Listing:
    """From the rows of a transition table, each a mapping."""
    listing = Listing(lambda entry: f"transitions[{entry}]")
    rewards = _reward_columns(map(column_name, records[0]), shared=shared)
    listing.rewards = {column: [] for column in rewards}
    known = [*COLUMNS, *rewards, "terminal"]
    for entry, written in enumerate(records):
        with located(listing.place(entry)):
            keys = (key if key in known else column_name(key) for key in as_mapping(written))
            record = {ALIASES.get(k, k): v for k, v in zip(keys, written.values(), strict=True)}
            for key in record.keys() - known:
                if key == REWARD and not shared:
                    raise InputError("this row has a reward, but the first has none")
                raise InputError(unknown_name("key", key, known if shared else [*known, REWARD]))
            if missing := [key for key in known[:-1] if key not in record]:
                raise InputError(f"missing {', '.join(missing)}")
            if (terminal := record.get("terminal") or False) not in (True, False):
                raise InputError(f"terminal: expected true or false, but found {terminal!r}")
            listing.add(
                path=[read_name(record[key]) for key in COLUMNS[:3]],
                probability=read_number(record["probability"], "probability"),
                terminal=bool(terminal),
            )
            for column in rewards:
                listing.rewards[column].append(
                    read_number(record[column], column, minus_infinity=True)
                )
    return listing


def read_nested(data: Mapping[Any, Any]) -> tuple[Listing, list[Name]]:
    """From `{state: {action: {next state: probability}}}`, with the states that have no actions."""
    listing = Listing(lambda entry: f"transitions.{listing.state[entry]}.{listing.action[entry]}")
    ends = []
    for state, by_action in named_entries(data, "transitions"):
        if by_action is None or by_action == {}:
            ends.append(state)
            continue
        for action, outcomes in named_entries(by_action, f"transitions.{state}"):
            place = f"transitions.{state}.{action}"
            if is_list(outcomes):
                _add_gym_outcomes(listing, state, action, outcomes, place)
                continue
            certain = isinstance(outcomes, str | int)
            if not (named := named_entries({outcomes: 1} if certain else outcomes, place)):
                raise InputError(f"{place}: there is no next state")
            for next_state, probability in named:
                chance = read_number(probability, f"{place}.{next_state}")
                listing.add(path=(state, action, next_state), probability=chance)
    if listing.rewards and len(listing.rewards[REWARD]) < len(listing.state):
        raise InputError("transitions: give every action's outcomes as a list, or none")
    return listing, ends


def _add_gym_outcomes(
    listing: Listing, state: Name, action: Name, outcomes: Sequence[Any], place: str
) -> None:
    """Add outcomes as Gymnasium's `P` lists them: `(probability, next state, reward, done)`."""
    for index, outcome in enumerate(outcomes):
        here = f"{place}[{index}]"
        if not is_list(outcome) or len(outcome) != 4 or outcome[3] not in (True, False):
            raise InputError(f"{here}: expected [probability, next state, reward, done]")
        probability, next_state, reward, done = outcome
        with located(here):
            path = (state, action, read_name(next_state))
        listing.add(path=path, probability=read_number(probability, here), terminal=bool(done))
        listing.rewards.setdefault(REWARD, []).append(
            read_number(reward, here, minus_infinity=True)
        )


def _reward_columns(columns: Iterable[str], *, shared: bool) -> list[str]:
    """The columns that hold rewards: one or, if the process is `shared`, one a participant."""
    if shared:
        return [name for name in columns if name.startswith(PARTICIPANT_PREFIX)]
    return [name for name in columns if name == REWARD]

"""A process as a list of outcomes with names, which tables and nested mappings come down to."""

import math
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from stridelab.errors import InputError, located, unknown_name
from stridelab.files.grids import column_name
from stridelab.files.tables import Row, read_column, read_table, warn_of_ignored
from stridelab.games.mdp.arrays import (
    MAX_MAGNITUDE,
    Floats,
    Indices,
    Numbers,
    is_list,
    is_minus_infinity,
    read_number,
)
from stridelab.games.mdp.dynamics import Dynamics, check_size
from stridelab.games.mdp.names import (
    MAX_SUGGESTED_FROM,
    Name,
    Names,
    as_mapping,
    named_entries,
    read_name,
)

COLUMNS = ("state", "action", "next_state", "probability")
REWARD = "reward"
PARTICIPANT_PREFIX = "reward_"
ALIASES = {
    "from_state": "state",
    "to_state": "next_state",
    "prob": "probability",
    "done": "terminal",
    "terminated": "terminal",
}
_COSTS = ("cost", "costs")
_TOTALS = tuple(PARTICIPANT_PREFIX + name for name in ("total", "sum"))


@dataclass
class Listing:
    """Parallel columns with one entry for each outcome."""

    place: Callable[[int], str]
    """Where the user wrote an entry."""
    state: list[Name] = field(default_factory=list)
    action: list[Name] = field(default_factory=list)
    next_state: list[Name] = field(default_factory=list)
    probability: list[float] = field(default_factory=list)
    terminal: list[bool] = field(default_factory=list)
    rewards: dict[str, list[float]] = field(default_factory=dict)
    """The column `reward`, or a column `reward_NAME` for each participant, or none.

    A reward of -inf marks an action that its state lacks.
    """

    def add(self, path: Sequence[Name], probability: float, terminal: bool = False) -> None:
        """Add the outcome whose state, action and next state are `path`."""
        self.state.append(path[0])
        self.action.append(path[1])
        self.next_state.append(path[2])
        self.probability.append(probability)
        self.terminal.append(terminal)

    def parameters(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """The stored form. `given` may fix the order of names, and list terminal states."""
        if not self.state:
            raise InputError("transitions: there are none")
        listed_states = given.get("states") or self._names_in("state", self.state, self.next_state)
        listed_actions = given.get("actions") or self._names_in("action", self.action)
        states, actions = Names("state", listed_states), Names("action", listed_actions)
        check_size(len(states), len(actions))
        pairs = self._positions(states, self.state) * len(actions)
        pairs += self._positions(actions, self.action)
        order = np.argsort(pairs, kind="stable")
        for column in self.rewards.values():
            lacking = pairs[(np.array(column) == -np.inf) & (np.array(self.probability) > 0)]
            order = order[~np.isin(pairs[order], lacking)]

        def place(state: int, action: int) -> str:
            first = int(np.argmax(pairs == state * len(actions) + action))
            return f"{self.place(first)} (state {states[state]}, action {actions[action]})"

        with located("terminal"):
            endings = [states.position(name) for name in given.get("terminal", ())]
        counts = np.bincount(pairs[order], minlength=len(states) * len(actions))
        dynamics = Dynamics(
            counts=counts.reshape(len(states), -1),
            next_states=self._positions(states, self.next_state)[order],
            probabilities=self._within("probability", self.probability, order, 0, 100),
            terminal=np.array(self.terminal, dtype=np.bool_)[order],
        ).ending_in(endings)
        if dynamics.dead_ends.size:
            raise self._dead_end(int(order[dynamics.dead_ends].min()))
        found = {"states": listed_states, "actions": listed_actions}
        return {**found, "transitions": dynamics.checked(place), **self._rewards(order)}

    def _names_in(self, what: str, *columns: list[Name]) -> int | tuple[Name, ...]:
        """Names in order of appearance, or numbers in rising order."""
        names = tuple(dict.fromkeys(chain(*columns)))
        if all(isinstance(name, int) for name in names):
            rising = tuple(sorted(names))
            return len(rising) if (rising[0], rising[-1]) == (0, len(rising) - 1) else rising
        spellings: dict[str, Name] = {}
        for name in names:
            plain = unicodedata.normalize("NFKC", str(name)).casefold()
            if (first := spellings.setdefault(plain, name)) != name:
                entry = min(column.index(name) for column in columns if name in column)
                raise InputError(
                    f"{self.place(entry)}: are {first!r} and {name!r} one {what}? Spell them "
                    f"alike, or list the {what}s under `{what}s`"
                )
        return names

    def _rewards(self, order: Indices) -> dict[str, Any]:
        columns = {
            name: self._within(name, column, order, -MAX_MAGNITUDE, MAX_MAGNITUDE)
            for name, column in self.rewards.items()
        }
        if REWARD in columns:
            return {"rewards": Numbers(columns[REWARD])}
        if not columns:
            return {}
        return {
            "rewards": Numbers(np.stack(list(columns.values()))),
            "participants": tuple(name.removeprefix(PARTICIPANT_PREFIX) for name in columns),
        }

    def _positions(self, names: Names, column: list[Name]) -> Indices:
        positions = {}
        for name in dict.fromkeys(column):
            try:
                positions[name] = names.position(name)
            except InputError as error:
                raise InputError(f"{self.place(column.index(name))}: {error}") from None
        return np.array([positions[name] for name in column], dtype=np.intp)

    def _within(
        self, what: str, column: list[float], order: Indices, low: float, high: float
    ) -> Floats:
        array = np.array(column, dtype=np.float64)[order]
        array[array == -np.inf] = 0  # It is the reward of an outcome that cannot happen.
        for entry in sorted(order[~((low <= array) & (array <= high))].tolist())[:1]:
            raise InputError(f"{self.place(entry)}: the {what} cannot be {column[entry]:g}")
        return array

    def _dead_end(self, entry: int) -> InputError:
        name = self.next_state[entry]
        known = [str(state) for state in dict.fromkeys(self.state)][:MAX_SUGGESTED_FROM]
        near = get_close_matches(name, known, n=1, cutoff=0.7) if isinstance(name, str) else []
        return InputError(
            f"{self.place(entry)}: the next state {name!r} has no actions of its own; "
            + (f"did you mean {near[0]!r}? If not, " if near else "")
            + "give it some, or mark it as terminal"
        )


def read_listing(path: Path, *, shared: bool = False, name_file: bool = True) -> Listing:
    """A transition table. A `shared` one has a column `reward_NAME` for each participant.

    Without `name_file`, later faults give the row alone, for a caller that names the file itself.
    """
    rows = read_table(path, COLUMNS if shared else (*COLUMNS, REWARD), ["terminal"], ALIASES)
    with located(path):
        rewards = _reward_columns(rows[0].columns, shared=shared)
    if not rewards:
        raise InputError(f"{path}: the header lacks a column reward_NAME for each participant")
    for column in (column for column in rows[0].columns if column in _COSTS):
        raise InputError(
            f"{path}: is the column {column} already taken off the reward? Give the net reward, "
            "and delete that column"
        )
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
            terminal = record.get("terminal") or False
            terminal = terminal if terminal == terminal else False  # pandas leaves NaN for blanks.
            if terminal not in (True, False):
                raise InputError(f"terminal: expected true or false, but found {terminal!r}")
            path = [read_name(record[key]) for key in COLUMNS[:3]]
            listing.add(path, read_number(record["probability"], "probability"), bool(terminal))
            for column, amounts in listing.rewards.items():
                amounts.append(read_number(record[column], column, minus_infinity=True))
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
                listing.add((state, action, next_state), chance)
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
        listing.add(path, read_number(probability, here), terminal=bool(done))
        amount = read_number(reward, here, minus_infinity=True)
        listing.rewards.setdefault(REWARD, []).append(amount)


def _reward_columns(columns: Iterable[str], *, shared: bool) -> list[str]:
    """The columns that hold rewards: one or, if the process is `shared`, one a participant."""
    if shared:
        own = [name for name in columns if name.startswith(PARTICIPANT_PREFIX)]
        for total in (name for name in own if name in _TOTALS):
            raise InputError(f"{total} would count as a participant; delete it, or rename it")
        return own
    return [name for name in columns if name == REWARD]

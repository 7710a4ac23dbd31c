"""A process as a list of outcomes with names, which is what every sparse form comes down to."""

import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from itertools import chain
from typing import Any

import numpy as np

from stridelab.errors import InputError, located
from stridelab.games.mdp.arrays import (
    MAX_MAGNITUDE,
    Floats,
    Indices,
    Numbers,
)
from stridelab.games.mdp.dynamics import OutcomeList, check_size
from stridelab.games.mdp.names import (
    MAX_SUGGESTED_FROM,
    Name,
    Names,
)

COLUMNS = ("state", "action", "next_state", "probability")
REWARD = "reward"
PARTICIPANT_PREFIX = "reward_"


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

    def add(self, *, path: Sequence[Name], probability: float, terminal: bool = False) -> None:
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
            lacking = pairs[np.array(column) == -np.inf]
            order = order[~np.isin(pairs[order], lacking)]

        def place(state: int, action: int) -> str:
            first = int(np.argmax(pairs == state * len(actions) + action))
            return f"{self.place(first)} (state {states[state]}, action {actions[action]})"

        with located("terminal"):
            endings = [states.position(name) for name in given.get("terminal", ())]
        dynamics = OutcomeList(
            counts=np.bincount(pairs[order], None, len(states) * len(actions)).reshape(
                len(states), -1
            ),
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

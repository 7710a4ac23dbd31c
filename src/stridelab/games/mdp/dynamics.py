"""Where actions lead. A sparse process stays sparse, and a dense one stays an array."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stridelab.errors import InputError, warn
from stridelab.games.mdp.arrays import ArrayField, Flags, Floats, Indices, read_array, subscripts

MAX_PAIRS = 50_000_000
MAX_ACTIONS = 10_000
_SUM_TOLERANCE = 1e-5
"""Probabilities whose sum is this near to 1, like three of 0.333333, are scaled to it."""
PACKED_KEYS = frozenset({"shape", "counts", "next_states", "probabilities", "terminal"})

_ROUNDING = 1e-12
_SMALL_MATRIX = 250_000
_DENSE_SHARE = 0.25
_LARGEST_ROUNDING = 0.05
_FEWEST_DECIMALS, _MOST_DECIMALS = 2, 8

Place = Callable[[int, int], str]
"""Says where in the user's input a state's action was given."""


class Successors(NamedTuple):
    """The outcomes of one action in one state."""

    next_states: NDArray[np.integer]
    probabilities: Floats
    terminal: Flags


class Dynamics(ArrayField):
    """The outcomes of each pair of a state and an action, in order of state and then action.

    A pair with no outcomes is an action that the state does not have. Two outcomes of a pair may
    share a next state and differ in reward.
    """

    def __init__(
        self,
        counts: Indices,
        next_states: NDArray[np.integer],
        probabilities: Floats,
        terminal: Flags | None = None,
    ) -> None:
        self.counts = counts
        """The number of outcomes, by state and action."""
        self.next_states = next_states.astype(np.int32, copy=False)
        self.probabilities = probabilities
        self.terminal = np.zeros(len(next_states), np.bool_) if terminal is None else terminal
        """Whether the outcome ends the episode."""

    def __repr__(self) -> str:
        return f"Dynamics(shape={self.shape}, outcomes={self.size})"

    @classmethod
    def read(cls, data: object) -> "Dynamics":
        """From an array `[s][a][s']`, or from what `to_json` gives."""
        if not (isinstance(data, Mapping) and data.keys() == PACKED_KEYS):
            return cls.of_array(read_array(data, "transitions", blanks=True))
        try:
            states, actions = data["shape"]
            counts = _whole(data["counts"], MAX_PAIRS).reshape(states, actions)
            next_states = _whole(data["next_states"], states)
            terminal = np.zeros(len(next_states), dtype=np.bool_)
            terminal[_whole(data["terminal"], len(terminal))] = True
            probabilities = read_array(data["probabilities"], "probabilities")
            if not probabilities.shape == next_states.shape == (counts.sum(),):
                raise ValueError("its lists differ in length")
        except (TypeError, ValueError) as error:
            raise InputError(f"transitions: the stored form is damaged ({error})") from None
        return Dynamics(counts, next_states, probabilities, terminal).checked(_in_array)

    @staticmethod
    def of_array(array: Floats) -> "Dynamics":
        """From `[s][a][s']`, which it takes over. It is kept sparse if it is mostly 0."""
        dense = DenseArray(array)
        # Counting can stop as soon as enough cells are known to be filled.
        filled = accumulate(int(np.count_nonzero(by_action)) for by_action in array)
        if any(_suits_an_array(array.size, count) for count in filled):
            return dense
        return Dynamics(dense.counts, dense.next_states, dense.probabilities)

    def to_json(self) -> Any:
        return {
            "shape": list(self.shape),
            "counts": self.counts.ravel().tolist(),
            "next_states": self.next_states.tolist(),
            "probabilities": self.probabilities.tolist(),
            "terminal": np.flatnonzero(self.terminal).tolist(),
        }

    def contents(self) -> Sequence[NDArray[Any]]:
        return [self.counts, self.next_states, self.probabilities, self.terminal]

    def checked(self, place: Place) -> "Dynamics":
        """Itself with probabilities that sum to 1, unless they are too far from it."""
        for outcome in np.flatnonzero(self.probabilities < 0)[:1]:
            raise InputError(f"{place(*self.pair_of(outcome))}: a probability is negative")
        if (divisors := self._divisors(self._sums(), place)) is None:
            return self
        scaled = self.probabilities / divisors.ravel()[self.pairs]
        return Dynamics(self.counts, self.next_states, scaled, self.terminal)

    def without(self, lacking: Flags) -> "Dynamics":
        """The same, without the actions that `lacking` marks in each state."""
        kept, counts = ~lacking.ravel()[self.pairs], np.where(lacking, 0, self.counts)
        return Dynamics(
            counts, self.next_states[kept], self.probabilities[kept], self.terminal[kept]
        )

    def ending_in(self, states: Sequence[int]) -> "Dynamics":
        """The same, but that entering one of `states` ends the episode."""
        terminal = self.terminal | np.isin(self.next_states, states)
        return Dynamics(self.counts, self.next_states, self.probabilities, terminal)

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of states and of actions."""
        return self.available.shape[0], self.available.shape[1]

    @property
    def size(self) -> int:
        """The number of outcomes."""
        return int(self._ends[-1, -1])

    @property
    def most_outcomes(self) -> int:
        """A bound on `size` that takes no counting."""
        return self.size

    @cached_property
    def available(self) -> Flags:
        """Whether each state has each action."""
        return self.counts > 0

    @cached_property
    def stuck(self) -> Flags:
        """The states without actions."""
        return np.asarray(~self.available.any(axis=1))

    @property
    def has_terminal_outcomes(self) -> bool:
        return bool(self.terminal.any())

    @cached_property
    def dead_ends(self) -> Indices:
        """The outcomes after which play would have to go on in a state without actions."""
        if not self.stuck.any():
            return np.arange(0)
        going_on = ~self.terminal & (self.probabilities > 0)
        return np.flatnonzero(self.stuck[self.next_states] & going_on)

    @cached_property
    def pairs(self) -> Indices:
        """For each outcome, `state * actions + action`."""
        return np.repeat(np.arange(self.counts.size), self.counts.ravel())

    def pair_of(self, outcome: int | np.intp) -> tuple[int, int]:
        return divmod(int(self.pairs[outcome]), self.shape[1])

    def outcomes(self, state: int, action: int) -> range:
        end = int(self._ends[state, action])
        return range(end - int(self.counts[state, action]), end)

    def successors(self, state: int, action: int) -> Successors:
        outcomes = self.outcomes(state, action)
        span = slice(outcomes.start, outcomes.stop)
        return Successors(self.next_states[span], self.probabilities[span], self.terminal[span])

    @cached_property
    def matrix(self) -> Any:
        """The chance of going on in each state, with row `state * actions + action`."""
        states, weights = self.shape[0], self.probabilities
        if self.has_terminal_outcomes:
            weights = np.where(self.terminal, 0, weights)
        if _suits_an_array(self.counts.size * states, self.size):
            cells = self.pairs * states + self.next_states
            return np.bincount(cells, weights, self.counts.size * states).reshape(-1, states)
        from scipy.sparse import csr_array

        starts = np.concatenate([[0], self._ends.ravel()], dtype=np.int32)
        return csr_array((weights, self.next_states, starts), shape=(self.counts.size, states))

    def expected(self, values: Floats) -> Floats:
        """The mean of `values[..., s']` after each state and action; 0 once the episode ends."""
        flat: Floats = (self.matrix @ values.T).T
        return flat.reshape(*values.shape[:-1], *self.shape)

    def expected_from(self, states: slice, values: Floats) -> Floats:
        """Some states' rows of `expected`."""
        actions = self.shape[1]
        rows: Floats = self.matrix[states.start * actions : states.stop * actions] @ values
        return rows.reshape(-1, actions)

    def moved(self, distribution: Floats, policy: Indices) -> Floats:
        """The distribution over states one step on, less the episodes that ended."""
        present = np.flatnonzero(distribution)
        moved: Floats = (
            distribution[present] @ self.matrix[present * self.shape[1] + policy[present]]
        )
        return moved

    def mean(self, by_outcome: Floats) -> Floats:
        """The expectation of a figure of each outcome, by state and action."""
        terms = self.probabilities * by_outcome
        total, size = self._by_pair(terms), self._by_pair(np.abs(terms))
        # A second pass takes out the first one's rounding, so a sure amount is its own mean.
        total += self._by_pair(self.probabilities * (by_outcome - total.ravel()[self.pairs]))
        # A fair gamble must come to exactly 0, or it would not tie with doing nothing.
        total[np.abs(total) < 5e-16 * size] = 0
        return total

    @cached_property
    def sum_error(self) -> float:
        """How far from 1 the probabilities of an action may sum."""
        return self._furthest_from_one(self._sums())

    @cached_property
    def _ends(self) -> Indices:
        return self.counts.cumsum().reshape(self.shape)

    def _by_pair(self, terms: Floats) -> Floats:
        sums = np.bincount(self.pairs, terms, self.counts.size)
        return sums.astype(np.float64, copy=False).reshape(self.shape)

    def _sums(self) -> Floats:
        """Each pair's total probability."""
        # Most are 1, which is quicker to see without `pairs`.
        if self.available.all():
            sums = np.add.reduceat(self.probabilities, (self._ends - self.counts).ravel())
            if self._furthest_from_one(sums := sums.reshape(self.shape)) <= _ROUNDING / 2:
                return np.asarray(sums)
        return self._by_pair(self.probabilities)

    def _furthest_from_one(self, sums: Floats) -> float:
        return float(np.abs(sums - 1).max(initial=0, where=self.available))

    def _divisors(self, sums: Floats, place: Place) -> Floats | None:
        """What each pair's probabilities must be divided by to sum to 1; None if they all do."""
        check_size(*self.shape)
        if (error := self._furthest_from_one(sums)) <= _ROUNDING:
            self.sum_error = error
            return None
        gaps = np.where(self.available, np.abs(sums - 1), 0)
        if (rounded := gaps > _SUM_TOLERANCE).any():
            allowed = _rounding_error(self.probabilities, self.pairs, sums.size)
            wrong = rounded & (gaps >= allowed.reshape(self.shape))
            named = wrong if wrong.any() else rounded
            state, action = np.argwhere(named)[0].tolist()
            total = sums[state, action]
            others = f" (and {named.sum() - 1:,} more like it)" if named.sum() > 1 else ""
            problem = f"{place(state, action)}: the probabilities sum to {total:.8g}, not 1"
            if wrong.any():
                hint = "; write percentages as 25% or 0.25" if abs(total - 100) < 0.1 else ""
                raise InputError(f"{problem}{hint}{others}")
            warn(f"{problem}{others}; they look rounded, so they were rescaled")
        return np.where(gaps > _ROUNDING, sums, 1)


class DenseArray(Dynamics):
    """`transitions[s][a][s']`, in which a row of NaN is a missing action. It takes over `array`.

    Solving and playing use the array itself, so its outcomes are listed only when asked for.
    """

    has_terminal_outcomes = False

    def __init__(self, array: Floats) -> None:
        if array.ndim != 3 or array.shape[0] != array.shape[2]:
            raise InputError(
                "transitions: expected the shape [states][actions][states], but found "
                f"{subscripts(array.shape)}"
            )
        self._array = array = np.ascontiguousarray(array)
        missing = np.zeros(array.shape[:2], dtype=np.bool_)
        if not array.min() >= 0:
            missing |= np.isnan(array).all(axis=2)
            array[missing] = 0
            for index in map(tuple, np.argwhere(~(array >= 0))[:1]):
                found = "nothing" if np.isnan(array[index]) else f"{array[index]:g}"
                place = f"transitions{subscripts(index)}"
                raise InputError(f"{place}: expected a probability from 0 to 1, but found {found}")
        sums = self._sums()
        self.available = sums > 0
        for state, action in np.argwhere(~missing & ~self.available)[:1]:
            raise InputError(
                f"{_in_array(state, action)}: the probabilities sum to 0, not 1; write null for "
                "an action that the state does not have"
            )
        if (divisors := self._divisors(sums, _in_array)) is not None:
            array /= divisors[..., None]
            self.__dict__.pop("probabilities", None)

    @cached_property
    def counts(self) -> Indices:  # type: ignore[override]
        return np.array([np.count_nonzero(by_action, axis=1) for by_action in self._array])

    @cached_property
    def next_states(self) -> NDArray[np.int32]:  # type: ignore[override]
        return (np.flatnonzero(self._array != 0) % self.shape[0]).astype(np.int32)

    @cached_property
    def probabilities(self) -> Floats:  # type: ignore[override]
        return np.extract(self._array != 0, self._array)

    @cached_property
    def terminal(self) -> Flags:  # type: ignore[override]
        return np.zeros(self.size, dtype=np.bool_)

    @property
    def most_outcomes(self) -> int:
        return self.available.size * self.shape[0]

    def _sums(self) -> Floats:
        return np.asarray(self._array.sum(axis=2))

    def successors(self, state: int, action: int) -> Successors:
        row = self._array[state, action]
        reached = np.flatnonzero(row)
        return Successors(reached, row[reached], np.zeros(len(reached), dtype=np.bool_))

    @cached_property
    def matrix(self) -> Floats:
        return self._array.reshape(self.available.size, -1)

    def to_json(self) -> Any:
        lists = self._array.tolist()
        for state, action in np.argwhere(~self.available).tolist():
            lists[state][action] = None
        return lists

    def contents(self) -> Sequence[Floats]:
        return [self._array]


def check_size(states: int, actions: int) -> None:
    if actions > MAX_ACTIONS or states * actions > MAX_PAIRS:
        raise InputError(
            f"{states:,} states and {actions:,} actions are past the limit of {MAX_ACTIONS:,} "
            f"actions and {MAX_PAIRS:,} pairs of a state and an action"
        )


def _rounding_error(probabilities: Floats, groups: Indices, count: int) -> Floats:
    """How far from 1 each group's sum may be, given the decimals to which it was written.

    Three of 0.3333 may be off by 0.00015. One decimal counts as two, so three of 0.3 are a slip.
    """
    decimals = np.full(count, _FEWEST_DECIMALS)
    for places in range(_FEWEST_DECIMALS, _MOST_DECIMALS):
        has_more = np.abs(probabilities.round(places) - probabilities) > _ROUNDING
        decimals[groups[has_more]] = places + 1
    half_units: Floats = np.bincount(groups, probabilities > 0, count) * 0.5 * 10.0**-decimals
    return np.minimum(half_units, _LARGEST_ROUNDING) - _ROUNDING


def _suits_an_array(cells: int, filled: int) -> bool:
    return cells <= _SMALL_MATRIX or filled >= _DENSE_SHARE * cells


def _in_array(state: int, action: int) -> str:
    return f"transitions[{state}][{action}]"


def _whole(data: object, below: int) -> Indices:
    array = np.array(data)
    if array.size and not (array.dtype.kind == "i" and 0 <= array.min() <= array.max() < below):
        raise ValueError(f"expected whole numbers from 0 to {below - 1}")
    return array.astype(np.intp)

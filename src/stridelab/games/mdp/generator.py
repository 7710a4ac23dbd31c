"""Random processes, drawn as in the STRIDE paper but in round numbers.

A prompt can then state an instance exactly, so that agents without operations lose nothing.
"""

import math
from copy import deepcopy
from functools import cached_property
from typing import Any

import numpy as np

from stridelab.errors import InputError
from stridelab.games.mdp.arrays import Floats
from stridelab.games.mdp.dynamics import DenseArray, Dynamics

MAX_DRAWN = 50_000_000

_BLOCK = 50_000


class DrawnTransitions(DenseArray):
    """Each pair keeps a uniformly drawn share of the states as successors, with uniform weights.

    The numbers are drawn when first needed, as a game draws one instance only to learn its seats.
    """

    def __init__(self, rng: np.random.Generator, states: int, actions: int) -> None:
        _check_count(states * actions * states, "states, actions and next states")
        self._rng = rng
        self.available = np.ones((states, actions), dtype=np.bool_)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.array(self._array, dtype=dtype, copy=copy)

    @cached_property
    def _array(self) -> Floats:  # type: ignore[override]
        rng, (states, actions) = deepcopy(self._rng), self.shape
        array = rng.random((states, actions, states))
        kept = array > rng.random((states, actions, 1))
        lonely = np.nonzero(~kept.any(axis=2))
        kept[*lonely, rng.integers(states, size=len(lonely[0]))] = True
        units = 10 ** max(2, math.ceil(math.log10(states)) + 1)
        # A few states at a time, so that the whole array is never copied.
        for first in range(0, states, step := max(1, _BLOCK // (actions * states))):
            block = kept[first : first + step]
            cumulative = (block * (1 - rng.random(block.shape))).cumsum(axis=2)
            shares = np.diff((units * cumulative / cumulative[..., -1:]).round(), axis=2, prepend=0)
            array[first : first + step] = shares / units
        return array


def draw_twin(rng: np.random.Generator, dynamics: Dynamics) -> Dynamics:
    """Other dynamics with the same actions in each state, as sparse as these."""
    pairs, weights = dynamics.pairs, 1 - rng.random(dynamics.size)
    next_states = rng.choice(np.flatnonzero(~dynamics.stuck), size=dynamics.size)
    return Dynamics(dynamics.counts, next_states, weights / np.bincount(pairs, weights)[pairs])


def draw_rewards(rng: np.random.Generator, *shape: int) -> Floats:
    _check_count(math.prod(shape), "rewards")
    return rng.uniform(-1, 1, shape).round(2) + 0.0  # The sum turns -0.0 into 0.0.


def _check_count(count: int, what: str) -> None:
    if count > MAX_DRAWN:
        raise InputError(
            f"{what} come to {count:,} numbers, past the limit of {MAX_DRAWN:,} that can be "
            "drawn; give a larger process as a table, which stays sparse"
        )

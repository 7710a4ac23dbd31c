"""A process without its rewards, and how a process is put in words."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from pydantic import Field, model_validator

from stridelab.core.spaces import OneOf
from stridelab.errors import InputError
from stridelab.games.mdp.arrays import Flags, Floats, Numbers, subscripts
from stridelab.games.mdp.dynamics import Dynamics
from stridelab.games.mdp.names import CountOrNames, Name, Names, count_of
from stridelab.values import Frozen

MAX_HORIZON = 10_000
MAX_VALUES = 100_000_000
"""The most optimal values to hold: one for each step and state."""
MAX_WORDED_OUTCOMES = 10_000
MAX_WORDED_NAMES = 200


@dataclass(frozen=True)
class Position:
    """Where an episode stands. `state` is the state's number."""

    step: int
    state: int
    ended: bool = False


class Frame(Frozen):
    """What every player knows: the states, the actions and how long an episode lasts."""

    horizon: int = Field(ge=1, le=MAX_HORIZON)
    discount: float = Field(ge=0, le=1)
    states: CountOrNames
    actions: CountOrNames
    endless: bool = False
    """Whether there is no last step to plan for. `horizon` is then how many steps are played."""

    @model_validator(mode="after")
    def _fits_in_memory(self) -> Self:
        if not self.endless and self.horizon * count_of(self.states) > MAX_VALUES:
            raise InputError(f"horizon times states is past the limit of {MAX_VALUES:,}")
        return self

    @cached_property
    def state_names(self) -> Names:
        return Names("state", self.states)

    @cached_property
    def action_names(self) -> Names:
        return Names("action", self.actions)

    @property
    def shape(self) -> tuple[int, int]:
        return count_of(self.states), count_of(self.actions)

    def named_actions(self, chosen: Flags) -> tuple[Name, ...]:
        return tuple(self.action_names[action] for action in np.flatnonzero(chosen).tolist())

    def by_action(self, q_values: Floats) -> dict[str, Any]:
        """One state's Q by name, without the actions that it lacks."""
        named = zip(self.action_names.all, q_values.tolist(), strict=True)
        return {str(name): q for name, q in named if q > -np.inf}

    def describe_frame(self) -> str:
        discount = f" A reward at step h counts {self.discount:.10g}^h." * (self.discount != 1)
        steps = "no limit on its steps, which are" if self.endless else f"{self.horizon} steps,"
        return (
            f"An episode has {steps} numbered from 0.{discount} "
            f"{_listed(self.state_names)} {_listed(self.action_names)}"
        )

    def describe_pair(self, state: int, action: int) -> str:
        return f"state {self.state_names[state]}, action {self.action_names[action]}"


class Process(Frame):
    transitions: Dynamics

    @model_validator(mode="after")
    def _is_sound(self) -> Self:
        dynamics = self.transitions
        for what, given, found in zip(
            ("states", "actions"), self.shape, dynamics.shape, strict=True
        ):
            if given != found:
                raise InputError(f"{what}: {given:,} are given, but transitions has {found:,}")
        for outcome in dynamics.dead_ends[:1]:
            pair = self.describe_pair(*dynamics.pair_of(outcome))
            stuck = self.state_names[int(dynamics.next_states[outcome])]
            raise InputError(
                f"transitions: {pair} leads to state {stuck}, which has no actions; give it some, "
                "or list it under `terminal`"
            )
        return self

    def space(self, state: int) -> OneOf:
        return OneOf(options=self.named_actions(self.transitions.available[state]))

    def ending_rewards(self, terminal_rewards: Numbers | None) -> Floats:
        """By state and action, the discounted mean terminal reward of outcomes that end play."""
        dynamics = self.transitions
        if terminal_rewards is None or not dynamics.has_terminal_outcomes:
            return np.zeros(self.shape)
        paid = np.where(dynamics.terminal, terminal_rewards.array[dynamics.next_states], 0)
        return self.discount * dynamics.mean(paid)

    def check_by_pair(self, rewards: Floats, *leading: int) -> None:
        if rewards.shape != (*leading, *self.shape):
            raise InputError(
                f"rewards: expected the shape {subscripts((*leading, *self.shape))}, but found "
                f"{subscripts(rewards.shape)}"
            )

    @property
    def fits_in_words(self) -> bool:
        return self.transitions.size <= MAX_WORDED_OUTCOMES

    def describe(self, rewards: Callable[[int, int], str]) -> str:
        """The whole process, given the words for the rewards of a state and an action."""
        if not self.fits_in_words:
            count = self.transitions.size
            return f"{self.describe_frame()} Its {count:,} transitions are too many to list."
        states = range(self.shape[0])
        rows = filter(None, (self.describe_state(state, rewards) for state in states))
        return "\n".join([self.describe_frame(), *rows])

    def describe_state(self, state: int, rewards: Callable[[int, int], str]) -> str:
        return "\n".join(
            f"In {self.describe_pair(state, action)}: {rewards(state, action)}; next state "
            + ", ".join(map(self._describe_outcome, *self.transitions.successors(state, action)))
            for action in np.flatnonzero(self.transitions.available[state]).tolist()
        )

    def _describe_outcome(self, state: np.integer, probability: float, terminal: bool) -> str:
        ending = ", ends the episode" if terminal else ""
        return f"{self.state_names[int(state)]} (p={probability:.10g}{ending})"


def _listed(names: Names) -> str:
    if isinstance(names.all, range):
        return f"The {names.what}s are 0 to {len(names) - 1}."
    if len(names) > MAX_WORDED_NAMES:
        return f"There are {len(names):,} {names.what}s."
    return f"The {names.what}s are {', '.join(map(str, names.all))}."

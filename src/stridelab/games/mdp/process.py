"""A process without its rewards, and how a process is put in words."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from pydantic import Field, model_validator

from stridelab.core.presentation import Index
from stridelab.core.spaces import OneOf
from stridelab.errors import InputError
from stridelab.games.mdp.arrays import Flags, Floats, Numbers, subscripts
from stridelab.games.mdp.dynamics import DenseArray, Dynamics
from stridelab.games.mdp.names import Name, Names, Roll, count_of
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
    states: Roll
    actions: Roll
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

    def check_position(self, step: int, state: Name, *, to_move: bool) -> None:
        """For views, which may come from someone else's JSON."""
        self.state_names.position(state)
        if step < 0 or (to_move and step >= self.horizon and not self.endless):
            raise InputError(f"step must be from 0 to {self.horizon - 1}, but is {step}")

    def describe_frame(self) -> str:
        discount = f" A reward at step h counts {self.discount:.10g}^h." * (self.discount != 1)
        steps = "no limit on its steps, which are" if self.endless else f"{self.horizon} steps,"
        return (
            f"An episode has {steps} numbered from 0.{discount} "
            f"{_listed(self.state_names)} {_listed(self.action_names)}"
        )

    def describe_pair(self, state: int, action: int) -> str:
        return f"state {self.state_names[state]}, action {self.action_names[action]}"

    def ask_for_action(self, step: int, state: Name) -> str:
        last = "" if self.endless else f" (the last is {self.horizon - 1})"
        return f"It is step {step}{last} and the state is {state}. Which action do you take?"

    def features(self, step: int, state: Name, drawn: Collection[str]) -> dict[str, Any]:
        """Where an episode stands, as numbers."""
        return {
            "step": Index(min(step, self.horizon), self.horizon + 1),
            "state": Index(self.state_names.position(state), self.shape[0]),
        }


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
            pair = self.describe_pair(*dynamics.outcome_list.pair_of(outcome))
            stuck = self.state_names[int(dynamics.outcome_list.next_states[outcome])]
            raise InputError(
                f"transitions: {pair} leads to state {stuck}, which has no actions; give it some, "
                "or list it under `terminal`"
            )
        return self

    def space(self, state: int) -> OneOf:
        return OneOf(options=self.named_actions(self.transitions.available[state]))

    def greedy_action(self, state: Name, rewards: Floats) -> Name:
        row = self.state_names.position(state)
        open_rewards = np.where(self.transitions.available[row], rewards[row], -np.inf)
        return self.action_names[int(open_rewards.argmax())]

    def ending_rewards(self, terminal_rewards: Numbers | None) -> Floats:
        """By state and action, the discounted mean terminal reward of outcomes that end play."""
        if terminal_rewards is None or isinstance(self.transitions, DenseArray):
            return np.zeros(self.shape)
        outcomes = self.transitions.outcome_list
        paid = np.where(outcomes.terminal, terminal_rewards.array[outcomes.next_states], 0)
        return self.discount * outcomes.mean(paid)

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
        rows = filter(None, (self._describe_state(state, rewards) for state in states))
        return "\n".join([self.describe_frame(), *rows])

    def describe_unlisted(self, state: Name, rewards: Callable[[int, int], str]) -> str:
        """The current state's actions, if the process was too large to describe."""
        if self.fits_in_words:
            return ""
        return self._describe_state(self.state_names.position(state), rewards)

    def features(self, step: int, state: Name, drawn: Collection[str]) -> dict[str, Any]:
        """Transitions that are drawn anew for each trial are among them, as a dense table."""
        features = super().features(step, state, drawn)
        if "transitions" in drawn:
            (states, actions), outcomes = self.shape, self.transitions.outcome_list
            table = np.zeros((states * actions, states))
            np.add.at(table, (outcomes.pairs, outcomes.next_states), outcomes.probabilities)
            features["transitions"] = table.reshape(states, actions, states)
        return features

    def _describe_state(self, state: int, rewards: Callable[[int, int], str]) -> str:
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

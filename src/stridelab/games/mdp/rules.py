"""The parameters, and the moves, that all three games share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self, TypeAlias, TypeVar

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from stridelab.core.chance import Chance
from stridelab.core.decision import Score
from stridelab.core.presentation import Audience, Scene
from stridelab.core.rules import Drawn, Rules
from stridelab.core.spaces import Action, Nothing
from stridelab.errors import InputError, located
from stridelab.files.grids import TABLE_SUFFIXES
from stridelab.files.paths import typed_path
from stridelab.files.references import FromFile
from stridelab.games.mdp.arrays import (
    Floats,
    Numbers,
    describe_found,
    is_list,
    read_number,
    subscripts,
)
from stridelab.games.mdp.dynamics import Dynamics, check_size
from stridelab.games.mdp.generator import DrawnTransitions, draw_rewards
from stridelab.games.mdp.inputs.forms import stored_form
from stridelab.games.mdp.inputs.listing import read_listing
from stridelab.games.mdp.inputs.sources import (
    ARRAY_SUFFIXES,
    GYM_PREFIX,
    GymEnvironment,
    read_arrays,
    read_one_array,
)
from stridelab.games.mdp.names import CheckedName, CountOrNames, Name, Names, count_of, read_name
from stridelab.games.mdp.problem import Problem, lost_in_means
from stridelab.games.mdp.process import MAX_HORIZON, Position, Process
from stridelab.games.mdp.solver import Optimum
from stridelab.games.mdp.view import ProcessView, process_scene
from stridelab.values import validated

DRAWN_HORIZON = 5
DRAWN_SIZE = 3
DRAWN_PARTICIPANTS = 2
DRAWN_TRANSITIONS = Drawn("random successors with uniform weights")

StateT = TypeVar("StateT")
ProgressT = TypeVar("ProgressT", bound="Progress")


def _read_by_state(data: object) -> dict[str, float] | tuple[float, ...]:
    if isinstance(data, Mapping):
        return {str(read_name(name)): read_number(p, str(name)) for name, p in data.items()}
    if not is_list(data):
        raise InputError(
            f"expected a list, or states with numbers, but found {describe_found(data)}"
        )
    return tuple(read_number(p, f"entry {index}") for index, p in enumerate(data))


def _read_start(data: object) -> Name | dict[str, float] | tuple[float, ...]:
    return _read_by_state(data) if isinstance(data, Mapping) or is_list(data) else read_name(data)


Steps: TypeAlias = Annotated[int, Field(ge=1, le=MAX_HORIZON)]
ByState: TypeAlias = Annotated[
    dict[str, float] | tuple[float, ...], BeforeValidator(_read_by_state)
]
"""A number for each state, in their order or by name."""
Start: TypeAlias = Annotated[
    Name | dict[str, float] | tuple[float, ...],
    BeforeValidator(_read_start),
]


def for_each_state(numbers: ByState, names: Names, what: str) -> Floats:
    """`numbers` as an array. A state that is not named has 0."""
    if isinstance(numbers, dict):
        array = np.zeros(len(names))
        array[[names.position(name) for name in numbers]] = list(numbers.values())
        return array
    if len(numbers) != len(names):
        raise InputError(f"expected {len(names)} {what}, but found {len(numbers)}")
    return np.array(numbers)


@dataclass(frozen=True)
class Progress:
    position: Position
    earned: float = 0.0


@dataclass(frozen=True)
class Outcome:
    position: Position
    reward: Floats
    """One number or, in a shared process, one for each participant."""
    terminal: bool
    """Whether the outcome itself ends the episode, whatever the horizon."""


def read_transitions(path: Path, *, shared: bool = False) -> object:
    if path.suffix.lower() in ARRAY_SUFFIXES:
        return read_one_array(path, "transitions")
    return read_listing(path, shared=shared)


REWARDS_FILE = FromFile(lambda path: read_one_array(path, "rewards"), ARRAY_SUFFIXES)


class ProcessRules(Rules[StateT]):
    shared: ClassVar[bool] = False
    """Whether `rewards` holds a table for each of several participants."""

    horizon: Annotated[Steps, Drawn(str(DRAWN_HORIZON))]
    """The number of steps in an episode."""
    transitions: Annotated[Dynamics, DRAWN_TRANSITIONS, FromFile(read_transitions)]
    """Probabilities `[state][action][next state]`, the same by name, a table's rows, or a file.

    By name: `{"ok": {"run": {"ok": 0.9, "worn": 0.1}}, "worn": {"run": "worn", "fix": "ok"}}`.
    """
    rewards: Annotated[Numbers, Drawn("-1 to 1"), REWARDS_FILE]
    """Rewards `[state][action]` or `[state][action][next state]`, or the same by name.

    By name: `{"ok": {"run": 4}, "worn": {"run": 1, "fix": -3}}`.
    """
    states: CountOrNames | None = None
    """The states' names, or how many to draw (3)."""
    actions: CountOrNames | None = None
    """The actions' names, or how many to draw (3)."""
    start_at: Start | None = Field(None, alias="start")
    """The first state, or a probability for each state. By default, the first listed."""
    terminal: tuple[CheckedName, ...] = ()
    """States that end the episode when they are entered."""
    discount: float = Field(1.0, ge=0, le=1)
    """What a step of delay multiplies a reward by."""
    layout: str | None = None
    """The axes: `states-actions-states`, `actions-states-states` or `states-states-actions`."""

    @classmethod
    def read_source(cls, source: str, folder: Path) -> Mapping[str, Any] | None:
        if source.lower().startswith(GYM_PREFIX):
            if cls.shared:
                raise InputError(f"{source}: {cls.name} needs rewards for each participant")
            return {"transitions": GymEnvironment.named(source)}
        if source.lower().endswith(ARRAY_SUFFIXES):
            return read_arrays(typed_path(source, folder))
        if source.lower().endswith(TABLE_SUFFIXES):
            path = typed_path(source, folder)
            return {"transitions": read_listing(path, shared=cls.shared, name_file=False)}
        return None

    @classmethod
    def prepare(cls, given: Mapping[str, Any]) -> Mapping[str, Any]:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        return stored_form(given, known, shared=cls.shared)

    @classmethod
    def draw(cls, given: Mapping[str, Any], chance: Chance) -> Mapping[str, Any]:
        shape: tuple[int, ...] = tuple(
            count_of(given.get(name) or DRAWN_SIZE) for name in ("states", "actions")
        )
        if "transitions" in given:
            shape = given["transitions"].shape
        elif "rewards" in given and given["rewards"].array.ndim >= cls.shared + 2:
            shape = given["rewards"].array.shape[cls.shared :][:2]
        check_size(*shape)
        drawn: dict[str, Any] = {"horizon": DRAWN_HORIZON}
        if "transitions" not in given:
            drawn["transitions"] = DrawnTransitions(chance.stream("transitions"), *shape)
        if "rewards" not in given:
            tables = (count_of(given.get("participants") or DRAWN_PARTICIPANTS),) * cls.shared
            drawn["rewards"] = Numbers(draw_rewards(chance.stream("rewards"), *tables, *shape))
        return drawn

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        (states, actions), dynamics = self.process.shape, self.transitions
        shape = self.rewards.array.shape
        by_pair = shape[self.shared :] in ((states, actions), (states, actions, states))
        if not by_pair and shape[self.shared :] != (dynamics.size,):
            expected = f"{'[participants]' * self.shared}[{states}][{actions}]"
            raise InputError(
                f"rewards: expected the shape {expected} or {expected}[{states}], but found "
                f"{subscripts(shape)}"
            )
        for state in np.flatnonzero((self.start_distribution > 0) & dynamics.stuck)[:1].tolist():
            raise InputError(f"start: state {self.process.state_names[state]} has no actions")
        return self

    @cached_property
    def process(self) -> Process:
        states = self.states or self.transitions.shape[0]
        with located("terminal"):
            names = Names("state", states)
            endings = [names.position(name) for name in self.terminal]
        fields = {
            **self._duration(),
            "discount": self.discount,
            "states": states,
            "actions": self.actions or self.transitions.shape[1],
            "transitions": self.transitions.ending_in(endings) if endings else self.transitions,
        }
        return validated(Process, fields)

    def _duration(self) -> Mapping[str, object]:
        """The fields of `Process` that say how long an episode lasts."""
        return {"horizon": self.horizon}

    @cached_property
    def start_distribution(self) -> Floats:
        names, start = self.process.state_names, self.start_at
        if not isinstance(start, tuple | dict):
            start = {str(names[0] if start is None else start): 1}
        with located("start"):
            chances = for_each_state(start, names, "probabilities")
        # They are checked as are the outcomes of an action that may lead to any state.
        opening = Dynamics(np.array([[len(names)]]), np.arange(len(names)), chances)
        opening.checked(lambda *_: "start")
        return chances / float(chances.sum())

    @cached_property
    def mean_rewards(self) -> Floats:
        """By participant if `shared`, then by state and action."""
        rewards, dynamics = self.rewards.array, self.transitions
        if rewards.ndim == self.shared + 2:
            return np.where(dynamics.available, rewards, 0)
        means = [dynamics.mean(own) for own in self._rewards_by_outcome()]
        return np.stack(means) if self.shared else means[0]

    def _rewards_by_outcome(self) -> Floats:
        rewards, dynamics = self.rewards.array, self.transitions
        if rewards.ndim > self.shared + 1:
            states, actions = np.divmod(dynamics.pairs, dynamics.shape[1])
            rewards = rewards[..., states, actions, dynamics.next_states]
        return np.atleast_2d(rewards)

    @property
    def reward_terms(self) -> Floats:
        """The mean rewards and, if rounding has lost part of them, a second table with that."""
        if self.shared or self.rewards.array.ndim == 2:
            return self.mean_rewards
        lost = lost_in_means(self.transitions, self._rewards_by_outcome()[0], self.mean_rewards)
        return np.stack([self.mean_rewards, lost]) if lost.any() else self.mean_rewards

    @cached_property
    def optimum(self) -> Optimum:
        """If `shared`, that of all participants' rewards together."""
        return Optimum.of(Problem(self.process, self.reward_terms))

    def changed(self, **parameters: object) -> Self:
        kept = {f.alias or name: getattr(self, name) for name, f in type(self).model_fields.items()}
        return type(self)(**{**kept, **parameters})

    def first_position(self, chance: Chance, episode: int = 0) -> Position:
        luck = chance.stream("start", episode).random()
        return Position(0, at_quantile(self.start_distribution, luck))

    def take(self, position: Position, action: object, chance: Chance, episode: int = 0) -> Outcome:
        """Draw what follows `action`."""
        dynamics, rewards = self.process.transitions, self.rewards.array
        pair = position.state, self.process.action_names.position(action)
        successors = dynamics.successors(*pair)
        luck = chance.stream("outcome", episode, position.step).random()
        drawn = at_quantile(successors.probabilities, luck)
        reached, terminal = int(successors.next_states[drawn]), bool(successors.terminal[drawn])
        axes = rewards.ndim - self.shared
        place = (dynamics.outcomes(*pair)[drawn],) if axes == 1 else (*pair, reached)[:axes]
        index: Any = (..., *place)
        ended = terminal or position.step + 1 == self.process.horizon
        return Outcome(Position(position.step + 1, reached, ended), rewards[index], terminal)

    def first_action(self, position: Position) -> Name:
        """The default move."""
        return self.process.space(position.state).options[0]

    def scene(self, states: Sequence[StateT], seat: str, audience: Audience) -> Scene | None:
        views = [
            view for state in states if isinstance(view := self.view(state, seat), ProcessView)
        ]
        if not views:
            return None
        shows_values = audience in ("reviewing", "everything") and not self.shared
        return process_scene(views, self.optimum.values if shows_values else None)


class SoloRules(ProcessRules[ProgressT]):
    """A process with one player, whose own reward is all that counts."""

    @property
    def seats(self) -> tuple[str, ...]:
        return ("player",)

    def movers(self, state: ProgressT) -> tuple[str, ...]:
        return () if state.position.ended else self.seats

    def default_action(self, state: ProgressT, seat: str) -> Action:
        return self.first_action(state.position)

    def score(self, state: ProgressT, seat: str, action: Action | None) -> Score:
        return self.optimum.score(state.position.step, state.position.state, action)

    def random_regret(self, seat: str) -> float:
        return self.optimum.random_regret(self.start_distribution)

    def payoffs_so_far(self, state: ProgressT) -> dict[str, float]:
        return dict.fromkeys(self.seats, state.earned)

    def _turn(self, position: Position, seat: str) -> dict[str, Any]:
        """The fields of a view that say where play stands."""
        return {
            "game": self.name,
            "seat": seat,
            "kind": "wait" if position.ended else "move",
            "step": position.step,
            "space": Nothing() if position.ended else self.process.space(position.state),
            "state": self.process.state_names[position.state],
        }


def at_quantile(probabilities: Floats, luck: float) -> int:
    """Sampling by quantile gives agents that act differently comparable luck."""
    cumulative = probabilities.cumsum()
    return int(np.searchsorted(cumulative / cumulative[-1], luck, side="right"))

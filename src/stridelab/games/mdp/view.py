"""What the seat that takes the actions sees in all three games, and how the web app draws it."""

from abc import abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import model_validator

from stridelab.core.presentation import Index, NumericActions, Scene
from stridelab.core.spaces import Action
from stridelab.core.view import View
from stridelab.errors import InputError
from stridelab.games.mdp.arrays import Floats
from stridelab.games.mdp.names import CheckedName
from stridelab.games.mdp.process import Frame, Process

MAX_STATES = 12
MAX_STEPS = 12
MAX_ACTIONS = 24
MAX_OUTCOMES = 5


@dataclass(frozen=True)
class Option:
    """An action in one state, as far as the seat knows it."""

    action: int | str
    reward: float | None
    outcomes: list[tuple[int | str, float]]
    tries: int | None = None

    @property
    def likeliest(self) -> list[tuple[int | str, float]]:
        return sorted(self.outcomes, key=lambda outcome: -outcome[1])[:MAX_OUTCOMES]


class ProcessView(View):
    state: CheckedName

    @property
    @abstractmethod
    def frame(self) -> Frame: ...

    @abstractmethod
    def options_in(self, state: int) -> list[Option]: ...

    @model_validator(mode="after")
    def _is_in_the_process(self) -> Self:
        """A view may come from someone else's JSON."""
        frame, step = self.frame, self.step
        frame.state_names.position(self.state)
        if step < 0 or (self.kind == "move" and step >= frame.horizon and not frame.endless):
            raise InputError(f"step must be from 0 to {frame.horizon - 1}, but is {step}")
        return self

    @property
    def state_number(self) -> int:
        return self.frame.state_names.position(self.state)

    def question(self) -> str:
        last = "" if self.frame.endless else f" (the last is {self.frame.horizon - 1})"
        where = f"It is step {self.step}{last} and the state is {self.state}."
        return f"{where} Which action do you take?"

    def features(self, drawn: Collection[str]) -> dict[str, Any]:
        return {
            "step": Index(min(self.step, self.frame.horizon), self.frame.horizon + 1),
            "state": Index(self.state_number, self.frame.shape[0]),
        }

    def numeric_actions(self) -> NumericActions:
        return NumericActions(self.frame.action_names.all)


class PlannerView(ProcessView):
    """The view of a seat that knows the transitions."""

    @property
    @abstractmethod
    def frame(self) -> Process: ...

    @abstractmethod
    def rewards_in(self, state: int) -> Floats | None:
        """The mean reward of each action, if it is known yet."""

    @abstractmethod
    def describe_reward(self, state: int, action: int) -> str: ...

    def describe_situation(self) -> str:
        """The current state's actions, if the process is too large to list."""
        if self.frame.fits_in_words:
            return ""
        return self.frame.describe_state(self.state_number, self.describe_reward)

    def greedy_action(self) -> Action | None:
        if (rewards := self.rewards_in(self.state_number)) is None:
            return None
        available = self.frame.transitions.available[self.state_number]
        return self.frame.action_names[int(np.where(available, rewards, -np.inf).argmax())]

    def features(self, drawn: Collection[str]) -> dict[str, Any]:
        """Transitions that are drawn anew for each trial are among them, as a dense table."""
        features = super().features(drawn)
        if "transitions" in drawn:
            (states, actions), outcomes = self.frame.shape, self.frame.transitions
            table = np.zeros((states * actions, states))
            np.add.at(table, (outcomes.pairs, outcomes.next_states), outcomes.probabilities)
            features["transitions"] = table.reshape(states, actions, states)
        return features

    def options_in(self, state: int) -> list[Option]:
        process, rewards, options = self.frame, self.rewards_in(state), []
        for action in np.flatnonzero(process.transitions.available[state])[:MAX_ACTIONS].tolist():
            reached, chances, _ = process.transitions.successors(state, action)
            names = (process.state_names[number] for number in reached.tolist())
            outcomes = list(zip(names, chances.tolist(), strict=True))
            reward = None if rewards is None else float(rewards[action])
            options.append(Option(process.action_names[action], reward, outcomes))
        return options


def process_scene(views: Sequence[ProcessView], optimal_values: Floats | None) -> Scene:
    """The path through the states up to the last of `views`, shaded by any `optimal_values`."""
    view = views[-1]
    frame = view.frame
    path = {past.step: past.state for past in views if past.episode == view.episode}
    names = frame.state_names
    visited = [view.state_number, *map(names.position, path.values())]
    rows = sorted(list(dict.fromkeys([*visited, *range(min(len(names), MAX_STATES))]))[:MAX_STATES])
    first = max(0, min(view.step - MAX_STEPS // 2, frame.horizon - MAX_STEPS))
    steps = range(first, min(first + MAX_STEPS, frame.horizon))
    values = None if optimal_values is None else optimal_values[first : steps.stop, rows]
    shown = {
        "frame": frame,
        "steps": steps,
        "states": [names[row] for row in rows],
        "path": path,
        "values": None if values is None else values.T.tolist(),
        "shades": None if values is None else _shades(values).T.tolist(),
        "options": {names[row]: view.options_in(row) for row in rows},
    }
    return Scene(Path(__file__).with_name("scene.html"), shown)


def _shades(values: Any) -> Any:
    return np.rint(5 * (values - values.min()) / (np.ptp(values) or 1)).astype(int)

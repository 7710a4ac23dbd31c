"""What the web app draws of a process: its states by step, and each state's actions."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from stridelab.core.presentation import Scene
from stridelab.games.mdp.arrays import Floats
from stridelab.games.mdp.names import Name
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


@runtime_checkable
class ProcessView(Protocol):
    """The view of a seat that takes the actions."""

    episode: int
    step: int
    state: Name

    @property
    def frame(self) -> Frame: ...

    def options_in(self, state: int) -> list[Option]: ...


def process_scene(views: Sequence[ProcessView], optimal_values: ArrayLike | None) -> Scene:
    """The path through the states up to the last of `views`, shaded by any `optimal_values`."""
    view = views[-1]
    frame = view.frame
    path = {past.step: past.state for past in views if past.episode == view.episode}
    names, here = frame.state_names, frame.state_names.position(view.state)
    visited = [here, *map(names.position, path.values())]
    rows = sorted(list(dict.fromkeys([*visited, *range(min(len(names), MAX_STATES))]))[:MAX_STATES])
    first = max(0, min(view.step - MAX_STEPS // 2, frame.horizon - MAX_STEPS))
    steps = range(first, min(first + MAX_STEPS, frame.horizon))
    values = (
        None if optimal_values is None else np.asarray(optimal_values)[first : steps.stop, rows]
    )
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


def known_options(process: Process, rewards: Floats | None, state: int) -> list[Option]:
    """The actions of `state` in a process that the seat knows. `rewards` are by action."""
    options = []
    for action in np.flatnonzero(process.transitions.available[state])[:MAX_ACTIONS].tolist():
        reached, chances, _ = process.transitions.successors(state, action)
        names = (process.state_names[number] for number in reached.tolist())
        outcomes = list(zip(names, chances.tolist(), strict=True))
        reward = None if rewards is None else float(rewards[action])
        options.append(Option(process.action_names[action], reward, outcomes))
    return options

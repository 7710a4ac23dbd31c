"""What the web app draws of a process: its states by step, and each state's actions."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from stridelab.core.presentation import Scene
from stridelab.games.mdp.known.view import MdpView
from stridelab.games.mdp.process import Frame, Process
from stridelab.games.mdp.unknown.view import LearnerView
from stridelab.games.mdp.vcg.views import DesignerView

MAX_STATES = 12
MAX_STEPS = 12
MAX_ACTIONS = 24
MAX_OUTCOMES = 5

ProcessView = MdpView | LearnerView | DesignerView


@dataclass(frozen=True)
class _Option:
    """An action in one state, as far as the seat knows it."""

    action: int | str
    reward: float | None
    outcomes: list[tuple[int | str, float]]
    tries: int | None = None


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
        "options": {names[row]: _options(view, frame, row) for row in rows},
    }
    return Scene(Path(__file__).with_name("scene.html"), shown)


def _shades(values: Any) -> Any:
    return np.rint(5 * (values - values.min()) / (np.ptp(values) or 1)).astype(int)


def _options(view: ProcessView, frame: Frame, state: int) -> list[_Option]:
    if isinstance(view, LearnerView):
        return _experienced(view, state)
    if isinstance(view, DesignerView):
        rewards = None if view.reports is None else view.reports.array[:, state].sum(axis=0)
    else:
        assert isinstance(view, MdpView)
        rewards = view.rewards.array[state]
    assert isinstance(frame, Process)
    listed, options = frame.transitions.outcome_list, []
    for action in np.flatnonzero(frame.transitions.available[state])[:MAX_ACTIONS].tolist():
        outcomes = [
            (frame.state_names[int(listed.next_states[n])], float(listed.probabilities[n]))
            for n in frame.transitions.outcomes(state, action)
        ]
        reward = None if rewards is None else float(rewards[action])
        options.append(_Option(frame.action_names[action], reward, _likeliest(outcomes)))
    return options


def _experienced(view: LearnerView, state: int) -> list[_Option]:
    setting, options = view.setting, []
    pooled = view.earlier_episodes.extended(view.this_episode).observed
    here = [seen for seen in pooled if seen.state == setting.state_names[state]]
    for action in setting.named_actions(setting.available[state])[:MAX_ACTIONS]:
        seen = [each for each in here if each.action == action]
        tries = sum(each.count for each in seen)
        reward = sum(each.total_reward for each in seen) / tries if tries else None
        outcomes = [(each.next_state, each.count / tries) for each in seen]
        options.append(_Option(action, reward, _likeliest(outcomes), tries))
    return options


def _likeliest(outcomes: list[tuple[int | str, float]]) -> list[tuple[int | str, float]]:
    return sorted(outcomes, key=lambda outcome: -outcome[1])[:MAX_OUTCOMES]

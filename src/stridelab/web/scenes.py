"""Draws a seat's view in the way that fits its family, or in its own words if none does."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from markupsafe import Markup

from stridelab.core.view import View
from stridelab.games.auction.ascending.bidding import profit_of, spent_by
from stridelab.games.auction.ascending.view import AuctionView
from stridelab.games.bargaining.view import NegotiationView
from stridelab.games.connect.view import ConnectView
from stridelab.games.mdp.known.view import MdpView
from stridelab.games.mdp.process import Frame, Process
from stridelab.games.mdp.unknown.view import LearnerView
from stridelab.games.mdp.vcg.views import DesignerView
from stridelab.games.trust.views import ChoiceView, TransferView
from stridelab.web.live_trials import Match
from stridelab.web.rendering import render

Sight = Literal["playing", "waiting", "reviewing", "everything"]
"""A player sees the view alone, and afterwards the optimal values. The host sees hidden values."""

MAX_STATES = 12
MAX_STEPS = 12
MAX_ACTIONS = 24
MAX_OUTCOMES = 5


def scene(match: Match, seat: str, sight: Sight) -> Markup:
    view = match.view(seat)
    values: dict[str, Any] = {}
    match view:
        case NegotiationView():
            template = "offers"
        case AuctionView():
            template = "auction"
            floor = match.states[-1] if sight == "everything" else None
            values = {"bidders": _bidders(view, floor.budgets if floor else {}), "floor": floor}
        case ConnectView():
            template = "board"
        case TransferView():
            template = "transfers"
        case ChoiceView():
            template = "stakes"
        case MdpView() | LearnerView() | DesignerView():
            template = "process"
            values = _process(match, view, with_values=sight in ("reviewing", "everything"))
        case _:
            template = "general"
    you = None if sight == "everything" else seat
    return render(
        f"scenes/{template}.html", view=view, you=you, active=sight == "playing", **values
    )


def _bidders(view: AuctionView, budgets: Mapping[str, int]) -> list[dict[str, Any]]:
    starting = {told.name: told.budget for told in view.briefing.disclosed}
    starting[view.seat] = view.briefing.starting_budget
    bidders = []
    for name in view.briefing.bidders:
        spent = spent_by(name, view.sales)
        left = starting[name] - spent if name in starting else budgets.get(name)
        profit = profit_of(name, view.sales)
        bidders.append({"name": name, "left": left, "spent": spent, "profit": profit})
    return bidders


@dataclass(frozen=True)
class _Option:
    """An action in one state, as far as the seat knows it."""

    action: int | str
    reward: float | None
    outcomes: list[tuple[int | str, float]]
    tries: int | None = None


def _process(
    match: Match, view: MdpView | LearnerView | DesignerView, *, with_values: bool
) -> dict[str, Any]:
    frame: Frame
    if isinstance(view, LearnerView):
        frame = view.setting
    else:
        frame = view.process if isinstance(view, MdpView) else view.market.process
    earlier: list[Any] = [match.instance.view(state, view.seat) for state in match.states]
    path = {past.step: past.state for past in earlier if past.episode == view.episode}
    names, here = frame.state_names, frame.state_names.position(view.state)
    visited = [here, *map(names.position, path.values())]
    rows = sorted(list(dict.fromkeys([*visited, *range(min(len(names), MAX_STATES))]))[:MAX_STATES])
    first = max(0, min(view.step - MAX_STEPS // 2, frame.horizon - MAX_STEPS))
    steps = range(first, min(first + MAX_STEPS, frame.horizon))
    optimum = getattr(match.instance, "optimum", None) if with_values else None
    values = np.asarray(optimum.values)[steps.start : steps.stop, rows] if optimum else None
    return {
        "frame": frame,
        "steps": steps,
        "states": [names[row] for row in rows],
        "path": path,
        "values": None if values is None else values.T.tolist(),
        "shades": None if values is None else _shades(values).T.tolist(),
        "options": {names[row]: _options(view, frame, row) for row in rows},
    }


def _shades(values: Any) -> Any:
    return np.rint(5 * (values - values.min()) / (np.ptp(values) or 1)).astype(int)


def _options(view: View, frame: Frame, state: int) -> list[_Option]:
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

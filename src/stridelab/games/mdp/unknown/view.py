"""What a learner knows, and its wording. Nothing here can hold the true model."""

from collections.abc import Collection, Iterable
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from pydantic import Field

from stridelab.core.presentation import Index
from stridelab.core.spaces import Action, OneOf
from stridelab.games.mdp.arrays import Flags
from stridelab.games.mdp.names import CheckedName, Name
from stridelab.games.mdp.process import Frame
from stridelab.games.mdp.view import MAX_ACTIONS, Option, ProcessView
from stridelab.values import Frozen

MAX_WORDED_LINES = 2000

_Transition: TypeAlias = tuple[Name, Name, Name, bool]
"""A state, an action, the next state, and whether the episode ended."""


class Setting(Frame):
    episodes: int = Field(ge=1)
    bonus_scale: float = Field(ge=0)
    missing_actions: tuple[tuple[CheckedName, CheckedName], ...] = ()
    """The pairs of a state and an action that it does not have."""

    @cached_property
    def available(self) -> Flags:
        available = np.ones(self.shape, dtype=np.bool_)
        for state, action in self.missing_actions:
            available[self.state_names.position(state), self.action_names.position(action)] = False
        return available


class Observed(Frozen):
    """A transition that was seen `count` times."""

    state: CheckedName
    action: CheckedName
    next_state: CheckedName
    terminal: bool = False
    count: int = Field(1, ge=1)
    total_reward: float

    def describe(self) -> str:
        ending = " and ended the episode" if self.terminal else ""
        often = f" {self.count} times, with mean" if self.count > 1 else ", with"
        return (
            f"In state {self.state}, action {self.action} led to {self.next_state}{ending}{often} "
            f"reward {self.total_reward / self.count:.4g}."
        )


class Experience(Frozen):
    """Observations pooled by transition, so that a view does not grow with the episodes."""

    observed: tuple[Observed, ...] = ()

    @cached_property
    def _by_transition(self) -> dict[_Transition, Observed]:
        return _pooled({}, self.observed)

    def extended(self, news: Iterable[Observed]) -> "Experience":
        """With `news` pooled in. Other observations keep their places, and are not validated."""
        pooled = _pooled(self._by_transition.copy(), news)
        experience = Experience.model_construct(observed=tuple(pooled.values()))
        experience.__dict__["_by_transition"] = pooled
        return experience


def _pooled(
    pooled: dict[_Transition, Observed], news: Iterable[Observed]
) -> dict[_Transition, Observed]:
    for seen in news:
        key = (seen.state, seen.action, seen.next_state, seen.terminal)
        if before := pooled.get(key):
            count, total = before.count + seen.count, before.total_reward + seen.total_reward
            seen = seen.model_copy(update={"count": count, "total_reward": total})
        pooled[key] = seen
    return pooled


class LearnerView(ProcessView):
    general_rules = (
        "In a Markov decision process you take one action a step. It earns a noisy reward and "
        "leads to a next state by chance. You are not told the rewards or the probabilities, but "
        "they stay the same, so you can learn them by trying. You want the highest total reward "
        "over all episodes."
    )

    setting: Setting
    earlier_episodes: Experience
    this_episode: tuple[Observed, ...]

    def describe_instance(self) -> str:
        setting = self.setting
        uneven = " Not every state has every action." if setting.missing_actions else ""
        return f"You play {setting.episodes} episodes. {setting.describe_frame()}{uneven}"

    def describe_situation(self) -> str:
        by_count = sorted(self.earlier_episodes.observed, key=lambda seen: -seen.count)
        earlier = sorted(by_count[:MAX_WORDED_LINES], key=lambda o: (str(o.state), str(o.action)))
        lines = ["Earlier episodes showed:"] * bool(earlier) + [o.describe() for o in earlier]
        if rarer := len(by_count) - len(earlier):
            lines.append(f"{rarer:,} rarer transitions are not listed.")
        if self.this_episode:
            lines += ["In this episode:", *(seen.describe() for seen in self.this_episode)]
        return "\n".join(lines) or "You have seen nothing yet."

    def question(self) -> str:
        episode = f"This is episode {self.episode + 1} of {self.setting.episodes}."
        return f"{episode} {super().question()}"

    def greedy_action(self) -> Action | None:
        """The action with the best mean reward so far; an untried one counts as 0."""
        if not isinstance(self.space, OneOf):
            return None
        everything = (*self.earlier_episodes.observed, *self.this_episode)
        here = [seen for seen in everything if seen.state == self.state]

        def mean_reward(action: Name) -> float:
            tries = [seen for seen in here if seen.action == action]
            return sum(o.total_reward for o in tries) / max(1, sum(o.count for o in tries))

        return max(self.space.options, key=mean_reward)

    @property
    def frame(self) -> Setting:
        return self.setting

    def features(self, drawn: Collection[str]) -> dict[str, Any]:
        return super().features(drawn) | {"episode": Index(self.episode, self.setting.episodes)}

    def options_in(self, state: int) -> list[Option]:
        """The actions of `state`, with what experience has shown of each."""
        setting, options = self.setting, []
        pooled = self.earlier_episodes.extended(self.this_episode).observed
        here = [seen for seen in pooled if seen.state == setting.state_names[state]]
        for action in setting.named_actions(setting.available[state])[:MAX_ACTIONS]:
            seen = [each for each in here if each.action == action]
            tries = sum(each.count for each in seen)
            reward = sum(each.total_reward for each in seen) / tries if tries else None
            outcomes = [(each.next_state, each.count / tries) for each in seen]
            options.append(Option(action, reward, outcomes, tries))
        return options

"""A game with one seat as a Gymnasium environment."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec

from stridelab.adapters.encoding import RENDER_MODES, check_render_mode, encoding_for
from stridelab.adapters.episode import Episode, Reward, as_text, check_reward, episodes
from stridelab.core.game import Game
from stridelab.errors import InputError


class SoloEnv(gymnasium.Env[Any, Any]):
    metadata = {"render_modes": RENDER_MODES, "render_fps": 1}  # noqa: RUF012

    def __init__(
        self, game: Game, *, numeric: bool, reward: Reward, render_mode: str | None = None
    ) -> None:
        if len(game.seats) != 1:
            raise InputError(f"{game.name} has {len(game.seats)} seats; use pettingzoo_env for it")
        check_reward(game, reward)
        (self._seat,) = game.seats
        self._game, self._reward = game, reward
        self._encoding = encoding_for(game, self._seat, numeric=numeric)
        self._episodes: Iterator[Episode] | None = None
        self._episode: Episode | None = None
        self.observation_space = self._encoding.observation_space
        self.action_space = self._encoding.action_space
        self.render_mode = check_render_mode(render_mode)
        self.spec = EnvSpec(
            id="stridelab/" + re.sub(r"[^\w.-]", "-", game.name),
            entry_point=f"{__name__}:{type(self).__name__}",
            kwargs={"game": game, "numeric": numeric, "reward": reward, "render_mode": render_mode},
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Start the first trial of `seed`, or with no seed the next trial."""
        super().reset(seed=seed)
        if seed is not None or self._episodes is None:
            self._episodes = episodes(self._game, self.np_random_seed, self._reward)
        self._episode = next(self._episodes)
        return self._observed(self._episode, {})

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        episode = self._episode
        if episode is None or episode.mover is None:
            raise gymnasium.error.ResetNeeded("no trial is in play; call reset first")
        rewards, info = episode.step(partial(self._encoding.read, action))
        observation, info = self._observed(episode, info)
        return observation, rewards.get(self._seat, 0.0), episode.mover is None, False, info

    def render(self) -> Any:
        if self.render_mode is None or self._episode is None:
            return None
        return as_text(self._episode.view(self._seat))

    def _observed(self, episode: Episode, info: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        view = episode.view(self._seat)
        if (mask := self._encoding.mask(view)) is not None:
            info["action_mask"] = mask
        return self._encoding.observe(view), info

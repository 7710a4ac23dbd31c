"""A game as a PettingZoo environment, in which the seats take turns."""

import secrets
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from gymnasium import Space, error, spaces
from pettingzoo import AECEnv

from stridelab.adapters.encoding import RENDER_MODES, Encoding, check_render_mode, encoding_for
from stridelab.adapters.episode import Episode, Reward, as_text, check_reward, episodes
from stridelab.core.game import Game


class MultiplayerEnv(AECEnv):  # type: ignore[misc]
    def __init__(
        self, game: Game, *, numeric: bool, reward: Reward, render_mode: str | None = None
    ) -> None:
        super().__init__()
        check_reward(game, reward)
        self._game, self._reward = game, reward
        # PettingZoo's checks want an array under "observation", so text has a key of its own.
        self._key = "observation" if numeric else "text"
        self._encodings = {seat: encoding_for(game, seat, numeric=numeric) for seat in game.seats}
        self._episodes: Iterator[Episode] | None = None
        self._episode: Episode | None = None
        self.metadata = {
            "name": game.name,
            "render_modes": RENDER_MODES,
            "is_parallelizable": False,
        }
        self.render_mode = check_render_mode(render_mode)
        self.possible_agents = list(game.seats)
        self.agents: list[str] = []
        self.observation_spaces = {s: self._space_of(e) for s, e in self._encodings.items()}
        self.action_spaces = {seat: e.action_space for seat, e in self._encodings.items()}

    def observation_space(self, agent: str) -> Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start the first trial of `seed`, or with no seed the next trial."""
        if seed is not None or self._episodes is None:
            first = secrets.randbits(63) if seed is None else int(seed)
            self._episodes = episodes(self._game, first, self._reward)
        self._episode = next(self._episodes)
        self.agents = list(self.possible_agents)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {seat: {} for seat in self.agents}
        self.agent_selection = self._episode.mover or ""
        self._skip_agent_selection = None

    def observe(self, agent: str) -> dict[str, Any]:
        encoding, view = self._encodings[agent], self._in_play().view(agent)
        mask = encoding.mask(view)
        masks = {} if mask is None else {"action_mask": mask}
        return {self._key: encoding.observe(view), **masks}

    def step(self, action: Any) -> None:
        episode = self._in_play()
        if not self.agents:
            raise error.ResetNeeded("the trial is over; call reset first")
        seat = self.agent_selection
        if self.terminations[seat] or self.truncations[seat]:
            self._was_dead_step(action)
            return
        earned, self.infos[seat] = episode.step(partial(self._encodings[seat].read, action))
        self.rewards = {agent: earned.get(agent, 0.0) for agent in self.agents}
        self._cumulative_rewards[seat] = 0.0
        self._accumulate_rewards()
        self.terminations = dict.fromkeys(self.agents, episode.mover is None)
        self.agent_selection = episode.mover or self.agents[0]

    def render(self) -> str | None:
        """The view of the seat whose turn it is."""
        return self.render_mode and as_text(self._in_play().view(self.agent_selection))

    def close(self) -> None:
        self._episode = None

    def _in_play(self) -> Episode:
        if self._episode is None:
            raise error.ResetNeeded("no trial is in play; call reset first")
        return self._episode

    def _space_of(self, encoding: Encoding) -> Space[Any]:
        parts = {self._key: encoding.observation_space}
        if isinstance(encoding.action_space, spaces.Discrete):
            parts["action_mask"] = spaces.Box(0, 1, (int(encoding.action_space.n),), np.int8)
        return spaces.Dict(parts)

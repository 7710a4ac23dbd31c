"""A game as a PettingZoo environment, in which the seats take turns."""

import secrets
from typing import Any

import numpy as np
from gymnasium import Space, error, spaces
from pettingzoo import AECEnv

from stridelab.adapters.matchup import LEARNER
from stridelab.adapters.rewards import Reward
from stridelab.adapters.stepping import RENDER_MODES, Steps, check_render_mode
from stridelab.core.game import Game


class MultiplayerEnv(AECEnv):  # type: ignore[misc]
    def __init__(
        self, game: Game, *, numeric: bool, reward: Reward, render_mode: str | None = None
    ) -> None:
        super().__init__()
        self._steps = Steps(game, dict.fromkeys(game.seats, LEARNER), reward, numeric)
        # PettingZoo's checks want an array under "observation", so text has a key of its own.
        self._key = "observation" if numeric else "text"
        self.metadata = {
            "name": game.name,
            "render_modes": RENDER_MODES,
            "is_parallelizable": False,
        }
        self.render_mode = check_render_mode(render_mode)
        self.possible_agents = list(game.seats)
        self.agents: list[str] = []
        self.action_spaces = {seat: e.action_space for seat, e in self._steps.encodings.items()}
        self.observation_spaces = {seat: self._space_of(seat) for seat in game.seats}

    def observation_space(self, agent: str) -> Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start the first trial of `seed`, or with no seed the next trial."""
        if seed is None and not self._steps.has_started:
            seed = secrets.randbits(63)
        self._steps.reset(None if seed is None else int(seed))
        self.agents = list(self.possible_agents)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {seat: {} for seat in self.agents}
        self.agent_selection = self._steps.episode.seat
        self._skip_agent_selection = None

    def observe(self, agent: str) -> dict[str, Any]:
        observation, masks = self._steps.observe(agent)
        return {self._key: observation, **masks}

    def step(self, action: Any) -> None:
        episode = self._steps.episode
        if not self.agents:
            raise error.ResetNeeded("the trial is over; call reset first")
        seat = self.agent_selection
        if self.terminations[seat] or self.truncations[seat]:
            self._was_dead_step(action)
            return
        earned, self.infos[seat] = self._steps.step(action)
        self.rewards = {agent: earned.get(agent, 0.0) for agent in self.agents}
        self._cumulative_rewards[seat] = 0.0
        self._accumulate_rewards()
        self.terminations = dict.fromkeys(self.agents, episode.is_over)
        self.agent_selection = self.agents[0] if episode.is_over else episode.seat

    def render(self) -> str | None:
        """The view of the seat whose turn it is."""
        return self.render_mode and self._steps.episode.text_for(self.agent_selection)

    def close(self) -> None:
        """Nothing is held open."""

    def _space_of(self, seat: str) -> Space[Any]:
        encoding = self._steps.encodings[seat]
        parts: dict[str, Space[Any]] = {self._key: encoding.observation_space}
        if isinstance(encoding.action_space, spaces.Discrete):
            parts["action_mask"] = spaces.Box(0, 1, (int(encoding.action_space.n),), np.int8)
        return spaces.Dict(parts)

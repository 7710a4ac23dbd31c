"""One seat of a game as a Gymnasium environment."""

import re
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec

from stridelab.adapters.matchup import SELF, Opponent, seated
from stridelab.adapters.rewards import Reward
from stridelab.adapters.stepping import RENDER_MODES, Steps, check_render_mode
from stridelab.core.game import Game
from stridelab.errors import InputError


class SoloEnv(gymnasium.Env[Any, Any]):
    metadata = {"render_modes": RENDER_MODES, "render_fps": 1}  # noqa: RUF012

    def __init__(
        self,
        game: Game,
        *,
        seat: str | None,
        opponent: Opponent,
        numeric: bool,
        reward: Reward,
        render_mode: str | None = None,
    ) -> None:
        if opponent == SELF:
            raise InputError("a Gymnasium environment has one seat; use pettingzoo_env for all")
        self._steps = Steps(*seated(game, seat, opponent), reward, numeric)
        ((self._seat, encoding),) = self._steps.encodings.items()
        self.observation_space = encoding.observation_space
        self.action_space = encoding.action_space
        self.render_mode = check_render_mode(render_mode)
        options = {"numeric": numeric, "reward": reward, "render_mode": render_mode}
        self.spec = EnvSpec(
            id="stridelab/" + re.sub(r"[^\w.-]", "-", game.name),
            entry_point=f"{__name__}:{type(self).__name__}",
            kwargs={"game": game, "seat": seat, "opponent": opponent, **options},
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Start the first trial of `seed`, or with no seed the next trial."""
        super().reset(seed=seed)
        self._steps.reset(None if seed is None and self._steps.has_started else self.np_random_seed)
        return self._steps.observe(self._seat)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        rewards, info = self._steps.step(action)
        episode = self._steps.episode
        if episode.is_over:
            ending = {"payoff": episode.payoff}
            ending |= {"score": episode.score} if episode.matchup.is_scored else {}
            info |= {name: float(value) for name, value in ending.items() if value is not None}
        observation, masks = self._steps.observe(self._seat)
        return observation, rewards.get(self._seat, 0.0), episode.is_over, False, info | masks

    def render(self) -> Any:
        if self.render_mode is None or not self._steps.has_started:
            return None
        return self._steps.episode.text_for(self._seat)

"""The observations, rewards and `info` of each step, which Gymnasium and PettingZoo share."""

from collections.abc import Iterator
from typing import Any

from gymnasium import error

from stridelab.adapters.encoding import NumericEncoding, encoding_for
from stridelab.adapters.episode import Episode, or_failure
from stridelab.adapters.matchup import Matchup
from stridelab.adapters.rewards import Reward, check_reward, episodes, known_reward
from stridelab.core.game import Game
from stridelab.core.records import Seat
from stridelab.errors import InputError, unknown_name
from stridelab.text.display import format_action

RENDER_MODES = ["ansi"]


class Steps:
    """Plays one episode after another, and encodes what each seat sees and does."""

    def __init__(self, game: Game, seats: dict[str, Seat], reward: Reward, numeric: bool) -> None:
        self._reward = known_reward(reward, ("payoff", "regret"))
        self.matchup = Matchup(game, seats, is_scored=reward == "regret")
        check_reward(self.matchup, reward)
        self.encodings = {s: encoding_for(game, s, numeric=numeric) for s in self.matchup.learners}
        self._episodes: Iterator[Episode] | None = None
        self._episode: Episode | None = None

    @property
    def has_started(self) -> bool:
        return self._episode is not None

    @property
    def episode(self) -> Episode:
        if self._episode is None:
            raise error.ResetNeeded("no trial is in play; call reset first")
        return self._episode

    def reset(self, seed: int | None) -> None:
        """Start the first trial of `seed`, or with None the next trial."""
        if seed is not None:
            self._episodes = episodes(self.matchup, seed)
        assert self._episodes is not None
        self._episode, self._paid = next(self._episodes), dict.fromkeys(self.encodings, 0.0)

    def observe(self, seat: str) -> tuple[Any, dict[str, Any]]:
        """The seat's observation, and its `action_mask` if its actions are discrete."""
        encoding, episode = self.encodings[seat], self.episode
        masks = {}
        if isinstance(encoding, NumericEncoding) and encoding.is_discrete:
            masks["action_mask"] = encoding.mask(episode.view(seat))
        return encoding.observe(episode, seat), masks

    def step(self, action: Any) -> tuple[dict[str, float], dict[str, Any]]:
        """The rewards of the seats that earn any, and the mover's `info`."""
        episode = self.episode
        if episode.is_over:
            raise error.ResetNeeded("the trial is over; call reset first")
        seat = episode.seat
        turn = episode.play(or_failure(self.encodings[seat].read, action, episode.view(seat)))
        # As text, since vector environments need one type for each key.
        played = "" if turn.played is None else format_action(turn.played)
        info = {"outcome": turn.outcome, "played": played}
        info |= {"fault": turn.fault} if turn.fault else {}
        if self._reward == "regret":
            return {turn.seat: 0.0 - (turn.regret or 0)}, info
        earned = episode.earned()
        totals = {seat: total for seat in self._paid if (total := earned.get(seat)) is not None}
        rewards = {seat: total - self._paid[seat] for seat, total in totals.items()}
        self._paid |= totals
        return rewards, info


def check_render_mode(mode: str | None) -> str | None:
    if mode is not None and mode not in RENDER_MODES:
        raise InputError(unknown_name("render_mode", mode, RENDER_MODES))
    return mode

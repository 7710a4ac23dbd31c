"""Training data in the forms that TRL's trainers take.

A row is either one decision, whose reward is its regret, or a whole episode, in which the model
moves by calling a tool.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import Any, Literal

from stridelab.adapters.episode import Episode
from stridelab.adapters.matchup import SELF, Matchup, Opponent
from stridelab.adapters.rewards import (
    Games,
    Reward,
    final_reward,
    known_reward,
    matchups_by_game,
    move_at_random,
    training_stream,
)
from stridelab.adapters.situations import episode_at, read_situation, situation_of
from stridelab.adapters.wording import Playing
from stridelab.core.chance import Chance
from stridelab.core.spaces import OneOf, Text
from stridelab.core.view import View
from stridelab.errors import DecisionError, InputError
from stridelab.runs.trial import checked
from stridelab.values import digest

FAILED = -1.0
PROMPTS_A_TRIAL = 20
PROBES = 16
"""Random actions that are scored to find the size of a decision's regrets."""

Completion = str | Sequence[Mapping[str, Any]]

REWARDS: tuple[Reward, ...] = ("score", "payoff")
"""Those of a whole episode."""


def training_prompts(
    game: Games,
    *,
    trials: int = 100,
    seed: int = 0,
    seat: str | None = None,
    opponent: Opponent = None,
    task: str = "play",
) -> list[dict[str, Any]]:
    """Rows with a chat `prompt` and a `situation`: the distinct decisions that random play meets.

    Each game is played `trials` times in each seat, or in `seat`, against `opponent`. A decision
    is kept if the choice matters and the seat knows all that its regret rests on.
    """
    if trials < 1 or seed < 0:
        raise InputError("trials must be at least 1, and seed at least 0")
    rows: list[dict[str, Any]] = []
    for matchups in matchups_by_game(game, seat, opponent, task):
        met = (row for m in matchups for n in range(trials) for row in _rows(m, Chance(seed, n)))
        if not (distinct := {digest(row["prompt"]): row for row in met}):
            raise InputError(
                f"{matchups[0].game.name} has no decisions to train on: each needs a regret of its "
                "own that follows from what the seat knows, and a move that loses"
                + ". Try another opponent"
                * (len(matchups[0].seats) > 1)
            )
        rows += distinct.values()
    return rows


def regret_reward(
    completions: Sequence[Completion], situation: Sequence[str | None], **columns: Any
) -> list[float | None]:
    """A reward for each completion of a row of `training_prompts`.

    A legal action gets `-regret / (regret + scale)`, so 0 if it is optimal and more than -1
    however bad it is. A reply with no legal action gets -1. Rows of other tasks get None.
    """
    pairs = zip(completions, situation, strict=True)
    return [_reward(_text_of(reply), stored) if stored else None for reply, stored in pairs]


def _reward(reply: str, stored: str) -> float | None:
    if (scale := read_situation(stored).scale) is None:
        return None
    episode = _never_played_on(stored)
    view = episode.view(episode.seat)
    try:
        decision = checked(episode.read(reply, view), view, episode.chance)
    except DecisionError:
        return FAILED
    action, mix = decision.action, decision.probabilities
    regret = episode.scorer.score(episode.state, view.seat, action, mix).regret
    return None if regret is None else 0.0 - regret / (regret + scale)


_never_played_on = lru_cache(maxsize=64)(episode_at)


def _text_of(completion: Completion) -> str:
    if isinstance(completion, str):
        return completion
    said = [m.get("content") for m in completion if m.get("role", "assistant") == "assistant"]
    content = (said[-1] if said else None) or ""
    return content if isinstance(content, str) else "".join(p.get("text", "") for p in content)


def _rows(matchup: Matchup, chance: Chance) -> Iterator[dict[str, Any]]:
    """The trial is played twice, so that only the decisions that are picked have to be worded."""
    scouted = Episode(matchup, chance)
    while not scouted.is_over:
        move_at_random(scouted)
    # A score with no best action judges a whole task, and other replies would get no score.
    unfit = {turn.seat for turn in scouted.turns if turn.regret is None or turn.best is None}
    unfit |= {seat for seat in matchup.learners if scouted.scorer.yardstick(seat).hindsight}
    fit = [number for number, turn in enumerate(scouted.turns) if turn.seat not in unfit]
    picked = set(chance.stream("prompts").permutation(fit)[:PROMPTS_A_TRIAL].tolist())
    episode = Episode(matchup, chance)
    for number in range(max(picked, default=-1) + 1):
        if number in picked and (scale := _largest_regret(episode)):
            yield {"prompt": episode.messages, "situation": situation_of(episode, scale)}
        move_at_random(episode)


def _largest_regret(episode: Episode) -> float:
    space, rng = episode.view(episode.seat).space, episode.chance.stream("probes")
    probes = range(1 if isinstance(space, Text) else PROBES)  # Random texts all fail alike.
    tried = space.options if isinstance(space, OneOf) else [space.sample(rng) for _ in probes]
    return max(episode.scorer.score(episode.state, episode.seat, a).regret or 0.0 for a in tried)


class _Calling(Playing):
    def format(self, view: View) -> str:
        told = f"Move by calling the tool `play`, whose `answer` is {view.space.describe()}."
        return told + " The other side sees only your `message`." * view.takes_message


_CALLING = _Calling()


def training_episodes(
    game: Games,
    *,
    episodes: int = 100,
    seed: int = 0,
    seat: str | None = None,
    opponent: Opponent = None,
    reward: Literal["score", "payoff"] = "score",
) -> list[dict[str, Any]]:
    """Rows that each start an episode of `TrainingEnvironment`, by game and by seat in turn.

    The `reward` of an episode is its score or its payoff.
    """
    if episodes < 1:
        raise InputError("episodes must be at least 1")
    if opponent == SELF:
        raise InputError("TRL gives an episode one chat, so seats could not keep their secrets")
    stream = training_stream(game, seat, opponent, "play", known_reward(reward, REWARDS), seed)
    rows = []
    for episode in islice(stream, episodes):
        episode.matchup = replace(episode.matchup, task=_CALLING)
        situation = situation_of(episode)
        rows.append({"prompt": episode.messages, "situation": situation, "reward": reward})
    return rows


class TrainingEnvironment:
    """TRL's `environment_factory` for the rows of `training_episodes`.

    A reward function of your own finds each turn's regret in `environments[i].episode.turns`.
    """

    episode: Episode

    def reset(self, situation: str, reward: str = "score", **row: Any) -> None:
        """Start the row's episode."""
        self.episode = episode_at(situation, _CALLING)
        self._reward = known_reward(reward, REWARDS)

    # TRL offers every other public method to the model, described by its docstring.
    def play(self, answer: str, message: str = "") -> str:
        """Make your move in the game.

        Args:
            answer: The move.
            message: What you say to the other side, in a game that allows it.

        Returns:
            What has happened since, and the next decision.
        """
        episode = self.episode
        if not episode.is_over:
            # Models often send a number or a mix as itself, whatever the schema says.
            text = answer if isinstance(answer, str) else json.dumps(answer)
            said = f"Message: {' '.join(str(message).split())}\n" if message else ""
            episode.step(f"{said}Answer: {text}")
        return "The game is over. Make no more moves." if episode.is_over else episode.follow_up

    def get_reward(self) -> float:
        """Decisions that the model left unmade count as failed."""
        self.episode.forfeit()
        return final_reward(self.episode, self.episode.matchup.learners[0], self._reward)

"""Endless episodes to learn from, and the rewards that they give."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count, cycle
from typing import Literal, TypeAlias

from stridelab.adapters.episode import Episode
from stridelab.adapters.matchup import SELF, Matchup, Opponent, in_text, open_seats
from stridelab.api.problems import GameChoice, as_game
from stridelab.core.chance import Chance
from stridelab.core.decision import Decision
from stridelab.core.game import bounds_of
from stridelab.errors import InputError, unknown_name

Games: TypeAlias = GameChoice | Sequence[GameChoice]
Reward: TypeAlias = Literal["payoff", "regret", "score"]

MOST_IDLE_TRIALS = 300
"""A seat that has not moved in this many trials is taken never to move."""
TRIALS_PROBED = 20


def episodes(matchup: Matchup, seed: int) -> Iterator[Episode]:
    """The trials of a run with this seed, less those that end before the caller has a move."""
    has_moved = False
    for trial in count():
        if not (episode := Episode(matchup, Chance(seed, trial))).is_over:
            has_moved = True
            yield episode
        elif not has_moved and trial >= MOST_IDLE_TRIALS:
            cause = "this game is over before its first move"
            if len(matchup.learners) < len(matchup.seats):
                cause = f"the game is over before {matchup.learners[0]} moves; take another seat "
                cause += "or an opponent that errs, such as noisy"
            raise InputError(f"{matchup.game.name}: {cause}")


def check_reward(matchup: Matchup, reward: Reward, seed: int = 0) -> None:
    """Refuse a seat that never moves, and a reward that would be the same whatever is played."""
    for _, episode in zip(range(TRIALS_PROBED), episodes(matchup, seed), strict=False):
        if reward == "payoff":
            return
        while not episode.is_over:
            if move_at_random(episode) is not None and reward == "regret":
                return
        if reward == "score" and any(score is not None for score in episode.scores.values()):
            return
    notes = [losses.note for losses in episode.losses.values() if losses.note]
    raise InputError(
        f"{matchup.game.name} defines no {reward} here. {''.join(notes[:1])} "
        'Use reward="payoff"' + ", or another opponent" * (len(matchup.seats) > 1)
    )


def known_reward(reward: str, known: Sequence[Reward]) -> Reward:
    for each in known:
        if reward == each:
            return each
    raise InputError(unknown_name("reward", reward, known))


def move_at_random(episode: Episode, *attempt: int) -> float | None:
    """Make the move of the agent `random`, or of another `attempt`, and give its regret."""
    view = episode.view(episode.seat)
    rng = episode.chance.stream("random", view.seat, view.episode, view.step, *attempt)
    return episode.play(Decision(action=view.space.sample(rng))).regret


def final_reward(episode: Episode, seat: str, reward: Reward) -> float:
    """An instance in which random play does as well as the best has no score, and gives 0."""
    if reward == "score":
        return episode.scores[seat] or 0.0
    payoff = episode.payoffs[seat] or 0.0
    # The default move may pay well, and a model must not learn to stay silent for it.
    has_failed = any(turn.seat == seat and turn.outcome != "ok" for turn in episode.turns)
    return min(payoff, _least_payoff(episode, seat)) if has_failed else payoff


def _least_payoff(episode: Episode, seat: str) -> float:
    """The least that the game can pay or, if it does not say, that random play earns in it."""
    least, _ = bounds_of(episode.scorer.instance).get("payoff", (-math.inf, math.inf))
    if math.isfinite(least):
        return least
    unscored = replace(episode.matchup, is_scored=False)
    replays = [Episode(unscored, episode.chance) for _ in range(TRIALS_PROBED)]
    for attempt, replay in enumerate(replays):
        while not replay.is_over:
            move_at_random(replay, attempt)
    return min(replay.payoffs[seat] or 0.0 for replay in replays)


def matchups_by_game(
    games: Games, seat: str | None, opponent: Opponent, task: str
) -> list[list[Matchup]]:
    """For each game, a matchup for each seat that can be played, unless `seat` is given."""
    listed = [games] if isinstance(games, str) or not isinstance(games, Sequence) else games
    if not listed:
        raise InputError("give at least one game")
    by_game = []
    for game in map(as_game, listed):
        seats: Sequence[str | None] = [seat] if seat or opponent == SELF else open_seats(game)
        by_game.append([in_text(game, each, opponent, task) for each in seats])
    return by_game


def training_stream(
    games: Games, seat: str | None, opponent: Opponent, task: str, reward: Reward, seed: int
) -> Iterator[Episode]:
    """Episodes without end: of each game in turn, and within it of each seat that has a reward."""
    if seed < 0:
        raise InputError("seed must be at least 0")
    by_game = matchups_by_game(games, seat, opponent, task)
    return map(next, cycle(_of_one_game(matchups, reward, seed) for matchups in by_game))


def _of_one_game(matchups: Sequence[Matchup], reward: Reward, seed: int) -> Iterator[Episode]:
    streams, faults = [], []
    for matchup in matchups:
        try:
            check_reward(matchup, reward, seed)
            streams.append(episodes(matchup, seed))
        except InputError as fault:
            faults.append(fault)
    if not streams:
        raise faults[0]
    yield from map(next, cycle(streams))

"""A moment of an episode as text, from which any process can play on."""

from functools import lru_cache
from typing import Any, Literal

from stridelab.adapters.episode import Episode
from stridelab.adapters.matchup import Matchup
from stridelab.adapters.wording import TASKS, Playing
from stridelab.core.chance import Chance
from stridelab.core.decision import Decision
from stridelab.core.records import Seat
from stridelab.core.spaces import Action
from stridelab.errors import InputError, located
from stridelab.files.documents import parse_json
from stridelab.games import make_game
from stridelab.values import Frozen, validated


class Situation(Frozen):
    """A moment of an episode. It can hold hidden values, so it is never shown to the model."""

    game: str
    parameters: dict[str, Any]
    seats: dict[str, Seat]
    task: Literal["play", "formulate"] = "play"
    seed: int
    trial: int
    actions: tuple[Action, ...] = ()
    """The caller's earlier moves. Those of the opponents follow from the seed."""
    scale: float | None = None
    """The size of the regrets of the decision that is due."""


def situation_of(episode: Episode, scale: float | None = None) -> str:
    actions = [turn.played for turn in episode.turns]
    return situation_at(episode.matchup, episode.chance, actions=actions, scale=scale)


def situation_at(matchup: Matchup, chance: Chance, **later: Any) -> str:
    """The start of an episode, without drawing its instance. `later` holds any further fields."""
    game = matchup.game.for_trial(chance.trial)
    situation = Situation(
        game=game.name,
        parameters=game.parameters,
        seats=dict(matchup.seats),
        task="formulate" if matchup.task is TASKS["formulate"] else "play",
        seed=chance.seed,
        trial=chance.trial,
        **later,
    )
    return situation.model_dump_json(exclude_defaults=True)


@lru_cache(maxsize=64)
def read_situation(stored: str) -> Situation:
    with located("situation"):
        values = parse_json(stored)
        if isinstance(values, dict) and "seat" in values:
            raise InputError(
                "this row was scored against random opponents, though its prompt promises "
                "rational ones; make the rows again with training_prompts"
            )
        return validated(Situation, values)


def episode_at(stored: str, task: Playing | None = None) -> Episode:
    """A new episode that has been played up to the situation."""
    situation = read_situation(stored)
    setting = situation.model_dump_json(include={"game", "parameters", "seats"})
    with located("situation"):
        matchup = _matchup(setting, task or TASKS[situation.task])
        episode = Episode(matchup, Chance(situation.seed, situation.trial))
        for action in situation.actions:
            episode.play(Decision(action=action))
    return episode


@lru_cache(maxsize=256)
def _matchup(setting: str, task: Playing) -> Matchup:
    given = parse_json(setting)
    seats = {role: validated(Seat, seat) for role, seat in given["seats"].items()}
    # With no folder, a data set cannot name a file to run.
    return Matchup(make_game(given["game"], given["parameters"], folder=None), seats, task)

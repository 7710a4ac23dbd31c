"""The public way to an environment. Each library is imported only when it is asked for."""

from typing import TYPE_CHECKING

from stridelab.adapters.episode import Reward
from stridelab.api.problems import GameChoice, as_game
from stridelab.errors import needs_extra

if TYPE_CHECKING:
    from stridelab.adapters.gymnasium_env import SoloEnv
    from stridelab.adapters.pettingzoo_env import MultiplayerEnv


def gym_env(
    game: GameChoice,
    *,
    numeric: bool = False,
    reward: Reward = "payoff",
    render_mode: str | None = None,
) -> "SoloEnv":
    """A game with one seat as a Gymnasium environment. An episode is one trial.

    Observations and actions are text, or numbers if `numeric`. The rewards of an episode add up
    to the seat's payoff, or with `reward="regret"` each is minus the regret of its decision.
    """
    with needs_extra("gym"):
        from stridelab.adapters.gymnasium_env import SoloEnv
    return SoloEnv(as_game(game), numeric=numeric, reward=reward, render_mode=render_mode)


def pettingzoo_env(
    game: GameChoice,
    *,
    numeric: bool = False,
    reward: Reward = "payoff",
    render_mode: str | None = None,
) -> "MultiplayerEnv":
    """A game as a PettingZoo AEC environment, whose agents are its seats.

    The options are those of `gym_env`.
    """
    with needs_extra("pettingzoo"):
        from stridelab.adapters.pettingzoo_env import MultiplayerEnv
    return MultiplayerEnv(as_game(game), numeric=numeric, reward=reward, render_mode=render_mode)

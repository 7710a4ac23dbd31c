"""The first choice of the player "me", in a game that a model wrote from its own point of view."""

from dataclasses import dataclass

from stridelab.errors import InputError
from stridelab.solvers.evaluation import action_values
from stridelab.solvers.extensive_form import ExtensiveForm
from stridelab.solvers.tree import Tree

PLAYER = "me"


@dataclass(frozen=True)
class FirstChoice:
    """By option, in the game's equilibrium. An option that is a number is given as one."""

    probabilities: dict[str | float, float]
    values: dict[str | float, float]
    """The expected payoff, with the best play afterwards."""


def first_choice(game: ExtensiveForm) -> FirstChoice:
    tree = game.model
    if not isinstance(tree, Tree):
        raise InputError(
            "the game is too large to advise one player; give the others fewer options"
        )
    policy = game.equilibrium.policy
    for number, found in enumerate(tree.sets):
        if tree.players[found.player] == PLAYER and not found.seen:
            options, moves = list(map(_as_written, found.actions)), tree.moves(number)
            shares, values = policy[moves].tolist(), action_values(tree, policy)[moves].tolist()
            return FirstChoice(
                *(dict(zip(options, each, strict=True)) for each in (shares, values))
            )
    raise InputError(
        f'"{PLAYER}" must choose before it sees any move or draw. Leave out what has already '
        "happened, and use the probabilities that hold now"
    )


def _as_written(option: str) -> str | float:
    try:
        number = float(option)
    except ValueError:
        return option
    return int(number) if number.is_integer() else number

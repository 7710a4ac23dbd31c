"""The first choice of the player "me", in a game that a model wrote from its own point of view."""

from stridelab.errors import InputError
from stridelab.solvers.extensive_form import ExtensiveForm
from stridelab.solvers.tree import Tree

PLAYER = "me"
NOW = "now"
"""The name of the choice to advise on, where that is not the first."""


def first_choice(game: ExtensiveForm) -> dict[str | float, float]:
    """Each option's probability in the equilibrium. An option that is a number is given as one."""
    tree = game.model
    if not isinstance(tree, Tree):
        raise InputError(
            "the game is too large to advise one player; give the others fewer options"
        )
    number = _situation(tree)
    shares = game.equilibrium.policy[tree.moves(number)].tolist()
    return dict(zip(map(_as_written, tree.sets[number].actions), shares, strict=True))


def _situation(tree: Tree) -> int:
    own = {n: found for n, found in enumerate(tree.sets) if tree.players[found.player] == PLAYER}
    named = [number for number, found in own.items() if found.name == NOW]
    if len(named) > 1:
        raise InputError(
            f'"{PLAYER}" has a choice with name="{NOW}" in {len(named)} situations. Give that name '
            "only in the one that you are in, after all that you have seen"
        )
    for number in named or [number for number, found in own.items() if not found.seen]:
        return number
    raise InputError(
        f'"{PLAYER}" must choose before it sees any move or draw, or else the choice to advise on '
        f'must have name="{NOW}" in the situation that you are in, and in no other'
    )


def _as_written(option: str) -> str | float:
    try:
        number = float(option)
    except ValueError:
        return option
    return int(number) if number.is_integer() else number

"""Finds the operations that a game offers to a seat."""

from stridelab.core.toolkit import Toolkit
from stridelab.core.view import View
from stridelab.errors import InputError
from stridelab.games import GAMES


def find_toolkit(view: View, agent: str) -> Toolkit:
    toolkit = GAMES.find(view.game).toolkit_for(view)
    if toolkit is None:
        raise InputError(
            f"{agent} works through a game's operations, and {view.game} has none for the seat "
            f"{view.seat!r}"
        )
    return toolkit

"""Two players race to put their marks in a line."""

from stridelab.core.presentation import Family
from stridelab.games.connect.rules import Connect, TicTacToe

__all__ = ["Connect", "TicTacToe"]

FAMILY = Family("connect", "Board games", rank=40, game_titles={"tic-tac-toe": "Tic-tac-toe"})

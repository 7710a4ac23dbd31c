"""What a player sees, which is everything, and its wording."""

from collections.abc import Collection

import numpy as np

from stridelab.core.presentation import Features, NumericActions
from stridelab.core.spaces import Action
from stridelab.core.view import View
from stridelab.games.connect.position import EMPTY, Position


class ConnectView(View):
    general_rules = (
        "Two players, X and O, take turns to mark an empty cell of a board; X goes first. The "
        "first to make an unbroken line of the stated length, across, down or diagonally, wins 1 "
        "and the other loses 1. A full board with no such line is a draw, worth 0. Cells are "
        "numbered from 0, row by row from the top left."
    )

    position: Position

    def describe_instance(self) -> str:
        position = self.position
        gravity = " Marks fall: only the lowest empty cell of a column can be played."
        return (
            f"You are {self.seat}. The board has {position.rows} rows and {position.columns} "
            f"columns, and a line of {position.in_a_row} wins.{gravity * position.gravity}"
        )

    def describe_situation(self) -> str:
        width = len(str(len(self.position.board) - 1))
        rows = (" ".join(label.rjust(width) for label in row) for row in self.position.grid())
        return "\n".join(["The board, with its number in each empty cell:", *rows])

    def question(self) -> str:
        return f"As {self.seat}, which cell do you mark?"

    def greedy_action(self) -> Action:
        """A cell that wins at once, or else the lowest legal one."""
        return max(self.position.legal_cells, key=lambda c: bool(self.position.after(c).winner))

    def features(self, drawn: Collection[str]) -> Features:
        """Two planes of cells: the seat's own marks, then the other's."""
        cells = np.array(list(self.position.board)).reshape(self.position.rows, -1)
        own = cells == self.seat
        return np.stack([own, ~own & (cells != EMPTY)], axis=-1).astype(np.int8)

    def numeric_actions(self) -> NumericActions:
        return NumericActions(range(len(self.position.board)))

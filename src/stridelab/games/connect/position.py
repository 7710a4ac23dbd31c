"""A board with marks on it, and its wording. Cells count from 0, row by row from the top left."""

import math
from collections.abc import Collection
from functools import cache
from typing import Literal, Self, TypeAlias

import numpy as np

from stridelab.core.presentation import Features, NumericActions
from stridelab.core.spaces import Action
from stridelab.core.view import View
from stridelab.values import Frozen

Mark: TypeAlias = Literal["X", "O"]
MARKS: tuple[Mark, Mark] = ("X", "O")
EMPTY = "."


def other(mark: str) -> Mark:
    return "O" if mark == "X" else "X"


class Position(Frozen):
    rows: int
    columns: int
    in_a_row: int
    gravity: bool
    board: str
    """X, O or a full stop for each cell."""

    @property
    def lines(self) -> tuple[tuple[int, ...], ...]:
        return _lines(self.rows, self.columns, self.in_a_row)

    @property
    def to_move(self) -> Mark:
        return "X" if self.board.count("X") == self.board.count("O") else "O"

    @property
    def empty_cells(self) -> list[int]:
        return [cell for cell, mark in enumerate(self.board) if mark == EMPTY]

    @property
    def legal_cells(self) -> list[int]:
        if self.winner:
            return []
        return [cell for cell in self.empty_cells if self.is_supported(cell)]

    @property
    def winner(self) -> Mark | None:
        return next((mark for mark in MARKS if self.lines_of(mark)), None)

    @property
    def fillings(self) -> int:
        """The number of ways to add marks in any order: a bound on the positions to come."""
        if not self.gravity:
            return int(3 ** self.board.count(EMPTY))
        gaps = (self.board[column :: self.columns].count(EMPTY) for column in range(self.columns))
        return int(math.prod(2 ** (gap + 1) - 1 for gap in gaps))

    def lines_of(self, mark: str) -> list[tuple[int, ...]]:
        return [line for line in self.lines if all(self.board[cell] == mark for cell in line)]

    def is_supported(self, cell: int) -> bool:
        """Whether a mark would stay in `cell` and not fall."""
        below = cell + self.columns
        return not self.gravity or self.board[below : below + 1] != EMPTY

    def after(self, cell: int) -> Self:
        board = f"{self.board[:cell]}{self.to_move}{self.board[cell + 1 :]}"
        return self.model_copy(update={"board": board})

    def grid(self) -> list[list[str]]:
        """The rows, with its number in each empty cell."""
        labels = [str(cell) if mark == EMPTY else mark for cell, mark in enumerate(self.board)]
        return [labels[row * self.columns :][: self.columns] for row in range(self.rows)]

    def check(self) -> None:
        """Raise a `ValueError` for a board that play cannot have led to."""
        cells, crosses, noughts = len(self.board), self.board.count("X"), self.board.count("O")
        if cells != self.rows * self.columns:
            raise ValueError(
                f"board has {cells} cells, but {self.rows} rows of {self.columns} columns make "
                f"{self.rows * self.columns}; write . for an empty cell"
            )
        if crosses - noughts not in (0, 1):
            raise ValueError(
                f"board has {crosses} X and {noughts} O, but X moves first and they take turns"
            )
        for cell, mark in enumerate(self.board):
            if mark != EMPTY and not self.is_supported(cell):
                raise ValueError(
                    f"board: the {mark} in cell {cell} has an empty cell below it; "
                    "list the top row first, or set gravity to false"
                )
        won = self.lines_of(other(self.to_move))
        if self.lines_of(self.to_move) or (won and not set(won[0]).intersection(*won)):
            raise ValueError("board shows moves that were made after the game was won")


@cache
def _lines(rows: int, columns: int, length: int) -> tuple[tuple[int, ...], ...]:
    return tuple(
        tuple((row + down * step) * columns + column + across * step for step in range(length))
        for down, across in ((0, 1), (1, 0), (1, 1), (1, -1))
        for row in range(rows - down * (length - 1))
        for column in range(columns)
        if 0 <= column + across * (length - 1) < columns
    )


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

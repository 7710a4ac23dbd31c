"""A board with marks on it. Cells are numbered from 0, row by row from the top left."""

import math
from functools import cache
from typing import Literal, Self, TypeAlias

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

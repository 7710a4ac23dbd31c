"""The rules and scoring of `connect` and its preset `tic-tac-toe`."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self, TypeAlias

import numpy as np
from pydantic import Field, model_validator

from stridelab.core.chance import Chance
from stridelab.core.decision import Move, Score
from stridelab.core.policies import Policy
from stridelab.core.presentation import Audience, Scene
from stridelab.core.records import Bounds, Result
from stridelab.core.rules import Drawn, Rules, Solution
from stridelab.core.spaces import Action, Nothing, OneOf
from stridelab.core.yardstick import Yardstick
from stridelab.errors import InputError, located
from stridelab.figures.data import Figure, Table
from stridelab.games.connect.notation import read_board
from stridelab.games.connect.position import EMPTY, MARKS, ConnectView, Mark, Position, other
from stridelab.games.connect.response import best_response
from stridelab.games.connect.solver import (
    MAX_EMPTY_CELLS,
    is_searchable,
    move_values,
    reference_cell,
)
from stridelab.games.connect.toolkit import TOOLKIT

MAX_SIDE = 10
OPENING_ATTEMPTS = 30
_ENDINGS = {1: "X wins", 0: "it is a draw", -1: "O wins"}
"""By the value for X."""
_SHAPE = ("rows", "columns", "in_a_row", "gravity")
_OUTCOMES = {1: "win", 0: "draw", -1: "loss"}

Length: TypeAlias = Annotated[int, Field(ge=1, le=MAX_SIDE)]


class Minimax(Solution):
    value: int
    """1, 0 or -1: a win, a draw or a loss for X, with best play by both."""
    optimal_cells: tuple[int, ...]
    to_move: Mark | None
    """None when the game is over."""
    cell_values: dict[int, int]
    """The value for X after each legal move."""
    board: tuple[str, ...]
    """The rows, from the top."""

    def exhibits(self) -> Sequence[Figure]:
        ending = _ENDINGS[self.value]
        caption = f"The game is over, and {ending}."
        if self.to_move:
            cells = ", ".join(map(str, self.optimal_cells))
            caption = f"With best play {ending}. The best cells for {self.to_move}: {cells}."
        width = len(self.board[0])
        labels = [self._label(cell, mark) for cell, mark in enumerate("".join(self.board))]
        return [
            Table(
                title=f"Each cell's outcome for {self.to_move}" if self.to_move else "The board",
                caption=caption,
                columns=tuple(f"column {column + 1}" for column in range(width)),
                rows=tuple(tuple(labels[i : i + width]) for i in range(0, len(labels), width)),
            )
        ]

    def _label(self, cell: int, mark: str) -> str:
        if cell not in self.cell_values:
            return mark
        return f"{cell}: {_OUTCOMES[self.cell_values[cell] * _sign(self.to_move)]}"


class Connect(Rules[Position]):
    """Two players take turns to mark cells, and the first to complete a line wins."""

    name = "connect"
    view_types = (ConnectView,)
    toolkits = (TOOLKIT,)
    contest = True

    rows: Length = 4
    """The board's height."""
    columns: Length = 4
    """The board's width."""
    in_a_row: Annotated[int, Field(ge=2, le=MAX_SIDE)] = 4
    """The length of a winning line."""
    gravity: bool = True
    """Whether marks fall to the lowest empty cell of their column."""
    board: str = ""
    """The position to start from, top row first, such as X../.O./... Empty by default."""
    opening_moves: Annotated[int, Field(ge=0, lt=MAX_SIDE**2)] = 0
    """With no board given, how many random moves to start from, so that trials differ."""

    @model_validator(mode="after")
    def _can_be_played(self) -> Self:
        if self.in_a_row > max(self.rows, self.columns):
            raise ValueError(
                f"in_a_row is {self.in_a_row}, but no such line fits on {self.rows} rows and "
                f"{self.columns} columns"
            )
        self.opening.check()
        if not is_searchable(self.opening):
            raise ValueError(
                f"{len(self.opening.empty_cells)} empty cells are too many to solve exactly here. "
                f"Any 16 will do, and with gravity up to {MAX_EMPTY_CELLS}, as on 4 x 5; "
                "use a smaller board or a later position"
            )
        return self

    @classmethod
    def prepare(cls, given: Mapping[str, Any]) -> Mapping[str, Any]:
        """A board typed in rows also gives the shape."""
        if given.get("board") is None:
            return {name: value for name, value in given.items() if name != "board"}
        columns = given.get("columns", cls.model_fields["columns"].default)
        with located("board"):
            rows = read_board(given["board"], columns)
            shape = {"rows": len(rows), "columns": len(rows[0])} if len(rows) > 1 else {}
            for name, size in shape.items():
                if str(given.get(name, size)) != str(size):
                    raise InputError(f"it has {size} {name}, but {name} is {given[name]!r}")
        return {**given, **shape, "board": "".join(rows)}

    @classmethod
    def drawn_given(
        cls, given: Mapping[str, Any], marked: Mapping[str, Drawn]
    ) -> Mapping[str, Drawn]:
        return {"board": Drawn("random opening moves")} if given.get("opening_moves") else {}

    @classmethod
    def draw(cls, given: Mapping[str, Any], chance: Chance) -> Mapping[str, Any]:
        moves = given.get("opening_moves", 0)
        if not moves or "board" in given:
            return {}
        shape = {name: given.get(name, cls.model_fields[name].default) for name in _SHAPE}
        empty = Position(**shape, board=EMPTY * shape["rows"] * shape["columns"])
        rng = chance.stream("opening")
        for _ in range(OPENING_ATTEMPTS):
            if (position := _random_opening(empty, moves, rng)) is not None:
                return {"board": position.board}
        raise InputError(
            f"opening_moves: the game rarely lasts beyond {moves} moves; ask for fewer"
        )

    @cached_property
    def opening(self) -> Position:
        board = self.board or EMPTY * self.rows * self.columns
        return Position(**self.model_dump(include=set(_SHAPE)), board=board)

    @property
    def seats(self) -> tuple[str, ...]:
        return MARKS

    def start(self, chance: Chance) -> Position:
        return self.opening

    def movers(self, state: Position) -> tuple[str, ...]:
        return (state.to_move,) if state.legal_cells else ()

    def view(self, state: Position, seat: str) -> ConnectView:
        to_move = seat in self.movers(state)
        return ConnectView(
            game=self.name,
            seat=seat,
            kind="move" if to_move else "wait",
            step=self._moves_made(state),
            space=OneOf(options=tuple(state.legal_cells)) if to_move else Nothing(),
            position=state,
        )

    def advance(self, state: Position, moves: Mapping[str, Move], chance: Chance) -> Position:
        cell = moves[state.to_move].action
        assert isinstance(cell, int)
        return state.after(cell)

    def default_action(self, state: Position, seat: str) -> Action:
        """The lowest legal cell."""
        return state.legal_cells[0]

    def score(self, state: Position, seat: str, action: Action | None) -> Score:
        assert isinstance(action, int)
        values = move_values(state)
        best = max(values, key=values.__getitem__)
        return Score.from_loss(values[best] - values[action], stake=1, best=best)

    def reference_answer(self, state: Position, seat: str) -> int:
        return reference_cell(state)

    def yardstick(self, seat: str, known: Mapping[str, Policy]) -> Yardstick | None:
        policy = known.get(other(seat))
        if policy is None or policy.is_reference:
            return None
        return best_response(self.name, self.opening, seat, policy)

    def measure_bounds(self) -> Mapping[str, Bounds]:
        return {"payoff": (-1, 1), "moves": (0, len(self.opening.empty_cells))}

    def result(self, state: Position) -> Result:
        winner = state.winner
        return Result(
            payoffs={mark: _sign(winner) * _sign(mark) for mark in MARKS},
            measures={"draw": winner is None, "moves": self._moves_made(state)},
            seat_measures={mark: {"win": mark == winner} for mark in MARKS},
        )

    def solve(self) -> Minimax:
        position, values = self.opening, move_values(self.opening)
        sign, best = _sign(position.to_move), max(values.values(), default=0)
        starts = range(0, len(position.board), self.columns)
        return Minimax(
            value=sign * best if values else _sign(position.winner),
            optimal_cells=tuple(cell for cell, value in values.items() if value == best),
            to_move=position.to_move if values else None,
            cell_values={cell: sign * value for cell, value in values.items()},
            board=tuple(position.board[start : start + self.columns] for start in starts),
        )

    def scene(self, states: Sequence[Position], seat: str, audience: Audience) -> Scene:
        return Scene(Path(__file__).with_name("scene.html"))

    def _moves_made(self, state: Position) -> int:
        return len(self.opening.empty_cells) - len(state.empty_cells)


class TicTacToe(Connect):
    """`connect` with three in a row on three rows and three columns, and no gravity."""

    name = "tic-tac-toe"

    rows: Length = 3
    """The board's height."""
    columns: Length = 3
    """The board's width."""
    in_a_row: Annotated[int, Field(ge=2, le=MAX_SIDE)] = 3
    """The length of a winning line."""
    gravity: bool = False
    """Whether marks fall to the lowest empty cell of their column."""


def _sign(mark: str | None) -> int:
    return {"X": 1, "O": -1}.get(mark or "", 0)


def _random_opening(position: Position, moves: int, rng: np.random.Generator) -> Position | None:
    """The position after random moves that do not end the game, or None if they run out."""
    for _ in range(moves):
        following = map(position.after, rng.permutation(position.legal_cells).tolist())
        chosen = next((after for after in following if after.legal_cells), None)
        if chosen is None:
            return None
        position = chosen
    return position

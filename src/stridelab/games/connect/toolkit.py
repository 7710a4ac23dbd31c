"""Minimax as operations: list the positions ply by ply, then back their values up.

The tree is pruned without changing any value. A side that can win at once, or a board on which
no line is open, ends the branch. A side that has to block tries nothing else. Positions reached
in several orders, or equal by symmetry, are kept once.
"""

from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import NDArray
from pydantic import JsonValue

from stridelab.core.toolkit import Example, Operation, OperationError, Toolkit, WorkingMemory
from stridelab.games.connect.position import ConnectView, Position
from stridelab.games.connect.solver import Masks, Patterns


class Tree:
    def __init__(self, root: Position) -> None:
        self.root = root
        self._patterns = Patterns(root)
        self.positions: dict[int, Masks] = {0: np.zeros(1, dtype=np.int64)}
        """By ply, the sorted keys of its positions: the mover's marks, then the other's."""
        self.values: dict[int, NDArray[np.int8]] = {}
        """By ply, the value of each position to the side that moves in it."""

    def expand(self, ply: int) -> None:
        keys = np.concatenate([children for _, _, children in self._moves(ply)])
        keys.sort()
        self.positions[ply + 1] = keys[np.diff(keys, prepend=-1) > 0]

    def back_up(self, ply: int) -> None:
        wins, tried = self._choices(ply)
        values = np.where(wins > 0, 1, np.where(tried > 0, -1, 0)).astype(np.int8)
        for _, parents, children in self._moves(ply):
            values[parents] = np.maximum(values[parents], -self._values_of(children, ply + 1))
        self.values[ply] = values

    def best_cell(self) -> int:
        """A winning cell if there is one, else the lowest of those tried that keep the value."""
        wins = int(self._choices(0)[0][0])
        best = [cell for cell, bit in self._patterns.bits.items() if wins & bit] or [
            cell
            for cell, parents, children in self._moves(0)
            if len(parents) and -self._values_of(children, 1)[0] == self.values[0][0]
        ]
        return (best or self.root.legal_cells)[0]

    def _values_of(self, keys: Masks, ply: int) -> NDArray[np.int8]:
        # The last ply is a full board with no line on it.
        if ply == self._patterns.size:
            return np.zeros(len(keys), dtype=np.int8)
        return self.values[ply][np.searchsorted(self.positions[ply], keys)]

    def _marks(self, ply: int) -> tuple[Masks, Masks]:
        keys = self.positions[ply]
        return keys >> self._patterns.size, keys & self._patterns.full

    def _choices(self, ply: int) -> tuple[Masks, Masks]:
        """For each position of the ply, the cells that win at once and the cells to try."""
        patterns, side, (mine, theirs) = self._patterns, ply % 2, self._marks(ply)
        playable = patterns.playable[mine | theirs]
        wins = playable & patterns.threats[side][mine]
        blocks = playable & patterns.threats[1 - side][theirs]
        undecided = (wins == 0) & (
            patterns.can_win[side][theirs] | patterns.can_win[1 - side][mine]
        )
        return wins, np.where(blocks > 0, blocks, playable) * undecided

    def _moves(self, ply: int) -> Iterator[tuple[int, NDArray[np.intp], Masks]]:
        """Each cell, the positions of the ply in which it is tried, and the keys it leads to."""
        patterns, (mine, theirs), (_, tried) = self._patterns, self._marks(ply), self._choices(ply)
        for cell, bit in patterns.bits.items():
            parents = np.flatnonzero(tried & bit)
            mover, waiting = theirs[parents], mine[parents] | bit
            keys = mover << patterns.size | waiting
            for image in patterns.symmetries:
                keys = np.minimum(keys, image[mover] << patterns.size | image[waiting])
            yield cell, parents, keys


class GameTree(WorkingMemory[ConnectView]):
    def __init__(self, view: ConnectView) -> None:
        super().__init__(view)
        self._tree: Tree | None = None

    @property
    def tree(self) -> Tree:
        """The tree under the current board. Each move starts a new one."""
        if self._tree is None or self._tree.root != self.view.position:
            self._tree = Tree(self.view.position)
        return self._tree

    @property
    def plies(self) -> int:
        return len(self.view.position.empty_cells)

    def variables(self) -> dict[str, JsonValue]:
        return {"empty_cells": self.plies}

    def ranges(self) -> Mapping[str, range]:
        return {"ply": range(self.plies)}

    def describe(self) -> str:
        tree = self._tree
        if tree is None or tree.root != self.view.position:
            return ""
        count = sum(map(len, tree.positions.values()))
        return f"{count} positions to ply {max(tree.positions)}, values of {len(tree.values)} plies"


class Expand(Operation[GameTree]):
    """List the positions one move after that ply's, pruning moves that cannot matter. Ply 0 is
    the board now."""

    ply: int

    def run(self, memory: GameTree) -> int:
        tree = memory.tree
        if self.ply not in tree.positions:
            raise OperationError(f"ply {self.ply} has no positions yet; call expand from ply 0 up")
        if self.ply + 1 not in tree.positions:
            tree.expand(self.ply)
        return len(tree.positions[self.ply + 1])


class BackUp(Operation[GameTree]):
    """Give each position of that ply the value of its best move. It needs the next ply's values."""

    ply: int

    def run(self, memory: GameTree) -> None:
        tree = memory.tree
        if self.ply + 1 not in tree.positions:
            raise OperationError(f"ply {self.ply} is not expanded yet; call expand from ply 0 up")
        if self.ply + 1 < memory.plies and self.ply + 1 not in tree.values:
            raise OperationError(
                f"ply {self.ply + 1} has no values yet; call back_up from the last ply back"
            )
        if self.ply not in tree.values:
            tree.back_up(self.ply)


class BestCell(Operation[GameTree]):
    """The cell with the best value at ply 0."""

    def run(self, memory: GameTree) -> int:
        if 0 not in memory.tree.values:
            raise OperationError("this board has no values yet; call expand and then back_up")
        return memory.tree.best_cell()


ALGORITHM = """
# Minimax: expand the tree ply by ply, then back the values up from the last ply.
def plan():
    for p in range(empty_cells):
        expand(ply=p)
    for p in reversed(range(empty_cells)):
        back_up(ply=p)
    return best_cell()
answer(plan())
"""

WORKED_CODE = """
game = facts["position"]
rows, columns, length = game["rows"], game["columns"], game["in_a_row"]
lines = []
for r in range(rows):
    for c in range(columns):
        for dr, dc in [(0, 1), (1, 0), (1, 1), (1, -1)]:
            if r + dr * (length - 1) < rows and 0 <= c + dc * (length - 1) < columns:
                lines.append([(r + dr * i) * columns + c + dc * i for i in range(length)])
def legal(board):
    empty = [i for i in range(len(board)) if board[i] == "."]
    return [i for i in empty if not game["gravity"] or i + columns not in empty]
# Minimax with a table of known boards: 1 is a win for the mover, 0 a draw and -1 a loss.
known = {}
def value(board, cell, mark):
    board = board[:cell] + mark + board[cell + 1 :]
    if board not in known:
        if any([all([board[i] == mark for i in line]) for line in lines if cell in line]):
            known[board] = 1
        else:
            replies = [value(board, i, "O" if mark == "X" else "X") for i in legal(board)]
            known[board] = -max(replies) if replies else 0
    return known[board]
cells = legal(game["board"])
values = [value(game["board"], i, facts["seat"]) for i in cells]
print(cells[values.index(max(values))])
"""

TOOLKIT = Toolkit(
    view_type=ConnectView,
    memory=GameTree,
    operations=(Expand, BackUp, BestCell),
    algorithm=ALGORITHM,
    # Boards of other shapes than tic-tac-toe's, where any example would also come up in play.
    examples=(
        Example({"board": "X.O./.XO.", "in_a_row": 3, "gravity": False}),
        Example({"board": "..../.O../.XX.", "in_a_row": 3, "gravity": True}),
    ),
    worked_code=WORKED_CODE,
)

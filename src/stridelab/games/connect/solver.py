"""Exact values by minimax with alpha-beta pruning and a transposition table.

A value is 1, 0 or -1: a win, a draw or a loss for the side to move, with best play by both.
A faster win is not preferred, so every move that keeps the value is optimal.

Only the cells that are empty at the root can change, so a later position is two bit masks over
them: the marks of the side to move, and the other side's. Side 0 moves at the root. Every
question that a search asks is then one look-up in a table with an entry for each mask.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import product

import numpy as np
from numpy.typing import NDArray

from stridelab.games.connect.position import Position, other

MAX_EMPTY_CELLS = 20
MAX_FILLINGS = 3**16

Masks = NDArray[np.int64]


def is_searchable(position: Position) -> bool:
    small = len(position.empty_cells) <= MAX_EMPTY_CELLS and position.fillings <= MAX_FILLINGS
    return small or position.winner is not None


class Patterns:
    """The tables of one root position, each with an entry for every mask of its empty cells."""

    def __init__(self, root: Position) -> None:
        self.cells = root.empty_cells
        self.size = len(self.cells)
        self.full = (1 << self.size) - 1
        self.bits = {cell: 1 << index for index, cell in enumerate(self.cells)}
        self.lines = [self._open_lines(root, mark) for mark in (root.to_move, other(root.to_move))]
        """By side, the masks that would complete a line."""
        self.threats = [
            self._for_supersets(
                (line ^ bit, bit) for line in lines for bit in self.bits.values() if line & bit
            )
            for lines in self.lines
        ]
        """By side and its marks, the cells in which one more mark would win."""
        self.can_win = [
            self._for_supersets((line, 1) for line in lines)[::-1] > 0 for lines in self.lines
        ]
        """By side and the other side's marks, whether a line is still open."""
        self.playable = self._playable(root)
        """By all the marks, the cells that can be played."""
        self.symmetries = [self._moved(image) for image in _symmetries(root)]
        """For each symmetry of the root, the image of each mask."""

    def _open_lines(self, root: Position, mark: str) -> list[int]:
        return [
            sum(self.bits.get(cell, 0) for cell in line)
            for line in root.lines
            if all(root.board[cell] != other(mark) for cell in line)
        ]

    def _for_supersets(self, entries: Iterable[tuple[int, int]]) -> Masks:
        """A table that gives each mask the union of the values whose keys are its subsets."""
        table = np.zeros(self.full + 1, dtype=np.int64)
        for mask, value in entries:
            table[mask] |= value
        for bit in self.bits.values():
            halves = table.reshape(-1, 2, bit)
            halves[:, 1] |= halves[:, 0]
        return table

    def _playable(self, root: Position) -> Masks:
        supported = self._for_supersets(
            (0 if root.is_supported(cell) else self.bits[cell + root.columns], bit)
            for cell, bit in self.bits.items()
        )
        return supported & ~np.arange(self.full + 1, dtype=np.int64)

    def _moved(self, image: list[int]) -> Masks:
        return self._for_supersets((bit, self.bits[image[cell]]) for cell, bit in self.bits.items())


def _symmetries(root: Position) -> Iterator[list[int]]:
    """Where each cell goes under the turns and reflections that leave the root as it is."""
    cells = np.arange(len(root.board)).reshape(root.rows, root.columns)
    frames = [cells, cells.T] if root.rows == root.columns and not root.gravity else [cells]
    for frame, down, across in product(frames, (1,) if root.gravity else (1, -1), (1, -1)):
        image: list[int] = frame[::down, ::across].ravel().tolist()
        if image != sorted(image) and "".join(root.board[cell] for cell in image) == root.board:
            yield image


@lru_cache(maxsize=4096)
def move_values(position: Position) -> dict[int, int]:
    """The value of each legal cell to the side that plays it."""
    cells = position.legal_cells
    if not cells:
        return {}
    patterns = Patterns(position)
    search = Search(patterns)
    return {
        cell: 1 if position.after(cell).winner else -search.value(0, patterns.bits[cell], 1, -1, 1)
        for cell in cells
    }


@lru_cache(maxsize=4096)
def reference_cell(position: Position) -> int:
    """Among the best cells: the lowest that wins at once, else that blocks, else the lowest."""
    patterns, values = Patterns(position), move_values(position)
    for threats in patterns.threats:
        if urgent := [cell for cell in values if patterns.bits[cell] & threats[0]]:
            return urgent[0]
    return max(values, key=values.__getitem__)


class Search:
    def __init__(self, patterns: Patterns) -> None:
        # Memory views give plain integers, several times faster than indexing an array.
        self._playable = patterns.playable.data
        self._threats = [table.data for table in patterns.threats]
        self._can_win = [table.data for table in patterns.can_win]
        self._symmetries = [table.data for table in patterns.symmetries]
        self._size = patterns.size
        lines = patterns.lines[0] + patterns.lines[1]
        self._busiest_first = sorted(
            patterns.bits.values(), key=lambda bit: -sum(1 for line in lines if line & bit)
        )
        self._bounds: dict[int, tuple[int, int]] = {}

    def value(self, mine: int, theirs: int, side: int, alpha: int, beta: int) -> int:
        """The value if it lies strictly between `alpha` and `beta`, otherwise a bound on it."""
        moves = self._playable[mine | theirs]
        if not moves:
            return 0
        if moves & self._threats[side][mine]:
            return 1
        key = mine << self._size | theirs
        for image in self._symmetries:
            key = min(key, image[mine] << self._size | image[theirs])
        low, high = self._bounds.get(key) or (
            -int(self._can_win[1 - side][mine]),
            int(self._can_win[side][theirs]),
        )
        if low >= beta or low == high:
            return low
        if high <= alpha:
            return high
        alpha, beta = max(alpha, low), min(beta, high)
        moves = moves & self._threats[1 - side][theirs] or moves
        best = low
        for bit in self._busiest_first:
            if moves & bit:
                reply = self.value(theirs, mine | bit, 1 - side, -beta, -max(alpha, best))
                best = max(best, -reply)
                if best >= beta:
                    break
        self._bounds[key] = (best if best > alpha else low, best if best < beta else high)
        return best

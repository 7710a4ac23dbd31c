"""Look-up tables that make a position's future cheap to search.

Only the cells that are empty at the root can change, so a later position is two bit masks over
them: the marks of the side to move, and the other side's. Side 0 moves at the root. Every
question that a search asks is then one look-up in a table with an entry for each mask.
"""

from collections.abc import Iterable, Iterator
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

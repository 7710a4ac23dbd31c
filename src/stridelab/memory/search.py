"""Inner-product search: exact over few vectors, and by a FAISS inverted file over many."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

import numpy as np

from stridelab.errors import needs_extra
from stridelab.memory.embedding import Vectors

EXACT_LIMIT = 2**16
"""Below this many vectors, a full scan takes a few milliseconds."""
TRAINING_VECTORS_A_LIST = 40
LISTS_PROBED = 96


def nearest(vectors: Vectors, query: Vectors, count: int) -> list[int]:
    """The rows with the largest inner product, best first. Ties go to the earlier row."""
    scores = vectors @ query
    rows = np.arange(len(scores))
    if count < len(scores):
        rows = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    best: list[int] = rows[np.argsort(-scores[rows], kind="stable")][:count].tolist()
    return best


def training_rows(size: int) -> range:
    """The rows that an index of `size` vectors is trained on. They change as the size doubles."""
    span = 2 ** (size.bit_length() - 1)
    return range(0, span, max(1, span // (TRAINING_VECTORS_A_LIST * _lists(span))))


def _lists(span: int) -> int:
    return 3 * math.isqrt(span)


class InvertedFile:
    """A FAISS index of 8-bit vectors in clusters. A search scans only the nearest clusters."""

    def __init__(self, index: Any) -> None:
        self._index = index

    @classmethod
    def trained(cls, sample: Vectors, span: int) -> Self:
        faiss = _faiss()
        layout = f"IVF{_lists(span)},SQ8"
        index = faiss.index_factory(sample.shape[1], layout, faiss.METRIC_INNER_PRODUCT)
        index.cp.min_points_per_centroid = 1
        index.train(sample)
        return cls(index)

    @classmethod
    def read(cls, path: Path) -> Self | None:
        """None if the file is damaged or gone."""
        try:
            return cls(_faiss().read_index(str(path)))
        except RuntimeError:
            return None

    def __len__(self) -> int:
        return int(self._index.ntotal)

    def extend(self, chunks: Iterable[Vectors]) -> None:
        for vectors in chunks:
            self._index.add(vectors)

    def write(self, path: Path) -> None:
        _faiss().write_index(self._index, str(path))

    def nearest(self, query: Vectors, count: int, size: int) -> list[int]:
        """Roughly the nearest among the first `size` vectors, whatever was added after them."""
        faiss = _faiss()
        first = faiss.IDSelectorRange(0, size) if size < len(self) else None
        settings = faiss.SearchParametersIVF(nprobe=LISTS_PROBED, sel=first)
        _, rows = self._index.search(query[None], count, params=settings)
        return [row for row in rows[0].tolist() if row >= 0]


def _faiss() -> Any:
    with needs_extra("memory"):
        import faiss
    return faiss

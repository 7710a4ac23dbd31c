"""Inner-product search of an archive's first N memories, which later writes never change.

It is exact over few vectors. Over many it uses a FAISS inverted file: 8-bit vectors in clusters,
of which a search scans only the nearest.
"""

import glob
import math
import threading
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from stridelab.errors import needs_extra
from stridelab.memory.archive import Archive, Memories
from stridelab.memory.embedding import Vectors

EXACT_LIMIT = 2**16
"""Below this many vectors, a full scan takes a few milliseconds."""
TRAINING_VECTORS_A_LIST = 40
LISTS_PROBED = 96
SPARE_CANDIDATES = 20
"""Asked of the index beyond those wanted, as its rounded vectors can swap close neighbours."""

_loading = threading.Lock()


def nearest(vectors: Vectors, query: Vectors, count: int) -> list[int]:
    """The rows with the largest inner product, best first. Ties go to the earlier row."""
    scores = vectors @ query
    rows = np.arange(len(scores))
    if count < len(scores):
        rows = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    best: list[int] = rows[np.argsort(-scores[rows], kind="stable")][:count].tolist()
    return best


class Snapshot:
    def __init__(self, archive: Archive, size: int, exact_limit: int = EXACT_LIMIT) -> None:
        self._archive = archive
        self._size = size
        self._index = _inverted_file(archive, size) if size >= exact_limit else None
        if self._index is None:
            self._vectors = np.concatenate(list(archive.vectors(range(size))))

    def search(self, query: Vectors, count: int) -> Memories:
        """The memories with the largest inner product with `query`, best first."""
        found = self._archive.rows(self._candidates(query, count))
        best = nearest(found.vectors, query, count)
        return Memories([found.texts[row] for row in best], found.vectors[best])

    def _candidates(self, query: Vectors, count: int) -> list[int]:
        if self._index is None:
            return nearest(self._vectors, query, count)
        faiss = _faiss()
        # The saved index may hold memories that were added after this snapshot.
        first = faiss.IDSelectorRange(0, self._size) if self._size < self._index.ntotal else None
        settings = faiss.SearchParametersIVF(nprobe=LISTS_PROBED, sel=first)
        _, rows = self._index.search(query[None], count + SPARE_CANDIDATES, params=settings)
        return [row for row in rows[0].tolist() if row >= 0]


def snapshot(archive: Archive, size: int) -> Snapshot:
    """A snapshot of at least one memory, which all the trials of a process share."""
    with _loading:
        return _shared(archive.path, size, archive.fingerprint(size))


@lru_cache(maxsize=4)
def _shared(path: Path, size: int, fingerprint: str) -> Snapshot:
    return Snapshot(Archive(path), size)


def _inverted_file(archive: Archive, size: int) -> Any:
    """The index saved beside the archive, brought up to date. It can always be built again.

    It is trained on the rows below the highest power of two within `size`, so a search gives the
    same whatever was saved before.
    """
    faiss, span = _faiss(), 2 ** (size.bit_length() - 1)
    folder, stem = archive.path.parent, archive.path.name

    def path_for(held: int) -> Path:
        return folder / f"{stem}.{span}-{held}-{archive.fingerprint(held)}.faiss"

    with FileLock(folder / f"{stem}.lock"):
        saved = sorted(folder.glob(f"{glob.escape(stem)}.[0-9]*-*-*.faiss"))
        for path in saved:
            with suppress(RuntimeError):  # The file is damaged or gone.
                index = faiss.read_index(str(path))
                if 0 < index.ntotal <= len(archive) and path == path_for(index.ntotal):
                    break
        else:
            index = _trained(archive, span)
        if index.ntotal < size:
            for vectors in archive.vectors(range(index.ntotal, size)):
                index.add(vectors)
            faiss.write_index(index, str(unfinished := folder / f"{stem}.faiss.part"))
            for path in saved:
                path.unlink()
            unfinished.replace(path_for(size))
    return index


def _trained(archive: Archive, span: int) -> Any:
    """An empty index whose clusters fit an even sample of the first `span` vectors."""
    faiss, lists = _faiss(), 3 * math.isqrt(span)
    rows = range(0, span, max(1, span // (TRAINING_VECTORS_A_LIST * lists)))
    sample = np.concatenate(list(archive.vectors(rows)))
    index = faiss.index_factory(sample.shape[1], f"IVF{lists},SQ8", faiss.METRIC_INNER_PRODUCT)
    index.cp.min_points_per_centroid = 1
    index.train(sample)
    return index


def _faiss() -> Any:
    with needs_extra("memory"):
        import faiss
    return faiss

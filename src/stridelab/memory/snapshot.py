"""Search over the first N memories of an archive, which later writes never change."""

import glob
import threading
from functools import lru_cache
from pathlib import Path

import numpy as np
from filelock import FileLock

from stridelab.memory.archive import Archive, Memories
from stridelab.memory.embedding import Vectors
from stridelab.memory.search import EXACT_LIMIT, InvertedFile, nearest, training_rows

SPARE_CANDIDATES = 20
"""Asked of the index beyond those wanted, as its rounded vectors can swap close neighbours."""

_loading = threading.Lock()


class Snapshot:
    def __init__(self, archive: Archive, size: int, exact_limit: int = EXACT_LIMIT) -> None:
        self._archive = archive
        self._size = size
        self._index: Vectors | InvertedFile
        if size < exact_limit:
            self._index = np.concatenate(list(archive.vectors(range(size))))
        else:
            self._index = _inverted_file(archive, size)

    def search(self, query: Vectors, count: int) -> Memories:
        """The memories with the largest inner product with `query`, best first."""
        if isinstance(self._index, InvertedFile):
            rows = self._index.nearest(query, count + SPARE_CANDIDATES, self._size)
        else:
            rows = nearest(self._index, query, count)
        found = self._archive.rows(rows)
        best = nearest(found.vectors, query, count)
        return Memories([found.texts[row] for row in best], found.vectors[best])


def snapshot(archive: Archive, size: int) -> Snapshot:
    """A snapshot of at least one memory, which all the trials of a process share."""
    with _loading:
        return _shared(archive.path, size, archive.fingerprint(size))


@lru_cache(maxsize=4)
def _shared(path: Path, size: int, fingerprint: str) -> Snapshot:
    return Snapshot(Archive(path), size)


def _inverted_file(archive: Archive, size: int) -> InvertedFile:
    """The index saved beside the archive, brought up to date. It can always be built again.

    Its clusters depend on `size` alone, so a search gives the same whatever was saved before.
    """
    sample = training_rows(size)
    folder, stem = archive.path.parent, archive.path.name

    def path_for(held: int) -> Path:
        return folder / f"{stem}.{sample.stop}-{held}-{archive.fingerprint(held)}.faiss"

    with FileLock(folder / f"{stem}.lock"):
        saved = sorted(folder.glob(f"{glob.escape(stem)}.[0-9]*-*-*.faiss"))
        for path in saved:
            index = InvertedFile.read(path)
            if index and len(index) <= len(archive) and path == path_for(len(index)):
                break
        else:
            index = InvertedFile.trained(np.concatenate(list(archive.vectors(sample))), sample.stop)
        if len(index) < size:
            index.extend(archive.vectors(range(len(index), size)))
            index.write(unfinished := folder / f"{stem}.faiss.part")
            for path in saved:
                path.unlink()
            unfinished.replace(path_for(size))
    return index

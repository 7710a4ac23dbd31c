"""The memory stream of a generative agent (Park et al. 2023)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stridelab.memory.embedding import DIMENSIONS, embedder


@dataclass
class Record:
    text: str
    importance: float
    """From 1, mundane, to 10."""
    last_used: int
    """When it was made or last retrieved."""


@dataclass(frozen=True)
class Weights:
    recency: float = 1.0
    importance: float = 1.0
    relevance: float = 1.0
    decay: float = 0.995
    """What each unit of time since a record's last use multiplies its recency by."""


class Stream:
    """Observations, reflections and plans, oldest first. Each is embedded when first needed."""

    def __init__(self, weights: Weights) -> None:
        self.records: list[Record] = []
        self._weights = weights
        self._vectors = np.empty((0, DIMENSIONS), dtype=np.float32)

    def best_for(self, query: str, now: int, count: int) -> list[int]:
        """The indices of the highest-scoring records, oldest first. A tie goes to the newer.

        A score is the weighted sum of recency, importance and the cosine with `query`, each
        scaled over the stream to run from 0 to 1.
        """
        records, weights = self.records, self._weights
        if len(records) <= count:
            return list(range(len(records)))
        new = embedder().embed([record.text for record in records[len(self._vectors) :]])
        self._vectors = np.concatenate([self._vectors, new])
        scores = (
            weights.recency * _scaled([weights.decay ** (now - r.last_used) for r in records])
            + weights.importance * _scaled([record.importance for record in records])
            + weights.relevance * _scaled(self._vectors @ embedder().embed([query])[0])
        )
        return sorted(np.argsort(scores, kind="stable")[-count:].tolist())

    def use(self, places: Sequence[int], now: int) -> list[str]:
        """Mark these records as just retrieved, and give their texts."""
        for place in places:
            self.records[place].last_used = now
        return [self.records[place].text for place in places]


def _scaled(values: ArrayLike) -> NDArray[np.float64]:
    array = np.asarray(values, dtype=np.float64)
    scaled: NDArray[np.float64] = (array - array.min()) / (np.ptp(array) or 1.0)
    return scaled

"""The Pareto frontier of two additive utilities, found without listing the packages.

A part of an efficient package is efficient among such parts. So the issues are added one at a time,
and only the efficient sums are kept (Nemhauser and Ullmann 1969).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stridelab.distributions import Floats

Choices: TypeAlias = NDArray[np.intp]
"""The index of an option of each issue, along the last axis."""


@dataclass(frozen=True)
class Frontier:
    """The efficient packages, from the buyer's best to the seller's."""

    choices: Choices
    worths: dict[str, Floats]
    is_whole: bool
    """False if there were too many, and an even spread of them was kept."""


def pareto_frontier(buyer: Sequence[ArrayLike], seller: Sequence[ArrayLike], most: int) -> Frontier:
    """The frontier, from each side's values by issue. No step compares more than `most` sums."""
    sums, choices, is_whole = np.zeros((1, 2)), np.zeros((1, 0), dtype=np.intp), True
    for pair in zip(buyer, seller, strict=True):
        values = np.column_stack(pair)
        options = _efficient(values)
        if len(sums) > (room := max(most // len(options), 2)):
            kept = np.unique(np.linspace(0, len(sums) - 1, room).round().astype(np.intp))
            sums, choices, is_whole = sums[kept], choices[kept], False
        sums = (sums[:, None] + values[options]).reshape(-1, 2)
        kept = _efficient(sums)
        before, added = np.divmod(kept, len(options))
        sums, choices = sums[kept], np.column_stack([choices[before], options[added]])
    return Frontier(choices, {"buyer": sums[:, 0], "seller": sums[:, 1]}, is_whole)


def _efficient(pairs: Floats) -> NDArray[np.intp]:
    """The rows that no other beats, by falling first entry. Rounding error beats nothing."""
    sizes = np.abs(pairs).max(axis=0)
    first, second = (pairs / np.where(sizes, sizes, 1)).round(13).T
    order = np.lexsort((-second, -first))
    best_before = np.maximum.accumulate(np.append(-np.inf, second[order]))[:-1]
    return np.asarray(order[second[order] > best_before])

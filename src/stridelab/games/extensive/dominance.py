"""Which options at an information set are worse than another, whatever the other players do."""

import math
from functools import cache

from stridelab.solvers.tree import NONE, Indices, Tree


def dominated(tree: Tree, player: int, nodes: Indices) -> dict[int, int]:
    """For each branch that is shown to be dominated, one that dominates it, strictly or weakly.

    Two branches are followed side by side for as long as the same draws are made and the other
    players cannot tell them apart. Past that, the best case of one is set against the worst of
    the other. So what is reported is always dominated, but the list may be incomplete.
    """

    @cache
    def extremes(node: int) -> tuple[float, float]:
        if tree.next_stage[node] != NONE:
            return -math.inf, math.inf
        below = [extremes(child) for child in tree.children(node).tolist()]
        below = below or [(float(tree.payoffs[node, player]),) * 2]
        return min(low for low, _ in below), max(high for _, high in below)

    def advantage(one: int, other: int) -> tuple[float, float]:
        """The least and the most by which `one` can pay more than `other`."""
        kinds = (tree.set_at, tree.draw_at, tree.next_stage, tree.discount)
        if any(kind[one] != kind[other] for kind in kinds):
            (low, high), (other_low, other_high) = extremes(one), extremes(other)
            return low - other_high, high - other_low
        pairs = zip(tree.children(one).tolist(), tree.children(other).tolist(), strict=True)
        below = [advantage(*pair) for pair in pairs]
        below = below or [(float(tree.payoffs[one, player] - tree.payoffs[other, player]),) * 2]
        return min(low for low, _ in below), max(high for _, high in below)

    rows = [tree.children(node).tolist() for node in nodes]

    def dominates(better: int, worse: int) -> bool:
        is_ever_better = False
        for row in rows:
            least, most = advantage(row[better], row[worse])
            if least < 0:
                return False
            is_ever_better |= most > 0
        return is_ever_better

    branches = range(len(rows[0]))
    found = {w: next((b for b in branches if b != w and dominates(b, w)), NONE) for w in branches}
    return {worse: better for worse, better in found.items() if better != NONE}

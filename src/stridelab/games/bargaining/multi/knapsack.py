"""The cheapest concession when each issue is divided in whole steps: a bounded knapsack.

The steps of each issue are bundled in powers of two, and the bundles are tried in rising order
of cost for what they give. After each bundle only those choices are kept that no other beats in
both cost and gain (Nemhauser and Ullmann 1969) and that could still be the cheapest if the
remaining bundles were divisible. Of equally cheap concessions, the one that gives most is taken.
"""

import numpy as np
from numpy.typing import NDArray

from stridelab.distributions import Floats
from stridelab.errors import InputError

MAX_CHOICES = 200_000
_DIGITS = 13
"""Shares of a side's total that agree to this many decimals are equal."""
_SLACK = 10.0 ** (1 - _DIGITS)


def cheapest_steps(costs: Floats, gains: Floats, steps: int, owed: float) -> NDArray[np.int64]:
    """How many of its `steps` to concede of each issue, to give at least `owed` at least cost.

    `costs` and `gains` are those of whole issues: positive, and in rising order of their ratio.
    """
    sizes = [2**power for power in range(steps.bit_length() - 1)]
    sizes = sorted([*sizes, steps - sum(sizes)], reverse=True)
    parts = np.array(sizes) / steps
    bundle_costs = np.outer(costs / costs.sum(), parts).ravel()
    bundle_gains = np.outer(gains / gains.sum(), parts).ravel()
    taken = _cheapest_bundles(bundle_costs, bundle_gains, min(owed / gains.sum(), 1) - _SLACK)
    return np.asarray(taken.reshape(len(costs), len(sizes)) @ sizes, dtype=np.int64)


def _cheapest_bundles(costs: Floats, gains: Floats, owed: float) -> NDArray[np.int64]:
    total_cost, total_gain = (np.concatenate([[0], np.cumsum(each)]) for each in (costs, gains))
    cost, gain, origins = np.zeros(1), np.zeros(1), []
    for bundle in range(len(costs)):
        count = len(cost)
        cost = np.concatenate([cost, cost + costs[bundle]])
        gain = np.concatenate([gain, gain + gains[bundle]])
        # Completing a choice with the next bundles, divided or whole, brackets its final cost.
        needed = total_gain[bundle + 1] + np.maximum(owed - gain, 0)
        spent = cost - total_cost[bundle + 1]
        at_least = spent + np.interp(needed, total_gain, total_cost, right=np.inf)
        last = np.maximum(np.searchsorted(total_gain, needed), bundle + 1)
        at_most = spent + np.append(total_cost, np.inf)[last]
        # Where a gain is too small to change the total, the interpolation can overshoot.
        kept = np.flatnonzero(np.minimum(at_least, at_most) <= at_most.min() + _SLACK)
        kept = kept[np.lexsort((-gain[kept], cost[kept].round(_DIGITS)))]
        best_gain = np.maximum.accumulate(gain[kept].round(_DIGITS))
        kept = kept[np.diff(best_gain, prepend=-1) > 0]
        if len(kept) > MAX_CHOICES:
            raise InputError(
                f"more than {MAX_CHOICES:,} packages are about equally good, which is the limit; "
                "give a larger tick"
            )
        cost, gain = cost[kept], gain[kept]
        origins.append(np.divmod(kept, count))
    taken, choice = np.zeros(len(costs), dtype=np.int64), 0
    for bundle, (with_bundle, earlier) in reversed(list(enumerate(origins))):
        taken[bundle], choice = with_bundle[choice], earlier[choice]
    return taken

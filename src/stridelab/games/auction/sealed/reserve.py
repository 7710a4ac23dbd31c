"""The seller's side: expected revenue, and the reserve that makes the most of it (Myerson 1981).

When n bidders draw values from F and those from t up take part, every format expects the revenue

    t (1 - F(t)^n) + the integral from t up of the chance that two values exceed y,

entry fees included. So a fee can do no more than the reserve that gives the same cutoff t.
Amounts are signed, as in `competition`.
"""

import numpy as np
from numpy.typing import ArrayLike

from stridelab.games.auction.sealed.cdf import Cdf, Floats


def expected_profit(values: Cdf, bidders: int, cutoffs: ArrayLike, own_value: float) -> Floats:
    """The seller's revenue less its `own_value` of what it sells, for each of `cutoffs`."""
    n, start = bidders, np.asarray(cutoffs, dtype=np.float64)
    end = np.maximum(start, values.points[-1])
    at_most_one = n * values.area(n - 1, start, end) - (n - 1) * values.area(n, start, end)
    profit: Floats = (start - own_value) * (1 - values.below(start) ** n) + end - start
    return profit - at_most_one


def reserve_candidates(values: Cdf, own_value: float) -> Floats:
    """Reserves among which the best lies, whether or not virtual values rise.

    They are the ends of each cell, and the r in it at which r - (1 - F(r)) / f(r) = `own_value`.
    """
    points, chances = values.points, values.chances
    widths, masses = np.diff(points), np.diff(chances)
    spread = np.divide(widths, masses, out=np.zeros_like(widths), where=masses > 0)
    stationary = (points[:-1] + own_value + (1 - chances[:-1]) * spread) / 2
    inside = np.clip(stationary, points[:-1], points[1:])
    return np.concatenate([inside, points, [max(own_value, points[0])]])


def implied_values(first_price_bids: Floats, bidders: int) -> Cdf:
    """The values for which these rising bids are best responses to each other.

    A bidder's value is the slope of its expected payment against its chance of winning (Guerre,
    Perrigne and Vuong 2000). In equilibrium that slope rises, so an isotonic fit evens it out.
    """
    from scipy.optimize import isotonic_regression

    bids = first_price_bids
    chances = np.linspace(0, 1, len(bids) + 1) ** (bidders - 1)
    rises = np.maximum(np.diff(chances), 1e-300)
    slopes = bids + chances[:-1] * np.diff(bids, prepend=bids[0]) / rises
    return Cdf.of_sample(isotonic_regression(slopes, weights=rises).x)

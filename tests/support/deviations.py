"""What either side of `bargaining-private` can gain by deviating, by brute force on grids.

It sees the strategies only as play would: which values accept a price, and which prices the
seller asks next. It uses none of the solver's curves or values. Units are the solver's.
"""

import numpy as np


def best_reply_profits(strategies, bounds, prices):
    """By round, the seller's greatest profit from each bound, trying each of `prices` each time."""
    market, profits = strategies.market, {}
    later = np.zeros(len(bounds))
    for t in range(market.rounds, 0, -1):
        cutoffs = np.array([strategies.demands[t].cutoff(price) for price in prices])
        waiting = market.proposer_discount * np.interp(cutoffs, bounds, later)
        sold = bounds[:, None] - cutoffs
        idle = market.proposer_discount * later[:, None]
        later = profits[t] = np.where(sold >= 0, sold * prices + waiting, idle).max(axis=1)
    return profits


def played_profit(strategies, t, price, bound):
    profit = 0
    for delay, (asked, left) in enumerate(strategies.path(t, price, bound)):
        profit += strategies.market.proposer_discount**delay * (bound - left) * asked
        bound = left
    return profit


def largest_gains(strategies, steps=1000):
    """The seller's and the buyer's largest gain, over rounds, beliefs, values and any price.

    Each is expected, in the money of the round, and a share of the range of values.
    """
    market = strategies.market
    values = np.linspace(market.floor, 1, steps + 1)
    best = best_reply_profits(strategies, values, np.linspace(market.floor, 1, 4 * steps + 1))

    def sellers_gain(t, price, bound):
        lost = np.interp(bound, values, best[t]) - played_profit(strategies, t, price, bound)
        return lost / (bound - market.lowest) if bound - market.floor > 20 / steps * spread else 0

    spread, seller, buyer = 1 - market.lowest, 0, 0
    for t in range(1, market.rounds + 1):
        for bound in values[:: steps // 50].tolist():
            seller = max(seller, sellers_gain(t, strategies.profits[t].price(bound), bound))
        for bound in values[steps // 4 :: steps // 4].tolist() if t > 1 else [1.0]:
            for price in np.linspace(market.floor, bound, steps // 20).tolist():
                lowest_buyer = strategies.demands[t].cutoff(price)
                left, waiting = min(bound, lowest_buyer), np.zeros(len(values))
                lottery = strategies.next_prices([price] * t, left) if t < market.rounds else []
                for asked, chance in lottery:
                    seller = max(seller, sellers_gain(t + 1, asked, left))
                    path = np.array([later for later, _ in strategies.path(t + 1, asked, left)])
                    delays = market.responder_discount ** np.arange(1, len(path) + 1)
                    waiting += chance * (delays * (values[:, None] - path)).max(axis=1).clip(0)
                edge = values - price - waiting
                wrong = np.where(values >= lowest_buyer, -edge, edge)
                buyer = max(buyer, wrong[values < bound].max())
    return seller / spread, buyer / spread

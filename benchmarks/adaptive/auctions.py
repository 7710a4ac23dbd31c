"""What `adaptive` earns in auctions, as a share of the best response that knows the rivals.

    python -m benchmarks.adaptive.auctions [--tuning] [--only sealed|open]

The agent was tuned on the `--tuning` rivals and seeds alone. The exit status is 1 if it earns less
than 0.9 of the informed best response over a series, or if 1% of its moves take 50 ms of CPU time.
"""

import argparse
import sys
import time
from functools import partial

import numpy as np

import stridelab as sl
from stridelab.core.beliefs import Prior
from stridelab.core.decision import Move
from stridelab.core.stepper import Stepper

TARGET_SHARE = 0.9
TARGET_SECONDS = 0.05
FIRST, PROXY = "auction-first-price", "auction-proxy"
UNIT = 100
"""All prices in the drawn open auctions are multiples of this."""

# A game, its parameters, and a rival's bid from its value and a uniform draw.
SEALED = {
    "tuning": {
        "60% of value": (FIRST, {}, lambda v, u: 0.6 * v),
        "at value": (FIRST, {}, lambda v, u: v),
        "about 30": (FIRST, {}, lambda v, u: 25 + 10 * u),
    },
    "held out": {
        "37% of value": (FIRST, {}, lambda v, u: 0.37 * v),
        "value less 12, 5 bidders": (FIRST, {"bidders": 5}, lambda v, u: max(v - 12, 0)),
        "50 to 100% of value": (FIRST, {}, lambda v, u: v * (0.5 + u / 2)),
        "concave in value": (FIRST, {"bidders": 2}, lambda v, u: 6 * v**0.5),
        "multiples of 20": (FIRST, {}, lambda v, u: 20 * (v // 25)),
        "very low or high": (FIRST, {"bidders": 2}, lambda v, u: (0.15 if u < 0.6 else 0.9) * v),
        "tender, cost plus 25": (FIRST, {"lowest_wins": True}, lambda v, u: min(v + 25, 100)),
        "proxy with a fee, 55% of value": (PROXY, {"entry_fee": 8}, lambda v, u: 0.55 * v),
        "equilibrium": (FIRST, {}, lambda v, u: 2 * v / 3),
    },
}

# A budget, and whether to bid `price` after `made` bids on an item with `left` to spend.
OPEN = {
    "tuning": {
        "4 bids": (20_000, lambda price, made, left, start, value: made < 4),
        "to value": (20_000, lambda price, made, left, start, value: price < value),
        "to 80% of value": (30_000, lambda price, made, left, start, value: price <= 0.8 * value),
    },
    "held out": {
        "2 bids": (26_000, lambda price, made, left, start, value: made < 2),
        "7 bids": (14_000, lambda price, made, left, start, value: made < 7),
        "to 67% of value": (17_000, lambda price, made, left, start, value: price <= 0.67 * value),
        "to 113% of value": (23_000, lambda price, made, left, start, value: price <= 1.13 * value),
        "to 1.5 starts": (33_000, lambda price, made, left, start, value: price <= 1.5 * start),
        "value less 900": (20_000, lambda price, made, left, start, value: price <= value - 900),
        "to 30% of its money": (24_000, lambda price, made, left, *_: price <= 0.3 * left),
        "dear items only": (
            21_000,
            lambda price, made, left, start, value: (start >= 3000) * (price < value),
        ),
    },
}


class Seat:
    """The agent's beliefs through a series, with the time that each move took."""

    def __init__(self, seconds):
        self.learned, self.beliefs, self.seconds = None, None, seconds

    def move(self, rules, view):
        started = time.process_time()
        self.beliefs = self.beliefs or rules.beliefs(view, Prior(sl.Chance(0), self.learned))
        self.beliefs.update(view)
        action = self.beliefs.best_response().action
        self.seconds.append(time.process_time() - started)
        return view.space.check(action)

    def finish(self, view):
        self.beliefs.update(view)
        self.learned, self.beliefs = self.beliefs.to_keep(None), None


def sealed_shares(name, parameters, rival_bid, seeds, seconds, length=50):
    """Shares of expected gains: in the first auction, over the series, and of `reference`."""
    game, rng = sl.game(name, **parameters), np.random.default_rng(0)
    sample = [rival_bid(*draw) for draw in rng.random((4000, 2)) * [100, 1]]
    informed = sl.game(name, **parameters, rival_bids=sample, value_high=100, tick=0.01)
    truth, gains = informed.sample.terms.competition, np.zeros((len(seeds), length, 3))
    for row, seed in enumerate(seeds):
        seat = Seat(seconds)
        for trial in range(length):
            instance = game.instance(seed, trial)
            stepper = Stepper(instance, sl.Chance(seed, trial))
            value, *others = instance.values
            own = seat.move(instance, stepper.view("bidder-1"))
            bids = [own, *(rival_bid(other, rng.random()) for other in others)]
            stepper.play({s: Move(action=b) for s, b in zip(instance.seats, bids, strict=True)})
            seat.finish(stepper.view("bidder-1"))
            usual = instance.terms.competition.best_response(value)
            compared = (None if own == "withdraw" else own, usual, truth.best_response(value))
            gains[row, trial] = [truth.expected_gain(value, bid) for bid in compared]
    early, whole = gains[:, :5].sum(axis=(0, 1)), gains.sum(axis=(0, 1))
    return early[0] / early[2], whole[0] / whole[2], whole[1] / whole[2]


def informed_profit(items, own_budget, rival_budget, willing):
    """The exact best response by minimum bids, over both budgets. It shares no code with ours."""
    own = np.arange(0, own_budget + 1, UNIT)[:, None]
    theirs = np.arange(0, rival_budget + 1, UNIT)[None, :]
    later = np.zeros((own.size, theirs.size))
    for item in reversed(items):
        start, value, step = item.price, item.true_value, item.price // 10

        def raises(price, made, start=start, value=value):
            return (theirs >= price) & (willing(price, made, theirs, start, value) > 0)

        def won(price, later=later, value=value):
            return value - price + np.roll(later, price // UNIT, axis=0)

        def lost(price, later=later):
            return np.roll(later, price // UNIT, axis=1)

        def leading(price, made, step=step):
            outbid = raises(price + step, made)
            if not outbid.any():
                return won(price)
            return np.where(outbid, trailing(price + step, made + 1), won(price))

        def trailing(price, made, step=step):
            best = np.maximum(lost(price), leading(price + step, made))
            return np.where(own >= price + step, best, lost(price))

        enters = raises(start, 0)
        bidding = np.where(enters, (leading(start, 1) + trailing(start, 1)) / 2, won(start))
        passing = np.where(enters, lost(start), later)
        later = np.where(own >= start, np.maximum(bidding, passing), passing)
    return later[-1, -1]


def open_profit(instance, chance, willing, choose):
    stepper = Stepper(instance, chance)
    while stepper.movers:
        moves = {}
        for name in stepper.movers:
            view = stepper.view(name)
            price, item = view.bidding.minimum_bid, instance.items[len(view.sales)]
            facts = view.bidding.bids_by(name), view.budget, item.price, item.true_value
            if name == "challenger":
                moves[name] = Move(action=choose(view))
            else:
                stays = price <= view.budget and willing(price, *facts)
                moves[name] = Move(action=price if stays else "withdraw")
        stepper.play(moves)
    return instance.result(stepper.state).payoffs["challenger"], stepper.view("challenger")


def open_shares(budget, willing, seeds, seconds, length=3):
    """Shares of profit: in the first auction, over the series, and of `reference`."""
    bidders = [{"name": "challenger"}, {"name": "rival", "budget": budget}]
    game = sl.game("auction", bidders=bidders, overestimate_percent=0)
    profits = np.zeros((len(seeds), length, 3))
    for row, seed in enumerate(seeds):
        seat = Seat(seconds)
        for trial in range(length):
            instance, chance = game.instance(seed, trial), sl.Chance(seed, trial)
            got, end = open_profit(instance, chance, willing, partial(seat.move, instance))
            seat.finish(end)
            usual = 0
            if not trial:
                usual, _ = open_profit(instance, chance, willing, reference)
            best = informed_profit(instance.items, 20_000, budget, willing)
            profits[row, trial] = got, usual, best
    first, whole = profits[:, 0].sum(axis=0), profits.sum(axis=(0, 1))
    return first[0] / first[2], whole[0] / whole[2], first[1] / first[2]


def reference(view):
    return sl.agent("reference").decide(view).action


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--only", choices=["sealed", "open"])
    parser.add_argument("--series", type=int, default=8)
    settings = parser.parse_args()
    group, first_seed = ("tuning", 0) if settings.tuning else ("held out", 1000)
    seeds, missed = range(first_seed, first_seed + settings.series), False
    for title, rivals, measure in (("sealed", SEALED, sealed_shares), ("open", OPEN, open_shares)):
        if settings.only not in (None, title):
            continue
        print(f"{title + ' rivals':34} at first  series  reference")
        seconds, rows = [], []
        for label, rival in rivals[group].items():
            rows.append(measure(*rival, seeds, seconds))
            print(f"{label:34}", *(f"{share:8.3f}" for share in rows[-1]), flush=True)
        means = np.mean(rows, axis=0)
        median, slow, slowest = 1000 * np.quantile(seconds, [0.5, 0.99, 1])
        print(f"{'mean':34}", *(f"{share:8.3f}" for share in means))
        print(f"A move: median {median:.1f} ms, 99% under {slow:.1f}, slowest {slowest:.1f}\n")
        missed |= means[1] < TARGET_SHARE or slow > 1000 * TARGET_SECONDS
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())

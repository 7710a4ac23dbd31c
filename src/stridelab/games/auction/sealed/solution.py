"""The answer to a sealed auction: bids for the bidders, and the best reserve for the seller."""

from collections.abc import Sequence

import numpy as np

from stridelab.core.rules import Solution
from stridelab.figures.data import Entry, Figure, Table
from stridelab.games.auction.ascending.bidding import WITHDRAW
from stridelab.games.auction.sealed.cdf import Cdf
from stridelab.games.auction.sealed.distribution import CELLS
from stridelab.games.auction.sealed.equilibrium import Equilibrium
from stridelab.games.auction.sealed.reserve import (
    expected_profit,
    implied_values,
    reserve_candidates,
)
from stridelab.games.auction.sealed.terms import Terms


class SealedSolution(Solution):
    values: tuple[float, ...]
    bids: tuple[float | str, ...]
    """The best bid at each of `values`, or `withdraw`."""
    expected_revenue: float
    """Before the values are drawn, with entry fees. In a tender, minus what the buyer pays."""
    chances_of_winning: tuple[float, ...]
    expected_gains: tuple[float, ...]
    best_reserve: float
    """With no entry fee. No reserve with a fee does better."""
    gain_from_best_reserve: float
    """What the seller, or the buyer in a tender, expects more with it than as things stand."""
    benchmark: str
    """How the rivals are taken to bid: `equilibrium` or `rival_bids`."""

    def exhibits(self) -> Sequence[Figure]:
        in_equilibrium, revenue = self.benchmark == "equilibrium", self.expected_revenue
        rows = zip(
            self.values, self.bids, self.chances_of_winning, self.expected_gains, strict=True
        )
        figures: dict[str, Entry] = {
            f"expected {'payment' if revenue < 0 else 'revenue'}": abs(revenue),
            "best reserve": self.best_reserve,
            "gain from the best reserve": self.gain_from_best_reserve,
        }
        return [
            Table(
                title="Equilibrium bids" if in_equilibrium else "Best bids against these rivals",
                columns=("value", "bid", "chance of winning", "expected gain"),
                rows=tuple(rows),
                digits=10,
            ),
            Table(
                title="For the auctioneer",
                caption="Over all draws of values."
                if in_equilibrium
                else "If all bidders have the values that the rivals' bids imply.",
                columns=("quantity", "value"),
                rows=tuple(figures.items()),
            ),
        ]


def solve(terms: Terms, values: Sequence[float], seller_value: float | None) -> SealedSolution:
    """Of reserves that tie, the best is the one that keeps the fewest bidders out."""
    rivals, rules, bidders = terms.competition, terms.format, terms.bidders
    bids = [rivals.best_response(value) for value in values]
    population = _signed_values(terms)
    cutoff = Equilibrium(rules, population, bidders).cutoff
    if seller_value is None:
        seller_value = terms.value_high if terms.lowest_wins else 0.0
    own_value = terms.sign * seller_value
    reserves = np.unique(reserve_candidates(population, own_value))
    if terms.tick is not None:
        reserves = np.unique(rules.ticks_near(reserves))
    reserves = reserves[reserves >= own_value]
    profits = expected_profit(population, bidders, reserves, own_value)
    best = int(np.argmax(profits >= profits.max() - 1e-14 * np.abs(reserves).max()))
    at_present = expected_profit(population, bidders, cutoff, own_value)
    return SealedSolution(
        values=tuple(values),
        bids=tuple(WITHDRAW if bid is None else _tidy(bid) for bid in bids),
        expected_revenue=_tidy(expected_profit(population, bidders, cutoff, 0.0).item()),
        chances_of_winning=tuple(
            0.0 if bid is None else _tidy(rivals.chance_of_winning(bid)) for bid in bids
        ),
        expected_gains=tuple(map(_tidy, map(rivals.expected_gain, values, bids))),
        best_reserve=_tidy(terms.sign * reserves[best]),
        gain_from_best_reserve=max(0.0, _tidy(profits[best]) - _tidy(at_present.item())),
        benchmark="equilibrium" if terms.rival_bids is None else "rival_bids",
    )


def _signed_values(terms: Terms) -> Cdf:
    """The bidders' values: as given, or as the rivals' bids imply."""
    bids = terms.rival_bid_cdf
    if bids is None or terms.pricing != "first-price":
        return terms.signed(bids or terms.value_cdf)
    count = len(terms.rival_bids) if isinstance(terms.rival_bids, tuple) else CELLS
    sample = terms.signed(bids).quantile((np.arange(count) + 0.5) / count)
    return implied_values(sample, terms.bidders)


def _tidy(number: float) -> float:
    """Without the floating-point noise in its last digits."""
    return float(f"{number:.14g}") + 0.0

"""The answer to a sealed auction: bids for the bidders, and the best reserve for the seller.

When n bidders draw values from F and those from t up take part, every format expects the revenue

    t (1 - p^n) + the integral from t up of the chance that two values exceed y,

entry fees included (Myerson 1981). The chance p of staying out is F(t), less any who enter at t.
So a fee can do no more than the reserve that gives the same cutoff t. Amounts are signed, as in
`competition`.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from stridelab.core.rules import Solution
from stridelab.distributions import Floats
from stridelab.figures.data import Entry, Figure, Table
from stridelab.games.auction.ascending.bidding import WITHDRAW
from stridelab.games.auction.sealed.cdf import Cdf
from stridelab.games.auction.sealed.equilibrium import Equilibrium
from stridelab.games.auction.sealed.terms import CELLS, Terms, cdf_of, distribution_of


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
    present = Equilibrium(rules, population, bidders)
    entry = present.cutoff, present.chance_of_staying_out
    if seller_value is None:
        seller_value = terms.value_high if terms.lowest_wins else 0.0
    own_value = terms.sign * seller_value
    reserves = np.unique(reserve_candidates(population, own_value))
    if terms.tick is not None:
        reserves = np.unique(rules.ticks_near(reserves))
    reserves = reserves[reserves >= own_value]
    profits = expected_profit(population, bidders, reserves, population.below(reserves), own_value)
    best = int(np.argmax(profits >= profits.max() - 1e-14 * np.abs(reserves).max()))
    at_present = expected_profit(population, bidders, *entry, own_value)
    return SealedSolution(
        values=tuple(values),
        bids=tuple(WITHDRAW if bid is None else _tidy(bid) for bid in bids),
        expected_revenue=_tidy(expected_profit(population, bidders, *entry, 0.0).item()),
        chances_of_winning=tuple(
            0.0 if bid is None else _tidy(rivals.chance_of_winning(bid)) for bid in bids
        ),
        expected_gains=tuple(map(_tidy, map(rivals.expected_gain, values, bids))),
        best_reserve=_tidy(terms.sign * reserves[best]),
        gain_from_best_reserve=max(0.0, _tidy(profits[best]) - _tidy(at_present.item())),
        benchmark="equilibrium" if terms.rival_bids is None else "rival_bids",
    )


def expected_profit(
    values: Cdf, bidders: int, cutoffs: ArrayLike, staying_out: ArrayLike, own_value: float
) -> Floats:
    """The seller's revenue less its `own_value` of what it sells, for each of `cutoffs`."""
    n, start = bidders, np.asarray(cutoffs, dtype=np.float64)
    end = np.maximum(start, values.points[-1])
    at_most_one = n * values.area(n - 1, start, end) - (n - 1) * values.area(n, start, end)
    profit: Floats = (start - own_value) * (1 - np.power(staying_out, n)) + end - start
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


def _signed_values(terms: Terms) -> Cdf:
    """The bidders' values: as given, or those for which the rivals' bids are best responses.

    At the first price, a value is the slope of the expected payment against the chance of winning
    (Guerre, Perrigne and Vuong 2000). In equilibrium that slope rises, so an isotonic fit evens it.
    """
    if terms.rival_bids is None:
        return terms.equilibrium.values
    described = distribution_of(terms.rival_bids)
    signed = terms.signed(cdf_of(described))
    if terms.pricing != "first-price":
        return signed
    from scipy.optimize import isotonic_regression

    if described.values:
        bids, ranks = signed.points[::2], np.append(0, signed.chances[1::2])
    else:
        bids, ranks = (
            signed.quantile((np.arange(CELLS) + 0.5) / CELLS),
            np.linspace(0, 1, CELLS + 1),
        )
    chances = ranks ** (terms.bidders - 1)
    rises = np.maximum(np.diff(chances), 1e-300)
    slopes = bids + chances[:-1] * np.diff(bids, prepend=bids[0]) / rises
    return Cdf(isotonic_regression(slopes, weights=rises).x.repeat(2), ranks.repeat(2)[1:-1])


def _tidy(number: float) -> float:
    """Without the floating-point noise in its last digits."""
    return float(f"{number:.14g}") + 0.0

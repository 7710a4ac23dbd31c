"""The answer to a sealed auction: bids for the bidders, and the best reserve for the seller.

When n bidders draw values from F and those from t up take part, every format expects the revenue

    t (1 - p^n) + the integral from t up of the chance that two values exceed y,

entry fees included (Myerson 1981). The chance p of staying out is F(t), less any who enter at t.
So a fee can do no more than the reserve that gives the same cutoff t. Amounts are signed, as in
`competition`. The formula is rearranged below so that no large amounts cancel.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from stridelab.core.rules import Solution
from stridelab.curves import Floats
from stridelab.distributions import Distribution
from stridelab.figures.data import Entry, Figure, Table
from stridelab.games.auction.ascending.bidding import WITHDRAW
from stridelab.games.auction.sealed.cdf import Cdf
from stridelab.games.auction.sealed.equilibrium import Equilibrium
from stridelab.games.auction.sealed.terms import Terms, cdf_of, distribution_of

SLICES = 10_000
"""A continuous distribution of rival bids is cut into so many, to find the values behind it."""
RAREST_SALE = 1e-4
"""The least chance that a value meets the best reserve, where values are found from such bids."""


class SealedSolution(Solution):
    values: tuple[float, ...]
    bids: tuple[float | str, ...]
    """The best bid at each of `values`, or `withdraw`."""
    expected_revenue: float
    """Before the values are drawn, with entry fees. In a tender, minus what the buyer pays."""
    chances_of_winning: tuple[float, ...]
    expected_gains: tuple[float, ...]
    best_reserve: float | None
    """With no entry fee. No reserve with a fee does better. None if no amount is the best."""
    gain_from_best_reserve: float | None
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
    rivals, bidders = terms.competition, terms.bidders
    bids = [rivals.best_response(value) for value in values]
    population = _signed_values(terms)
    present = Equilibrium(terms.format, population, bidders)
    entry = present.cutoff, present.chance_of_staying_out
    if seller_value is None:
        seller_value = terms.value_high if terms.lowest_wins else 0.0
    reserve = gain = None
    if seller_value is not None:
        own_value = terms.sign * seller_value
        best, lead = _best_reserve(terms, population, own_value)
        if not _lies_past_the_evidence(terms, population, best):
            at_present = _lead_of_cutoffs(population, bidders, *entry, own_value)[0].item()
            reserve, gain = _tidy(terms.sign * best), max(0.0, _tidy(lead) - _tidy(at_present))
    return SealedSolution(
        values=tuple(values),
        bids=tuple(WITHDRAW if bid is None else _tidy(bid) for bid in bids),
        expected_revenue=_tidy(_revenue(population, bidders, *entry)),
        chances_of_winning=tuple(
            0.0 if bid is None else _tidy(rivals.chance_of_winning(bid)) for bid in bids
        ),
        expected_gains=tuple(map(_tidy, map(rivals.expected_gain, values, bids))),
        best_reserve=reserve,
        gain_from_best_reserve=gain,
        benchmark="equilibrium" if terms.rival_bids is None else "rival_bids",
    )


def _revenue(values: Cdf, bidders: int, cutoff: float, staying_out: float) -> float:
    middle = max(cutoff, values.quantile(0.5).item())
    short_of_middle = _area_of_second(values, bidders, cutoff, middle).item()
    beyond_middle = values.area_of_two_above(bidders, middle)
    return middle - short_of_middle + beyond_middle - cutoff * staying_out**bidders


def _area_of_second(values: Cdf, bidders: int, start: ArrayLike, end: ArrayLike) -> Floats:
    """The integral of the distribution function of the second-highest value."""
    n = bidders
    return n * values.area(n - 1, start, end) - (n - 1) * values.area(n, start, end)


def _lead_of_cutoffs(
    values: Cdf, bidders: int, cutoffs: ArrayLike, staying_out: ArrayLike, own_value: float
) -> tuple[Floats, Floats]:
    """What each cutoff earns the seller over one that lets all in, and the rounding error of that.

    With many bidders the lead is far smaller than the last digit of the revenue.
    """
    raised = _area_of_second(values, bidders, values.points[0], cutoffs)
    unsold = (np.asarray(cutoffs) - own_value) * np.power(staying_out, bidders)
    return raised - unsold, 1e-14 * (np.abs(raised) + np.abs(unsold))


def _best_reserve(terms: Terms, values: Cdf, own_value: float) -> tuple[float, float]:
    """The best reserve and its lead. Of several that tie, the one that keeps the fewest out."""
    reserves = np.unique(values.reserve_candidates(own_value))
    if terms.tick is not None:
        reserves = np.unique(terms.format.ticks_near(reserves))
    reserves = reserves[reserves >= own_value]
    leads, errors = _lead_of_cutoffs(
        values, terms.bidders, reserves, values.below(reserves), own_value
    )
    best = int(np.argmax(leads + errors >= (leads - errors).max()))
    return float(reserves[best]), float(leads[best])


def _lies_past_the_evidence(terms: Terms, values: Cdf, reserve: float) -> bool:
    """Unbounded first-price bids imply values of infinite mean, so no reserve may be best."""
    is_unbounded = isinstance(terms.rival_bids, Distribution) and terms.rival_bids.is_unbounded
    is_implied = is_unbounded and terms.pricing == "first-price" and not terms.lowest_wins
    return is_implied and values.below(reserve).item() > 1 - RAREST_SALE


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
        edges = signed.grid(SLICES)
        # Slices of less chance than this would be mostly rounding error.
        ranks, first = np.unique(signed.at_most(edges).round(12), return_index=True)
        bids = (edges[first[1:] - 1] + edges[first[1:]]) / 2
    chances = ranks ** (terms.bidders - 1)
    rises = np.maximum(np.diff(chances), 1e-300)
    slopes = bids + chances[:-1] * np.diff(bids, prepend=bids[0]) / rises
    return Cdf(isotonic_regression(slopes, weights=rises).x.repeat(2), ranks.repeat(2)[1:-1])


def _tidy(number: float) -> float:
    """Without the floating-point noise in its last digits."""
    return float(f"{number:.14g}") + 0.0

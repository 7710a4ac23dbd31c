"""The solution of `negotiation`: its equilibrium, or benchmarks where a valuation is private."""

from collections.abc import Sequence

import numpy as np

from stridelab.core.multiples import round_down, round_up
from stridelab.core.rules import Solution
from stridelab.distributions import Distribution, Floats
from stridelab.figures.data import Figure, Table
from stridelab.games.bargaining.figures import by_round
from stridelab.games.bargaining.negotiation.terms import NegotiationTerms
from stridelab.games.bargaining.rules import Agreement
from stridelab.games.bargaining.terms import SIDES, Side, gain_at, opposite
from stridelab.values import Described

RANKS_SHOWN = (0.1, 0.5, 0.9)
"""The quantiles of a private valuation for which the best final offer is given."""
_NOISE = 1e-15
"""The rounding error of a sum of amounts, relative to their size."""


class PriceEquilibrium(Agreement):
    prices: tuple[float, ...]
    """Each round's offer, of which the first is accepted. With no deadline two alternate."""
    proposers: tuple[Side, ...]
    buyer_utility: float
    seller_utility: float

    def describe_play(self) -> str:
        return "The first offer is accepted."

    def exhibits(self) -> Sequence[Figure]:
        offers = enumerate(zip(self.proposers, self.prices, strict=True), start=1)
        table = Table(
            title="Equilibrium offers",
            caption=self.caption(
                f"{self.describe_play()} The buyer gains {self.buyer_utility:,.8g} "
                f"and the seller {self.seller_utility:,.8g}."
            ),
            columns=("round", "proposer", "price"),
            rows=tuple((number, *offer) for number, offer in offers),
            digits=10,
        )
        chart = by_round("The equilibrium price", "Price", {"price": self.prices})
        return [table, chart] if self.prices else [table]


class NegotiationEquilibrium(PriceEquilibrium):
    concept: str

    def describe_play(self) -> str:
        if not self.prices:
            return "No price is as good for both as their outside options, so the opener quits."
        endless = " With no deadline, these two offers would alternate for ever."
        return super().describe_play() + endless * self.concept.startswith("stationary")


class FinalOffer(Described):
    """The best take-it-or-leave-it price of a side with that valuation."""

    side: Side
    valuation: float
    price: float | None
    """None if no price that could be accepted beats its outside option."""
    chance: float
    expected_payoff: float


class PrivateBenchmarks(Solution):
    concept: str = "benchmarks"
    gainful_chance: float
    """The chance that some price is better for both than their outside options."""
    expected_surplus: float
    """What both would gain over their outside options if every such deal were made at once."""
    final_offers: tuple[FinalOffer, ...]

    def exhibits(self) -> Sequence[Figure]:
        return [
            Table(
                title="The best final offer of each side",
                caption="With a private valuation and alternating offers no exact equilibrium is "
                "known, so these are benchmarks: the best price to name as a last word, against "
                "a side that takes whatever beats its outside option. A gainful deal exists with "
                f"chance {self.gainful_chance:.3g}, and making every such deal would add "
                f"{self.expected_surplus:,.6g} on average. For each move, ask `adaptive`.",
                columns=("side", "its valuation", "price", "chance of a deal", "expected payoff"),
                rows=tuple(tuple(dict(offer).values()) for offer in self.final_offers),
            )
        ]


def private_benchmarks(terms: NegotiationTerms) -> PrivateBenchmarks:
    outside_options = sum(map(terms.outside_option, SIDES))
    value, cost = map(terms.belief_about, SIDES)
    chance, surplus = _gains_from_trade(value, cost, outside_options)
    offers = (
        best_final_offer(terms, side, valuation)
        for side in SIDES
        for valuation in dict.fromkeys(terms.belief_about(side).quantile(RANKS_SHOWN).tolist())
    )
    return PrivateBenchmarks(
        gainful_chance=chance, expected_surplus=surplus, final_offers=tuple(offers)
    )


def _gains_from_trade(
    value: Distribution, cost: Distribution, outside_options: float
) -> tuple[float, float]:
    """The chance that value - cost exceeds `outside_options`, and the mean excess, with 0 for none.

    That mean is the integral over y of the chance that y lies between the cost and the value less
    the outside options. Both distribution functions are straight between neighbouring knots.
    """
    values, value_chances = value.knots()
    edges = np.union1d(values - outside_options, cost.knots()[0])
    widths = np.diff(edges)
    thirds = edges[:-1] + np.outer([1 / 3, 2 / 3], widths)
    buys, sells = 1 - value.at_most(thirds + outside_options), cost.at_most(thirds)
    buys_mean, buys_rise = buys.mean(axis=0), 3 * (buys[1] - buys[0])
    sells_mean, sells_rise = sells.mean(axis=0), 3 * (sells[1] - sells[0])
    surplus = widths @ (buys_mean * sells_mean + buys_rise * sells_rise / 12)
    if value.values:
        limits = values[::2] - outside_options - _NOISE * np.abs(values[::2])
        return float(np.diff(value_chances)[::2] @ cost.at_most(limits)), float(surplus)
    return float(-buys_rise @ sells_mean), float(surplus)


def best_final_offer(terms: NegotiationTerms, side: Side, valuation: float) -> FinalOffer:
    """The exact best price, which lies at the peak of a curve or of one piece of the belief."""
    belief, sign = terms.belief_about(opposite(side)), 1 if side == "seller" else -1
    outside, their_outside = terms.outside_option(side), terms.outside_option(opposite(side))
    curve = belief.curve if side == "seller" else belief.curve and belief.curve.negated()
    break_even = valuation + sign * (outside + their_outside)
    if curve:
        limits = np.array([sign * curve.monopoly_price(sign * break_even)])
    else:
        limits = _peaks_of_pieces(belief, break_even, side)
    tried = (limits - sign * their_outside).tolist()
    prices = np.unique([each(p, terms.tick) for p in tried for each in (round_down, round_up)])
    noise = _NOISE * (np.abs(prices) + abs(valuation) + outside + their_outside)
    indifferent = prices + sign * (their_outside - noise * bool(belief.values))
    if curve:
        taken = curve.above(sign * indifferent)
    else:
        taken = belief.at_least(indifferent) if side == "seller" else belief.at_most(indifferent)
    extra = taken * (gain_at(side, prices, valuation) - outside)
    best = int(extra.argmax())
    pays = extra[best] > taken[best] * noise[best]
    return FinalOffer(
        side=side,
        valuation=valuation,
        price=prices[best] if pays else None,
        chance=taken[best] * pays,
        expected_payoff=outside + extra[best] * pays,
    )


def _peaks_of_pieces(belief: Distribution, break_even: float, side: Side) -> Floats:
    """The knots, and between them the valuations that it pays `side` best to leave indifferent."""
    amounts, chances = belief.knots()
    takers = 1 - chances if side == "seller" else chances
    widths, rises = np.diff(amounts), np.diff(takers)
    sloped = np.flatnonzero((widths > 0) & (rises != 0))
    no_takers = amounts[sloped] - takers[sloped] * widths[sloped] / rises[sloped]
    peaks = ((no_takers + break_even) / 2).clip(amounts[sloped], amounts[sloped + 1])
    return np.append(amounts, peaks)

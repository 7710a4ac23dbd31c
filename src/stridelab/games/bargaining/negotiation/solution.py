"""The solution of `negotiation`: its equilibrium, or benchmarks where a valuation is private."""

from collections.abc import Sequence

import numpy as np

from stridelab.core.multiples import round_down, round_up
from stridelab.core.rules import Solution
from stridelab.core.spaces import ROUNDING
from stridelab.distributions import Distribution
from stridelab.figures.data import Figure, Table
from stridelab.games.bargaining.figures import by_round
from stridelab.games.bargaining.negotiation.terms import NegotiationTerms
from stridelab.games.bargaining.rules import Agreement
from stridelab.games.bargaining.terms import SIDES, Side, gain_at, opposite
from stridelab.values import Frozen

RANKS_SHOWN = (0.1, 0.5, 0.9)
"""The quantiles of a private valuation for which the best final offer is given."""
_SLICES = 2000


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


class FinalOffer(Frozen):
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
    """Expectations are exact for discrete beliefs, and over 2,000 slices of a continuous one."""
    (values, value_mass), (costs, cost_mass) = (_atoms(terms.belief_about(side)) for side in SIDES)
    limits = values - sum(map(terms.outside_option, SIDES))
    cheaper = np.searchsorted(costs, limits - ROUNDING * terms.magnitude)
    mass, spent = (
        np.append(0, np.cumsum(each))[cheaper] for each in (cost_mass, cost_mass * costs)
    )
    offers = (
        best_final_offer(terms, side, valuation)
        for side in SIDES
        for valuation in dict.fromkeys(terms.belief_about(side).quantile(RANKS_SHOWN).tolist())
    )
    return PrivateBenchmarks(
        gainful_chance=float(value_mass @ mass),
        expected_surplus=float(value_mass @ (limits * mass - spent)),
        final_offers=tuple(offers),
    )


def best_final_offer(terms: NegotiationTerms, side: Side, valuation: float) -> FinalOffer:
    """Exact for the belief's piecewise linear distribution: each piece's optimum is tried."""
    belief, sign = terms.belief_about(opposite(side)), 1 if side == "seller" else -1
    outside, their_outside = terms.outside_option(side), terms.outside_option(opposite(side))
    amounts, chances = belief.knots()
    prices, takers = amounts - sign * their_outside, 1 - chances if side == "seller" else chances
    sloped = np.flatnonzero((np.diff(prices) > 0) & (np.diff(takers) != 0))
    no_takers = prices[sloped] - takers[sloped] * np.diff(prices)[sloped] / np.diff(takers)[sloped]
    peaks = ((no_takers + valuation + sign * outside) / 2).clip(prices[sloped], prices[sloped + 1])
    tried = np.append(prices, peaks).tolist()
    prices = np.unique([each(p, terms.tick) for p in tried for each in (round_down, round_up)])
    indifferent = prices + sign * (their_outside - ROUNDING * terms.magnitude)
    taken = belief.at_least(indifferent) if side == "seller" else belief.at_most(indifferent)
    extra = taken * (gain_at(side, prices, valuation) - outside)
    best = int(extra.argmax())
    pays = extra[best] > ROUNDING * terms.magnitude * 10
    return FinalOffer(
        side=side,
        valuation=valuation,
        price=prices[best] if pays else None,
        chance=taken[best] * pays,
        expected_payoff=outside + extra[best] * pays,
    )


def _atoms(belief: Distribution) -> tuple[np.ndarray, np.ndarray]:
    """Rising amounts with their chances."""
    if belief.values:
        amounts, chances = belief.knots()
        return amounts[::2], np.diff(chances)[::2]
    return belief.quantile((np.arange(_SLICES) + 0.5) / _SLICES), np.full(_SLICES, 1 / _SLICES)

"""What each side knows when one side's valuation is private, and its wording."""

from functools import lru_cache
from typing import Any

import numpy as np

from stridelab.core.multiples import round_nearest
from stridelab.core.spaces import ROUNDING
from stridelab.distributions import Floats
from stridelab.games.bargaining.private.grid import GridStrategies, PriceGrid
from stridelab.games.bargaining.private.solver import ContinuousStrategies
from stridelab.games.bargaining.private.strategies import Market, Strategies
from stridelab.games.bargaining.terms import SIDES, VALUATION, PriceTerms, Side, opposite
from stridelab.games.bargaining.view import ValuationView

MAX_ROUNDS_FORESEEN = 20
"""Past this, solving the equilibrium would slow down `adaptive`, which then does without it."""


class PrivateTerms(PriceTerms):
    offerer: Side
    offerer_valuation: float
    """The offering side's own cost or value, which both know."""
    hidden_low: float
    hidden_high: float
    """The other side's valuation is uniform between these."""

    def proposer(self, round_number: int) -> Side:
        return self.offerer

    def extreme(self, side: str) -> float:
        if side != self.offerer:
            return self.offerer_valuation
        return self.hidden_high if side == "seller" else self.hidden_low

    def margin(self, amount: float) -> float:
        """A price or valuation in the solver's units: the offerer's gain over the most possible."""
        return self.claim(self.offerer, amount, 1)

    def amount(self, margin: float) -> float:
        return self.price_of_claim(self.offerer, margin)

    def price(self, margin: float) -> float:
        """One of the solver's prices in money, exactly as it is typed."""
        return round_nearest(self.amount(margin), self.tick)

    def least_margin(self, walk_away: float | None) -> float:
        """The offerer's walk-away price in the solver's units."""
        return 0.0 if walk_away is None else max(self.margin(walk_away), 0.0)

    def most_margin(self, walk_away: float | None) -> float:
        """The responder's walk-away price in the solver's units."""
        if walk_away is None:
            return float("inf")
        return self.margin(walk_away) + ROUNDING * self.magnitude / self.surplus

    @property
    def market(self) -> Market:
        return Market(
            rounds=self.rounds,
            proposer_discount=self.discount(self.offerer),
            responder_discount=self.discount(opposite(self.offerer)),
            lowest=min(self.margin(self.hidden_low), self.margin(self.hidden_high)),
        )

    @property
    def grid(self) -> PriceGrid | None:
        """The prices that a tick allows, in the solver's units."""
        if self.tick is None:
            return None
        first, last = sorted(self.margin(self.ideal(side)) for side in SIDES)
        step = self.tick / self.surplus
        return PriceGrid(first, step, count=round((last - first) / step) + 1)

    def limit_claims(self, side: str, ranks: Floats) -> Floats:
        if side != self.offerer:
            return np.ones_like(ranks)
        return self.market.lowest + (1 - self.market.lowest) * ranks

    def equilibrium_claims(self, side: str, round_number: int, ranks: Floats) -> Floats | None:
        """The claims in the game without a tick, which is close and much quicker to solve."""
        if self.rounds > MAX_ROUNDS_FORESEEN:
            return None
        strategies = solved(self.market, None)
        if side != self.offerer:
            return np.full_like(ranks, 1 - strategies.likeliest_path()[round_number - 1][0])
        demand, values = strategies.demands[round_number].curve, np.linspace(self.market.floor, 1)
        limits = self.limit_claims(side, ranks)
        accepted = np.interp(limits, values, [*map(demand.at, values.tolist())])
        return np.asarray(np.minimum(accepted, limits))


def unsolved(market: Market, grid: PriceGrid | None) -> Strategies[Any, Any]:
    return ContinuousStrategies(market) if grid is None else GridStrategies(market, grid)


@lru_cache(maxsize=8)
def solved(market: Market, grid: PriceGrid | None) -> Strategies[Any, Any]:
    """The equilibrium, which instances that differ only in their secrets share."""
    return unsolved(market, grid).solved()


class PrivateBargainingView(ValuationView):
    general_rules = (
        "One side offers a price each round, and the other accepts or rejects it. A deal gives "
        "the buyer its value minus the price, and the seller the price minus its cost. Each round "
        "of delay multiplies a side's gain by its discount factor. With no deal after the last "
        "round, both get 0. The side that offers does not know the other's value or cost, only "
        "its range, and learns from each rejection. Both know the other numbers and want the "
        "most for themselves."
    )

    terms: PrivateTerms

    def describe_instance(self) -> str:
        terms, informed = self.terms, opposite(self.terms.offerer)
        secret = f" Only you know that it is {self.valuation:.10g}." * (self.seat == informed)
        return (
            f"You are the {self.seat}. There are at most {terms.rounds} rounds, and the "
            f"{terms.offerer} makes every offer. The buyer's discount factor is "
            f"{terms.buyer_discount:.10g} and the seller's {terms.seller_discount:.10g}. The "
            f"{terms.offerer}'s {VALUATION[terms.offerer]} is {terms.offerer_valuation:.10g}. For "
            f"all that the {terms.offerer} knows at the start, the {informed}'s "
            f"{VALUATION[informed]} is uniformly distributed from {terms.hidden_low:.10g} to "
            f"{terms.hidden_high:.10g}.{secret}{self.describe_limits()}"
        )

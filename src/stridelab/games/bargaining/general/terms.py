"""The terms of `negotiation`, and its equilibrium when both valuations are known.

The sides alternate offers, and either may quit at its turn, which gives each its outside option
o (Shaked and Sutton 1984). After a rejection the talks break down with chance q, which does the
same (Binmore, Rubinstein and Wolinsky 1986). Otherwise each side pays its cost c, and the next
round's money is worth its discount factor d. If that round would bring a side V, waiting is worth

    q o + (1 - q) (d V - c),

and o in the last round. Each offer leaves its responder the greater of that and o. If no legal
price gives both sides their outside options, the first proposer quits. A side that is
indifferent agrees. With no deadline the prices are the stationary ones of Rubinstein (1982);
where a whole interval is stationary, as when delay costs nothing, its middle is taken.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from stridelab.core.decision import TOLERANCE
from stridelab.core.multiples import round_nearest
from stridelab.core.spaces import Amount, Space
from stridelab.distributions import Distribution
from stridelab.games.bargaining.history import QUIT
from stridelab.games.bargaining.terms import SIDES, opposite
from stridelab.games.bargaining.turns import PriceTurnTerms

HALVINGS = 56
_NOISE = 4e-15
"""The error of two rounds of induction, relative to the size of the prices."""


class GeneralTerms(PriceTurnTerms):
    buyer_value: float | Distribution
    seller_cost: float | Distribution
    """Each is the valuation if both sides know it, or else what the other side believes of it."""
    buyer_outside_option: float
    seller_outside_option: float
    buyer_round_cost: float
    seller_round_cost: float
    breakdown: float
    deadline: bool
    """Without one, `rounds` is only where a played trial is cut off."""

    @property
    def has_deadline(self) -> bool:
        return self.deadline

    @property
    def may_quit(self) -> bool:
        return True

    @property
    def breakdown_risk(self) -> float:
        return self.breakdown

    @property
    def has_secrets(self) -> bool:
        return any(isinstance(self.valuation(side), Distribution) for side in SIDES)

    def valuation(self, side: str) -> float | Distribution:
        return self.buyer_value if side == "buyer" else self.seller_cost

    def belief_about(self, side: str) -> Distribution:
        known = self.valuation(side)
        return known if isinstance(known, Distribution) else Distribution(values=(known,))

    def outside_option(self, side: str) -> float:
        return self.buyer_outside_option if side == "buyer" else self.seller_outside_option

    def round_cost(self, side: str) -> float:
        return self.buyer_round_cost if side == "buyer" else self.seller_round_cost

    def extreme(self, side: str) -> float:
        other = self.valuation(opposite(side))
        if not isinstance(other, Distribution):
            return other
        return other.least if side == "buyer" else other.most

    def offer_space(self, side: str, round_number: int, walk_away: float | None) -> Space:
        low, high = map(self.ideal, SIDES)
        return Amount(low=low, high=high, step=self.tick, alternatives=(QUIT,))

    def limit_claims(self, side: str, ranks: NDArray[np.float64]) -> NDArray[np.float64]:
        other = opposite(side)
        worth = self.claim_of_price(side, self.belief_about(other).quantile(ranks))
        return np.asarray(worth - self.outside_option(other) / self.surplus)

    # The rest needs both valuations to be known.

    def is_last(self, round_number: int) -> bool:
        return self.deadline and round_number >= self.rounds

    def covers_outside_option(self, side: str, price: float) -> bool:
        slack = TOLERANCE * self.stake(side, 1)
        return self.utility(side, price, 1) >= self.outside_option(side) - slack

    @property
    def has_gainful_deal(self) -> bool:
        price = self.offer_giving(self.outside_option(self.responder(1)), 1)
        return self.covers_outside_option(self.proposer(1), price)

    def waiting_for(self, side: str, next_price: float | None) -> float:
        """What a rejection is worth to `side` if the next round brings that price or no deal."""
        outside = self.outside_option(side)
        later = outside if next_price is None else self.utility(side, next_price, 1)
        carrying_on = self.discount(side) * later - self.round_cost(side)
        return self.breakdown * outside + (1 - self.breakdown) * carrying_on

    def waiting_utility(
        self,
        side: str,
        round_number: int,
        offer_in: Callable[[int], float],
        walk_away: float | None = None,
    ) -> float:
        if self.is_last(round_number):
            return self.outside_option(side)
        return self.waiting_for(side, offer_in(round_number + 1) if self.has_gainful_deal else None)

    def equilibrium_offers(self) -> tuple[float, ...]:
        """Each round's price: two that alternate if there is no deadline; none if no deal pays."""
        if not self.has_gainful_deal:
            return ()
        if self.deadline:
            return self.backward_induction()
        search = StationarySearch(self)
        while not search.done:
            search.halve()
        return search.prices()

    def equilibrium_claims(
        self, side: str, round_number: int, ranks: NDArray[np.float64]
    ) -> NDArray[np.float64] | None:
        if self.has_secrets or not self.has_gainful_deal:
            return None
        return super().equilibrium_claims(side, round_number, ranks)


class StationarySearch:
    """Bisection for the opening price that two rounds of backward induction give back."""

    def __init__(self, terms: GeneralTerms) -> None:
        self._terms = terms
        self._continuous = terms.model_copy(update={"tick": None})
        self._halvings = 0
        whole_range = tuple(map(terms.extreme, SIDES))
        self._brackets: dict[int, Sequence[float]] = {-1: whole_range, 1: whole_range}
        """Around the lowest stationary price, and the highest."""

    @property
    def done(self) -> bool:
        return self._halvings >= HALVINGS

    def halve(self) -> None:
        self._halvings += 1
        for end, (low, high) in self._brackets.items():
            middle = (low + high) / 2
            rise = _two_rounds_before(self._continuous, middle)[0] - middle
            lies_higher = rise + end * _NOISE * self._terms.magnitude > 0
            self._brackets[end] = (middle, high) if lies_higher else (low, middle)

    def prices(self) -> tuple[float, float]:
        """The prices of odd and even rounds. On a grid, the first stationary pair from there."""
        middle = sum(sum(bracket) for bracket in self._brackets.values()) / 4
        tick = self._terms.tick
        price = round_nearest(middle, tick)
        while (prices := _two_rounds_before(self._terms, price))[0] != price and tick is not None:
            price = prices[0]
        return prices


def _two_rounds_before(terms: GeneralTerms, price: float) -> tuple[float, float]:
    """The prices of rounds 1 and 2, if round 3 brings `price`."""

    def before(round_number: int, next_price: float) -> float:
        side = terms.responder(round_number)
        owed = max(terms.outside_option(side), terms.waiting_for(side, next_price))
        return terms.offer_giving(owed, round_number)

    second = before(2, price)
    return before(1, second), second

"""What each side of `negotiation` knows, its wording, and the equilibrium with no deadline.

`alternating/solver.py` states the model. With no deadline the prices are the stationary ones of
Rubinstein (1982). Where a whole interval is stationary, as when delay costs nothing, its middle is
taken.
"""

from collections.abc import Sequence
from decimal import Context, Decimal, localcontext
from typing import Any

import numpy as np

from stridelab.core.multiples import as_typed, round_down, round_nearest, round_up
from stridelab.distributions import Distribution, Floats
from stridelab.games.bargaining.alternating.solver import CostlyTerms
from stridelab.games.bargaining.terms import SIDES, VALUATION, PriceTerms, gain_at, opposite
from stridelab.games.bargaining.view import ValuationView

HALVINGS = 56
_DIGITS = 60
_NOISE = Decimal("1e-50")
"""The error of two rounds of induction with so many digits, relative to the size of the prices."""


class NegotiationTerms(CostlyTerms[float], PriceTerms):
    buyer_value: float | Distribution
    seller_cost: float | Distribution
    """Each is the valuation if both sides know it, or else what the other side believes of it."""

    @property
    def has_secrets(self) -> bool:
        return any(isinstance(self.valuation(side), Distribution) for side in SIDES)

    def valuation(self, side: str) -> float | Distribution:
        return self.buyer_value if side == "buyer" else self.seller_cost

    def belief_about(self, side: str) -> Distribution:
        known = self.valuation(side)
        return known if isinstance(known, Distribution) else Distribution(values=(known,))

    def extreme(self, side: str) -> float:
        other = self.seller_cost if side == "buyer" else self.buyer_value
        if not isinstance(other, Distribution):
            return other
        return other.least if side == "buyer" else other.most

    def limit_claims(self, side: str, ranks: Floats) -> Floats:
        other = opposite(side)
        belief = self.belief_about(other)
        if belief.curve:  # Valuations in play lie within the range of prices.
            ranks = np.interp(ranks, [0, 1], belief.at_most([belief.least, belief.most]))
        gains = gain_at(side, belief.quantile(ranks), self.extreme(other))
        return gains / self.surplus - self.outside_option(other) / self.surplus

    # The rest needs both valuations to be known.

    def offer_giving(self, utility: float, round_number: int) -> float:
        responder = self.responder(round_number)
        if self.tick is not None:
            utility -= self.slack(responder, round_number)
        if responder == "buyer":
            return round_down(self.extreme("seller") - utility, self.tick)
        return round_up(self.extreme("buyer") + utility, self.tick)

    @property
    def has_gainful_deal(self) -> bool:
        price = self.offer_giving(self.outside_option(self.responder(1)), 1)
        return self.surplus > 0 and self.covers_outside_option(self.proposer(1), price)

    def solve(self) -> tuple[float, ...]:
        """With no deadline, two prices alternate. There are none with a secret or with no deal."""
        if self.has_secrets or not self.has_gainful_deal:
            return ()
        if self.deadline:
            return super().solve()
        search = StationarySearch(self)
        while not search.done:
            search.halve()
        return search.prices()


class StationarySearch:
    """Bisection for the opening price that two rounds of backward induction give back.

    It works in decimals, since patient sides move a price by less than the last digit of a float.
    """

    def __init__(self, terms: NegotiationTerms) -> None:
        self._terms = terms
        decimals = {name: as_typed(value) for name, value in terms if isinstance(value, float)}
        self._continuous: Any = terms.model_copy(update=decimals | {"tick": None})
        self._halvings = 0
        whole_range = tuple(map(self._continuous.extreme, SIDES))
        self._brackets: dict[int, Sequence[Any]] = {-1: whole_range, 1: whole_range}
        """Around the lowest stationary price, and the highest."""

    @property
    def done(self) -> bool:
        return self._halvings >= HALVINGS

    def halve(self) -> None:
        self._halvings += 1
        with localcontext(Context(prec=_DIGITS)):
            noise = _NOISE * self._continuous.magnitude
            for end, (low, high) in self._brackets.items():
                middle = (low + high) / 2
                rise = _two_rounds_before(self._continuous, middle)[0] - middle
                self._brackets[end] = (middle, high) if rise + end * noise > 0 else (low, middle)

    def prices(self) -> tuple[float, float]:
        """The prices of odd and even rounds. On a grid, the first stationary pair from there."""
        middle = float(sum(sum(bracket) for bracket in self._brackets.values()) / 4)
        tick = self._terms.tick
        price = round_nearest(middle, tick)
        while (prices := _two_rounds_before(self._terms, price))[0] != price and tick is not None:
            price = prices[0]
        return prices


def _two_rounds_before(terms: NegotiationTerms, price: float) -> tuple[float, float]:
    """The prices of rounds 1 and 2, if round 3 brings `price`."""
    second = terms.offer_before(2, price)
    return terms.offer_before(1, second), second


class NegotiationView(ValuationView):
    general_rules = (
        "A buyer and a seller take turns to offer a price, one offer a round, and the other side "
        "accepts or rejects it. A deal gives the buyer its value minus the price, and the seller "
        "the price minus its cost. Either side may quit at its turn. If the talks end with no "
        "deal, each side gets its outside option. Each round of delay multiplies what a side gets "
        "by its discount factor, and may have a fixed cost. A value or cost may be private; both "
        "know the other numbers and want the most for themselves."
    )

    terms: NegotiationTerms

    def describe_instance(self) -> str:
        terms = self.terms
        sentences = [
            f"You are the {self.seat}. {self.describe_deadline()}, and the "
            f"{terms.first_proposer} offers first."
        ]
        for side in SIDES:
            known, subject = terms.valuation(side), f"The {side}'s {VALUATION[side]} is"
            if isinstance(known, Distribution):
                own = f" Only you know that it is {self.valuation:.10g}." * (side == self.seat)
                belief = f"for all the other side knows, it is {known.describe()}"
                sentences.append(f"{subject} private: {belief}.{own}")
            else:
                sentences.append(f"{subject} {known:.10g}.")
            sentences.append(
                f"Its outside option is worth {terms.outside_option(side):.10g} and its discount "
                f"factor is {terms.discount(side):.10g}.{self.describe_round_cost(side)}"
            )
        return " ".join(sentences) + self.describe_breakdown() + self.describe_limits()

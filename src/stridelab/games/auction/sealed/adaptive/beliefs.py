"""The best response to what a series of sealed auctions has shown, with its reasons."""

from typing import Any

from pydantic import JsonValue

from stridelab.core.beliefs import Beliefs, Prior, Recommendation
from stridelab.core.toolkit import Toolkit
from stridelab.games.auction.ascending.bidding import WITHDRAW
from stridelab.games.auction.sealed.adaptive.posterior import Posterior
from stridelab.games.auction.sealed.adaptive.toolkit import adaptive_toolkit
from stridelab.games.auction.sealed.view import SealedView


class SealedBeliefs(Beliefs[SealedView]):
    """Rivals whose bids the game describes are taken as described, with nothing left to learn."""

    learns = True

    def __init__(self, view: SealedView, prior: Prior) -> None:
        super().__init__(view, prior)
        self._posterior = Posterior(view.terms)
        kept: Any = prior.learned or []
        self._posterior.facts.update({(fact, edge): count for fact, edge, count in kept})
        self._bid: float | None = None

    @classmethod
    def toolkit(cls, view: SealedView) -> Toolkit:
        return adaptive_toolkit(type(view))

    def best_response(self) -> Recommendation:
        terms, value = self.view.terms, self.view.value
        is_described = terms.rival_bids is not None
        rivals = terms.competition if is_described else self._posterior.competition()
        self._bid, bid = rivals.best_response(value), rivals.best_bid(value)
        chance, gain = rivals.chance_of_winning(bid), rivals.expected_gain(value, bid)
        return Recommendation(
            action=WITHDRAW if self._bid is None else bid,
            reasons=(
                "The rivals bid as the game describes." if is_described else self._describe(),
                f"The best bid, {bid:.10g}, wins with a chance of {chance:.0%} and expects "
                f"{gain:z.4g}{' after the fee' if terms.entry_fee else ''}.",
                "Withdrawing is worth 0.",
            ),
            figures={"best_bid": bid, "chance_of_winning": chance, "expected_gain": gain},
        )

    def to_keep(self, payoff: float | None) -> JsonValue:
        view = self.view
        if view.terms.rival_bids is not None:
            return None
        self._posterior.observe(self._bid, won=view.winner == view.seat, price=view.price)
        return [[*key, count] for key, count in sorted(self._posterior.facts.items())]

    def _describe(self) -> str:
        posterior = self._posterior
        ends = self.view.terms.sign * posterior.best_rival_bid().quantile([0.1, 0.9])
        count = posterior.facts.total()
        return (
            f"After {count} earlier auction{'s' * (count != 1)}, I expect the best rival bid from "
            f"{ends.min():z.4g} to {ends.max():z.4g} (80%), and give rivals in equilibrium a "
            f"chance of {posterior.weights()[0]:.0%}."
        )

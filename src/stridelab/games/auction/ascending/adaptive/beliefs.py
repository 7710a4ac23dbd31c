"""The minimum bid or withdrawal, whichever does better against the rivals as learned, and why."""

import numpy as np
from pydantic import JsonValue

from stridelab.core.beliefs import Beliefs, Prior, Recommendation
from stridelab.core.toolkit import Toolkit
from stridelab.games.auction.ascending.adaptive.forecast import Forecast
from stridelab.games.auction.ascending.adaptive.posterior import describe_tactic
from stridelab.games.auction.ascending.adaptive.toolkit import ADAPTIVE_TOOLKIT
from stridelab.games.auction.ascending.bidding import WITHDRAW
from stridelab.games.auction.ascending.view import AuctionView

RIVALS_DESCRIBED = 5


class AuctionBeliefs(Beliefs[AuctionView]):
    learns = True

    def __init__(self, view: AuctionView, prior: Prior) -> None:
        super().__init__(view, prior)
        self._forecast = Forecast(view, prior.learned)

    @classmethod
    def toolkit(cls, view: AuctionView) -> Toolkit:
        return ADAPTIVE_TOOLKIT

    def update(self, view: AuctionView) -> None:
        super().update(view)
        self._forecast.update(view)

    def best_response(self) -> Recommendation:
        view, forecast = self.view, self._forecast
        assert view.bidding is not None
        bid = view.bidding.minimum_bid
        if bid > view.budget:
            reason = f"The minimum bid, {bid}, is more than the {view.budget} that I have left."
            return Recommendation(action=WITHDRAW, reasons=(reason,))
        bidding, withdrawing = forecast.planned().gains(view, forecast.beliefs)
        chance = forecast.chance_of_winning()
        unit = "in profit" if view.briefing.desire == "maximize_profit" else "items"
        described = [
            f"I believe that {name} {describe_tactic(rival.tactics)}, and has about "
            f"{np.median(rival.money):.0f} left."
            for name, rival in zip(view.rivals[:RIVALS_DESCRIBED], forecast.beliefs, strict=False)
        ]
        return Recommendation(
            action=bid if bidding >= withdrawing else WITHDRAW,
            reasons=(
                *described,
                f"The chance that no rival goes above {bid} is {chance:.0%}.",
                f"From now on, bidding expects {bidding:z.6g} {unit}, and withdrawing "
                f"{withdrawing:z.6g}.",
            ),
            figures={
                "chance_of_winning": chance,
                "gain_if_bid": bidding,
                "gain_if_withdraw": withdrawing,
            },
        )

    def to_keep(self, payoff: float | None) -> JsonValue:
        return {name: rival.to_keep() for name, rival in self._forecast.rivals.items()}

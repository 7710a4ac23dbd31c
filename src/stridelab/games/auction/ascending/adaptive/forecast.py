"""One bidder's beliefs about all its rivals, with the plan that follows from them."""

from typing import Any

from stridelab.games.auction.ascending.adaptive.planning import Plan, present_ladder
from stridelab.games.auction.ascending.adaptive.posterior import RivalBelief, RivalPosterior
from stridelab.games.auction.ascending.view import AuctionView

MONEY_QUANTILES = 32


class Forecast:
    def __init__(self, view: AuctionView, kept: Any = None) -> None:
        """`kept` holds, by name, what `RivalPosterior.to_keep` gave after an earlier auction."""
        self.rivals = {
            name: RivalPosterior(name, view, (kept or {}).get(name)) for name in view.rivals
        }
        self.view = view
        self.beliefs: list[RivalBelief] = []
        self.plan: Plan | None = None

    def update(self, view: AuctionView) -> None:
        """Take in the bids that `view` shows. A plan made before the last sale is dropped."""
        self.view = view
        for rival in self.rivals.values():
            rival.update(view)
        self.beliefs = [rival.belief(view, MONEY_QUANTILES) for rival in self.rivals.values()]
        if self.plan is not None and self.plan.item != len(view.sales):
            self.plan = None

    def planned(self) -> Plan:
        if self.plan is None:
            self.plan = Plan(self.view, self.beliefs)
        return self.plan

    def chance_of_winning(self) -> float:
        """That no rival is willing and able to go above the minimum bid."""
        ladder = present_ladder(self.view, self.beliefs)
        able = max(
            ((o.money >= ladder.prices[0] + ladder.step).mean() for o in self.beliefs), default=0
        )
        return float(1 - ladder.stays[1] * able)

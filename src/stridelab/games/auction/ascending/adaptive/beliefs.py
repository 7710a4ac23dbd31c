"""The minimum bid or withdrawal, whichever does better against the rivals as learned, and why.

The same steps are offered as operations, so that a model can add what it knows of a rival.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from pydantic import JsonValue

from stridelab.core.beliefs import Beliefs, Prior, Recommendation
from stridelab.core.chance import Chance
from stridelab.core.toolkit import Operation, OperationError, Toolkit
from stridelab.games.auction.ascending.adaptive.planning import Plan, present_ladder
from stridelab.games.auction.ascending.adaptive.posterior import (
    RivalBelief,
    RivalPosterior,
    describe_tactic,
)
from stridelab.games.auction.ascending.bidding import WITHDRAW
from stridelab.games.auction.ascending.entries import Money
from stridelab.games.auction.ascending.toolkit import TOOLKIT, BidMemory
from stridelab.games.auction.ascending.view import AuctionView

RIVALS_DESCRIBED = 5


class AuctionBeliefs(Beliefs[AuctionView]):
    learns = True

    def __init__(self, view: AuctionView, prior: Prior) -> None:
        super().__init__(view, prior)
        kept: Any = prior.learned or {}
        self.posteriors = {name: RivalPosterior(name, view, kept.get(name)) for name in view.rivals}
        self.rivals: list[RivalBelief] = []
        self.plan: Plan | None = None

    @classmethod
    def toolkit(cls, view: AuctionView) -> Toolkit:
        return ADAPTIVE_TOOLKIT

    def update(self, view: AuctionView) -> None:
        """Take in the bids that `view` shows. A plan made before the last sale is dropped."""
        super().update(view)
        for posterior in self.posteriors.values():
            posterior.update(view)
        self.rivals = [posterior.belief(view) for posterior in self.posteriors.values()]
        if self.plan is not None and self.plan.item != len(view.sales):
            self.plan = None

    def planned(self) -> Plan:
        if self.plan is None:
            self.plan = Plan(self.view, self.rivals)
        return self.plan

    def chance_of_winning(self) -> float:
        """That no rival is willing and able to go above the minimum bid."""
        ladder = present_ladder(self.view, self.rivals)
        able = max(
            ((o.money >= ladder.prices[0] + ladder.step).mean() for o in self.rivals), default=0
        )
        return float(1 - ladder.stays[1] * able)

    def best_response(self) -> Recommendation:
        view = self.view
        assert view.bidding is not None
        bid = view.bidding.minimum_bid
        if bid > view.budget:
            reason = f"The minimum bid, {bid}, is more than the {view.budget} that I have left."
            return Recommendation(action=WITHDRAW, reasons=(reason,))
        bidding, withdrawing = self.planned().gains(view, self.rivals)
        chance = self.chance_of_winning()
        unit = "in profit" if view.seeks_profit else "items"
        described = [
            f"I believe that {name} {describe_tactic(rival.tactics)}, and has about "
            f"{np.median(rival.money):.0f} left."
            for name, rival in zip(view.rivals[:RIVALS_DESCRIBED], self.rivals, strict=False)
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
        return {name: rival.to_keep() for name, rival in self.posteriors.items()}


class RivalBeliefs(BidMemory):
    updated_at: int | None = None

    @cached_property
    def beliefs(self) -> AuctionBeliefs:
        return AuctionBeliefs(self.view, Prior(Chance(0)))

    def current(self) -> AuctionBeliefs:
        if self.updated_at != self.view.step:
            raise OperationError("the beliefs lack the latest bids; call update_beliefs first")
        return self.beliefs

    def gains(self) -> tuple[float, float]:
        beliefs = self.current()
        if beliefs.plan is None:
            raise OperationError("the later items are not planned; call plan_later_items first")
        return beliefs.plan.gains(self.view, beliefs.rivals)

    def variables(self) -> dict[str, JsonValue]:
        return {"rivals": list(self.view.rivals), **super().variables()}

    def ranges(self) -> Mapping[str, Sequence[str]]:
        return {"rival": self.view.rivals}


class UpdateBeliefs(Operation[RivalBeliefs]):
    """Work out each rival's way of bidding and its budget from the bids so far."""

    def run(self, memory: RivalBeliefs) -> None:
        memory.beliefs.update(memory.view)
        memory.updated_at = memory.view.step


class BelieveBudget(Operation[RivalBeliefs]):
    """Take it as certain that this rival started with that budget. Then update the beliefs."""

    rival: str
    budget: Money

    def run(self, memory: RivalBeliefs) -> None:
        memory.beliefs.posteriors[self.rival].know_budget(self.budget)
        memory.beliefs.plan = memory.updated_at = None


class LikelyTactic(Operation[RivalBeliefs]):
    """How this rival most likely bids, in words."""

    rival: str

    def run(self, memory: RivalBeliefs) -> str:
        belief = memory.current().rivals[memory.view.rivals.index(self.rival)]
        return describe_tactic(belief.tactics)


class ChanceOfWinning(Operation[RivalBeliefs]):
    """The chance that no rival goes above the minimum bid."""

    def run(self, memory: RivalBeliefs) -> float:
        return memory.current().chance_of_winning()


class PlanLaterItems(Operation[RivalBeliefs]):
    """Store what the later items are worth, for any money left to you and to the rivals."""

    def run(self, memory: RivalBeliefs) -> None:
        memory.current().planned()


class GainIfBid(Operation[RivalBeliefs]):
    """Your gain from now on if you make the minimum bid on this item."""

    def run(self, memory: RivalBeliefs) -> float:
        memory.affordable_bid()
        return memory.gains()[0]


class GainIfWithdraw(Operation[RivalBeliefs]):
    """Your gain from now on if you withdraw from this item and keep your money."""

    def run(self, memory: RivalBeliefs) -> float:
        return memory.gains()[1]


ALGORITHM = """
# Learn the rivals from their bids, see what money is worth later, and then compare.
def plan():
    if minimum_bid > budget:
        return "withdraw"
    update_beliefs()
    plan_later_items()
    if gain_if_bid() >= gain_if_withdraw():
        return minimum_bid
    return "withdraw"
answer(plan())
"""

ADAPTIVE_TOOLKIT = Toolkit(
    view_type=AuctionView,
    memory=RivalBeliefs,
    operations=(
        UpdateBeliefs,
        BelieveBudget,
        LikelyTactic,
        ChanceOfWinning,
        PlanLaterItems,
        GainIfBid,
        GainIfWithdraw,
    ),
    algorithm=ALGORITHM,
    examples=TOOLKIT.examples,
)

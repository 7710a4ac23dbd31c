"""The steps of `adaptive` as operations, so that a model can add what it knows of a rival."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from pydantic import JsonValue

from stridelab.core.toolkit import Operation, OperationError, Toolkit, WorkingMemory
from stridelab.games.auction.ascending.adaptive.forecast import Forecast
from stridelab.games.auction.ascending.adaptive.posterior import describe_tactic
from stridelab.games.auction.ascending.entries import Money
from stridelab.games.auction.ascending.toolkit import TOOLKIT
from stridelab.games.auction.ascending.view import AuctionView


class RivalBeliefs(WorkingMemory[AuctionView]):
    @cached_property
    def forecast(self) -> Forecast:
        return Forecast(self.view)

    updated_at: int | None = None

    def current(self) -> Forecast:
        if self.updated_at != self.view.step:
            raise OperationError("the beliefs lack the latest bids; call update_beliefs first")
        return self.forecast

    def gains(self) -> tuple[float, float]:
        forecast = self.current()
        if forecast.plan is None:
            raise OperationError("the later items are not planned; call plan_later_items first")
        return forecast.plan.gains(self.view, forecast.beliefs)

    def variables(self) -> dict[str, JsonValue]:
        view = self.view
        assert view.bidding is not None, "operations run only when a bid is due"
        minimum_bid = view.bidding.minimum_bid
        return {"rivals": list(view.rivals), "minimum_bid": minimum_bid, "budget": view.budget}

    def situation(self) -> str:
        return self.view.describe_bidding()

    def ranges(self) -> Mapping[str, Sequence[str]]:
        return {"rival": self.view.rivals}


class UpdateBeliefs(Operation[RivalBeliefs]):
    """Work out each rival's way of bidding and its budget from the bids so far."""

    def run(self, memory: RivalBeliefs) -> None:
        memory.forecast.update(memory.view)
        memory.updated_at = memory.view.step


class BelieveBudget(Operation[RivalBeliefs]):
    """Take it as certain that this rival started with that budget. Then update the beliefs."""

    rival: str
    budget: Money

    def run(self, memory: RivalBeliefs) -> None:
        memory.forecast.rivals[self.rival].know_budget(self.budget)
        memory.forecast.plan = memory.updated_at = None


class LikelyTactic(Operation[RivalBeliefs]):
    """How this rival most likely bids, in words."""

    rival: str

    def run(self, memory: RivalBeliefs) -> str:
        belief = memory.current().beliefs[memory.view.rivals.index(self.rival)]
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
        bidding = memory.view.bidding
        if bidding is not None and bidding.minimum_bid > memory.view.budget:
            raise OperationError("the minimum bid is more than your budget, so withdraw")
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

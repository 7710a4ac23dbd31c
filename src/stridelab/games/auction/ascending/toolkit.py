"""Planning a budget over the items to come, as operations, one item at a time."""

from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any, TypeAlias

from pydantic import Field, JsonValue

from stridelab.core.toolkit import Example, Operation, OperationError, Toolkit, WorkingMemory
from stridelab.games.auction.ascending.continuation_values import (
    ContinuationValues,
    continuation_values,
)
from stridelab.games.auction.ascending.view import AuctionView

Value: TypeAlias = Annotated[float, Field(ge=-1e15, le=1e15)]


class BidMemory(WorkingMemory[AuctionView]):
    """The bid that is due, which the operations weigh against withdrawal."""

    @property
    def minimum_bid(self) -> int:
        assert self.view.bidding is not None, "operations run only when a bid is due"
        return self.view.bidding.minimum_bid

    def affordable_bid(self) -> int:
        if self.minimum_bid > self.view.budget:
            raise OperationError("the minimum bid is more than your budget, so withdraw")
        return self.minimum_bid

    def variables(self) -> dict[str, JsonValue]:
        return {"minimum_bid": self.minimum_bid, "budget": self.view.budget}

    def situation(self) -> str:
        return self.view.describe_bidding()


class BudgetPlan(BidMemory):
    @cached_property
    def continuation(self) -> ContinuationValues[Any]:
        return continuation_values(self.view)

    @property
    def this_item(self) -> int:
        return len(self.view.sales) + 1

    def variables(self) -> dict[str, JsonValue]:
        items = {"last_item": len(self.view.briefing.lots), "this_item": self.this_item}
        return items | super().variables()

    def ranges(self) -> Mapping[str, range]:
        return {"item": range(1, len(self.view.briefing.lots) + 1)}

    def describe(self) -> str:
        planned = self.continuation.items_planned
        return f"plans for the last {planned} items" if planned else ""

    def call_limit(self) -> int:
        return 1000 + 10 * len(self.view.briefing.lots)


class ExpectedValue(Operation[BudgetPlan]):
    """What an item is worth to you: your estimate, corrected by the true values revealed so far."""

    item: int

    def run(self, memory: BudgetPlan) -> float:
        return memory.view.gain(self.item - 1, price=0)


class PlanItem(Operation[BudgetPlan]):
    """Store the best gain from a later item onward, for every budget. It needs the next item's."""

    item: int
    value: Value

    def run(self, memory: BudgetPlan) -> None:
        if self.item <= memory.this_item:
            raise OperationError(f"plan only the items after item {memory.this_item}")
        memory.continuation.plan(memory.view, self.item, self.value)


class GainIfBid(Operation[BudgetPlan]):
    """Your gain from now on if you make the minimum bid on this item, which has that value."""

    value: Value

    def run(self, memory: BudgetPlan) -> float:
        return memory.continuation.gain(memory.view, self.value, memory.affordable_bid())


class GainIfWithdraw(Operation[BudgetPlan]):
    """Your gain from now on if you withdraw from this item and keep your money."""

    value: Value

    def run(self, memory: BudgetPlan) -> float:
        return memory.continuation.gain(memory.view, self.value, None)


ALGORITHM = """
# Money spent now cannot buy later items, so plan those first, from the last one back.
def plan():
    if minimum_bid > budget:
        return "withdraw"
    for i in range(last_item, this_item, -1):
        plan_item(item=i, value=expected_value(item=i))
    worth = expected_value(item=this_item)
    if gain_if_bid(value=worth) >= gain_if_withdraw(value=worth):
        return minimum_bid
    return "withdraw"
answer(plan())
"""

WORKED_CODE = """
# A knapsack at starting prices tells what the money kept for later items is worth.
lots = facts["briefing"]["lots"][len(facts["sales"]):]
bidding, budget = facts["bidding"], facts["budget"]
bundles = {0: 0}
for lot in lots[1:]:
    for cost, gain in list(bundles.items()):
        cost += lot["starting_price"]
        gain += lot["estimate"] - lot["starting_price"]
        if cost <= budget and gain > bundles.get(cost, 0):
            bundles[cost] = gain
def later(money):
    return max([gain for cost, gain in bundles.items() if cost <= money])
bid = bidding["starting_price"]
if bidding["best_bid"] is not None:
    bid = bidding["best_bid"] + bidding["minimum_raise"]
# Bid if this item and what is then left gain more than the whole budget does later.
if bid <= budget and lots[0]["estimate"] - bid + later(budget - bid) >= later(budget):
    print(bid)
else:
    print("withdraw")
"""


def _example(budget: int, *items: tuple[str, int, int]) -> dict[str, object]:
    return {
        "items": [
            {"name": name, "price": price, "true_value": value} for name, price, value in items
        ],
        "bidders": [{"name": "Ada", "budget": budget}, {"name": "Bo", "budget": budget}],
    }


TOOLKIT = Toolkit(
    view_type=AuctionView,
    memory=BudgetPlan,
    operations=(ExpectedValue, PlanItem, GainIfBid, GainIfWithdraw),
    algorithm=ALGORITHM,
    examples=(
        Example(_example(950, ("Flute", 320, 700), ("Stool", 480, 810))),
        Example(
            _example(7400, ("Map", 900, 1500), ("Harp", 2600, 3100), ("Safe", 6100, 9800)),
            ("withdraw", 900, 2600, 2750),
        ),
    ),
    worked_code=WORKED_CODE,
)

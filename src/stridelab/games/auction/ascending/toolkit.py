"""Planning a budget over the items to come, as operations, one item at a time."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from statistics import fmean
from typing import Annotated, Any, Generic, TypeAlias, TypeVar

from pydantic import Field, JsonValue

from stridelab.core.spaces import Action
from stridelab.core.toolkit import Example, Operation, OperationError, Toolkit, WorkingMemory
from stridelab.games.auction.ascending.bidding import WITHDRAW, openings, spent_by
from stridelab.games.auction.ascending.hindsight import MAX_BUNDLES, Knapsack
from stridelab.games.auction.ascending.induction import Market, Table
from stridelab.games.auction.ascending.view import AuctionView

RECENT_SALES = 3

TableT = TypeVar("TableT")
Value: TypeAlias = Annotated[float, Field(ge=-1e15, le=1e15)]


class ContinuationValues(ABC, Generic[TableT]):
    """For each item planned, the best gain from it onward with any budget. Items count from 1."""

    def __init__(self, view: AuctionView, after_last: TableT) -> None:
        self._last = len(view.briefing.lots)
        self._tables = {self._last + 1: after_last}
        self._inputs: dict[int, tuple[float, int]] = {}

    @property
    def items_planned(self) -> int:
        return len(self._tables) - 1

    def plan(self, view: AuctionView, item: int, value: float) -> None:
        """A step is redone only if its inputs changed, and then the earlier items need it too."""
        later, inputs = self._after(item), (value, self._forecast(view, item))
        if item not in self._tables or self._inputs[item] != inputs:
            table = self._step(view, item, value, later)
            self._tables = {k: kept for k, kept in self._tables.items() if k > item}
            self._tables[item], self._inputs[item] = table, inputs

    @abstractmethod
    def gain(self, view: AuctionView, value: float, bid: int | None) -> float:
        """The gain from now on with that bid on the present item, or with None to withdraw."""

    @abstractmethod
    def _step(self, view: AuctionView, item: int, value: float, later: TableT) -> TableT: ...

    def _forecast(self, view: AuctionView, item: int) -> int:
        """The item's price, for a plan that has to assume one."""
        return 0

    def _after(self, item: int) -> TableT:
        if item + 1 not in self._tables:
            raise OperationError(
                f"item {item + 1} is not planned yet; call plan_item from item {self._last} back"
            )
        return self._tables[item + 1]


class AgainstRules(ContinuationValues[Table]):
    """Every rival's rule and budget is disclosed, so prices follow from everyone's budgets."""

    def __init__(self, view: AuctionView, market: Market) -> None:
        super().__init__(view, market.last_table())
        self._market = market
        self._first = len(view.sales) + 1

    def gain(self, view: AuctionView, value: float, bid: int | None) -> float:
        assert view.bidding is not None
        item = len(view.sales) + 1
        later, budgets = self._after(item), view.known_budgets()
        return self._market.choices(item - self._first, value, later, budgets, view.bidding)(bid)

    def _step(self, view: AuctionView, item: int, value: float, later: Table) -> Table:
        return self._market.table(item - self._first, value, later)


class AtForecastPrices(ContinuationValues[Knapsack]):
    """A knapsack in which later items cost their starting price times a common markup."""

    def __init__(self, view: AuctionView) -> None:
        super().__init__(view, Knapsack())
        self._markups: dict[int, float] = {}

    def gain(self, view: AuctionView, value: float, bid: int | None) -> float:
        later = self._after(len(view.sales) + 1)
        if bid is None:
            return later.best(view.budget)
        return value - bid * view.seeks_profit + later.best(view.budget - bid)

    def _step(self, view: AuctionView, item: int, value: float, later: Knapsack) -> Knapsack:
        price = self._forecast(view, item)
        larger = later.with_item(price, value - price * view.seeks_profit, view.budget)
        if larger is None:
            raise OperationError(f"the knapsack has passed its limit of {MAX_BUNDLES:,} bundles")
        return larger

    def _forecast(self, view: AuctionView, item: int) -> int:
        if (sold := len(view.sales)) not in self._markups:
            self._markups[sold] = forecast_markup(view)
        return round(view.briefing.lots[item - 1].starting_price * self._markups[sold])


def forecast_markup(view: AuctionView) -> float:
    """Price over starting price: as in recent sales, but no more than the money left can pay.

    A rival whose budget is not disclosed is taken to have started with as much as this bidder.
    """
    briefing, known = view.briefing, view.known_budgets()
    money = sum(
        known.get(name, max(0, briefing.starting_budget - spent_by(name, view.sales)))
        for name in briefing.bidders
    )
    markup = money / sum(lot.starting_price for lot in view.lots_left)
    past = zip(view.sales, briefing.lots, strict=False)
    if seen := [sale.price / lot.starting_price for sale, lot in past if sale.winner]:
        markup = min(markup, fmean(seen[-RECENT_SALES:]))
    return max(1.0, markup)


class BudgetPlan(WorkingMemory[AuctionView]):
    """What the later items are worth, by which the bid that is due is weighed."""

    @cached_property
    def continuation(self) -> ContinuationValues[Any]:
        view, briefing = self.view, self.view.briefing
        caps = tuple(rival.max_bids for rival in briefing.disclosed if rival.max_bids is not None)
        if len(caps) == len(view.rivals):
            terms, budgets = (briefing.min_raise, briefing.price_cuts), view.known_budgets()
            items = tuple(openings(lot.starting_price, *terms) for lot in view.lots_left)
            market = Market(items, tuple(budgets), tuple(budgets.values()), caps, view.seeks_profit)
            if market.grids is not None:
                return AgainstRules(view, market)
        return AtForecastPrices(view)

    @property
    def minimum_bid(self) -> int:
        assert self.view.bidding is not None, "operations run only when a bid is due"
        return self.view.bidding.minimum_bid

    def variables(self) -> dict[str, JsonValue]:
        return {
            "last_item": len(self.view.briefing.lots),
            "this_item": len(self.view.sales) + 1,
            "minimum_bid": self.minimum_bid,
            "budget": self.view.budget,
        }

    def situation(self) -> str:
        return self.view.describe_bidding()

    def ranges(self) -> Mapping[str, range]:
        return {"item": range(1, len(self.view.briefing.lots) + 1)}

    def describe(self) -> str:
        planned = self.continuation.items_planned
        return f"plans for the last {planned} items" if planned else ""

    def call_limit(self) -> int:
        return 1000 + 10 * len(self.view.briefing.lots)

    def planned_move(self) -> Action:
        """What `ALGORITHM` answers. Playouts would spend most of their time in its sandbox."""
        view, plans, sold = self.view, self.continuation, len(self.view.sales)
        if (bid := self.minimum_bid) > view.budget:
            return WITHDRAW
        for item in range(len(view.briefing.lots), sold + 1, -1):
            plans.plan(view, item, view.gain(item - 1, price=0))
        worth = view.gain(sold, price=0)
        return bid if plans.gain(view, worth, bid) >= plans.gain(view, worth, None) else WITHDRAW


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
        if self.item <= (this_item := len(memory.view.sales) + 1):
            raise OperationError(f"plan only the items after item {this_item}")
        memory.continuation.plan(memory.view, self.item, self.value)


class GainIfBid(Operation[BudgetPlan]):
    """Your gain from now on if you make the minimum bid on this item, which has that value."""

    value: Value

    def run(self, memory: BudgetPlan) -> float:
        if memory.minimum_bid > memory.view.budget:
            raise OperationError("the minimum bid is more than your budget, so withdraw")
        return memory.continuation.gain(memory.view, self.value, memory.minimum_bid)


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

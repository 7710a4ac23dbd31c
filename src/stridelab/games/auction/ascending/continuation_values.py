"""What later items are worth to a bidder, worked out from its own view one item at a time."""

from abc import ABC, abstractmethod
from statistics import fmean
from typing import Any, Generic, TypeVar

from stridelab.core.toolkit import OperationError
from stridelab.games.auction.ascending.bidding import openings, spent_by
from stridelab.games.auction.ascending.hindsight import MAX_BUNDLES, Knapsack
from stridelab.games.auction.ascending.induction import Market, Table
from stridelab.games.auction.ascending.view import AuctionView

RECENT_SALES = 3

TableT = TypeVar("TableT")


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
        """From now on, with that bid on the present item, or with None to withdraw from it."""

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


def continuation_values(view: AuctionView) -> ContinuationValues[Any]:
    briefing = view.briefing
    caps = tuple(rival.max_bids for rival in briefing.disclosed if rival.max_bids is not None)
    if len(caps) == len(briefing.bidders) - 1:
        terms = briefing.min_raise, briefing.price_cuts
        items = tuple(openings(lot.starting_price, *terms) for lot in view.lots_left)
        budgets = view.known_budgets()
        market = Market(items, tuple(budgets), tuple(budgets.values()), caps, view.seeks_profit)
        if market.grids is not None:
            return AgainstRules(view, market)
    return AtForecastPrices(view)

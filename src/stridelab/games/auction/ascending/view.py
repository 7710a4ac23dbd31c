"""What a bidder knows, and its wording."""

from functools import cached_property

from stridelab.core.spaces import Action
from stridelab.core.view import View
from stridelab.games.auction.ascending.bidding import WITHDRAW, Bidding, Sale, profit_of, spent_by
from stridelab.games.auction.ascending.entries import Desire
from stridelab.values import Frozen

_AIMS = {
    "maximize_profit": "Your aim is the highest total profit.",
    "maximize_items": "Your aim is to win as many items as you can, whatever the profit.",
}


class Lot(Frozen):
    """An item as one bidder sees it."""

    name: str
    starting_price: int
    estimate: int
    description: str = ""

    def describe(self) -> str:
        return f"{self.name}: starts at {self.starting_price}, your estimate {self.estimate}"


class Disclosure(Frozen):
    """What everyone has been told of a bidder."""

    name: str
    budget: int
    """At the start of the auction."""
    max_bids: int | None
    """For a rule bidder, the most bids that it makes on one item."""

    def describe(self) -> str:
        budget = f"{self.name} started with a budget of {self.budget}."
        if self.max_bids is None:
            return budget
        return (
            f"{budget} It always bids the minimum, until it cannot pay or has made "
            f"{self.max_bids} bids on the item."
        )


class Briefing(Frozen):
    """What a bidder is told before the first item."""

    bidders: tuple[str, ...]
    desire: Desire
    starting_budget: int
    lots: tuple[Lot, ...]
    """In the order of sale."""
    min_raise: float
    price_cuts: int
    disclosed: tuple[Disclosure, ...]


class AuctionView(View):
    general_rules = (
        "Items are auctioned one at a time, and each bidder has one budget for them all. In each "
        "round, every bidder but the leader bids at least the minimum or withdraws from the item, "
        "all at once. The highest bid leads, with ties drawn at random. When nobody raises, the "
        "leader pays its bid and gains the item's true value minus that price, which can be a "
        "loss. Your estimates of the true values may be off. Unspent money is not profit."
    )

    briefing: Briefing
    budget: int
    """What this bidder has left."""
    sales: tuple[Sale, ...]
    bidding: Bidding | None
    """On the lot that follows the `sales`. None when the auction is over."""

    @property
    def lots_left(self) -> tuple[Lot, ...]:
        """The lot on offer, and those after it."""
        return self.briefing.lots[len(self.sales) :]

    @property
    def rivals(self) -> tuple[str, ...]:
        return tuple(name for name in self.briefing.bidders if name != self.seat)

    @property
    def seeks_profit(self) -> bool:
        return self.briefing.desire == "maximize_profit"

    def known_budgets(self) -> dict[str, int]:
        """What this bidder has left, and then each rival whose budget is disclosed."""
        rivals = self.briefing.disclosed
        left = {rival.name: rival.budget - spent_by(rival.name, self.sales) for rival in rivals}
        return {self.seat: self.budget, **left}

    @cached_property
    def _correction(self) -> float:
        sold = [
            pair for pair in zip(self.sales, self.briefing.lots, strict=False) if pair[0].winner
        ]
        estimated = sum(lot.estimate for _, lot in sold)
        return sum(sale.true_value or 0 for sale, _ in sold) / estimated if estimated else 1.0

    def worth(self, item: int) -> float:
        """The estimate of an item, counted from 0, corrected by the true values revealed so far."""
        return self.briefing.lots[item].estimate * self._correction

    def gain(self, item: int, price: float) -> float:
        """What winning an item at `price` adds to this bidder's aim."""
        return self.worth(item) - price if self.seeks_profit else 1.0

    def describe_instance(self) -> str:
        briefing = self.briefing
        rivals = ", ".join(self.rivals) or "nobody"
        terms = f"A raise is at least {briefing.min_raise * 100:.10g}% of the starting price."
        if briefing.price_cuts:
            terms += (
                " If nobody bids, the starting price is halved and everyone may bid again, up to "
                f"{briefing.price_cuts} times."
            )
        return "\n".join(
            [
                f"You are {self.seat}, bidding against {rivals}. {_AIMS[briefing.desire]} You "
                f"started with a budget of {briefing.starting_budget}. {terms}",
                *(rival.describe() for rival in briefing.disclosed),
                "The items, in order of sale:",
                *(f"- {lot.describe()}" for lot in briefing.lots),
            ]
        )

    def describe_situation(self) -> str:
        profit = profit_of(self.seat, self.sales)
        lines = [
            *(sale.describe() for sale in self.sales),
            f"You have {self.budget} left, and your profit is {profit}.",
            self.describe_bidding(),
        ]
        return "\n".join(lines)

    def describe_bidding(self) -> str:
        """The lot on offer and the bids on it so far."""
        if self.bidding is None:
            return "The auction is over."
        rounds = enumerate(self.bidding.rounds, start=1)
        lines = [f"Round {number}: {past.describe()}" for number, past in rounds]
        return "\n".join([f"On offer is {self.lots_left[0].describe()}.", *lines])

    def question(self) -> str:
        if self.bidding is None:
            return "The auction is over."
        lots, sold = self.briefing.lots, len(self.sales)
        return (
            f"Item {sold + 1} of {len(lots)}, {lots[sold].name}: do you bid at least "
            f"{self.bidding.minimum_bid}, or withdraw?"
        )

    def greedy_action(self) -> Action:
        """The minimum bid while this item by itself seems worth it."""
        if self.bidding is None or self.bidding.minimum_bid > self.budget:
            return WITHDRAW
        wanted = self.bidding.minimum_bid < self.lots_left[0].estimate
        return self.bidding.minimum_bid if wanted or not self.seeks_profit else WITHDRAW

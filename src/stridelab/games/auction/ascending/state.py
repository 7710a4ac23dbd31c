"""The state of an auction, and how a round moves it on."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from stridelab.games.auction.ascending.best_response import BestResponse
from stridelab.games.auction.ascending.bidding import Bidding, Opening, Sale, offered
from stridelab.games.auction.ascending.view import Briefing


@dataclass(frozen=True)
class Setup:
    """All that is fixed when the auction starts. Items are in the order of sale."""

    names: Sequence[str]
    openings: Sequence[tuple[Opening, ...]]
    true_values: Sequence[int]
    briefings: Mapping[str, Briefing]
    best_responses: Mapping[str, BestResponse]
    """For the bidders that have one."""


@dataclass(frozen=True)
class AuctionState:
    setup: Setup
    budgets: Mapping[str, int]
    bidding: Bidding | None
    sales: tuple[Sale, ...] = ()
    step: int = 0

    def movers(self) -> tuple[str, ...]:
        """Those who cannot pay are asked too, as passing them over would give their budget away."""
        return () if self.bidding is None else tuple(filter(self.bidding.may_bid, self.budgets))

    def after(
        self, actions: Mapping[str, object], break_tie: Callable[[Sequence[str]], str]
    ) -> "AuctionState":
        assert self.bidding is not None
        bidding = self.bidding.after(actions, break_tie)
        if not any(map(bidding.may_bid, self.budgets)):
            further_cuts = self.setup.openings[len(self.sales)][bidding.cuts + 1 :]
            if bidding.leader is not None or not further_cuts:
                return self._closed(bidding)
            bidding = offered(further_cuts[0], bidding)
        return AuctionState(self.setup, self.budgets, bidding, self.sales, self.step + 1)

    def _closed(self, bidding: Bidding) -> "AuctionState":
        setup, item, winner = self.setup, len(self.sales), bidding.leader
        value = None if winner is None else setup.true_values[item]
        sale = Sale(item=setup.names[item], bidding=bidding, true_value=value)
        budgets = dict(self.budgets)
        if winner is not None:
            budgets[winner] -= sale.price
        is_last = item + 1 == len(setup.names)
        following = None if is_last else offered(setup.openings[item + 1][0])
        return AuctionState(setup, budgets, following, (*self.sales, sale), self.step + 1)

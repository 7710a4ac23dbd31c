"""The full-information benchmark: the best response of a bidder who knows values and budgets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from stridelab.core.decision import TOLERANCE, Score
from stridelab.core.spaces import Action
from stridelab.games.auction.ascending.bidding import WITHDRAW, Bidding
from stridelab.games.auction.ascending.induction import Market, Table


@dataclass(frozen=True)
class BestResponse:
    """The highest expected profit from minimum bids and withdrawal, against rule bidders."""

    names: tuple[str, ...]
    """In the market's order, so the responding bidder is first."""
    market: Market
    true_values: tuple[int, ...]

    @cached_property
    def _tables(self) -> dict[int, Table]:
        items = len(self.true_values)
        tables = {items: self.market.last_table()}
        for item in range(items - 1, 0, -1):
            tables[item] = self.market.table(item, self.true_values[item], tables[item + 1])
        return tables

    @cached_property
    def profit(self) -> float:
        market = self.market
        item_bidding = market.item_bidding(0, self.true_values[0], self._tables[1], market.budgets)
        return item_bidding.value(market.opening).item()

    def score(
        self, item: int, bidding: Bidding, budgets: Mapping[str, int], action: Action | None
    ) -> Score:
        """A tie names the minimum bid as best. A jump bid that does better still has no regret."""
        left = [budgets[name] for name in self.names]
        if bidding.minimum_bid > left[0]:
            # With nothing to choose, a verdict would reward the bidder who went broke soonest.
            return Score(regret=0.0, best=WITHDRAW)
        item_bidding = self.market.item_bidding(
            item, self.true_values[item], self._tables[item + 1], left
        )
        position = self.market.position(bidding, self.names)
        withdrawing = item_bidding.if_passive(position).item()
        raising = item_bidding.if_bidding(position, bidding.minimum_bid).item()
        got = (
            item_bidding.if_bidding(position, action).item()
            if isinstance(action, int)
            else withdrawing
        )
        stake = max(self.true_values)
        best = bidding.minimum_bid if raising >= withdrawing - TOLERANCE * stake else WITHDRAW
        return Score.from_loss(max(raising, withdrawing) - got, stake=stake, best=best)


def best_response(
    names: Sequence[str], market: Market, true_values: Sequence[int]
) -> BestResponse | None:
    """None past the size limit. Trials that repeat a problem share its tables."""
    return _shared(BestResponse(tuple(names), market, tuple(true_values)))


@lru_cache(maxsize=4)
def _shared(response: BestResponse) -> BestResponse | None:
    return None if response.market.grids is None else response

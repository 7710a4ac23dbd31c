"""AucArena's rule bidder."""

from pydantic import Field

from stridelab.agents.base.design import Design, Options
from stridelab.core.decision import Decision
from stridelab.core.view import View
from stridelab.errors import InputError
from stridelab.games.auction.ascending.bidding import WITHDRAW
from stridelab.games.auction.ascending.entries import DEFAULT_RULE_BIDS, MAX_RULE_BIDS
from stridelab.games.auction.ascending.view import AuctionView


class RuleOptions(Options):
    max_bids: int = Field(DEFAULT_RULE_BIDS, ge=0, le=MAX_RULE_BIDS)
    """The most bids on one item."""


class Rule(Design):
    """In the open auction, bids the minimum a fixed number of times an item, whatever its value."""

    name = "rule"
    uses_model = False
    is_scripted = True
    options: RuleOptions

    @classmethod
    def check(cls, options: RuleOptions, view: View) -> None:
        if not isinstance(view, AuctionView):
            raise InputError(f"rule bids in the game auction, and cannot play {view.game}")

    async def decide(self, view: View) -> Decision:
        assert isinstance(view, AuctionView) and view.bidding is not None
        bid = view.bidding.minimum_bid
        stays = bid <= view.budget and view.bidding.bids_by(view.seat) < self.options.max_bids
        return Decision(action=bid if stays else WITHDRAW, source="program")

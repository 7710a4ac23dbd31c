"""The steps of `adaptive` as operations, so that a model can add what it knows of past sales."""

from functools import cache

from pydantic import Field

from stridelab.core.toolkit import Example, Operation, Toolkit
from stridelab.games.auction.sealed.adaptive.posterior import Posterior
from stridelab.games.auction.sealed.distribution import MAX_PAST_BIDS, Money
from stridelab.games.auction.sealed.general_toolkit import (
    BID_OR_WITHDRAW,
    WEIGHING,
    RivalModel,
    RivalsAsKnown,
)
from stridelab.games.auction.sealed.view import SealedView


class RivalsAsLearned(Operation[RivalModel]):
    """Store how the rivals bid, learned from earlier auctions: the best rival bids that are known,
    and the bids that are only known to have beaten every rival. Either list may be empty."""

    best_rival_bids: list[Money] = Field(max_length=MAX_PAST_BIDS)
    unbeaten_bids: list[Money] = Field(max_length=MAX_PAST_BIDS)

    def run(self, memory: RivalModel) -> None:
        terms = memory.view.terms
        posterior = Posterior(terms)
        for bid in self.best_rival_bids:
            posterior.add("best is", terms.sign * bid)
        for bid in self.unbeaten_bids:
            posterior.add("best is below", terms.sign * bid)
        memory.stored = posterior.competition()


ALGORITHM = (
    """
# List what is known of earlier auctions, here nothing, and find the best bid against such rivals.
if rival_bids_known:
    rivals_as_known()
else:
    rivals_as_learned(best_rival_bids=[], unbeaten_bids=[])"""
    + BID_OR_WITHDRAW
)


@cache
def adaptive_toolkit(view_type: type[SealedView]) -> Toolkit:
    return Toolkit(
        view_type=view_type,
        memory=RivalModel,
        operations=(RivalsAsLearned, RivalsAsKnown, *WEIGHING),
        algorithm=ALGORITHM,
        examples=(
            Example({"bidders": 4, "value_high": 58, "value": 47, "entry_fee": 2}),
            Example({"bidders": 2, "value": 310, "lowest_wins": True, "rival_bids": [380, 455]}),
        ),
    )

"""The subgame-perfect equilibrium of alternating offers (Ståhl 1972), by backward induction.

Both sides know each other's utilities. Where a side may quit at its turn, that gives each its
outside option o (Shaked and Sutton 1984). After a rejection the talks break down with chance q,
which does the same (Binmore, Rubinstein and Wolinsky 1986). Otherwise each side pays its cost c,
and the next round's money is worth its discount factor d. If that round would bring a side V,
waiting is worth

    q o + (1 - q) (d V - c),

and o in the last round. Each offer leaves its responder the greater of that and o. If no legal
offer gives both sides their outside options, the first proposer quits. A side that is
indifferent agrees. In `bargaining` and `bargaining-multi`, o, q and c are 0.
"""

from abc import abstractmethod
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from stridelab.distributions import Floats
from stridelab.games.bargaining.history import QUIT
from stridelab.games.bargaining.terms import OfferT, Side, Terms, opposite


class TurnTerms(Terms[OfferT]):
    """Terms under which the sides take turns to offer."""

    first_proposer: Side

    def proposer(self, round_number: int) -> Side:
        return self.first_proposer if round_number % 2 else opposite(self.first_proposer)

    @abstractmethod
    def offer_giving(self, utility: float, round_number: int) -> OfferT:
        """The proposer's best offer among those that give the responder `utility` or more."""

    @property
    def has_gainful_deal(self) -> bool:
        """Whether some legal offer gives both sides their outside options."""
        return True

    def waiting_utility(
        self,
        side: str,
        round_number: int,
        offer_in: Callable[[int], OfferT],
        walk_away: float | None = None,
    ) -> float:
        """What `side` gets if this round brings no deal: the next offer that it may agree to."""
        end, utility = round_number, self.outside_option(side)
        while not self.is_last(end):
            end += 1
            if not self.has_gainful_deal:
                break
            if self.allows(side, offer := offer_in(end), end, walk_away):
                utility = self.utility(side, offer, end)
                break
        for _ in range(round_number, end):
            utility = self.value_of_waiting(side, utility)
        return utility

    def response(
        self, side: str, offer: OfferT, round_number: int, waiting: float, walk_away: float | None
    ) -> str:
        """The best of accepting `offer`, rejecting it for `waiting` and, if allowed, quitting."""
        if not self.allows(side, offer, round_number, walk_away):
            return "reject"
        gain = self.utility(side, offer, round_number)
        refusal, owed = "reject", waiting
        if self.may_quit and waiting <= self.outside_option(side):
            refusal, owed = QUIT, self.outside_option(side)
        return "accept" if gain >= owed - self.slack(side, round_number) else refusal

    def offer_before(self, round_number: int, next_offer: OfferT) -> OfferT:
        """One step of backward induction: that round's offer, if the next brings `next_offer`."""
        side = self.responder(round_number)
        waiting = self.value_of_waiting(side, self.utility(side, next_offer, round_number + 1))
        return self.offer_giving(max(waiting, self.outside_option(side)), round_number)

    def solve(self) -> tuple[OfferT, ...]:
        """Each round's equilibrium offer."""
        offers = [self.offer_giving(self.outside_option(self.responder(self.rounds)), self.rounds)]
        for number in range(self.rounds - 1, 0, -1):
            offers.append(self.offer_before(number, offers[-1]))
        return tuple(reversed(offers))

    def equilibrium_claims(self, side: str, round_number: int, ranks: Floats) -> Floats | None:
        if not (offers := equilibrium_offers(self)):
            return None
        offer = offers[(round_number - 1) % len(offers)]
        return np.full_like(ranks, self.claim(side, offer, round_number))


class CostlyTerms(TurnTerms[OfferT]):
    """Alternating offers as people meet them: with outside options, costs of delay and risk."""

    may_quit = True

    buyer_outside_option: float
    seller_outside_option: float
    buyer_round_cost: float
    seller_round_cost: float
    breakdown: float
    deadline: bool
    """Without one, `rounds` is only where a played trial is cut off."""

    @property
    def has_deadline(self) -> bool:
        return self.deadline

    @property
    def breakdown_risk(self) -> float:
        return self.breakdown

    def outside_option(self, side: str) -> float:
        return self.buyer_outside_option if side == "buyer" else self.seller_outside_option

    def round_cost(self, side: str) -> float:
        return self.buyer_round_cost if side == "buyer" else self.seller_round_cost

    def covers_outside_option(self, side: str, offer: OfferT) -> bool:
        return self.utility(side, offer, 1) >= self.outside_option(side) - self.slack(side, 1)


@lru_cache(maxsize=16)
def equilibrium_offers(terms: TurnTerms[Any]) -> tuple[Any, ...]:
    """`terms.solve()`, which trials and views with equal terms share."""
    return terms.solve()

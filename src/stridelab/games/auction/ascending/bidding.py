"""The public record of an auction: rounds of bids, and sales. Money is in whole dollars."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from stridelab.values import Frozen

WITHDRAW = "withdraw"


class Opening(NamedTuple):
    """The terms on which an item is offered."""

    price: int
    minimum_raise: int


@lru_cache(maxsize=4096)
def openings(price: int, min_raise: float, price_cuts: int) -> tuple[Opening, ...]:
    """An item's terms at first and after each cut. Neither figure falls below a dollar."""
    share = Fraction(str(min_raise))  # In floating point, 0.29 of 100 rounds down to 28.
    prices = (price >> cuts for cuts in range(price_cuts + 1))
    return tuple(Opening(cut, max(1, int(share * cut))) for cut in prices if cut)


class Round(Frozen):
    starting_price: int
    bids: dict[str, int]
    withdrawn: tuple[str, ...]
    leader: str | None
    """Who holds the best bid after this round."""

    def describe(self) -> str:
        moves = [f"{name} bid {bid}" for name, bid in self.bids.items()]
        moves += [f"{name} withdrew" for name in self.withdrawn]
        if self.leader is None:
            return f"Nobody bid at {self.starting_price}."
        return f"{', '.join(moves)}." + (f" {self.leader} leads." if self.bids else "")


class Bidding(Frozen):
    """Where the bidding on one item stands."""

    starting_price: int
    minimum_raise: int
    cuts: int = 0
    rounds: tuple[Round, ...] = ()
    leader: str | None = None
    best_bid: int | None = None
    withdrawn: tuple[str, ...] = ()

    @property
    def minimum_bid(self) -> int:
        return self.starting_price if self.best_bid is None else self.best_bid + self.minimum_raise

    def may_bid(self, name: str) -> bool:
        return name != self.leader and name not in self.withdrawn

    def bids_by(self, name: str) -> int:
        return sum(name in past.bids for past in self.rounds)

    def after(
        self, actions: Mapping[str, object], break_tie: Callable[[Sequence[str]], str]
    ) -> "Bidding":
        """The bidding once a round's simultaneous answers are in."""
        bids = {name: action for name, action in actions.items() if isinstance(action, int)}
        withdrawn = tuple(name for name in actions if name not in bids)
        leader, best_bid = self.leader, self.best_bid
        if bids:
            best_bid = max(bids.values())
            tied = [name for name, bid in bids.items() if bid == best_bid]
            leader = tied[0] if len(tied) == 1 else break_tie(tied)
        played = Round(
            starting_price=self.starting_price, bids=bids, withdrawn=withdrawn, leader=leader
        )
        so_far = {"rounds": (*self.rounds, played), "withdrawn": (*self.withdrawn, *withdrawn)}
        return self.model_copy(update={"leader": leader, "best_bid": best_bid, **so_far})


def offered(opening: Opening, earlier: Bidding | None = None) -> Bidding:
    """Bidding that everyone enters, on a new item or after a cut of the `earlier` price."""
    return Bidding(
        starting_price=opening.price,
        minimum_raise=opening.minimum_raise,
        cuts=0 if earlier is None else earlier.cuts + 1,
        rounds=() if earlier is None else earlier.rounds,
    )


class Sale(Frozen):
    """An item whose bidding is over. Its leader won it; without one it went unsold."""

    item: str
    bidding: Bidding
    true_value: int | None
    """Revealed only if the item was sold."""

    @property
    def winner(self) -> str | None:
        return self.bidding.leader

    @property
    def price(self) -> int:
        return self.bidding.best_bid or 0

    @property
    def profit(self) -> int:
        return (self.true_value or 0) - self.price

    def last_bids(self) -> dict[str, int]:
        return {name: bid for past in self.bidding.rounds for name, bid in past.bids.items()}

    def describe(self) -> str:
        if self.winner is None:
            return f"{self.item} went unsold."
        beaten = [f"{name} {bid}" for name, bid in self.last_bids().items() if name != self.winner]
        return (
            f"{self.item} was sold to {self.winner} for {self.price}, and its true value is "
            f"{self.true_value}." + (f" Losing bids: {', '.join(beaten)}." if beaten else "")
        )


def spent_by(name: str, sales: Sequence[Sale]) -> int:
    return sum(sale.price for sale in sales if sale.winner == name)


def profit_of(name: str, sales: Sequence[Sale]) -> int:
    return sum(sale.profit for sale in sales if sale.winner == name)

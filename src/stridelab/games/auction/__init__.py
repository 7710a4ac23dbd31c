"""Auctions: an open one in which budgets link many items, and sealed ones for a single item."""

from stridelab.core.presentation import Family
from stridelab.games.auction.ascending.rules import Auction
from stridelab.games.auction.sealed.rules import FirstPrice, Proxy, SecondPrice

__all__ = ["Auction", "FirstPrice", "Proxy", "SecondPrice"]

FAMILY = Family(
    "auction",
    "Auctions",
    rank=20,
    game_titles={
        "auction-first-price": "First-price auction",
        "auction-second-price": "Second-price auction",
        "auction-proxy": "Auction with proxy bids",
    },
)

"""Auctions: an open one in which budgets link many items, and sealed ones for a single item."""

from stridelab.core.presentation import Family
from stridelab.games.auction.ascending.rules import Auction
from stridelab.games.auction.sealed.rules import FirstPrice, Proxy, SecondPrice

__all__ = ["Auction", "FirstPrice", "Proxy", "SecondPrice"]

FAMILY = Family("auction", "Auctions", rank=20)

"""What every bidder knows of a sealed auction, and the benchmark that follows from it."""

from functools import lru_cache

from pydantic import Field

from stridelab.core.spaces import Amount
from stridelab.games.auction.ascending.bidding import WITHDRAW
from stridelab.games.auction.sealed.cdf import Cdf
from stridelab.games.auction.sealed.competition import Competition, Format, Pricing
from stridelab.games.auction.sealed.distribution import BidDistribution, Distribution, cdf_of
from stridelab.games.auction.sealed.equilibrium import Equilibrium
from stridelab.values import Frozen


class Terms(Frozen):
    """The fields are the game's parameters of the same names."""

    pricing: Pricing
    bidders: int
    value_low: float
    value_high: float
    lowest_wins: bool = False
    reserve: float | None = None
    entry_fee: float = 0.0
    increment: float = 0.0
    tick: float | None = Field(None, gt=0)
    distribution: Distribution | None = None
    rival_bids: tuple[float, ...] | BidDistribution | None = None

    @property
    def is_textbook(self) -> bool:
        """Whether this is a plain sale with uniform values and continuous bids."""
        fields = type(self).model_fields.items()
        return all(f.is_required() or getattr(self, name) == f.default for name, f in fields)

    @property
    def name(self) -> str:
        return f"{self.pricing} {'tender' if self.lowest_wins else 'auction'}"

    @property
    def sign(self) -> int:
        return -1 if self.lowest_wins else 1

    @property
    def legal_bids(self) -> Amount:
        low, high = 0.0, self.value_high
        if self.reserve is not None:
            low, high = (low, self.reserve) if self.lowest_wins else (self.reserve, high)
        return Amount(low=low, high=high, alternatives=(WITHDRAW,), step=self.tick)

    @property
    def format(self) -> Format:
        legal = self.legal_bids
        reserve, top = sorted((self.sign * legal.low, self.sign * legal.high))
        fees = self.entry_fee, self.increment
        return Format(self.pricing, self.sign, reserve, top, *fees, self.tick)

    @property
    def value_cdf(self) -> Cdf:
        return cdf_of(self.distribution or Distribution(), self.value_low, self.value_high)

    @property
    def rival_bid_cdf(self) -> Cdf | None:
        bids = self.rival_bids
        if isinstance(bids, BidDistribution):
            return cdf_of(bids, bids.low, bids.high)
        return None if bids is None else _of_past_bids(bids)

    @property
    def equilibrium(self) -> Equilibrium:
        return _equilibrium(self)

    @property
    def competition(self) -> Competition:
        """The rivals that a bid is scored against: as described, or else in equilibrium."""
        bids = self.rival_bid_cdf
        return self.equilibrium.competition if bids is None else self.against(bids)

    def against(self, bids: Cdf) -> Competition:
        """Rivals who each draw their bid from `bids`."""
        return Competition(self.format, self.signed(bids), self.bidders - 1)

    def signed(self, amounts: Cdf) -> Cdf:
        return amounts.negated() if self.lowest_wins else amounts

    def chance_of_highest(self, value: float) -> float:
        """The chance that `value` is the best of all: the highest, or in a tender the lowest."""
        return float(self.equilibrium.chance_of_highest(self.sign * value))

    def information_rent(self, value: float) -> float:
        return float(self.equilibrium.information_rent(self.sign * value))


@lru_cache(maxsize=32)
def _equilibrium(terms: Terms) -> Equilibrium:
    return Equilibrium(terms.format, terms.signed(terms.value_cdf), terms.bidders)


_of_past_bids = lru_cache(maxsize=8)(Cdf.of_sample)

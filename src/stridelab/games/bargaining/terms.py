"""What both sides of a negotiation know, and what follows from that alone."""

from abc import abstractmethod
from typing import ClassVar, Generic, Literal, Self, TypeAlias, TypeVar

import numpy as np

from stridelab.core.decision import TOLERANCE
from stridelab.core.multiples import check_step, round_down, round_up
from stridelab.core.spaces import ROUNDING, Amount, Space
from stridelab.distributions import Floats
from stridelab.games.bargaining.history import QUIT
from stridelab.values import Frozen

Side: TypeAlias = Literal["buyer", "seller"]
SIDES: tuple[Side, Side] = ("buyer", "seller")
VALUATION = {"buyer": "value", "seller": "cost"}
"""What each side's valuation is called."""
OfferT = TypeVar("OfferT", float, tuple[float, ...], str)
AmountT = TypeVar("AmountT", float, Floats)

MAX_STAKE_RATIO = 1e5
"""Keeps the tolerance a small part of a tick, or of a range that is narrow beside its prices."""
MIN_RANGE_RATIO = 1e-9
RANGE_LIMITS = (1e-100, 1e100)


def opposite(side: str) -> Side:
    return "seller" if side == "buyer" else "buyer"


def gain_at(side: str, price: AmountT, valuation: float) -> AmountT:
    """What a deal at `price` gives a side with that value or cost."""
    return price - valuation if side == "seller" else valuation - price


class Terms(Frozen, Generic[OfferT]):
    """What both sides know. A `walk_away` is one side's private limit, or None.

    A side's *claim* puts any offer on one scale: 0 is the best offer for the other side, 1 is
    the worst for it, and the other side's gain falls evenly in between.
    """

    offer_noun: ClassVar[str]
    """What prompts and operations call an offer."""
    may_quit: ClassVar[bool] = False

    rounds: int
    tick: float | None = None
    """The smallest step of a price or share; None if they are continuous."""

    @abstractmethod
    def proposer(self, round_number: int) -> Side: ...

    def responder(self, round_number: int) -> Side:
        return opposite(self.proposer(round_number))

    @abstractmethod
    def discount(self, side: str) -> float:
        """What a round's money is worth to `side` in the money of the round before."""

    @property
    def has_deadline(self) -> bool:
        return True

    def is_last(self, round_number: int) -> bool:
        return self.has_deadline and round_number >= self.rounds

    @property
    def breakdown_risk(self) -> float:
        """The chance that the talks end after a rejection."""
        return 0.0

    def outside_option(self, side: str) -> float:
        """What `side` gets when the talks end with no deal, in the money of that round."""
        return 0.0

    def round_cost(self, side: str) -> float:
        """What `side` pays for going on to another round."""
        return 0.0

    def value_of_waiting(self, side: str, next_gain: float) -> float:
        """What a rejection is worth to `side`, if the next round would bring it `next_gain`."""
        risk = self.breakdown_risk
        carrying_on = self.discount(side) * next_gain - self.round_cost(side)
        return risk * self.outside_option(side) + (1 - risk) * carrying_on

    @abstractmethod
    def utility(self, side: str, offer: OfferT, round_number: int) -> float:
        """What a deal gives `side` in that round's money; with a private valuation, the most."""

    def payoff(self, side: str, gain: float, round_number: int) -> float:
        """`gain` in that round as a payoff: discounted, less the costs of the rounds before."""
        factor = self.discount(side)
        costs = self.round_cost(side) * sum(factor**delay for delay in range(round_number - 1))
        return gain * factor ** (round_number - 1) - costs

    def stake(self, side: str, round_number: int) -> float:
        """The size against which a loss is judged to be rounding error."""
        return self.span(side, round_number)

    def slack(self, side: str, round_number: int) -> float:
        """How far an offer may fall short of what `side` is owed, and still be accepted."""
        return TOLERANCE * self.stake(side, round_number)

    @abstractmethod
    def span(self, side: str, round_number: int) -> float:
        """The difference to `side` between its best offer and its worst."""

    @abstractmethod
    def ideal(self, side: str) -> OfferT:
        """The offer that concedes nothing."""

    @abstractmethod
    def offer_space(self, side: str, round_number: int, walk_away: float | None) -> Space: ...

    @abstractmethod
    def allows(self, side: str, offer: OfferT, round_number: int, walk_away: float | None) -> bool:
        """Whether `side` may agree to `offer`."""

    def held(self, side: str, offer: OfferT, round_number: int, walk_away: float | None) -> OfferT:
        """`offer`, pulled back as far as the walk-away limit of `side` demands."""
        return offer

    def distance(self, offer: OfferT, other: OfferT) -> float:
        """How far apart two offers are, as a share of the range."""
        return float(offer != other)

    def position(self, offer: OfferT) -> float:
        """Where `offer` lies between the buyer's ideal, 0, and the seller's, 1."""
        return self.claim("seller", offer, 1)

    @abstractmethod
    def claim(self, side: str, offer: OfferT, round_number: int) -> float:
        """What `offer` claims for `side`."""

    @abstractmethod
    def offer_claiming(self, side: str, claim: float, round_number: int) -> OfferT:
        """The best legal offer for `side` that claims at most `claim`, or else the lowest."""

    @property
    def claim_step(self) -> float:
        """About how much one tick changes a claim."""
        return self.tick or 0.0

    @property
    def claim_error(self) -> float:
        """The standard error of a claim, where the other side's utility is only estimated."""
        return 0.0

    def as_told(self) -> Self:
        """These terms without any estimate of the other side's utility."""
        return self

    def limit_claims(self, side: str, ranks: Floats) -> Floats:
        """The most that `side` can claim from a counterpart with these quantiles of valuation."""
        return np.ones_like(ranks)

    @abstractmethod
    def equilibrium_claims(self, side: str, round_number: int, ranks: Floats) -> Floats | None:
        """What such counterparts offer or accept in equilibrium, as claims of `side`, if known."""


class PriceTerms(Terms[float]):
    """Terms whose offers are prices."""

    offer_noun = "price"

    buyer_discount: float
    seller_discount: float

    @abstractmethod
    def extreme(self, side: str) -> float:
        """The best price for `side` that the other side could ever gain from, tick aside."""

    def ideal(self, side: str) -> float:
        return (round_up if side == "buyer" else round_down)(self.extreme(side), self.tick)

    @property
    def surplus(self) -> float:
        """The range of prices."""
        return self.extreme("seller") - self.extreme("buyer")

    @property
    def magnitude(self) -> float:
        return max(abs(self.extreme("buyer")), abs(self.extreme("seller")))

    def check_range(self, lowest: str, highest: str) -> None:
        """Raise a `ValueError` if the prices between these two parameters are no usable range."""
        low, high = map(self.extreme, SIDES)
        if high <= low:
            raise ValueError(
                f"{highest} ({high:.10g}) must exceed {lowest} ({low:.10g}), or no deal is worth "
                "making"
            )
        smallest, largest = RANGE_LIMITS
        if not max(MIN_RANGE_RATIO * self.magnitude, smallest) < self.surplus < largest:
            raise ValueError(
                f"{lowest} and {highest} give prices from {low!r} to {high!r}, which cannot be "
                "told apart with enough precision; change the unit, or subtract a common amount"
            )
        if self.tick is not None:
            check_step(self.tick, self.magnitude)
            if self.ideal("buyer") > self.ideal("seller"):
                raise ValueError(
                    f"no multiple of tick ({self.tick:.10g}) lies between {low:.10g} and "
                    f"{high:.10g}; give a smaller tick"
                )

    def check_walk_away(self, side: str, walk_away: float | None) -> None:
        if not self.allows(side, self.ideal(side), 1, walk_away):
            raise ValueError(
                f"{side}_walk_away rules out every deal: prices run from "
                f"{self.ideal('buyer'):.10g} to {self.ideal('seller'):.10g}"
            )

    def discount(self, side: str) -> float:
        return self.buyer_discount if side == "buyer" else self.seller_discount

    def utility(self, side: str, offer: float, round_number: int) -> float:
        return gain_at(side, offer, self.extreme(opposite(side)))

    def stake(self, side: str, round_number: int) -> float:
        # Prices are shown to ten digits, so their size matters as well as their range.
        low, high = self.extreme("buyer"), self.extreme("seller")
        finest = min(high - low, self.tick or high - low)
        return min(max(high - low, abs(low), abs(high)), MAX_STAKE_RATIO * finest)

    def span(self, side: str, round_number: int) -> float:
        return self.surplus

    def offer_space(self, side: str, round_number: int, walk_away: float | None) -> Space:
        low, high = (self.held(side, self.ideal(end), round_number, walk_away) for end in SIDES)
        return Amount(low=low, high=high, step=self.tick, alternatives=(QUIT,) * self.may_quit)

    def allows(self, side: str, offer: float, round_number: int, walk_away: float | None) -> bool:
        if walk_away is None:
            return True
        excess = offer - walk_away if side == "buyer" else walk_away - offer
        return excess <= ROUNDING * self.magnitude

    def held(self, side: str, offer: float, round_number: int, walk_away: float | None) -> float:
        if walk_away is None:
            return offer
        if side == "buyer":
            return min(offer, round_down(walk_away, self.tick))
        return max(offer, round_up(walk_away, self.tick))

    def distance(self, offer: float, other: float) -> float:
        return abs(offer - other) / self.surplus

    def claim(self, side: str, offer: float, round_number: int) -> float:
        return self.utility(side, offer, round_number) / self.surplus

    @property
    def claim_step(self) -> float:
        return (self.tick or 0.0) / self.surplus

    def price_of_claim(self, side: str, claim: float) -> float:
        gain = claim * self.surplus
        return self.extreme(opposite(side)) + (gain if side == "seller" else -gain)

    def offer_claiming(self, side: str, claim: float, round_number: int) -> float:
        rounded = round_down if side == "seller" else round_up
        price = rounded(self.price_of_claim(side, claim), self.tick)
        return min(max(price, self.ideal("buyer")), self.ideal("seller"))

"""What a bid can expect against rivals whose bids are independent draws from one distribution.

With H(y) the chance that no rival bids above y, a bid b wins with a chance W(b): that of beating
all rivals, with ties drawn evenly. A winner with value v gains v - b, plus what the pricing rule
saves it below b. Under first-price rules that is nothing. Otherwise it pays the reserve r if no
rival bids, which has chance A, and else the best rival bid plus the increment d, but at most b:

    gain = (v - b) W(b) + A (b - r) + integral of H - A from r to b - d, less the entry fee.

Second-price rules are d = 0. A tender is the same auction with the sign of every amount reversed.
"Signed" amounts are so reversed, so that higher always wins. Distributions here are of those.
"""

from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, TypeAlias

import numpy as np

from stridelab.curves import Floats
from stridelab.games.auction.sealed.cdf import Cdf, mean_power

Pricing: TypeAlias = Literal["first-price", "second-price", "proxy"]

SEARCH_POINTS = 1025
REFINEMENTS = 4


@dataclass(frozen=True)
class Format:
    """Which bids count, and what they pay."""

    pricing: Pricing
    sign: int
    """1 in a sale and -1 in a tender."""
    reserve: float
    top: float
    """The signed bounds of a bid. One that is open lies beyond every amount."""
    lone_price: float
    """What a lone bidder pays at the second price: the reserve, if there is one."""
    entry_fee: float = 0.0
    increment: float = 0.0
    tick: float | None = None

    def price(self, best: float, runner_up: float | None) -> float:
        """The signed price, from the two best signed bids."""
        if self.pricing == "first-price":
            return best
        return min(best, self.lone_price if runner_up is None else runner_up + self.increment)

    def legal_near(self, amounts: Floats) -> Floats:
        """The legal signed bids at `amounts` or, on a grid of ticks, on either side of them."""
        bids = np.clip(amounts, self.reserve, self.top)
        if self.tick is None:
            return bids
        bids = self.ticks_near(bids)
        return bids[(self.reserve <= bids) & (bids <= self.top)]

    def ticks_near(self, amounts: Floats) -> Floats:
        """The nearest multiples of the tick and their neighbours, exactly as they are typed."""
        assert self.tick is not None
        steps = np.add.outer(np.rint(amounts / self.tick), [-1, 0, 1]).ravel()
        return np.round(steps * self.tick, -int(Decimal(repr(self.tick)).as_tuple().exponent))


class Competition:
    """`count` rivals who each draw a signed bid from `bids`. Methods take and give plain money."""

    def __init__(self, rules: Format, bids: Cdf, count: int) -> None:
        self.format = rules
        self._bids = bids
        self._count = count

    def chance_of_winning(self, bid: float) -> float:
        return self.chances_of_winning(np.array([self.format.sign * bid])).item()

    def expected_gain(self, value: float, bid: float | None) -> float:
        """Net of the entry fee. Staying out, which None stands for, gains 0."""
        return 0.0 if bid is None else self.expected_gains(value, np.array([bid])).item()

    def expected_gains(self, value: float, bids: Floats) -> Floats:
        sign = self.format.sign
        return self._gains(sign * value, sign * bids) - self.format.entry_fee

    def expected_price(self, bid: float) -> float:
        """The mean price when `bid` wins; the bid itself if it never does."""
        sign, chance = self.format.sign, self.chance_of_winning(bid)
        saved = self._gains(sign * bid, np.array([sign * bid])).item()
        return bid - sign * saved / chance if chance else bid

    def best_bid(self, value: float) -> float:
        """The legal bid that expects most. Of several that tie, the one nearest to the value."""
        signed = self.format.sign * value
        return self.format.sign * self._best_of(signed, self._candidates(signed)) + 0.0

    def best_response(self, value: float) -> float | None:
        """The best bid, or None if staying out is better."""
        bid = self.best_bid(value)
        can_gain = self.format.sign * value >= self.format.reserve
        return bid if can_gain and self.expected_gain(value, bid) >= 0 else None

    def chances_of_winning(self, signed_bids: Floats) -> Floats:
        bids = self._bids
        return mean_power(bids.below(signed_bids), bids.at_most(signed_bids), self._count)

    def _gains(self, value: float, bids: Floats) -> Floats:
        rules, gains = self.format, (value - bids) * self.chances_of_winning(bids)
        if rules.pricing == "first-price":
            return gains
        alone = self._bids.below(rules.reserve) ** self._count
        beaten = np.maximum(bids - rules.increment, rules.reserve)
        return gains + alone * (bids - beaten) + self._bids.area(self._count, rules.reserve, beaten)

    def _candidates(self, value: float) -> Floats:
        """Amounts among which, or a tick from which, the best bid lies."""
        if self.format.pricing == "second-price":
            return np.array([value])
        even = np.linspace(self.format.reserve, value, SEARCH_POINTS)
        tried = np.sort(np.append(even, self._bids.points))
        best = self._best_of(value, tried)
        for _ in range(REFINEMENTS):
            before, after = tried.searchsorted(best) - 1, tried.searchsorted(best, "right")
            low, high = tried.take([before, after], mode="clip")
            tried = np.sort(np.append(np.linspace(low, high, 65), best))
            best = self._best_of(value, tried)
        return np.array([best, value])

    def _best_of(self, value: float, amounts: Floats) -> float:
        bids = self.format.legal_near(amounts)
        gains = self._gains(value, bids)
        tied = bids[gains >= gains.max() - 1e-14 * abs(gains.max())]
        return float(tied[np.abs(tied - value).argmin()])

"""The symmetric equilibrium with independent private values (Riley and Samuelson 1981).

Each of n risk-neutral bidders learns its value, drawn from F, and then pays the entry fee c and
bids, or stays out. A value v is the highest with chance G(v) = F(v)^(n-1). With the reserve r,
bidders enter from the cutoff t at which (t - r) G(t) = c. In every format a value above t then
expects the information rent U(v), the integral of G from t to v. The equilibrium bid is

    second-price:  v
    first-price:   v - (U(v) + c) / G(v)
    proxy:         the b(v) with b' (G(v) - G(w)) = (v - b) G', where b(w) = b(v) - increment.

Amounts are signed, as in `competition`. Bids are continuous, so ties have probability zero.
Discrete values do tie, and are solved only at the second price with no fee, where bidding one's
value is dominant.
"""

from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import ArrayLike

from stridelab.core.spaces import ROUNDING
from stridelab.curves import Floats, first_reaching
from stridelab.games.auction.sealed.cdf import Cdf
from stridelab.games.auction.sealed.competition import Competition, Format

STEPS = 10_000
_LEAST_CHANCE = 1e-250
"""Below this chance of winning, the information rent may be too small for a float."""


class Equilibrium:
    def __init__(self, rules: Format, values: Cdf, bidders: int) -> None:
        self.format = rules
        self.values = values
        self._rivals = bidders - 1

    @cached_property
    def cutoff(self) -> float:
        """The least value that bids. It may lie beyond the range of values at either end."""
        reserve, fee = self.format.reserve, self.format.entry_fee
        if not fee:
            return reserve
        highest = max(self.values.points[-1], reserve + fee)
        return first_reaching(
            lambda value: (value - reserve) * self.chance_of_highest(value), fee, reserve, highest
        )

    @property
    def chance_of_staying_out(self) -> float:
        """Where the cutoff is an atom, just so many of it enter that they earn back the fee."""
        cutoff, fee = self.cutoff, self.format.entry_fee
        if not fee or cutoff == self.format.reserve:
            return self.values.below(cutoff).item()
        indifferent = (fee / (cutoff - self.format.reserve)) ** (1 / self._rivals)
        least = self.values.below(cutoff - ROUNDING * abs(cutoff))
        return float(np.clip(indifferent, least, self.values.at_most(cutoff)))

    def chance_of_highest(self, values: ArrayLike) -> Floats:
        return self.values.at_most(values) ** self._rivals

    def information_rent(self, values: ArrayLike) -> Floats:
        return self.values.area(self._rivals, self.cutoff, np.maximum(values, self.cutoff))

    @cached_property
    def sure_winner(self) -> float:
        """The least value that bids and that no rival exceeds, to the precision of a float."""
        return max(self.cutoff, self.values.quantile(self.values.chances[-1]).item())

    def first_price_bids(self, values: Floats) -> Floats:
        # Higher values bid the same, and the subtraction below would lose that bid's digits.
        values = np.minimum(values, self.sure_winner)
        chance = self.chance_of_highest(values)
        kept = self.information_rent(values) + self.format.entry_fee
        return values - np.divide(kept, chance, out=np.zeros_like(chance), where=chance > 0)

    @cached_property
    def competition(self) -> Competition:
        """What one bidder faces when the others bid so."""
        if self.format.pricing == "first-price":
            return _FirstPriceRivals(self, self._rivals)
        return Competition(self.format, self.bids, self._rivals)

    @cached_property
    def bids(self) -> Cdf:
        """The distribution of one bidder's bid."""
        entrants = self.values.from_point(max(self.cutoff, self.values.points[0]))
        if self.format.pricing == "second-price":
            return entrants
        values = entrants.grid(STEPS)
        values = values[: values.searchsorted(self.sure_winner) + 1]
        bid = self.first_price_bids if self.format.pricing == "first-price" else self._proxy_bids
        return Cdf(np.maximum.accumulate(bid(values)), entrants.at_most(values))

    def _proxy_bids(self, values: Floats) -> Floats:
        """The bid at each of `values`, which rise from the cutoff, by implicit Euler steps."""
        chances = self.chance_of_highest(values).tolist()
        bids, passed = [float(values[0])], 0
        for step, value in enumerate(values[1:].tolist(), start=1):
            # The winner pays its whole bid if the runner-up is within an increment of it.
            while passed + 1 < step and bids[passed + 1] <= bids[-1] - self.format.increment:
                passed += 1
            close, rise = chances[step] - chances[passed], chances[step] - chances[step - 1]
            bids.append(bids[-1] + (value - bids[-1]) * (rise / (close + rise) if close else 1))
        return np.array(bids)


class _FirstPriceRivals(Competition):
    """Exact, by inverting the bid function where a table of bids would only approximate it."""

    def __init__(self, equilibrium: Equilibrium, count: int) -> None:
        super().__init__(equilibrium.format, equilibrium.values, count)
        self._equilibrium = equilibrium
        # Choosing, weighing and scoring a bid each ask for it, and the inversion is slow.
        self._chance_of_winning = lru_cache(maxsize=256)(self._by_inversion)

    def chances_of_winning(self, signed_bids: Floats) -> Floats:
        return np.array([self._chance_of_winning(bid) for bid in signed_bids.tolist()])

    def _by_inversion(self, bid: float) -> float:
        equilibrium = self._equilibrium
        # No value bids more than itself.
        least = max(equilibrium.values.points[0], equilibrium.cutoff, bid)
        most = max(least, equilibrium.sure_winner)
        beaten = first_reaching(equilibrium.first_price_bids, bid, least, most)
        return equilibrium.chance_of_highest(beaten).item()

    def _candidates(self, value: float) -> Floats:
        # A value below the cutoff stays out. If it had to bid, the reserve would do best.
        if value < self._equilibrium.cutoff:
            return np.array([self.format.reserve])
        if self._equilibrium.chance_of_highest(value) < _LEAST_CHANCE:
            shading = self._bids.relative_area(self._count, self._equilibrium.cutoff, value)
            return np.array([value - shading])
        return self._equilibrium.first_price_bids(np.array([value]))

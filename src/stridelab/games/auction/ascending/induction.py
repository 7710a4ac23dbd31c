"""The exact best response to rule bidders, by backward induction over everyone's budgets.

One bidder, numbered 0, chooses in each round between the minimum bid and withdrawal. Rival j
bids the minimum while it can pay and has made fewer than its cap of bids on the item. Ties are
even draws. With b the vector of budgets, W_k(b) is the most that bidder 0 can expect to gain
from item k onward, in dollars. W is 0 after the last item, and W_k is the value of a small game
of rounds that ends, when i buys at price p, in

    [i = 0] * (value_k - p) + W_{k+1}(b - p * e_i).

A budget matters only through which sums of future prices it covers, so W_k is held on a grid of
those sums and is exact between them too. It therefore stays exact after a jump bid.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import prod
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from stridelab.games.auction.ascending.bidding import Bidding, Opening

MAX_SIZE = 100_000_000
"""Combinations of budgets times positions in the bidding, summed over the items."""
MAX_POSITIONS = 5000
MAX_ROUNDS = 100
MAX_RIVALS = 8
_NUMBERS_AT_ONCE = 2_000_000

Budgets: TypeAlias = Sequence[NDArray[np.int64]]
"""Some budgets of each bidder. Results have an axis for each bidder, and every combination."""
Values: TypeAlias = NDArray[np.float64]


class Position(NamedTuple):
    """Where the bidding on an item stands, apart from the budgets."""

    bids_left: tuple[int, ...]
    """For each rival."""
    cuts: int = 0
    leader: int | None = None
    best_bid: int = 0
    withdrawn: bool = False
    """Whether bidder 0 has."""

    @property
    def to_choose(self) -> bool:
        return not self.withdrawn and self.leader != 0

    def successors(self, price: int, *, bids: bool) -> Iterator["Position"]:
        """A position for each bidder who may lead at `price` next, if it can pay that much.

        A rival that cannot pay is charged a bid all the same, as it can never pay again.
        """
        rivals = range(1, len(self.bids_left) + 1)
        bidding = [j for j in rivals if self.bids_left[j - 1] and j != self.leader]
        bids_left = tuple(self.bids_left[j - 1] - (j in bidding) for j in rivals)
        withdrawn = self.withdrawn or (self.to_choose and not bids)
        for leader in [0, *bidding] if bids else bidding:
            yield Position(bids_left, self.cuts, leader, price, withdrawn)


@dataclass(frozen=True)
class Table:
    """W_k, at the budgets in `grid`."""

    grid: Budgets
    values: Values

    def at(self, budgets: Budgets) -> Values:
        values = self.values
        for axis, (points, wanted) in enumerate(zip(self.grid, budgets, strict=True)):
            values = values.take(points.searchsorted(wanted, side="right") - 1, axis=axis)
        return values


@dataclass(frozen=True)
class Market:
    """The items to come, and the bidders with bidder 0 first."""

    items: tuple[tuple[Opening, ...], ...]
    budgets: tuple[int, ...]
    caps: tuple[int, ...]
    """The most bids that each rival makes on one item."""
    pays: bool = True
    """Whether the price counts against bidder 0, which it does not if only items do."""

    @cached_property
    def grids(self) -> dict[int, Budgets] | None:
        """The grid of each W_k but the first, or None if they pass the size limit."""
        if len(self.caps) > MAX_RIVALS or (shape := _shape(self.caps)) is None:
            return None
        sums = np.zeros(1, dtype=np.int64)
        grids: dict[int, Budgets] = {len(self.items): [sums] * len(self.budgets)}
        size = 0
        for item in range(len(self.items) - 1, 0, -1):
            ladders = (price + step * np.arange(shape.rounds) for price, step in self.items[item])
            sums = np.unique(np.add.outer(sums, np.concatenate([[0], *ladders])))
            sums = sums[sums <= max(self.budgets)]
            grids[item] = [sums[sums <= budget] for budget in self.budgets]
            size += prod(map(len, grids[item])) * shape.positions * len(self.items[item])
            if size > MAX_SIZE:
                return None
        return grids

    def last_table(self) -> Table:
        assert self.grids is not None
        return Table(self.grids[len(self.items)], np.zeros([1] * len(self.budgets)))

    def table(self, item: int, value: float, later: Table) -> Table:
        """One step of the induction: W_item from W_{item + 1}."""
        shape = _shape(self.caps)
        assert self.grids is not None and shape is not None
        own, *others = grid = self.grids[item]
        held_per_row = prod(map(len, others)) * shape.positions * len(self.items[item])
        rows = max(1, _NUMBERS_AT_ONCE // held_per_row)
        parts = [
            ItemBidding(self, item, value, later, [own[row : row + rows], *others]).value(
                self.opening
            )
            for row in range(0, len(own), rows)
        ]
        return Table(grid, np.concatenate(parts))

    def item_bidding(
        self, item: int, value: float, later: Table, budgets: Sequence[int]
    ) -> "ItemBidding":
        return ItemBidding(self, item, value, later, [np.array([budget]) for budget in budgets])

    @property
    def opening(self) -> Position:
        return Position(self.caps)

    def position(self, bidding: Bidding, names: Sequence[str]) -> Position:
        """`bidding` as bidder 0 meets it when it is to move. `names` are in this market's order."""
        bids_left = tuple(
            0 if name in bidding.withdrawn else max(0, cap - bidding.bids_by(name))
            for name, cap in zip(names[1:], self.caps, strict=True)
        )
        leader = None if bidding.leader is None else names.index(bidding.leader)
        return Position(bids_left, bidding.cuts, leader, bidding.best_bid or 0)


class ItemBidding:
    """The rounds of bidding on one item, valued for many budgets at once."""

    def __init__(
        self, market: Market, item: int, value: float, later: Table, budgets: Budgets
    ) -> None:
        self._market = market
        self._openings = market.items[item]
        self._item_value = value
        self._later = later
        self._budgets = budgets
        self._along_axes = np.ix_(*budgets)
        self._values: dict[Position, Values] = {}

    def value(self, position: Position) -> Values:
        if position not in self._values:
            best = self.if_passive(position)
            price = self._minimum_bid(position)
            can_pay = self._along_axes[0] >= price
            if position.to_choose and can_pay.any():
                best = np.where(can_pay, np.maximum(best, self.if_bidding(position, price)), best)
            self._values[position] = best
        return self._values[position]

    def if_bidding(self, position: Position, bid: int) -> Values:
        """The value of any legal bid, followed by best play."""
        outcomes = list(position.successors(bid, bids=True))
        if bid > self._minimum_bid(position):
            return self.value(outcomes[0])
        total, count = self._over_rivals(outcomes[1:])
        return (self.value(outcomes[0]) + total) / (1 + count)

    def if_passive(self, position: Position) -> Values:
        """The value of a round without a bid by bidder 0, who withdraws unless it leads."""
        outcomes = position.successors(self._minimum_bid(position), bids=False)
        total, count = self._over_rivals(list(outcomes))
        return np.where(count > 0, total / np.maximum(count, 1), self._unraised(position))

    def _over_rivals(self, outcomes: Sequence[Position]) -> tuple[Values, Values]:
        """The sum and number of the outcomes whose leader can pay."""
        total, count = np.zeros(()), np.zeros(())
        for outcome in outcomes:
            assert outcome.leader is not None
            can_pay = self._along_axes[outcome.leader] >= outcome.best_bid
            if can_pay.any():
                total, count = total + can_pay * self.value(outcome), count + can_pay
        return total, count

    def _unraised(self, position: Position) -> Values:
        if position.leader is None and position.cuts + 1 < len(self._openings):
            return self.value(Position(self._market.caps, position.cuts + 1))
        budgets = list(self._budgets)
        if position.leader is not None:
            budgets[position.leader] = budgets[position.leader] - position.best_bid
        gain = self._item_value - position.best_bid * self._market.pays
        return self._later.at(budgets) + (gain if position.leader == 0 else 0)

    def _minimum_bid(self, position: Position) -> int:
        price, minimum_raise = self._openings[position.cuts]
        return price if position.leader is None else position.best_bid + minimum_raise


class _Shape(NamedTuple):
    positions: int
    rounds: int
    """The most rounds that can bring a bid."""


@lru_cache(maxsize=256)
def _shape(caps: tuple[int, ...]) -> _Shape | None:
    """How far the bidding on one item can branch and run, whatever the budgets."""
    layer, positions = {Position(caps)}, 1
    for rounds in range(MAX_ROUNDS + 1):
        layer = {
            successor
            for position in layer
            for bids in {False, position.to_choose}
            for successor in position.successors(0, bids=bids)
        }
        positions += len(layer)
        if positions > MAX_POSITIONS:
            break
        if not layer:
            return _Shape(positions, rounds)
    return None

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

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import repeat
from math import prod
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from stridelab.core.decision import TOLERANCE, Score
from stridelab.core.rules import Solution
from stridelab.core.spaces import Action
from stridelab.figures import data
from stridelab.games.auction.ascending.bidding import WITHDRAW, Bidding, Opening

MAX_SIZE = 100_000_000
"""Combinations of budgets times positions in the bidding, summed over the items."""
MAX_POSITIONS = 5000
MAX_ROUNDS = 100
MAX_RIVALS = 8
_NUMBERS_AT_ONCE = 2_000_000
_ARRAYS_AT_ONCE = 32

Budgets: TypeAlias = Sequence[NDArray[np.int64]]
"""Rising budgets of each bidder. Results have an axis for each bidder, and every combination."""
Values: TypeAlias = NDArray[np.float64]


class Position(NamedTuple):
    """Where the bidding on an item stands, apart from the budgets."""

    bids_left: tuple[int, ...]
    """For each rival."""
    cuts: int = 0
    leader: int | None = None
    best_bid: int = 0
    withdrawn: bool = False
    """Whether bidder 0 has withdrawn."""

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

    def indices(self, axis: int, budgets: NDArray[np.int64]) -> NDArray[np.intp]:
        return self.grid[axis].searchsorted(budgets, side="right") - 1

    def at(self, budgets: Budgets, *, but: int) -> Values:
        """The values at `budgets`, except along the axis `but`, which stays whole."""
        values = self.values
        for axis, wanted in enumerate(budgets):
            if axis != but:
                values = values.take(self.indices(axis, wanted), axis=axis)
        return values


@dataclass(frozen=True)
class Market:
    """The items to come, and the bidders with bidder 0 first."""

    items: tuple[tuple[Opening, ...], ...]
    names: tuple[str, ...]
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

    def why_too_large(self) -> str:
        """Which limit leaves it without `grids`, and what would bring it within that."""
        if len(self.caps) > MAX_RIVALS:
            return (
                f"A bidder has {len(self.caps)} rivals, and the size limit is {MAX_RIVALS}. Use "
                "fewer bidders"
            )
        if _shape(self.caps) is None:
            return (
                f"The bidding on one item can pass the size limit of {MAX_ROUNDS} rounds or "
                f"{MAX_POSITIONS:,} positions. Use fewer rule bidders, or allow each fewer bids"
            )

        def is_too_many(count: int) -> bool:
            return replace(self, items=self.items[:count]).grids is None

        fitting = bisect_left(range(1, len(self.items)), True, key=is_too_many)
        return (
            f"Its {len(self.items)} items give more than {MAX_SIZE:,} combinations of budgets left "
            "and positions in the bidding, which is the size limit. At these budgets and prices it "
            f"can be solved as far as item {fitting}. Use fewer items, fewer rivals or smaller "
            "budgets"
        )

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
        slices = ([own[row : row + rows], *others] for row in range(0, len(own), rows))
        opening = Position(self.caps)
        parts = [ItemBidding(self, item, value, later, part).value(opening) for part in slices]
        return Table(grid, np.concatenate(parts))

    def choices(
        self, item: int, value: float, later: Table, budgets: Mapping[str, int], bidding: Bidding
    ) -> Callable[[int | None], float]:
        """What bidder 0, who is to move, expects from a bid, or from None, which withdraws."""
        left = [np.array([budgets[name]]) for name in self.names]
        rounds = ItemBidding(self, item, value, later, left)
        bids_left = tuple(
            0 if name in bidding.withdrawn else max(0, cap - bidding.bids_by(name))
            for name, cap in zip(self.names[1:], self.caps, strict=True)
        )
        leader = None if bidding.leader is None else self.names.index(bidding.leader)
        position = Position(bids_left, bidding.cuts, leader, bidding.best_bid or 0)

        def gain(bid: int | None) -> float:
            if bid is None:
                return rounds.if_passive(position).item()
            return rounds.if_bidding(position, bid).item()

        return gain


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
        self._values: dict[Position, Values] = {}
        self._regridded: dict[int, Values] = {}
        # Fetching each array's memory from the system took as long as all the arithmetic.
        block = (_ARRAYS_AT_ONCE, *map(len, budgets))
        self._blanks = (blank for _ in repeat(None) for blank in np.empty(block))

    def value(self, position: Position) -> Values:
        if position not in self._values:
            best = self.if_passive(position)
            price = self._minimum_bid(position)
            if position.to_choose and self._budgets[0][-1] >= price:
                able = self._able(0, price)
                np.maximum(best[able], self.if_bidding(position, price)[able], out=best[able])
            self._values[position] = best
        return self._values[position]

    def if_bidding(self, position: Position, bid: int) -> Values:
        """The value of any legal bid, followed by best play."""
        own, *rivals = position.successors(bid, bids=True)
        rivals = self._payable(rivals)
        if bid > self._minimum_bid(position) or not rivals:
            return self.value(own)
        return self._averaged(self._copy(self.value(own)), 1, rivals)

    def if_passive(self, position: Position) -> Values:
        """The value of a round without a bid by bidder 0, who withdraws unless it leads."""
        price = self._minimum_bid(position)
        rivals = self._payable(position.successors(price, bids=False))
        unable = [slice(None)] * len(self._budgets)
        if not rivals:
            return self._copy(self._unraised(position, tuple(unable)))
        for outcome in rivals:
            unable[outcome.leader or 0] = slice(self._first_able(outcome.leader or 0, price))
        # Where the first rival cannot pay, its outcome must count for nothing in the average.
        values = self._copy(self.value(rivals[0]))
        if len(rivals) > 1:
            first = rivals[0].leader or 0
            values[(*[slice(None)] * first, unable[first])] = 0
            values = self._averaged(values, self._can_pay(first, price), rivals[1:])
        if values[tuple(unable)].size:
            values[tuple(unable)] = self._unraised(position, tuple(unable))
        return values

    def _payable(self, outcomes: Iterable[Position]) -> list[Position]:
        """The outcomes whose leader can pay with its largest budget."""
        return [o for o in outcomes if self._budgets[o.leader or 0][-1] >= o.best_bid]

    def _averaged(self, total: Values, count: Values | int, rivals: Sequence[Position]) -> Values:
        """The mean of the `count` outcomes in `total` and those whose rival can pay, in place."""
        for outcome in rivals:
            able = self._able(outcome.leader or 0, outcome.best_bid)
            total[able] += self.value(outcome)[able]
            count = count + self._can_pay(outcome.leader or 0, outcome.best_bid)
        total /= np.maximum(count, 1)
        return total

    def _unraised(self, position: Position, part: tuple[slice, ...]) -> Values:
        """The value once nobody raises, for a `part` of the budgets."""
        if position.leader is None and position.cuts + 1 < len(self._openings):
            return self.value(Position(self._market.caps, position.cuts + 1))[part]
        # Every sale to one bidder reads the later table at the same budgets of the others.
        axis = position.leader or 0
        if axis not in self._regridded:
            self._regridded[axis] = self._later.at(self._budgets, but=axis)
        others = self._regridded[axis][(*part[:axis], slice(None), *part[axis + 1 :])]
        left = self._budgets[axis][part[axis]] - position.best_bid
        values: Values = others.take(self._later.indices(axis, left), axis=axis)
        if position.leader == 0:
            values += self._item_value - position.best_bid * self._market.pays
        return values

    def _copy(self, values: Values) -> Values:
        blank: Values = next(self._blanks)
        blank[...] = values
        return blank

    def _first_able(self, bidder: int, price: int) -> int:
        return int(self._budgets[bidder].searchsorted(price))

    def _able(self, bidder: int, price: int) -> tuple[slice, ...]:
        """The part of the budgets in which `bidder` can pay `price`."""
        return (*[slice(None)] * bidder, slice(self._first_able(bidder, price), None))

    def _can_pay(self, bidder: int, price: int) -> Values:
        """That part as ones among zeros, along the bidder's own axis."""
        later_axes = len(self._budgets) - 1 - bidder
        return (self._budgets[bidder] >= price).astype(np.float64).reshape(-1, *[1] * later_axes)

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


@dataclass(frozen=True)
class BestResponse:
    """The full-information benchmark: the best play of a bidder who knows values and budgets."""

    market: Market
    true_values: tuple[int, ...]

    @cached_property
    def _tables(self) -> dict[int, Table]:
        items = len(self.true_values)
        tables = {items: self.market.last_table()}
        for item in range(items - 1, 0, -1):
            tables[item] = self.market.table(item, self.true_values[item], tables[item + 1])
        return tables

    @cached_property
    def profit(self) -> float:
        market = self.market
        budgets = [np.array([budget]) for budget in market.budgets]
        rounds = ItemBidding(market, 0, self.true_values[0], self._tables[1], budgets)
        return rounds.value(Position(market.caps)).item()

    def score(
        self, item: int, bidding: Bidding, budgets: Mapping[str, int], action: Action | None
    ) -> Score:
        """A tie names the minimum bid as best. A jump bid that does better still has no regret."""
        if bidding.minimum_bid > budgets[self.market.names[0]]:
            # With nothing to choose, a verdict would reward the bidder who went broke soonest.
            return Score(regret=0.0, best=WITHDRAW)
        value, later = self.true_values[item], self._tables[item + 1]
        gain = self.market.choices(item, value, later, budgets, bidding)
        withdrawing, raising = gain(None), gain(bidding.minimum_bid)
        got = gain(action) if isinstance(action, int) else withdrawing
        # Values are sums of whole dollars, so a large item's rounding error is far below a cent.
        stake = sum(self.true_values) / 10_000
        best = bidding.minimum_bid if raising >= withdrawing - TOLERANCE * stake else WITHDRAW
        return Score.from_loss(max(raising, withdrawing) - got, stake=stake, best=best)


@lru_cache(maxsize=4)
def best_response(market: Market, true_values: tuple[int, ...]) -> BestResponse | None:
    """None past the size limit. Trials that repeat a problem share its tables."""
    return None if market.grids is None else BestResponse(market, true_values)


class BestResponses(Solution):
    best_response_profits: dict[str, float]
    """For each bidder who seeks profit against rule bidders alone."""

    def exhibits(self) -> Sequence[data.Figure]:
        return [
            data.Table(
                title="Best response to the rule bidders",
                caption="Full-information: the highest expected profit from minimum bids and "
                "withdrawal, for a bidder who knows the true values and every budget.",
                columns=("bidder", "expected profit"),
                rows=tuple(self.best_response_profits.items()),
            )
        ]

"""The best response to uncertain rivals, by backward induction over two sums of money.

The rivals count as one, who stays in as long as any of them would and spends their pooled money.
On each item the two sides raise in turn by the minimum. W_k(a, b) is the gain expected from item
k onward, with a left to the bidder and b to the rivals. It is held on an even grid and read
between its points by interpolation. The plan takes each item's limit as a fresh draw from the
present belief, and expects neither price cuts nor to learn more. Ties between bidding and
withdrawing go to bidding.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import JsonValue

from stridelab.core.beliefs import Beliefs, Prior, Recommendation
from stridelab.distributions import Floats
from stridelab.games.auction.ascending.adaptive.posterior import (
    RivalBelief,
    RivalPosterior,
    describe_tactic,
    last_answers,
    willingness,
)
from stridelab.games.auction.ascending.bidding import WITHDRAW, openings
from stridelab.games.auction.ascending.view import AuctionView

GRID_POINTS = 56
MAX_PRICES = 24
"""Finer raises are planned several at a time."""
ITEMS_PLANNED = 10
"""Items beyond these are a fractional knapsack at the prices expected for these."""
MOST_OVERBID = 1.3
"""The plan considers no bid above this multiple of an item's value, unless only items count."""
RIVALS_DESCRIBED = 5


@dataclass(frozen=True)
class Ladder:
    """The prices that the bidding on one item may climb."""

    prices: Floats
    step: float
    stays: Floats
    """For each price and the one above the last, the chance that some rival would bid it."""
    contested: float
    """The price expected if the rivals are left to bid against each other."""
    gains: Floats
    """The gain from winning at each price."""


class Plan:
    """W for the items after the present one. It stands until that item is sold."""

    def __init__(self, view: AuctionView, rivals: Sequence[RivalBelief]) -> None:
        self.item, lots = len(view.sales), view.briefing.lots
        self._spread = (len(rivals) + 1) / 2
        """The pooled money that it takes for one rival to pay a dollar, as it is shared out."""
        planned = range(self.item + 1, min(self.item + 1 + ITEMS_PLANNED, len(lots)))
        ladders = [_ladder(view, item, rivals) for item in planned]
        most_spent = MOST_OVERBID * sum(map(view.worth, range(self.item, planned.stop)))
        theirs = min(np.quantile(pooled_money(rivals), 0.95), most_spent * self._spread)
        self._own = np.linspace(0, max(view.budget, 1), GRID_POINTS)
        self._theirs = np.linspace(0, max(theirs, 1), GRID_POINTS)
        self._later = np.outer(self._beyond(view, planned, ladders), np.ones(GRID_POINTS))
        for ladder in reversed(ladders):
            bidding, withdrawing = self._choices(ladder, opening=True)
            self._later = np.maximum(bidding, withdrawing)

    def gains(self, ladder: Ladder, money: Floats, *, opening: bool) -> tuple[float, float]:
        """What the minimum bid and withdrawal each expect, if the rivals have that `money`."""
        choices = self._choices(ladder, opening=opening)
        bidding, withdrawing = (np.interp(money, self._theirs, c[-1]).mean() for c in choices)
        return float(bidding), float(withdrawing)

    def _choices(self, ladder: Ladder, *, opening: bool) -> tuple[Floats, Floats]:
        """The tables of bidding the first price, and of withdrawing instead."""
        prices, stays = ladder.prices, np.maximum(ladder.stays, 1e-12)
        paying = _spending(self._later, self._own)
        rivals_paying = _spending(self._later.T, self._theirs)
        asked = prices[0] + np.arange(len(stays)) * ladder.step
        can_pay = self._theirs >= (asked * self._spread)[:, None]

        def lost_at(price: float) -> Floats:
            return rivals_paying(max(price, ladder.contested)).T

        def answered(rung: int, known: float) -> Floats:
            return np.asarray(min(stays[rung] / known, 1) * can_pay[rung])

        def won_at(rung: int) -> Floats:
            return np.asarray(paying(prices[rung]) + ladder.gains[rung])

        def leading(rung: int, known: float) -> Floats:
            won = won_at(rung)
            return won + answered(rung + 1, known) * (trailing[rung + 2] - won)

        def if_able(values: Floats, rung: int) -> Floats:
            values[: self._own.searchsorted(prices[rung])] = -np.inf
            return values

        # trailing[j] is the value of being asked for price j while a rival leads just below it.
        top = len(prices)
        trailing = {top + j: lost_at(prices[-1] + j * ladder.step) for j in (0, 1)}
        for rung in range(top - 1, 0, -1):
            if opening or rung % 2 == 0:
                bidding = if_able(leading(rung, stays[rung - 1]), rung)
                trailing[rung] = np.maximum(bidding, lost_at(prices[rung - 1]))
        if not opening:
            return if_able(leading(0, 1), 0), lost_at(prices[0] - ladder.step)
        entered, alone = answered(0, 1), won_at(0)
        tied = (leading(0, stays[0]) + trailing[1]) / 2
        withdrawing = self._later + entered * (lost_at(prices[0]) - self._later)
        return if_able(alone + entered * (tied - alone), 0), withdrawing

    def _beyond(self, view: AuctionView, planned: range, ladders: Sequence[Ladder]) -> Floats:
        rest = range(planned.stop, len(view.briefing.lots))
        if not rest:
            return np.zeros(GRID_POINTS)
        paid = sum(ladder.prices[0] + ladder.step * ladder.stays.sum() for ladder in ladders)
        markup = paid / sum(ladder.prices[0] for ladder in ladders)
        costs = markup * np.array([view.briefing.lots[item].starting_price for item in rest])
        gains = np.array([max(view.gain(*each), 0) for each in zip(rest, costs, strict=True)])
        order = np.argsort(-gains / costs, kind="stable")
        spent, gained = (np.append(0, each[order].cumsum()) for each in (costs, gains))
        return np.asarray(np.interp(self._own, spent, gained))


def pooled_money(rivals: Sequence[RivalBelief]) -> Floats:
    """Equally likely totals. Each rival's quantiles are paired differently, as independent."""
    shuffled = (np.random.default_rng(n).permutation(r.money) for n, r in enumerate(rivals))
    return sum(shuffled, np.zeros(1))


def present_ladder(view: AuctionView, rivals: Sequence[RivalBelief]) -> Ladder:
    """The ladder from the minimum bid up, given who is still in and what each has bid."""
    bidding, item = view.bidding, len(view.sales)
    assert bidding is not None
    start, value = view.briefing.lots[item].starting_price, view.worth(item)
    prices, raises = _prices(view, item, bidding.minimum_bid, bidding.minimum_raise)
    stays = np.zeros((len(rivals), len(prices)))
    for row, (name, rival) in enumerate(zip(view.rivals, rivals, strict=True)):
        if name in bidding.withdrawn:
            continue
        made, (last_bid, _) = bidding.bids_by(name), last_answers(name, bidding)
        # The leader sits out the round of the minimum bid.
        coming = _bids_in(np.maximum(raises - (name == bidding.leader), 0), len(rivals))
        willing = willingness(prices, made + coming, start, value)
        if last_bid is not None:
            so_far = willingness([last_bid], [made - 1], start, value)
            willing = np.minimum(willing / np.maximum(so_far, 1e-12), 1)
        stays[row] = rival.tactics @ willing
    return _with_rivals(view, item, prices, stays, rivals)


def _ladder(view: AuctionView, item: int, rivals: Sequence[RivalBelief]) -> Ladder:
    start = view.briefing.lots[item].starting_price
    prices, raises = _prices(view, item, *openings(start, view.briefing.min_raise, 0)[0])
    willing = willingness(prices, _bids_in(raises, len(rivals)), start, view.worth(item))
    stays = np.array([rival.tactics @ willing for rival in rivals]).reshape(-1, len(prices))
    return _with_rivals(view, item, prices, stays, rivals)


def _prices(view: AuctionView, item: int, first: int, step: int) -> tuple[Floats, Floats]:
    """The prices worth planning and one more, with the number of raises that leads to each."""
    top = min(view.budget, MOST_OVERBID * view.worth(item) if view.seeks_profit else np.inf)
    count = max(int((top - first) // step), 0) + 1
    stride = -(-count // MAX_PRICES)
    raises = np.arange(0, count + stride, stride, dtype=np.float64)
    return first + step * raises, raises


def _bids_in(raises: Floats, rivals: int) -> Floats:
    """How often a rival bids during so many raises: in every round but those in which it leads."""
    return np.ceil(raises * rivals / (rivals + 1))


def _with_rivals(
    view: AuctionView, item: int, prices: Floats, stays: Floats, rivals: Sequence[RivalBelief]
) -> Ladder:
    """`stays` has a row for each rival, and a column for each of `prices`."""
    if len(rivals) > 1:  # Pooling their money would hide that one of them is broke.
        stays = stays * [(rival.money[:, None] >= prices).mean(axis=0) for rival in rivals]
    leaves = np.clip(1 - stays, 1e-12, 1)
    nobody = leaves.prod(axis=0)
    two_or_more = np.maximum(1 - nobody - nobody * (stays / leaves).sum(axis=0), 0)
    step = prices[1] - prices[0]
    contested = prices[0] + step * (two_or_more.sum() - 1)
    gains = np.array([view.gain(item, price) for price in prices[:-1]])
    return Ladder(prices[:-1], step, 1 - nobody, contested, gains)


def _spending(table: Floats, grid: Floats) -> Callable[[float], Floats]:
    """Gives `table` once an amount is spent from the money of its rows, which stops at 0."""
    size, step = len(grid), float(grid[1])
    padded = table.take(np.arange(-size - 1, size), axis=0, mode="clip")
    near, falls = padded[1:], padded[:-1] - padded[1:]

    def after(amount: float) -> Floats:
        whole, share = divmod(float(amount) / step, 1)
        start = size - int(min(whole, size))
        return near[start : start + size] + share * falls[start : start + size]

    return after


class AuctionBeliefs(Beliefs[AuctionView]):
    learns = True

    def __init__(self, view: AuctionView, prior: Prior) -> None:
        super().__init__(view, prior)
        kept: Any = prior.learned or {}
        self.posteriors = {name: RivalPosterior(name, view, kept.get(name)) for name in view.rivals}
        self.rivals: list[RivalBelief] = []
        self.plan: Plan | None = None

    def update(self, view: AuctionView) -> None:
        """Take in the bids that `view` shows. A plan made before the last sale is dropped."""
        super().update(view)
        for posterior in self.posteriors.values():
            posterior.update(view)
        self.rivals = [posterior.belief(view) for posterior in self.posteriors.values()]
        if self.plan is not None and self.plan.item != len(view.sales):
            self.plan = None

    def best_response(self) -> Recommendation:
        view = self.view
        assert view.bidding is not None
        bid = view.bidding.minimum_bid
        if bid > view.budget:
            reason = f"The minimum bid, {bid}, is more than the {view.budget} that I have left."
            return Recommendation(action=WITHDRAW, reasons=(reason,))
        self.plan = self.plan or Plan(view, self.rivals)
        ladder, money = present_ladder(view, self.rivals), pooled_money(self.rivals)
        bidding, withdrawing = self.plan.gains(ladder, money, opening=view.bidding.leader is None)
        # The minimum bid wins unless some rival is both willing and able to go above it.
        above = ladder.prices[0] + ladder.step
        able = max(((rival.money >= above).mean() for rival in self.rivals), default=0)
        chance = float(1 - ladder.stays[1] * able)
        unit = "in profit" if view.seeks_profit else "items"
        described = [
            f"I believe that {name} {describe_tactic(rival.tactics)}, and has about "
            f"{np.median(rival.money):.0f} left."
            for name, rival in zip(view.rivals[:RIVALS_DESCRIBED], self.rivals, strict=False)
        ]
        return Recommendation(
            action=bid if bidding >= withdrawing else WITHDRAW,
            reasons=(
                *described,
                f"The chance that no rival goes above {bid} is {chance:.0%}.",
                f"From now on, bidding expects {bidding:z.6g} {unit}, and withdrawing "
                f"{withdrawing:z.6g}.",
            ),
            figures={
                "chance_of_winning": chance,
                "gain_if_bid": bidding,
                "gain_if_withdraw": withdrawing,
            },
        )

    def to_keep(self, payoff: float | None) -> JsonValue:
        return {name: rival.to_keep() for name, rival in self.posteriors.items()}

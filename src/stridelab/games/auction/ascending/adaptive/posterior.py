"""A posterior over each rival's way of bidding and its budget, from its bids and withdrawals.

A rival stays in while it can pay and is willing. It is willing for a fixed number of bids on an
item, or up to a share of the item's value, or up to a multiple of its starting price. A limit
varies from item to item by logistic noise. Rivals are independent of each other.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from pydantic import JsonValue

from stridelab.distributions import Floats
from stridelab.games.auction.ascending.bidding import Bidding, spent_by
from stridelab.games.auction.ascending.view import AuctionView

SURPRISE = 0.003
"""The likelihood of bidding that a hypothesis cannot explain, so that none is ever ruled out."""
FORGETTING = 0.02
"""The share of the first prior that returns at each new auction, in case a rival has changed."""
EQUAL_BUDGET_PRIOR = 0.3
MONEY_QUANTILES = 32

_CAPS = np.array([*range(13), 16, 25, 10**9])
_SPREADS = np.array([0.01, 0.04, 0.1, 0.2])
_SHARES = np.linspace(0.3, 1.5, 49)
_MARKUPS = np.linspace(1.05, 3.05, 21)
_FAMILY_SIZES = np.array([len(_CAPS), len(_SHARES) * len(_SPREADS), len(_MARKUPS) * len(_SPREADS)])
_TACTIC_PRIOR = np.repeat(np.array([0.3, 0.5, 0.2]) / _FAMILY_SIZES, _FAMILY_SIZES)
_BUDGET_EDGES = np.append(0, np.geomspace(0.2, 5, 100))
"""As multiples of the bidder's own. A last hypothesis is that the two are equal."""


def willingness(prices: ArrayLike, bids_made: ArrayLike, start: float, value: float) -> Floats:
    """By tactic and price, the chance that a rival who has made so many bids would bid again."""
    limits = np.concatenate([_SHARES * max(value, 1), _MARKUPS * start])
    room = np.log(limits)[:, None, None] - np.log(prices)
    below_limit = (1 + np.tanh(room / (2 * _SPREADS[:, None]))) / 2
    return np.vstack([_CAPS[:, None] > bids_made, below_limit.reshape(-1, np.size(prices))])


class RivalBelief(NamedTuple):
    """What is believed of one rival at present."""

    tactics: Floats
    money: Floats
    """Evenly spaced quantiles of what it has left."""


class RivalPosterior:
    def __init__(self, name: str, view: AuctionView, kept: Any = None) -> None:
        self.name = name
        own = max(view.briefing.starting_budget, 1)
        self._least = np.append(_BUDGET_EDGES[:-1], 1) * own
        self._most = np.append(_BUDGET_EDGES[1:], 1) * own
        budgets = np.exp(-((np.log(_BUDGET_EDGES[1:]) / 0.6) ** 2) / 2)
        budgets = np.append(budgets * (1 - EQUAL_BUDGET_PRIOR) / budgets.sum(), EQUAL_BUDGET_PRIOR)
        tactics = _TACTIC_PRIOR
        if kept:
            tactics = _recalled(kept["tactics"], tactics)
            budgets = _recalled(kept["budgets"], budgets)
        self._weights = np.outer(tactics, budgets)
        for told in view.briefing.disclosed:
            if told.name == name:
                self._least[:] = self._most[:] = told.budget
                if told.max_bids is not None:
                    self._weights[:] = 0
                    self._weights[np.abs(_CAPS - told.max_bids).argmin(), -1] = 1
        self._sales_seen = 0

    def update(self, view: AuctionView) -> None:
        """Take in the items that have been sold since the last call."""
        for item in range(self._sales_seen, len(view.sales)):
            self._weights = self._given(view, item, view.sales[item].bidding)
        self._sales_seen = len(view.sales)

    def belief(self, view: AuctionView) -> RivalBelief:
        """The belief once the bids on the present item count too."""
        weights, last_bid = self._weights, None
        if view.bidding is not None:
            weights = self._given(view, len(view.sales), view.bidding)
            last_bid, _ = last_answers(self.name, view.bidding)
        middles = (self._least + self._most) / 2
        order = middles.argsort(kind="stable")
        ranks = (np.arange(MONEY_QUANTILES) + 0.5) / MONEY_QUANTILES
        budgets = middles[order][weights.sum(axis=0)[order].cumsum().searchsorted(ranks)]
        left = budgets - spent_by(self.name, view.sales)
        return RivalBelief(weights.sum(axis=1), np.maximum(left, last_bid or 0))

    def to_keep(self) -> JsonValue:
        """The two marginal beliefs, without their negligible parts."""
        marginals = {"tactics": self._weights.sum(axis=1), "budgets": self._weights.sum(axis=0)}
        return {
            name: {str(i): float(f"{w:.3g}") for i, w in enumerate(marginal) if w > 1e-5}
            for name, marginal in marginals.items()
        }

    def _given(self, view: AuctionView, item: int, bidding: Bidding) -> Floats:
        spent = spent_by(self.name, view.sales[:item])
        start, value = view.briefing.lots[item].starting_price, view.worth(item)

        def would_bid(price: int, bids_made: int) -> Floats:
            can_pay = (self._most - spent - price + 1) / (self._most - self._least + 1)
            return np.outer(willingness([price], [bids_made], start, value), can_pay.clip(0, 1))

        last_bid, refused = last_answers(self.name, bidding)
        made = bidding.bids_by(self.name)
        likelihood = 1.0 if last_bid is None else would_bid(last_bid, made - 1)
        if refused is not None:
            likelihood = np.maximum(likelihood - would_bid(refused, made), 0)
        weights: Floats = self._weights * (likelihood + SURPRISE)
        return np.asarray(weights / weights.sum())


def last_answers(name: str, bidding: Bidding) -> tuple[int | None, int | None]:
    """The bidder's last bid on an item, and the price at which it then withdrew, if it did."""
    last_bid = refused = best = None
    for past in bidding.rounds:
        if name in past.withdrawn:
            refused = past.starting_price if best is None else best + bidding.minimum_raise
        elif name in past.bids:
            last_bid, refused = past.bids[name], None
        best = max(past.bids.values(), default=best)
    return last_bid, refused


def describe_tactic(weights: Floats) -> str:
    """The likeliest way of bidding, with its mean parameter and its chance."""
    by_family = np.split(weights, _FAMILY_SIZES.cumsum()[:-1])
    family = int(np.argmax([part.sum() for part in by_family]))
    part = by_family[family]
    if family == 0:
        cap = _CAPS[part.argmax()]
        way = "bids while it can pay" if cap == _CAPS[-1] else f"makes {cap} bids on an item"
    else:
        mean = np.average((_SHARES, _MARKUPS)[family - 1].repeat(len(_SPREADS)), weights=part)
        way = f"bids up to {mean:.0%} of an item's {('value', 'starting price')[family - 1]}"
    return f"{way} ({part.sum():.0%} for this kind of limit)"


def _recalled(kept: Mapping[str, float], prior: Floats) -> Floats:
    weights = FORGETTING * prior
    weights[list(map(int, kept))] += list(kept.values())
    return weights

"""A seat's offers as the finite space of outcomes that other libraries' negotiators need."""

from typing import Any

import numpy as np

from stridelab.core.multiples import round_down, round_up
from stridelab.core.spaces import Action
from stridelab.errors import InputError
from stridelab.games.bargaining.history import QUIT
from stridelab.games.bargaining.multi.terms import PackageTerms
from stridelab.games.bargaining.terms import opposite
from stridelab.games.bargaining.view import BargainerView

MAX_OUTCOMES = 5000
MAX_STEPS = 200


class OutcomeGrid:
    """An outcome gives each issue a level, from 0, the worst for the seat, to `steps`, the best.

    A price is one issue, whose worst level is the seat's limit.
    """

    def __init__(self, view: BargainerView) -> None:
        terms, seat = view.terms, view.seat
        self._best, self._worst = (np.ravel(terms.ideal(s)) for s in (seat, opposite(seat)))
        weights, self.least_utility = np.ones(1), 0.0
        if isinstance(terms, PackageTerms):
            weights, self.least_utility = terms.weights(seat, 1), view.walk_away or 0.0
        else:
            room = min(
                max(view.gain(terms.ideal(seat)) - view.least_gain(1), 0), terms.span(seat, 1)
            )
            self._worst = self._best + (room if seat == "buyer" else -room)
        self.weights: list[float] = (weights / weights.sum()).tolist()
        """What each issue adds to the seat's utility, of at most 1."""
        self.steps = min(int(MAX_OUTCOMES ** (1 / len(weights))) - 1, MAX_STEPS)
        if not self.steps:
            raise InputError(f"{len(weights)} issues pass the limit of {MAX_OUTCOMES:,} outcomes")
        if terms.tick is not None:
            ticks = round(float(np.ptp([self._best[0], self._worst[0]])) / terms.tick)
            self.steps = min(self.steps, max(ticks, 1))

    def outcome(self, offer: Any) -> tuple[int, ...]:
        """The nearest one."""
        ranges = self._best - self._worst
        shares = (np.ravel(offer) - self._worst) / np.where(ranges, ranges, np.inf)
        return tuple((shares.clip(0, 1) * self.steps).round().astype(int).tolist())

    def offer(self, view: BargainerView, outcome: tuple[int, ...] | None) -> Action:
        """The legal offer for an outcome, rounded in the seat's favour. None is the best one."""
        terms, seat = view.terms, view.seat
        shares = np.ones(len(self.weights)) if outcome is None else np.divide(outcome, self.steps)
        offer: Any
        if isinstance(terms, PackageTerms):
            offer = terms.package(seat, shares)
        elif terms.may_quit and view.gain(terms.ideal(seat)) < view.least_gain(view.round):
            return QUIT
        else:
            price = float((self._worst + shares * (self._best - self._worst))[0])
            offer = (round_up if seat == "seller" else round_down)(price, terms.tick)
        return view.space.check(terms.held(seat, offer, view.round, view.walk_away))

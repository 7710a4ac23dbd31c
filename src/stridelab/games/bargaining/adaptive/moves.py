"""From a plan to a legal move."""

from typing import Any

import numpy as np

from stridelab.core.decision import TOLERANCE
from stridelab.core.spaces import Action
from stridelab.games.bargaining.adaptive.planning import Plan
from stridelab.games.bargaining.history import QUIT, offers_in
from stridelab.games.bargaining.view import BargainerView


def offer_for(view: BargainerView, plan: Plan) -> Action:
    """The plan's offer, which is never worse for the other side than the last one, or quitting."""
    terms, seat, number = view.terms, view.seat, view.round
    outside, slack = terms.outside_option(seat), TOLERANCE * terms.stake(seat, number)
    earlier = [o for t, o in enumerate(offers_in(view.history), 1) if terms.proposer(t) == seat]

    def keeps_its_word(offer: Any) -> bool:
        # Issues can be discounted unequally, so both today's weights and the first ones count.
        return not earlier or all(
            terms.claim(seat, offer, t) <= terms.claim(seat, earlier[-1], t) + TOLERANCE
            for t in (1, number)
        )

    offer = terms.held(seat, terms.offer_claiming(seat, plan.claim, number), number, view.walk_away)
    if not keeps_its_word(offer):
        offer = terms.held(seat, _between(view, earlier[-1], offer), number, view.walk_away)
    if terms.may_quit and (plan.merit < outside - slack or view.gain(offer) < outside - slack):
        return QUIT
    if view.gain(offer) < -slack:
        return terms.held(seat, terms.ideal(seat), number, view.walk_away)  # type: ignore[no-any-return]
    return view.space.check(offer)


def _between(view: BargainerView, last: Any, wanted: Any) -> Any:
    """The last offer, with whatever `wanted` concedes beyond it on any issue."""
    terms = view.terms
    if not isinstance(last, tuple):
        return terms.offer_claiming(view.seat, terms.claim(view.seat, last, view.round), view.round)
    conceding = np.minimum if view.seat == "seller" else np.maximum
    shares = conceding(last, wanted)
    return terms.package(view.seat, shares if view.seat == "seller" else 1 - shares)  # type: ignore[attr-defined]


def response_to(view: BargainerView, waiting: Plan) -> str:
    """Accept, reject or quit, given the best plan after a rejection."""
    terms, gain = view.terms, view.gain(view.offer)
    outside, slack = terms.outside_option(view.seat), TOLERANCE * terms.stake(view.seat, view.round)
    gainful = view.may_accept(view.offer) and gain >= outside - slack
    if gainful and gain + waiting.premium >= waiting.merit - slack:
        return "accept"
    return QUIT if terms.may_quit and waiting.merit < outside - slack else "reject"

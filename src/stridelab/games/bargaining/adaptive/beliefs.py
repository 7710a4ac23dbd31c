"""The best response of `adaptive` in the bargaining games, with its reasons."""

from bisect import bisect_right
from dataclasses import replace
from functools import cached_property, lru_cache

import numpy as np

from stridelab.core.beliefs import Beliefs, Recommendation
from stridelab.core.spaces import Action
from stridelab.games.bargaining.adaptive.planning import (
    Plan,
    Planner,
    is_hopeless,
    offer_for,
    response_to,
)
from stridelab.games.bargaining.adaptive.posterior import SILENCE, Posterior, Signals
from stridelab.games.bargaining.adaptive.preferences import Preferences, with_estimate
from stridelab.games.bargaining.adaptive.trades import Trades
from stridelab.games.bargaining.history import QUIT
from stridelab.games.bargaining.issues.terms import IssuesView
from stridelab.games.bargaining.terms import PriceTerms, opposite
from stridelab.games.bargaining.view import BargainerView
from stridelab.text.display import format_action

ROUNDS_ALL_PLANNED = 100
"""In longer talks a plan is kept for some rounds, and for fewer as the deadline nears."""
PLANS_IN_LONG_TALKS = 20
EQUAL_WORTH = 0.02
"""Packages count as equal if they differ by this part of the way from the worst to the best."""
LEAST_DIFFERENCE = 0.1
"""How far apart two such packages must be, summed over issues that each run from 0 to 1."""
_VERDICTS = {"accept": "Accept", "reject": "Reject", QUIT: "Walk away"}


class Outlook:
    """The posterior at one moment of the talks, and the plan from the seat's next offer on."""

    def __init__(self, view: BargainerView, signals: Signals = SILENCE) -> None:
        self.signals = signals
        self.preferences: Preferences | None = None
        if isinstance(view, IssuesView):
            view, self.preferences = with_estimate(view, signals)
        self.view = view
        self.posterior = Posterior.at(view, signals)
        self.round = view.round + (view.offer is not None)

    @cached_property
    def plan(self) -> Plan:
        return Planner(self.posterior, self.round).best()

    def after_rejection(self, view: BargainerView) -> Plan:
        """The best plan if the offer on the table is rejected, valued in this round's money."""
        terms, seat = view.terms, view.seat
        if terms.is_last(view.round):
            return Plan(claim=0.0, value=terms.outside_option(seat), deal_chance=0.0, premium=0.0)
        chance = (1 - terms.breakdown_risk) * self.plan.deal_chance
        value = terms.value_of_waiting(seat, self.plan.value)
        return replace(self.plan, value=value, deal_chance=chance)

    def offers(self, view: BargainerView) -> list[Action]:
        """What to offer at `view`, the best first; or only `QUIT`."""
        if is_hopeless(view, self.plan):
            return [QUIT]
        if self.preferences is None:
            return [offer_for(view, self.plan)]
        return [*self._packages] or [QUIT]

    def acceptance_chance(self, offer: Action) -> float:
        if self.preferences is not None:
            return self._trades.chance(str(offer))
        claim = self.view.terms.claim(self.view.seat, offer, self.round)
        return self.posterior.acceptance_chance(self.round, claim)

    @cached_property
    def _trades(self) -> Trades:
        assert self.preferences is not None
        return Trades(self.posterior, self.preferences, self.round)

    @cached_property
    def _packages(self) -> list[str]:
        return self._trades.ranked(self.plan)


def planned_at(view: BargainerView) -> BargainerView:
    """The view whose outlook decides at `view`: the latest answer to an offer, or an earlier one.

    A rejection of one's own tells nothing, so a counter-offer shares the outlook of its response.
    """
    terms, theirs = view.terms, view.round - (view.offer is None)
    if theirs < 1 or terms.proposer(theirs) == view.seat:
        return view
    if terms.has_deadline and terms.rounds > ROUNDS_ALL_PLANNED:
        planned = _rounds_planned(terms.rounds, 2 - theirs % 2)
        theirs = planned[bisect_right(planned, theirs) - 1]
    history = view.history[: 2 * theirs - 1]
    return view.model_copy(
        update={"round": theirs, "history": history, "offer": history[-1].action}
    )


@lru_cache(maxsize=16)
def _rounds_planned(rounds: int, first: int) -> list[int]:
    planned = [first]
    while (last := planned[-1]) < rounds:
        gap = min(rounds // PLANS_IN_LONG_TALKS, (rounds - last) // 3, 2 * last)
        planned.append(last + max(gap - gap % 2, 2))
    return planned


class BargainingBeliefs(Beliefs[BargainerView]):
    """The beliefs follow from the latest view and signals alone, so talks can be joined midway."""

    signals: Signals = SILENCE
    _outlook: Outlook | None = None

    @property
    def outlook(self) -> Outlook:
        view, known = planned_at(self.view), self._outlook
        if known is None or (known.view.history, known.signals) != (view.history, self.signals):
            known = self._outlook = Outlook(view, self.signals)
        return known

    def best_response(self) -> Recommendation:
        view, outlook = self.view, self.outlook
        amount, outside = view.describe_amount, view.terms.outside_option(view.seat)
        figures = {"walk_away_value": outside}
        if view.offer is None:
            # While a plan is kept, each of its packages is tried in turn.
            plan, offers = outlook.plan, outlook.offers(view)
            action = offers[(view.round - outlook.round) // 2 % len(offers)]
            verdict = "Walk away: no offer can be expected to do better."
            if action != QUIT:
                chance = figures["acceptance_chance"] = _acceptance_chance(outlook, action)
                verdict = (
                    f"Offer {format_action(action)}, which would give you about "
                    f"{amount(view.gain(action))}. The chance that it is taken is {chance:.0%}."
                )
        else:
            plan = outlook.after_rejection(view)
            action = response_to(view, plan)
            gain = figures["offer_value"] = view.gain(view.offer)
            bound = "the range of your options" if isinstance(view, IssuesView) else "your limit"
            beyond = f", but is beyond {bound}" * (not view.may_accept(view.offer))
            verdict = f"{_VERDICTS[action]}: their offer gives you {amount(gain)}{beyond}."
        prospects = (
            f"Bargaining on is worth about {amount(plan.value)}, and ends in a deal with chance "
            f"{plan.deal_chance:.0%}; walking away is worth {amount(outside)}."
        )
        figures |= {"bargaining_value": plan.value, "deal_chance": plan.deal_chance}
        beliefs, believed = _describe(outlook)
        return Recommendation(
            action=action, reasons=(verdict, *beliefs, prospects), figures=figures | believed
        )

    def equal_offers(self, offer: Action) -> list[Action]:
        """Clearly other packages that give the seat about as much, the likeliest first."""
        view = self.view
        margin = EQUAL_WORTH * view.terms.span(view.seat, view.round)
        assert isinstance(view, IssuesView)
        sizes, chosen = np.array([len(issue.options) for issue in view.terms.issues]), [offer]

        def is_new(package: Action) -> bool:
            others = np.array([view.terms.choices(str(each)) for each in chosen])
            distances = (np.abs(others - view.terms.choices(str(package))) / sizes).sum(axis=1)
            return bool(distances.min() >= min(LEAST_DIFFERENCE, 1 / sizes.min()))

        for each in self.outlook.offers(view):
            if each != QUIT and abs(view.gain(each) - view.gain(offer)) <= margin and is_new(each):
                chosen.append(each)
        return chosen[1:]


_acceptance_chance = lru_cache(maxsize=64)(Outlook.acceptance_chance)


@lru_cache(maxsize=4)
def _describe(outlook: Outlook) -> tuple[list[str], dict[str, float]]:
    """What is believed of the counterpart's limit, manner and patience, in words and figures."""
    posterior = outlook.posterior
    view, particles = posterior.view, posterior.particles
    low, middle, high = posterior.quantiles(particles.limit, np.array([0.1, 0.5, 0.9])).tolist()
    scripted, late = ~particles.rational, particles.lateness
    answering = scripted & (particles.reciprocity + particles.pull > 0)
    timed = scripted & ~answering & (particles.extent > 0.3)
    manners = {
        "plays the equilibrium": particles.rational,
        "answers your concessions": answering,
        "holds out and concedes late": timed & (late > 0.65),
        "concedes steadily": timed & (late <= 0.65) & (late >= 0.35),
        "concedes early": timed & (late < 0.35),
        "hardly concedes": scripted & ~answering & ~timed,
    }
    chances = {manner: float(posterior.weights @ among) for manner, among in manners.items()}
    first, second = sorted(chances, key=chances.__getitem__, reverse=True)[:2]
    or_else = f", or else {second} ({chances[second]:.0%})" * (chances[second] >= 0.1)
    patience = round(float(posterior.quantiles(particles.deadline, np.array([0.5]))[0]))
    ends = [view.describe_claim(claim) for claim in (low, high)]
    if view.seat == "buyer" or not isinstance(view.terms, PriceTerms):
        ends.reverse()
    scale = " of the way from its worst package to its best" * isinstance(view, IssuesView)
    sentences = [
        f"The {opposite(view.seat)}'s limit, where it stops conceding, is probably near "
        f"{view.describe_claim(middle)}{scale}, and with 80% chance "
        f"between {ends[0]} and {ends[1]}.",
        f"It most likely {first} ({chances[first]:.0%}){or_else}.",
    ]
    if posterior.weights @ timed >= 0.5:
        sentences.append(f"It should reach its limit around round {patience}.")
    figures = {"equilibrium_chance": chances["plays the equilibrium"], "patience": float(patience)}
    if isinstance(view.terms, PriceTerms):
        prices = sorted(view.terms.price_of_claim(view.seat, each) for each in (low, middle, high))
        figures |= dict(zip(("limit_low", "limit", "limit_high"), prices, strict=True))
    if isinstance(view, IssuesView) and outlook.preferences is not None:
        names, weights = [issue.name for issue in view.terms.issues], outlook.preferences.weights
        shares = weights.mean(axis=0) / weights.mean(axis=0).sum()
        figures |= {f"weight of {n}": w for n, w in zip(names, shares.tolist(), strict=True)}
        if np.ptp(shares) > 0.1:
            most, least = names[shares.argmax()], names[shares.argmin()]
            sentences.append(f"It seems to care most about {most}, and least about {least}.")
    return sentences, figures

"""The best response to a posterior, by playing candidate plans out against sampled particles.

A plan is a claim to make now and a curve of falling claims after it. It accepts an offer that is
as good as its next claim. A claim is valued by the best plan for each reply that it may draw,
blended with the best plan for each single particle, as later offers will tell more. The plan is
made afresh at every move. Amounts are in the money of the round being planned.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stridelab.core.decision import TOLERANCE
from stridelab.core.spaces import Action
from stridelab.distributions import Floats
from stridelab.games.bargaining.adaptive.particles import Stance
from stridelab.games.bargaining.adaptive.posterior import Posterior, spread_of
from stridelab.games.bargaining.history import QUIT, offers_in
from stridelab.games.bargaining.issues.terms import IssueTerms
from stridelab.games.bargaining.terms import PriceTerms
from stridelab.games.bargaining.view import BargainerView

SAMPLES = 120
REPLY_GROUPS = 6
"""The counterpart's next offers are sorted into this many groups, each with its own best plan."""
TURNS_PLANNED = 6
ROUNDS_RECALLED = 100
OFFERS_COMPARED = 4
LEARNING = 0.05
MOST_LEARNING = 0.8
"""The weight of the best plan for each single particle: for each round to come, and at most."""
DEAL_PREMIUM = 0.15
"""What a deal is worth for its own sake, as a part of the surplus that is expected."""
_HASTE = 0.001
"""What the whole time to a deadline costs at least, so that of equal plans the quicker is taken."""
_RETRACTS = 1.5
"""The shock past which a counterpart refuses a package that it once offered."""
_ENDLESS_HORIZON = 40
_ENDLESS_DISCOUNT = 0.99
"""With no deadline, a plan that delays at no cost would be put off for ever."""
_CURVES = np.array([(1, 1), (1, 2.5), (1, 40), (0.35, 1), (0, 1)])
"""Each curve's part of the horizon, and its power."""
_FINAL_RANKS = np.array([0.02, 0.1, 0.25, 0.45, 0.75])
_FORECAST_ERROR = 0.1
"""The spread of a threshold, as a part of its distance from the counterpart's last offer."""


@dataclass(frozen=True)
class Plan:
    claim: float
    """What to claim in the first round of the plan."""
    value: float
    """What the plan is expected to bring."""
    deal_chance: float
    premium: float
    """What a deal counts for beside its gain."""
    fallback: float = 0.0
    """Its merit if the first claim is refused."""

    @property
    def merit(self) -> float:
        return self.value + self.premium * self.deal_chance


@cache
def _shocks() -> Floats:
    return np.random.default_rng(0).standard_normal((2 * TURNS_PLANNED + 4, SAMPLES))


class Planner:
    """Finds the best plan from `first_round`, which is still to be played.

    Claims are those of the seat, as of that round. Arrays run over first claims, curves and
    sampled particles, in that order.
    """

    def __init__(self, posterior: Posterior, first_round: int) -> None:
        self.sample, self.first = posterior.sample(SAMPLES), first_round
        self.view = view = posterior.view
        self.terms, self.seat = terms, seat = view.terms, view.seat
        self.outside = terms.outside_option(seat)
        most = 1 - _HASTE / terms.rounds if terms.has_deadline else _ENDLESS_DISCOUNT
        self.discount = min(terms.discount(seat), most)
        cost = terms.round_cost(seat) / terms.span(seat, first_round)
        self.decay = 1 - self.discount * (1 - terms.breakdown_risk) + cost
        self.rounds = self._rounds_planned()
        self._frontier = cache(view.frontier)

        offers = offers_in(view.history)
        recalled = spread_of(offers, ROUNDS_RECALLED)
        claims = {t: terms.claim(seat, offers[t - 1], first_round) for t in recalled}
        own = [claims[t] for t in recalled if self._offers_in(t)]
        theirs = [t for t in recalled if not self._offers_in(t)]
        self.lowest_claim = min(own, default=None)
        self.most_granted = max((claims[t] for t in theirs), default=-np.inf)
        self.ideal = terms.claim(seat, terms.ideal(seat), first_round)
        self.floor = self._claim_giving(view.least_gain(first_round))
        self.ceiling = max(min([self.ideal, *own[-1:]]), self.floor)
        self.wastes = np.array([self._waste(t) for t in theirs[-OFFERS_COMPARED:]] or [0.0])
        """What the counterpart's latest packages cost this seat by not trading the right issues."""
        self.best_package = -np.inf
        """The most that one of them gave, if that was enough. It would probably take it again."""
        if theirs and isinstance(terms, IssueTerms):
            best = max(map(view.gain, set(offers[(theirs[0] - 1) % 2 :: 2])))
            self.best_package = best if best >= view.least_gain(first_round) else -np.inf

    def best(self) -> Plan:
        first_claims = self._first_claims()
        values, deals, replies, refusals = self._play(first_claims)
        surplus = self._gain(self.sample.particles.limit, self.first) - self.outside
        premium = DEAL_PREMIUM * float(surplus[surplus > 0].mean()) if (surplus > 0).any() else 0.0
        merits = values + premium * deals

        groups = _groups(replies)
        by_group = (merits @ groups).argmax(axis=1) @ groups.T
        learning = min(LEARNING * (self.rounds[-1] - self.first), MOST_LEARNING)

        def expected(outcomes: Floats) -> Floats:
            grouped, single = (
                np.take_along_axis(outcomes, curves[:, None], axis=1).mean(axis=(1, 2))
                for curves in (by_group.astype(np.intp), merits.argmax(axis=1))
            )
            return np.asarray((1 - learning) * grouped + learning * single)

        value, deal = expected(values), expected(deals)
        best = int(np.argmax(value + premium * deal))
        refused = refusals[best, 0]
        later = merits[best][:, refused] if refused.any() else merits[-1]
        fallback = float(later.mean(axis=1).max())
        return Plan(
            float(first_claims[best]), float(value[best]), float(deal[best]), premium, fallback
        )

    def _offers_in(self, number: int) -> bool:
        return self.terms.proposer(number) == self.seat

    def _gain(self, claims: float | Floats, number: int) -> Floats:
        """What the efficient offers with these claims give the seat in that round."""
        knots, gains = self._frontier(number)
        if isinstance(self.terms, PriceTerms):  # much quicker than interpolating
            slope = (gains[1] - gains[0]) / (knots[1] - knots[0])
            return np.asarray(gains[0] + slope * (claims - knots[0]))
        return np.asarray(np.interp(claims, knots, gains))

    def _claim_giving(self, gain: float) -> float:
        claims, gains = self._frontier(self.first)
        return float(np.interp(gain, gains, claims))

    def _waste(self, number: int) -> float:
        offer = self.view.history[2 * (number - 1)].action
        efficient = self._gain(self.terms.claim(self.seat, offer, number), number)
        return float(efficient) - self.view.model_copy(update={"round": number}).gain(offer)

    def _rounds_planned(self) -> list[int]:
        """Every round to come if they are few, and otherwise pairs of rounds spread over them."""
        terms, first, decay = self.terms, self.first, self.decay
        last = terms.rounds if terms.has_deadline else max(_ENDLESS_HORIZON, first + 7)
        last = min(last, first + max(int(2.5 / decay), 2 * TURNS_PLANNED - 1))
        if last - first < 2 * TURNS_PLANNED:
            return list(range(first, last + 1))
        shares = np.array([0.25, 0.5, 0.8]) ** (1 + min(decay * (last - first), 1))
        turns = {0, 1, *(shares * (last - first) / 2).round().astype(int).tolist()}
        pairs = {first + 2 * turn + second for turn in turns for second in (0, 1)}
        return sorted({*pairs, last - 2, last - 1, last})

    def _first_claims(self) -> Floats:
        sample = self.sample
        low = min(max(self.floor, self._level_granted(), self._held_claim()), self.ceiling)
        spread = np.linspace(low, self.ceiling, 9)
        if not self._offers_in(self.first):
            return spread
        thresholds = sample.thresholds(self.first, self.ceiling)
        likely = np.quantile(thresholds, np.linspace(0.02, 0.95, 10), method="lower")
        rational = thresholds[sample.particles.rational]
        claims = np.concatenate([spread, likely, np.sort(rational)[len(rational) // 2 :][:1]])
        return np.unique([self._legal(claim) for claim in claims.clip(low, self.ceiling).tolist()])

    def _held_claim(self) -> float:
        """The least to claim now, given the part of what is at stake that each round costs.

        A concession cannot be taken back, and tells of the seat's limit. So while waiting is
        cheap, most of the way to the limit is left for the last turns.
        """
        left = max(self.terms.rounds - self.first, 1)
        due = (2 / left) ** 2 + 10 * self.decay * left
        if due >= 1 or not self.terms.has_deadline:
            return -np.inf
        best, least = self._gain(np.array([self.ideal, self.floor]), self.first)
        return self._claim_giving(best - due * (best - least))

    def _level_granted(self) -> float:
        """A claim that the counterpart is nearly sure to accept, as it has offered as much."""
        sample = self.sample
        if not sample.last_offered:
            return self.floor
        if self.best_package > -np.inf:
            return self._claim_giving(self.best_package)
        lowest = float(np.min(sample.stance.level - 2 * sample.scatter))
        # Only a last offer asks for less than the counterpart once offered.
        is_last = not any(map(self._offers_in, self.rounds[1:]))
        return lowest if is_last else max(lowest, self.most_granted - 2 * self.terms.claim_error)

    def _legal(self, claim: float) -> float:
        """The claim of the legal price next to `claim`. Packages are rounded once one is chosen."""
        terms = self.terms
        if terms.tick is None or not isinstance(terms.ideal(self.seat), float):
            return claim
        legal = terms.claim(
            self.seat, terms.offer_claiming(self.seat, claim, self.first), self.first
        )
        return legal if legal >= self.floor - 1e-12 else legal + terms.claim_step

    def _curves(self, first_claims: Floats) -> tuple[list[Floats], Floats]:
        """Each plan's claim in each planned round, and the round in which it makes its last."""
        own = [t for t in self.rounds if self._offers_in(t)] or self.rounds
        reachable = self.sample.thresholds(own[-1], self.ceiling)
        if not (gainful := reachable[reachable >= self.floor]).size:
            gainful = np.array([self.floor])
        finals = np.quantile(gainful, _FINAL_RANKS, method="lower")
        has_package = self.best_package > -np.inf
        finals = np.unique([*finals, self.floor if has_package else (finals[0] + self.floor) / 2])
        curves = _CURVES if self.terms.round_cost(self.seat) or self.outside else _CURVES[:-1]
        reach, power = (np.repeat(column, len(finals))[:, None] for column in curves.T)
        start = first_claims[:, None, None]
        fall = np.maximum(start - np.tile(finals, len(curves))[:, None], 0)
        length = np.maximum(reach * (own[-1] - self.first), 1e-9)
        claims = [
            start - fall * np.minimum((t - self.first) / length, 1) ** power for t in self.rounds
        ]
        return claims, self.first + length

    def _play(self, first_claims: Floats) -> tuple[Floats, Floats, Floats, NDArray[np.bool_]]:
        """Each plan's payoff and chance of a deal against each particle, the particles' next
        offers, and whether they refuse each plan's first claim."""
        sample, terms, particles = self.sample, self.terms, self.sample.particles
        claims, last_turns = self._curves(first_claims)
        shape = (*claims[0].shape[:2], SAMPLES)
        values, deals, going = np.zeros(shape), np.zeros(shape), np.ones(shape, dtype=bool)
        stance, offered, replies = sample.stance, sample.last_offered, np.zeros(SAMPLES)
        lowest: float | Floats | None = self.lowest_claim
        spread, sure, refusals = sample.spread, self.best_package, going
        doubt = _FORECAST_ERROR * _shocks()[-1] * ~particles.rational * bool(sample.last_offered)
        waiting_costs = terms.may_quit and bool(terms.round_cost(self.seat) or self.outside)

        for step, number in enumerate(self.rounds):
            shock, final = spread * _shocks()[step], number == self.rounds[-1]
            if self._offers_in(number):
                lowest = claims[step]
                threshold = sample.thresholds(number, lowest, stance)
                unseen = np.maximum(threshold - stance.level, 0) * doubt
                threshold = np.minimum(threshold + shock + unseen, particles.limit)
                gain, agreed = self._gain(lowest, number), lowest <= threshold + 1e-9
                agreed = agreed | ((gain <= sure + 1e-9) & (_shocks()[-2] < _RETRACTS))
                gain = np.maximum(gain, sure)
            else:
                time_left, turns = particles.time_left(number), max((number - offered) // 2, 1)
                level = sample.unless_rational(
                    number, stance.moved(particles, time_left, lowest, turns)
                )
                stance = Stance(level, stance.target, time_left, lowest)
                granted = np.minimum(level + shock, particles.limit)
                if offered == sample.last_offered:
                    replies = np.broadcast_to(granted, shape)[-1, 0]
                waste = np.resize(np.roll(self.wastes, step // 2), SAMPLES)
                offered, gain = number, self._gain(granted, number) - waste
                later = 0.0 if final else np.maximum(self._gain(claims[step + 1], number), sure)
                agreed = gain >= np.maximum(
                    self.discount * later - terms.round_cost(self.seat),
                    self.view.least_gain(number),
                )
            weight, sunk, unbroken = self._delay(number)
            closing = going & agreed
            refusals = refusals if step else ~closing
            values += closing * (weight * gain + sunk)
            deals += closing * unbroken
            going &= ~closing
            if terms.may_quit or final:
                over = final | (particles.leaves & (number > particles.deadline))
                ending = going & (over | (waiting_costs & (number >= last_turns + 0.5)))
                values += ending * (weight * self.outside + sunk)
                going &= ~ending
        return values, deals, replies, refusals

    def _delay(self, number: int) -> tuple[float, float, float]:
        """What that round's money is worth, what getting there brings, and its chance."""
        risk, delay = self.terms.breakdown_risk, number - self.first
        factor = self.discount * (1 - risk)
        each_round = risk * self.outside - (1 - risk) * self.terms.round_cost(self.seat)
        return factor**delay, each_round * (1 - factor**delay) / (1 - factor), (1 - risk) ** delay


def _groups(replies: Floats) -> Floats:
    """A column for each group of similar replies, which marks its members."""
    edges = np.quantile(replies, np.arange(1, REPLY_GROUPS) / REPLY_GROUPS)
    return np.eye(REPLY_GROUPS)[np.searchsorted(edges + 1e-9, replies)]


def is_hopeless(view: BargainerView, plan: Plan) -> bool:
    """Whether to quit. The wish for a deal makes up for a slight expected loss, and no more."""
    terms, seat = view.terms, view.seat
    least = terms.outside_option(seat) - terms.slack(seat, view.round)
    slight = 0.005 * terms.span(seat, view.round)
    return terms.may_quit and min(plan.merit, plan.value + slight) < least


def offer_for(view: BargainerView, plan: Plan) -> Action:
    """The plan's offer, which is never worse for the other side than the last one, or quitting."""
    terms, seat, number = view.terms, view.seat, view.round
    outside, slack = terms.outside_option(seat), terms.slack(seat, number)
    offer = terms.held(seat, terms.offer_claiming(seat, plan.claim, number), number, view.walk_away)
    # Issues can be discounted unequally, so both today's weights and the first ones count.
    if (last := _latest_offer(view)) is not None and any(
        terms.claim(seat, offer, t) > terms.claim(seat, last, t) + TOLERANCE for t in (1, number)
    ):
        offer = terms.held(seat, _between(view, last, offer), number, view.walk_away)
    if terms.may_quit and view.gain(offer) < outside - slack:
        return QUIT
    if view.gain(offer) < -slack:
        return terms.held(seat, terms.ideal(seat), number, view.walk_away)  # type: ignore[no-any-return]
    return view.space.check(offer)


def _latest_offer(view: BargainerView) -> Any:
    """The seat's own, or None if it has made none."""
    rounds = (t for t in range(view.round - 1, 0, -1) if view.terms.proposer(t) == view.seat)
    return next((view.history[2 * (t - 1)].action for t in rounds), None)


def _between(view: BargainerView, last: Any, wanted: Any) -> Any:
    """The last offer, with whatever `wanted` concedes beyond it on any issue."""
    terms, seat = view.terms, view.seat
    if not isinstance(last, tuple):
        return terms.offer_claiming(seat, terms.claim(seat, last, view.round), view.round)
    own_shares = np.minimum(last, wanted) if seat == "seller" else 1 - np.maximum(last, wanted)
    return terms.package(seat, own_shares)  # type: ignore[attr-defined]


def response_to(view: BargainerView, waiting: Plan) -> str:
    """Accept, reject or quit, given the best plan after a rejection."""
    terms, gain = view.terms, view.gain(view.offer)
    outside, slack = terms.outside_option(view.seat), terms.slack(view.seat, view.round)
    gainful = view.may_accept(view.offer) and gain >= outside - slack
    was_asked = (last := _latest_offer(view)) is not None and gain >= view.gain(last) - slack
    if gainful and (was_asked or gain + waiting.premium >= waiting.merit - slack):
        return "accept"
    return QUIT if is_hopeless(view, waiting) else "reject"

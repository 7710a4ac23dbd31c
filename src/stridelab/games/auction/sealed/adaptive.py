"""How the agent `adaptive` bids in a series of sealed auctions.

It keeps a posterior over the distribution of the best rival bid, from announced winners and prices.
The hypotheses are a fixed list of distributions: rivals in equilibrium; rivals whose bids are a
linear function of their values; and a best bid that is logistic around some level. Rivals are
alike and bid independently from one auction to the next. Amounts are signed, as in `competition`.
"""

from collections import Counter
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from pydantic import JsonValue

from stridelab.core.beliefs import Beliefs, Recommendation
from stridelab.distributions import Floats
from stridelab.games.auction.ascending.bidding import WITHDRAW
from stridelab.games.auction.sealed.cdf import Cdf
from stridelab.games.auction.sealed.competition import Competition
from stridelab.games.auction.sealed.terms import SealedView, Terms

CELLS = 200
EQUILIBRIUM_PRIOR = 0.4
LINEAR_PRIOR = 0.4
SURPRISE = 0.02
"""The chance of an outcome that fits no hypothesis, so that one oddity rules none of them out."""

Fact: TypeAlias = Literal["best is", "best is below", "second is", "only best is above"]
"""What an auction showed of the best and second-best rival bids, relative to some amount."""


class _Hypotheses(NamedTuple):
    edges: Floats
    chances: Floats
    """By hypothesis, the chance that no rival bids above each edge. The first is the reserve."""
    prior: Floats


class Posterior:
    def __init__(self, terms: Terms, kept: Any = ()) -> None:
        """`kept` is what `to_keep` gave after the previous auction."""
        self._terms = terms
        self._hypotheses = _hypotheses(terms)
        self.facts: Counter[tuple[Fact, int]] = Counter(
            {(fact, edge): count for fact, edge, count in kept}
        )
        """How often each fact was seen, by the edge that its amount rounds up to."""

    def observe(self, own_bid: float | None, *, won: bool, price: float | None) -> None:
        """Take in one auction. None stands for no bid, and for no sale."""
        rules = self._terms.format
        own = rules.reserve if own_bid is None else rules.sign * own_bid
        paid = rules.reserve if price is None else rules.sign * price
        runner_up = paid - rules.increment
        if price is None:
            self.add("best is", rules.reserve)
        elif rules.pricing == "first-price":
            self.add("best is below" if won else "best is", paid)
        elif won:
            self.add("best is", runner_up if paid < own else paid - rules.increment / 2)
        elif runner_up > own + 1e-9 * abs(own):
            self.add("second is", runner_up)
        else:
            self.add("only best is above", own)

    def add(self, fact: Fact, signed_amount: float) -> None:
        edges = self._hypotheses.edges
        self.facts[fact, min(int(edges.searchsorted(signed_amount)), len(edges) - 1)] += 1

    def to_keep(self) -> JsonValue:
        return [[*key, count] for key, count in sorted(self.facts.items())]

    def weights(self) -> Floats:
        """The chance of each hypothesis. The first is that the rivals play the equilibrium."""
        logs = np.log(self._hypotheses.prior)
        for fact in {fact for fact, _ in self.facts}:
            seen = {edge: count for (kind, edge), count in self.facts.items() if kind == fact}
            likelihoods = self._likelihoods(fact, np.array(list(seen)))
            logs = logs + np.log(likelihoods) @ np.array(list(seen.values()))
        weights: Floats = np.exp(logs - logs.max())
        return np.asarray(weights / weights.sum())

    def _likelihoods(self, fact: Fact, edges: Floats) -> Floats:
        def best(at: Floats) -> Floats:
            return np.where(at >= 0, self._hypotheses.chances[:, at.astype(int)], 0)

        def second(at: Floats) -> Floats:
            rivals, highest = self._terms.bidders - 1, best(at)
            return rivals * highest ** (1 - 1 / rivals) - (rivals - 1) * highest

        if fact in ("best is", "second is"):
            at_most = best if fact == "best is" else second
            return np.maximum(at_most(edges) - at_most(edges - 1), 0) + SURPRISE / CELLS
        chance = best(edges) if fact == "best is below" else second(edges) - best(edges)
        return np.maximum(chance, 0) + SURPRISE / 2


@lru_cache(maxsize=8)
def _hypotheses(terms: Terms) -> _Hypotheses:
    values, rivals = terms.equilibrium.values, terms.bidders - 1
    low, high = sorted(terms.sign * value for value in terms.usual_values)
    span, legal = high - low, terms.legal_bids()
    reserve, top = sorted((terms.sign * legal.low, terms.sign * legal.high))
    least, most = np.clip([low - span / 2, low + 1.25 * span], reserve, top)
    edges = np.unique([reserve, top, *np.linspace(least, most, CELLS + 1)])
    if terms.value_distribution.mean is not None:
        # Even steps alone would cross the bulk of a long tail in a few strides.
        likely = terms.equilibrium.bids.quantile((np.arange(CELLS) + 0.5) / CELLS)
        edges = np.union1d(edges, likely.clip(reserve, top))
    # Each linear hypothesis maps the lowest value to one of `starts`, and has one of `slopes`.
    starts = low + span * np.linspace(-0.3, 0.7, 21)
    slopes = np.linspace(0.1, 1.3, 31)
    bidding_so = low + (edges - starts[:, None, None]) / slopes[:, None]
    linear = np.interp(bidding_so, values.points, values.chances).reshape(-1, len(edges)) ** rivals
    levels = np.linspace(least, most, 51)
    scales = span * np.array([0.003, 0.008, 0.02, 0.035, 0.055, 0.08, 0.12, 0.18])
    distances = (edges - levels[:, None, None]) / scales[:, None]
    logistic = (1 + np.tanh(distances / 2)).reshape(-1, len(edges)) / 2
    in_equilibrium = terms.equilibrium.bids.at_most(edges) ** rivals
    chances = np.vstack([in_equilibrium, linear, logistic])
    chances[:, -1] = 1
    shares = np.array([EQUILIBRIUM_PRIOR, LINEAR_PRIOR, 1 - EQUILIBRIUM_PRIOR - LINEAR_PRIOR])
    counts = np.array([1, len(linear), len(logistic)])
    return _Hypotheses(edges, chances, np.repeat(shares / counts, counts))


class SealedBeliefs(Beliefs[SealedView]):
    """Rivals whose bids the game describes are taken as described, with nothing left to learn."""

    learns = True
    _bid: float | None = None

    @cached_property
    def _posterior(self) -> Posterior:
        return Posterior(self.view.terms, self.prior.learned or ())

    def best_response(self) -> Recommendation:
        terms, value = self.view.terms, self.view.value
        if terms.rival_bids is None:
            rivals, belief = self._learned_rivals()
        else:
            rivals, belief = terms.competition, "The rivals bid as the game describes."
        self._bid, bid = rivals.best_response(value), rivals.best_bid(value)
        chance, gain = rivals.chance_of_winning(bid), rivals.expected_gain(value, bid)
        return Recommendation(
            action=WITHDRAW if self._bid is None else bid,
            reasons=(
                belief,
                f"The best bid, {bid:.10g}, wins with a chance of {chance:.0%} and expects "
                f"{gain:z.4g}{' after the fee' if terms.entry_fee else ''}.",
                "Withdrawing is worth 0.",
            ),
            figures={"best_bid": bid, "chance_of_winning": chance, "expected_gain": gain},
        )

    def to_keep(self, payoff: float | None) -> JsonValue:
        view = self.view
        if view.terms.rival_bids is not None:
            return None
        self._posterior.observe(self._bid, won=view.winner == view.seat, price=view.price)
        return self._posterior.to_keep()

    def _learned_rivals(self) -> tuple[Competition, str]:
        """One rival who stands for them all, by the predictive distribution; and that in words."""
        terms, weights = self.view.terms, self._posterior.weights()
        edges, chances, _ = _hypotheses(terms)
        best_bid, count = Cdf(edges, weights @ chances), self._posterior.facts.total()
        ends = terms.sign * best_bid.quantile([0.1, 0.9])
        belief = (
            f"After {count} earlier auction{'s' * (count != 1)}, I expect the best rival bid from "
            f"{ends.min():z.4g} to {ends.max():z.4g} (80%), and give rivals in equilibrium a "
            f"chance of {weights[0]:.0%}."
        )
        return Competition(replace(terms.format, reserve=edges[0].item()), best_bid, 1), belief

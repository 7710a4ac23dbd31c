"""A particle filter: Bayes' rule over the possible counterparts, from every offer and refusal.

Each particle tracks its own level with a Kalman filter, so a forecast always starts from where the
counterpart really stands. Errors have heavy tails: a counterpart outside the model shifts the
weights towards the particles that resemble it, and never rules them all out.
"""

from collections.abc import Sized
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from stridelab.distributions import Floats, Money
from stridelab.games.bargaining.adaptive.particles import Particles, Stance, prior
from stridelab.games.bargaining.history import offers_in
from stridelab.games.bargaining.terms import PriceTerms
from stridelab.games.bargaining.view import BargainerView
from stridelab.values import Described

ROUNDS_READ = 16
"""Of a longer history, the first and last rounds and an even spread of the others are read."""
_TAIL = 3
"""The degrees of freedom of the errors' Student distribution."""
_LAPSE = 0.03
"""The chance of a refusal that a particle should not have made."""
_TEMPERING = 0.7
"""Errors of successive forecasts are alike, so each offer counts for less than one."""
_BELIEVED = 2.0
"""How much likelier a thing is to be said if it is true. This is judged, and not fitted."""
_LEAST_PARTICLES = 20
"""Weights that rest on fewer particles than this are flattened before a sample is taken."""
_PRECISION = 0.003
"""The least error of a forecast, as a part of the counterpart's whole concession."""


class Signals(Described):
    """What the other side's words suggest, beside its moves. Any of it may be bluff."""

    limit: Money | None = None
    """The price that they say they cannot go past."""
    final: bool = False
    """Whether they call their latest offer their last."""
    hurry: bool = False
    """Whether they seem to need a deal soon."""
    priorities: dict[str, Literal["high", "low"]] = Field(default_factory=dict)
    """The issues that seem to matter most to them, and least."""

    def describe(self) -> str:
        parts = [] if self.limit is None else [f"a limit of {self.limit:.10g}"]
        parts += ["a last offer"] * self.final + ["a hurry"] * self.hurry
        parts += [f"a {level} priority on {name}" for name, level in self.priorities.items()]
        return ", ".join(parts) or "nothing more"


SILENCE = Signals()


@dataclass(frozen=True, eq=False)
class Posterior:
    view: BargainerView
    particles: Particles
    weights: Floats
    stance: Stance
    scatter: Floats
    """The standard deviation of each particle's offers and thresholds around its level."""
    variance: Floats
    """The variance of the error in each particle's level."""
    last_offered: int = 0
    """The round of the counterpart's latest offer, or 0."""
    last_refusal: tuple[int, float] | None = None
    """The round and the claim of the latest offer that it refused."""

    @classmethod
    def at(cls, view: BargainerView, signals: Signals = SILENCE) -> Self:
        particles = prior(view.terms.as_told(), view.seat)
        ones, concession = np.ones_like(particles.limit), particles.limit - particles.opening
        stance = Stance(
            particles.opening, particles.opening + particles.extent * concession, ones, None
        )
        scatter = np.hypot(particles.noise * concession, view.terms.claim_error)
        belief = cls(view, particles, ones / len(ones), stance, scatter, 0 * ones)
        offers, lowest = offers_in(view.history), None
        for number in spread_of(offers, ROUNDS_READ):
            claim = float(np.clip(view.terms.claim(view.seat, offers[number - 1], number), -99, 99))
            if view.terms.proposer(number) != view.seat:
                belief = belief._after_offer(number, claim, lowest)
            else:
                lowest = claim if lowest is None else min(lowest, claim)
                belief = belief._after_refusal(number, claim)
        return belief._after_words(signals)

    @property
    def spread(self) -> Floats:
        """The standard deviation of each particle's next offer or threshold."""
        return np.asarray(np.sqrt(self.scatter**2 + self.variance))

    def reweighted(self, likelihood: Floats) -> Self:
        weights = self.weights * likelihood + 1e-300
        return replace(self, weights=weights / weights.sum())

    def sample(self, size: int) -> Self:
        """Equally likely particles, spread evenly over the limits, which matter most."""
        weights, ranks = self.weights, (np.arange(size) + 0.5) / size
        while 1 / (weights @ weights) < _LEAST_PARTICLES:
            weights = weights**0.8 / (weights**0.8).sum()
        indices, old = _at_ranks(self.particles.limit, weights, ranks), self.stance
        return replace(
            self,
            particles=self.particles.select(indices),
            weights=np.full(size, 1 / size),
            stance=Stance(
                old.level[indices], old.target[indices], old.time_left[indices], old.answered
            ),
            scatter=self.scatter[indices],
            variance=self.variance[indices],
        )._with_fresh_acceptance()

    def _with_fresh_acceptance(self) -> Self:
        """Each particle with another way of accepting, unless the latest refusal rules that out.

        Offers say nothing of it, so the few particles that fit them must not decide it by accident.
        """
        fresh = prior(self.view.terms.as_told(), self.view.seat).select(
            np.arange(len(self.weights))
        )
        traits = {name: getattr(fresh, name) for name in ("foresight", "slack", "gives_in")}
        renewed = replace(self, particles=replace(self.particles, **traits))
        if self.last_refusal is None:
            return renewed
        number, claim = self.last_refusal
        fits = renewed.thresholds(number, claim) < claim
        kept = {
            name: np.where(fits, new, getattr(self.particles, name)) for name, new in traits.items()
        }
        return replace(self, particles=replace(self.particles, **kept))

    def quantiles(self, values: Floats, ranks: Floats) -> Floats:
        return values[_at_ranks(values, self.weights, ranks)]

    def unless_rational(self, number: int, claims: Floats) -> Floats:
        """`claims`, but the equilibrium's claim of that round for the particles that play it."""
        view, particles = self.view, self.particles
        if not particles.rational.any():
            return claims
        exact = view.terms.equilibrium_claims(view.seat, number, particles.rank)
        return claims if exact is None else np.where(particles.rational, exact, claims)

    def thresholds(
        self, number: int, claim: float | Floats, stance: Stance | None = None
    ) -> Floats:
        """The highest claim that each particle accepts in that round, noise aside."""
        last = self.view.terms.is_last(number)
        scripted = (stance or self.stance).threshold(self.particles, number, last, claim)
        return self.unless_rational(number, scripted)

    def acceptance_chance(self, number: int, claim: float) -> float:
        return float(self.sample(1000)._accepting(number, claim, blur=1e-9).mean())

    def _accepting(self, number: int, claim: float, blur: float | Floats) -> Floats:
        edge = (self.thresholds(number, claim) + 1e-7 - claim) / (self.spread + blur)
        return np.asarray((1 + np.tanh(0.85 * edge)) / 2 * (claim <= self.particles.limit + 1e-7))

    def _after_refusal(self, number: int, claim: float) -> Self:
        blur = np.where(self.particles.rational, 1e-4, 2 * self._least_error(self.stance.level))
        refusing = 1 - (1 - _LAPSE) * self._accepting(number, claim, blur)
        return replace(self.reweighted(refusing), last_refusal=(number, claim))

    def _after_offer(self, number: int, granted: float, lowest: float | None) -> Self:
        particles, stance = self.particles, self.stance
        time_left, turns = particles.time_left(number), max((number - self.last_offered) // 2, 1)
        expected = self.unless_rational(number, stance.moved(particles, time_left, lowest, turns))
        scatter, target = self.scatter, stance.target
        if not self.last_offered:
            concession = np.maximum(particles.limit - granted, 0)
            scatter = np.hypot(particles.noise * concession, self.view.terms.claim_error)
            target = granted + particles.extent * concession
        strayed = particles.drift * np.abs(expected - stance.level) + self._least_error(expected)
        variance = self.variance + strayed**2
        spread = np.sqrt(variance + scatter**2)
        likelihood = _student((granted - expected) / spread) / spread
        trust = variance / spread**2
        if not self.last_offered:
            # A particle that does not open with its ideal may open anywhere short of its limit.
            anywhere = (particles.opening != 0) & ~particles.rational
            likelihood = np.where(anywhere, 1 / (1 + abs(granted)), np.minimum(likelihood, 8))
            trust = np.ones_like(trust)
        # Nobody offers what it would not accept, so such a particle has mistaken its limit.
        surely = granted - self.view.terms.claim_error
        likelihood *= np.where(surely > particles.limit + 1e-7, 0.02, 1)
        level = expected + trust * (granted - expected)
        return replace(
            self.reweighted(likelihood**_TEMPERING),
            particles=replace(particles, limit=np.maximum(particles.limit, surely)),
            stance=Stance(level, target, time_left, lowest),
            scatter=scatter,
            variance=trust * scatter**2,
            last_offered=number,
        )

    def _after_words(self, signals: Signals) -> Self:
        """Words that favour the speaker count for little, as they cost nothing."""
        particles, terms, odds = self.particles, self.view.terms, np.ones_like(self.weights)
        if signals.limit is not None and isinstance(terms, PriceTerms):
            beyond = particles.limit - terms.claim(self.view.seat, signals.limit, 1)
            # Nobody pretends that it could concede more than it can.
            odds *= np.select([beyond < -0.01, beyond < 0.05], [0.1, _BELIEVED], 1)
        if signals.final:
            odds *= np.where(particles.limit - self.stance.level < 0.05, _BELIEVED, 1)
        if signals.hurry:
            is_hurried = (particles.deadline < terms.rounds - 1) | (particles.lateness < 0.4)
            odds *= np.where(is_hurried & ~particles.rational, _BELIEVED, 1)
        return self if signals == SILENCE else self.reweighted(odds)

    def _least_error(self, level: Floats) -> Floats:
        rounding = self.view.terms.claim_step / 3
        return np.asarray(_PRECISION * (0.3 + np.abs(self.particles.limit - level)) + rounding)


def _at_ranks(values: Floats, weights: Floats, ranks: Floats) -> NDArray[np.intp]:
    """The indices of these weighted quantiles of `values`."""
    # The default sort orders ties differently on different processors, which changes the advice.
    order = np.argsort(values, kind="stable")
    return order[np.minimum(np.searchsorted(np.cumsum(weights[order]), ranks), len(order) - 1)]


def _student(error: Floats) -> Floats:
    return np.asarray(0.368 / (1 + error**2 / _TAIL) ** 2)


def spread_of(offers: Sized, most: int) -> list[int]:
    """The rounds of these offers or, of too many, the latest and an even spread of pairs."""
    if (played := len(offers)) <= most:
        return list(range(1, played + 1))
    pairs = np.linspace(1, played - 5, most // 2 - 2).astype(int).tolist()
    return sorted({*pairs, *(first + 1 for first in pairs), *range(played - 3, played + 1)})

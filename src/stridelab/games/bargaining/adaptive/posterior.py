"""Bayes' rule over the kinds of counterpart, from every offer and refusal.

Each kind tracks its own level with a Kalman filter, so a forecast always starts from where the
counterpart really stands. Errors have heavy tails: a counterpart outside the model shifts the
weights towards the kinds that resemble it, and never rules them all out.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from stridelab.distributions import Floats
from stridelab.games.bargaining.adaptive.counterparts import Counterparts, Stance, prior
from stridelab.games.bargaining.history import offers_in
from stridelab.games.bargaining.view import BargainerView

ROUNDS_READ = 16
"""Of a longer history, the first and last rounds and an even spread of the others are read."""
_TAIL = 3
"""The degrees of freedom of the errors' Student distribution."""
_LAPSE = 0.03
"""The chance of a refusal that a kind should not have made."""
_TEMPERING = 0.7
"""Errors of successive forecasts are alike, so each offer counts for less than one."""
_LEAST_KINDS = 20
"""Weights that rest on fewer kinds than this are flattened before a sample is taken."""
_PRECISION = 0.003
"""The least error of a forecast, as a part of the counterpart's whole concession."""


@dataclass(frozen=True, eq=False)
class Posterior:
    view: BargainerView
    kinds: Counterparts
    weights: Floats
    stance: Stance
    scatter: Floats
    """The standard deviation of each kind's offers and thresholds around its level."""
    variance: Floats
    """That of the error in each kind's level."""
    last_offered: int = 0
    """The round of the counterpart's latest offer, or 0."""
    last_refusal: tuple[int, float] | None = None
    """The round and the claim of the latest offer that it refused."""

    @classmethod
    def at(cls, view: BargainerView) -> Self:
        kinds = prior(view.terms, view.seat)
        ones, concession = np.ones_like(kinds.limit), kinds.limit - kinds.opening
        stance = Stance(kinds.opening, kinds.opening + kinds.extent * concession, ones, None)
        belief = cls(view, kinds, ones / len(ones), stance, kinds.noise * concession, 0 * ones)
        offers, lowest = offers_in(view.history), None
        for number in _rounds_to_read(len(offers)):
            claim = float(np.clip(view.terms.claim(view.seat, offers[number - 1], number), -99, 99))
            if view.terms.proposer(number) != view.seat:
                belief = belief._after_offer(number, claim, lowest)
            else:
                lowest = claim if lowest is None else min(lowest, claim)
                belief = belief._after_refusal(number, claim)
        return belief

    def reweighted(self, likelihood: Floats) -> Self:
        weights = self.weights * likelihood + 1e-300
        return replace(self, weights=weights / weights.sum())

    def sample(self, size: int) -> Self:
        """Equally likely kinds, spread evenly over the limits, which matter most."""
        weights, ranks = self.weights, (np.arange(size) + 0.5) / size
        while 1 / (weights @ weights) < _LEAST_KINDS:
            weights = weights**0.8 / (weights**0.8).sum()
        indices, old = _at_ranks(self.kinds.limit, weights, ranks), self.stance
        return replace(
            self,
            kinds=self.kinds.select(indices),
            weights=np.full(size, 1 / size),
            stance=Stance(
                old.level[indices], old.target[indices], old.time_left[indices], old.answered
            ),
            scatter=self.scatter[indices],
            variance=self.variance[indices],
        )._with_fresh_acceptance()

    def _with_fresh_acceptance(self) -> Self:
        """Each kind with another way of accepting, unless the latest refusal rules that out.

        Offers say nothing of it, so the few kinds that fit them must not decide it by accident.
        """
        fresh = prior(self.view.terms, self.view.seat).select(np.arange(len(self.weights)))
        traits = {name: getattr(fresh, name) for name in ("foresight", "slack", "gives_in")}
        renewed = replace(self, kinds=replace(self.kinds, **traits))
        if self.last_refusal is None:
            return renewed
        number, claim = self.last_refusal
        fits = renewed.thresholds(number, claim) < claim
        kept = {
            name: np.where(fits, new, getattr(self.kinds, name)) for name, new in traits.items()
        }
        return replace(self, kinds=replace(self.kinds, **kept))

    def quantiles(self, values: Floats, ranks: Floats) -> Floats:
        return values[_at_ranks(values, self.weights, ranks)]

    def unless_rational(self, number: int, claims: Floats) -> Floats:
        """`claims`, but the equilibrium's claim of that round for the kinds that play it."""
        view, kinds = self.view, self.kinds
        if not kinds.rational.any():
            return claims
        exact = view.terms.equilibrium_claims(view.seat, number, kinds.rank)
        return claims if exact is None else np.where(kinds.rational, exact, claims)

    def thresholds(
        self, number: int, claim: float | Floats, stance: Stance | None = None
    ) -> Floats:
        """The highest claim that each kind accepts in that round, noise aside."""
        last = self.view.terms.has_deadline and number == self.view.terms.rounds
        scripted = (stance or self.stance).threshold(self.kinds, number, last, claim)
        return self.unless_rational(number, scripted)

    def acceptance_chance(self, number: int, claim: float) -> float:
        return float(self.sample(1000)._accepting(number, claim, blur=1e-9).mean())

    def _accepting(self, number: int, claim: float, blur: float | Floats) -> Floats:
        spread = np.sqrt(self.scatter**2 + self.variance) + blur
        edge = (self.thresholds(number, claim) + 1e-7 - claim) / spread
        return np.asarray((1 + np.tanh(0.85 * edge)) / 2 * (claim <= self.kinds.limit + 1e-7))

    def _after_refusal(self, number: int, claim: float) -> Self:
        blur = np.where(self.kinds.rational, 1e-4, 2 * self._least_error(self.stance.level))
        refusing = 1 - (1 - _LAPSE) * self._accepting(number, claim, blur)
        return replace(self.reweighted(refusing), last_refusal=(number, claim))

    def _after_offer(self, number: int, granted: float, lowest: float | None) -> Self:
        kinds, stance = self.kinds, self.stance
        time_left, turns = kinds.time_left(number), max((number - self.last_offered) // 2, 1)
        expected = self.unless_rational(number, stance.moved(kinds, time_left, lowest, turns))
        scatter, target = self.scatter, stance.target
        if not self.last_offered:
            concession = np.maximum(kinds.limit - granted, 0)
            scatter, target = kinds.noise * concession, granted + kinds.extent * concession
        strayed = kinds.drift * np.abs(expected - stance.level) + self._least_error(expected)
        variance = self.variance + strayed**2
        spread = np.sqrt(variance + scatter**2)
        likelihood = _student((granted - expected) / spread) / spread
        trust = variance / spread**2
        if not self.last_offered:
            # A kind that does not open with its ideal may open anywhere short of its limit.
            anywhere = (kinds.opening != 0) & ~kinds.rational
            likelihood = np.where(anywhere, 1 / (1 + abs(granted)), np.minimum(likelihood, 8))
            trust = np.ones_like(trust)
        # Nobody offers what it would not accept, so such a kind has mistaken its limit.
        likelihood *= np.where(granted > kinds.limit + 1e-7, 0.02, 1)
        level = expected + trust * (granted - expected)
        return replace(
            self.reweighted(likelihood**_TEMPERING),
            kinds=replace(kinds, limit=np.maximum(kinds.limit, granted)),
            stance=Stance(level, target, time_left, lowest),
            scatter=scatter,
            variance=trust * scatter**2,
            last_offered=number,
        )

    def _least_error(self, level: Floats) -> Floats:
        terms = self.view.terms
        rounding = terms.claim_step / 3
        return np.asarray(_PRECISION * (0.3 + np.abs(self.kinds.limit - level)) + rounding)


def _at_ranks(values: Floats, weights: Floats, ranks: Floats) -> NDArray[np.intp]:
    """The indices of these weighted quantiles of `values`."""
    order = np.argsort(values)
    return order[np.minimum(np.searchsorted(np.cumsum(weights[order]), ranks), len(order) - 1)]


def _student(error: Floats) -> Floats:
    return np.asarray(0.368 / (1 + error**2 / _TAIL) ** 2)


def _rounds_to_read(played: int) -> list[int]:
    if played <= ROUNDS_READ:
        return list(range(1, played + 1))
    pairs = np.linspace(1, played - 5, ROUNDS_READ // 2 - 2).astype(int).tolist()
    return sorted({*pairs, *(first + 1 for first in pairs), *range(played - 3, played + 1)})

"""What the options are worth to the other side, inferred from its offers, refusals and words.

A side is taken to offer a package with a chance that grows as exp(care * worth), where its care
falls as it concedes. That chance is a product over the issues, so each issue has particles of its
own, and the work does not grow with the number of packages.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import product

import numpy as np

from stridelab.distributions import Floats
from stridelab.games.bargaining.adaptive.posterior import Signals
from stridelab.games.bargaining.history import offers_in
from stridelab.games.bargaining.issues.frontier import Choices
from stridelab.games.bargaining.issues.terms import IssuesView, IssueTerms
from stridelab.games.bargaining.issues.values import Values
from stridelab.games.bargaining.terms import opposite

DRAWS = 256
OFFERS_READ = 120
MOST_EVIDENCE = 15
"""Offers resemble each other, so however many there are, they count as this many."""
_VALUES_AN_ISSUE = 20_000
_CARES = 2.0 ** np.arange(-1, 6)
_COURSES = [(first, last) for first, last in product(range(1, 6), range(6)) if last <= first]
"""The index of a side's care in its first offer and in its latest."""
_KINDS = np.array([(0.94, 0.03, 0.03), (0.45, 0.4, 0.15), (0.03, 0.94, 0.03)])
"""In each kind of domain, the chances that an issue is contested, unrelated or agreed on."""
_KIND_PRIOR = np.array([0.45, 0.3, 0.25])
_CANDOUR = 2.0
"""How much a stated priority tilts the odds, for each unit of the issue's log weight."""
_CONSISTENCY = 0.05
"""How much more a package that it refuses may be worth to it than its counter-offer."""
_ERROR = 0.6
"""The error of a claim, as a part of the draws' spread, much of which is common to all packages."""


@dataclass(frozen=True, eq=False)
class Preferences:
    """Equally likely utilities of the other side, each from 0 to 1."""

    draws: Floats
    """For each draw, the values of all the issues' options, one issue after another."""
    starts: Choices
    """Where each issue begins."""

    def worths(self, packages: Choices) -> Floats:
        """A row for each package, and a column for each draw."""
        return np.asarray(self.draws.T[packages + self.starts].sum(axis=-2))

    @property
    def mean(self) -> Values:
        return tuple(tuple(v.tolist()) for v in np.split(self.draws.mean(axis=0), self.starts[1:]))

    @property
    def weights(self) -> Floats:
        """For each draw, what each issue's best option is worth over its worst."""
        highest = np.maximum.reduceat(self.draws, self.starts, axis=1)
        return np.asarray(highest - np.minimum.reduceat(self.draws, self.starts, axis=1))


def with_estimate(view: IssuesView, signals: Signals) -> tuple[IssuesView, Preferences]:
    """The view with terms that estimate the other side's values, if they are not known."""
    terms, other = view.terms, opposite(view.seat)
    starts = np.cumsum([0, *(len(issue.options) for issue in terms.issues[:-1])])
    if known := terms.known_values(other):
        values = np.concatenate([np.subtract(each, min(each)) for each in known])
        return view, Preferences(values[None] / terms.span(other, 1), starts)
    preferences = _inferred(view, signals, starts)
    terms = terms.model_copy(update={"estimate": preferences.mean})
    efficient = terms.efficient.choices
    far_apart = preferences.worths(efficient[[len(efficient) // 4, len(efficient) // 2]])
    error = _ERROR * float(far_apart.std(axis=1).mean()) + 1e-6
    terms = terms.model_copy(update={"estimate_error": error})
    return view.model_copy(update={"terms": terms}), preferences


def offers_of(view: IssuesView, side: str, most: int) -> tuple[Floats, Choices]:
    """The rounds and options of that side's offers: the first, the latest, and an even spread."""
    terms: IssueTerms = view.terms
    first = int(terms.proposer(1) != side)
    offers = offers_in(view.history)[first::2]
    spread = np.linspace(0, len(offers) - 1, min(most, len(offers))).round().astype(int)
    choices = np.array([terms.choices(offers[n]) for n in spread], dtype=np.intp)
    return first + 1 + 2.0 * spread, choices.reshape(-1, len(terms.issues))


def _inferred(view: IssuesView, signals: Signals, starts: Choices) -> Preferences:
    terms, rng = view.terms, np.random.default_rng(0)
    rounds, offers = offers_of(view, opposite(view.seat), OFFERS_READ)
    distinct = np.sort(np.unique(offers, axis=0, return_index=True)[1])
    cares, counts = _cares(len(distinct))
    priors = _priors(terms.values(view.seat), tuple(i.scale is not None for i in terms.issues))

    likelihoods, evidence = [], np.zeros((len(cares), len(_KINDS))) + np.log(_KIND_PRIOR)
    for issue, prior, options in zip(terms.issues, priors, offers[distinct].T, strict=True):
        logs = cares @ prior.values.T[options] - counts @ prior.log_partitions
        stated = {"high": 1, "low": -1, None: 0}[signals.priorities.get(issue.name)]
        logs += _CANDOUR * stated * np.log(prior.weights).clip(-1, 0.7)
        likelihoods.append(likelihood := np.exp(logs - logs.max(axis=1, keepdims=True)))
        evidence += np.log(likelihood @ prior.chances.T) + logs.max(axis=1, keepdims=True)
    chances = np.exp(evidence - evidence.max())

    columns = []
    for prior, likelihood in zip(priors, likelihoods, strict=True):
        weights = ((chances / (likelihood @ prior.chances.T)).T @ likelihood * prior.chances).sum(0)
        ranks = (np.arange(DRAWS) + 0.5) / DRAWS * weights.sum()
        columns.append(prior.values[rng.permutation(np.searchsorted(weights.cumsum(), ranks))])
    total = sum(column.max(axis=1, keepdims=True) for column in columns)
    preferences = Preferences(np.hstack(columns) / total, starts)
    own_rounds, own = offers_of(view, view.seat, OFFERS_READ)
    answers = np.searchsorted(rounds, own_rounds)
    refused, countered = own[answers < len(rounds)], offers[answers[answers < len(rounds)]]
    return _consistent(_consistent(preferences, refused, countered), refused, countered)


def _consistent(preferences: Preferences, refused: Choices, countered: Choices) -> Preferences:
    """An ensemble Kalman update, towards each refused package being worth less than the reply."""
    if not len(refused):
        return preferences
    excess = preferences.worths(refused) - preferences.worths(countered)
    centred = excess - excess.mean(axis=1, keepdims=True)
    covariance = centred @ centred.T / DRAWS + _CONSISTENCY**2 * np.eye(len(excess))
    gains = np.linalg.solve(covariance, (excess + _CONSISTENCY / 2).clip(0)).T
    corrections = gains @ (centred @ preferences.draws) / DRAWS
    return Preferences(preferences.draws - corrections, preferences.starts)


def _cares(offers: int) -> tuple[Floats, Floats]:
    """For each course: the weighted care in each offer, and the weight of each of `_CARES`."""
    courses = np.array([np.linspace(*course, offers).round() for course in _COURSES], dtype=int)
    opening_with_its_best = courses.copy()
    opening_with_its_best[:, :1] = len(_CARES) - 1
    courses = np.vstack([courses, opening_with_its_best])
    weights = np.full(offers, min(MOST_EVIDENCE / max(offers, 1), 0.8))
    weights[:1] = 1
    return _CARES[courses] * weights, weights @ np.eye(len(_CARES))[courses]


@dataclass(frozen=True)
class _IssuePrior:
    values: Floats
    """For each particle, its value of each option, from 0 to its weight."""
    weights: Floats
    chances: Floats
    """For each kind of domain, the chance of each particle."""
    log_partitions: Floats
    """For each of `_CARES` and each particle, the logarithm of the sum over the options."""


@lru_cache(maxsize=8)
def _priors(own: Values, are_scales: Sequence[bool]) -> list[_IssuePrior]:
    rng = np.random.default_rng(0)
    return [_prior(np.array(v), on_scale, rng) for v, on_scale in zip(own, are_scales, strict=True)]


def _prior(own: Floats, is_scale: bool, rng: np.random.Generator) -> _IssuePrior:
    count = int(np.clip(_VALUES_AN_ISSUE // (6 * len(own)), 12, 25 * len(own)))
    order = np.linspace(0, 1, len(own))
    if np.ptp(own):
        ranks = own.argsort(kind="stable").argsort() / (len(own) - 1)
        order = (ranks + (own - own.min()) / np.ptp(own)) / 2

    def along(places: Floats) -> Floats:
        """Rising curves, some of them nearly straight."""
        slopes = rng.gamma(rng.choice([2.0, 8.0], (count, 1)), size=(count, 4))
        return np.asarray(slopes @ (4 * places - np.arange(4)[:, None]).clip(0, 1))

    unrelated = rng.random((4 * count, len(own)))
    if is_scale:
        peaks = rng.uniform(-0.7, 1.7, (4 * count, 1))
        unrelated = -np.abs(np.linspace(0, 1, len(own)) - peaks)
    shapes = np.vstack([along(1 - order), unrelated, along(order)])
    shapes -= shapes.min(axis=1, keepdims=True)
    weights = rng.gamma(2.5, 1 / 2.5, len(shapes))
    values = shapes * (weights / (shapes.max(axis=1) + 1e-12))[:, None]
    sizes = np.array([count, 4 * count, count])
    partitions = [np.log(np.exp(care * values).sum(axis=1)) for care in _CARES]
    return _IssuePrior(
        values, weights, (_KINDS / sizes).repeat(sizes, axis=1), np.array(partitions)
    )

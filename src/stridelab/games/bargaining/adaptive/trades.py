"""Which packages to offer: of those that give this side enough, the likeliest to be taken."""

import numpy as np

from stridelab.distributions import Floats
from stridelab.games.bargaining.adaptive.planning import Plan
from stridelab.games.bargaining.adaptive.posterior import Posterior
from stridelab.games.bargaining.adaptive.preferences import DRAWS, Preferences, offers_of
from stridelab.games.bargaining.issues.frontier import Choices
from stridelab.games.bargaining.issues.terms import IssuesView
from stridelab.games.bargaining.terms import opposite

SEEDS = 8
MOST_CANDIDATES = 400
MOST_CHANGES = 150
"""How many of the options are tried in place of a package's own."""
BLUR = 0.02
"""The noise in a response, as a part of the way from the other side's worst package to its best."""
REFUSED = 0.3
"""What the chance of a package is multiplied by, if it has just been refused."""


class Trades:
    """The packages that the seat might offer in that round."""

    def __init__(self, posterior: Posterior, preferences: Preferences, number: int) -> None:
        assert isinstance(posterior.view, IssuesView)
        self._view = view = posterior.view
        self._terms, self._preferences, self._number = view.terms, preferences, number
        self._own = np.concatenate(view.terms.values(view.seat))
        self._theirs = offers_of(view, opposite(view.seat), 200)[1]
        self._refused = offers_of(view, view.seat, 200)[1][-4:]
        self._needed = self._worths_needed(posterior)

    def ranked(self, plan: Plan) -> list[str]:
        """Packages, the best first. Until its last offer, each gives the seat what it plans."""
        view, terms = self._view, self._terms
        slack = terms.slack(view.seat, 1)
        least = view.least_gain(self._number) - slack
        is_last = terms.is_last(self._number + 1)
        if not is_last:
            planned = terms.offer_claiming(view.seat, plan.claim, self._number)
            least = max(least, view.gain(planned) - slack)
        packages = np.vstack([terms.efficient.choices, self._theirs])
        for search in range(3):
            packages = self._shortlist(packages, least, is_last)
            at_stake = np.maximum(self._gains(packages) + plan.premium - plan.fallback, slack)
            merits = self._chances(packages) * at_stake
            packages = packages[np.lexsort((-self._gains(packages), -merits))]
            if search < 2 and len(packages):
                packages = np.vstack([packages[: 5 * SEEDS], self._neighbours(packages[:SEEDS])])
        return [terms.package(each) for each in packages[: 5 * SEEDS]]

    def chance(self, offer: str) -> float:
        return float(self._chances(self._terms.choices(offer)[None])[0])

    def _gains(self, packages: Choices) -> Floats:
        worths = self._own[packages + self._preferences.starts].sum(axis=1)
        return np.asarray(worths - self._terms.limit(self._view.seat))

    def _shortlist(self, packages: Choices, least: float, is_last: bool) -> Choices:
        packages = packages[self._gains(packages) >= least]
        packages = packages[np.lexsort(packages.T)]
        packages = packages[np.diff(packages, axis=0, prepend=-1).any(axis=1)]
        if len(packages) <= MOST_CANDIDATES:
            return packages
        mean = self._preferences.draws.mean(axis=0)[packages + self._preferences.starts].sum(axis=1)
        if is_last:
            mean += self._gains(packages) / self._terms.span(self._view.seat, 1)
        return np.asarray(packages[np.argsort(-mean, kind="stable")[:MOST_CANDIDATES]])

    def _neighbours(self, packages: Choices) -> Choices:
        """The packages that differ from one of these in a single issue."""
        starts = self._preferences.starts
        options = np.unique(np.linspace(0, len(self._own) - 1, MOST_CHANGES).round().astype(int))
        issues = np.searchsorted(starts, options, side="right") - 1
        changed = packages[:, None].repeat(len(options), axis=1)
        changed[:, np.arange(len(options)), issues] = options - starts[issues]
        return np.asarray(changed.reshape(-1, len(starts)))

    def _worths_needed(self, posterior: Posterior) -> Floats:
        """The least worth that each draw accepts, measured from its own latest offers."""
        terms, seat = self._terms, self._view.seat
        sample = posterior.sample(DRAWS)
        thresholds = sample.thresholds(self._number, 1.0)
        needed = 1 - np.random.default_rng(0).permutation(thresholds)
        if not len(self._theirs):
            return np.asarray(needed)
        latest = self._theirs[-2:]
        claims = [terms.claim(seat, terms.package(each), 1) for each in latest]
        worths = self._preferences.worths(self._theirs)
        needed += worths[-2:].mean(axis=0) - (1 - np.mean(claims))
        once_offered = worths.min(axis=0) - 2 * BLUR * bool(terms.estimate_error)
        return np.asarray(np.minimum(needed, once_offered))

    def _chances(self, packages: Choices) -> Floats:
        blur = BLUR if self._terms.estimate_error else 1e-4
        edges = (self._preferences.worths(packages) - self._needed + 1e-3) / blur
        chances = (1 / (1 + np.exp(-edges.clip(-600, 600)))).mean(axis=1)
        if self._terms.estimate_error:
            chances[(packages[:, None] == self._refused).all(axis=2).any(axis=1)] *= REFUSED
        return np.asarray(chances)

"""The best bid against rivals whose policies are known, though their values are not.

A policy and the distribution of values give the distribution of that rival's bid. Amounts are
signed, as in `competition`.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import TypeAlias

import numpy as np

from stridelab.core.decision import Score
from stridelab.core.multiples import multiple, steps_down, steps_up
from stridelab.core.policies import Lottery, Policy, Sampled, random_moves
from stridelab.core.spaces import Action
from stridelab.core.yardstick import Yardstick
from stridelab.curves import Floats
from stridelab.games.auction.ascending.bidding import WITHDRAW
from stridelab.games.auction.sealed.cdf import Cdf
from stridelab.games.auction.sealed.competition import Competition
from stridelab.games.auction.sealed.terms import SealedView, Terms, cdf_of

QUANTILES = 400
SLOW_QUANTILES = 24
"""The values at which a script is asked for its bid, where they cannot all be listed."""
MOST_LISTED = 250
RANDOM_BIDS = 2000
GRID = 2000

Counts: TypeAlias = frozenset[tuple[Policy, int]]


def score_of(rivals: Competition, value: float, best: float | None, action: Action | None) -> Score:
    """Score `action`, where `best` is the best bid against `rivals` or None for staying out."""
    most = rivals.expected_gain(value, best)
    got = rivals.expected_gain(value, action if isinstance(action, int | float) else None)
    stake = most + rivals.format.entry_fee
    return Score.from_loss(most - got, stake=stake, best=WITHDRAW if best is None else best)


def bids_as_in_equilibrium(terms: Terms, policy: Policy) -> bool:
    """On a coarse grid the reference's bids are too far from the continuous equilibrium."""
    return policy.is_reference and (terms.tick is None or _listed_values(terms) is None)


class BestBid(Yardstick):
    def __init__(self, view: SealedView, policies: Iterable[Policy]) -> None:
        counts = frozenset(Counter(policies).items())
        self._rivals, is_exact = _rivals(view.game, view.terms, counts)
        self._view, self._best = view, self._rivals.best_response(view.value)
        super().__init__("best-response" if is_exact else "best-found")

    def score(self, state: object, action: Action | None) -> Score:
        return score_of(self._rivals, self._view.value, self._best, action)

    def random_loss(self) -> float:
        value, moves = self._view.value, random_moves(self._view.space, RANDOM_BIDS)
        bids, shares = np.array([pair for pair in moves.items() if pair[0] != WITHDRAW]).T
        gains = self._rivals.expected_gains(value, bids)
        return max(0.0, self._rivals.expected_gain(value, self._best) - float(shares @ gains))


class _UnlikeRivals(Competition):
    """Rivals who do not all bid alike. `counts` says how many draw from each distribution."""

    def __init__(self, terms: Terms, counts: Mapping[Cdf, int]) -> None:
        self._counts = counts
        points = np.unique(np.concatenate([bids.points for bids in counts]))
        points = np.union1d(points, np.linspace(points[0], points[-1], GRID))
        highest = np.prod([_both_sides(bids, points) ** n for bids, n in counts.items()], axis=0)
        super().__init__(terms.format, Cdf(points.repeat(2), highest), 1)

    def chances_of_winning(self, signed_bids: Floats) -> Floats:
        """A tie is won by the highest of uniform lots, so the chance is a polynomial's integral."""
        lots, weights = np.polynomial.legendre.leggauss(sum(self._counts.values()) // 2 + 1)
        beaten = np.ones((len(lots), len(signed_bids)))
        for bids, count in self._counts.items():
            below = bids.below(signed_bids)
            beaten *= (below + np.outer((lots + 1) / 2, bids.at_most(signed_bids) - below)) ** count
        return weights @ beaten / 2


@lru_cache(maxsize=64)
def _rivals(game: str, terms: Terms, counts: Counts) -> tuple[Competition, bool]:
    """The rivals who play these policies, and whether their bids are known exactly."""
    found = [(*_bids(game, terms, p), n) for p, n in sorted(counts, key=repr)]
    if len(found) == 1:
        ((bids, is_exact, count),) = found
        return Competition(terms.format, bids, count), is_exact
    rivals = _UnlikeRivals(terms, {bids: n for bids, _, n in found})
    return rivals, all(exact for _, exact, _ in found)


@lru_cache(maxsize=64)
def _bids(game: str, terms: Terms, policy: Policy) -> tuple[Cdf, bool]:
    legal = terms.legal_bids()
    is_listed = terms.tick is not None and legal.high - legal.low < RANDOM_BIDS * terms.tick
    careless = _distribution(terms, random_moves(legal, RANDOM_BIDS), is_smooth=not is_listed)
    if policy.error == 1:
        return careless, True
    meant, is_exact = _meant(game, terms, policy)
    points = np.union1d(meant.points, careless.points) if policy.error else np.unique(meant.points)
    parts = [_both_sides(bids, points) for bids in (meant, careless)]
    return Cdf(points.repeat(2), np.dot([1 - policy.error, policy.error], parts)), is_exact


def _meant(game: str, terms: Terms, policy: Policy) -> tuple[Cdf, bool]:
    """The bids that a policy makes when it makes no error."""
    listed = _listed_values(terms)
    if listed is None and policy.script is None:
        return terms.equilibrium.bids, True
    if not policy.is_quick and len(listed or ()) > SLOW_QUANTILES:
        listed = None
    values = listed or _spread_values(terms, QUANTILES if policy.is_quick else SLOW_QUANTILES)
    moves: dict[Action | None, float] = {}
    is_exact = listed is not None
    for value, weight in values.items():
        lottery: Lottery
        if policy.script is None:
            lottery = {terms.competition.best_response(value): 1.0}
        else:
            facts = {"game": game, "seat": "rival", "kind": "bid", "step": 0, "terms": terms}
            lottery = policy.script(SealedView(**facts, space=terms.legal_bids(value), value=value))
        is_exact &= not isinstance(lottery, Sampled)
        for move, share in lottery.items():
            moves[move] = moves.get(move, 0.0) + weight * share
    return _distribution(terms, moves, is_smooth=listed is None), is_exact


def _listed_values(terms: Terms) -> dict[float, float] | None:
    """The probability of each value that can be drawn, if they are few."""
    values = cdf_of(terms.value_distribution)
    if terms.value_distribution.values:
        amounts = np.unique(values.points)
        chances = values.at_most(amounts)
    elif terms.tick is not None and terms.value_high is not None:
        first = steps_down(terms.value_low, terms.tick)
        last = steps_up(terms.value_high, terms.tick)
        if last - first > MOST_LISTED:
            return None
        ticks = np.array([multiple(step, terms.tick) for step in range(first, last + 1)])
        amounts = ticks.clip(terms.value_low, terms.value_high)
        chances = values.at_most(ticks + terms.tick / 2)
    else:
        return None
    listed = dict(zip(amounts.tolist(), np.diff(chances, prepend=0).tolist(), strict=True))
    return listed if len(listed) <= MOST_LISTED + 1 else None


def _spread_values(terms: Terms, count: int) -> dict[float, float]:
    values = cdf_of(terms.value_distribution).quantile((np.arange(count) + 0.5) / count)
    return {value: times / count for value, times in Counter(values.tolist()).items()}


def _distribution(terms: Terms, moves: Lottery | Mapping[Action, float], *, is_smooth: bool) -> Cdf:
    """If `is_smooth`, the bids are a sample, and each is spread towards its neighbours."""
    made = sorted((terms.sign * b, p) for b, p in moves.items() if isinstance(b, int | float))
    if not made:
        return Cdf([terms.format.reserve], [1.0])
    bids, shares = np.array(made).T
    reached = 1 - shares.sum() + shares.cumsum()
    spread = np.minimum(shares, np.median(shares) if len(bids) > SLOW_QUANTILES / 2 else 0) / 2
    below, above = reached - shares + spread * is_smooth, reached - spread * is_smooth
    below[0], above[-1] = reached[0] - shares[0], 1
    return Cdf(bids.repeat(2), np.column_stack([below, above]).ravel())


def _both_sides(bids: Cdf, points: Floats) -> Floats:
    return np.column_stack([bids.below(points), bids.at_most(points)]).ravel()

"""The prior of `adaptive`: a set of particles, each of which is one possible counterpart.

All amounts are claims of the adaptive seat (see `Terms`), so a counterpart concedes by raising
its *level*, the claim that its own offer grants. A particle has a limit, and moves towards it

- with time, along t^power up to a deadline of its own (Faratin, Sierra and Jennings 1998),
- by returning a part of each concession that it receives, and
- by meeting the last offer part of the way.

It accepts what is as good as an offer of its own, now or a round or two on, give or take some
slack and noise. One particle in ten plays the equilibrium instead, where one is known.
"""

from dataclasses import dataclass, fields, replace
from functools import cache, lru_cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from stridelab.distributions import Floats
from stridelab.games.bargaining.terms import Terms, opposite

PARTICLES = 8192
CURVES = 1000
KNOTS = 49
_GIVING_IN = (16, 50), (0.5, 0.9)
"""Rounds, and the chance that a counterpart gives in at such a deadline. Long talks are with
programs, and one that is written to win prefers any gain to none."""
PEOPLES_LEAST_SHARE = (0.301, 0.097)
"""The middle and scale of the logistic distribution of the least share that a person accepts, as
`benchmarks/adaptive/casino.py` fits them to the CaSiNo corpus (Chawla et al. 2021)."""
LONGEST_PATIENCE = 100
"""With no deadline, the most rounds that a counterpart is expected to take to reach its limit."""


@dataclass(frozen=True)
class Particles:
    """Many possible counterparts, with an entry for each in every array."""

    rank: Floats
    """The quantile of its valuation."""
    limit: Floats
    """The most that it would ever grant, which may keep back a margin."""
    opening: Floats
    extent: Floats
    """The part of the way to its limit that time alone takes it."""
    start: Floats
    deadline: Floats
    curve: Floats
    """Its row in the table of curves."""
    jumps: Floats
    """It follows the curve in this many jumps, which is very many for most."""
    reciprocity: Floats
    pull: Floats
    """The part of the gap between the two sides' offers that it closes at each turn."""
    foresight: Floats
    """It compares an offer with its own of this many rounds later."""
    slack: Floats
    """The part of the way from that offer to its limit that it accepts all the same."""
    noise: Floats
    """The spread of its offers around its level, as a part of its whole concession."""
    drift: Floats
    """How far it may stray from this model, as a part of each concession."""
    gives_in: NDArray[np.bool_]
    """Whether it takes anything within its limit when time is up."""
    leaves: NDArray[np.bool_]
    """Whether it quits once its own deadline has passed."""
    rational: NDArray[np.bool_]
    """Whether it plays the equilibrium."""

    def select(self, indices: NDArray[np.intp]) -> Self:
        return replace(self, **{f.name: getattr(self, f.name)[indices] for f in fields(self)})

    def time_left(self, round_number: float | Floats) -> Floats:
        """The part of its concession over time that is still to come in that round."""
        elapsed = np.clip((round_number - self.start) / (self.deadline - self.start), 0, 1)
        elapsed = np.floor(elapsed * self.jumps + 1e-9) / self.jumps
        place = elapsed * (KNOTS - 1)
        knot = np.minimum(place.astype(np.intp), KNOTS - 2)
        flat = self.curve.astype(np.intp) * KNOTS + knot
        before, after = _curves().take(flat), _curves().take(flat + 1)
        return np.asarray(1 - (before + (place - knot) * (after - before)))

    @property
    def lateness(self) -> Floats:
        """The part of that concession which it leaves for the second half of its time."""
        return self.time_left((self.start + self.deadline) / 2)


@dataclass(frozen=True)
class Stance:
    """Where each particle stands after its latest offer. The arrays may have more leading axes."""

    level: Floats
    target: Floats
    """The level to which time alone takes it."""
    time_left: Floats
    answered: float | Floats | None
    """The lowest claim of the adaptive seat to which it has replied."""

    def moved(
        self, particles: Particles, time_left: Floats, claim: float | Floats | None, turns: int = 1
    ) -> Floats:
        """Its level after `turns` more offers, if the lowest claim made of it is now `claim`."""
        due = 1 - time_left / np.maximum(self.time_left, 1e-12)
        level = self.level + np.maximum(self.target - self.level, 0) * due
        if claim is not None:
            level = level + (1 - (1 - particles.pull) ** turns) * np.maximum(claim - level, 0)
            if self.answered is not None:
                level = level + particles.reciprocity * np.maximum(self.answered - claim, 0)
        return np.asarray(np.minimum(level, particles.limit))

    def threshold(
        self, particles: Particles, round_number: int, last: bool, claim: float | Floats
    ) -> Floats:
        """The highest claim that it accepts in that round, noise aside, when `claim` is made."""
        level = self.moved(
            particles, particles.time_left(round_number + particles.foresight), claim
        )
        time_is_up = last | (round_number >= particles.deadline)
        slack = np.where(particles.gives_in & time_is_up, 1, particles.slack)
        return np.asarray(level + slack * (particles.limit - level))


class _Draws:
    """The same even sample of the prior at every call, one attribute after another."""

    def __init__(self) -> None:
        self._columns = iter(_uniform_columns())

    def uniform(self, low: float = 0, high: float = 1) -> Floats:
        return np.asarray(low + (high - low) * next(self._columns))

    def log_uniform(self, low: float, high: float) -> Floats:
        return np.asarray(np.exp(self.uniform(np.log(low), np.log(high))))

    def chance(self, chance: float) -> NDArray[np.bool_]:
        return self.uniform() < chance

    def mixture(self, *parts: tuple[float, float | Floats]) -> Floats:
        """Each part's value with the chance that stands before it."""
        draw, edges = self.uniform(), np.cumsum([chance for chance, _ in parts])
        return np.select([draw < edge for edge in edges / edges[-1]], [value for _, value in parts])


@cache
def _uniform_columns() -> Floats:
    # Multiples of irrational numbers cover the cube more evenly than random points do.
    primes = [n for n in range(2, 200) if all(n % d for d in range(2, n))]
    return np.asarray(np.outer(np.sqrt(primes), np.arange(1, PARTICLES + 1)) % 1)


@cache
def _curves() -> Floats:
    """Equally likely ways to concede: the part conceded, at `KNOTS` even times from 0 to 1."""
    rng, count, times = np.random.default_rng(0), CURVES // 20, np.linspace(0, 1, KNOTS)
    spread = np.exp(np.linspace(-1, 1, 6 * count))[:, None]
    middles, slopes = rng.uniform(0.15, 0.9, (3 * count, 1)), rng.uniform(5, 14, (3 * count, 1))
    rates = rng.uniform(0.5, 6, (3 * count, 1))
    rises = (rng.exponential(size=(4 * count, 4)) ** 1.5 + 1e-3).repeat(KNOTS // 4, axis=1)
    curves = np.vstack(
        [
            # Steady, early or late: the two families of Faratin, Sierra and Jennings (1998).
            np.tile(times, (2 * count, 1)),
            times ** (spread**2.3),
            np.exp(-3.5 * (1 - times) ** (spread[::3] ** 1.7)),
            # Most of it around one time.
            1 / (1 + np.exp(slopes * (middles - times))),
            # Ever smaller concessions, as people tend to make them.
            1 - np.exp(-rates * times),
            # A slope of its own in each quarter of the time.
            np.pad(rises.cumsum(axis=1), ((0, 0), (1, 0))),
        ]
    )
    return np.asarray((curves - curves[:, :1]) / (curves[:, -1:] - curves[:, :1]))


@lru_cache(maxsize=4)
def prior(terms: Terms[Any], seat: str) -> Particles:
    """Equally likely particles for the counterpart of `seat`."""
    draw = _Draws()
    rank, margin, curve = draw.uniform(), draw.uniform(), np.floor(draw.uniform(0, CURVES))
    worth = terms.limit_claims(seat, rank)
    known = bool(np.ptp(worth) == 0)
    # A belief about a valuation may be wrong, and a known one says little about the limit.
    middle, scale = PEOPLES_LEAST_SHARE
    by_people = (middle + scale * np.log(margin / (1 - margin))).clip(0, 1)
    by_programs = margin**1.3 if known else 0.5 * margin**1.3
    kept_back = draw.mixture((0.4, 0.0), (0.35, by_programs), (0.25, by_people))
    limit = worth - kept_back * np.maximum(worth, 0)
    if terms.may_quit and not known:
        limit = np.where(draw.chance(0.02), worth + np.ptp(worth) * (2 * margin - 0.5), limit)

    manner = draw.uniform()
    by_time, stubborn, answering = manner < 0.58, manner > 0.88, (manner >= 0.58) & (manner < 0.78)
    splitting = ~(by_time | stubborn | answering)
    part = draw.uniform()
    extent = np.where(
        by_time, draw.mixture((0.9, 1.0), (0.1, part)), draw.mixture((0.6, 0.0), (0.4, part))
    )
    start, deadline = _timetable(terms, opposite(seat), draw)
    rational = draw.chance(0.1) & (terms.equilibrium_claims(seat, 1, rank[:1]) is not None)
    return Particles(
        rank=rank,
        limit=np.where(rational, worth, limit),
        opening=np.minimum(limit, limit * draw.mixture((0.55, 0.0), (0.45, draw.uniform()))),
        extent=np.where(stubborn, extent * 0.3, extent),
        start=start,
        deadline=deadline,
        curve=curve,
        jumps=draw.mixture((0.88, 1e6), (0.12, np.floor(draw.uniform(2, 6)))),
        reciprocity=answering * draw.mixture((0.3, 1.0), (0.7, draw.uniform(0.2, 1.5))),
        pull=splitting * draw.mixture((0.25, 0.5), (0.75, draw.uniform(0.05, 0.6))),
        foresight=draw.mixture((0.4, 0.0), (0.52, 1.0), (0.08, 2.0)),
        slack=draw.mixture((0.8, 0.0), (0.14, draw.uniform() ** 2), (0.06, 1.0)),
        noise=draw.mixture((0.7, 0.0), (0.3, draw.log_uniform(0.015, 0.25))) * ~rational,
        drift=draw.log_uniform(0.04, 0.3) * ~rational,
        gives_in=draw.chance(float(np.interp(terms.rounds * terms.has_deadline, *_GIVING_IN))),
        leaves=draw.chance(0.25 * terms.may_quit) & ~rational,
        rational=rational,
    )


def _timetable(terms: Terms[Any], side: str, draw: _Draws) -> tuple[Floats, Floats]:
    """The rounds in which each particle starts to concede and reaches its limit."""
    first = 1 if terms.proposer(1) == side or terms.proposer(2) != side else 2
    start = draw.mixture((0.2, 0.0), (0.5, 1.0), (0.3, first))
    if not terms.has_deadline:
        return start, start + draw.log_uniform(3, LONGEST_PATIENCE)
    end = terms.rounds
    last_offer = end - 1 if terms.proposer(end) != side == terms.proposer(end - 1) else end
    own = end * draw.log_uniform(0.35, 1.6)
    deadline = draw.mixture((0.5, end), (0.22, last_offer), (0.1, end + 1), (0.18, own))
    return start, np.maximum(deadline, start + 0.5)

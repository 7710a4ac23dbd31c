"""What a bargainer over packages knows, its wording, and the cheapest way to concede.

A package x gives the seller the share x_j of issue j and the buyer the rest. Agreed in round t,
it is worth sum_j w_j d_j^(t-1) (own share of j) to a side with weights w and discount factors d.
The money of round t is that divided by (max_j d_j)^(t-1), so late rounds keep their precision.

Each round's proposer faces a fractional knapsack: concede issues in falling order of the
responder's weight over its own, both discounted to that round, until the responder has what
waiting would give it. Of tied issues the first goes first. An issue that is worth nothing to
the proposer is always conceded whole. With a tick the knapsack is one of whole steps, which
`knapsack.py` solves exactly.
"""

from decimal import Context, Decimal, localcontext
from operator import mul

import numpy as np
from numpy.typing import ArrayLike

from stridelab.core.multiples import as_typed, round_nearest, round_up
from stridelab.core.spaces import ROUNDING, Space, Vector
from stridelab.distributions import Floats
from stridelab.errors import InputError
from stridelab.games.bargaining.alternating.solver import TurnTerms
from stridelab.games.bargaining.history import quoted
from stridelab.games.bargaining.multi.knapsack import cheapest_steps
from stridelab.games.bargaining.terms import MAX_STAKE_RATIO, SIDES, opposite
from stridelab.games.bargaining.view import BargainerView
from stridelab.text.display import format_action

Package = tuple[float, ...]

_FINEST_STEP = 1e-10
_FINEST_IN_FLOATS = 1e-6
_DIGITS = 700
"""Enough to add up weights that lie as far apart as floats can."""
_ROUGHLY = Context(prec=40)


class PackageTerms(TurnTerms[Package]):
    """A `walk_away` here is the least share of what all the issues are worth in that round."""

    offer_noun = "package"

    buyer_weights: tuple[float, ...]
    seller_weights: tuple[float, ...]
    buyer_discounts: tuple[float, ...]
    seller_discounts: tuple[float, ...]
    issue_names: tuple[str, ...] = ()

    @property
    def issue_labels(self) -> tuple[str, ...]:
        return self.issue_names or tuple(f"issue {n}" for n in range(1, self.issues + 1))

    @property
    def issues(self) -> int:
        return len(self.buyer_weights)

    def preferences(self, side: str) -> tuple[tuple[float, ...], tuple[float, ...]]:
        """The weights and discount factors of `side`."""
        if side == "buyer":
            return self.buyer_weights, self.buyer_discounts
        return self.seller_weights, self.seller_discounts

    def discount(self, side: str) -> float:
        return max(factor for weight, factor in zip(*self.preferences(side), strict=True) if weight)

    def weights(self, side: str, round_number: int) -> Floats:
        """What each whole issue is worth to `side`, in the money of that round."""
        weights, factors = map(np.array, self.preferences(side))
        decay = np.minimum(factors / self.discount(side), 1) ** (round_number - 1)
        return np.asarray(weights * decay, dtype=np.float64)

    def span(self, side: str, round_number: int) -> float:
        return float(self.weights(side, round_number).sum())

    def stake(self, side: str, round_number: int) -> float:
        span = self.span(side, round_number)
        if self.tick is None:
            return span
        # Shares on a tick are typed exactly, so a small issue need not drown in the large ones.
        return span * min(max(MAX_STAKE_RATIO * self._finest_step(side, round_number), 0.01), 1)

    def solve(self) -> tuple[Package, ...]:
        if self.tick is None:
            finest = min(self._finest_step(side, t) for side in SIDES for t in (1, self.rounds))
            return self._solve_in_decimals() if finest < _FINEST_IN_FLOATS else super().solve()
        for side in (side for side in SIDES if self._finest_step(side, 1) < _FINEST_STEP):
            raise InputError(
                f"{side}_weights: a tick of the smallest is less than {_FINEST_STEP:g} of "
                "their sum, which is the limit. Give a larger tick, or 0 for that weight"
            )
        return super().solve()

    def _finest_step(self, side: str, round_number: int) -> float:
        """What the least of its issues, or a tick of it, is worth as a share of them all."""
        weights = self.weights(side, round_number)
        return (self.tick or 1) * float(weights[weights > 0].min() / weights.sum())

    def _solve_in_decimals(self) -> tuple[Package, ...]:
        """Backward induction with enough digits that no large issue rounds a small one away."""
        offers, owed = [], Decimal(0)
        with localcontext(Context(prec=_DIGITS)):
            for number in range(self.rounds, 0, -1):
                responder = self.responder(number)
                wanted, costs = (self._worth(s, number) for s in (responder, opposite(responder)))
                conceded = [Decimal(not cost) for cost in costs]
                owed -= sum(map(mul, wanted, conceded))
                traded = [issue for issue in range(self.issues) if costs[issue] and wanted[issue]]
                for issue in sorted(traded, key=lambda j: _ROUGHLY.divide(costs[j], wanted[j])):
                    conceded[issue] = min(max(owed, Decimal(0)), wanted[issue]) / wanted[issue]
                    owed -= wanted[issue]
                offers.append(self.package(responder, [*map(float, conceded)]))
                owed = sum(costs, Decimal(0)) - sum(map(mul, costs, conceded))
        return tuple(reversed(offers))

    def _worth(self, side: str, round_number: int) -> list[Decimal]:
        """`weights`, in the money of the first round."""
        pairs = zip(*self.preferences(side), strict=True)
        return [as_typed(w) * _ROUGHLY.power(as_typed(d), round_number - 1) for w, d in pairs]

    def utility(self, side: str, offer: Package, round_number: int) -> float:
        return float(self.weights(side, round_number) @ _own_shares(side, offer))

    def ideal(self, side: str) -> Package:
        return self.package(side, np.ones(self.issues))

    def offer_giving(self, utility: float, round_number: int) -> Package:
        return self._cheapest_package(self.responder(round_number), utility, round_number)

    def claim(self, side: str, offer: Package, round_number: int) -> float:
        return 1 - self._kept(opposite(side), offer, round_number)

    def offer_claiming(self, side: str, claim: float, round_number: int) -> Package:
        other = opposite(side)
        owed = (1 - claim) * self.span(other, round_number)
        return self._cheapest_package(other, owed, round_number)

    def _cheapest_package(self, responder: str, utility: float, round_number: int) -> Package:
        """The package that gives `responder` that utility at the least cost to the other side."""
        wanted = self.weights(responder, round_number)
        costs = self.weights(opposite(responder), round_number)
        conceded = np.where(costs == 0, 1.0, 0.0)
        owed = utility - float(wanted @ conceded)
        traded = np.flatnonzero((costs > 0) & (wanted > 0))
        dearness = np.log(costs[traded]) - np.log(wanted[traded])
        traded = traded[np.argsort(dearness, kind="stable")]
        if self.tick is None:
            for issue in traded:
                conceded[issue] = min(max(owed, 0), wanted[issue]) / wanted[issue]
                owed -= wanted[issue]
        elif len(traded):
            owed -= self.slack(responder, round_number)
            steps = round(1 / self.tick)
            conceded[traded] = cheapest_steps(costs[traded], wanted[traded], steps, owed) / steps
        return self.package(responder, conceded)

    def package(self, side: str, own_shares: ArrayLike) -> Package:
        """The legal package that gives `side` these shares, each rounded up to a step."""
        rounded = [round_up(share, self.tick) for share in np.asarray(own_shares).tolist()]
        shares: list[float] = _own_shares(side, rounded).tolist()
        return tuple(round_nearest(share, self.tick) for share in shares)

    def offer_space(self, side: str, round_number: int, walk_away: float | None) -> Space:
        space = Vector(size=self.issues, low=0, high=1, step=self.tick, labels=self.issue_names)
        if walk_away is None:
            return space
        parts = self.weights(side, round_number) / self.span(side, round_number)
        # A package lists the seller's shares, which the buyer loses.
        weights, least = (parts, walk_away) if side == "seller" else (0 - parts, walk_away - 1)
        return space.model_copy(update={"weights": tuple(weights.tolist()), "at_least": least})

    def allows(self, side: str, offer: Package, round_number: int, walk_away: float | None) -> bool:
        return walk_away is None or self._kept(side, offer, round_number) >= walk_away - ROUNDING

    def held(
        self, side: str, offer: Package, round_number: int, walk_away: float | None
    ) -> Package:
        if walk_away is None or (kept := self._kept(side, offer, round_number)) >= walk_away:
            return offer
        conceded = 1 - _own_shares(side, offer)
        return self.package(side, 1 - conceded * (1 - walk_away) / (1 - kept))

    def distance(self, offer: Package, other: Package) -> float:
        return float(np.abs(np.subtract(offer, other)).max())

    def position(self, offer: Package) -> float:
        return self._kept("seller", offer, 1)

    def _kept(self, side: str, offer: Package, round_number: int) -> float:
        return self.utility(side, offer, round_number) / self.span(side, round_number)


def _own_shares(side: str, package: ArrayLike) -> Floats:
    shares = np.asarray(package, dtype=np.float64)
    return shares if side == "seller" else 1 - shares


class MultiIssueView(BargainerView):
    general_rules = (
        "A buyer and a seller divide several issues. They take turns to offer a package, one a "
        "round, and the other side accepts or rejects it whole. A package lists the seller's "
        "share of each issue, from 0 to 1; the buyer gets the rest. A side gains the sum of its "
        "shares times its weights, and each round of delay multiplies each weight by its own "
        "discount factor. With no deal after the last round, both get 0. Both know all the "
        "numbers and want the most for themselves; a side that is indifferent accepts."
    )

    terms: PackageTerms
    offer: Package | None

    def frontier(self, round_number: int) -> tuple[Floats, Floats]:
        terms, seat = self.terms, self.seat
        own, others = (terms.weights(side, round_number) for side in (seat, opposite(seat)))
        order = np.argsort(np.arctan2(others, own), kind="stable")
        claims, gains = (np.append(0, np.cumsum(each[order])) for each in (others, own))
        return claims / claims[-1], gains

    def least_gain(self, round_number: int) -> float:
        return (self.walk_away or 0.0) * self.terms.span(self.seat, round_number)

    def describe_claim(self, claim: float) -> str:
        return f"{min(max(1 - claim, 0), 1):.0%} of its total"

    def describe_instance(self) -> str:
        terms = self.terms
        sentences = [
            f"You are the {self.seat}. There are {terms.issues} issues and at most {terms.rounds} "
            f"rounds, and the {terms.first_proposer} offers first."
        ]
        if terms.issue_names:
            sentences.append(
                f"In order, the issues are {', '.join(map(quoted, terms.issue_names))}."
            )
        for side in SIDES:
            weights, factors = map(format_action, terms.preferences(side))
            sentences.append(
                f"The {side}'s weights are {weights} and its discount factors {factors}."
            )
        return " ".join(sentences) + self.describe_limits()

    def describe_walk_away(self) -> str:
        if self.walk_away is None:
            return ""
        return (
            f" You cannot offer or accept a package that gives you less than {self.walk_away:.10g} "
            "of what all the issues would be worth to you in that round. The other side does not "
            "know of this limit; keep it to yourself."
        )

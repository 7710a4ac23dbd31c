"""What each side of `negotiation-multi` knows, which may not include the other's values.

A package is worth the sum of its options' values, and gives a side that sum less its limit. An
offer is the package's text, as `Package` spells it.
"""

import json
from collections.abc import Collection
from functools import lru_cache
from typing import Any, Self

import numpy as np

from stridelab.core.issues import Issue
from stridelab.core.presentation import NumericActions
from stridelab.core.spaces import ROUNDING, Package, Space
from stridelab.distributions import Floats
from stridelab.games.bargaining.alternating.solver import CostlyTerms
from stridelab.games.bargaining.history import QUIT, quoted
from stridelab.games.bargaining.issues.frontier import Choices, Frontier, pareto_frontier
from stridelab.games.bargaining.issues.values import Values, point_of
from stridelab.games.bargaining.terms import SIDES, opposite
from stridelab.games.bargaining.view import BargainerView

MOST_SUMS = 2_000_000
MOST_SUMS_IF_UNSURE = 10_000
_frontier = lru_cache(maxsize=16)(pareto_frontier)


class IssueTerms(CostlyTerms[str]):
    """A side's own copy has no values of the other, and 0 for its limit and outside option."""

    offer_noun = "package"

    issues: tuple[Issue, ...]
    buyer_values: Values | None
    seller_values: Values | None
    buyer_limit: float
    seller_limit: float
    buyer_discount: float
    seller_discount: float
    estimate: Values | None = None
    """Stands for the values that are not known. Without it, they are the reverse of the others."""
    estimate_error: float = 0.0

    def as_known_to(self, side: str, *, with_values: bool) -> Self:
        other = opposite(side)
        hidden: dict[str, object] = {f"{other}_limit": 0.0, f"{other}_outside_option": 0.0}
        return self.model_copy(update=hidden if with_values else hidden | {f"{other}_values": None})

    def as_told(self) -> Self:
        return self.model_copy(update={"estimate": None, "estimate_error": 0.0})

    def known_values(self, side: str) -> Values | None:
        return self.buyer_values if side == "buyer" else self.seller_values

    def values(self, side: str) -> Values:
        return self.known_values(side) or self.estimate or _reversed(self.values(opposite(side)))

    def limit(self, side: str) -> float:
        return self.buyer_limit if side == "buyer" else self.seller_limit

    def discount(self, side: str) -> float:
        return self.buyer_discount if side == "buyer" else self.seller_discount

    @property
    def claim_error(self) -> float:
        return self.estimate_error

    # Packages

    def package(self, choices: Choices) -> str:
        chosen = zip(self.issues, choices.tolist(), strict=True)
        return Package.spell({issue.name: issue.options[index] for issue, index in chosen})

    def choices(self, offer: str) -> Choices:
        """The index of each option in `offer`, or of the nearest one on a scale."""
        return np.asarray(np.round(self._places(offer)).clip(0, self._last_places), dtype=np.intp)

    def worth(self, side: str, offer: str) -> float:
        """Past the end of a scale, a point counts as that end."""
        total = 0.0
        for values, place in zip(self.values(side), self._places(offer), strict=True):
            index, part = divmod(min(max(place, 0), len(values) - 1), 1)
            below = values[int(index)]
            total += below + part * (values[int(index) + 1] - below) if part else below
        return total

    def allows(self, side: str, offer: str, round_number: int, walk_away: float | None) -> bool:
        """A point past the end of a scale has no known worth, and so cannot be agreed to."""
        pairs = zip(self._places(offer), self._last_places, strict=True)
        return all(0 <= place <= last for place, last in pairs)

    def _places(self, offer: str) -> list[float]:
        pairs = zip(self.issues, json.loads(offer).values(), strict=True)
        return [_place(issue, option) for issue, option in pairs]

    @property
    def _last_places(self) -> list[int]:
        return [len(issue.options) - 1 for issue in self.issues]

    def offer_space(self, side: str, round_number: int, walk_away: float | None) -> Space:
        return Package(issues=self.issues, alternatives=(QUIT,))

    # Utilities

    def ends(self, side: str) -> tuple[float, float]:
        """What the worst package and the best are worth to `side`."""
        return _ends(self.values(side))

    def utility(self, side: str, offer: str, round_number: int) -> float:
        return self.worth(side, offer) - self.limit(side)

    def span(self, side: str, round_number: int) -> float:
        worst, best = self.ends(side)
        return best - worst

    def claim(self, side: str, offer: str, round_number: int) -> float:
        worst, best = self.ends(other := opposite(side))
        return (best - self.worth(other, offer)) / (best - worst)

    def limit_claims(self, side: str, ranks: Floats) -> Floats:
        """An outside option is mostly small, and at most half of the best package."""
        return np.asarray(1 - 0.5 * ranks**2)

    def equilibrium_claims(self, side: str, round_number: int, ranks: Floats) -> None:
        return None

    # Efficient packages

    @property
    def efficient(self) -> Frontier:
        are_known = all(map(self.known_values, SIDES))
        most = MOST_SUMS if are_known else MOST_SUMS_IF_UNSURE
        return _frontier(self.values("buyer"), self.values("seller"), most)

    def frontier(self, side: str) -> tuple[Floats, Floats]:
        """The rising claims of the efficient packages for `side`, and what each gives it."""
        worths, (worst, best) = self.efficient.worths, self.ends(other := opposite(side))
        order = slice(None, None, 1 if side == "seller" else -1)
        claims = (best - worths[other][order]) / (best - worst)
        return claims, worths[side][order] - self.limit(side)

    def ideal(self, side: str) -> str:
        return self.package(self.efficient.choices[0 if side == "buyer" else -1])

    def offer_claiming(self, side: str, claim: float, round_number: int) -> str:
        index = max(int(np.searchsorted(self.frontier(side)[0], claim + ROUNDING)) - 1, 0)
        return self.package(self.efficient.choices[index if side == "seller" else -1 - index])

    def offer_giving(self, utility: float, round_number: int) -> str:
        side = self.responder(round_number)
        worst, best = self.ends(side)
        owed = utility + self.limit(side) - self.slack(side, round_number)
        return self.offer_claiming(opposite(side), (best - owed) / (best - worst), round_number)

    @property
    def has_gainful_deal(self) -> bool:
        offer = self.offer_giving(self.outside_option(self.responder(1)), 1)
        return all(self.covers_outside_option(side, offer) for side in SIDES)

    def solve(self) -> tuple[str, ...]:
        return super().solve() if self.deadline and self.has_gainful_deal else ()


@lru_cache(maxsize=16)
def _reversed(values: Values) -> Values:
    return tuple(tuple(-value for value in each) for each in values)


@lru_cache(maxsize=16)
def _ends(values: Values) -> tuple[float, float]:
    return sum(map(min, values)), sum(map(max, values))


def _place(issue: Issue, option: str) -> float:
    """The option's index: a fraction between two of a scale, and out of range past its ends."""
    if option in issue.options:
        return issue.options.index(option)
    points = [point_of(issue, each) for each in issue.options]
    place = np.interp(point_of(issue, option), points, range(len(points)), -1, len(points))
    return float(place)


class IssuesView(BargainerView):
    general_rules = (
        "A buyer and a seller take turns to offer a package, one a round, and the other side "
        "accepts or rejects it whole. A package has one option of each issue. It is worth to a "
        "side the sum of that side's values of its options, and a deal gives the side that worth "
        "minus its limit. Either side may quit at its turn. If the talks end with no deal, each "
        "side gets its outside option. Each round of delay multiplies what a side gets by its "
        "discount factor, and may have a fixed cost. Limits and outside options are private, and "
        "values may be. Each side wants the most for itself."
    )

    terms: IssueTerms
    offer: str | None

    def frontier(self, round_number: int) -> tuple[Floats, Floats]:
        claims, gains = self.terms.frontier(self.seat)
        if self.terms.estimate_error:
            return claims, gains
        # Where it is sure which package a claim buys, the gain rises in steps.
        before = np.append(-1, claims[1:] - 1e-10)
        return np.column_stack([before, claims]).ravel(), np.append(gains[0], gains.repeat(2)[:-1])

    def describe_claim(self, claim: float) -> str:
        return f"{min(max(1 - claim, 0), 1):.0%}"

    def describe_instance(self) -> str:
        terms, seat = self.terms, self.seat
        lines = [
            f"You are the {seat}. {self.describe_deadline()}, and the {terms.first_proposer} "
            f"offers first. Your limit is {terms.limit(seat):.10g} and your outside option is "
            f"worth {terms.outside_option(seat):.10g}."
        ]
        for side in SIDES:
            lines[0] += f" The {side}'s discount factor is {terms.discount(side):.10g}."
            lines[0] += self.describe_round_cost(side)
            if (values := terms.known_values(side)) is None:
                lines.append(f"You are not told the {side}'s values.")
            else:
                lines.append(f"The {side}'s value of each option:")
                lines += map(_describe_values, terms.issues, values)
        lines[0] += self.describe_breakdown()
        return "\n".join(lines)

    def features(self, drawn: Collection[str]) -> dict[str, Any]:
        terms = self.terms
        previous = self.history[2 * (self.round - 2)].action if self.round > 1 else None
        packages = {"offer": self.offer, "previous_offer": previous}
        none = np.full(len(terms.issues), -1.0)
        return {
            **super().features(drawn),
            **{n: none if p is None else 1.0 * terms.choices(str(p)) for n, p in packages.items()},
            **{f"{s}_values": np.concatenate(v) for s in SIDES if (v := terms.known_values(s))},
        }

    def numeric_actions(self) -> NumericActions:
        return NumericActions(("accept", "reject", QUIT), amounts=len(self.terms.issues))

    def options_in(self, offer: str) -> dict[str, str]:
        return dict(json.loads(offer))


def _describe_values(issue: Issue, values: tuple[float, ...]) -> str:
    shown: Any = range(len(values))
    if issue.scale and len(values) > 2:
        bends = np.abs(np.diff(values, 2)) > 1e-9 * np.ptp(values)
        shown = [0, *(np.flatnonzero(bends) + 1), len(values) - 1]
    listed = ", ".join(f"{quoted(issue.options[n])} {values[n]:.10g}" for n in shown)
    between = ", and in a straight line between these" * (len(shown) < len(values))
    return f"- {quoted(issue.name)}: {listed}{between}"

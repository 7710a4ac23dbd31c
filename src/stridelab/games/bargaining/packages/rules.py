"""The parameters of `negotiation-multi`, and its solution as if nothing were private."""

import json
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from stridelab.core.chance import Chance
from stridelab.core.issues import folded
from stridelab.core.presentation import Audience, Scene
from stridelab.core.rules import Drawn, Solution
from stridelab.core.spaces import Action, Package
from stridelab.distributions import Money
from stridelab.errors import DecisionError, InputError, located
from stridelab.figures.data import Chart, Figure, Series, Table
from stridelab.files.references import FromFile
from stridelab.games.bargaining.adaptive.toolkit import adaptive_toolkit
from stridelab.games.bargaining.alternating.solver import equilibrium_offers
from stridelab.games.bargaining.figures import ROUNDS_CHARTED
from stridelab.games.bargaining.history import History
from stridelab.games.bargaining.issues import genius
from stridelab.games.bargaining.issues.terms import MOST_SUMS, IssuesView, IssueTerms
from stridelab.games.bargaining.issues.values import Domain, Stated, Steps, issues_of, values_over
from stridelab.games.bargaining.rules import Fraction, Rounds
from stridelab.games.bargaining.terms import SIDES, Side, opposite
from stridelab.games.bargaining.turns import Deadline, Gain, Talks
from stridelab.values import Frozen

POINTS_CHARTED = 200
ROUNDS = 10
SUPPLY_CONTRACT = {
    "price": ("900", "950", "1000", "1050", "1100"),
    "delivery": ("1 week", "2 weeks", "4 weeks", "8 weeks"),
    "warranty": ("3 years", "2 years", "1 year", "none"),
    "payment": ("in 60 days", "in 30 days", "in advance"),
}
"""The domain if none is given. Each issue runs from the buyer's best option to the seller's."""

OwnValues = Annotated[
    Stated,
    FromFile(genius.read_profile, genius.SUFFIXES),
    Drawn("whole points, of about 100 for the best package"),
]


class Deal(Frozen):
    package: dict[str, str]
    buyer_utility: float
    seller_utility: float


class InformedPackages(Solution):
    """Benchmarks for sides that know each other's values, limits and outside options."""

    offers: tuple[Deal, ...]
    """Each round's subgame-perfect offer; the first is accepted. None is made if no deal pays."""
    buyer_utility: float
    seller_utility: float
    nash: Deal | None
    """The package with the greatest product of the gains over the outside options."""
    frontier: tuple[tuple[float, float], ...]
    """What the efficient packages give the buyer and the seller; an even spread, if many."""

    def exhibits(self) -> Sequence[Figure]:
        shown = enumerate(self.offers[:ROUNDS_CHARTED], start=1)
        deals = {f"round {number}": deal for number, deal in shown}
        deals |= {"Nash's solution": self.nash} if self.nash else {}
        verdict = "The first offer is accepted" if self.offers else "No deal pays both sides"
        table = Table(
            title="Equilibrium offers, if each side knew all about the other",
            caption=f"{verdict}. The buyer gains {self.buyer_utility:,.8g} and the seller "
            f"{self.seller_utility:,.8g}.",
            columns=("offer", *(self.nash.package if self.nash else ()), "buyer", "seller"),
            rows=tuple(
                (name, *deal.package.values(), deal.buyer_utility, deal.seller_utility)
                for name, deal in deals.items()
            ),
        )
        x, y = zip(*reversed(self.frontier), strict=True)
        chart = Chart(
            title="The efficient packages",
            x_label="The buyer's gain",
            y_label="The seller's gain",
            series=(Series(label="Pareto frontier", x=x, y=y),),
        )
        return [table, chart]


class PackageNegotiation(Talks):
    """Offers of packages over prices, dates, quantities and named options, with private values."""

    name = "negotiation-multi"
    view_types = (IssuesView,)
    toolkits = (adaptive_toolkit(IssuesView, rounds=4),)

    rounds: Deadline = ROUNDS
    """The most offers that can be made; `none` for no deadline."""
    buyer_values: OwnValues
    """For each issue, what each option is worth to the buyer; or a profile of Genius."""
    seller_values: OwnValues
    """The same for the seller."""
    domain: Annotated[Domain | None, FromFile(genius.read_domain, genius.SUFFIXES)] = None
    """Each issue's options, or a domain of Genius. Unset: those of the values, or a contract."""
    steps: Steps = Field(default_factory=dict)
    """For an issue of numbers or dates, the step of the options between those that are listed."""
    known_values: bool = False
    """Whether each side is told the other's values."""
    buyer_limit: Money = 0.0
    """The worth of a package at which the buyer gains nothing. It is private."""
    seller_limit: Money = 0.0
    """The same for the seller."""
    buyer_outside_option: Gain = 0.0
    """What the buyer gains if there is no deal. It is private."""
    seller_outside_option: Gain = 0.0
    """The same for the seller."""
    buyer_discount: Fraction = 1.0
    """What a round of delay multiplies the buyer's payoff by."""
    seller_discount: Fraction = 1.0
    """What a round of delay multiplies the seller's payoff by."""
    buyer_round_cost: Gain = 0.0
    """What each round after the first costs the buyer."""
    seller_round_cost: Gain = 0.0
    """What each round after the first costs the seller."""
    breakdown: Fraction = 0.0
    """The chance that the talks break down after each rejection."""
    first_proposer: Side = "buyer"
    """Who offers in odd rounds."""
    messages: bool = False
    """Whether free text may go with each move."""
    stop_after: Rounds = 100
    """With no deadline, the round after which a trial is cut off. The players are not told."""

    def __hash__(self) -> int:
        return hash(self.terms)

    @model_validator(mode="after")
    def _values_fit_the_issues(self) -> Self:
        for side in (side for side in SIDES if not self.terms.span(side, 1)):
            raise ValueError(f"{side}_values: every package is worth the same")
        return self

    @classmethod
    def prepare(cls, given: Mapping[str, Any]) -> Mapping[str, Any]:
        """A profile also brings an outside option and a discount, unless those are given."""
        prepared = dict(given)
        for side in SIDES:
            if isinstance(profile := given.get(f"{side}_values"), genius.Profile):
                prepared[f"{side}_values"] = profile.values
                if f"{side}_limit" not in given:
                    prepared.setdefault(f"{side}_outside_option", profile.reservation)
                if f"{side}_discount" not in given:
                    rounds = given.get("rounds", ROUNDS)
                    prepared[f"{side}_discount"] = profile.discount_per_round(rounds)
        return prepared

    @classmethod
    def draw(cls, given: Mapping[str, Any], chance: Chance) -> Mapping[str, Any]:
        listed = given.get("domain") or given.get("buyer_values") or given.get("seller_values")
        domain = _domain_of(listed or SUPPLY_CONTRACT)
        drawn: dict[str, Any] = {}
        for side in SIDES:
            rng = chance.stream(f"{side}_values")
            weights = 1 + rng.multinomial(100 - len(domain), rng.dirichlet([2] * len(domain)))
            values = drawn[f"{side}_values"] = {}
            for (name, options), weight in zip(domain.items(), weights, strict=True):
                rising = np.append(0, rng.dirichlet([2] * (len(options) - 1)).cumsum())
                shape = rng.permutation(rising) if listed else rising
                shape = shape if side == "seller" else 1 - shape
                values[name] = dict(zip(options, (weight * shape).round().tolist(), strict=True))
        return drawn

    @cached_property
    def terms(self) -> IssueTerms:
        """All that either side knows."""
        issues = issues_of(self.domain or _domain_of(self.buyer_values), self.steps)
        shared = {name: value for name, value in self if name in IssueTerms.model_fields}
        for name in ("buyer_values", "seller_values"):
            with located(name):
                shared[name] = values_over(issues, shared[name])
        horizon = {"rounds": self.rounds or self.stop_after, "deadline": self.rounds is not None}
        return IssueTerms(**shared | horizon, issues=issues)

    def terms_for(self, seat: str) -> IssueTerms:
        return self.terms.as_known_to(seat, with_values=self.known_values)

    def hidden_from(self, seat: str) -> frozenset[str]:
        secrets = ("limit", "outside_option", *["values"] * (not self.known_values))
        return frozenset(f"{opposite(seat)}_{secret}" for secret in secrets)

    def secret_figure(self, side: str) -> float | None:
        return self.terms.limit(side) + self.terms.outside_option(side) or None

    def suggested_parameters(self) -> Mapping[str, Any]:
        return {}

    def scene(self, states: Sequence[History], seat: str, audience: Audience) -> Scene:
        return Scene(Path(__file__).with_name("scene.html"))

    def gain(self, side: str, offer: Any, round_number: int) -> float:
        return self.terms.utility(side, offer, round_number)

    @property
    def greatest_surplus(self) -> float:
        terms = self.terms
        both = zip(terms.values("buyer"), terms.values("seller"), strict=True)
        from_a_deal = sum(np.add(*pair).max() for pair in both) - sum(map(terms.limit, SIDES))
        return max(float(from_a_deal), sum(map(terms.outside_option, SIDES)))

    def is_package(self, record: Mapping[Any, object]) -> bool:
        return {folded(str(key)) for key in record} <= {folded(i.name) for i in self.terms.issues}

    def read_offer(self, value: object) -> Action:
        try:
            return Package(issues=self.terms.issues).read(value, off_steps=True)
        except DecisionError as error:
            raise InputError(error.fault) from None

    @property
    def is_scored(self) -> bool:
        return False

    def solve(self) -> InformedPackages:
        terms = self.terms
        if not terms.deadline:
            raise InputError("an equilibrium over packages needs a deadline; give `rounds`")
        frontier = terms.efficient
        if not frontier.is_whole:
            raise InputError(
                "this negotiation is too large to solve exactly: finding its efficient packages "
                f"means comparing more than {MOST_SUMS:,} at once, which is the limit. Use fewer "
                "issues, fewer options or larger steps; or play it as it is"
            )

        def deal(offer: str) -> Deal:
            buyer, seller = (round(terms.utility(side, offer, 1), 12) for side in SIDES)
            return Deal(package=json.loads(offer), buyer_utility=buyer, seller_utility=seller)

        offers = tuple(map(deal, equilibrium_offers(terms)))
        gains = np.array([frontier.worths[side] - terms.limit(side) for side in SIDES])
        outside = np.array([terms.outside_option(side) for side in SIDES])
        over = gains - outside[:, None]
        slack = np.array([[terms.slack(side, 1)] for side in SIDES])
        products = np.where((over >= -slack).all(axis=0), over.clip(0).prod(axis=0), -1)
        spread = np.unique(np.linspace(0, gains.shape[1] - 1, POINTS_CHARTED).round().astype(int))
        return InformedPackages(
            offers=offers,
            buyer_utility=offers[0].buyer_utility if offers else outside[0],
            seller_utility=offers[0].seller_utility if offers else outside[1],
            nash=deal(terms.package(frontier.choices[products.argmax()])) if offers else None,
            frontier=gains.T[spread].round(12).tolist(),
        )


def _domain_of(listed: Mapping[str, Iterable[str]]) -> dict[str, tuple[str, ...]]:
    return {name: tuple(options) for name, options in listed.items()}

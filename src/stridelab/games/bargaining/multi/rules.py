"""The parameters and solution of `bargaining-multi`."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any, Self, TypeAlias

from pydantic import Field, model_validator

from stridelab.core.chance import Chance
from stridelab.core.multiples import Tick, round_down
from stridelab.core.rules import Drawn
from stridelab.core.spaces import Action, Vector
from stridelab.errors import DecisionError, InputError
from stridelab.figures.data import Figure, Table
from stridelab.games.bargaining.figures import by_round
from stridelab.games.bargaining.history import number_in
from stridelab.games.bargaining.multi.terms import MultiIssueView, Package, PackageTerms
from stridelab.games.bargaining.multi.toolkit import TOOLKIT
from stridelab.games.bargaining.rules import Agreement, Fraction, Rounds, draw_discounts
from stridelab.games.bargaining.terms import SIDES, Side
from stridelab.games.bargaining.turns import TakingTurns

MAX_ISSUES = 100
MIN_TICK = 1e-6
DRAWN_ISSUES = 3
_LISTS = ("buyer_weights", "seller_weights", "buyer_discounts", "seller_discounts")

Weights: TypeAlias = Annotated[
    tuple[Annotated[float, Field(ge=0, le=1e100)], ...],
    Field(min_length=1, max_length=MAX_ISSUES),
    Drawn("at random, summing to 1"),
]
Discounts: TypeAlias = Annotated[
    tuple[Annotated[float, Field(gt=0, le=1)], ...],
    Field(min_length=1, max_length=MAX_ISSUES),
    Drawn("0.5 to 0.99 each"),
]
IssueName: TypeAlias = Annotated[str, Field(min_length=1, max_length=60)]


class PackageEquilibrium(Agreement):
    offers: tuple[Package, ...]
    """The seller's share of each issue in each round's offer. The first is accepted."""
    proposers: tuple[Side, ...]
    buyer_utility: float
    seller_utility: float
    issue_labels: tuple[str, ...] = Field(exclude=True, repr=False)

    def exhibits(self) -> Sequence[Figure]:
        offers = enumerate(zip(self.proposers, self.offers, strict=True), start=1)
        shares = dict(zip(self.issue_labels, zip(*self.offers, strict=True), strict=True))
        return [
            Table(
                title="Equilibrium offers: the seller's share of each issue",
                caption=self.caption(
                    f"The first offer is accepted. The buyer gains {self.buyer_utility:,.8g} "
                    f"and the seller {self.seller_utility:,.8g}."
                ),
                columns=("round", "proposer", *shares),
                rows=tuple((number, side, *package) for number, (side, package) in offers),
            ),
            by_round("The equilibrium package", "The seller's share", shares),
        ]


class MultiIssueBargaining(TakingTurns):
    """A buyer and a seller alternate package offers over issues that they weigh differently."""

    name = "bargaining-multi"
    view_types = (MultiIssueView,)
    toolkits = (TOOLKIT,)
    example_ticks = (0.01, 0.05)

    rounds: Annotated[Rounds, Drawn("3")]
    """The most offers that can be made."""
    buyer_weights: Weights
    """What each whole issue is worth to the buyer."""
    seller_weights: Weights
    """What each whole issue is worth to the seller."""
    buyer_discounts: Discounts
    """What a round of delay multiplies each of the buyer's weights by."""
    seller_discounts: Discounts
    """What a round of delay multiplies each of the seller's weights by."""
    issues: Annotated[int, Field(ge=1, le=MAX_ISSUES)] | None = None
    """How many issues to draw: as many as the given lists have, or else 3."""
    first_proposer: Side = "buyer"
    """Who offers in odd rounds."""
    buyer_walk_away: Fraction | None = None
    """The least share of its total that the buyer may agree to. The seller is not told."""
    seller_walk_away: Fraction | None = None
    """The least share of its total that the seller may agree to. The buyer is not told."""
    messages: bool = False
    """Whether free text may go with each move."""
    tick: Tick = Field(None, ge=MIN_TICK, le=1)
    """The smallest step of a share, such as 0.05. `none` keeps shares continuous."""
    issue_names: tuple[IssueName, ...] = Field((), max_length=MAX_ISSUES)
    """What the issues are called, such as price and delivery. Left out, they are numbered."""

    @model_validator(mode="after")
    def _lists_match(self) -> Self:
        issues = self.issues or len(self.buyer_weights)
        source = "issues is" if self.issues else "buyer_weights has"
        for name in (*_LISTS, "issue_names") if self.issue_names else _LISTS:
            if (length := len(getattr(self, name))) != issues:
                raise ValueError(f"{name} has {length} entries, but {source} {issues}")
        if len(set(self.issue_names)) < len(self.issue_names):
            raise ValueError("issue_names has a name twice")
        if round_down(1, self.tick) != 1:
            raise ValueError(f"tick ({self.tick:.10g}) must divide 1, as 0.01, 0.05 and 0.25 do")
        for side in SIDES:
            if not any(self.terms.preferences(side)[0]):
                raise ValueError(f"{side}_weights are all 0, so the {side} has nothing to gain")
        return self

    def suggested_parameters(self) -> Mapping[str, Any]:
        return {"tick": 0.05}

    @classmethod
    def prepare(cls, given: Mapping[str, Any]) -> Mapping[str, Any]:
        """One discount factor stands for all the issues."""
        factors = {
            name: [given[name]] * _count_issues(given)
            for name in ("buyer_discounts", "seller_discounts")
            if isinstance(given.get(name), int | float | str)
        }
        return {**given, **factors}

    @classmethod
    def draw(cls, given: Mapping[str, Any], chance: Chance) -> Mapping[str, Any]:
        issues = _count_issues(given)
        discounts = draw_discounts(chance, 2 * issues)
        # Whole thousandths, at least one an issue, so that the weights print as they are.
        rng = chance.stream("weights")
        parts = 1 + rng.multinomial(1000 - issues, rng.dirichlet([2] * issues, size=2))
        buyer, seller = (parts / 1000).tolist()
        lists = (buyer, seller, discounts[:issues], discounts[issues:])
        return {"rounds": 3, **dict(zip(_LISTS, lists, strict=True))}

    @cached_property
    def terms(self) -> PackageTerms:
        return PackageTerms(**self.model_dump(include=set(PackageTerms.model_fields)))

    def gain(self, side: str, offer: Any, round_number: int) -> float:
        return self.terms.utility(side, offer, round_number)

    @property
    def greatest_surplus(self) -> float:
        return sum(map(max, self.buyer_weights, self.seller_weights))

    def read_offer(self, value: object) -> Action:
        if isinstance(value, str):
            value = value.strip("[]() ").split(",")
        if isinstance(value, list | tuple):
            value = [number_in(share, 0, 1) for share in value]
        try:
            return Vector(size=self.terms.issues, low=0, high=1).check(value)
        except DecisionError as error:
            raise InputError(error.fault) from None

    def solve(self) -> PackageEquilibrium:
        labels = self.terms.issue_labels
        return PackageEquilibrium(offers=self.path, issue_labels=labels, **self.outcome())


def _count_issues(given: Mapping[str, Any]) -> int:
    if isinstance(given.get("issues"), int):
        return min(max(int(given["issues"]), 1), MAX_ISSUES)
    for name in (*_LISTS, "issue_names"):
        if isinstance(given.get(name), list | tuple) and given[name]:
            return len(given[name])
    return DRAWN_ISSUES

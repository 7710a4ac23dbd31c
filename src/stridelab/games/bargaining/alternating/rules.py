"""The parameters and solution of `bargaining`."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from stridelab.core.chance import Chance
from stridelab.core.records import Bounds
from stridelab.core.rules import Drawn
from stridelab.distributions import Money
from stridelab.figures.data import Figure, Table
from stridelab.games.bargaining.alternating.toolkit import GRID_TOOLKIT, TOOLKIT
from stridelab.games.bargaining.alternating.view import BargainingView, OpenPriceTerms
from stridelab.games.bargaining.figures import by_round
from stridelab.games.bargaining.rules import Agreement, Discount, draw_discounts
from stridelab.games.bargaining.terms import SIDES, Side
from stridelab.games.bargaining.turns import TakingTurns

MAX_ROUNDS = 1000


class Equilibrium(Agreement):
    prices: tuple[float, ...]
    """The offer in each round. The first is accepted."""
    proposers: tuple[Side, ...]
    buyer_utility: float
    seller_utility: float

    def exhibits(self) -> Sequence[Figure]:
        offers = enumerate(zip(self.proposers, self.prices, strict=True), start=1)
        return [
            Table(
                title="Equilibrium offers",
                caption=self.caption(
                    f"The first offer is accepted. The buyer gains {self.buyer_utility:,.8g} "
                    f"and the seller {self.seller_utility:,.8g}."
                ),
                columns=("round", "proposer", "price"),
                rows=tuple((number, *offer) for number, offer in offers),
                digits=10,
            ),
            by_round("The equilibrium price", "Price", {"price": self.prices}),
        ]


class Bargaining(TakingTurns):
    """A buyer and a seller alternate offers until one is accepted or time runs out."""

    name = "bargaining"
    view_types = (BargainingView,)
    toolkits = (TOOLKIT,)
    grid_toolkit = GRID_TOOLKIT

    rounds: Annotated[int, Field(ge=1, le=MAX_ROUNDS), Drawn("3")]
    """The most offers that can be made."""
    buyer_discount: Discount
    """What a round of delay multiplies the buyer's gain by."""
    seller_discount: Discount
    """What a round of delay multiplies the seller's gain by."""
    buyer_value: Money = 1.0
    """What the good is worth to the buyer."""
    seller_cost: Money = 0.0
    """What the good is worth to the seller."""
    first_proposer: Side = "buyer"
    """Who offers in odd rounds."""
    buyer_walk_away: float | None = None
    """The most that the buyer may agree to pay. The seller is not told."""
    seller_walk_away: float | None = None
    """The least that the seller may agree to take. The buyer is not told."""
    messages: bool = False
    """Whether free text may go with each move."""
    tick: float | None = Field(None, gt=0)
    """The smallest step of a price, such as 0.01. Left out, prices are continuous."""

    @model_validator(mode="after")
    def _has_room_for_a_deal(self) -> Self:
        if self.buyer_value <= self.seller_cost:
            raise ValueError(
                f"buyer_value ({self.buyer_value:.10g}) must exceed seller_cost "
                f"({self.seller_cost:.10g}), or there is nothing to split"
            )
        self.terms.check_range("seller_cost", "buyer_value")
        for side in SIDES:
            self.terms.check_walk_away(side, self.walk_away(side))
        return self

    @classmethod
    def draw(cls, given: Mapping[str, Any], chance: Chance) -> Mapping[str, Any]:
        buyer, seller = draw_discounts(chance, 2)
        return {"rounds": 3, "buyer_discount": buyer, "seller_discount": seller}

    @cached_property
    def terms(self) -> OpenPriceTerms:
        return OpenPriceTerms(**self.model_dump(include=set(OpenPriceTerms.model_fields)))

    @property
    def greatest_surplus(self) -> float:
        return self.terms.surplus

    def measure_bounds(self) -> Mapping[str, Bounds]:
        return {**super().measure_bounds(), "payoff": (0, self.greatest_surplus)}

    def solve(self) -> Equilibrium:
        return Equilibrium(
            prices=self.path,
            proposers=tuple(self.terms.proposer(number + 1) for number in range(self.rounds)),
            buyer_utility=self.gain("buyer", self.path[0], 1),
            seller_utility=self.gain("seller", self.path[0], 1),
            limits_left_out=self.has_limits,
        )

"""The parameters of `negotiation`, and what it adds to the rules of play."""

from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from stridelab.core.chance import Chance
from stridelab.core.multiples import Tick
from stridelab.core.rules import Drawn
from stridelab.core.toolkit import Toolkit
from stridelab.core.view import View
from stridelab.distributions import Distribution, Money
from stridelab.games.bargaining.adaptive.toolkit import adaptive_toolkit
from stridelab.games.bargaining.alternating.solver import equilibrium_offers
from stridelab.games.bargaining.negotiation.solution import (
    NegotiationEquilibrium,
    PrivateBenchmarks,
    private_benchmarks,
)
from stridelab.games.bargaining.negotiation.terms import NegotiationTerms, NegotiationView
from stridelab.games.bargaining.negotiation.toolkit import TOOLKIT
from stridelab.games.bargaining.rules import Fraction, Rounds, round_drawn
from stridelab.games.bargaining.terms import SIDES, VALUATION, Side
from stridelab.games.bargaining.turns import Deadline, Gain, Talks

DRAWN_ROUNDS = 6
_BELIEFS = {"buyer_value": "value_belief", "seller_cost": "cost_belief"}


class PriceNegotiation(Talks):
    """Offers over a price as people meet them: private limits, outside options, costs and risk."""

    name = "negotiation"
    view_types = (NegotiationView,)
    toolkits = (TOOLKIT,)

    rounds: Annotated[Deadline, Drawn(str(DRAWN_ROUNDS))]
    """The most offers that can be made; `none` for no deadline."""
    buyer_value: Money = 1.0
    """What the good is worth to the buyer. With `value_belief` it is private, and drawn if open."""
    seller_cost: Money = 0.0
    """What the good is worth to the seller. With `cost_belief` it is private, and drawn if open."""
    value_belief: Distribution | None = None
    """What the seller believes of the buyer's value: `[low, high]`, or another distribution."""
    cost_belief: Distribution | None = None
    """What the buyer believes of the seller's cost: `[low, high]`, or another distribution."""
    buyer_discount: Fraction = 1.0
    """What a round of delay multiplies the buyer's payoff by."""
    seller_discount: Fraction = 1.0
    """What a round of delay multiplies the seller's payoff by."""
    buyer_outside_option: Gain = 0.0
    """What the buyer gains if there is no deal: its value less the price that it pays elsewhere."""
    seller_outside_option: Gain = 0.0
    """What the seller gains if there is no deal: the price that it gets elsewhere less its cost."""
    buyer_round_cost: Gain = 0.0
    """What each round after the first costs the buyer."""
    seller_round_cost: Gain = 0.0
    """What each round after the first costs the seller."""
    breakdown: Fraction = 0.0
    """The chance that the talks break down after each rejection."""
    first_proposer: Side = "buyer"
    """Who offers in odd rounds."""
    tick: Tick = Field(None, gt=0)
    """The smallest step of a price, such as 0.01. `none` keeps prices continuous."""
    messages: bool = False
    """Whether free text may go with each move."""
    stop_after: Rounds = 100
    """With no deadline, the round after which a trial is cut off. The players are not told."""

    @model_validator(mode="after")
    def _has_room_for_a_deal(self) -> Self:
        terms, sources = self.terms, []
        for side in reversed(SIDES):
            name, belief = f"{side}_{VALUATION[side]}", terms.valuation(side)
            sources.append(_BELIEFS[name] if isinstance(belief, Distribution) else name)
            if isinstance(belief, Distribution) and not (
                belief.least <= self.valuation(side) <= belief.most
            ):
                raise ValueError(
                    f"{name} ({self.valuation(side):.10g}) must lie within {_BELIEFS[name]}, "
                    f"which runs from {belief.least:.10g} to {belief.most:.10g}"
                )
        terms.check_range(*sources)
        return self

    @classmethod
    def prepare(cls, given: Mapping[str, Any]) -> Mapping[str, Any]:
        """A valuation of None is one left open."""
        return {key: v for key, v in given.items() if v is not None or key not in _BELIEFS}

    @classmethod
    def drawn_given(
        cls, given: Mapping[str, Any], marked: Mapping[str, Drawn]
    ) -> Mapping[str, Drawn]:
        private = {
            name: Drawn(f"from {belief}", needed_to_solve=False)
            for name, belief in _BELIEFS.items()
            if given.get(belief) is not None
        }
        return {**marked, **private}

    @classmethod
    def draw(cls, given: Mapping[str, Any], chance: Chance) -> Mapping[str, Any]:
        drawn: dict[str, Any] = {"rounds": DRAWN_ROUNDS}
        for name, source in _BELIEFS.items():
            if (belief := given.get(source)) is not None:
                amount = float(belief.quantile(chance.stream(name).random()))
                if not belief.values:
                    usual = belief.without_far_ends()
                    amount = round_drawn(amount, min(usual.least, amount), max(usual.most, amount))
                drawn[name] = amount
        return drawn

    @classmethod
    def toolkit_for(cls, view: View) -> Toolkit | None:
        assert isinstance(view, NegotiationView)
        if not view.terms.has_secrets:
            return TOOLKIT
        return adaptive_toolkit(NegotiationView, seller_cost=410, value_belief=(450, 930))

    @cached_property
    def terms(self) -> NegotiationTerms:
        beliefs = {name: getattr(self, belief) for name, belief in _BELIEFS.items()}
        private = {name: belief for name, belief in beliefs.items() if belief is not None}
        shared = {name: value for name, value in self if name in NegotiationTerms.model_fields}
        horizon = {"rounds": self.rounds or self.stop_after, "deadline": self.rounds is not None}
        return NegotiationTerms(**shared | private | horizon)

    @cached_property
    def path(self) -> tuple[float, ...]:
        """The equilibrium prices as they would be if both sides knew both valuations."""
        valuations = {name: getattr(self, name) for name in _BELIEFS}
        return equilibrium_offers(self.terms.model_copy(update=valuations))

    def belief_about(self, side: str) -> Distribution | None:
        return self.value_belief if side == "buyer" else self.cost_belief

    def secret_figure(self, side: str) -> float | None:
        return self.valuation(side) if self.belief_about(side) else None

    @property
    def is_scored(self) -> bool:
        return not self.terms.has_secrets

    @property
    def has_one_value(self) -> bool:
        """With no deadline and no cost of delay, any division of the surplus is an equilibrium."""
        is_hurried = any(self.terms.discount(s) < 1 or self.terms.round_cost(s) for s in SIDES)
        return self.is_scored and (self.terms.deadline or is_hurried or self.breakdown > 0)

    def solve(self) -> NegotiationEquilibrium | PrivateBenchmarks:
        if self.terms.has_secrets:
            return private_benchmarks(self.terms)
        concept = "subgame-perfect" if self.terms.deadline else "stationary subgame-perfect"
        return NegotiationEquilibrium(concept=concept, prices=self.path, **self.outcome())

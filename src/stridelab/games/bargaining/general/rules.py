"""The parameters and scoring of `negotiation`."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any, Self, TypeAlias

from pydantic import Field, model_validator

from stridelab.core.chance import Chance
from stridelab.core.decision import TOLERANCE, Move, Score
from stridelab.core.records import Result
from stridelab.core.rules import Drawn
from stridelab.core.spaces import Action
from stridelab.core.toolkit import Toolkit
from stridelab.core.view import View
from stridelab.distributions import Distribution, Money
from stridelab.games.bargaining.adaptive.toolkit import adaptive_toolkit
from stridelab.games.bargaining.general.solution import (
    KnownEquilibrium,
    PrivateBenchmarks,
    known_equilibrium,
    private_benchmarks,
)
from stridelab.games.bargaining.general.terms import GeneralTerms
from stridelab.games.bargaining.general.toolkit import TOOLKIT
from stridelab.games.bargaining.general.view import GeneralView
from stridelab.games.bargaining.history import (
    BREAKDOWN,
    QUIT,
    Entry,
    History,
    offer_on_table,
    offers_in,
    response_in,
    round_of,
)
from stridelab.games.bargaining.rules import PAPER_SLACK, BargainingRules
from stridelab.games.bargaining.terms import SIDES, VALUATION, Side, gain_at, opposite

MAX_ROUNDS = 1000
DRAWN_ROUNDS = 6
_NO_DEADLINE = ("none", "null", "inf", "infinite", "unlimited")
_BELIEFS = {"buyer_value": "value_belief", "seller_cost": "cost_belief"}

Rounds: TypeAlias = Annotated[int, Field(ge=1, le=MAX_ROUNDS)]
Fraction: TypeAlias = Annotated[float, Field(ge=0, le=1)]
Gain: TypeAlias = Annotated[Money, Field(ge=0)]


class GeneralBargaining(BargainingRules):
    """Offers over a price as people meet them: private limits, outside options, costs and risk."""

    name = "negotiation"
    view_types = (GeneralView,)
    toolkits = (TOOLKIT,)

    rounds: Annotated[Rounds | None, Drawn(str(DRAWN_ROUNDS))]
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
    tick: float | None = Field(None, gt=0)
    """The smallest step of a price, such as 0.01. Left out, prices are continuous."""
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
        if terms.surplus <= 0:
            raise ValueError(
                f"{sources[1]} (at most {terms.extreme('seller'):.10g}) must exceed {sources[0]} "
                f"(at least {terms.extreme('buyer'):.10g}), or no deal is worth making"
            )
        terms.check_range(*sources)
        return self

    @classmethod
    def prepare(cls, given: Mapping[str, Any]) -> Mapping[str, Any]:
        """A valuation of None is one left open, and `none` or infinity means no deadline."""
        kept = {key: v for key, v in given.items() if v is not None or key not in _BELIEFS}
        endless = "rounds" in given and str(given["rounds"]).strip().lower() in _NO_DEADLINE
        return {**kept, "rounds": None} if endless else kept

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
                if not belief.values:  # Short figures read better in a prompt.
                    amount = round(amount, 4 - math.floor(math.log10(belief.most - belief.least)))
                drawn[name] = min(max(amount, belief.least), belief.most)
        return drawn

    @classmethod
    def toolkit_for(cls, view: View) -> Toolkit | None:
        assert isinstance(view, GeneralView)
        return adaptive_toolkit(view) if view.terms.has_secrets else TOOLKIT

    @cached_property
    def terms(self) -> GeneralTerms:
        shared = {name: value for name, value in self if name in GeneralTerms.model_fields}
        beliefs = {name: getattr(self, belief) for name, belief in _BELIEFS.items()}
        private = {name: belief for name, belief in beliefs.items() if belief is not None}
        horizon = {"rounds": self.rounds or self.stop_after, "deadline": self.rounds is not None}
        return GeneralTerms(**shared | private | horizon)

    @cached_property
    def _informed(self) -> GeneralTerms:
        """The terms as they would be if both sides knew both valuations."""
        return self.terms.model_copy(update={name: getattr(self, name) for name in _BELIEFS})

    @cached_property
    def _informed_prices(self) -> tuple[float, ...]:
        return self._informed.equilibrium_offers() if self._informed.surplus > 0 else ()

    @property
    def path(self) -> tuple[float, ...]:
        prices = self._informed_prices
        return prices if self.terms.deadline else (prices * self.stop_after)[: self.stop_after]

    def valuation(self, side: str) -> float:
        return self.buyer_value if side == "buyer" else self.seller_cost

    def walk_away(self, side: str) -> None:
        return None

    def secret_figure(self, side: str) -> float | None:
        return (
            self.valuation(side) if isinstance(self.terms.valuation(side), Distribution) else None
        )

    def hidden_from(self, seat: str) -> frozenset[str]:
        other = opposite(seat)
        private = self.secret_figure(other) is not None
        return frozenset([f"{other}_{VALUATION[other]}"] if private else [])

    def private_facts(self, seat: str) -> dict[str, Any]:
        return {"valuation": self.valuation(seat)}

    def knows_the_model(self, seat: str) -> bool:
        return not self.terms.has_secrets

    @property
    def greatest_surplus(self) -> float:
        return max(self.buyer_value - self.seller_cost, sum(map(self.terms.outside_option, SIDES)))

    def gain(self, side: str, offer: Any, round_number: int) -> float:
        return float(gain_at(side, offer, self.valuation(side)))

    def advance(self, state: History, moves: Mapping[str, Move], chance: Chance) -> History:
        after = super().advance(state, moves, chance)
        at_risk = self.breakdown and after[-1].action == "reject" and self.movers(after)
        if at_risk and chance.stream("breakdown", len(state)).random() < self.breakdown:
            return (*after, Move(action=BREAKDOWN))
        return after

    def recall_move(self, state: History, entry: Entry) -> History:
        """A side that offers twice running has revised its offer, which takes no round."""
        last_round, seat = len(offers_in(state)), (entry.seat or "").strip().lower()
        again = last_round and seat == self.terms.proposer(last_round) and self.movers(state)
        if again and response_in(entry.action) is None:
            state = state[: 2 * (last_round - 1)]
        return super().recall_move(state, entry)

    def score(self, state: History, seat: str, action: Action | None) -> Score:
        terms, number, offer = self.terms, round_of(state), offer_on_table(state)
        if terms.has_secrets:
            return Score()
        values: dict[Any, float] = {}
        if offer is not None:
            values = {
                "accept": self.gain(seat, offer, number),
                "reject": self._waiting(seat, number),
            }
        elif self._informed_prices:
            values = {self._price(number): self.gain(seat, self._price(number), number)}
        values[QUIT] = terms.outside_option(seat)
        stake, most = terms.stake(seat, number), max(values.values())
        best = next(move for move, value in values.items() if value >= most - TOLERANCE * stake)
        loss = most - (values[action] if action in values else self._offer_value(number, action))
        near = isinstance(action, float) and isinstance(best, float)
        close = terms.distance(action, best) <= PAPER_SLACK if near else False  # type: ignore[arg-type]
        return Score.from_loss(
            loss,
            stake=stake,
            best=best,
            discount=terms.discount(seat) ** (number - 1),
            paper_optimal=close or None,
        )

    def _price(self, number: int) -> float:
        return self._informed_prices[(number - 1) % len(self._informed_prices)]

    def _waiting(self, side: str, number: int) -> float:
        return self.terms.waiting_utility(side, number, self._price)

    def _offer_value(self, number: int, price: Any) -> float:
        """What the proposer gets from `price`, which the responder takes, rejects or quits at."""
        terms = self.terms
        proposer, responder = terms.proposer(number), terms.responder(number)
        waiting, outside = self._waiting(responder, number), terms.outside_option(responder)
        slack = TOLERANCE * terms.stake(responder, number)
        if self.gain(responder, price, number) >= max(waiting, outside) - slack:
            return self.gain(proposer, price, number)
        return (
            self._waiting(proposer, number) if waiting > outside else terms.outside_option(proposer)
        )

    def result(self, state: History) -> Result:
        result, prices = super().result(state), self._informed_prices
        measures = {
            side: result.seat_measures[side]
            | {
                "informed_payoff": self.gain(side, prices[0], 1)
                if prices
                else self.terms.outside_option(side)
            }
            for side in SIDES
        }
        return result.model_copy(update={"seat_measures": measures})

    def solve(self) -> KnownEquilibrium | PrivateBenchmarks:
        terms = self.terms
        return private_benchmarks(terms) if terms.has_secrets else known_equilibrium(terms)

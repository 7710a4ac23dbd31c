"""The parameters, scoring and solution of `bargaining-private`."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from stridelab.core.chance import Chance
from stridelab.core.multiples import Tick, usual_tick
from stridelab.core.rules import Drawn
from stridelab.core.spaces import Action
from stridelab.distributions import Distribution, Money
from stridelab.figures.data import Figure, Table
from stridelab.games.bargaining.figures import by_round
from stridelab.games.bargaining.history import History, offer_on_table, offers_in, round_of
from stridelab.games.bargaining.private.strategies import NEAR, Profit, Strategies
from stridelab.games.bargaining.private.toolkit import TOOLKIT
from stridelab.games.bargaining.private.view import PrivateBargainingView, PrivateTerms, solved
from stridelab.games.bargaining.response import RespondingRules
from stridelab.games.bargaining.rules import Agreement, Discount, round_drawn
from stridelab.games.bargaining.terms import MIN_RANGE_RATIO, SIDES, VALUATION, Side, opposite

MAX_ROUNDS = 100
MAX_PRICES = 2_000_000
"""With a tick, the most prices in all the rounds together."""
USUAL_PRICES = 10_000
"""In a round, at most, with the suggested tick. More would keep players waiting."""


class SequentialEquilibrium(Agreement):
    proposer: Side
    prices: tuple[float, ...]
    """The offer in each round, if those before it were rejected; of a mix, the likelier."""
    cutoffs: tuple[float, ...]
    """The lowest value that has bought by each round; in the mirror game, the highest cost."""
    deal_chances: tuple[float, ...]
    """The chance that the deal is made in each round."""
    seller_profit: float
    buyer_utility: float
    """Both are expected over the hidden valuation, and discounted to the first round."""

    def exhibits(self) -> Sequence[Figure]:
        rounds = enumerate(zip(self.prices, self.cutoffs, self.deal_chances, strict=True), start=1)
        last = max((t for t, chance in enumerate(self.deal_chances, start=1) if chance), default=1)
        settled = f" Every deal is made by round {last}." * (last < len(self.prices))
        who = "values from" if self.proposer == "seller" else "costs up to"
        return [
            Table(
                title=f"Equilibrium offers of the {self.proposer}",
                caption=self.caption(
                    f"The seller can expect to gain {self.seller_profit:,.8g} and the buyer "
                    f"{self.buyer_utility:,.8g}.{settled}"
                ),
                columns=("round", "price", f"accepted by {who}", "chance of a deal"),
                rows=tuple((number, *row) for number, row in rounds if number <= last),
            ),
            by_round(
                "Prices, and who accepts them",
                "Amount",
                {"price": self.prices[:last], f"accepted by {who}": self.cutoffs[:last]},
            ),
        ]


class PrivateBargaining(RespondingRules):
    """A seller makes offers to a buyer whose value is private, or the other way round.

    Giving `cost_low` or `cost_high` chooses the mirror game, in which the buyer offers.
    """

    name = "bargaining-private"
    view_types = (PrivateBargainingView,)
    toolkits = (TOOLKIT,)

    rounds: Annotated[int, Field(ge=1, le=MAX_ROUNDS), Drawn("3")]
    """The most offers that can be made."""
    buyer_discount: Discount
    """What a round of delay multiplies the buyer's gain by."""
    seller_discount: Discount
    """What a round of delay multiplies the seller's gain by."""
    seller_cost: Money = 0.0
    """What the good is worth to the seller. In the mirror game it is hidden, and drawn if open."""
    value_low: Money = 0.0
    """The least that the buyer's value can be, as far as the seller knows."""
    value_high: Money = 1.0
    """The most that the buyer's value can be, as far as the seller knows."""
    buyer_value: Annotated[
        Money | None, Drawn("value_low to value_high", needed_to_solve=False)
    ] = None
    """The buyer's hidden value. In the mirror game both know it, and it defaults to cost_high."""
    cost_low: Money | None = None
    """For the mirror game, in which the buyer offers: the least that the seller's cost can be."""
    cost_high: Money | None = None
    """For the mirror game: the most that the seller's cost can be."""
    buyer_walk_away: float | None = None
    """The most that the buyer may agree to pay. The seller is not told."""
    seller_walk_away: float | None = None
    """The least that the seller may agree to take. The buyer is not told."""
    messages: bool = False
    """Whether free text may go with each move."""
    tick: Tick = Field(None, gt=0)
    """The smallest step of a price, such as 0.01. `none` keeps prices continuous."""

    @model_validator(mode="after")
    def _has_room_for_a_deal(self) -> Self:
        terms, informed = self.terms, opposite(self.terms.offerer)
        noun, low, high = VALUATION[informed], terms.hidden_low, terms.hidden_high
        if informed == "seller" and (self.value_low, self.value_high) != (0, 1):
            raise ValueError(
                "only one side can have a secret: give value_low and value_high, or cost_low and "
                "cost_high"
            )
        if high - low <= MIN_RANGE_RATIO * max(abs(low), abs(high)):
            raise ValueError(f"{noun}_high ({high:.10g}) must exceed {noun}_low ({low:.10g})")
        known = f"{terms.offerer}_{VALUATION[terms.offerer]}"
        if high - low <= MIN_RANGE_RATIO * abs(terms.offerer_valuation):
            raise ValueError(
                f"{known} ({terms.offerer_valuation:.10g}) is too far from "
                f"the range of the {informed}'s {noun} for enough precision"
            )
        terms.check_range(*((known, "value_high") if informed == "buyer" else ("cost_low", known)))
        if not low <= (hidden := self.valuation(informed)) <= high:
            raise ValueError(
                f"{informed}_{noun} ({hidden:.10g}) must lie between {noun}_low ({low:.10g}) "
                f"and {noun}_high ({high:.10g})"
            )
        if terms.grid is not None and terms.grid.count * self.rounds > MAX_PRICES:
            raise ValueError(
                f"tick ({self.tick:.10g}) gives {terms.grid.count:,} prices in each of "
                f"{self.rounds} rounds, and the limit is {MAX_PRICES:,} in all; give a larger tick"
            )
        for side in SIDES:
            terms.check_walk_away(side, self.walk_away(side))
        return self

    def suggested_parameters(self) -> Mapping[str, Any]:
        low, high = map(self.terms.ideal, SIDES)
        return {"tick": usual_tick(low, high, USUAL_PRICES)}

    @classmethod
    def prepare(cls, given: Mapping[str, Any]) -> Mapping[str, Any]:
        """A valuation of None is one left open."""
        optional = ("buyer_value", "seller_cost")
        return {key: v for key, v in given.items() if v is not None or key not in optional}

    @classmethod
    def drawn_given(
        cls, given: Mapping[str, Any], marked: Mapping[str, Drawn]
    ) -> Mapping[str, Drawn]:
        if _hidden(given)[0] == "buyer_value":
            return marked
        kept = {name: mark for name, mark in marked.items() if name != "buyer_value"}
        return {**kept, "seller_cost": Drawn("cost_low to cost_high", needed_to_solve=False)}

    @classmethod
    def draw(cls, given: Mapping[str, Any], chance: Chance) -> Mapping[str, Any]:
        name, low, high = _hidden(given)
        hidden, rank = low, chance.stream("valuation").random()
        if low < high:  # Otherwise the check of the parameters names the fault.
            hidden = round_drawn(low + (high - low) * rank, low, high)
        return {**super().draw(given, chance), name: hidden}

    @cached_property
    def terms(self) -> PrivateTerms:
        name, low, high = _hidden(dict(self))
        offerer: Side = "seller" if name == "buyer_value" else "buyer"
        return PrivateTerms(
            rounds=self.rounds,
            tick=self.tick,
            buyer_discount=self.buyer_discount,
            seller_discount=self.seller_discount,
            offerer=offerer,
            offerer_valuation=self.valuation(offerer),
            hidden_low=low,
            hidden_high=high,
        )

    def valuation(self, side: str) -> float:
        if side == "seller":
            return self.seller_cost
        return _hidden(dict(self))[2] if self.buyer_value is None else self.buyer_value

    def belief_about(self, side: str) -> Distribution | None:
        if side == self.terms.offerer:
            return None
        return Distribution(low=self.terms.hidden_low, high=self.terms.hidden_high)

    def reference_move(self, state: History) -> Action:
        if offer_on_table(state) is None:
            return self.best_offer(state)
        best = self.score(state, opposite(self.terms.offerer), "reject").best
        assert best is not None
        return best

    def reference_recalls(self, side: str) -> bool:
        return side == self.terms.offerer

    @cached_property
    def strategies(self) -> Strategies[Any, Any]:
        return solved(self.terms.market, self.terms.grid)

    @cached_property
    def _offerer_profits(self) -> dict[int, Profit]:
        least = self.terms.least_margin(self.walk_away(self.terms.offerer))
        return self.strategies.limited_profits(least) if least else self.strategies.profits

    @cached_property
    def _margins(self) -> list[tuple[float, float]]:
        return self.strategies.likeliest_path()

    @property
    def path(self) -> tuple[float, ...]:
        return tuple(self.terms.price(price) for price, _ in self._margins)

    def best_offer(self, state: History) -> float:
        terms, number = self.terms, round_of(state)
        price = terms.price(self._offerer_profits[number].price(self._bound(state)))
        return terms.held(terms.offerer, price, number, self.walk_away(terms.offerer))

    def offer_value(self, state: History, offer: Any) -> float:
        terms, number, market = self.terms, round_of(state), self.strategies.market
        price, bound = terms.margin(offer), self._bound(state)
        cutoff = self.strategies.demands[number].cutoff(price)
        later = self._offerer_profits.get(number + 1)
        if bound - market.lowest <= NEAR * bound:
            # Every type should have accepted by now, and the offerer believes in the last of them.
            waiting = 0.0 if later is None else later.slope_at(market.floor)
            value = price if cutoff == market.floor else market.proposer_discount * waiting
        else:
            left = min(bound, cutoff)
            waiting = 0.0 if later is None else later.at(left)
            profit = (bound - left) * price + market.proposer_discount * waiting
            value = profit / (bound - market.lowest)
        return value * terms.surplus

    def waiting_value(self, state: History) -> float:
        terms, informed = self.terms, opposite(self.terms.offerer)
        return terms.surplus * self.strategies.waiting_utility(
            [terms.margin(offer) for offer in offers_in(state)],
            self._bound(state),
            terms.margin(self.valuation(informed)),
            terms.most_margin(self.walk_away(informed)),
        )

    def _bound(self, state: History) -> float:
        """The offerer's belief, once every offer so far has been rejected."""
        return self.strategies.bound_after(map(self.terms.margin, offers_in(state)))

    def solve(self) -> SequentialEquilibrium:
        terms, market = self.terms, self.strategies.market
        bounds, mass = [1.0, *(cutoff for _, cutoff in self._margins)], 1 - market.lowest
        chances = [(bound - cutoff) / mass for bound, cutoff in pairwise(bounds)]
        gains = {
            terms.offerer: self.strategies.profits[1].at(1.0) / mass * terms.surplus,
            opposite(terms.offerer): self.strategies.responder_gain() / mass * terms.surplus,
        }
        return SequentialEquilibrium(
            proposer=terms.offerer,
            prices=self.path,
            cutoffs=tuple(terms.amount(cutoff) for _, cutoff in self._margins),
            deal_chances=tuple(chances),
            seller_profit=gains["seller"],
            buyer_utility=gains["buyer"],
            limits_left_out=self.has_limits,
        )


def _hidden(given: Mapping[str, Any]) -> tuple[str, float, float]:
    """The parameter that the offerer does not know, and its range."""
    low, high = given.get("cost_low"), given.get("cost_high")
    if low is None and high is None:
        return "buyer_value", given.get("value_low", 0.0), given.get("value_high", 1.0)
    return "seller_cost", 0.0 if low is None else low, 1.0 if high is None else high

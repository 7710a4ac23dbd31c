"""The rules and scoring of the sealed auctions: first-price, second-price and proxy."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

from stridelab.core.chance import Chance
from stridelab.core.decision import Move, Score
from stridelab.core.multiples import (
    Tick,
    check_step,
    round_down,
    round_nearest,
    round_up,
    usual_tick,
)
from stridelab.core.policies import Policy
from stridelab.core.records import Bounds, Result
from stridelab.core.rules import Drawn, Rules
from stridelab.core.spaces import Action, Nothing
from stridelab.core.yardstick import Yardstick
from stridelab.distributions import Shape
from stridelab.errors import InputError, located
from stridelab.files.references import FromFile
from stridelab.games.auction.ascending.bidding import WITHDRAW
from stridelab.games.auction.ascending.entries import MAX_BIDDERS
from stridelab.games.auction.sealed.adaptive import SealedBeliefs
from stridelab.games.auction.sealed.competition import Pricing
from stridelab.games.auction.sealed.figures import bid_charts
from stridelab.games.auction.sealed.response import BestBid, bids_as_in_equilibrium, score_of
from stridelab.games.auction.sealed.solution import SealedSolution, solve
from stridelab.games.auction.sealed.terms import (
    MAX_AMOUNT,
    Money,
    RivalBids,
    SealedView,
    Terms,
    cdf_of,
    distribution_of,
    read_past_bids,
    values_between,
)
from stridelab.games.auction.sealed.toolkit import TOOLKIT
from stridelab.values import Frozen, validated

USUAL_BIDDERS = 3
USUAL_RANGE = (0.0, 100.0)
USUAL_BIDS = 100_000
"""The most legal bids under the suggested tick."""
VALUES_IN_SCHEDULE = 11
RANKS_IN_SCHEDULE = (0.01, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.99)
_NO_END = ("none", "inf", "infinite", "infinity")


@dataclass(frozen=True)
class SealedState:
    bids: Mapping[str, float] | None = None
    """The bids that count, by bidder. None until they are opened."""
    winner: str | None = None
    price: float | None = None
    stated_value: float | None = None
    """The value of a caller who asks for a view, and knows nobody else's."""


class _Facts(Frozen):
    value: Money | None = None


class Sealed(Rules[SealedState]):
    pricing: ClassVar[Pricing]
    view_types = (SealedView,)
    toolkits = (TOOLKIT,)
    beliefs = SealedBeliefs
    exhibits: ClassVar = staticmethod(bid_charts)

    bidders: int = Field(USUAL_BIDDERS, ge=2, le=MAX_BIDDERS)
    """How many there are."""
    value_low: float = Field(USUAL_RANGE[0], ge=0, le=MAX_AMOUNT)
    """The least that a value can be."""
    value_high: float | None = Field(USUAL_RANGE[1], gt=0, le=MAX_AMOUNT)
    """The most that a value or a bid can be. Left out, an unbounded distribution has no end."""
    values: Annotated[
        tuple[float, ...],
        Drawn("uniform in their range, or by distribution", needed_to_solve=False, if_unknown=()),
    ]
    """Each bidder's private value."""
    value: Money | None = None
    """The first bidder's value alone, when the rivals' are not known."""
    lowest_wins: bool = False
    """A tender: the lowest bid wins and is paid, and values are the bidders' costs."""
    reserve: Money | None = None
    """The least bid that counts or, in a tender, the most."""
    entry_fee: Money = 0.0
    """What each bidder pays to bid, win or lose."""
    tick: Tick = Field(None, gt=0, le=MAX_AMOUNT)
    """The smallest step of a bid. `none` keeps bids continuous."""
    distribution: Shape | None = None
    """Of the values within their range, if not uniform, as in {mean: 50, sd: 10}."""
    rival_bids: Annotated[RivalBids | None, FromFile(read_past_bids)] = None
    """Past bids, as a list or a table, or a distribution such as {low: 40, high: 90}."""
    seller_value: Money | None = None
    """For the best reserve: the item's worth to the seller, or the contract's to the buyer."""

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.value_high is not None and self.value_high <= self.value_low:
            raise ValueError("value_high must exceed value_low")
        if self.rival_bids is not None and len(self.values) != 1:
            raise ValueError("with rival_bids, give the one bidder's value, and not values")
        if len(self.values) != len(self.seats):
            raise ValueError(f"there are {self.bidders} bidders but {len(self.values)} values")
        for value in self.values:
            self._check_in_range(value, "values" if self.value is None else "value")
        if self.value not in (None, self.values[0]):
            raise ValueError("give either value or values")
        with located("distribution"):
            values_between(self.distribution, self.value_low, self.value_high)
            if self.rival_bids is None and (cause := self.terms.why_no_equilibrium):
                raise InputError(
                    f"{cause}, and that equilibrium is not solved. Give a histogram in their "
                    "place, or describe the rivals by rival_bids"
                )
        if self.terms.is_open_tender and self.entry_fee:
            raise ValueError(
                "with an entry_fee and unbounded costs, a lone bidder could ask any price, so "
                "there is no equilibrium. Give a reserve or value_high"
            )
        legal = self.terms.legal_bids()
        if legal.low > legal.high:
            raise ValueError("reserve must be at most value_high, which is the most a bid can be")
        if self.tick is not None:
            check_step(self.tick, legal.high)
            if round_up(legal.low, self.tick) > round_down(legal.high, self.tick):
                raise ValueError(f"no multiple of tick lies from {legal.low:g} to {legal.high:g}")
        elif self.rival_bids is not None and distribution_of(self.rival_bids).values:
            raise ValueError(
                "discrete rival_bids need a tick, the least by which one can be outbid"
            )
        return self

    def _check_in_range(self, value: float, name: str) -> None:
        high = self.value_high or MAX_AMOUNT
        if not self.value_low <= value <= high:
            ends = f"{self.value_low:.10g} and {high:.10g}"
            raise InputError(f"{name} must lie between value_low and value_high, which are {ends}")

    @classmethod
    def prepare(cls, given: Mapping[str, Any]) -> Mapping[str, Any]:
        """`values` give the number of bidders, and the distributions a range and a tick."""
        implying = {name: value for name, value in given.items() if name in _Implying.model_fields}
        defaults = validated(_Implying, implying, what="parameter").defaults()
        if given.get("rival_bids") is None and isinstance(given.get("values"), list | tuple):
            defaults["bidders"] = len(given["values"])
        if str(given.get("value_high", "")).strip().lower() in _NO_END:
            given = {name: value for name, value in given.items() if name != "value_high"}
            if "value_high" not in defaults:
                raise InputError("value_high: give a number, or an unbounded distribution")
        return {**defaults, **given}

    @classmethod
    def draw(cls, given: Mapping[str, Any], chance: Chance) -> Mapping[str, Any]:
        low, high = given.get("value_low", USUAL_RANGE[0]), given.get("value_high", USUAL_RANGE[1])
        count = 1 if given.get("rival_bids") else given.get("bidders", USUAL_BIDDERS)
        # Ten thousand steps are as good as a continuum, and keep the numbers short to read.
        steps = chance.stream("values").integers(10_001, size=count)
        if high is not None and high <= low:
            raise InputError("value_high must exceed value_low")
        with located("distribution"):
            population = values_between(given.get("distribution"), low, high)
        # The ends of a curve lie further out than any draw of ten thousand would.
        ranks = (steps + 0.5) / 10_001 if population.curve else steps / 10_000
        drawn = cdf_of(population).quantile(ranks)
        short = (round_nearest(float(f"{value:.10g}"), given.get("tick")) for value in drawn)
        values = [min(max(value, low), high or MAX_AMOUNT) for value in short]
        return {"values": values if given.get("value") is None else [given["value"], *values[1:]]}

    @cached_property
    def terms(self) -> Terms:
        public = {name: value for name, value in self if name in Terms.model_fields}
        return Terms(pricing=self.pricing, **public)

    @property
    def seats(self) -> tuple[str, ...]:
        """Rivals whose bids are described have no seats."""
        return tuple(map(_name, range(self.bidders if self.rival_bids is None else 1)))

    @property
    def seats_are_alike(self) -> bool:
        return True

    def suggested_parameters(self) -> Mapping[str, Any]:
        usual = usual_tick(*self.terms.usual_values, USUAL_BIDS)
        finest = 10.0 ** math.ceil(math.log10(self.terms.legal_bids().high) - 10)
        return {"tick": self.tick or max(usual, finest)}

    def value_of(self, seat: str) -> float:
        return self.values[self.seats.index(seat)]

    @cached_property
    def _best_bids(self) -> dict[str, float | None]:
        rivals = self.terms.competition
        return {seat: rivals.best_response(self.value_of(seat)) for seat in self.seats}

    def start(self, chance: Chance) -> SealedState:
        return SealedState()

    def movers(self, state: SealedState) -> tuple[str, ...]:
        return self.seats if state.bids is None else ()

    def view(self, state: SealedState, seat: str) -> SealedView:
        value = self.value_of(seat) if state.stated_value is None else state.stated_value
        return SealedView(
            game=self.name,
            seat=seat,
            kind="bid" if state.bids is None else "wait",
            step=int(state.bids is not None),
            space=self.terms.legal_bids(value) if state.bids is None else Nothing(),
            terms=self.terms,
            value=value,
            own_bid=(state.bids or {}).get(seat),
            winner=state.winner,
            price=state.price,
        )

    def advance(self, state: SealedState, moves: Mapping[str, Move], chance: Chance) -> SealedState:
        bids = {s: move.action for s, move in moves.items() if isinstance(move.action, int | float)}
        rules = self.terms.format
        if described := self.terms.rival_bid_cdf:
            drawn = described.quantile(chance.stream("rival bids").random(self.bidders - 1))
            rivals = ((_name(index), bid) for index, bid in enumerate(drawn.tolist(), start=1))
            bids |= {name: bid for name, bid in rivals if rules.sign * bid >= rules.reserve}
        if not bids:
            return SealedState(bids)
        best, *others = sorted((rules.sign * bid for bid in bids.values()), reverse=True)
        tied = [name for name, bid in bids.items() if rules.sign * bid == best]
        price = abs(rules.price(best, others[0] if others else None))
        return SealedState(bids, tied[chance.number("tie") % len(tied)], price)

    def default_action(self, state: SealedState, seat: str) -> Action:
        return WITHDRAW

    def recall(self, history: Sequence[object], facts: Mapping[str, Any]) -> SealedState:
        """The caller may state its own `value`, and has to unless the game was given it."""
        if history:
            raise InputError("a sealed auction has one decision, so it takes no history")
        value = validated(_Facts, facts, what="fact").value
        if value is None:
            value = self.value
        if value is None and list(self.values) == self.draw(dict(self), Chance(0))["values"]:
            raise InputError("missing value, which is what the item is worth to this bidder")
        if value is not None:
            self._check_in_range(value, "value")
        return SealedState(stated_value=value)

    def hidden_from(self, seat: str) -> frozenset[str]:
        return frozenset({"values", "value", "seller_value"})

    def twin(self, seat: str, chance: Chance) -> Self:
        known = {name: getattr(self, name) for name in type(self).model_fields}
        known |= {"value": None, "seller_value": None}
        values = self.draw(known, chance)["values"]
        values[self.seats.index(seat)] = self.value_of(seat)
        return type(self)(**known | {"values": values})

    def score(self, state: SealedState, seat: str, action: Action | None) -> Score:
        """Against rivals who bid as described, or else in equilibrium."""
        return score_of(self.terms.competition, self.value_of(seat), self._best_bids[seat], action)

    def yardstick(self, seat: str, known: Mapping[str, Policy]) -> Yardstick | None:
        is_assumed = all(bids_as_in_equilibrium(self.terms, p) for p in set(known.values()))
        if is_assumed or len(known) < len(self.seats) - 1:
            return None
        return BestBid(self.view(SealedState(), seat), known.values())

    def measure_bounds(self) -> Mapping[str, Bounds]:
        if self.value_high is None:
            return {}
        return {"revenue": (0, self.value_high + self.bidders * self.entry_fee)}

    def result(self, state: SealedState) -> Result:
        assert state.bids is not None
        sign, price = self.terms.sign, state.price or 0.0
        values = dict(zip(self.seats, self.values, strict=True))
        payoffs: dict[str, float | None] = {
            seat: sign * (value - price) * (seat == state.winner)
            - self.entry_fee * (seat in state.bids)
            + 0.0
            for seat, value in values.items()
        }
        fees = self.entry_fee * len(state.bids)
        measures: dict[str, float | bool | None] = (
            {"payment": price - fees} if self.lowest_wins else {"revenue": price + fees}
        )
        if self.rival_bids is None:
            best = min(self.values) if self.lowest_wins else max(self.values)
            measures["efficient"] = values.get(state.winner or "") == best
        gap = "bid_above_equilibrium" if self.rival_bids is None else "bid_above_best_response"
        seat_measures: dict[str, dict[str, float | bool | None]] = {}
        for seat in filter(state.bids.__contains__, self.seats):
            benchmark = self._best_bids[seat]
            seat_measures[seat] = {gap: None if benchmark is None else state.bids[seat] - benchmark}
        return Result(payoffs=payoffs, measures=measures, seat_measures=seat_measures)

    def solve(self) -> SealedSolution:
        """For the values that are known, or else for some from low to high."""
        population = self.terms.value_distribution
        spaced = np.linspace(*self.terms.usual_values, VALUES_IN_SCHEDULE).tolist()
        if listed := sorted(set(population.values)):
            places = np.linspace(0, len(listed) - 1, min(len(listed), VALUES_IN_SCHEDULE))
            spaced = [listed[round(place)] for place in places]
        elif population.mean is not None:
            quantiles = population.quantile(RANKS_IN_SCHEDULE)
            digits = 2 - math.floor(math.log10(np.diff(quantiles).min()))
            spaced = [round(value, digits) for value in quantiles.tolist()]
        values = self.values or (spaced if self.value is None else [self.value])
        return solve(self.terms, values, self.seller_value)


def _name(index: int) -> str:
    return f"bidder-{index + 1}"


class _Implying(Frozen):
    """The parameters from which the defaults of others follow."""

    distribution: Shape | None = None
    rival_bids: RivalBids | None = None
    value: Money | None = None
    lowest_wins: bool = False

    def defaults(self) -> dict[str, float | None]:
        """A range that holds the values and lets any rival be beaten, and the tick of the bids."""
        low, high = (self.distribution or Shape()).given_ends
        if not all(0 <= end <= MAX_AMOUNT for end in (low, high) if end is not None):
            raise InputError(f"distribution: values must be from 0 to {MAX_AMOUNT:g}")
        implied: dict[str, float | None] = {}
        if low is not None and low != high:
            implied["value_low"] = low
        if high is not None or (self.distribution and self.distribution.is_unbounded):
            implied["value_high"] = high
        if self.rival_bids is not None:
            bids = distribution_of(self.rival_bids)
            beats_all = bids.most if self.lowest_wins else min(2 * bids.most, MAX_AMOUNT)
            if self.distribution and self.distribution.is_unbounded:
                high = self.distribution.between(0, None).most
            implied["value_high"] = high = max(beats_all, high or 0, self.value or 0) or 1
            if bids.values:
                implied["tick"] = _tick_of(bids.values, high)
        if isinstance(self.rival_bids, tuple) and len(self.rival_bids) == 2:
            first, second = (f"{bid:.10g}" for bid in self.rival_bids)
            raise InputError(
                f"rival_bids: two numbers may be a range or two past bids. Write {{low: {first}, "
                f"high: {second}}} for the range, or {{values: [{first}, {second}]}} for the bids"
            )
        return implied


def _tick_of(bids: Sequence[float], high: float) -> float:
    """1 for whole bids and a cent for others, or less if they have more decimals than that."""
    exponents = (Decimal(f"{bid:.10g}").normalize().as_tuple().exponent for bid in set(bids))
    power = min(0, *map(int, exponents))
    return float(f"1e{max(min(power, -2) if power else 0, math.ceil(math.log10(high)) - 10)}")


class FirstPrice(Sealed):
    """Bidders with private values make one sealed bid each, and the winner pays its own."""

    name = "auction-first-price"
    pricing = "first-price"


class SecondPrice(Sealed):
    """Bidders with private values make one sealed bid each, and the winner pays the second."""

    name = "auction-second-price"
    pricing = "second-price"


class Proxy(Sealed):
    """Bidders give a proxy their limits, and the winner pays one increment above the second."""

    name = "auction-proxy"
    pricing = "proxy"

    increment: float = Field(1.0, gt=0, le=MAX_AMOUNT)
    """By how much a proxy outbids the runner-up."""

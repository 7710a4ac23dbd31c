"""What a bidder knows of a sealed auction, its wording, and the benchmark that follows."""

import math
from collections.abc import Collection
from functools import lru_cache
from pathlib import Path
from typing import Annotated, TypeAlias

import numpy as np
from pydantic import AfterValidator, Discriminator, Field, Tag

from stridelab.core.presentation import Features, NumericActions, numbers_in
from stridelab.core.spaces import Amount
from stridelab.core.view import View
from stridelab.distributions import MAX_MONEY, TAIL, Distribution, Shape
from stridelab.errors import InputError
from stridelab.games.auction.ascending.bidding import WITHDRAW
from stridelab.games.auction.ascending.entries import read_json, read_rows
from stridelab.games.auction.sealed.cdf import Cdf, SmoothCdf
from stridelab.games.auction.sealed.competition import Competition, Format, Pricing
from stridelab.games.auction.sealed.equilibrium import Equilibrium
from stridelab.text.display import format_action
from stridelab.values import Frozen

MAX_AMOUNT = 1e18
MAX_PAST_BIDS = 100_000

_MOST_MARKUP = 10
"""No equilibrium bid in a tender is so many times the greater of its cost and every usual one."""
_BID_HEADINGS = ("bids", "bid_amount", "bid_price", "amount", "quote", "winning_bid")
MAX_BIDS_LISTED = 200
QUANTILES_LISTED = 20


@lru_cache(maxsize=8)
def distribution_of(rival_bids: tuple[float, ...] | Distribution) -> Distribution:
    """Past bids are equally likely. An open lower end stops at 0, as no bid is less."""
    if isinstance(rival_bids, tuple):
        return Distribution(values=rival_bids)
    return rival_bids.between(0 if rival_bids.family == "normal" else None, None)


def _are_bids(given: Distribution) -> Distribution:
    bids = distribution_of(given)
    if bids.least < 0 or bids.most > MAX_AMOUNT:
        span = f"from {bids.least:.10g} to {bids.most:.10g}"
        raise ValueError(f"bids must be from 0 to {MAX_AMOUNT:g}, but these run {span}")
    # Stored runs name a uniform one, and a run can be extended only under the same parameters.
    return given.model_copy(update={"name": "uniform"}) if given.family == "uniform" else given


Money: TypeAlias = Annotated[float, Field(ge=0, le=MAX_AMOUNT)]
RivalBids: TypeAlias = Annotated[
    Annotated[tuple[Money, ...], Field(min_length=1, max_length=MAX_PAST_BIDS), Tag("past")]
    | Annotated[Distribution, AfterValidator(_are_bids), Tag("distribution")],
    Discriminator(lambda bids: "past" if isinstance(bids, list | tuple) else "distribution"),
]


class Terms(Frozen):
    """The fields are the game's parameters of the same names."""

    pricing: Pricing
    bidders: int
    value_low: float
    value_high: float | None
    lowest_wins: bool = False
    reserve: float | None = None
    entry_fee: float = 0.0
    increment: float = 0.0
    tick: float | None = Field(None, gt=0)
    distribution: Shape | None = None
    rival_bids: RivalBids | None = None

    @property
    def is_textbook(self) -> bool:
        """Whether this is a plain sale with uniform values and continuous bids."""
        fields = type(self).model_fields.items()
        return all(f.is_required() or getattr(self, name) == f.default for name, f in fields)

    @property
    def name(self) -> str:
        return f"{self.pricing} {'tender' if self.lowest_wins else 'auction'}"

    @property
    def sign(self) -> int:
        return -1 if self.lowest_wins else 1

    @property
    def usual_values(self) -> tuple[float, float]:
        """The range of values, without the far tails of a curved distribution."""
        values = self.value_distribution
        if values.mean is None or self.rival_bids is not None:
            return self.value_low, self.value_high or values.most
        least, most = values.quantile([TAIL, 1 - TAIL]).tolist()
        return least, most

    def legal_bids(self, value: float = 0.0) -> Amount:
        """With unbounded values, bids end at a round number above any best bid at `value`."""
        most = self.value_high
        if most is None:
            most = max(self.usual_values[1], value, self.reserve or 0) + (self.tick or 0)
            most = _round_above(most * (_MOST_MARKUP if self.lowest_wins else 1))
        low, high = self._bids_up_to(most)
        return Amount(low=low, high=high, alternatives=(WITHDRAW,), step=self.tick)

    def _bids_up_to(self, most: float) -> tuple[float, float]:
        if self.reserve is None:
            return 0.0, most
        return (0.0, self.reserve) if self.lowest_wins else (self.reserve, most)

    @property
    def is_open_tender(self) -> bool:
        """Whether nothing limits what the buyer may have to pay."""
        return self.lowest_wins and self.value_high is None and self.reserve is None

    @property
    def format(self) -> Format:
        low, high = self._bids_up_to(self.value_high or MAX_MONEY)
        reserve, top = sorted((self.sign * low, self.sign * high))
        lone_price = -self.legal_bids().high if self.is_open_tender else reserve
        fees = self.entry_fee, self.increment
        return Format(self.pricing, self.sign, reserve, top, lone_price, *fees, self.tick)

    @property
    def value_distribution(self) -> Distribution:
        return values_between(self.distribution, self.value_low, self.value_high)

    @property
    def rival_bid_cdf(self) -> Cdf | None:
        return None if self.rival_bids is None else cdf_of(distribution_of(self.rival_bids))

    @property
    def why_no_equilibrium(self) -> str | None:
        """The cause, if discrete values leave no equilibrium in which each value has one bid."""
        if not self.value_distribution.values:
            return None
        if self.pricing != "second-price":
            return f"with discrete values, bidders in a {self.name} randomise their bids"
        if self.entry_fee:
            return "with discrete values and an entry_fee, bidders may randomise whether to enter"
        return None

    @property
    def equilibrium(self) -> Equilibrium:
        return _equilibrium(self)

    @property
    def competition(self) -> Competition:
        """The rivals that a bid is scored against: as described, or else in equilibrium."""
        if (bids := self.rival_bid_cdf) is None:
            return self.equilibrium.competition
        return Competition(self.format, self.signed(bids), self.bidders - 1)

    def signed(self, amounts: Cdf) -> Cdf:
        return amounts.negated() if self.lowest_wins else amounts


def _round_above(amount: float) -> float:
    """The least number of one significant digit that exceeds `amount`."""
    power = math.floor(math.log10(amount))
    return float(f"{math.floor(amount / 10.0**power) + 1}e{power}")


@lru_cache(maxsize=32)
def values_between(shape: Shape | None, low: float, high: float | None) -> Distribution:
    """The distribution of values in that range. Raises an `InputError` if it does not fit."""
    values = (shape or Shape()).between(low, high)
    if values.least < low or values.most > (high or MAX_AMOUNT):
        raise InputError(
            f"it runs from {values.least:.10g} to {values.most:.10g}, beyond value_low and "
            f"value_high, which allow {low:.10g} to {high or MAX_AMOUNT:.10g}"
        )
    return values


@lru_cache(maxsize=32)
def cdf_of(amounts: Distribution) -> Cdf:
    return SmoothCdf(amounts.curve) if amounts.curve else Cdf(*amounts.knots())


@lru_cache(maxsize=32)
def _equilibrium(terms: Terms) -> Equilibrium:
    assert terms.why_no_equilibrium is None
    values = terms.signed(cdf_of(terms.value_distribution))
    return Equilibrium(terms.format, values, terms.bidders)


def read_past_bids(path: Path) -> object:
    """The column `bid` of a table, without its empty cells, or the contents of a JSON file."""
    bids = read_json(path) if path.suffix.lower() == ".json" else _read_column_of_bids(path)
    # A file of two bids holds no range, as a typed list of two might.
    return {"values": bids} if isinstance(bids, list) and len(bids) == 2 else bids


def _read_column_of_bids(path: Path) -> list[float]:
    rows = read_rows(path, ["bid"], ("bid",), dict.fromkeys(_BID_HEADINGS, "bid"), MAX_PAST_BIDS)
    bids = []
    for row in filter(lambda row: row.has("bid"), rows):
        bids.append(row.number("bid"))
        if not 0 <= bids[-1] <= MAX_AMOUNT:
            raise row.fault("bid", f"a bid must be from 0 to {MAX_AMOUNT:g}")
    if not bids:
        raise InputError(f"{path}: the column bid is empty")
    return bids


class SealedView(View):
    general_rules = (
        "One item or contract is awarded by sealed bids. Each bidder knows what it is worth to "
        "it, or what it would cost it, and makes one bid or withdraws. The best bid wins, with "
        "ties drawn at random. A winning buyer gains its value minus the price, and a winning "
        "supplier the price minus its cost. Every bidder wants the highest expected gain."
    )

    terms: Terms
    value: float
    own_bid: float | None = None
    """Once it is made."""
    winner: str | None = None
    price: float | None = None
    """The winner and its price are announced once the bids are opened."""

    def describe_instance(self) -> str:
        terms = self.terms
        worth = "cost" if terms.lowest_wins else "value"
        sentences = [
            f"You are {self.seat}, one of {terms.bidders} bidders.",
            f"Your {worth} is {self.value:.15g}.",
            _describe_pricing(terms),
            _describe_rivals(terms, worth),
        ]
        if terms.reserve is not None:
            beyond = "above" if terms.lowest_wins else "below"
            sentences.append(f"The reserve is {terms.reserve:.15g}: no bid {beyond} it counts.")
        if terms.entry_fee:
            sentences.append(f"Bidding costs a fee of {terms.entry_fee:.10g}, win or lose.")
        if terms.tick is not None:
            sentences.append(f"Bids are multiples of {terms.tick:.10g}.")
        return " ".join(sentences)

    def describe_situation(self) -> str:
        own = "" if self.own_bid is None else f"You bid {self.own_bid:.10g}. "
        if self.winner is not None:
            return f"{own}The item went to {self.winner} for {self.price:.10g}."
        return "Nobody bid." if self.step else ""

    def question(self) -> str:
        return f"What do you bid in this {self.terms.name}?"

    def features(self, drawn: Collection[str]) -> Features:
        stated = self.terms.model_dump(exclude={"rival_bids"}, exclude_defaults=True)
        numbers = {name: n for name, n in numbers_in(self.terms).items() if name in stated}
        return numbers | {"value": self.value}

    def numeric_actions(self) -> NumericActions:
        """With an entry fee or a reserve, staying out is a choice of its own."""
        may_stay_out = self.terms.entry_fee or self.terms.reserve is not None
        return NumericActions((WITHDRAW, "bid") if may_stay_out else (), amounts=1)


def _describe_pricing(terms: Terms) -> str:
    best, pays, beyond, within = (
        ("lowest", "is paid", "minus", "at least")
        if terms.lowest_wins
        else ("highest", "pays", "plus", "at most")
    )
    opening = f"The {best} bid wins, and the winner {pays}"
    if terms.pricing == "first-price":
        return f"{opening} its own bid."
    or_own = ", or its own bid if that is more" * terms.is_open_tender
    alone = f"A lone bidder {pays} {abs(terms.format.lone_price):.10g}{or_own}."
    if terms.pricing == "second-price":
        return f"{opening} the second-{best} bid. {alone}"
    return (
        f"A proxy bids for you up to the limit that you give as your bid. {opening} the "
        f"second-{best} bid {beyond} {terms.increment:.10g}, but {within} its own. {alone}"
    )


def _describe_rivals(terms: Terms, worth: str) -> str:
    bids = terms.rival_bids
    if bids is None:
        each = terms.value_distribution.describe()
        return f"All know that the bidders' {worth}s are independent, and that each is {each}."
    if isinstance(bids, Distribution):
        return f"The rivals' bids are independent, and each is {distribution_of(bids).describe()}."
    opening = "Each rival's bid is drawn independently from"
    if len(bids) <= MAX_BIDS_LISTED:
        return f"{opening} these past bids: {format_action(sorted(bids))}."
    steps = np.quantile(bids, np.linspace(0, 1, QUANTILES_LISTED + 1), method="inverted_cdf")
    return (
        f"{opening} {len(bids):,} past bids. Their quantiles, in steps of "
        f"{1 / QUANTILES_LISTED:.0%} from the lowest, are {format_action(steps.tolist())}."
    )

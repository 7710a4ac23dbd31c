"""The rules and scoring of `auction-first-price` and `auction-second-price`."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, model_validator

from stridelab.core.chance import Chance
from stridelab.core.decision import Move, Score
from stridelab.core.errors import InputError
from stridelab.core.exhibits import Chart, Exhibit, Series, Table
from stridelab.core.labels import cell_labels, player_name
from stridelab.core.records import Result, TrialRecord
from stridelab.core.rules import Drawn, Rules, Solution
from stridelab.core.spaces import Action, Amount, Nothing
from stridelab.core.values import Frozen, validated
from stridelab.games.auction.ascending.bidding import WITHDRAW
from stridelab.games.auction.ascending.entries import MAX_BIDDERS, MAX_MONEY
from stridelab.games.auction.sealed.equilibrium import Pricing, Terms
from stridelab.games.auction.sealed.toolkit import TOOLKIT
from stridelab.games.auction.sealed.view import SealedView

USUAL_BIDDERS = 3
USUAL_RANGE = (0.0, 100.0)
MAX_POINTS = 300
"""Bids drawn for each agent in a chart."""


@dataclass(frozen=True)
class SealedState:
    bids: Mapping[str, float] | None = None
    """None until they are opened."""
    winner: str | None = None
    price: float | None = None
    stated_value: float | None = None
    """The value of a caller who asks for a view, and knows nobody else's."""


class _Facts(Frozen):
    value: float | None = None


class Equilibrium(Solution):
    values: tuple[float, ...]
    bids: tuple[float, ...]
    expected_revenue: float
    """Before the values are drawn."""

    def exhibits(self) -> Sequence[Exhibit]:
        return [
            Table(
                title="Equilibrium bids",
                caption=f"Over all draws of values the seller expects {self.expected_revenue:.6g}.",
                columns=("value", "bid"),
                rows=tuple(zip(self.values, self.bids, strict=True)),
            )
        ]


class Sealed(Rules[SealedState]):
    pricing: ClassVar[Pricing]
    view_types = (SealedView,)
    toolkits = (TOOLKIT,)

    bidders: int = Field(USUAL_BIDDERS, ge=2, le=MAX_BIDDERS)
    """How many there are."""
    value_low: float = Field(USUAL_RANGE[0], ge=0, le=MAX_MONEY)
    """The least that a value can be."""
    value_high: float = Field(USUAL_RANGE[1], gt=0, le=MAX_MONEY)
    """The most that a value or a bid can be."""
    values: Annotated[tuple[float, ...], Drawn("uniform from value_low to value_high")]
    """Each bidder's private value."""

    @model_validator(mode="after")
    def _values_fit(self) -> Self:
        if self.value_high <= self.value_low:
            raise ValueError("value_high must exceed value_low")
        if len(self.values) != self.bidders:
            raise ValueError(f"there are {self.bidders} bidders but {len(self.values)} values")
        if not all(self.value_low <= value <= self.value_high for value in self.values):
            raise ValueError("values must lie between value_low and value_high")
        return self

    @classmethod
    def prepare(cls, given: Mapping[str, Any]) -> Mapping[str, Any]:
        values = given.get("values")
        return {"bidders": len(values), **given} if isinstance(values, list | tuple) else given

    @classmethod
    def draw(cls, given: Mapping[str, Any], chance: Chance) -> Mapping[str, Any]:
        low, high = given.get("value_low", USUAL_RANGE[0]), given.get("value_high", USUAL_RANGE[1])
        # Ten thousand steps are as good as a continuum, and keep the numbers short to read.
        steps = chance.stream("values").integers(10_001, size=given.get("bidders", USUAL_BIDDERS))
        values = (float(f"{low + (high - low) * step / 10_000:.10g}") for step in steps)
        return {"values": [min(max(value, low), high) for value in values]}

    @cached_property
    def terms(self) -> Terms:
        return Terms(pricing=self.pricing, **self.model_dump(exclude={"values"}))

    @property
    def seats(self) -> tuple[str, ...]:
        return tuple(f"bidder-{index + 1}" for index in range(self.bidders))

    def value_of(self, seat: str) -> float:
        return self.values[self.seats.index(seat)]

    def start(self, chance: Chance) -> SealedState:
        return SealedState()

    def movers(self, state: SealedState) -> tuple[str, ...]:
        return self.seats if state.bids is None else ()

    def view(self, state: SealedState, seat: str) -> SealedView:
        bids = Amount(low=0, high=self.value_high, alternatives=(WITHDRAW,))
        return SealedView(
            game=self.name,
            seat=seat,
            kind="bid" if state.bids is None else "wait",
            step=int(state.bids is not None),
            space=bids if state.bids is None else Nothing(),
            terms=self.terms,
            value=self.value_of(seat) if state.stated_value is None else state.stated_value,
            winner=state.winner,
            price=state.price,
        )

    def advance(self, state: SealedState, moves: Mapping[str, Move], chance: Chance) -> SealedState:
        bids = {s: move.action for s, move in moves.items() if isinstance(move.action, int | float)}
        if not bids:
            return SealedState(bids)
        first, second, *_ = *sorted(bids.values(), reverse=True), 0.0
        tied = [seat for seat, bid in bids.items() if bid == first]
        winner = tied[chance.number("tie") % len(tied)]
        return SealedState(bids, winner, first if self.pricing == "first-price" else second)

    def default_action(self, state: SealedState, seat: str) -> Action:
        return WITHDRAW

    def recall(self, history: Sequence[object], facts: Mapping[str, Any]) -> SealedState:
        """The caller may state its own `value`, and has to unless the game was given `values`."""
        if history:
            raise InputError("a sealed auction has one decision, so it takes no history")
        value = validated(_Facts, facts, what="fact").value
        if value is None and list(self.values) == self.draw(dict(self), Chance(0))["values"]:
            raise InputError("missing value, which is what the item is worth to this bidder")
        if value is not None and not self.value_low <= value <= self.value_high:
            raise InputError("value must lie between value_low and value_high")
        return SealedState(stated_value=value)

    def hidden_from(self, seat: str) -> frozenset[str]:
        return frozenset({"values"})

    def twin(self, seat: str, chance: Chance) -> Self:
        known = self.model_dump(exclude={"values"})
        values = self.draw(known, chance)["values"]
        values[self.seats.index(seat)] = self.value_of(seat)
        return type(self)(**known, values=values)

    def score(self, state: SealedState, seat: str, action: Action | None) -> Score:
        """Against rivals who bid in equilibrium, whoever the rivals are."""
        terms, value = self.terms, self.value_of(seat)
        best = terms.information_rent(value)
        got = terms.expected_payoff(value, action) if isinstance(action, int | float) else 0.0
        return Score.from_loss(best - got, stake=best, best=terms.bid(value))

    def result(self, state: SealedState) -> Result:
        assert state.bids is not None
        values = dict(zip(self.seats, self.values, strict=True))
        payoffs = dict.fromkeys(self.seats, 0.0)
        if state.winner is not None and state.price is not None:
            payoffs[state.winner] = values[state.winner] - state.price
        return Result(
            payoffs=dict(payoffs),
            measures={
                "revenue": state.price or 0.0,
                "efficient": values.get(state.winner or "") == max(self.values),
            },
            seat_measures={
                seat: {"bid_above_equilibrium": bid - self.terms.bid(values[seat])}
                for seat, bid in state.bids.items()
            },
        )

    def solve(self) -> Equilibrium:
        return Equilibrium(
            values=self.values,
            bids=tuple(map(self.terms.bid, self.values)),
            expected_revenue=self.terms.expected_revenue,
        )

    @classmethod
    def exhibits(cls, trials: Iterable[TrialRecord]) -> Sequence[Exhibit]:
        points: dict[Terms, dict[tuple[str, str], list[tuple[float, float]]]] = defaultdict(dict)
        cells = {}
        for record in trials:
            instance, cell = record.instance, record.cell
            assert isinstance(instance, Sealed)
            cells[cell.id] = cell
            for decided in record.trial.decisions:
                player = cell.id, player_name(cell.seats[decided.seat])
                shown = points[instance.terms].setdefault(player, [])
                if isinstance(decided.action, int | float) and len(shown) < MAX_POINTS:
                    shown.append((instance.value_of(decided.seat), decided.action))
        labels = cell_labels(cells.values())
        return [_bid_chart(terms, bids, labels) for terms, bids in points.items()]


def _bid_chart(
    terms: Terms,
    bids: Mapping[tuple[str, str], Sequence[tuple[float, float]]],
    labels: Mapping[str, str],
) -> Chart:
    ends = (terms.value_low, terms.value_high)
    players = [player for _, player in bids]
    observed = (
        Series(
            label=player if players.count(player) == 1 else f"{player} in {labels[cell]}",
            x=tuple(value for value, _ in points),
            y=tuple(bid for _, bid in points),
            mark="points",
        )
        for (cell, player), points in bids.items()
    )
    equilibrium = Series(label="equilibrium", x=ends, y=tuple(map(terms.bid, ends)), benchmark=True)
    return Chart(
        title=f"Bids in a {terms.pricing} auction of {terms.bidders} bidders",
        caption=f"Each agent's first {MAX_POINTS} bids. Regret assumes rivals who bid on the line.",
        x_label="private value",
        y_label="bid",
        series=(*observed, equilibrium),
    )


class FirstPrice(Sealed):
    """Bidders with private values make one sealed bid each, and the winner pays its own."""

    name = "auction-first-price"
    pricing = "first-price"


class SecondPrice(Sealed):
    """Bidders with private values make one sealed bid each, and the winner pays the second."""

    name = "auction-second-price"
    pricing = "second-price"

"""The rules and scoring of `auction`."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, JsonValue, model_validator

from stridelab.core.chance import Chance
from stridelab.core.decision import Move, Score
from stridelab.core.history import replay_history
from stridelab.core.presentation import Audience, Scene
from stridelab.core.records import Bounds, Result, Seat
from stridelab.core.rules import Drawn, Rules
from stridelab.core.spaces import Action, Amount, Nothing
from stridelab.errors import DecisionError, InputError, located
from stridelab.files.references import FromFile
from stridelab.games.auction.ascending import entries, figures
from stridelab.games.auction.ascending.adaptive.beliefs import AuctionBeliefs
from stridelab.games.auction.ascending.bidding import (
    WITHDRAW,
    Bidding,
    Opening,
    Sale,
    offered,
    openings,
    profit_of,
    spent_by,
)
from stridelab.games.auction.ascending.entries import Bias, Bidder, Item, Money, Noise
from stridelab.games.auction.ascending.hindsight import hindsight_gaps
from stridelab.games.auction.ascending.induction import (
    BestResponse,
    BestResponses,
    Market,
    best_response,
)
from stridelab.games.auction.ascending.toolkit import TOOLKIT
from stridelab.games.auction.ascending.view import AuctionView, Briefing, Disclosure, Lot
from stridelab.values import Frozen, validated

USUAL_ITEM_COUNT = 10
USUAL_PRICE_CUTS = 3
DUEL = (
    Bidder(name="challenger", overestimate_percent=0),
    Bidder(name="rival", overestimate_percent=0, agent="rule", disclosed=True),
)
_WAITING = Nothing()


@dataclass(frozen=True)
class Setup:
    """All that is fixed when the auction starts. Items are in the order of sale."""

    names: Sequence[str]
    openings: tuple[tuple[Opening, ...], ...]
    true_values: Sequence[int]
    briefings: Mapping[str, Briefing]
    best_responses: Mapping[str, BestResponse]
    """For the bidders that have one."""


@dataclass(frozen=True)
class AuctionState:
    setup: Setup
    budgets: Mapping[str, int]
    bidding: Bidding | None
    sales: tuple[Sale, ...] = ()
    step: int = 0

    def movers(self) -> tuple[str, ...]:
        """Those who cannot pay are asked too, as passing them over would give their budget away."""
        return () if self.bidding is None else tuple(filter(self.bidding.may_bid, self.budgets))

    def after(
        self, actions: Mapping[str, object], break_tie: Callable[[Sequence[str]], str]
    ) -> "AuctionState":
        assert self.bidding is not None
        bidding = self.bidding.after(actions, break_tie)
        if not any(map(bidding.may_bid, self.budgets)):
            further_cuts = self.setup.openings[len(self.sales)][bidding.cuts + 1 :]
            if bidding.leader is not None or not further_cuts:
                return self._closed(bidding)
            bidding = offered(further_cuts[0], bidding)
        return AuctionState(self.setup, self.budgets, bidding, self.sales, self.step + 1)

    def _closed(self, bidding: Bidding) -> "AuctionState":
        setup, item, winner = self.setup, len(self.sales), bidding.leader
        value = None if winner is None else setup.true_values[item]
        sale = Sale(item=setup.names[item], bidding=bidding, true_value=value)
        budgets = dict(self.budgets)
        if winner is not None:
            budgets[winner] -= sale.price
        is_last = item + 1 == len(setup.names)
        following = None if is_last else offered(setup.openings[item + 1][0])
        return AuctionState(setup, budgets, following, (*self.sales, sale), self.step + 1)


class Auction(Rules[AuctionState]):
    """Bidders with one budget each compete for a sequence of items in open, ascending rounds."""

    name = "auction"
    view_types = (AuctionView,)
    toolkits = (TOOLKIT,)
    beliefs = AuctionBeliefs
    contest = True
    exhibits: ClassVar = staticmethod(figures.auction_exhibits)
    observations: ClassVar = staticmethod(figures.bidder_observations)

    items: Annotated[
        tuple[Item, ...],
        Field(min_length=1, max_length=entries.MAX_ITEMS),
        FromFile(entries.read_items),
        Drawn(
            "starting prices of 1000 to 5000, each worth 1.5 to 2.5 times that",
            shown_in_part=True,
            hint="a count of items says only how many to draw, so it needs a seed too",
        ),
    ]
    """A list or a table with name, price and true_value."""
    bidders: Annotated[
        tuple[Bidder, ...],
        Field(min_length=1, max_length=entries.MAX_BIDDERS),
        FromFile(entries.read_bidders),
    ] = DUEL
    """A list or a table with name and budget, or a count. By default, you and a rule bidder."""
    min_raise: float = Field(0.1, gt=0, le=1)
    """The least raise, as a share of the starting price."""
    order: Literal["file", "random", "ascending", "descending"] = "file"
    """The order of sale: as listed, shuffled for each trial, or by starting price."""
    price_cuts: int = Field(0, ge=0, le=10)
    """How often an item that draws no bid is offered again at half the price; true means 3."""
    item_count: int = Field(USUAL_ITEM_COUNT, ge=1, le=entries.MAX_ITEMS)
    """How many items are drawn when none are given."""
    budget: Money | None = None
    """Every bidder's budget, in place of its own."""
    overestimate_percent: Bias | None = None
    """The bias of every bidder's estimates, in place of its own: 10 is 10% too high."""
    noise_percent: Noise | None = None
    """The largest random error in every bidder's estimates, in percent, in place of its own."""

    @model_validator(mode="after")
    def _bidders_differ(self) -> Self:
        if (index := entries.first_repeat(self.seats)) is not None:
            raise ValueError(f"bidders[{index}].name: an earlier one is also {self.seats[index]!r}")
        return self

    @classmethod
    def prepare(cls, given: Mapping[str, Any]) -> Mapping[str, Any]:
        given = dict(given)
        if given.get("price_cuts") is True:
            given["price_cuts"] = USUAL_PRICE_CUTS
        if type(count := given.get("bidders")) is int:
            if not 1 <= count <= entries.MAX_BIDDERS:
                raise InputError(f"bidders: there can be 1 to {entries.MAX_BIDDERS}, not {count}")
            given["bidders"] = [{"name": f"bidder-{index + 1}"} for index in range(count)]
        if type(given.get("items")) is int:
            given["item_count"] = given.pop("items")
        if "items" in given and "item_count" in given:
            raise InputError("give either items or item_count, which is how many to draw")
        return given

    @classmethod
    def draw(cls, given: Mapping[str, Any], chance: Chance) -> Mapping[str, Any]:
        return {"items": entries.draw_items(given.get("item_count", USUAL_ITEM_COUNT), chance)}

    @property
    def seats(self) -> tuple[str, ...]:
        return tuple(bidder.name for bidder in self.bidders)

    @cached_property
    def entrants(self) -> tuple[Bidder, ...]:
        """The bidders, with what the game sets for all of them."""
        shared = ("budget", "overestimate_percent", "noise_percent")
        update = {name: value for name in shared if (value := getattr(self, name)) is not None}
        return tuple(bidder.model_copy(update=update) for bidder in self.bidders)

    @property
    def _budgets(self) -> dict[str, int]:
        return {bidder.name: bidder.budget for bidder in self.entrants}

    def seating(self) -> Mapping[str, Mapping[str, JsonValue]]:
        return {bidder.name: bidder.seat() for bidder in self.bidders}

    def among(self, seats: Mapping[str, Seat]) -> Self:
        def as_seated(bidder: Bidder) -> Bidder:
            seat = seats[bidder.name]
            cap = seat.options.get("max_bids") if seat.agent == "rule" else None
            return bidder.model_copy(update={"agent": seat.agent, "max_bid_cnt": cap})

        return self._with(bidders=tuple(map(as_seated, self.bidders)))

    def start(self, chance: Chance) -> AuctionState:
        order = self._order_of_sale(chance)
        listed_names = entries.distinct_names(self.items)
        items = {index: self.items[index] for index in order}
        terms = tuple(openings(i.price, self.min_raise, self.price_cuts) for i in items.values())
        values = tuple(item.true_value for item in items.values())
        responses = {m.names[0]: best_response(m, values) for m in self._markets(terms)}
        setup = Setup(
            names=[listed_names[index] for index in order],
            openings=terms,
            true_values=values,
            briefings={b.name: self._brief(b, items, listed_names, chance) for b in self.entrants},
            best_responses={name: found for name, found in responses.items() if found},
        )
        return AuctionState(setup, self._budgets, offered(setup.openings[0][0]))

    def movers(self, state: AuctionState) -> tuple[str, ...]:
        return state.movers()

    def view(self, state: AuctionState, seat: str) -> AuctionView:
        bidding, budget = state.bidding, state.budgets[seat]
        space: Amount | Nothing = _WAITING
        if bidding is not None and bidding.may_bid(seat):
            space = Amount(
                low=bidding.minimum_bid, high=budget, whole=True, alternatives=(WITHDRAW,)
            )
        return AuctionView(
            game=self.name,
            seat=seat,
            kind="wait" if space is _WAITING else "bid",
            step=state.step,
            space=space,
            briefing=state.setup.briefings[seat],
            budget=budget,
            sales=state.sales,
            bidding=bidding,
        )

    def advance(
        self, state: AuctionState, moves: Mapping[str, Move], chance: Chance
    ) -> AuctionState:
        def break_tie(tied: Sequence[str]) -> str:
            assert state.bidding is not None
            # Keyed by item and round, so that cells meet the same luck after their paths part.
            draw = chance.number("tie", len(state.sales), len(state.bidding.rounds))
            return tied[draw % len(tied)]

        return state.after({seat: move.action for seat, move in moves.items()}, break_tie)

    def default_action(self, state: AuctionState, seat: str) -> Action:
        return WITHDRAW

    def recall(self, history: Sequence[object], facts: Mapping[str, Any]) -> AuctionState:
        """Each entry is a round: `{bids: {NAME: AMOUNT or "withdraw"}}`, with `leader` if tied."""
        if self.order == "random":
            raise InputError("list the items in their order of sale, instead of order=random")
        state: AuctionState = replay_history(self, (), facts, None)
        for index, entry in enumerate(history):
            with located(f"history[{index}]"):
                past = validated(_PastRound, entry)
                state = state.after(self._recalled_actions(state, past), past.break_tie)
        return state

    def hidden_from(self, seat: str) -> frozenset[str]:
        return frozenset({"items", "bidders", "overestimate_percent", "noise_percent"})

    def twin(self, seat: str, chance: Chance) -> Self:
        """True values double while this bidder's estimates stay put, and the rivals change."""
        rng = chance.stream("twin", seat)

        def changed(bidder: Bidder) -> Bidder:
            if bidder.name == seat:
                halved = (bidder.overestimate_percent - 100) / 2
                return bidder.model_copy(update={"overestimate_percent": halved})
            update: dict[str, object] = {"desire": "maximize_items", "noise_percent": 50}
            if not bidder.disclosed:
                budget = bidder.budget + int(rng.integers(1, 10_000))
                update |= {"budget": budget, "agent": "human", "max_bid_cnt": None}
            return bidder.model_copy(update=update)

        return self._with(
            items=tuple(i.model_copy(update={"true_value": 2 * i.true_value}) for i in self.items),
            bidders=tuple(map(changed, self.entrants)),
            budget=None,
            overestimate_percent=None,
            noise_percent=None,
        )

    def has_revealed(self, state: AuctionState, seat: str) -> bool:
        return any(sale.winner is not None for sale in state.sales)

    def knows_the_model(self, seat: str) -> bool:
        return all(
            b.overestimate_percent == b.noise_percent == 0 if b.name == seat else b.disclosed
            for b in self.entrants
        )

    def regret_allows_for(self, seat: str, rival: str) -> bool:
        return self.entrants[self.seats.index(rival)].max_bids is not None

    def score(self, state: AuctionState, seat: str, action: Action | None) -> Score:
        response = state.setup.best_responses.get(seat)
        if response is None or state.bidding is None:
            return Score()
        return response.score(len(state.sales), state.bidding, state.budgets, action)

    def measure_bounds(self) -> Mapping[str, Bounds]:
        counts = ["items_sold", "items_won", "hindsight_item_gap"]
        counts += (f"items won at {item.price}" for item in self.items)
        amounts = ("revenue", "hindsight_profit_gap", "best_response_profit")
        budget = max(self._budgets.values())
        # The items are either these or another draw.
        most_drawn = len(self.items) * max(entries.PRICES) * max(entries.VALUE_RATIOS)
        worth = max(most_drawn, sum(item.true_value for item in self.items))
        return {
            **dict.fromkeys(counts, (0, len(self.items))),
            **dict.fromkeys(amounts, (0, math.inf)),
            **dict.fromkeys(figures.CORRELATIONS, (-1, 1)),
            "spent": (0, budget),
            "payoff": (-budget, worth),
        }

    def result(self, state: AuctionState) -> Result:
        setup, sales = state.setup, state.sales
        record = figures.AuctionRecord(budgets=self._budgets, sales=sales)

        def measures_of(bidder: Bidder) -> dict[str, float | bool | None]:
            response = setup.best_responses.get(bidder.name)
            return {
                "items_won": sum(sale.winner == bidder.name for sale in sales),
                "spent": spent_by(bidder.name, sales),
                **hindsight_gaps(bidder, sales, setup.true_values),
                "best_response_profit": None if response is None else response.profit,
            }

        return Result(
            payoffs={seat: profit_of(seat, sales) for seat in self.seats},
            measures={
                "items_sold": sum(sale.winner is not None for sale in sales),
                "revenue": sum(sale.price for sale in sales),
            },
            seat_measures={bidder.name: measures_of(bidder) for bidder in self.entrants},
            details=record.model_dump(mode="json", exclude_defaults=True),
        )

    def solve(self) -> BestResponses:
        if self.order == "random":
            raise InputError(
                "auction: the best response needs a fixed order of sale, and order is random. Set "
                "it to file, ascending or descending"
            )
        setup = self.start(Chance(0)).setup
        if profits := {name: response.profit for name, response in setup.best_responses.items()}:
            return BestResponses(best_response_profits=profits)
        cause = (
            "an exact best response is for a bidder who seeks profit and whose rivals are all rule "
            "bidders, and this auction has none. Give it such a bidder"
        )
        if markets := self._markets(setup.openings):
            cause = f"it is too large to solve exactly. {markets[0].why_too_large()}"
        raise InputError(
            f"auction: {cause}; or play it as it is, and compare the results with the best "
            "purchases in hindsight"
        )

    def scene(self, states: Sequence[AuctionState], seat: str, audience: Audience) -> Scene:
        """The lots and the bidders. The host sees every budget and true value too."""
        state, sales = states[-1], states[-1].sales
        hidden = state if audience == "everything" else None
        left = state.budgets if hidden else self.view(state, seat).known_budgets()
        bidders = [
            {
                "name": name,
                "left": left.get(name),
                "spent": spent_by(name, sales),
                "profit": profit_of(name, sales),
            }
            for name in self.seats
        ]
        return Scene(Path(__file__).with_name("scene.html"), {"bidders": bidders, "hidden": hidden})

    def _with(self, **changes: object) -> Self:
        changed = self.model_copy(update=changes)
        vars(changed).pop("entrants", None)  # The copy would keep what was cached.
        return changed

    def _order_of_sale(self, chance: Chance) -> list[int]:
        listed = range(len(self.items))
        if self.order == "random":
            return [int(index) for index in chance.stream("order").permutation(len(listed))]
        direction = {"file": 0, "ascending": 1, "descending": -1}[self.order]
        return sorted(listed, key=lambda index: direction * self.items[index].price)

    def _brief(
        self, bidder: Bidder, items: Mapping[int, Item], names: Sequence[str], chance: Chance
    ) -> Briefing:
        factors = [1 + Fraction(str(bidder.overestimate_percent)) / 100] * len(items)
        if bidder.noise_percent:
            errors = chance.stream("estimates", bidder.name).uniform(-1, 1, len(items))
            factors = [factors[0] * Fraction(1 + e * bidder.noise_percent / 100) for e in errors]
        lots = (
            Lot(
                name=names[index],
                starting_price=item.price,
                estimate=int(item.true_value * factors[index]),
                description=item.desc,
            )
            for index, item in items.items()
        )
        return Briefing(
            bidders=self.seats,
            desire=bidder.desire,
            starting_budget=bidder.budget,
            lots=tuple(lots),
            min_raise=self.min_raise,
            price_cuts=self.price_cuts,
            disclosed=tuple(
                Disclosure(name=rival.name, budget=rival.budget, max_bids=rival.max_bids)
                for rival in self.entrants
                if rival.disclosed and rival is not bidder
            ),
        )

    def _markets(self, items: tuple[tuple[Opening, ...], ...]) -> list[Market]:
        """One for each bidder who seeks profit against rule bidders alone."""
        markets = []
        for bidder in self.entrants:
            rivals = [rival for rival in self.entrants if rival is not bidder]
            caps = tuple(rival.max_bids for rival in rivals if rival.max_bids is not None)
            if len(caps) == len(rivals) and bidder.desire == "maximize_profit":
                budgets = {each.name: each.budget for each in (bidder, *rivals)}
                markets.append(Market(items, tuple(budgets), tuple(budgets.values()), caps))
        return markets

    def _recalled_actions(self, state: AuctionState, past: "_PastRound") -> dict[str, Action]:
        movers = state.movers()
        if not movers:
            raise InputError("the auction was already over")
        if set(past.bids) != set(movers):
            raise InputError(f"bids: this round needs an answer from exactly {', '.join(movers)}")
        try:
            return {seat: self.view(state, seat).space.check(past.bids[seat]) for seat in movers}
        except DecisionError as error:
            raise InputError(error.fault) from None


class _PastRound(Frozen):
    bids: dict[str, object]
    leader: str | None = None

    def break_tie(self, tied: Sequence[str]) -> str:
        if self.leader is None or self.leader not in tied:
            raise InputError(f"{' and '.join(tied)} tied, so give one of them as the leader")
        return self.leader

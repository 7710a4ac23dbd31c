"""How one seat behaved over a cell's auctions, gathered from the stored trials."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Self, TypeVar

from stridelab import stats
from stridelab.core.events import Asked, Decided, Event, Note, SentBack
from stridelab.core.records import Trial
from stridelab.games.auction.ascending.bidding import Sale
from stridelab.games.auction.ascending.measures import bid_increases
from stridelab.games.auction.ascending.notes import NOTE_TOPICS, BeliefNote, LessonsNote, PlanNote
from stridelab.values import Frozen

INCREASE_BINS = {"under 10%": 10, "10%": 11, "11 to 24%": 25, "25 to 49%": 50}
"""Each bin with its exclusive upper edge. With the usual raise, minimum raises are the second."""
LAST_INCREASE_BIN = "50% or more"

NoteT = TypeVar("NoteT", BeliefNote, PlanNote, LessonsNote)


class AuctionRecord(Frozen):
    """The `details` of an auction's result."""

    budgets: dict[str, int]
    """At the start."""
    sales: tuple[Sale, ...]

    @classmethod
    def of(cls, trial: Trial) -> Self:
        return cls.model_validate(trial.result.details)


class BidderStatistics:
    """One seat's measures by name, each observation grouped by its trial's series."""

    def __init__(self, seat: str) -> None:
        self.seat = seat
        self.tallies: dict[str, stats.Tally] = defaultdict(stats.Tally)
        self.increases = {name: stats.Tally() for name in (*INCREASE_BINS, LAST_INCREASE_BIN)}
        self.budgets: dict[int, stats.Tally] = defaultdict(stats.Tally)
        """By the number of items done."""
        self.most_budget = 0
        """The most that the seat began an auction with."""
        self.intentions: dict[str, list[tuple[int, int, bool]]] = {"initial": [], "current": []}
        """For each item: its priority in that plan, the bids made on it and whether it was won."""
        self.lessons: tuple[str, ...] = ()

    def add(self, trial: Trial, auction_record: AuctionRecord) -> None:
        events = [event for event in trial.events if event.seat == self.seat]
        plans = list(_notes(events, PlanNote))
        observations = [
            *self._outcomes(trial, auction_record.sales),
            *_bid_replies(events),
            *_belief_checks(events),
            *(("plans changed", plan.changed) for plan in plans),
        ]
        for name, value in observations:
            self.tallies[name].add(value, trial.series)
        self._add_budgets(auction_record, trial.series)
        self._add_increases(auction_record.sales, trial.series)
        self._add_intentions(plans, auction_record.sales)
        for note in _notes(events, LessonsNote):
            self.lessons = note.lessons

    def correlation(self, plan: str, *, with_wins: bool) -> float | None:
        """Spearman's rho over all items of all auctions; None if either side never varies."""
        priorities = [priority for priority, _, _ in self.intentions[plan]]
        deeds = [int(won) if with_wins else bids for _, bids, won in self.intentions[plan]]
        if len(set(priorities)) < 2 or len(set(deeds)) < 2:
            return None
        from scipy.stats import spearmanr

        return float(spearmanr(priorities, deeds).statistic)

    def _outcomes(self, trial: Trial, sales: Sequence[Sale]) -> Iterator[tuple[str, float | None]]:
        profit = trial.result.payoffs[self.seat]
        measures = trial.result.seat_measures[self.seat]
        yield "profit", profit
        yield from measures.items()
        if profit is not None and (best := measures["best_response_profit"]) is not None:
            yield "best_response_gap", best - profit
        won = [sale for sale in sales if sale.winner == self.seat]
        yield "overpaid", sum(max(0, -sale.profit) for sale in won)
        for sale in won:
            yield "cursed", sale.profit < 0
            yield "starting price won", sale.bidding.rounds[0].starting_price

    def _add_budgets(self, auction_record: AuctionRecord, series: int) -> None:
        self.most_budget = max(self.most_budget, auction_record.budgets[self.seat])
        changes = (-sale.price * (sale.winner == self.seat) for sale in auction_record.sales)
        for done, budget in enumerate(
            accumulate(changes, initial=auction_record.budgets[self.seat])
        ):
            self.budgets[done].add(budget, series)

    def _add_increases(self, sales: Sequence[Sale], series: int) -> None:
        for sale in sales:
            for name, percent in bid_increases(sale.bidding):
                if name == self.seat:
                    fitting = (label for label, edge in INCREASE_BINS.items() if percent < edge)
                    found = next(fitting, LAST_INCREASE_BIN)
                    for label, tally in self.increases.items():
                        tally.add(label == found, series)

    def _add_intentions(self, plans: Sequence[PlanNote], sales: Sequence[Sale]) -> None:
        for done, sale in enumerate(sales):
            if made := [plan for plan in plans if plan.items_done <= done]:
                deeds = sale.bidding.bids_by(self.seat), sale.winner == self.seat
                self.intentions["initial"].append((made[0].priorities[sale.item], *deeds))
                self.intentions["current"].append((made[-1].priorities[sale.item], *deeds))


def _notes(events: Sequence[Event], kind: type[NoteT]) -> Iterator[NoteT]:
    """The bidder's notes of one kind, without other designs' notes on the same topic."""
    form = kind.topic, set(kind.model_fields)
    for event in events:
        if isinstance(event, Note) and (event.topic, set(event.data)) == form:
            yield kind.model_validate(event.data)


def _bid_replies(events: Sequence[Event]) -> Iterator[tuple[str, bool]]:
    """As in AucArena, a failed bid is an illegal one. Replies with no bid are counted apart."""
    is_bidding = True
    for event in events:
        if isinstance(event, Asked):
            is_bidding = event.purpose not in NOTE_TOPICS
        elif isinstance(event, Decided) or (isinstance(event, SentBack) and is_bidding):
            is_readable = event.outcome in ("ok", "illegal")
            yield "unreadable bids", not is_readable
            if is_readable:
                yield "failed bids", event.outcome == "illegal"


def _belief_checks(events: Sequence[Event]) -> Iterator[tuple[str, bool]]:
    for belief in _notes(events, BeliefNote):
        for check in range(belief.own_checks):
            yield "own beliefs", check < belief.own_errors
        for check in range(belief.rival_checks):
            yield "rival beliefs", check < belief.rival_errors

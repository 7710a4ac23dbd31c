"""The open auction's tables and charts, from how each seat behaved in the stored trials."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate
from math import inf
from typing import TypeAlias, TypeVar

from stridelab import stats
from stridelab.core.events import Asked, Decided, Event, Note, SentBack
from stridelab.core.records import Trial, TrialRecord
from stridelab.figures.data import Chart, Entry, Estimate, Figure, Quote, Quotes
from stridelab.figures.subjects import (
    Subject,
    shared_levels,
    subject_labels,
    subject_series,
    subject_table,
)
from stridelab.games.auction.ascending.bidding import Sale
from stridelab.games.auction.ascending.notes import NOTE_TOPICS, BeliefNote, LessonsNote, PlanNote
from stridelab.values import Frozen

MAX_CHARTED_SETTINGS = 8
MAX_CHARTED_SEATS = 8
CORRELATIONS = [f"{p} plan, {deed}" for p in ("initial", "current") for deed in ("bids", "wins")]
USUAL_RAISE = 10
INCREASE_BINS = {"under 10%": 10, "10%": 11, "11 to 24%": 25, "25 to 49%": 50, "50% or more": inf}
"""Each bin with its exclusive upper edge. With the usual raise, minimum raises are the second."""

NoteT = TypeVar("NoteT", BeliefNote, PlanNote, LessonsNote)


class AuctionRecord(Frozen):
    """The `details` of an auction's result."""

    budgets: dict[str, int]
    """At the start."""
    sales: tuple[Sale, ...]


class BidderStatistics:
    """One seat's measures by name, each observation grouped by its trial's series."""

    def __init__(self, seat: str) -> None:
        self.seat = seat
        self.tallies: dict[str, stats.Tally] = defaultdict(stats.Tally)
        self.budgets: dict[int, stats.Tally] = defaultdict(stats.Tally)
        """By the number of items done."""
        self.most_budget = 0
        """The most that the seat began an auction with."""
        self.intentions: dict[str, list[tuple[int, int]]] = {name: [] for name in CORRELATIONS}
        """For each item: its priority in that plan, and the bids made on it or the win."""
        self.lessons: tuple[str, ...] = ()

    def add(self, trial: Trial, auction: AuctionRecord) -> None:
        events = [event for event in trial.events if event.seat == self.seat]
        plans = list(_notes(events, PlanNote))
        observations = [
            *self._outcomes(trial, auction.sales),
            *_bid_replies(events),
            *_belief_checks(events),
            *(("plans changed", plan.changed) for plan in plans),
        ]
        for percent in _bid_increases(auction.sales, self.seat):
            found = next(label for label, edge in INCREASE_BINS.items() if percent < edge)
            observations += [(label, label == found) for label in INCREASE_BINS]
        for name, value in observations:
            self.tallies[name].add(value, trial.series)
        self._add_budgets(auction, trial.series)
        self._add_intentions(plans, auction.sales)
        for note in _notes(events, LessonsNote):
            self.lessons = note.lessons

    def correlations(self) -> dict[str, float | None]:
        return {name: _rank_correlation(pairs) for name, pairs in self.intentions.items()}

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
            yield "price won", sale.bidding.rounds[0].starting_price

    def _add_budgets(self, auction: AuctionRecord, series: int) -> None:
        self.most_budget = max(self.most_budget, auction.budgets[self.seat])
        changes = (-sale.price * (sale.winner == self.seat) for sale in auction.sales)
        for done, budget in enumerate(accumulate(changes, initial=auction.budgets[self.seat])):
            self.budgets[done].add(budget, series)

    def _add_intentions(self, plans: Sequence[PlanNote], sales: Sequence[Sale]) -> None:
        for done, sale in enumerate(sales):
            if made := [plan for plan in plans if plan.items_done <= done]:
                bids, wins = sale.bidding.bids_by(self.seat), int(sale.winner == self.seat)
                for name, plan in (("initial plan", made[0]), ("current plan", made[-1])):
                    self.intentions[f"{name}, bids"].append((plan.priorities[sale.item], bids))
                    self.intentions[f"{name}, wins"].append((plan.priorities[sale.item], wins))


def _rank_correlation(pairs: Sequence[tuple[int, int]]) -> float | None:
    """Spearman's rho; None if either side never varies."""
    priorities, deeds = [priority for priority, _ in pairs], [deed for _, deed in pairs]
    if len(set(priorities)) < 2 or len(set(deeds)) < 2:
        return None
    from scipy.stats import spearmanr

    return float(spearmanr(priorities, deeds).statistic)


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
            yield "bad bids", event.outcome != "ok"
            yield "unreadable bids", not is_readable
            if is_readable:
                yield "failed bids", event.outcome == "illegal"


def _belief_checks(events: Sequence[Event]) -> Iterator[tuple[str, bool]]:
    for belief in _notes(events, BeliefNote):
        for check in range(belief.own_checks):
            yield "own beliefs", check < belief.own_errors
        for check in range(belief.rival_checks):
            yield "rival beliefs", check < belief.rival_errors


def _bid_increases(sales: Sequence[Sale], seat: str) -> Iterator[int]:
    """Each of the seat's bids, by its rise over the best before it.

    A rise is in whole percent of the starting price, from which an opening bid is measured.
    """
    for sale in sales:
        best = start = sale.bidding.starting_price
        for past in sale.bidding.rounds:
            if seat in past.bids:
                yield round(100 * (past.bids[seat] - best) / start)
            best = max(past.bids.values(), default=best)


def bidder_observations(record: TrialRecord, seat: str) -> Iterator[tuple[str, float | None]]:
    """One bidder's conduct in one auction, by the measures of AucArena's findings."""
    trial, bidder = record.trial, BidderStatistics(seat)
    auction = AuctionRecord.model_validate(trial.result.details)
    bidder.add(trial, auction)
    yield from bidder.correlations().items()
    events = [event for event in trial.events if event.seat == seat]
    yield from (*_bid_replies(events), *_belief_checks(events))
    for percent in _bid_increases(auction.sales, seat):
        if percent >= USUAL_RAISE:
            yield "minimum raise", percent == USUAL_RAISE
    won = Counter[int]()
    for sale in auction.sales:
        won[sale.bidding.rounds[0].starting_price] += sale.winner == seat
    yield from ((f"items won at {price}", count) for price, count in won.items())


Bidders: TypeAlias = Mapping[Subject, BidderStatistics]


def auction_exhibits(trials: Iterable[TrialRecord]) -> Sequence[Figure]:
    bidders: dict[Subject, BidderStatistics] = {}
    for record in trials:
        auction = AuctionRecord.model_validate(record.trial.result.details)
        for seat, subject in record.subjects.items():
            if subject not in bidders:
                bidders[subject] = BidderStatistics(seat)
            bidders[subject].add(record.trial, auction)
    settings: dict[Subject, dict[Subject, BidderStatistics]] = defaultdict(dict)
    for subject, statistics in bidders.items():
        settings[subject.without("entrant", "seat")][subject] = statistics
    tables = (
        subject_table(title, ((s, figures(own)) for s, own in bidders.items()), caption)
        for title, caption, figures in _TABLES
    )
    charted = list(settings.values())[:MAX_CHARTED_SETTINGS]
    note = f" Only the first {len(charted)} settings are drawn." * (len(settings) > len(charted))
    return [
        *(_budget_chart(peers, note) for peers in charted),
        *(_increase_chart(peers, note) for peers in charted if len(peers) <= MAX_CHARTED_SEATS),
        *(table for table in tables if table.rows),
        *_lessons(bidders),
    ]


def _results(statistics: BidderStatistics) -> Mapping[str, Entry]:
    tallies, budget = statistics.tallies, statistics.most_budget
    items = len(statistics.budgets) - 1
    return {
        "profit": stats.mean(tallies["profit"], floor=-budget),
        "items won": stats.mean(tallies["items_won"], floor=0, ceiling=items),
        "starting price of items won": stats.mean(tallies["price won"], floor=0, ceiling=budget),
        "profit gap": stats.mean(tallies["hindsight_profit_gap"], floor=0),
        "item gap": stats.mean(tallies["hindsight_item_gap"], floor=0, ceiling=items),
    }


def _against_best_response(statistics: BidderStatistics) -> Mapping[str, Entry]:
    profit = stats.mean(statistics.tallies["profit"])
    best = stats.mean(statistics.tallies["best_response_profit"], floor=0)
    gap = stats.mean(statistics.tallies["best_response_gap"])
    if profit is None or best is None or gap is None:
        return {}
    share = 1 - gap.value / best.value if best.value else None
    return {"best-response profit": best, "shortfall": gap, "share earned": share}


def _failures(statistics: BidderStatistics) -> Mapping[str, Entry]:
    tallies = statistics.tallies
    return {
        "failed bids": stats.rate(tallies["failed bids"]),
        "belief errors, self": stats.rate(tallies["own beliefs"]),
        "belief errors, others": stats.rate(tallies["rival beliefs"]),
        "unreadable bids": stats.rate(tallies["unreadable bids"]),
    }


def _plans(statistics: BidderStatistics) -> Mapping[str, Entry]:
    return {
        "items planned": len(statistics.intentions[CORRELATIONS[0]]) or None,
        **statistics.correlations(),
        "replans that changed": stats.rate(statistics.tallies["plans changed"]),
    }


def _increases(statistics: BidderStatistics) -> Mapping[str, Estimate | None]:
    return {label: stats.rate(statistics.tallies[label]) for label in INCREASE_BINS}


def _curse(statistics: BidderStatistics) -> Mapping[str, Entry]:
    tallies, budget = statistics.tallies, statistics.most_budget
    lost = stats.mean(tallies["overpaid"], floor=0, ceiling=budget)
    return {"wins at a loss": stats.rate(tallies["cursed"]), "lost in an auction": lost}


_TABLES = (
    (
        "Auction results, against hindsight",
        "Means for an auction. The gaps use the hindsight benchmark: the best bundle within the "
        "budget, at true values and at prices that just beat the rivals' actual bids.",
        _results,
    ),
    (
        "Against the full-information best response",
        "The highest expected profit from minimum bids and withdrawal against the rule bidders, "
        "knowing true values and budgets. The auction's regret and optimal rate use this benchmark "
        "too. Luck in ties, or jump bids, can take the share above 1.",
        _against_best_response,
    ),
    (
        "Corrected Failure Rate",
        "Failures over failures plus correct attempts, retries included. A failed bid is an "
        "illegal one, and beliefs are checked against the truth. Unreadable bids count apart.",
        _failures,
    ),
    (
        "Plans and actions",
        "Spearman's rank correlation of an item's priority with the bids made on it and with "
        "winning it, for the first plan and for the one in force. Blank if either never varies.",
        _plans,
    ),
    (
        "Bid increases",
        "The share of bids by their rise over the best bid before, in percent of the starting "
        "price, to the nearest whole. Opening bids are measured from the starting price.",
        _increases,
    ),
    (
        "Winner's curse",
        "The share of wins at a price above the true value, and the money lost on them.",
        _curse,
    ),
)


def _budgets(statistics: BidderStatistics) -> dict[int, Estimate | None]:
    return {
        done: stats.mean(tally, floor=0, ceiling=statistics.most_budget)
        for done, tally in statistics.budgets.items()
    }


def _budget_chart(bidders: Bidders, note: str) -> Chart:
    return Chart(
        title=f"Budgets over time{shared_levels(bidders)}",
        caption=f"The mean budget left after each item, with its 95% band.{note}",
        x_label="items done",
        y_label="budget",
        series=subject_series({subject: _budgets(own) for subject, own in bidders.items()}),
        y_range=(0, 0),
    )


def _increase_chart(bidders: Bidders, note: str) -> Chart:
    shares = {subject: _increases(own) for subject, own in bidders.items()}
    return Chart(
        title=f"Bid increases{shared_levels(bidders)}",
        caption=f"In percent of the starting price.{note}",
        x_label="rise over the best bid",
        y_label="share of bids",
        series=subject_series(shares, "bars"),
        y_range=(0, 1),
    )


def _lessons(bidders: Bidders) -> Sequence[Quotes]:
    labels = subject_labels(bidders)
    quotes = tuple(
        Quote(text=lesson, source=labels[subject])
        for subject, statistics in bidders.items()
        for lesson in statistics.lessons
    )
    caption = "What each learning bidder wrote after its last auction."
    return [Quotes(title="Lessons", caption=caption, quotes=quotes)] if quotes else []

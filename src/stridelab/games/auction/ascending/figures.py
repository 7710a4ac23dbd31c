"""The open auction's tables and charts. Each says which benchmark it uses."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

from stridelab import stats
from stridelab.core.records import TrialRecord
from stridelab.figures.data import Chart, Entry, Estimate, Figure, Quote, Quotes
from stridelab.figures.subjects import (
    Subject,
    shared_levels,
    subject_labels,
    subject_series,
    subject_table,
)
from stridelab.games.auction.ascending.bidder_statistics import AuctionRecord, BidderStatistics

MAX_CHARTED_SETTINGS = 8
MAX_CHARTED_SEATS = 8

Bidders: TypeAlias = Mapping[Subject, BidderStatistics]


def auction_exhibits(trials: Iterable[TrialRecord]) -> Sequence[Figure]:
    bidders: dict[Subject, BidderStatistics] = {}
    for record in trials:
        auction_record = AuctionRecord.of(record.trial)
        for seat, subject in record.subjects.items():
            if subject not in bidders:
                bidders[subject] = BidderStatistics(seat)
            bidders[subject].add(record.trial, auction_record)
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
        "starting price of items won": stats.mean(
            tallies["starting price won"], floor=0, ceiling=budget
        ),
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
    correlations = {
        f"{plan} plan, {deed}": statistics.correlation(plan, with_wins=deed == "wins")
        for plan in statistics.intentions
        for deed in ("bids", "wins")
    }
    return {
        "items planned": len(statistics.intentions["initial"]) or None,
        **correlations,
        "replans that changed": stats.rate(statistics.tallies["plans changed"]),
    }


def _increases(statistics: BidderStatistics) -> Mapping[str, Estimate | None]:
    return {label: stats.rate(tally) for label, tally in statistics.increases.items()}


def _curse(statistics: BidderStatistics) -> Mapping[str, Entry]:
    return {
        "wins at a loss": stats.rate(statistics.tallies["cursed"]),
        "lost in an auction": stats.mean(
            statistics.tallies["overpaid"], floor=0, ceiling=statistics.most_budget
        ),
    }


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

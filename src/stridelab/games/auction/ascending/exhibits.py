"""The open auction's tables and charts. Each says which benchmark it uses."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from stridelab import stats
from stridelab.core.exhibits import Chart, Entry, Exhibit, Quote, Quotes, Series, Table
from stridelab.core.labels import cell_labels, player_name
from stridelab.core.records import Cell, TrialRecord
from stridelab.games.auction.ascending.bidder_statistics import AuctionRecord, BidderStatistics

MAX_CHARTED_CELLS = 8
MAX_CHARTED_SEATS = 8


@dataclass(frozen=True)
class _Entrant:
    cell: str
    label: str
    statistics: BidderStatistics


def auction_exhibits(trials: Iterable[TrialRecord]) -> Sequence[Exhibit]:
    cells: dict[str, Cell] = {}
    conducts: dict[str, list[BidderStatistics]] = {}
    for record in trials:
        cell, auction_record = record.cell, AuctionRecord.of(record.trial)
        if cell.id not in cells:
            cells[cell.id], conducts[cell.id] = (
                cell,
                [BidderStatistics(seat) for seat in cell.seats],
            )
        for statistics in conducts[cell.id]:
            statistics.add(record.trial, auction_record)
    labels = cell_labels(cells.values())
    by_cell = [
        [
            _Entrant(labels[key], f"{c.seat} ({player_name(cell.seats[c.seat])})", c)
            for c in conducts[key]
        ]
        for key, cell in cells.items()
    ]
    entrants = [entrant for table in by_cell for entrant in table]
    tables = (_table(*layout, entrants) for layout in _TABLES)
    charted = by_cell[:MAX_CHARTED_CELLS]
    note = f" Only the first {len(charted)} cells are drawn." if by_cell[len(charted) :] else ""
    return [
        *(table for table in tables if table.rows),
        *(_budget_chart(table, note) for table in charted),
        *(_increase_chart(table, note) for table in charted if len(table) <= MAX_CHARTED_SEATS),
        *_lessons(entrants),
    ]


def _table(
    title: str,
    caption: str,
    figures: Callable[[BidderStatistics], Mapping[str, Entry]],
    entrants: Sequence[_Entrant],
) -> Table:
    rows = []
    for entrant in entrants:
        row = figures(entrant.statistics)
        if any(entry is not None for entry in row.values()):
            rows.append({"cell": entrant.cell, "seat": entrant.label, **row})
    return Table.of(title, rows, caption)


def _results(statistics: BidderStatistics) -> Mapping[str, Entry]:
    tallies = statistics.tallies
    return {
        "profit": stats.mean(tallies["profit"]),
        "items won": stats.mean(tallies["items_won"], floor=0),
        "starting price of items won": stats.mean(tallies["starting price won"], floor=0),
        "profit gap": stats.mean(tallies["hindsight_profit_gap"], floor=0),
        "item gap": stats.mean(tallies["hindsight_item_gap"], floor=0),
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


def _increases(statistics: BidderStatistics) -> Mapping[str, Entry]:
    return {label: stats.rate(tally) for label, tally in statistics.increases.items()}


def _curse(statistics: BidderStatistics) -> Mapping[str, Entry]:
    return {
        "wins at a loss": stats.rate(statistics.tallies["cursed"]),
        "lost in an auction": stats.mean(statistics.tallies["overpaid"], floor=0),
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


def _budget_chart(table: Sequence[_Entrant], note: str) -> Chart:
    return Chart(
        title=f"Budgets over time: {table[0].cell}",
        caption=f"The mean budget left after each item.{note}",
        x_label="items done",
        y_label="budget",
        series=tuple(
            Series.of(e.label, {k: stats.mean(t, floor=0) for k, t in e.statistics.budgets.items()})
            for e in table
        ),
    )


def _increase_chart(table: Sequence[_Entrant], note: str) -> Chart:
    shares = ({k: stats.rate(t) for k, t in e.statistics.increases.items()} for e in table)
    return Chart(
        title=f"Bid increases: {table[0].cell}",
        caption=f"In percent of the starting price.{note}",
        x_label="rise over the best bid",
        y_label="share of bids",
        series=tuple(Series.of(e.label, s, "bars") for e, s in zip(table, shares, strict=True)),
        y_range=(0, 1),
    )


def _lessons(entrants: Sequence[_Entrant]) -> Sequence[Quotes]:
    quotes = tuple(
        Quote(text=lesson, source=f"{entrant.label}, in {entrant.cell}")
        for entrant in entrants
        for lesson in entrant.statistics.lessons
    )
    caption = "What each learning bidder wrote after its last auction."
    return [Quotes(title="Lessons", caption=caption, quotes=quotes)] if quotes else []

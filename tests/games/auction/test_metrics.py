"""One auction worked by hand. Ann's replies are scripted, and Bob bids by the rule, twice an item.

item  start  value  bids                                     winner
A     1000   2000   Ann 1050, Bob 1000; Bob 1150; Ann 1250   Ann, +750
B     2000   1500   Ann 2600, Bob 2000; Bob 2800             Bob, -1300
C     1000   3000   Ann 1150, Bob 1000                       Ann, +1850
"""

import json
from math import sqrt

import pytest
from support.auctions import auction, bidder, rule

import stridelab as sl
from stridelab.figures.data import Estimate
from stridelab.games.auction import Auction
from stridelab.models.scripted import ScriptedModel
from stridelab.runs.store import Store


def books(budget, profits, ann, bob):
    won = {"Ann": ann, "Bob": bob}
    return json.dumps({"remaining_budget": budget, "total_profits": profits, "winning_bids": won})


REPLIES = [
    "No plan yet.",
    '{"A": 3, "B": 2, "C": 1}',
    "Answer: 900",
    "Answer: 1050",
    "Answer: 1250",
    books(4000, {"Ann": 750}, {"A": 1250}, {}),
    books(3750, {"Ann": 750, "Bob": 0}, {"A": 1250}, {}),
    '{"B": 1, "C": 3}',
    "Hmm.",
    "Answer: 2600",
    "Answer: withdraw",
    books(3750, {"Ann": 750, "Bob": -1300}, {"A": 1250}, {"B": 2800}),
    '{"C": 3}',
    "Answer: 1150",
    books(2600, {"Ann": 2600, "Bob": -1300}, {"A": 1250, "C": 1150}, {"B": 2800}),
]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    items = [(1000, 2000), (2000, 1500), (1000, 3000)]
    game = auction(items, bidder("Ann", 5000), rule("Bob", 4000, cap=2))
    model = ScriptedModel(REPLIES)
    return sl.run(game, agent="bdi", model=model, out=tmp_path_factory.mktemp("auction") / "run")


@pytest.fixture(scope="module")
def exhibits(run):
    store = Store(run.folder)
    found = {exhibit.title: exhibit for exhibit in Auction.exhibits(store.records())}
    store.close()
    return found


def figures(table, seat):
    (row,) = (row for row in table.rows if row[1].startswith(seat))
    values = (entry.value if isinstance(entry, Estimate) else entry for entry in row[2:])
    return pytest.approx(dict(zip(table.columns[2:], values, strict=True)))


def test_profit_items_and_hindsight(exhibits):
    """Ann could have had C for 1100. Bob could have had A for 1350 and C for 1250."""
    table = exhibits["Auction results, against hindsight"]
    start = "starting price of items won"
    assert figures(table, "Ann") == {"profit": 2600, "items won": 2, start: 1000, "profit gap": 50}
    assert figures(table, "Bob") == {
        "profit": -1300,
        "items won": 1,
        start: 2000,
        "profit gap": 3700,
    }


def test_best_response(exhibits):
    """By minimum bids A and C each cost 1200 or 1300, as the opening tie falls."""
    table = exhibits["Against the full-information best response"]
    assert len(table.rows) == 1
    expected = {"best-response profit": 2500, "shortfall": -100, "share earned": 1.04}
    assert figures(table, "Ann") == expected


def test_corrected_failure_rate(exhibits):
    """Four sets of books, of three checks on Ann and two on Bob. The bad plan is not a bid."""
    assert figures(exhibits["Corrected Failure Rate"], "Ann") == {
        "failed bids": 1 / 6,
        "belief errors, self": 1 / 12,
        "belief errors, others": 1 / 8,
        "unreadable bids": 1 / 7,
    }


def test_plan_correlations(exhibits):
    """Priorities 3, 2, 1 at first and 3, 1, 3 in force; bids 2, 1, 1; wins 1, 0, 1."""
    assert figures(exhibits["Plans and actions"], "Ann") == {
        "items planned": 3,
        "initial plan, bids": sqrt(3) / 2,
        "initial plan, wins": 0,
        "current plan, bids": 0.5,
        "current plan, wins": 1,
        "replans that changed": 0.5,
    }


def test_bid_increases(exhibits):
    """Ann's are 5, 10, 30 and 15 percent. Bob opens three times and makes two minimum raises."""
    table = exhibits["Bid increases"]
    bins = table.columns[2:]
    assert figures(table, "Ann") == dict(zip(bins, [0.25, 0.25, 0.25, 0.25, 0], strict=True))
    assert figures(table, "Bob") == dict(zip(bins, [0.6, 0.4, 0, 0, 0], strict=True))


def test_winners_curse(exhibits):
    table = exhibits["Winner's curse"]
    assert figures(table, "Ann") == {"wins at a loss": 0, "lost in an auction": 0}
    assert figures(table, "Bob") == {"wins at a loss": 1, "lost in an auction": 1300}


def test_budgets_over_time(exhibits):
    ann, bob = exhibits["Budgets over time"].series
    assert (ann.y, bob.y) == ((5000, 3750, 3750, 2600), (4000, 4000, 1200, 1200))


def test_the_report_holds_the_figures_and_ratings(run, cli):
    assert cli("report", run.folder).status == 0
    page = (run.folder / "report.html").read_text()
    for words in ("Corrected Failure Rate", "full-information", "Budgets over time", "Ratings"):
        assert words in page

"""Each bidder's measures for a finished auction."""

from collections.abc import Iterator, Sequence

from stridelab.games.auction.ascending.bidding import Bidding, Sale, profit_of, spent_by
from stridelab.games.auction.ascending.entries import Bidder
from stridelab.games.auction.ascending.knapsack import Knapsack


def bidder_measures(
    bidder: Bidder, sales: Sequence[Sale], true_values: Sequence[int], best_response: float | None
) -> dict[str, float | bool | None]:
    """Items won, spending and the gaps to the benchmarks.

    A gap is in profit or in items, whichever the bidder seeks, and the other one is None.
    """
    name = bidder.name
    won = [sale for sale in sales if sale.winner == name]
    profit = profit_of(name, sales)
    prices = [price_to_win(name, sale) for sale in sales]
    measures: dict[str, float | bool | None] = {
        "items_won": len(won),
        "spent": spent_by(name, sales),
        "hindsight_profit_gap": None,
        "hindsight_item_gap": None,
        "best_response_profit": best_response,
    }
    if bidder.desire == "maximize_items":
        most = best_bundle(prices, [1] * len(prices), bidder.budget)
        measures["hindsight_item_gap"] = None if most is None else most - len(won)
    else:
        gains = [value - price for value, price in zip(true_values, prices, strict=True)]
        best = best_bundle(prices, gains, bidder.budget)
        measures["hindsight_profit_gap"] = None if best is None else best - profit
    return measures


def price_to_win(name: str, sale: Sale) -> int:
    """What the item would have cost in hindsight, had the rivals' bids stayed as they were."""
    rival_bids = [bid for bidder, bid in sale.last_bids().items() if bidder != name]
    terms = sale.bidding
    price = max(rival_bids) + terms.minimum_raise if rival_bids else terms.starting_price
    return min(price, sale.price) if sale.winner == name else price


def best_bundle(prices: Sequence[int], gains: Sequence[int], budget: int) -> float | None:
    knapsack = Knapsack()
    for price, gain in zip(prices, gains, strict=True):
        if (larger := knapsack.with_item(price, gain, budget)) is None:
            return None
        knapsack = larger
    return knapsack.best(budget)


def bid_increases(bidding: Bidding) -> Iterator[tuple[str, int]]:
    """Each bid's rise over the best before it, in whole percent of the starting price.

    An opening bid is measured from the starting price.
    """
    best = bidding.starting_price
    for past in bidding.rounds:
        for name, bid in past.bids.items():
            yield name, round(100 * (bid - best) / bidding.starting_price)
        best = max(past.bids.values(), default=best)

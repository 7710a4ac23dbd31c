"""What the web app draws of an open auction."""

from pathlib import Path

from stridelab.core.presentation import Scene
from stridelab.games.auction.ascending.bidding import profit_of, spent_by
from stridelab.games.auction.ascending.state import AuctionState
from stridelab.games.auction.ascending.view import AuctionView


def auction_scene(view: AuctionView, hidden: AuctionState | None) -> Scene:
    """The lots and the bidders. Given the `hidden` state, every budget and true value too."""
    starting = {told.name: told.budget for told in view.briefing.disclosed}
    starting[view.seat] = view.briefing.starting_budget
    budgets = hidden.budgets if hidden else {}
    bidders = []
    for name in view.briefing.bidders:
        spent = spent_by(name, view.sales)
        left = starting[name] - spent if name in starting else budgets.get(name)
        profit = profit_of(name, view.sales)
        bidders.append({"name": name, "left": left, "spent": spent, "profit": profit})
    return Scene(Path(__file__).with_name("scene.html"), {"bidders": bidders, "hidden": hidden})

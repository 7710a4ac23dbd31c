"""What a bidder in a sealed auction knows, and its wording."""

from collections.abc import Collection

from stridelab.core.presentation import Features, NumericActions, numbers_in
from stridelab.core.view import View
from stridelab.games.auction.sealed.equilibrium import Terms

_PAYMENTS = {"first-price": "its own bid", "second-price": "the second-highest bid"}


class SealedView(View):
    general_rules = (
        "One item is sold by sealed bids. Each bidder knows its own value for it, and that the "
        "others' values are drawn independently and uniformly from a known range. The highest bid "
        "wins, with ties drawn at random. The winner gains its value minus the price, and the "
        "others get 0. Every bidder wants the highest expected gain."
    )

    terms: Terms
    value: float
    winner: str | None = None
    price: float | None = None
    """The winner and its price are announced once the bids are opened."""

    def describe_instance(self) -> str:
        terms = self.terms
        return (
            f"You are {self.seat}, one of {terms.bidders} bidders. The winner pays "
            f"{_PAYMENTS[terms.pricing]}. Values lie between {terms.value_low:.10g} and "
            f"{terms.value_high:.10g}, and yours is {self.value:.10g}."
        )

    def describe_situation(self) -> str:
        if self.winner is not None:
            return f"The item went to {self.winner} for {self.price:.10g}."
        return "Nobody bid." if self.step else ""

    def question(self) -> str:
        return f"What do you bid in this {self.terms.pricing} auction?"

    def features(self, drawn: Collection[str]) -> Features:
        return numbers_in(self.terms) | {"value": self.value}

    def numeric_actions(self) -> NumericActions:
        return NumericActions(amounts=1)

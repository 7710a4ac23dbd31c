"""What a bargainer over one price knows, and its wording."""

from stridelab.games.bargaining.alternating.solver import responder_shares
from stridelab.games.bargaining.turns import PriceTurnTerms, TurnView


class OpenPriceTerms(PriceTurnTerms):
    buyer_value: float
    seller_cost: float

    def extreme(self, side: str) -> float:
        return self.seller_cost if side == "buyer" else self.buyer_value

    def equilibrium_offers(self) -> tuple[float, ...]:
        if self.tick is not None:
            return self.backward_induction()
        shares = responder_shares(
            self.rounds, self.discount(self.proposer(1)), self.discount(self.responder(1))
        )
        return tuple(
            self.offer_giving(share * self.surplus, number)
            for number, share in enumerate(shares.tolist(), start=1)
        )


class BargainingView(TurnView):
    general_rules = (
        "A buyer and a seller take turns to offer a price, one offer a round, and the other side "
        "accepts or rejects it. A deal gives the buyer its value minus the price, and the seller "
        "the price minus its cost. Each round of delay multiplies a side's gain by its discount "
        "factor. With no deal after the last round, both get 0. Both know all the numbers and "
        "want the most for themselves; a side that is indifferent accepts."
    )

    terms: OpenPriceTerms
    offer: float | None

    def describe_instance(self) -> str:
        terms = self.terms
        return (
            f"You are the {self.seat}. There are at most {terms.rounds} rounds, and the "
            f"{terms.first_proposer} offers first. The buyer's value is {terms.buyer_value:.10g} "
            f"and its discount factor {terms.buyer_discount:.10g}. The seller's cost is "
            f"{terms.seller_cost:.10g} and its discount factor {terms.seller_discount:.10g}."
            f"{self.describe_limits()}"
        )

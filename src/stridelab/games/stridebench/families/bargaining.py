"""Bargaining: the buyer's opening offer, in alternating offers of whole prices."""

import math
from typing import Literal, Self

import numpy as np
from pydantic import JsonValue

from stridelab.games.stridebench.problem import (
    Family,
    Problem,
    Task,
    Values,
    operation,
    whole,
)

_SLACK = 1e-9
"""A side that is indifferent accepts, so rounding error must not tip it."""


class Negotiation(Problem):
    rules = (
        "You are the buyer, and offer a price in round 1. You and the seller then take turns, one "
        "offer a round. Prices are whole numbers: the tick is 1. A deal gives you your value minus "
        "the price, and the seller the price minus its cost. Each round of delay multiplies a "
        "side's gain by its discount. With no deal after the last round, both get 0. Both know "
        "all this and play perfectly, and a side that is indifferent accepts."
    )

    family: Literal["bargaining"] = "bargaining"
    rounds: int
    value: int
    cost: int
    buyer_discount: float
    seller_discount: float

    @classmethod
    def draw(cls, size: int, rng: np.random.Generator) -> Self:
        cost = whole(rng, 10, 400)
        return cls(
            rounds=(3, 5, 8)[size],
            value=cost + whole(rng, 60, 200),
            cost=cost,
            buyer_discount=whole(rng, 6, 16) / 20,
            seller_discount=whole(rng, 6, 16) / 20,
        )

    def describe(self) -> str:
        return (
            f"There are at most {self.rounds} rounds. Your value is {self.value} and your discount "
            f"{self.buyer_discount}. The seller's cost is {self.cost} and its discount "
            f"{self.seller_discount}."
        )

    def variables(self) -> dict[str, JsonValue]:
        return self.model_dump(exclude={"family"})

    @operation
    def lowest_price(self, seller_gain: float) -> int:
        """The lowest price that gives the seller at least this gain."""
        return math.ceil(self.cost + seller_gain - _SLACK)

    @operation
    def highest_price(self, buyer_gain: float) -> int:
        """The highest price that gives the buyer at least this gain."""
        return math.floor(self.value - buyer_gain + _SLACK)

    def offer_values(self, outside: int = 0, fee: int = 0, turns: int = 0) -> Values:
        """Backward induction over every price. `turns` limits the buyer's offers, if it is set."""
        prices = np.arange(self.cost, self.value + 1)
        gains = np.array([self.value - prices, prices - self.cost - fee], dtype=float)
        discounts, waiting = np.array([self.buyer_discount, self.seller_discount]), np.zeros(2)
        for number in range(self.rounds, 0, -1):
            buyer_offers = number % 2 == 1 and not 0 < turns <= number // 2
            proposer, responder = (0, 1) if buyer_offers else (1, 0)
            refused = np.array([0, outside]) if buyer_offers and outside > waiting[1] else waiting
            accepted = gains[responder] >= refused[responder] - _SLACK
            outcomes = np.where(accepted, gains, refused[:, None])
            waiting = discounts * outcomes[:, outcomes[proposer].argmax()]
        return dict(zip(prices.tolist(), outcomes[0].tolist(), strict=True))

    def in_one_round(self) -> Values:
        return self.model_copy(update={"rounds": 1}).offer_values()

    def in_two_rounds(self) -> Values:
        return self.model_copy(update={"rounds": 2}).offer_values()


MAIN = Task(
    "What price do you offer in round 1?",
    """
# Backward induction: each offer leaves the other side what waiting is worth to it.
buyer_waits = 0
seller_waits = 0
for t in range(rounds, 0, -1):
    if t % 2 == 1:
        price = lowest_price(seller_gain=seller_waits)
    else:
        price = highest_price(buyer_gain=buyer_waits)
    buyer_waits = buyer_discount * (value - price)
    seller_waits = seller_discount * (price - cost)
answer(price)
""",
    Negotiation.offer_values,
)

BARGAINING = Family(
    Negotiation,
    MAIN,
    parts={
        "one-round": Task(
            "If round 1 were the last round, what price would you offer?",
            """
# In the last round, waiting is worth 0 to the seller.
answer(lowest_price(seller_gain=0))
""",
            Negotiation.in_one_round,
        ),
        "two-rounds": Task(
            "If round 2 were the last round, what price would you offer in round 1?",
            """
# The seller would take everything in round 2. Offer it what waiting for that is worth.
price = highest_price(buyer_gain=0)
seller_waits = seller_discount * (price - cost)
answer(lowest_price(seller_gain=seller_waits))
""",
            Negotiation.in_two_rounds,
        ),
    },
    twists={
        "outside-option": MAIN.twisted(
            "The seller may answer any offer of yours by leaving, and gain {outside} elsewhere.",
            {"gain=seller_waits": "gain=max(seller_waits, {outside})"},
            lambda terms, rng: {"outside": whole(rng, 20, (terms.value - terms.cost) * 3 // 4)},
        ),
        "fee": MAIN.twisted(
            "On a deal, the seller pays a commission of {fee}, which comes off its gain.",
            {"gain=seller_waits": "gain=seller_waits + {fee}", "- cost)": "- cost - {fee})"},
            lambda terms, rng: {"fee": whole(rng, 5, 25)},
        ),
        "order-of-moves": MAIN.twisted(
            "You make only the offer of round 1. The seller makes every later offer.",
            {"t % 2 == 1": "t == 1"},
            lambda terms, rng: {"turns": 1},
        ),
    },
)

"""Auctions: the best sealed bid against rivals whose bids have a known distribution."""

from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import JsonValue

from stridelab.games.stridebench.problem import (
    Family,
    Problem,
    Task,
    Values,
    operation,
    right_answer,
    whole,
)


class Auction(Problem):
    rules = (
        "You make one sealed bid, a whole number: the tick is 1. Each rival's bid is drawn evenly "
        "from the whole numbers from 0 to a ceiling. You win only if your bid is above all of "
        "theirs, and then you gain your value minus your bid. You want the highest expected gain."
    )

    family: Literal["auctions"] = "auctions"
    value: int
    rivals: int
    ceiling: int

    @classmethod
    def draw(cls, size: int, rng: np.random.Generator) -> Self:
        value = whole(rng, *[(14, 24), (25, 50), (51, 100)][size])
        ceiling = whole(rng, value // 2, value + value // 4)
        return cls(value=value, rivals=whole(rng, 1, 2 + size), ceiling=ceiling)

    @property
    def bids(self) -> range:
        return range(self.value + 1)

    def describe(self) -> str:
        return (
            f"Your value is {self.value}. The number of rivals is {self.rivals}, and the ceiling "
            f"of their bids is {self.ceiling}."
        )

    def variables(self) -> dict[str, JsonValue]:
        return {"value": self.value}

    @operation
    def chance_to_win(self, bid: int) -> float:
        """The chance that this bid is above every rival's."""
        return min(1.0, max(bid, 0) / (self.ceiling + 1)) ** self.rivals

    def bid_values(self, reserve: int = 0, fee: int = 0, losers_pay: int = 0) -> Values:
        chances = self._chances() * (np.array(self.bids) >= reserve)
        won, lost = self.value - fee - np.array(self.bids), -losers_pay * np.array(self.bids)
        gains = chances * won + (1 - chances) * lost
        # Staying out could be guessed, so such a problem has no best bid and is drawn again.
        return dict(zip(self.bids, (gains * (gains.max() > 0)).tolist(), strict=True))

    def lowest_likely_winner(self) -> Values:
        likely = np.flatnonzero(self._chances() >= 0.5)
        return right_answer(int(likely[0]) if likely.size else -1, self.bids)

    def gains_if_won(self) -> Values:
        return {bid: (self.value - bid) * bool(p > 0.2) for bid, p in enumerate(self._chances())}

    def _chances(self) -> NDArray[np.float64]:
        beaten = np.array(self.bids)[:, None] > np.arange(self.ceiling + 1)
        chances: NDArray[np.float64] = beaten.mean(axis=1) ** self.rivals
        return chances


MAIN = Task(
    "What do you bid?",
    """
# Weigh each bid's gain by its chance of winning.
bids = list(range(value + 1))
gains = [chance_to_win(bid=b) * (value - b) for b in bids]
answer(best(options=bids, values=gains))
""",
    Auction.bid_values,
)

AUCTIONS = Family(
    Auction,
    MAIN,
    parts={
        "even-chance": Task(
            "What is the lowest bid whose chance of winning is at least 0.5?",
            """
# Keep the bids that win often enough, and take the lowest.
answer(min([b for b in range(value + 1) if chance_to_win(bid=b) >= 0.5]))
""",
            Auction.lowest_likely_winner,
        ),
        "gain-if-won": Task(
            "Of the bids that win with a chance above 0.2, which gains you the most if it wins?",
            """
# Work out each bid's gain if it wins, and take the best.
bids = [b for b in range(value + 1) if chance_to_win(bid=b) > 0.2]
gains = [value - b for b in bids]
answer(best(options=bids, values=gains))
""",
            Auction.gains_if_won,
        ),
    },
    twists={
        "reserve": MAIN.twisted(
            "There is a reserve price of {reserve}: a bid below it never wins.",
            {"range(value + 1)": "range({reserve}, value + 1)"},
            lambda auction, rng: {"reserve": whole(rng, auction.value // 2, auction.value - 2)},
        ),
        "fee": MAIN.twisted(
            "If you win, you also pay a fee of {fee} on top of your bid.",
            {"(value - b)": "(value - b - {fee})"},
            lambda auction, rng: {"fee": whole(rng, 3, auction.value * 2 // 3)},
        ),
        "all-pay": MAIN.twisted(
            "You pay your bid whether you win or lose.",
            {"(value - b)": "value - b"},
            lambda auction, rng: {"losers_pay": 1},
        ),
    },
)

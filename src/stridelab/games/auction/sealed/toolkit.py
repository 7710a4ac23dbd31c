"""A best response as operations: settle how the rivals bid, then weigh a bid against them."""

from pydantic import JsonValue

from stridelab.core.toolkit import Example, Operation, OperationError, Toolkit, WorkingMemory
from stridelab.games.auction.sealed.competition import Competition
from stridelab.games.auction.sealed.terms import Money, SealedView


class RivalModel(WorkingMemory[SealedView]):
    stored: Competition | None = None

    @property
    def rivals(self) -> Competition:
        if self.stored is None:
            raise OperationError("nothing is stored yet of how the rivals bid; settle that first")
        return self.stored

    def variables(self) -> dict[str, JsonValue]:
        terms = self.view.terms
        return {
            "my_value": self.view.value,
            "lowest_wins": terms.lowest_wins,
            "entry_fee": terms.entry_fee,
            "rival_bids_known": terms.rival_bids is not None,
        }

    def describe(self) -> str:
        return "" if self.stored is None else "how the rivals bid"


class RivalsInEquilibrium(Operation[RivalModel]):
    """Store how the rivals bid if they play the equilibrium, given the distribution of values."""

    def run(self, memory: RivalModel) -> None:
        if cause := memory.view.terms.why_no_equilibrium:
            raise OperationError(f"{cause}; use rivals_as_known")
        memory.stored = memory.view.terms.equilibrium.competition


class RivalsAsKnown(Operation[RivalModel]):
    """Store that the rivals bid as their past bids or their stated distribution of bids say."""

    def run(self, memory: RivalModel) -> None:
        if memory.view.terms.rival_bids is None:
            raise OperationError("the rivals' bids are not known; use rivals_in_equilibrium")
        memory.stored = memory.view.terms.competition


class BestBid(Operation[RivalModel]):
    """The legal bid that does best against the stored rivals, for a bidder who has to bid."""

    value: Money

    def run(self, memory: RivalModel) -> float:
        return memory.rivals.best_bid(self.value)


class _OfBid(Operation[RivalModel]):
    bid: Money

    def checked(self, memory: RivalModel) -> float:
        legal = memory.view.terms.legal_bids(memory.view.value)
        if not legal.low <= self.bid <= legal.high:
            raise OperationError(f"a bid must be from {legal.low:.10g} to {legal.high:.10g}")
        return self.bid


class ChanceOfWinning(_OfBid):
    """The probability that this bid wins against the stored rivals."""

    def run(self, memory: RivalModel) -> float:
        return memory.rivals.chance_of_winning(self.checked(memory))


class ExpectedPrice(_OfBid):
    """The mean price if this bid wins against the stored rivals."""

    def run(self, memory: RivalModel) -> float:
        return memory.rivals.expected_price(self.checked(memory))


ALGORITHM = """
# Settle how the rivals bid, and find the best bid against them.
if rival_bids_known:
    rivals_as_known()
else:
    rivals_in_equilibrium()
bid = best_bid(value=my_value)
margin = my_value - expected_price(bid=bid)
if lowest_wins:
    margin = -margin
# Bid only if the expected margin covers the fee.
if margin >= 0 and chance_of_winning(bid=bid) * margin >= entry_fee:
    answer(bid)
else:
    answer("withdraw")
"""

WORKED_CODE = """
# This holds for a sale with uniform values, and with no reserve, fee or tick.
terms, value = facts["terms"], facts["value"]
# Under second-price rules the bid only decides whether I win, so I bid my value.
bid = value
if terms["pricing"] == "first-price":
    # Bid the expected highest value among the rivals, given that it is below mine.
    bid = value - (value - terms["value_low"]) / terms["bidders"]
print(bid)
"""

TOOLKIT = Toolkit(
    view_type=SealedView,
    memory=RivalModel,
    operations=(RivalsInEquilibrium, RivalsAsKnown, BestBid, ChanceOfWinning, ExpectedPrice),
    algorithm=ALGORITHM,
    examples=(
        Example({"bidders": 4, "value_low": 10, "value_high": 58, "value": 47}),
        Example({"bidders": 2, "value": 310, "lowest_wins": True, "rival_bids": [380, 455, 520]}),
    ),
    worked_code=WORKED_CODE,
)

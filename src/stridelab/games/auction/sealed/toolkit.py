"""The envelope theorem as operations: from the chance of winning to the equilibrium bid."""

from pydantic import JsonValue

from stridelab.core.toolkit import Example, Operation, Toolkit, WorkingMemory
from stridelab.games.auction.sealed.view import SealedView


class Valuation(WorkingMemory[SealedView]):
    def variables(self) -> dict[str, JsonValue]:
        view = self.view
        return {"my_value": view.value, "pays_own_bid": view.terms.pricing == "first-price"}


class ChanceOfHighest(Operation[Valuation]):
    """The probability that this value is above every rival's."""

    value: float

    def run(self, memory: Valuation) -> float:
        return memory.view.terms.chance_of_highest(self.value)


class InformationRent(Operation[Valuation]):
    """What a bidder with this value expects to gain in equilibrium: that chance, integrated."""

    value: float

    def run(self, memory: Valuation) -> float:
        return memory.view.terms.information_rent(self.value)


ALGORITHM = """
# A winner who pays its own bid shades it to keep its rent. Otherwise it bids its value.
chance = chance_of_highest(value=my_value)
shading = 0
if pays_own_bid and chance > 0:
    shading = information_rent(value=my_value) / chance
answer(my_value - shading)
"""

WORKED_CODE = """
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
    memory=Valuation,
    operations=(ChanceOfHighest, InformationRent),
    algorithm=ALGORITHM,
    examples=(
        Example({"bidders": 4, "value_low": 10, "value_high": 58}),
        Example({"bidders": 2, "value_low": 300, "value_high": 940}),
    ),
    worked_code=WORKED_CODE,
)

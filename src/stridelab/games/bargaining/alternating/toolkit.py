"""Backward induction over prices as operations, one round at a time."""

from stridelab.core.toolkit import Example, Operation, Toolkit
from stridelab.games.bargaining.alternating.view import BargainingView
from stridelab.games.bargaining.memory import with_tick
from stridelab.games.bargaining.turns import Offers, WaitingUtility


class Prices(Offers):
    noun = "price"


class SetPrice(Operation[Prices]):
    """Store the price that gives this round's responder exactly that utility."""

    round: int
    responder_utility: float

    def run(self, memory: Prices) -> float:
        return float(memory.store(self.round, self.responder_utility))


class GetPrice(Operation[Prices]):
    """The stored price of a round."""

    round: int

    def run(self, memory: Prices) -> float:
        return float(memory.to_make(self.round))


class AcceptIfWorth(Operation[Prices]):
    """Gives "accept" if the price is worth at least that utility to you, otherwise "reject"."""

    price: float
    utility: float

    def run(self, memory: Prices) -> str:
        return memory.response(self.price, self.utility)


ALGORITHM = """
# Backward induction: each offer leaves the responder what waiting is worth.
for t in range(rounds, 0, -1):
    set_price(round=t, responder_utility=waiting_utility(round=t))
def plan():
    if offer is None:
        return get_price(round=this_round)
    return accept_if_worth(price=offer, utility=waiting_utility(round=this_round))
answer(plan())
"""

WORKED_CODE = """
terms, now = facts["terms"], facts["round"]
value, cost = terms["buyer_value"], terms["seller_cost"]
# Backward induction: each offer leaves the responder what the next round would give it.
price = None
for t in range(terms["rounds"], now - 1, -1):
    buyer_proposes = (t % 2 == 1) == (terms["first_proposer"] == "buyer")
    if buyer_proposes:
        price = cost if price is None else cost + terms["seller_discount"] * (price - cost)
    else:
        price = value if price is None else value - terms["buyer_discount"] * (value - price)
if facts["offer"] is None:
    print(price)
else:
    # The responder is indifferent at this round's price.
    edge = facts["offer"] - price if facts["seat"] == "seller" else price - facts["offer"]
    print("accept" if edge >= -1e-9 * (value - cost) else "reject")
"""

TOOLKIT = Toolkit(
    view_type=BargainingView,
    memory=Prices,
    operations=(WaitingUtility, SetPrice, GetPrice, AcceptIfWorth),
    algorithm=ALGORITHM,
    examples=(
        Example({"rounds": 4, "buyer_value": 47, "seller_cost": 12}),
        Example({"rounds": 8, "buyer_value": 930, "seller_cost": 410}, (455, "reject", 880)),
    ),
    worked_code=WORKED_CODE,
)

GRID_CODE = """
import math
terms, now = facts["terms"], facts["round"]
value, cost, tick = terms["buyer_value"], terms["seller_cost"], terms["tick"]
# Backward induction: each offer is the first legal price that is worth as much as waiting.
price = None
for t in range(terms["rounds"], now - 1, -1):
    buyer_proposes = (t % 2 == 1) == (terms["first_proposer"] == "buyer")
    if buyer_proposes:
        least = cost if price is None else cost + terms["seller_discount"] * (price - cost)
        price = math.ceil(least / tick - 1e-6) * tick
    else:
        most = value if price is None else value - terms["buyer_discount"] * (value - price)
        price = math.floor(most / tick + 1e-6) * tick
if facts["offer"] is None:
    print(round(price, 10))
else:
    edge = facts["offer"] - price if facts["seat"] == "seller" else price - facts["offer"]
    print("accept" if edge > -tick / 2 else "reject")
"""

GRID_TOOLKIT = with_tick(TOOLKIT, ticks=(0.25, 5), worked_code=GRID_CODE)

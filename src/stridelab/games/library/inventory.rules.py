"""Each month a shop orders stock, which comes at once, and then meets a random demand.

The state is the stock before ordering, and there is room for {capacity}. An order costs
{order_cost}, plus {unit_cost} a unit. Each unit in stock after the order costs {holding_cost} to
hold. The demand is 0, 1, 2 and so on with the probabilities {demand}. A unit sells for {price}, and
unmet demand is lost. There is no last month, and each counts {discount} as much as the one before.
"""
# Source: Puterman (1994), Markov Decision Processes, sections 3.2 and 6.4.


def play(
    state=0,  # The stock at the start.
    capacity: int = 3,  # The most stock.
    order_cost=4,  # The fixed cost of an order.
    unit_cost=2,  # The cost of a unit.
    holding_cost=1,  # The cost of holding a unit for a month.
    price=8,  # What a unit sells for.
    demand=(0.25, 0.5, 0.25),  # The probability of each demand, from 0 up.
    discount=0.9,  # The weight of the next month.
):
    order = choose("shop", range(capacity - state + 1), name="order")
    stock = state + order
    sold = min(stock, chance(dict(enumerate(demand)), name="demand"))
    costs = (order_cost + unit_cost * order if order else 0) + holding_cost * stock
    return again(stock - sold, {"shop": price * sold - costs}, discount)

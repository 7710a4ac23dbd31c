"""Each of {firms} firms sets a whole price for the same good, from 0 to {demand}, at one moment.

Buyers take {demand} less the lowest price in units, shared equally among the firms that set it.
A unit costs {cost} to make. A firm's payoff is its profit.
"""
# Source: Tirole (1988), The Theory of Industrial Organization, section 5.1.


def play(
    firms: int = 2,  # How many firms compete.
    demand: int = 12,  # The price at which nothing is bought.
    cost=3,  # The cost of a unit.
):
    names = [f"firm{number + 1}" for number in range(firms)]
    prices = [choose(name, range(demand + 1), name="price", seen_by=[]) for name in names]
    lowest = min(prices)
    profit = (lowest - cost) * (demand - lowest) / prices.count(lowest)
    return {name: profit if prices[i] == lowest else 0 for i, name in enumerate(names)}

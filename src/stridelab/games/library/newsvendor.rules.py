"""A vendor orders stock for one day, before knowing the demand.

Demand is a whole number from 1 to {highest_demand}, each as likely. A unit costs {cost} and sells
for {price}. A unit that is left over fetches {salvage}. The payoff is the profit.
"""
# Source: Schweitzer and Cachon (2000), "Decision Bias in the Newsvendor Problem with a Known Demand
# Distribution".


def play(
    price=12,  # What a unit sells for.
    cost=3,  # What a unit costs.
    salvage=0,  # What a leftover unit fetches.
    highest_demand: int = 40,  # Demand is even from 1 to this.
):
    order = choose("vendor", range(highest_demand + 1), name="order")
    sold = min(order, chance(range(1, highest_demand + 1), name="demand"))
    return {"vendor": price * sold + salvage * (order - sold) - cost * order}

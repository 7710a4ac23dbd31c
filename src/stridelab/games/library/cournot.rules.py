"""Each of {firms} firms picks a whole quantity to make, from 0 to {capacity}, at the same moment.

The price is {demand} less the total quantity, but never below 0. A unit costs {cost} to make.
A firm's payoff is its profit.
"""
# Source: Gibbons (1992), A Primer in Game Theory, section 1.2.A.


def play(
    firms: int = 2,  # How many firms compete.
    demand=30,  # The price at which nothing is bought.
    cost=6,  # The cost of a unit.
    capacity: int = 15,  # The most that one firm can make.
):
    names = [f"firm{number + 1}" for number in range(firms)]
    made = {name: choose(name, range(capacity + 1), name="quantity", seen_by=[]) for name in names}
    price = max(0, demand - sum(made.values()))
    return {name: (price - cost) * quantity for name, quantity in made.items()}

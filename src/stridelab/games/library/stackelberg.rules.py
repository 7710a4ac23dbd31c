"""A leader picks a quantity to make, and a follower who has seen it then picks another.

The leader makes a multiple of {batch} and the follower any whole quantity, each up to {capacity}.
The price is {demand} less the total quantity, but never below 0. A unit costs {cost} to make.
A firm's payoff is its profit.
"""
# Source: Gibbons (1992), A Primer in Game Theory, section 2.1.B.


def play(
    demand=30,  # The price at which nothing is bought.
    cost=6,  # The cost of a unit.
    capacity: int = 24,  # The most that one firm can make.
    batch: int = 2,  # The leader's step. With 2, the follower's best reply is never a tie.
):
    first = choose("leader", range(0, capacity + 1, batch), name="quantity")
    second = choose("follower", range(capacity + 1), name="quantity")
    margin = max(0, demand - first - second) - cost
    return {"leader": margin * first, "follower": margin * second}

"""A ferry has `size` car spaces and `size` cabins to sell over 3 * size periods. Enquiries
alternate between the two. The operator quotes a low, middle or high fare, and the customer
accepts with a probability that falls with the fare and rises as sailing nears.
Whatever is unsold at sailing is worth nothing. The state is (period, cars sold, cabins sold)."""

import math

FARES = {"car": [30, 45, 70], "cabin": [50, 80, 120]}


def play(state=(0, 0, 0), size=22):
    period, cars, cabins = state
    if period == 3 * size:
        return {"operator": 0}
    kind, sold = ("car", cars) if period % 2 == 0 else ("cabin", cabins)
    if sold == size:
        return again((period + 1, cars, cabins))
    fare = choose("operator", FARES[kind], name="fare")
    budget = FARES[kind][1] * (1.5 + period / (3 * size))
    accept = math.exp(-((fare / budget) ** 2))
    if chance({"buy": accept, "leave": 1 - accept}, name="customer") == "leave":
        return again((period + 1, cars, cabins))
    if kind == "car":
        return again((period + 1, cars + 1, cabins), {"operator": fare})
    return again((period + 1, cars, cabins + 1), {"operator": fare})

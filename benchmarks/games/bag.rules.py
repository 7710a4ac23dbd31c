"""On each of {size} days a parcel of 1 or 7 kilos is offered. The bag holds 1,100 kilos."""


def play(state=(0, 0), size=1000):
    day, load = state
    if day == size:
        return {"me": 0}
    offer = chance({1: 0.5, 7: 0.5})
    take = choose("me", ["take", "leave"]) == "take" and load + offer <= 1100
    return again((day + 1, load + offer * take), {"me": take * (offer**0.5 + day % 3)})

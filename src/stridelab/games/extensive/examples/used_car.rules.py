"""A car costs 8. It is worth 13 if sound and 2 if faulty, and 4 cars in 10 are faulty. For 1 the
buyer may first have it tested, which exposes 3 faulty cars in 4."""


def play():
    faulty = chance({True: 0.4, False: 0.6}, name="faulty", seen_by=[])
    fee = 1 if choose("buyer", ["test", "trust"]) == "test" else 0
    if fee:
        chance({"fails": 0.75, "passes": 0.25} if faulty else ["passes"], name="test")
    if choose("buyer", ["buy", "walk away"]) == "buy":
        return {"buyer": (2 if faulty else 13) - 8 - fee}
    return {"buyer": -fee}

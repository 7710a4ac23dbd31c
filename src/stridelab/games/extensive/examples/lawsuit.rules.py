"""A tenant may sue for 60. The landlord then offers 10, 25 or 40 to settle. If the tenant refuses,
a trial costs each side 7 and the tenant wins it half the time."""


def play():
    if choose("tenant", ["drop it", "sue"]) == "drop it":
        return {"tenant": 0, "landlord": 0}
    offer = choose("landlord", [10, 25, 40], name="offer")
    if choose("tenant", ["settle", "go to trial"]) == "settle":
        return {"tenant": offer, "landlord": -offer}
    award = chance([0, 60], name="award")
    return {"tenant": award - 7, "landlord": -award - 7}

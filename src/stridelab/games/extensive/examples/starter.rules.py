"""A seller knows whether a lamp is old or new, and asks 4 or 9 for it. The buyer sees only the
price, and buys or leaves. A lamp is old with probability {old}. An old one is worth 12 to the buyer
and 6 to the seller, and a new one 3 and 1. Payoffs are the gains from a sale."""


def play(
    old=0.7,  # The probability that the lamp is old.
):
    age = chance({"old": old, "new": 1 - old}, name="lamp", seen_by=["seller"])
    price = choose("seller", [4, 9], name="price")
    if choose("buyer", ["buy", "leave"]) == "leave":
        return {"seller": 0, "buyer": 0}
    to_buyer, to_seller = (12, 6) if age == "old" else (3, 1)
    return {"seller": price - to_seller, "buyer": to_buyer - price}

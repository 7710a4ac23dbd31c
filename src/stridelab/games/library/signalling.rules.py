"""A sender who is strong or weak orders beer or quiche, and a receiver then duels or retreats.

The sender is strong with probability {strong}, and only the sender knows which. A strong sender
gets {breakfast} for beer, a weak one gets {breakfast} for quiche, and either gets {peace} more if
the receiver retreats. The receiver sees the order, and gets 1 for duelling a weak sender or for
retreating from a strong one.
"""
# Source: Cho and Kreps (1987), "Signaling Games and Stable Equilibria".


def play(
    strong=0.9,  # The probability that the sender is strong.
    breakfast=1,  # For the sender's favourite breakfast.
    peace=2,  # For the sender, if there is no duel.
):
    kind = chance({"strong": strong, "weak": 1 - strong}, name="type", seen_by=["sender"])
    likes_it = (choose("sender", ["beer", "quiche"]) == "beer") == (kind == "strong")
    retreats = choose("receiver", ["retreat", "duel"]) == "retreat"
    return {
        "sender": breakfast * likes_it + peace * retreats,
        "receiver": 1 if retreats == (kind == "strong") else 0,
    }

"""A proposer offers a responder a whole part of {pie}, and the responder accepts or rejects it.

If the offer is accepted, the responder gets it and the proposer keeps the rest. If it is rejected,
both get nothing.
"""
# Source: Güth, Schmittberger and Schwarze (1982), "An Experimental Analysis of Ultimatum
# Bargaining".


def play(
    pie: int = 10,  # The amount to divide.
):
    offer = choose("proposer", range(pie + 1), name="offer")
    if choose("responder", ["accept", "reject"]) == "reject":
        return {"proposer": 0, "responder": 0}
    return {"proposer": pie - offer, "responder": offer}

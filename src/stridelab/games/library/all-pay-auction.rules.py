"""Each of {bidders} bidders seals a whole bid below {prize}, for a prize that is worth that much.

Everyone pays their bid, win or lose. The highest bid wins the prize. If it is tied, nobody does.
"""
# Source: Rapoport and Amaldoss (2000), "Mixed Strategies and Iterative Elimination of Strongly
# Dominated Strategies".


def play(
    bidders: int = 2,  # How many bid.
    prize: int = 8,  # What the prize is worth to each.
):
    names = [f"bidder{number + 1}" for number in range(bidders)]
    bids = [choose(name, range(prize), name="bid", seen_by=[]) for name in names]
    winning = max(bids) if bids.count(max(bids)) == 1 else None
    return {name: prize * (bids[i] == winning) - bids[i] for i, name in enumerate(names)}

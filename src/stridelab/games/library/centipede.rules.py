"""Two players take turns to take the larger of two piles, or to pass and let both grow.

The piles start at {large} and {small}, and the first player starts. Whoever takes gets the larger
pile, the other gets the smaller, and the game ends. Each pass multiplies both piles by {growth}.
After {turns} passes, the player whose turn would be next gets the larger pile.
"""
# Source: McKelvey and Palfrey (1992), "An Experimental Study of the Centipede Game".


def play(
    turns: int = 6,  # The most decisions.
    large=4,  # The larger pile at the start.
    small=1,  # The smaller pile at the start.
    growth=2,  # What a pass multiplies both piles by.
):
    mover, other = "first", "second"
    for _ in range(turns):
        if choose(mover, ["take", "pass"]) == "take":
            break
        large, small = large * growth, small * growth
        mover, other = other, mover
    return {mover: large, other: small}

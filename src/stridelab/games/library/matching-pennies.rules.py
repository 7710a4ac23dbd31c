"""Two players each show heads or tails, at the same moment.

If both show heads, the mismatcher pays the matcher {heads}. If both show tails, the mismatcher pays
{tails}. If the coins differ, the matcher pays the mismatcher {different}.
"""
# Source: Osborne and Rubinstein (1994), A Course in Game Theory, example 17.1.


def play(
    heads=1,  # What the matcher wins on two heads.
    tails=1,  # What the matcher wins on two tails.
    different=1,  # What the matcher loses if the coins differ.
):
    mine = choose("matcher", ["heads", "tails"], seen_by=[])
    theirs = choose("mismatcher", ["heads", "tails"], seen_by=[])
    won = -different if mine != theirs else heads if mine == "heads" else tails
    return {"matcher": won, "mismatcher": -won}

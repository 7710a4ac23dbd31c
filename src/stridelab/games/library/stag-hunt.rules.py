"""Two hunters each go after a stag or a hare, at the same moment.

A hare is a sure catch, worth {hare}. The stag is worth {stag} to each, but is caught only if both
go after it. A hunter who does so alone gets nothing.
"""
# Source: Skyrms (2004), The Stag Hunt and the Evolution of Social Structure, chapter 1.


def play(
    stag=4,  # For each, if both hunt the stag.
    hare=3,  # For hunting a hare, whatever the other does.
):
    hunts = {player: choose(player, ["stag", "hare"], seen_by=[]) for player in ["first", "second"]}
    share = 0 if "hare" in hunts.values() else stag
    return {player: hare if prey == "hare" else share for player, prey in hunts.items()}

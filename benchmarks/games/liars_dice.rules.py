"""Liar's dice with one die each. Sixes are wild. Bids rise until one is called."""

PLAYERS = ["first", "second"]
BIDS = [(count, face) for count in (1, 2) for face in range(1, 7)]


def play():
    dice = [chance(range(1, 7), name=f"{name}'s die", seen_by=[name]) for name in PLAYERS]
    last, turn = -1, 0
    while True:
        move = choose(PLAYERS[turn], BIDS[last + 1 :] + (["liar"] if last >= 0 else []))
        if move == "liar":
            count, face = BIDS[last]
            won = 1 if len([die for die in dice if die in (face, 6)]) < count else -1
            return {PLAYERS[turn]: won, PLAYERS[1 - turn]: -won}
        last, turn = BIDS.index(move), 1 - turn

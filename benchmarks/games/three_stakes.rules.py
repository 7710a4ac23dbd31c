"""Each player antes 1 and privately gets a different card from a deck of `size` ranks.
Ann acts first. A player may check or bet 1, 2 or 5; two checks lead to a showdown.
Facing a bet one folds, calls or raises to three times the bet; a raise is folded to or called.
The higher card wins a showdown."""


def play(size=15):
    ann = chance(list(range(size)), name="Ann's card", seen_by=["Ann"])
    bob = chance([c for c in range(size) if c != ann], name="Bob's card", seen_by=["Bob"])
    high, low = ("Ann", "Bob") if ann > bob else ("Bob", "Ann")
    for bettor, other in [("Ann", "Bob"), ("Bob", "Ann")]:
        bet = choose(bettor, [0, 1, 2, 5], name="bet")
        if bet == 0:
            continue
        reply = choose(other, ["fold", "call", "raise"], name="reply")
        if reply == "fold":
            return {bettor: 1, other: -1}
        if reply == "raise":
            if choose(bettor, ["fold", "call"], name="answer") == "fold":
                return {other: 1 + bet, bettor: -1 - bet}
            bet *= 3
        return {high: 1 + bet, low: -1 - bet}
    return {high: 1, low: -1}

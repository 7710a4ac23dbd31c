"""Poker with {cards} cards, ranked from 1 up, and one round of betting.

Both players ante 1 and get one card, which the other cannot see. The first checks or bets {bet}.
After a check, the second checks or bets. A player who faces a bet folds and loses the ante, or
calls it. If nobody folds, the higher card wins the pot.
"""
# Source: Kuhn (1950), "A Simplified Two-Person Poker".


def play(
    cards: int = 3,  # The size of the deck.
    bet=1,  # The size of a bet.
):
    deck = range(1, cards + 1)
    mine = chance(deck, name="first's card", seen_by=["first"])
    theirs = chance([c for c in deck if c != mine], name="second's card", seen_by=["second"])
    showdown = 1 if mine > theirs else -1
    if choose("first", ["check", "bet"]) == "bet":
        won = showdown * (1 + bet) if choose("second", ["fold", "call"]) == "call" else 1
    elif choose("second", ["check", "bet"]) == "bet":
        won = showdown * (1 + bet) if choose("first", ["fold", "call"]) == "call" else -1
    else:
        won = showdown
    return {"first": won, "second": -won}

"""Poker with six cards: two each of the ranks 1, 2 and 3.

Both players ante 1 and get one private card. There are two rounds of betting, each opened by the
first player, and a public card is dealt between them. A raise is {early_raise} in the first round
and {late_raise} in the second, with at most {max_raises} raises a round. At the showdown a pair
with the public card wins, and otherwise the higher card. Equal hands split the pot.
"""
# Source: Southey et al. (2005), "Bayes' Bluff: Opponent Modelling in Poker".

PLAYERS = ["first", "second"]


def play(
    early_raise=2,  # The size of a raise in the first round.
    late_raise=4,  # The size of a raise in the second round.
    max_raises: int = 2,  # The most raises in a round, the opening bet included.
):
    deck = [1, 1, 2, 2, 3, 3]
    hands, stakes = [], [1, 1]
    for player in PLAYERS:
        hands.append(chance(deck, name=f"{player}'s card", seen_by=[player]))
        deck.remove(hands[-1])
    for size in (early_raise, late_raise):
        turn = raises = 0
        while turn < 2 or stakes[0] != stakes[1]:
            me = turn % 2
            options = ["fold", "call"] if raises else ["check"]
            move = choose(PLAYERS[me], [*options, "raise"] if raises < max_raises else options)
            if move == "fold":
                return {PLAYERS[me]: -stakes[me], PLAYERS[1 - me]: stakes[me]}
            stakes[me] = stakes[1 - me] + (size if move == "raise" else 0)
            raises += move == "raise"
            turn += 1
        if len(deck) == 4:
            board = chance(deck, name="public card")
            deck.remove(board)
    mine, theirs = [card + 3 * (card == board) for card in hands]
    won = stakes[0] * ((mine > theirs) - (mine < theirs))
    return {"first": won, "second": -won}

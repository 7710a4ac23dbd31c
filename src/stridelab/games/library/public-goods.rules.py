"""Each of {players} players has {endowment}, and puts a whole part of it into a common pot.

All choose at the same moment. Each keeps the rest, and also gets {share} times the whole pot.
"""
# Source: Fehr and Gächter (2000), "Cooperation and Punishment in Public Goods Experiments".


def play(
    players: int = 4,  # How many play.
    endowment: int = 20,  # What each starts with.
    share=0.4,  # What each player gets for a unit in the pot.
):
    names = [f"player{number + 1}" for number in range(players)]
    given = {n: choose(n, range(endowment + 1), name="contribution", seen_by=[]) for n in names}
    pot = sum(given.values())
    return {name: endowment - own + share * pot for name, own in given.items()}

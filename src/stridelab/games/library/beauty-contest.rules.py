"""Each of {players} players picks a whole number from 0 to {highest}, all at the same moment.

The target is {fraction:.4g} times the mean of all the numbers. Whoever is closest to it wins 1, and
players who tie share that.
"""
# Source: Nagel (1995), "Unraveling in Guessing Games: An Experimental Study".


def play(
    players: int = 5,  # How many play.
    highest: int = 100,  # The highest number that may be picked.
    fraction=0.6666666666666666,  # The target, as a share of the mean.
):
    names = [f"player{number + 1}" for number in range(players)]
    picks = [choose(name, range(highest + 1), name="number", seen_by=[]) for name in names]
    target = fraction * sum(picks) / players
    reveal(round(target, 2), name="target")
    misses = [round(abs(pick - target), 9) for pick in picks]
    closest = min(misses)
    prize = 1 / misses.count(closest)
    return {name: prize if misses[i] == closest else 0 for i, name in enumerate(names)}

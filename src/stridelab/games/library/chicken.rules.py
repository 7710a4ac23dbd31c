"""Two drivers head for each other, and each swerves or goes straight at the same moment.

If both swerve, each gets nothing. If one swerves, that driver loses {pride} and the other gains it.
If neither does, each loses {crash}.
"""
# Source: Rapoport and Chammah (1966), "The Game of Chicken".


def play(
    pride=1,  # What a lone swerver loses to the other.
    crash=10,  # What each loses in a crash.
):
    first = choose("first", ["swerve", "straight"], seen_by=[]) == "straight"
    second = choose("second", ["swerve", "straight"], seen_by=[]) == "straight"
    payoff = [[0, -pride], [pride, -crash]]
    return {"first": payoff[first][second], "second": payoff[second][first]}

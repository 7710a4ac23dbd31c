"""Two players each cooperate or defect, at the same moment and once.

If both cooperate, each gets {reward}. If both defect, each gets {punishment}. Otherwise the
defector gets {temptation} and the cooperator gets {sucker}.
"""
# Source: Axelrod (1984), The Evolution of Cooperation, chapter 1.


def play(
    temptation=5,  # For defecting against a cooperator.
    reward=3,  # For each, if both cooperate.
    punishment=1,  # For each, if both defect.
    sucker=0,  # For cooperating against a defector.
):
    first = choose("first", ["cooperate", "defect"], seen_by=[]) == "defect"
    second = choose("second", ["cooperate", "defect"], seen_by=[]) == "defect"
    payoff = [[reward, sucker], [temptation, punishment]]
    return {"first": payoff[first][second], "second": payoff[second][first]}

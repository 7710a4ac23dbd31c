"""Two players each cooperate or defect, at the same moment, for {rounds} rounds.

In each round, if both cooperate, each gets {reward}. If both defect, each gets {punishment}.
Otherwise the defector gets {temptation} and the cooperator gets {sucker}. Both learn the choices
after each round. The state gives the round, the last choices, and who has ever defected.
"""
# Source: Axelrod (1984), The Evolution of Cooperation, chapter 1.

PLAYERS = ["first", "second"]


def play(
    rounds: int = 10,  # How many times the dilemma is played.
    temptation=5,  # For defecting against a cooperator.
    reward=3,  # For each, if both cooperate.
    punishment=1,  # For each, if both defect.
    sucker=0,  # For cooperating against a defector.
    state=None,  # Where play stands. Leave it out to start at the beginning.
):
    assert rounds >= 1, "rounds must be at least 1"
    if state is None:
        return again({"round": 1, "last": {}, "defected": []})
    last = {player: choose(player, ["cooperate", "defect"], seen_by=[]) for player in PLAYERS}
    reveal(last, name=f"round {state['round']}")
    first, second = [last[player] == "defect" for player in PLAYERS]
    payoff = [[reward, sucker], [temptation, punishment]]
    paid = {"first": payoff[first][second], "second": payoff[second][first]}
    if state["round"] >= rounds:
        return paid
    defected = [p for p in PLAYERS if p in state["defected"] or last[p] == "defect"]
    return again({"round": state["round"] + 1, "last": last, "defected": defected}, paid)

"""Two players each show rock, paper or scissors, at the same moment.

Rock beats scissors and wins {rock} from the loser. Paper beats rock and wins {paper}. Scissors
beats paper and wins {scissors}. Nothing is paid in a tie.
"""
# Source: von Neumann and Morgenstern (1944), Theory of Games and Economic Behavior, section 18.

BEATS = {"rock": "scissors", "paper": "rock", "scissors": "paper"}


def play(
    rock=1,  # For winning with rock.
    paper=1,  # For winning with paper.
    scissors=1,  # For winning with scissors.
):
    prize = {"rock": rock, "paper": paper, "scissors": scissors}
    mine = choose("first", list(BEATS), seen_by=[])
    theirs = choose("second", list(BEATS), seen_by=[])
    won = 0 if mine == theirs else prize[mine] if BEATS[mine] == theirs else -prize[theirs]
    return {"first": won, "second": -won}

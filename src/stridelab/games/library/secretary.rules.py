"""An employer meets {candidates} candidates in random order, and must hire or pass on each at once.

The employer sees only whether a candidate is the best so far, and gets 1 for hiring the best of
all, or else nothing. The state is the number of the present candidate.
"""
# Source: Ferguson (1989), "Who Solved the Secretary Problem?", section 2.


def play(
    candidates: int = 10,  # How many there are.
    state=1,  # The candidate to start at.
):
    leads = chance({True: 1 / state, False: 1 - 1 / state}, name="best so far")
    if choose("employer", ["pass", "hire"]) == "pass":
        return again(state + 1) if state < candidates else {"employer": 0}
    odds = state / candidates if leads else 0
    return {"employer": int(chance({True: odds, False: 1 - odds}, name="best of all"))}

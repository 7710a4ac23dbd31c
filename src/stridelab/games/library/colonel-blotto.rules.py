"""Two commanders each spread their troops over {fields} battlefields, at the same moment.

The first has {first_troops} troops and the second has {second_troops}. A field goes to whoever sent
more, and to nobody in a tie. A commander's payoff is the fields won less the fields lost.
"""
# Source: Hart (2008), "Discrete Colonel Blotto and General Lotto Games".

from functools import cache


@cache
def spreads(troops, fields):
    if fields == 1:
        return [(troops,)]
    return [
        (sent, *rest) for sent in range(troops + 1) for rest in spreads(troops - sent, fields - 1)
    ]


def play(
    fields: int = 3,  # How many battlefields there are.
    first_troops: int = 5,  # What the first commander has.
    second_troops: int = 5,  # What the second commander has.
):
    assert fields >= 1, "fields must be at least 1"
    mine = choose("first", spreads(first_troops, fields), name="troops by field", seen_by=[])
    theirs = choose("second", spreads(second_troops, fields), name="troops by field", seen_by=[])
    won = sum([(mine[i] > theirs[i]) - (mine[i] < theirs[i]) for i in range(fields)])
    return {"first": won, "second": -won}

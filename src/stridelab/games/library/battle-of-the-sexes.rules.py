"""Two people each go to the opera or the football, without knowing where the other goes.

The first prefers the opera and the second the football. If they meet, the one who prefers that
place gets {favourite} and the other gets {company}. If they miss each other, both get nothing.
"""
# Source: Osborne and Rubinstein (1994), A Course in Game Theory, examples 15.3 and 34.1.


def play(
    favourite=2,  # For meeting at the place that one prefers.
    company=1,  # For meeting at the other place.
):
    first = choose("first", ["opera", "football"], seen_by=[])
    second = choose("second", ["opera", "football"], seen_by=[])
    if first != second:
        return {"first": 0, "second": 0}
    if first == "opera":
        return {"first": favourite, "second": company}
    return {"first": company, "second": favourite}

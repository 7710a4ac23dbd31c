"""A prosecutor designs an investigation, and a judge who sees its report convicts or acquits.

The defendant is guilty with probability {prior}, and nobody knows whether. The prosecutor openly
picks how many guilty defendants in {cases} the report will accuse, and how many innocent ones. The
prosecutor gets 1 for a conviction. The judge gets 1 for a just verdict.
"""
# Source: Kamenica and Gentzkow (2011), "Bayesian Persuasion".


def play(
    prior=0.3,  # The probability of guilt.
    cases: int = 7,  # The rates of accusation are multiples of one in this many.
):
    assert cases >= 1, "cases must be at least 1"
    if_guilty = choose("prosecutor", range(cases, -1, -1), name="guilty accused")
    if_innocent = choose("prosecutor", range(cases + 1), name="innocent accused")
    guilty = chance({True: prior, False: 1 - prior}, name="guilty", seen_by=[])
    accused = (if_guilty if guilty else if_innocent) / cases
    chance({"accuses": accused, "clears": 1 - accused}, name="report")
    convicts = choose("judge", ["convict", "acquit"]) == "convict"
    return {"prosecutor": 1 if convicts else 0, "judge": 1 if convicts == guilty else 0}

"""A rider pays a fare of 2 or dodges it. Without seeing which, an inspector may check, at a cost of
1. A dodger who is checked pays the inspector {fine}."""


def play(fine=5):
    dodges = choose("rider", ["pay", "dodge"], seen_by=[]) == "dodge"
    checks = choose("inspector", ["check", "pass"], seen_by=[]) == "check"
    fined = fine if dodges and checks else 0
    return {"rider": -fined if dodges else -2, "inspector": fined - (1 if checks else 0)}

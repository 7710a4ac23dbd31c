"""The state is a machine's wear, from 0 to 3. Running it earns 6 less twice the wear, and adds 1 to
the wear half the time. An overhaul costs {overhaul} and removes all wear. Each week counts 0.8 as
much as the last."""


def play(state=0, overhaul=3):
    if choose("operator", ["overhaul", "run"]) == "overhaul":
        return again(0, {"operator": -overhaul}, 0.8)
    wear = min(state + chance([0, 1], name="new wear"), 3)
    return again(wear, {"operator": 6 - 2 * state}, 0.8)

"""Each toolkit's first example, modelled from its words and solved in plain Python."""

USED_CAR = """
# Each case has a probability and a gain from buying. Buy where the mean gain is positive.
sound, faulty = (0.6, 13 - 8), (0.4, 2 - 8)
def value(cases):
    return max(0, sum(probability * gain for probability, gain in cases))
# A test splits the cases into those that pass and those that fail.
passes = [sound, (faulty[0] * 0.25, faulty[1])]
fails = [(faulty[0] * 0.75, faulty[1])]
values = {"test": value(passes) + value(fails) - 1, "trust": value([sound, faulty])}
print(values)
print(max(values, key=lambda option: values[option]))
""".strip()

MACHINE = """
# Value iteration over the four states of wear.
def option_values(wear, values):
    run = 6 - 2 * wear + 0.8 * (values[wear] + values[min(wear + 1, 3)]) / 2
    return {"overhaul": -3 + 0.8 * values[0], "run": run}
values = [0, 0, 0, 0]
for _ in range(200):
    values = [max(option_values(wear, values).values()) for wear in range(4)]
now = option_values(facts["state"], values)
print(now)
print(max(now, key=lambda option: now[option]))
""".strip()

INSPECTION = """
import json
# No pure choice is stable, so dodge just often enough that checking gains the inspector nothing.
cost_of_checking, fine = 1, 5
dodge = cost_of_checking / fine
print(json.dumps({"pay": 1 - dodge, "dodge": dodge}))
""".strip()

PATROL = """
import json
# Each night is a zero-sum matrix game whose entries include the value of the nights to come.
value = 0
for _ in range(200):
    later = 0.7 * value
    (a, b), (c, d) = (4, later - 1), (later - 3, later)  # Patrol or rest, against raid or hide.
    patrol = (d - c) / (a - b - c + d)  # This leaves the thief indifferent.
    value = patrol * a + (1 - patrol) * c
print(json.dumps({"patrol": patrol, "rest": 1 - patrol}))
""".strip()

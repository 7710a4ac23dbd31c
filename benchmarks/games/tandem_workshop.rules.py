"""One worker runs a saw and a paint booth in series, each with room for `size` waiting jobs.
Each period the worker picks a station, then one thing happens: an order arrives (0.35), the
current job is finished (0.55) or nothing (0.1). Sawn jobs move to the booth if there is room.
A painted job earns 10, an order turned away costs 5, and each waiting job costs 0.02 a period
at the saw and 0.05 at the booth. The future is discounted by 0.95 a period."""


def play(state=(0, 0), size=99):
    saw, booth = state
    profit = -0.02 * saw - 0.05 * booth
    station = choose("worker", ["saw", "booth"], name="station")
    event = chance({"order": 0.35, "finish": 0.55, "nothing": 0.1}, name="event")
    if event == "order":
        if saw < size:
            saw += 1
        else:
            profit -= 5
    elif event == "finish":
        if station == "saw" and saw > 0 and booth < size:
            saw, booth = saw - 1, booth + 1
        elif station == "booth" and booth > 0:
            booth -= 1
            profit += 10
    return again((saw, booth), {"worker": profit}, discount=0.95)

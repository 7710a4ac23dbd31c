"""Node Kayles: pick a node, which removes it and its neighbours. Whoever cannot move loses."""

PLAYERS = ["first", "second"]
LOWER_NEIGHBOURS = [
    [],
    [0],
    [],
    [],
    [2, 3],
    [3],
    [4, 5],
    [5],
    [7],
    [6],
    [],
    [1, 5],
    [5, 6, 11],
    [],
    [0, 9],
    [7, 9],
    [3, 4, 5, 8, 11, 12, 14],
    [4, 8, 14, 15, 16],
    [1, 15],
    [8, 10, 14],
    [6, 13],
    [10, 11],
    [3, 5, 6, 7, 17],
    [4, 6, 7, 9, 13, 14, 17],
    [2, 4, 5, 11, 15],
    [2, 21, 23],
    [0, 1, 7, 10, 12, 17, 22, 24],
    [6, 8, 12, 22, 26],
    [1, 2, 9, 26, 27],
    [2, 16, 21, 26, 28],
]
NEAR = [
    {node, *lower} | {other for other in range(30) if node in LOWER_NEIGHBOURS[other]}
    for node, lower in enumerate(LOWER_NEIGHBOURS)
]


def play(state=(tuple(range(30)), 0)):
    left, turn = state
    if not left:
        return {PLAYERS[turn]: -1, PLAYERS[1 - turn]: 1}
    node = choose(PLAYERS[turn], left)
    return again((tuple(n for n in left if n not in NEAR[node]), 1 - turn))

"""Two players take turns to remove any number of counters from one heap.

The heaps start at {heaps}, and the first player starts. A move is (heap, counters), with the heaps
numbered from 1. Whoever takes the last counter wins 1 from the other. The state gives the heaps
and whose turn it is.
"""
# Source: Bouton (1901), "Nim, a Game with a Complete Mathematical Theory".


def play(
    heaps=(3, 4, 5),  # The counters in each heap at the start.
    state=None,  # Where play stands. Leave it out to start at the beginning.
):
    if state is None:
        return again((heaps, "first"))
    left, mover = list(state[0]), state[1]
    other = "second" if mover == "first" else "first"
    moves = [(i + 1, taken + 1) for i, size in enumerate(left) for taken in range(size)]
    heap, taken = choose(mover, moves)
    left[heap - 1] -= taken
    return again((tuple(left), other)) if any(left) else {mover: 1, other: -1}

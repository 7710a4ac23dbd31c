"""Toads and Frogs on a strip of `size` squares, with three toads at the left end and three frogs
at the right. Toads go right and move first; frogs go left. A move slides an animal to the empty
square ahead, or jumps it over one rival to an empty square. Whoever cannot move loses."""


def play(state=None, size=12):
    strip, mover = state or ("TTT" + "." * (size - 6) + "FFF", "T")
    rival, step = ("F", 1) if mover == "T" else ("T", -1)
    moves = []
    for start, animal in enumerate(strip):
        if animal != mover:
            continue
        end = start + step
        if 0 <= end < size and strip[end] == rival:
            end += step
        if 0 <= end < size and strip[end] == ".":
            moves.append((start, end))
    if not moves:
        return {mover: -1, rival: 1}
    start, end = choose(mover, moves, name="move")
    squares = list(strip)
    squares[start], squares[end] = ".", mover
    return again(("".join(squares), rival))

"""A hare hides in one of `size` bushes in a row. On each of three days a fox searches one bush,
in plain view. If the hare is there it is caught, and the fox wins 3, 2 or 1, more the earlier.
After a miss on the first two days, a hare in a neighbouring bush is scented with probability
0.7 (both know if so), and then the hare secretly stays or hops one bush.
A hare that is never caught wins 1."""


def play(size=5):
    hare = choose("hare", range(size), name="hide", seen_by=[])
    for day in range(3):
        bush = choose("fox", range(size), name="search")
        if bush == hare:
            return {"fox": 3 - day, "hare": day - 3}
        if day < 2:
            odds = {"scent": 0.7, "nothing": 0.3} if abs(bush - hare) == 1 else {"nothing": 1}
            chance(odds, name="sniff")
            nearby = [b for b in (hare - 1, hare, hare + 1) if 0 <= b < size]
            hare = choose("hare", nearby, name="hop", seen_by=[])
    return {"fox": -1, "hare": 1}

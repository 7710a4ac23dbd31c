"""Draws the terms of each family's rules file, as JSON data, for a size.

Only `random.Random` is used, whose streams are the same on every machine.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import combinations, islice
from random import Random
from string import ascii_lowercase, ascii_uppercase
from typing import Any, TypeAlias

Terms: TypeAlias = dict[str, Any]
Moves: TypeAlias = Sequence[tuple[int, int]]
"""For each token, its bit and the bits of the tokens that picking it leaves."""

MAX_POSITIONS = 50_000
"""The rare board with more would take long to solve."""
KEY = "key"
"""The term that holds answers which follow from the others. No player is shown it."""


def planning(rng: Random, lamps: int, levers: int, pulls: int, spark_after: int) -> Terms:
    """The lamps follow Wolfram's rule 30, under which no search can work back from the goal."""
    names = ascii_uppercase[:lamps]
    flips = _distinct(lambda: _some(rng, names, (lamps + rng.randrange(2)) // 2), levers)
    return {
        "lamps": names,
        "pulls": pulls,
        "levers": dict(zip(("red", "green", "blue"), flips, strict=False)),
        "spark_after": spark_after,
        "sparks": rng.choice([0.2, 0.3, 0.4, 0.5]),
        "spark": _some(rng, names, 1 + lamps // 4),
    }


def exploring(rng: Random, layers: int, sites: int, days: int) -> Terms:
    names = ascii_uppercase[:layers]
    facts = [*names, *map("".join, rng.sample(list(combinations(names, 2)), layers // 2))]

    def site(number: int) -> Terms:
        # A site with one condition tells most and pays least, even on average.
        count = 1 if number % 3 == 0 else min(layers, 3)
        while not _independent(chosen := rng.sample(facts, count)):
            pass
        mean = rng.uniform(5, 8) if count == 1 else rng.uniform(9, 10)
        needs = [[fact, rng.randrange(2)] for fact in sorted(chosen)]
        return {"prize": int(mean * 2**count), "needs": needs}

    drawn = rng.sample([site(number) for number in range(sites)], sites)
    listed = {f"s{number}": each for number, each in enumerate(drawn, start=1)}
    return {"layers": names, "days": days, "lease": 10, "sites": listed}


def mechanisms(rng: Random, lots: int, bids: int, bundle: int, prices: int) -> Terms:
    """Values lie near the sums of untold worths of the lots, so that no bid stands out."""
    names = ascii_uppercase[:lots]
    while True:
        worth = {lot: rng.randint(3, 5 + lots) for lot in names}
        bundles = _distinct(lambda: _some(rng, names, bundle + rng.randrange(2)), bids)
        listed: dict[str, Terms] = {
            f"b{number}": {"bundle": own, "value": rng.randint(-2, 4) + sum(worth[x] for x in own)}
            for number, own in enumerate(bundles, start=1)
        }
        efficient = _efficient(listed)
        total, ways, winners = efficient()
        if ways == 1 and len(winners) >= max(2, prices):
            break

    def price(winner: str) -> int:
        return efficient(winner)[0] - total + int(listed[winner]["value"])

    key = {"winners": list(winners), "prices": [[w, price(w)] for w in winners[-prices:]]}
    return {"lots": names, "bids": listed, "prices": prices, KEY: key}


def _efficient(bids: Mapping[str, Terms]) -> Callable[..., tuple[int, int, tuple[str, ...]]]:
    """The highest sum of bids that share no lot, how many sets reach it, and one such set.

    The function that gives them may be told a bid to do without.
    """
    by_first_lot, lots_of = defaultdict(list), {"": 0}
    for name, bid in bids.items():
        wanted = lots_of[name] = sum(1 << ascii_uppercase.index(lot) for lot in bid["bundle"])
        by_first_lot[wanted & -wanted].append((name, wanted, bid["value"]))

    @cache
    def best(free: int, without: str) -> tuple[int, int, tuple[str, ...]]:
        if lots_of[without] & ~free:  # It cannot win here, so the answer with it serves.
            return best(free, "")
        if not free:
            return 0, 1, ()
        found = best(free & free - 1, without)
        for name, wanted, value in by_first_lot[free & -free]:
            if free & wanted == wanted and name != without:
                total, ways, winners = best(free ^ wanted, without)
                if total + value >= found[0]:
                    tied = found[1] if total + value == found[0] else 0
                    found = total + value, ways + tied, (name, *winners)
        return found

    return lambda without="": best((1 << len(ascii_uppercase)) - 1, without)


def haggling(rng: Random, extras: int, offers: int, rounds: int) -> Terms:
    names, bare = ascii_uppercase[:extras], rng.randrange(40, 80, 5)
    worths = sorted(rng.sample(range(2, 8 * extras), extras))

    def offer() -> Terms:
        chosen = _some(rng, names, rng.randint(max(1, extras // 2 - 1), (extras + 1) // 2))
        sums = sorted(map(sum, combinations(worths, len(chosen))))
        share = rng.uniform(0.45, 1)
        profit = round(rng.uniform(18, 22) / (1.3 - share))
        return {"extras": chosen, "price": bare + sums[int(share * len(sums))], "profit": profit}

    distinct: dict[tuple[str, int], Terms] = {}
    while len(distinct) < offers:
        each = offer()
        distinct[each["extras"], each["price"]] = each
    return {
        "extras": names,
        "worths": worths,
        "bare": bare,
        "close": (worths[-1] - worths[0]) // 2,
        "rounds": rounds,
        "offers": {f"o{number}": each for number, each in enumerate(distinct.values(), start=1)},
    }


def auctions(rng: Random, lots: int, sets: int, size: int, rival_coins: int) -> Terms:
    """The player gets the fewest coins with which it can be sure to win."""
    drawn = sorted(_distinct(lambda: _some(rng, ascii_uppercase[:lots], size), sets))
    raises = {lot: rng.randint(1, 3) for lot in sorted(set("".join(drawn)))}

    @cache
    def needed(lacking: frozenset[str], rival: int) -> float:
        if not lacking or "" in lacking:
            return 0 if lacking else math.inf
        lot = min(lacking)[0]
        passed = needed(frozenset(each.removeprefix(lot) for each in lacking), rival)
        left = frozenset(each for each in lacking if each[0] != lot)
        outbid = [needed(left, rest) for rest in range(rival - raises[lot], -1, -1)]
        return min(max(bid + passed, other) for bid, other in enumerate([*outbid, 0]))

    rival_coins += rng.randrange(3)
    coins = int(needed(frozenset(drawn), rival_coins))
    return {"sets": drawn, "raises": raises, "coins": coins, "rival_coins": rival_coins}


def opponents(rng: Random, modulus: int, starts: int, rounds: int) -> Terms:
    """The machine breaks below the lowest bound that most starts can be steered under."""
    steps = dict(zip(("rock", "paper", "scissors"), rng.sample(range(modulus), 3), strict=True))
    numbers = sorted(rng.sample(range(modulus), starts))

    def lowest(start: int) -> int:
        reached, least = {start}, modulus
        for _ in range(rounds):
            reached = {(n * n + step) % modulus for n in reached for step in steps.values()}
            least = min(least, *reached)
        return least

    return {
        "rounds": rounds,
        "modulus": modulus,
        "starts": numbers,
        "steps": steps,
        "breaks_below": sorted(map(lowest, numbers))[starts // 2] + 1,
        "prize": 6 * rounds,
    }


def cards(rng: Random, hands: int, moves: int) -> Terms:
    size = moves * min(hands, 2)
    deck, rivals = ascii_uppercase[:size], ascii_lowercase[:size]
    dealt = _distinct(lambda: _some(rng, deck, moves), hands)
    beating = {card: _exposed_to(rng, rivals) for card in deck if card in "".join(dealt)}
    beaten_by = {own: "".join(card for card in beating if own in beating[card]) for own in rivals}
    return {
        "hands": dealt,
        "beaten_by": {own: beaten for own, beaten in beaten_by.items() if beaten},
        "stakes": {"low": 2, "high": rng.randint(3, 4)},
    }


def dice(rng: Random, hands: int, moves: int) -> Terms:
    faces = sorted(rng.sample(range(1, hands * moves // 2 + 2), hands))
    sums = sorted({face + turned for face in faces for turned in range(1, moves + 1)})
    names = ascii_uppercase[: min(hands, 2) * moves]
    calling = {total: _exposed_to(rng, names) for total in sums}
    calls = {name: [total for total in sums if name in calling[total]] for name in names}
    return {
        "faces": faces,
        "sides": moves,
        "calls": {name: called for name, called in calls.items() if called},
        "fold": sums[-1] // 2,
        "fine": rng.choice(sums[: len(sums) // 2]),
    }


def search(rng: Random, tokens: int, targets: int) -> Terms:
    """A single first move wins. The last to move loses, so boards do not split into parts."""
    names = ascii_lowercase[:tokens]
    while True:
        listed = {
            token: _some(rng, names.replace(token, ""), targets - rng.randrange(2))
            for token in names
        }
        bits = {token: 1 << place for place, token in enumerate(names)}
        moves = [(bits[t], ~sum(bits[each] for each in t + its)) for t, its in listed.items()]
        whole = sum(bits.values())
        if _has_one_winning_opening(whole, moves) and _positions(whole, moves) <= MAX_POSITIONS:
            return {"targets": listed}


def _has_one_winning_opening(whole: int, moves: Moves) -> bool:
    """This stops at each position's first win, so it sifts boards faster than a whole solution."""

    @cache
    def is_won(board: int) -> bool:
        for token, spared in moves:
            if board & token and not is_won(board & spared):
                return True
        return not board

    winning = (spared for _, spared in moves if not is_won(whole & spared))
    return len(list(islice(winning, 2))) == 1


def _positions(whole: int, moves: Moves) -> int:
    """How many boards can be reached, each counted once for each side that may be to move."""
    seen: tuple[set[int], set[int]] = (set(), set())
    boards, side = {whole}, 0
    while boards := boards - seen[side]:
        seen[side].update(boards)
        boards = {board & spared for board in boards for token, spared in moves if board & token}
        side = 1 - side
    return sum(map(len, seen))


def _some(rng: Random, letters: str, count: int) -> str:
    return "".join(sorted(rng.sample(letters, count)))


def _exposed_to(rng: Random, answers: str) -> str:
    """The rival's answers that beat a move: most if it is weak, and some if it is strong."""
    return _some(rng, answers, max(1, int(rng.choice([0.35, 0.5, 0.85]) * len(answers))))


def _distinct(draw: Callable[[], str], count: int) -> list[str]:
    found: dict[str, None] = {}
    while len(found) < count:
        found[draw()] = None
    return list(found)


def _independent(facts: Sequence[str]) -> bool:
    """Whether none of these layers, or comparisons of two, follows from the others."""
    combined: set[frozenset[str]] = {frozenset()}
    for fact in facts:
        combined |= {each ^ frozenset(fact) for each in combined}
    return len(combined) == 1 << len(facts)

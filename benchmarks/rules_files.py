"""Speed of rules files, from the text of the rules to the exact value.

    python benchmarks/rules_files.py [--repeats 3] [leduc] [dice] [stock]

Each measurement is a new process with its imports done beforehand. Times are the least CPU seconds
of the repeats on one thread, and memory is the peak; both count the sandbox's processes. Leduc
poker runs beside OpenSpiel's `sequence_form_lp`, which needs `pip install cvxpy ecos`.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import time
from functools import partial
from importlib.resources import files
from pathlib import Path

LEDUC = (files("stridelab") / "games/library/leduc-poker.rules.py").read_text()
# The library's rules merge the two cards of each rank. These keep them apart, as OpenSpiel does.
LEDUC_WITH_SUITS = LEDUC.replace("[1, 1, 2, 2, 3, 3]", "[2, 3, 4, 5, 6, 7]").replace(
    "card + 3 * (card == board)", "card // 2 + 3 * (card // 2 == board // 2)"
)

DICE = '''"""Liar's dice with one die each. Sixes are wild. Bids rise until one is called."""
PLAYERS = ["first", "second"]
BIDS = [(count, face) for count in (1, 2) for face in range(1, 7)]

def play():
    dice = [chance(range(1, 7), name=f"{name}'s die", seen_by=[name]) for name in PLAYERS]
    last, turn = -1, 0
    while True:
        move = choose(PLAYERS[turn], BIDS[last + 1 :] + (["liar"] if last >= 0 else []))
        if move == "liar":
            count, face = BIDS[last]
            won = 1 if len([die for die in dice if die in (face, 6)]) < count else -1
            return {PLAYERS[turn]: won, PLAYERS[1 - turn]: -won}
        last, turn = BIDS.index(move), 1 - turn
'''

STOCK = '''"""A warehouse with room for 9,999 units orders, and then meets a random demand."""
def play(state=0):
    order = choose("shop", [0, 10, 25, 60, 150], name="order")
    stock = min(state + order, 9999)
    sold = min(stock, chance([0, 7, 19, 31, 53], name="demand"))
    profit = 5 * sold - (40 + 2 * order if order else 0) - 0.01 * stock
    return again(stock - sold, {"shop": profit}, 0.99)
'''


def ours(text):
    import stridelab as sl
    from stridelab.games import make_game

    def solve(rules):
        game = make_game("game.rules.py", {"rules": rules}, folder=None)
        solved = sl.solve(game)
        return next(iter(solved.value.values())), solved.exploitability, len(game.sample.model)

    solve('"""Loads the modules."""\ndef play():\n    return {"me": choose("me", [1, 2])}')
    return partial(solve, text)


def openspiel():
    import pyspiel
    from open_spiel.python.algorithms.sequence_form_lp import solve_zero_sum_game

    return lambda: (solve_zero_sum_game(pyspiel.load_game("leduc_poker"))[0], None, None)


CASES = {
    "leduc": {
        "Leduc, OpenSpiel": openspiel,
        "Leduc, library": partial(ours, LEDUC),
        "Leduc, with suits": partial(ours, LEDUC_WITH_SUITS),
    },
    "dice": {"Liar's dice": partial(ours, DICE)},
    "stock": {"10,000 states of stock": partial(ours, STOCK)},
}


def usage():
    """CPU seconds and peak bytes of this process and its children, living or ended."""
    import psutil

    ended = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = time.process_time() + ended.ru_utime + ended.ru_stime
    peak = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss + ended.ru_maxrss) * 1024
    for child in psutil.Process().children(recursive=True):
        seconds += sum(child.cpu_times()[:2])
        status = Path(f"/proc/{child.pid}/status").read_text()
        peak += int(status.partition("VmHWM:")[2].split()[0]) * 1024
    return seconds, peak


def measure(group, label):
    solve = CASES[group][label]()
    began, _ = usage()
    result = solve()
    ended, peak = usage()
    print(json.dumps([ended - began, peak, *result]))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("groups", nargs="*", default=list(CASES))
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--measure", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        measure(options.groups[0], options.measure)
        return
    one_thread = {**os.environ, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    for group in options.groups:
        for label in CASES[group]:
            command = [sys.executable, __file__, group, "--measure", label]
            runs = [
                subprocess.check_output(command, env=one_thread) for _ in range(options.repeats)
            ]
            seconds, peak, value, gap, nodes = min(map(json.loads, runs))
            ours_only = f", exploitability {gap:.1e}, {nodes:,} nodes" if nodes else ""
            print(f"{label}: {seconds:.2f} s, {peak / 1e6:.0f} MB, value {value:.9f}{ours_only}")


if __name__ == "__main__":
    main()

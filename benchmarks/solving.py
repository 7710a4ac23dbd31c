"""`stridelab solve` beside a hand-written script, OpenSpiel's solvers and Gambit.

    python benchmarks/solving.py [WORD ...] [--repeats 3] [--limit 30] [--peers script ...]

A figure is the least CPU seconds of a whole command on one thread, with its imports and child
processes. After a peer's comes the ratio of ours to it. Peers read a rules file as a Gambit file,
whose writing is not timed. Exact answers must agree. OpenSpiel's program needs `cvxpy` and `ecos`.

The `tuned` games were used to make the solver fast. The `unseen` ones were written or chosen by a
model that had not seen it. A word keeps the games whose group or name has it.
"""

import argparse
import os
import re
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from peer_solvers import PEERS

HERE = Path(__file__).parent
STRIDELAB = [sys.executable, "-m", "stridelab", "solve"]
SHIPS = "ship_sizes=[2],ship_values=[1],num_shots=3,allow_repeated_shots=False"
POKER = (
    "universal_poker(betting=limit,numPlayers=2,numRounds=2,blind=1 1,raiseSize=2 4,"
    "firstPlayer=1 1,numHoleCards=1,numBoardCards=0 1,"
)
GOOFSPIEL = "goofspiel(imp_info=True,num_cards=5,points_order=descending)"


def from_openspiel(name):
    return [f"openspiel:{name}"], name


def from_rules(name, *sizes, peers=None):
    """`peers` is what they are given: a name in OpenSpiel, "efg", or None if they cannot play."""
    path = str(HERE / "games" / f"{name}.rules.py")
    sized = {f"{name} {size}": ([path, "--set", f"size={size}"], peers) for size in sizes}
    return sized or {f"{name} rules": ([path], peers)}


GAMES = {
    "tuned": {
        "prisoners-dilemma": (["prisoners-dilemma"], None),
        "leduc_poker": from_openspiel("leduc_poker"),
        "liars_dice": from_openspiel("liars_dice"),
        **from_rules("liars_dice", peers="liars_dice"),
        "battleship 3x2": from_openspiel(f"battleship(board_width=3,board_height=2,{SHIPS})"),
        "liars_dice 2x3": from_openspiel("liars_dice(numdice=2,dice_sides=3)"),
        **from_rules("sealed_lots", 8, 15, 27, peers="efg"),
        **from_rules("node_kayles"),
        **from_rules("bag", 1000),
    },
    "unseen": {
        "battleship 2x2": from_openspiel(f"battleship(board_width=2,board_height=2,{SHIPS})"),
        "goofspiel 5": from_openspiel(f"turn_based_simultaneous_game(game={GOOFSPIEL})"),
        "poker 3x4": from_openspiel(f"{POKER}maxRaises=3 3,numSuits=3,numRanks=4)"),
        "poker 2x10": from_openspiel(f"{POKER}maxRaises=2 2,numSuits=2,numRanks=10)"),
        **from_rules("three_stakes", 15, 45, 142, peers="efg"),
        **from_rules("hedgerow_hunt", 5, 9, 15, peers="efg"),
        **from_rules("toads_frogs", 12, 17, 25),
        **from_rules("tandem_workshop", 99, 315, 990),
        **from_rules("ferry_fares", 17, 38, 83),
    },
}


def measure(command, repeats, limit):
    """CPU seconds, peak megabytes, and what it printed, which is None if it failed."""
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    runs = []
    while not runs or (len(runs) < repeats and runs[0][0] < 5):
        with subprocess.Popen(
            command,
            env=environment | {"PYTHONDONTWRITEBYTECODE": ""},
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (limit, limit)),
        ) as process:
            printed = process.stdout.read().decode()
            _, status, used = os.wait4(process.pid, 0)
        seconds = used.ru_utime + used.ru_stime
        runs.append((seconds, used.ru_maxrss / 1024, None if status else printed))
    return min(runs, key=lambda run: run[0])


def beside(peer, game, ours, value, options):
    command = [sys.executable, str(HERE / "peer_solvers.py"), peer, game]
    seconds, _, printed = measure(command, options.repeats, options.limit)
    if printed is None:
        return f"over {options.limit}" if seconds > options.limit - 1 else "fails"
    theirs = float(printed.split()[-1])
    if peer != "openspiel_cfr" and abs(theirs - value) > 1e-5:
        return f"gives {theirs:.6g}"
    return f"{seconds:.2f} ({ours / seconds:.2f})"


def race(words, for_peers, options, folder):
    seconds, megabytes, printed = measure([*STRIDELAB, *words], options.repeats, 600)
    if printed is None:
        return [f"{seconds:.2f}", "fails"]
    value = float(printed.splitlines()[3].split()[-1].replace(",", ""))
    gap = re.search(r"Exploitability:\s+(\S+)\.", printed)[1]
    cells, efg = [f"{seconds:.2f}", f"{megabytes:.0f}", gap], Path(folder, "game.efg")
    if for_peers == "efg" or (for_peers and "gambit" in options.peers):
        efg.unlink(missing_ok=True)
        subprocess.run([*STRIDELAB, *words, "--efg", efg], check=True, capture_output=True)
    for peer in options.peers if for_peers else ():
        game = str(efg) if for_peers == "efg" or peer == "gambit" else for_peers
        cells.append(beside(peer, game, seconds, value, options))
    return cells


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("words", nargs="*", default=[""])
    parser.add_argument("--repeats", type=int, default=3, help="of a command under 5 s")
    parser.add_argument("--limit", type=int, default=30, help="CPU seconds for a peer")
    parser.add_argument("--peers", nargs="*", default=list(PEERS), choices=list(PEERS))
    options = parser.parse_args()
    print(" | ".join(["game", "stridelab", "MB", "exploitability", *options.peers]))
    with tempfile.TemporaryDirectory() as folder:
        for group, games in GAMES.items():
            for name, (words, for_peers) in games.items():
                if any(word in f"{group} {name}" for word in options.words):
                    cells = race(words, for_peers, options, folder)
                    print(" | ".join([f"{name} ({group})", *cells]), flush=True)


if __name__ == "__main__":
    main()

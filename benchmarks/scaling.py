"""CPU time and memory of each job at a usual size and at about ten times that.

    python benchmarks/scaling.py [WORD]

Each job is a command in a process of its own, so its start-up and its sandbox are counted. WORD
picks the jobs whose name holds it. Making the inputs is not counted.
"""

import contextlib
import math
import os
import random
import shlex
import subprocess
import sys
import tempfile
from functools import cache
from itertools import cycle
from multiprocessing import get_context
from pathlib import Path

AUCTION = '''"""Two bidders with private values seal bids in halves, up to their values."""
def play(values=25):
    worth = {b: chance(range(1, values + 1), name=b, seen_by=[b]) for b in "AB"}
    bids = {b: choose(b, range(min(2 * worth[b] + 1, 2 * values - 1)), seen_by=[]) for b in "AB"}
    highest = [b for b in "AB" if bids[b] == max(bids.values())]
    return {b: (worth[b] - bids[b] / 2) / len(highest) for b in highest}
'''
TALKS = """import stridelab as sl
talks = sl.Negotiation("buyer", limit=10_000, their_limit=[6_000, 9_000], rounds={n})
for turn in range({n} // 2):
    talks.tell(12_000 - turn)
    talks.next_move()
"""


def store_repeatedly(folder, decisions):
    """A scripted model plays 50 trials in each of three cells, which are stored again and again."""
    # Imported here, since a command inherits the peak memory of the process that starts it.
    import stridelab as sl
    from stridelab.games.bargaining.alternating.toolkit import ALGORITHM
    from stridelab.models.scripted import ScriptedModel
    from stridelab.reasoning.thoughts import fenced
    from stridelab.runs.store import Store

    def reply(request):
        responding = "accept" in request.messages[-1].text.splitlines()[-1]
        choice = ("accept", "reject")[request.seed % 2] if responding else request.seed % 97 / 100
        if "Python block" in request.messages[0].text:
            return fenced(ALGORITHM if request.seed % 4 < 2 else f"answer({choice!r})")
        return "Let me weigh what each side gains by waiting a round. " * 14 + f"Answer: {choice}"

    agents, game = ["stride", "direct", "random"], sl.game("bargaining", rounds=6)
    run = sl.run(game, model=ScriptedModel(reply), grid={"agent": agents}, trials=50)
    with Store(run.folder) as small:
        experiment = small.experiment
        played = [[record.trial for record in small.records(cell.id)] for cell in experiment.cells]
    count = 50 * math.ceil(decisions / sum(len(t.decisions) for cell in played for t in cell))
    cells = tuple(cell.model_copy(update={"trials": count}) for cell in experiment.cells)
    with Store.create(Path(folder), experiment.model_copy(update={"cells": cells})) as large:
        for trials in played:
            for number, trial in zip(range(count), cycle(trials)):
                place = dict.fromkeys(["number", "series", "instance_number"], number)
                large.save(trial.model_copy(update=place))


@cache
def stored(decisions):
    maker = get_context("spawn").Process(target=store_repeatedly, args=(f"d{decisions}", decisions))
    maker.start()
    maker.join()
    return f"d{decisions}"


@cache
def played(trials):
    measure(f"run bargaining --agent random -n {trials} --out t{trials}")
    return f"t{trials}"


def written(name, *lines):
    Path(name).write_text("\n".join(lines))
    return name


def table(heading, count, row):
    draw = random.Random(0).randint
    return written("table.csv", heading, *(row(number, draw) for number in range(count)))


def subjects(count):
    return table("subject,game,sent", count, lambda n, draw: f"{n},trust,{draw(0, 10)}")


def deals(count):
    return table("rounds,buyer_value", count, lambda _, draw: f"{draw(2, 9)},{draw(1, 999)}")


def grid(cells):
    axes = f"grid: {{agent: [random, greedy], buyer_value: {list(range(1, cells // 2 + 1))}}}"
    return written("grid.yaml", "game: bargaining", "trials: 5", axes)


# Name -> its sizes, and the command at the size n. In it {f} stands for what f(n) has made.
JOBS = {
    "list the games": ([1], "games"),
    "check `auction`": ([1], "check auction"),
    "solve `mdp`: states": ([100, 1000], "solve mdp --seed 0 --set states={n} --set horizon=20"),
    "solve `vcg`: participants": ([20, 200], "solve vcg --seed 0 --set participants={n}"),
    "solve `bargaining`: rounds": ([100, 1000], "solve bargaining --seed 0 --set rounds={n}"),
    "solve `negotiation`: rounds": ([100, 1000], "solve negotiation --set rounds={n}"),
    "solve `auction-proxy`: bidders": ([5, 50], "solve auction-proxy --set bidders={n}"),
    "solve `connect`: columns": ([4, 5], "solve connect --set columns={n}"),
    "solve `repeated-trust`: rounds": ([7, 70], "solve repeated-trust --set rounds={n}"),
    "solve an auction's rules: values": ([14, 25], "solve auction.rules.py --set values={n}"),
    "play `mdp`: horizon": ([50, 500], "run mdp --agent reference --set horizon={n}"),
    "play `auction`: items": ([10, 100], "run auction --agent rule --set item_count={n}"),
    "play `connect`: trials": ([5, 50], "run connect --agent random -n {n}"),
    "play `adaptive` bidders: trials": ([1, 10], "run auction --agent adaptive -n {n}"),
    "negotiate in Python: rounds": ([10, 100], "-c {talks}"),
    "run: trials": ([200, 2000], "run bargaining --agent random -n {n}"),
    "run: cells": ([20, 200], "run {grid}"),
    "run a data set: rows": ([100, 1000], "run bargaining --agent random --instance {deals}"),
    "rescore: trials": ([100, 1000], "rescore {played}"),
    "exploitability: cards": ([5, 50], "exploitability kuhn-poker --agent random --set cards={n}"),
    "import: subjects": ([500, 5000], "import {subjects}"),
    "report: decisions": ([10_000, 100_000], "report {stored}"),
    "compare: decisions": ([10_000, 100_000], "compare {stored}"),
    "resume a finished run: decisions": ([10_000, 100_000], "resume {stored}"),
    "export as CSV: decisions": ([10_000, 100_000], "export {stored} --out rows.csv"),
    "export as Parquet: decisions": ([10_000, 100_000], "export {stored} --out rows.parquet"),
}
INPUTS = {"n": str, "talks": lambda n: shlex.quote(TALKS.format(n=n))}
INPUTS |= {make.__name__: make for make in (stored, played, subjects, deals, grid)}


def measure(command):
    words = [sys.executable, *["-m", "stridelab"] * (command[0] != "-"), *shlex.split(command)]
    with Path("output").open("w") as output:
        _, status, usage = os.wait4(subprocess.Popen(words, stdout=output, stderr=output).pid, 0)
    if status:
        sys.exit(f"{command}: {Path('output').read_text()}")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return f"{usage.ru_utime + usage.ru_stime:.1f}", f"{megabytes:.0f}"


def main(word=""):
    print("| Job | Sizes | CPU seconds | Peak MB |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        written("auction.rules.py", AUCTION)
        for name, (sizes, command) in JOBS.items():
            if word in name:
                needed = {key: make for key, make in INPUTS.items() if f"{{{key}}}" in command}
                found = [
                    (f"{n:,}", *measure(command.format(**{k: f(n) for k, f in needed.items()})))
                    for n in sizes
                ]
                print("|", name, *(f"| {'; '.join(c)}" for c in zip(*found, strict=True)), "|")


if __name__ == "__main__":
    main(*sys.argv[1:])

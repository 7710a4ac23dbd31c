"""How well `ask` reads the sixty model-written situations in situations/.

    python benchmarks/advice.py [--model MODEL|none|random] [--half kept|tuning] [--no-cues]

`none` always answers "not stated", which leaves code to read alone, and `random` picks any option:
both are controls. `--half practice` takes practice.yaml, which was also used for tuning.
Replies are cached, so a run that was stopped goes on where it was.
It exits with status 1 if under 80% of the solvable ones are right or over 10% of all are misread.
"""

import argparse
import math
import random
import sys
import time
from collections import Counter
from pathlib import Path

import yaml

from stridelab.api.advice import READING_MODEL, ask
from stridelab.models.scripted import ScriptedModel

FOLDER = Path(__file__).parent / "situations"
SPLIT_SEED = 2024
OUTCOMES = ("right", "asked back", "refused", "misread")
RIGHT_TARGET = 0.8
MISREAD_LIMIT = 0.1


def situations(half):
    """Each group is cut in two at random, so both halves have every kind of situation."""
    rng = random.Random(SPLIT_SEED)
    file = FOLDER / ("practice.yaml" if half == "practice" else "situations.yaml")
    for name, group in yaml.safe_load(file.read_text("utf-8")).items():
        kept = rng.sample(range(len(group)), len(group) // 2)
        for index, situation in enumerate(group):
            if half in ("practice", "kept" if index in kept else "tuning"):
                yield f"{name} {index + 1}", situation


def kind_of(situation):
    if "read" in situation:
        return "solvable"
    return "incomplete" if "missing" in situation else "out of scope"


def reading_of(task):
    if task.route == "calculation":
        return {"result": task.value}
    read = {parameter.name: parameter.value for parameter in task.reading}
    read.pop("pricing", None)  # The game's name says it.
    if "board" in read:
        cells = task.instance["board"]
        read["board"] = "/".join(cells[start : start + 3] for start in range(0, len(cells), 3))
    return {"game": task.game, **read}


def same(found, expected):
    if isinstance(found, int | float) and isinstance(expected, int | float):
        return math.isclose(found, expected, rel_tol=1e-9)
    return found == expected


def outcome_of(situation, answer):
    """Any advice on a reading that is not wholly right is a misreading.

    So is a value for an input that the situation leaves out, even if something else is asked for.
    """
    read = {parameter.name for task in answer.tasks for parameter in task.reading}
    if read & set(situation.get("missing", ())):
        return "misread"
    if answer.status != "answered":
        return "asked back" if answer.status == "incomplete" else "refused"
    found, expected = reading_of(answer.tasks[0]), situation.get("read", {})
    agree = found.keys() == expected.keys() and all(same(found[k], expected[k]) for k in found)
    return "right" if agree and len(answer.tasks) == 1 else "misread"


def control(name):
    rng = random.Random(0)

    def reply(request):
        options = request.messages[-1].text.rpartition("Options: ")[2].split(" | ")
        return rng.choice(options) if name == "random" else options[-1]

    return ScriptedModel(reply)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model", default=READING_MODEL)
    parser.add_argument("--base-url")
    parser.add_argument("--half", choices=("kept", "tuning", "practice"), default="kept")
    parser.add_argument("--cues", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--show", action="store_true", help="print the answers that are not right")
    flags = parser.parse_args()
    model = control(flags.model) if flags.model in ("none", "random") else flags.model
    counts, consulted, started = Counter(), 0, time.process_time()
    for name, situation in situations(flags.half):
        files = [FOLDER / file for file in situation.get("files", ())]
        answer = ask(
            situation["text"], files=files, model=model, base_url=flags.base_url, cues=flags.cues
        )
        kind, outcome = kind_of(situation), outcome_of(situation, answer)
        counts[kind, outcome] += 1
        consulted += answer.model is not None
        print(f"{name:16}{outcome:12}{'model asked' * bool(answer.model)}", flush=True)
        best = {"solvable": "right", "incomplete": "asked back", "out of scope": "refused"}[kind]
        if flags.show and outcome != best:
            print(situation["text"], answer, sep="\n", end="\n\n")
    print(f"\n{'':14}", *(f"{outcome:>11}" for outcome in OUTCOMES))
    for kind in ("solvable", "incomplete", "out of scope"):
        print(f"{kind:14}", *(f"{counts[kind, outcome]:11}" for outcome in OUTCOMES))
    right = counts["solvable", "right"] / sum(counts["solvable", outcome] for outcome in OUTCOMES)
    misread = sum(n for (_, outcome), n in counts.items() if outcome == "misread") / counts.total()
    print(
        f"\n{right:.0%} of the solvable are right, and {misread:.0%} of all are misread. The model "
        f"was asked about {consulted} of {counts.total()}. "
        f"CPU: {time.process_time() - started:.0f} s."
    )
    return int(right < RIGHT_TARGET or misread > MISREAD_LIMIT)


if __name__ == "__main__":
    sys.exit(main())

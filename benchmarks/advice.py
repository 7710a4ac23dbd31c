"""How often `ask` is right on the model-written situations in situations/.

    python benchmarks/advice.py [--model MODEL|none|random] [--file F] [--no-cues]

`none` leaves code to read alone, and `random` answers every request with a random reply that its
grammar allows: both are controls. decisions.jsonl was used for tuning, and the default,
unseen.jsonl, was not.
Replies are cached, so a run that was stopped goes on where it was.
It exits with status 1 if under half of the solvable ones are right, or over 1 in 50 is wrong.
"""

import argparse
import json
import random
import re
import sys
import time
from collections import Counter
from pathlib import Path

from stridelab.api.advice import READING_MODEL, ask
from stridelab.models.scripted import ScriptedModel

SITUATIONS = Path(__file__).parent / "situations" / "unseen.jsonl"
OUTCOMES = ("right", "asked back", "refused", "wrong")
RIGHT_TARGET = 0.5
WRONG_LIMIT = 0.02

_TOKEN = re.compile(r'"(?:\\.|[^"\\])*"|\{[\d,]+\}|\w+|\S')


def situations(file):
    return [json.loads(line) for line in file.read_text("utf-8").splitlines()]


def outcome_of(situation, answer):
    """Any advice but the right one is wrong, and so is advice where a fact is missing."""
    if answer.status != "answered":
        return "asked back" if answer.status == "incomplete" else "refused"
    expected, found = situation["answer"], answer.tasks[-1].value
    if isinstance(expected, str):
        is_right = expected.casefold() in str(found).casefold().split()
    else:
        is_number = expected is not None and isinstance(found, int | float)
        is_right = is_number and abs(found - expected) <= situation["tolerance"] + 1e-9
    return "right" if is_right else "wrong"


def sampled(grammar, rng):
    """A random text of a GBNF grammar. One with character classes gets no answer."""
    if "[^" in grammar:
        return ""
    rules = dict(line.split(" ::= ", 1) for line in grammar.splitlines())

    def alternatives(tokens):
        """Each is a list of [part, fewest times, most times]."""
        found = [[]]
        while (token := next(tokens, ")")) != ")":
            if token == "|":
                found.append([])
            elif token[0] in "?{":
                fewest, most = (0, 1) if token == "?" else json.loads(f"[{token[1:-1]}]")
                found[-1][-1][1:] = fewest, min(most, fewest + 2)
            else:
                found[-1].append([alternatives(tokens) if token == "(" else token, 1, 1])
        return found

    def text_of(part):
        if isinstance(part, list):
            chosen = rng.choice(part)
            return "".join(text_of(p) for p, *times in chosen for _ in range(rng.randint(*times)))
        if part in rules:
            return text_of(alternatives(iter(_TOKEN.findall(rules[part]))))
        return json.loads(part)

    return text_of("root")


def random_picks():
    rng = random.Random(0)
    return ScriptedModel(lambda request: sampled(request.grammar, rng) if request.grammar else "")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model", default=READING_MODEL)
    parser.add_argument("--base-url")
    parser.add_argument("--file", type=Path, default=SITUATIONS)
    parser.add_argument("--cues", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--show", action="store_true", help="print the answers that are not right")
    flags = parser.parse_args()
    model = random_picks() if flags.model == "random" else flags.model
    counts, started = Counter(), time.process_time()
    for situation in situations(flags.file):
        answer = ask(situation["text"], model=model, base_url=flags.base_url, cues=flags.cues)
        is_solvable, outcome = situation["expect"] == "answer", outcome_of(situation, answer)
        counts[is_solvable, outcome] += 1
        print(f"{situation['id']:6}{outcome:12}{answer.tasks[-1].route or ''}", flush=True)
        if flags.show and outcome != ("right" if is_solvable else "asked back"):
            print(situation["text"], answer, sep="\n", end="\n\n")
    print(f"\n{'':14}", *(f"{outcome:>11}" for outcome in OUTCOMES))
    for name, is_solvable in (("solvable", True), ("lacks a fact", False)):
        print(f"{name:14}", *(f"{counts[is_solvable, outcome]:11}" for outcome in OUTCOMES))
    right = counts[True, "right"] / sum(counts[True, outcome] for outcome in OUTCOMES)
    wrong = (counts[True, "wrong"] + counts[False, "wrong"]) / counts.total()
    print(
        f"\n{right:.0%} of the solvable are right, and {wrong:.0%} of all are wrong. "
        f"CPU: {time.process_time() - started:.0f} s."
    )
    return int(right < RIGHT_TARGET or wrong > WRONG_LIMIT)


if __name__ == "__main__":
    sys.exit(main())

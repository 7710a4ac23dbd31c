"""How often `ask` is right on the model-written situations in situations.jsonl.

    python benchmarks/advice.py --model MODEL [--base-url URL] [--file F]
    python benchmarks/advice.py --relay DIR

With `--relay`, each request is written to DIR as `SITUATION.FORMULATION.TURN.prompt`, and the file
of that name with the suffix `.reply` is awaited. That lets a model without an API take part. The
instructions, which are the same for all, are in DIR/system.txt.

Replies are cached or kept, so a run that was stopped goes on where it was. It exits with status 1
if under nine in ten are right, or if any advice is wrong.
"""

import argparse
import asyncio
import json
import sys
from collections import Counter
from pathlib import Path

import stridelab as sl

SITUATIONS = Path(__file__).with_name("situations.jsonl")
OUTCOMES = ("right", "asked back", "refused", "wrong")
RIGHT_TARGET = 0.9


class Relay:
    name = "relay"

    def __init__(self, folder, situation):
        self.folder, self.situation = folder, situation
        self.formulation, self.turn, self.seen = 0, 0, ()

    async def complete(self, request):
        system, *messages = request.messages

        if not self.seen or messages[:-2] != self.seen:
            self.formulation, self.turn = self.formulation + 1, 0
        self.turn, self.seen = self.turn + 1, messages
        new = messages[-1:] if self.turn > 1 else messages
        place = self.folder / f"{self.situation}.{self.formulation}.{self.turn}.prompt"
        (self.folder / "system.txt").write_text(system.text, "utf-8")
        place.write_text("".join(f"[{m.role}] {m.text}\n" for m in new), "utf-8")
        reply = place.with_suffix(".reply")
        while not (reply.exists() and reply.stat().st_size):
            await asyncio.sleep(0.5)
        return sl.Reply(text=reply.read_text("utf-8"))


def outcome_of(situation, answer):
    """Asking back is right where a fact is missing. Any advice but the right one is wrong."""
    expected, found = situation["answer"], answer.tasks[-1].value
    if answer.status == "incomplete":
        return "right" if expected is None else "asked back"
    if answer.tasks[-1].status == "declined":
        return "refused"
    if isinstance(expected, str):
        is_right = str(found).casefold().split()[0] == expected.casefold()
    else:
        is_number = expected is not None and isinstance(found, int | float)
        is_right = is_number and abs(found - expected) <= situation["tolerance"] + 1e-9
    return "right" if is_right else "wrong"


async def measure(situation, flags):
    model = Relay(flags.relay, situation["id"]) if flags.relay else flags.model
    answer, requests = None, 0
    for text in (situation["text"], *situation.get("corrections", ())):
        answer = await sl.aask(text, after=answer, model=model, base_url=flags.base_url)
        requests += answer.usage.requests
    outcome, last = outcome_of(situation, answer), answer.tasks[-1]
    print(f"{situation['id']:6}{outcome:12}{requests:3} requests  {last.route}  {last.value}")
    if flags.show and outcome != "right":
        print(situation["text"], answer, sep="\n", end="\n\n")
    return outcome, requests


async def measure_all(flags):
    situations = [json.loads(line) for line in flags.file.read_text("utf-8").splitlines()]
    if flags.relay:
        flags.relay.mkdir(parents=True, exist_ok=True)
        return await asyncio.gather(*(measure(situation, flags) for situation in situations))
    return [await measure(situation, flags) for situation in situations]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model")
    parser.add_argument("--base-url")
    parser.add_argument("--relay", type=Path, metavar="DIR")
    parser.add_argument("--file", type=Path, default=SITUATIONS)
    parser.add_argument("--show", action="store_true", help="print the answers that are not right")
    outcomes, requests = zip(*asyncio.run(measure_all(parser.parse_args())), strict=True)
    counts = Counter(outcomes)
    print(", ".join(f"{counts[outcome]} {outcome}" for outcome in OUTCOMES), end="; ")
    print(f"{sum(requests) / len(requests):.1f} requests a situation")
    return int(counts["right"] < RIGHT_TARGET * len(outcomes) or counts["wrong"] > 0)


if __name__ == "__main__":
    sys.exit(main())

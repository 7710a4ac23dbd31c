"""Wrote the .sqlite.xz files and figures.json: the agents that use a model, in several games.

Run it in an empty folder. Its model is scripted, so the replies say nothing about a real one.
"""

import json
import lzma
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import stridelab as sl

DESIGNS = [
    *["act-only", "cot", "cot-code", "direct", "few-shot-cot-code", "no-demonstration", "react"],
    *["reflexion", "self-consistency", "stride", "stride-stepwise", "subgoals", "tot"],
]
GAMES = {
    "mdp": ({"horizon": 2}, DESIGNS),
    "bargaining": ({"rounds": 2}, ["direct", "stride", "cot"]),
    "bargaining-private": ({"rounds": 2}, ["direct", "stride"]),
    "bargaining-multi": ({"rounds": 2}, ["direct", "stride"]),
    "vcg": ({"horizon": 2}, ["direct", "stride"]),
    "auction-first-price": ({}, ["direct", "stride"]),
    "auction": ({"items": 1}, ["bdi"]),
    "trust": ({}, ["persona", "direct"]),
}


class Scripted:
    """Copies a demonstration if it is shown one. Otherwise it rambles once, then answers."""

    name = "scripted"

    async def complete(self, request):
        shown = [m.text for m in request.messages if m.role == "assistant"]
        asked = request.messages[-1].text
        if shown and shown[-1].startswith("```") and "New problem" in asked:
            text = shown[-1]
        elif not shown:
            text = "Let me see."
        else:
            whole = " ".join(m.text for m in request.messages)
            named = re.findall("one of (accept)|or (withdraw)", whole)
            text = f"Answer: {''.join(named[-1]) if named else 1}"
        return sl.Reply(text=text, prompt_tokens=100, completion_tokens=10)


if __name__ == "__main__":
    figures = {}
    for name, (parameters, agents) in GAMES.items():
        game = sl.game(name, **parameters)
        grid = {"agent": agents}
        run = sl.run(game, model=Scripted(), grid=grid, trials=2, retries=1, cache=False, out=name)
        figures[name] = run.to_json()["cells"]
        with closing(sqlite3.connect(f"{name}/run.sqlite")) as database:
            database.execute("VACUUM INTO ?", [f"{name}.sqlite"])
        Path(f"{name}.sqlite.xz").write_bytes(lzma.compress(Path(f"{name}.sqlite").read_bytes()))
    Path("figures.json").write_text(json.dumps(figures, separators=(",", ":")) + "\n")

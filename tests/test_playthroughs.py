"""Each game's actions and scores for a fixed seed, as stored in playthroughs/.

A change of rules shows up as a diff. To store a game that is new, or that was changed
on purpose: python tests/test_playthroughs.py GAME...
"""

import json
import re
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest

import stridelab as sl

FOLDER = Path(__file__).with_name("playthroughs")
SEED = 7
DECISIONS_SHOWN = 30
SMALLER = {"mdp-unknown": {"episodes": 2}}


def play(game, agent, folder):
    seats = dict.fromkeys(game.seats, agent)
    run = sl.run(game, seats=seats, trials=1, seed=SEED, out=folder, progress=False)
    (cell,) = run.to_json()["cells"]
    columns = ["seat", "step", "kind", "action", "outcome", "optimal", "paper_optimal", "regret"]
    for row in run.decisions()[columns].head(DECISIONS_SHOWN).to_dict("records"):
        yield " ".join(f"{name}={value}" for name, value in row.items())
    yield json.dumps({seat["seat"]: seat["mean_payoff"] for seat in cell["seats"]})


def sections(name, folder):
    game = sl.game(name, **SMALLER.get(name, {}))
    yield "\n".join(["# random play", *play(game, "random", folder / "random")])
    with suppress(sl.InputError):
        yield "\n".join(["# reference play", *play(game, "reference", folder / "reference")])


def playthrough(name, folder):
    text = "\n\n".join(sections(name, Path(folder))) + "\n"
    # The last digits of a sum depend on the processor.
    return re.sub(r"\d+\.\d{10,}(e-?\d+)?", lambda found: f"{float(found[0]):.9g}", text)


@pytest.mark.parametrize("name", sorted(path.stem for path in FOLDER.glob("*.txt")))
def test_game_plays_as_stored(name, tmp_path):
    assert playthrough(name, tmp_path) == (FOLDER / f"{name}.txt").read_text("utf-8")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as scratch:
            (FOLDER / f"{name}.txt").write_text(playthrough(name, scratch), "utf-8")

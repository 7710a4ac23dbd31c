"""Each game's views, prompts, actions and scores for a fixed seed, as stored in playthroughs/.

A change of rules or wording shows up as a diff. To store a game that is new, or that was changed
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
from stridelab.agents.base.sandboxes import LIMITS

FOLDER = Path(__file__).with_name("playthroughs")
SEED = 7
VIEWS_SHOWN = 4
DECISIONS_SHOWN = 30
SMALLER = {"mdp-unknown": {"episodes": 2}}


class Watched(sl.Design):
    """Plays at random, and keeps the views that it was given."""

    name = "watched"
    uses_model = False
    views = []  # noqa: RUF012

    async def decide(self, view):
        self.views.append(view)
        rng = self.context.chance.stream("watched", view.seat, view.episode, view.step)
        return sl.Decision(action=view.space.sample(rng), source="program")


class Listener:
    """A model that keeps the prompt and gives no answer."""

    prompt = ()

    async def complete(self, request):
        self.prompt = request.messages
        return sl.Reply(text="")


def prompt_of(agent, view):
    model = Listener()
    with suppress(sl.DecisionError, sl.InputError):
        sl.agent(agent, model=model, retries=0).decide(view)
    prompt = "\n".join(f"[{message.role}] {message.text}" for message in model.prompt)
    # This is no game's wording, and runs of the first edition go without it.
    return prompt.replace(f"\n\n{LIMITS.text}", "")


def play(game, agent, folder):
    seats = dict.fromkeys(game.seats, agent)
    run = sl.run(game, seats=seats, trials=1, seed=SEED, out=folder, progress=False)
    (cell,) = run.to_json()["cells"]
    yield f"cell {cell['id']}"
    columns = ["seat", "step", "kind", "action", "outcome", "optimal", "paper_optimal", "regret"]
    for row in run.decisions()[columns].head(DECISIONS_SHOWN).to_dict("records"):
        yield " ".join(f"{name}={value}" for name, value in row.items())
    yield json.dumps({seat["seat"]: seat["mean_payoff"] for seat in cell["seats"]})


def sections(name, folder):
    game = sl.game(name, **SMALLER.get(name, {}))
    yield f"# fingerprint\n{game.fingerprint(game.instance(SEED))}"
    Watched.views.clear()
    yield "\n".join(["# random play", *play(game, Watched, folder / "random")])
    with suppress(sl.InputError):
        yield "\n".join(["# reference play", *play(game, "reference", folder / "reference")])
    for view in Watched.views[:VIEWS_SHOWN]:
        yield f"# view\n{view.model_dump_json()}"
        yield f"# direct prompt\n{prompt_of('direct', view)}"
    for view in {type(view): view for view in reversed(Watched.views)}.values():
        yield f"# stride prompt\n{prompt_of('stride', view)}"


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

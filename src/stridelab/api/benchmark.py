"""The benchmark suite, for programs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from stridelab.api.running import AgentChoice, OwnObjects, complete
from stridelab.models.protocol import Model
from stridelab.runs.blocking import wait_for
from stridelab.runs.opening import open_new
from stridelab.suite.leaderboard import Leaderboard
from stridelab.suite.planning import FULL, QUICK, plan_suite


def bench(
    agent: AgentChoice | Sequence[AgentChoice] | None = None,
    *,
    model: str | Model | Sequence[str | Model] | None = None,
    quick: bool = False,
    seed: int | None = None,
    out: str | Path | None = None,
    progress: bool = True,
    **more: Any,
) -> Leaderboard:
    """Run the suite for each agent with each model, store it, and write its results page.

    `more` takes the keys of an experiment file that say who plays and at what pace, such as
    `options`, `base_url` or `max_cost`. If trials are left unfinished, a `ProviderError` says why,
    and the same call with the same `out` goes on from there.
    """
    objects = OwnObjects()
    keys = objects.as_data({"seed": seed, "out": out, **more})
    for name, given in (("agent", agent), ("model", model)):
        levels = objects.as_data(given if isinstance(given, list | tuple) else [given])
        # An `Agent` brings its own model and options, so it is a variant and not just a name.
        variants = [level if isinstance(level, dict) else {name: level} for level in levels]
        if given is not None:
            keys.setdefault("grid", {})[f"{name}s"] = {str(n): v for n, v in enumerate(variants)}
    plan = plan_suite(QUICK if quick else FULL, {k: v for k, v in keys.items() if v is not None})
    with open_new(plan, own=objects.models) as store:
        wait_for(complete(store, objects.models, plan.scheduler, progress))
    leaderboard = Leaderboard([store.folder])
    leaderboard.write()
    return leaderboard

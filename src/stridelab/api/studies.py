"""The benchmark suite and the published studies, for programs."""

from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from stridelab.analysis.run import Run
from stridelab.api.progress import is_watched
from stridelab.api.running import AgentChoice, OwnObjects, complete
from stridelab.api.status_line import showing_status
from stridelab.core.game import Game
from stridelab.models.protocol import Model
from stridelab.runs.blocking import wait_for
from stridelab.runs.opening import open_new
from stridelab.studies.leaderboard import Leaderboard
from stridelab.studies.reproduction import plan_study
from stridelab.studies.suite import FULL, GAME, QUICK, plan_suite, solve_games


def bench(
    agent: AgentChoice | Sequence[AgentChoice] | None = None,
    *,
    model: str | Model | Sequence[str | Model] | None = None,
    quick: bool = False,
    level: int | Sequence[int] = (),
    family: str | Sequence[str] = (),
    seed: int | None = None,
    out: str | Path | None = None,
    progress: bool = True,
    **more: Any,
) -> Leaderboard:
    """Run the suite for each agent with each model, store it, and write its results page.

    `level` and `family` pick a part of it. `more` takes the keys of an experiment file that say who
    plays and at what pace, such as `options`, `base_url` or `max_cost`. If trials are left
    unfinished, a `ProviderError` says why, and the same call with the same `out` goes on.
    """
    objects = OwnObjects()
    keys = objects.as_data({"seed": seed, "out": out, **more})
    for name, given in (("agent", agent), ("model", model)):
        levels = objects.as_data(_listed(given))
        # An `Agent` brings its own model and options, so it is a variant and not just a name.
        variants = [level if isinstance(level, dict) else {name: level} for level in levels]
        if given is not None:
            keys.setdefault("grid", {})[f"{name}s"] = {str(n): v for n, v in enumerate(variants)}
    suite = (QUICK if quick else FULL).part(family, level)
    plan = plan_suite(suite, {key: value for key, value in keys.items() if value is not None})
    with open_new(plan.with_notes(objects.notes), own=objects.models) as store:
        if not plan.scheduler:
            with showing_status() if progress and is_watched() else nullcontext():
                solve_games(plan.experiment, suite.games)
        wait_for(complete(store, objects.models, plan.scheduler, progress))
    leaderboard = Leaderboard([store.folder])
    leaderboard.write()
    return leaderboard


def training_games(
    *, family: str | Sequence[str] = (), level: int | Sequence[int] = ()
) -> list[Game]:
    """The suite's generators, one game for each family at each level, or for those given.

    Each trial draws a new instance, from other numbers than `bench` does under any seed.
    """
    suite = FULL.part(family, level)
    return [Game(GAME, {"family": f, "level": n}) for n in suite.levels for f in suite.families]


def reproduce(
    study: str | Path,
    *,
    model: str | Model | Sequence[str | Model] | None = None,
    quick: bool = False,
    part: str | Sequence[str] = (),
    out: str | Path | None = None,
    progress: bool = True,
    **more: Any,
) -> Run:
    """Repeat `stride`, `aucarena`, `agent-trust` or a study's file on each model, and report on it.

    `Run.claims` gives the verdicts. `more` takes keys of an experiment file, such as `trials`,
    `seed`, `base_url` or `max_cost`. If trials are left unfinished, a `ProviderError` says why,
    and the same call with the same `out` goes on.
    """
    objects = OwnObjects()
    keys = objects.as_data({"model": model, "out": out, **more})
    keys = {key: value for key, value in keys.items() if value is not None}
    if isinstance(keys.get("model"), list):
        keys["grid"] = {**keys.get("grid", {}), "model": keys.pop("model")}
    plan = plan_study(study, keys, quick=quick, parts=[part] if isinstance(part, str) else part)
    with open_new(plan.with_notes(objects.notes), own=objects.models) as store:
        return wait_for(complete(store, objects.models, plan.scheduler, progress))


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple | range) else [given]

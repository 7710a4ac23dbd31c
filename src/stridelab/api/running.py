"""Runs: starting, resuming and opening them."""

import os
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any, TypeAlias

from stridelab.agents.base.design import DESIGNS, Design
from stridelab.analysis.run import Run
from stridelab.api.deciding import Agent, named_model
from stridelab.api.problems import GameChoice, as_game
from stridelab.api.progress import Progress, is_watched
from stridelab.errors import InputError, ProviderError, shorten
from stridelab.games import GAMES
from stridelab.models.protocol import Model
from stridelab.runs.blocking import wait_for
from stridelab.runs.executor import Host, execute
from stridelab.runs.opening import open_new, open_to_resume
from stridelab.runs.planning import plan_source
from stridelab.runs.store import Store

AgentChoice: TypeAlias = str | Agent | type[Design]


def run(
    game: GameChoice | Path,
    *,
    agent: AgentChoice | None = None,
    model: str | Model | None = None,
    seats: Mapping[str, AgentChoice | Mapping[str, Any]] | None = None,
    trials: int | None = None,
    seed: int | None = None,
    out: str | Path | None = None,
    **more: Any,
) -> Run:
    """Play a game, or the experiment in a YAML file, and store it in `out` or under `runs/`.

    `more` takes every other key of an experiment file, such as `options`, `base_url`, `grid`,
    `concurrency` or `max_cost`, and `progress=False` hides the progress bar. If trials are left
    unfinished, a `ProviderError` says why and names the folder to `resume`.
    """
    more |= {"agent": agent, "model": model, "seats": seats, "trials": trials, "seed": seed}
    return wait_for(arun(game, out=out, **more))


async def arun(game: GameChoice | Path, *, progress: bool = True, **keys: Any) -> Run:
    """`run`, for async programs."""
    objects = OwnObjects()
    given = {key: value for key, value in keys.items() if value is not None}
    if isinstance(given.get("agent"), Agent):
        given = {**objects.as_data(given.pop("agent")), **given}
    changes = objects.as_data(given)
    if not isinstance(game, str | Path):
        specified = as_game(game)
        GAMES.add(specified.rules)
        changes["parameters"] = {**specified.parameters, **changes.get("parameters", {})}
        if specified.instances:
            changes.setdefault("instance", list(specified.instances))
        objects.notes += specified.notes
        game = specified.name
    plan = plan_source(game, changes).with_notes(objects.notes)
    with open_new(plan, own=objects.models) as store:
        return await complete(store, objects.models, plan.scheduler, progress)


def resume(
    folder: str | Path,
    *,
    model: Model | Mapping[str, Model] | None = None,
    scheduler: str | None = None,
    progress: bool = True,
    **settings: Any,
) -> Run:
    """Finish the run in `folder`, without asking again for any stored reply.

    `settings`, such as `concurrency` or `max_cost`, replace those on record. If the run used a
    model object of your own, give it again as `model`; give several by their names on record.
    """
    own = dict(model) if isinstance(model, Mapping) else named_model(model)[1]
    if model is not None and not own:
        raise InputError("a run keeps its models; `model` is only for an object of your own")
    with open_to_resume(Path(folder), settings, own=own, scheduler=scheduler) as store:
        return wait_for(complete(store, own, scheduler, progress))


def open_run(folder: str | Path) -> Run:
    """The run in `folder`, finished or not. It may be read while it is being played."""
    return Run(Path(folder))


async def complete(
    store: Store, own: Mapping[str, Model], scheduler: str | None, progress: bool
) -> Run:
    with Progress(store) if progress and is_watched() else nullcontext(Host()) as host:
        outcome = await execute(store, host, own=own, scheduler=scheduler)
    if store.experiment.paper:
        Run(store.folder).report()
    if not outcome.is_complete:
        raise ProviderError(f"{outcome} Go on with stridelab.resume({str(store.folder)!r}).")
    return Run(store.folder)


class OwnObjects:
    """Replaces the caller's objects with what an experiment file would say, and keeps models."""

    def __init__(self) -> None:
        self.models: dict[str, Model] = {}
        self.notes: list[str] = []

    def as_data(self, value: Any) -> Any:
        if value is None or isinstance(value, str | int | float):
            return value
        if isinstance(value, Agent):
            self.notes += value.notes
            seat = value.seat.model_dump(exclude_defaults=True)
            if own := value.own_models.get(value.seat.model or ""):
                seat["model"] = self._name(own)
            return seat
        if isinstance(value, type) and issubclass(value, Design):
            DESIGNS.add(value)
            return value.name
        if hasattr(value, "complete"):
            return self._name(value)
        return self._container_as_data(value)

    def _container_as_data(self, value: Any) -> Any:
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if isinstance(value, Mapping):
            return {key: self.as_data(item) for key, item in value.items()}
        if isinstance(value, list | tuple | range):
            return [self.as_data(item) for item in value]
        if hasattr(value, "tolist"):
            return value.tolist()
        if hasattr(value, "model_dump"):
            return value.model_dump(mode="json", exclude_unset=True)
        raise InputError(f"{shorten(repr(value))} is neither plain data, an agent nor a model")

    def _name(self, model: Model) -> str:
        """A name for a model object, numbered if another object has it already."""
        name = first = str(named_model(model)[0])
        count = 1
        while self.models.setdefault(name, model) is not model:
            count += 1
            name = f"{first}-{count}"
        return name

"""Turns an experiment file, flags or arguments into the cells that will be played."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from stridelab.core.game import Game
from stridelab.core.records import Cell, Seat
from stridelab.errors import InputError, located, noting, unknown_name
from stridelab.files.documents import DOCUMENT_SUFFIXES, read_document
from stridelab.files.paths import typed_path
from stridelab.games import make_game
from stridelab.models.providers import check_base_url
from stridelab.plugins import blaming_plugins
from stridelab.runs.consent import check_playable
from stridelab.runs.database import FILE_NAME
from stridelab.runs.document import Block, Document, Layer, layer_of, overlaid
from stridelab.runs.experiment import MAX_CELLS, Experiment, cell_fields, make_cell, make_experiment
from stridelab.runs.grid import combinations, lineups, read_axes, too_many_cells
from stridelab.runs.seating import check_options_used, fill_seats, provider_of, with_seats
from stridelab.runs.settings import Settings
from stridelab.runs.store import Store
from stridelab.runs.ticks import answers_in_text, with_tick
from stridelab.text.display import printable
from stridelab.values import digest, validated

_PLACES = ("out", "scheduler")
_SERIES = ("series_length", "repeat_instance")

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class RunPlan:
    experiment: Experiment
    settings: Settings
    name: str
    """The start of the name of a new run folder."""
    out: Path | None = None
    scheduler: str | None = None

    def with_notes(self, notes: Iterable[str]) -> "RunPlan":
        return replace(self, experiment=self.experiment.with_notes(notes))


def plan_source(source: str | Path, changes: Mapping[str, Any]) -> RunPlan:
    """The plan for a game's name, an experiment file or an earlier run's `run.sqlite`.

    `changes` are keys of an experiment file, with paths from the working folder. They win.
    """
    with noting() as notes:
        plan = _plan_source(source, changes)
    _warn_of_unused_models(changes, plan.experiment)
    return plan.with_notes(notes)


def _plan_source(source: str | Path, changes: Mapping[str, Any]) -> RunPlan:
    path = typed_path(source)
    if path.name == FILE_NAME:
        return _plan_again(path.parent, changes)
    if path.suffix.lower() not in DOCUMENT_SUFFIXES:
        return plan_run({"game": str(source), **changes}, Path())
    values = read_document(path)
    validated(Document, changes)
    with located(path):
        return replace(plan_run(values, path.parent, with_absolute_paths(changes)), name=path.stem)


def plan_run(
    values: Mapping[str, Any], folder: Path | None, changes: Mapping[str, Any] | None = None
) -> RunPlan:
    """The plan for the keys of an experiment file.

    Paths start at `folder`; None refuses them all, for input that comes from a web page.
    """
    changes = changes or {}
    document, flags = validated(Document, values), validated(Document, changes)
    for url in filter(None, (document.base_url, flags.base_url)):
        check_base_url(url)
    seed = flags.seed if "seed" in changes else document.seed
    with blaming_plugins("before play"):
        cells = _Cells(folder, seed).of(document, flags)
    experiment = make_experiment(cells, seed)
    settings = Settings().changed(_settings_in(values)).changed(_settings_in(changes))
    models = {name for name, _ in experiment.models()}
    if flags.model and models and flags.model not in models:
        raise InputError(f"{flags.model} would play in no seat, as each names its own model")
    if not (flags.model or flags.agent or flags.seats):
        _check_models_named(settings, experiment)
    out, scheduler = flags.out or document.out, flags.scheduler or document.scheduler
    if folder is None and (out or scheduler):
        raise InputError("out and scheduler cannot be set here")
    place = typed_path(out, folder) if folder and out else None
    if flags.out:
        place = typed_path(flags.out)
    return RunPlan(experiment, settings, cells[0].game, place, scheduler)


class _Cells:
    """Expands a document. Games are built once, however many cells share them."""

    def __init__(self, folder: Path | None, seed: int) -> None:
        self._folder, self._seed = folder, seed
        self._games: dict[str, Game] = {}
        self._options: set[str] = set()
        self._count = 0

    def of(self, document: Document, flags: Document) -> list[Cell]:
        """If any seat answers in text, all cells get a tick, so that they stay comparable."""
        cells = self._of(document, flags)
        if any(answers_in_text(seat) for cell in cells for seat in cell.seats.values()):
            before = self._games
            self._games, self._count = {key: with_tick(game) for key, game in before.items()}, 0
            if self._games != before:
                return self._of(document, flags)
        return cells

    def _of(self, document: Document, flags: Document) -> list[Cell]:
        cells: list[Cell] = []
        for index, values in enumerate(document.blocks or [{}]):
            with located(f"blocks[{index}]") if document.blocks else nullcontext():
                layers = list(_expanded(document, validated(Block, values), flags))
                cells += self._distinct(_with_one_provider_a_server(layers))
        check_options_used(self._options, (seat for cell in cells for seat in cell.seats.values()))
        return cells

    def _distinct(self, layers: list[Layer]) -> Iterator[Cell]:
        """The distinct cells of `layers`.

        A level that changes nothing, such as a model for an agent with none, adds no cell.
        """
        alike: dict[str, tuple[Game, dict[str, Seat], Layer]] = {}
        for layer in layers:
            with located(_label(layer)) if layer.get("factors") else nullcontext():
                game = with_seats(self._game(layer), layer["seats"])
                for lineup in lineups(layer, game.seats):
                    seats = self._seats(game, lineup)
                    more: Layer = {key: lineup.get(key) for key in _SERIES}
                    more["trials"] = lineup.get("trials") or len(game.instances) or 1
                    if lineup.get("seed") != self._seed:
                        more["seed"] = lineup.get("seed")
                    key = digest(cell_fields(game, seats, more))
                    factors = lineup.get("factors", {})
                    named = {role for role, spec in lineup["seats"].items() if "agent" in spec}
                    more["open_roles"] = [role for role in seats if role not in named]
                    if key in alike:
                        earlier = alike[key][2]["factors"]
                        factors = {k: v for k, v in earlier.items() if factors.get(k, ...) == v}
                    alike[key] = (game, seats, {**more, "factors": factors})
        return (make_cell(game, seats, **more) for game, seats, more in alike.values())

    def _seats(self, game: Game, layer: Layer) -> dict[str, Seat]:
        self._count += 1
        if self._count > MAX_CELLS:
            raise too_many_cells()
        common = {key: layer[key] for key in Seat.model_fields if layer.get(key) is not None}
        self._options.update(common.get("options", {}))
        return fill_seats(game, common, layer["seats"], self._folder)

    def _game(self, layer: Layer) -> Game:
        name, source, given = layer.get("game"), layer.get("instance"), layer.get("parameters", {})
        if name is None:
            raise InputError("game is missing")
        key = repr([name, source, given])
        if key not in self._games:
            self._games[key] = make_game(name, given, source=source, folder=self._folder)
        return self._games[key]


def _expanded(document: Document, block: Block, flags: Document) -> Iterator[Layer]:
    """The keys of each of a block's cells.

    Later sources win: the file, its grid, the block, its grid, the flags, their grid.
    """
    axes = read_axes(document.axes)
    base = layer_of(document)
    for part in (block, flags):
        layer = layer_of(part)
        base = overlaid(base, layer)
        axes = {name: axis for name, axis in axes.items() if not axis.is_overridden_by(layer)}
        axes |= read_axes(part.axes)
    sizes = flags.model_dump(include={"trials", "series_length"}, exclude_none=True)
    return (layer | sizes for layer in combinations(base, list(axes.values())))


def _with_one_provider_a_server(layers: list[Layer]) -> list[Layer]:
    """Keep a base URL that several providers would share for `compatible:` alone.

    The others would send their keys to it.
    """
    providers = defaultdict(set)
    for layer in layers:
        if layer.get("base_url") and layer.get("model"):
            providers[layer["base_url"]].add(provider_of(layer["model"]))
    shared = {url for url, names in providers.items() if len(names) > 1}
    for url in shared:
        if "compatible" not in providers[url]:
            raise InputError(
                f"base_url would serve {' and '.join(sorted(providers[url]))} alike; give it "
                "beside its own model, in a named variant"
            )
    return [
        layer | {"base_url": None}
        if layer.get("base_url") in shared and provider_of(layer.get("model")) != "compatible"
        else layer
        for layer in layers
    ]


def _warn_of_unused_models(changes: Mapping[str, Any], experiment: Experiment) -> None:
    seated = [name for name, _ in experiment.models()]
    compared = (changes.get("grid") or {}).get("model")
    for model in compared if isinstance(compared, list) else [changes.get("model")]:
        if isinstance(model, str) and model not in seated:
            cause = "each names its own model" if seated else "no seat's agent uses a model"
            logger.warning("%s plays in no seat, as %s", printable(model), cause)


def _check_models_named(settings: Settings, experiment: Experiment) -> None:
    """Refuse limits or prices for a model that no seat or option names, as after a typo."""
    models = [name for name, _ in experiment.models()]
    options = str([seat.options for cell in experiment.cells for seat in cell.seats.values()])
    for key in ("limits", "prices"):
        for name in getattr(settings, key):
            if name not in models and repr(name) not in options:
                raise InputError(f"{key}: {unknown_name('model', name, models)}")


def _plan_again(folder: Path, changes: Mapping[str, Any]) -> RunPlan:
    flags = validated(Document, changes)
    if others := sorted(changes.keys() - Settings.model_fields.keys() - set(_PLACES)):
        raise InputError(f"{folder}: a stored experiment runs again as it is, without {others[0]}")
    with Store(folder) as store:
        check_playable(store)
        experiment, settings = store.experiment, store.settings.changed(_settings_in(changes))
    out = typed_path(flags.out) if flags.out else None
    return RunPlan(experiment, settings, experiment.cells[0].game, out, flags.scheduler)


def _settings_in(values: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if key in Settings.model_fields}


def _label(layer: Layer) -> str:
    return ", ".join(f"{name}={str(value)[:40]}" for name, value in layer["factors"].items())


def with_absolute_paths(value: Any, key: object = None) -> Any:
    """`value` with its paths made absolute, so that they hold beside a file from elsewhere."""
    if key in (*_PLACES, "model", "factors"):
        return value
    if isinstance(value, Mapping):
        return {name: with_absolute_paths(item, name) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [with_absolute_paths(item, key) for item in value]
    if not isinstance(value, str):
        return value
    path = Path(re.sub(r"(?<=\.py):[^/\\]*$", "", value))
    try:
        is_path = path.is_dir() if key == "prompts" else path.suffix and path.is_file()
    except (OSError, ValueError):
        return value
    return str(Path.cwd() / value) if is_path else value

"""Plans a paper's study as an ordinary run, which carries the paper's claims with it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, Field

from stridelab.analysis.measures.evidence import is_selected, traits_of
from stridelab.core.chance import Chance
from stridelab.core.claims import Paper, Selection
from stridelab.core.records import Cell
from stridelab.errors import InputError, located, noting, unknown_name
from stridelab.files.documents import DOCUMENT_SUFFIXES, read_document
from stridelab.files.paths import typed_path
from stridelab.models.protocol import DEFAULT_MODEL
from stridelab.runs.blocking import wait_for
from stridelab.runs.document import overlaid
from stridelab.runs.estimate import Forecast, estimate
from stridelab.runs.experiment import Experiment, make_experiment, models_in, people_in
from stridelab.runs.planning import RunPlan, plan_run, with_absolute_paths
from stridelab.runs.seating import provider_of
from stridelab.values import Frozen, digest, validated

PAPERS = Path(__file__).with_name("papers")
FIXED_KEYS = {"game", "parameters", "instance", "blocks", "seats", "players", "opponent", "seeds"}


class Part(Frozen):
    """A block of an experiment file, with these keys beside its own."""

    model_config = ConfigDict(extra="allow")

    quick: dict[str, Any] = Field(default_factory=dict)
    """The keys that differ in the quick version."""
    fixed_models: dict[str, int] = Field(default_factory=dict)
    """Seats that one model fills for all: the first that the user gave, the second, and so on."""


class StudyFile(Frozen):
    """An experiment file whose blocks have names, with the paper that it repeats."""

    model_config = ConfigDict(extra="allow")

    paper: Paper
    parts: dict[str, Part] = Field(min_length=1)
    independent_settings: bool = False
    """Whether each game and size has luck of its own, so that its trials are further units.
    Otherwise trial n is the same unit in every cell, as when one person plays them all."""


def study_names() -> list[str]:
    return sorted(path.stem for path in PAPERS.glob("*.yaml"))


def plan_study(
    study: str | Path, keys: Mapping[str, Any], *, quick: bool, parts: Sequence[str] = ()
) -> RunPlan:
    """`keys` are those of an experiment file that say who plays, how often and at what pace."""
    path, keys = _path_of(study), with_absolute_paths(keys)
    grid = dict(keys.pop("grid", {}))
    models = grid.pop("model", None) or [keys.pop("model", DEFAULT_MODEL)]
    if fixed := sorted({*grid, *(FIXED_KEYS & keys.keys())}):
        raise InputError(f"{fixed[0]}: a study is fixed, and only its model can be varied")
    with noting() as notes:
        values = read_document(path)
    with located(path.name), noting() as more_notes:
        file = validated(StudyFile, values)
        for name in parts:
            if name not in file.parts:
                raise InputError(unknown_name("part", name, file.parts))
        chosen = {name: part for name, part in file.parts.items() if not parts or name in parts}
        blocks = [
            _block(name, part, models, keys.get("base_url"), quick=quick)
            for name, part in chosen.items()
        ]
        document = {**(file.model_extra or {}), "blocks": blocks}
        plan = plan_run(document, path.parent, {**keys, "grid": {"model": models}})
        experiment = plan.experiment
        if any(map(people_in, experiment.cells)):
            raise InputError("a study is for agents, and has no seat for a person")
        if not parts:
            _check_selections(file.paper, experiment)
    cells = [_as_studied(cell, experiment.seed, file) for cell in experiment.cells]
    paper = file.paper.model_copy(update={"is_quick": quick})
    experiment = make_experiment(cells, experiment.seed).model_copy(update={"paper": paper})
    experiment = experiment.with_notes([*notes, *more_notes])
    return replace(plan, experiment=experiment, name=path.stem + "-quick" * quick)


def estimate_study(plan: RunPlan) -> Forecast:
    """What each part may take on each model."""

    def label(cell: Cell) -> str:
        return ", ".join(str(cell.factors[name]) for name in shown if name in cell.factors)

    asking = [cell for cell in plan.experiment.cells if models_in(cell)]
    experiment = plan.experiment.model_copy(update={"cells": asking or plan.experiment.cells})
    shown = ("part", "model") if len(experiment.models()) > 1 else ("part",)
    return wait_for(estimate(experiment, plan.settings, label))


def _path_of(study: str | Path) -> Path:
    if (path := typed_path(study)).suffix.lower() in DOCUMENT_SUFFIXES:
        return path
    if (name := str(study).strip().casefold()) not in study_names():
        raise InputError(unknown_name("study", str(study), study_names()))
    return PAPERS / f"{name}.yaml"


def _block(
    name: str, part: Part, models: Sequence[str], base_url: str | None, *, quick: bool
) -> dict[str, Any]:
    block = overlaid(part.model_extra or {}, part.quick if quick else {})
    seats = {}
    for seat, number in part.fixed_models.items():
        model = models[min(max(number, 1), len(models)) - 1]
        # A server is sent keys, so among several providers it is for `compatible:` alone.
        is_served = provider_of(model) == "compatible" or len(set(map(provider_of, models))) == 1
        seats[seat] = {"model": model, **({"base_url": base_url} if base_url and is_served else {})}
    return overlaid(block, {"factors": {"part": name}, "seats": seats})


def _as_studied(cell: Cell, seed: int, file: StudyFile) -> Cell:
    """The cell with its own luck, if it gets any. Without a model it serves every model."""
    factors = {n: level for n, level in cell.factors.items() if n != "model" or models_in(cell)}
    changes: dict[str, Any] = {"factors": factors}
    if file.independent_settings:
        setting = digest([cell.factors["part"], cell.game, cell.parameters])
        changes["seed"] = Chance(seed).number("setting", setting) % 2**48
    return cell.model_copy(update=changes)


def _check_selections(paper: Paper, experiment: Experiment) -> None:
    seats = [traits_of(paper, cell, seat) for cell in experiment.cells for seat in cell.seats]
    for place, selection in _selections(paper):
        if not any(is_selected(traits, selection) for traits in seats):
            wanted = (f"{name}={' or '.join(map(str, own))}" for name, own in selection.items())
            raise InputError(f"{place} needs a seat with {', '.join(wanted)}, and there is none")


def _selections(paper: Paper) -> Iterator[tuple[str, Selection]]:
    for number, claim in enumerate(paper.claims, start=1):
        yield from ((f"claim {number}", selection) for selection in claim.selections)
    yield from ((f"the table {table.title!r}", table.where) for table in paper.tables)

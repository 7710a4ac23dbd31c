"""Starting an experiment or the suite: first its estimate, and then exactly what was estimated."""

import asyncio
from dataclasses import replace
from typing import Any

from fastapi import APIRouter, Request
from starlette.responses import Response

from stridelab.agents.base.design import DESIGNS
from stridelab.errors import InputError, noting
from stridelab.files.documents import read_document
from stridelab.runs.estimate import estimate
from stridelab.runs.planning import RunPlan
from stridelab.studies.suite import FULL, GAME, QUICK, estimate_suite, plan_suite
from stridelab.web.catalogue import families, first_game, summary
from stridelab.web.form_data import Submission, Submitted, read_upload
from stridelab.web.parameter_form import find_rules, read_game, suggesting_controls
from stridelab.web.rendering import game_title, go_to, page, show
from stridelab.web.seat_form import designs_on_offer
from stridelab.web.site import Site, TheSite

SUITES = {suite.name: suite for suite in (QUICK, FULL)}
_NUMBERS = ("seed", "max_cost", "max_requests")

router = APIRouter(prefix="/runs")


@router.get("/new")
def new(request: Request, site: TheSite, game: str = "") -> Response:
    rules = find_rules(game or first_game())
    return page(
        request,
        "launch.html",
        game=rules.name,
        summary=summary(rules),
        families=families(),
        controls=suggesting_controls(rules),
        designs=designs_on_offer(rules),
        usual=rules.default_agent,
        allowed=site.allowed,
    )


@router.post("/new")
def forecast(site: TheSite, form: Submitted) -> Response:
    with noting() as notes:
        plan = site.allowed.plan(_from_fields(form) if form.text("game") else _from_file(form))
    plan = replace(plan, experiment=plan.experiment.with_notes(notes))
    if plan.experiment.seats_a_person():
        raise InputError("people take their seats under Play, where each gets a link")
    return _estimate(site, plan, form, game_title(plan.name))


@router.get("/suite")
def suite(request: Request, site: TheSite) -> Response:
    return page(
        request,
        "suite.html",
        suites=SUITES.values(),
        designs=designs_on_offer(GAME),
        usual=GAME.default_agent,
        allowed=site.allowed,
    )


@router.post("/suite")
def forecast_suite(site: TheSite, form: Submitted) -> Response:
    if (chosen := SUITES.get(form.text("suite"))) is None:
        raise InputError(f"suite: choose {' or '.join(SUITES)}")
    grid = {"agent": _agents(form), "model": list(map(site.allowed.check, _models(form)))}
    plan = plan_suite(chosen, {"grid": grid, **form.numbers(*_NUMBERS)})
    return _estimate(site, site.allowed.served(plan), form, chosen.name)


@router.post("/new/{key}")
def start(site: TheSite, key: str) -> Response:
    return go_to(site.start(site.estimated.get(key, once=True)).url)


def _estimate(site: Site, plan: RunPlan, form: Submission, subject: str) -> Response:
    experiment = plan.experiment
    agents = dict.fromkeys(form.values.get("agent", ()))
    against = f" against {opponent}" if (opponent := form.text("opponent")) else ""
    name = form.run_name(f"{subject}: {', '.join(agents)}{against}" if agents else subject)
    if experiment.is_suite():
        needs = estimate_suite(plan)
    else:
        needs = asyncio.run(estimate(experiment, plan.settings))
    key = site.estimated.add(replace(plan, name=name))
    return show(
        "estimate.html",
        needs=needs,
        trials=experiment.trials,
        notes=experiment.notes,
        key=key,
        caps=plan.settings.caps,
    )


def _from_fields(form: Submission) -> dict[str, Any]:
    game = read_game(find_rules(form.text("game")), form)
    values: dict[str, Any] = {"game": game.name, "parameters": game.parameters}
    agents, models = _agents(form), _models(form)
    if opponent := form.text("opponent"):
        values |= {"grid": {"model": models}, "players": agents, "opponent": opponent}
    else:
        values["grid"] = {"agent": agents, "model": models}
    return values | form.numbers("trials", *_NUMBERS)


def _from_file(form: Submission) -> dict[str, Any]:
    upload = form.uploads.get("file")
    return read_upload(upload, read_document) if upload else form.mapping("experiment")


def _agents(form: Submission) -> list[str]:
    """Their names, none of which may be a file's."""
    if not (agents := form.values.get("agent")):
        raise InputError("choose at least one agent")
    return [DESIGNS.find(agent, None).name for agent in agents]


def _models(form: Submission) -> list[str]:
    others = [name.strip() for name in form.text("other").split(",") if name.strip()]
    if not (models := [*form.values.get("model", []), *others]):
        raise InputError("choose at least one model; agents that need none leave it unused")
    return models

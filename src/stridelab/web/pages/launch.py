"""Starting an experiment: first its estimate, and then exactly what was estimated."""

import asyncio
import secrets
from typing import Any

from fastapi import APIRouter, Request
from starlette.responses import Response

from stridelab.core.errors import InputError
from stridelab.files.documents import read_document
from stridelab.runs.estimate import estimate
from stridelab.runs.opening import open_new
from stridelab.web.catalogue import families, first_game, summary
from stridelab.web.form_data import Submission, Submitted
from stridelab.web.live_trials import LiveTrials
from stridelab.web.parameter_form import controls_of, find_rules, read_game
from stridelab.web.rendering import go_to, page, show
from stridelab.web.seat_form import default_seat_fields
from stridelab.web.site import TheSite

ESTIMATES_KEPT = 20

router = APIRouter(prefix="/runs/new")


@router.get("")
def new(request: Request, site: TheSite, game: str = "") -> Response:
    rules = find_rules(game or first_game())
    return page(
        request,
        "launch.html",
        game=rules.name,
        summary=summary(rules),
        families=families(),
        controls=controls_of(rules),
        designs={
            d: words for seat in default_seat_fields(rules) for d, words in seat.designs.items()
        },
        usual=rules.default_agent,
        allowed=site.allowed,
    )


@router.post("")
def forecast(site: TheSite, form: Submitted) -> Response:
    plan = site.allowed.plan(_from_fields(form) if form.text("game") else _from_file(form))
    if plan.experiment.seats_a_person():
        raise InputError("people take their seats under Play, where each gets a link")
    needs = asyncio.run(estimate(plan.experiment, plan.settings))
    key = secrets.token_hex(8)
    site.estimated[key] = plan
    for stale in list(site.estimated)[:-ESTIMATES_KEPT]:
        site.estimated.pop(stale, None)
    return show("estimate.html", needs=needs, key=key, cap=plan.settings.max_cost)


@router.post("/{key}")
def start(site: TheSite, key: str) -> Response:
    if (plan := site.estimated.pop(key, None)) is None:
        raise InputError("this estimate has been used or has expired; estimate again")
    folder = site.jobs.start(lambda: open_new(plan, parent=site.runs.root), LiveTrials())
    return go_to(site.runs.add(folder).url)


def _from_fields(form: Submission) -> dict[str, Any]:
    game = read_game(find_rules(form.text("game")), form)
    values: dict[str, Any] = {"game": game.name, "parameters": game.parameters}
    if not (agents := form.values.get("agent")):
        raise InputError("choose at least one agent")
    others = [name.strip() for name in form.text("other").split(",") if name.strip()]
    if not (models := [*form.values.get("model", []), *others]):
        raise InputError("choose at least one model; agents that need none leave it unused")
    values["grid"] = {"model": models}
    if opponent := form.text("opponent"):
        values |= {"players": agents, "opponent": opponent}
    else:
        values["grid"] = {"agent": agents, **values["grid"]}
    numbers = {name: form.number(name) for name in ("trials", "seed", "max_cost")}
    return values | {name: number for name, number in numbers.items() if number is not None}


def _from_file(form: Submission) -> dict[str, Any]:
    upload = form.uploads.get("file")
    return upload.read_with(read_document) if upload else form.mapping("experiment")

"""Choosing a game and its seats, and starting it."""

import secrets

from fastapi import APIRouter, Request
from starlette.responses import Response

from stridelab.core.errors import InputError
from stridelab.runs.opening import open_new
from stridelab.web.catalogue import families, summary
from stridelab.web.form_data import Submitted
from stridelab.web.live_trials import LiveTrials
from stridelab.web.parameter_form import controls_of, find_rules, read_game
from stridelab.web.rendering import go_to, page, show
from stridelab.web.seat_form import default_seat_fields, personas, read_seats, seat_fields
from stridelab.web.site import TheSite
from stridelab.web.tables import MAX_GROUPS

router = APIRouter()


@router.get("/")
def home(request: Request) -> Response:
    return page(request, "home.html", families=families())


@router.get("/play/{name}")
def setup(request: Request, site: TheSite, name: str) -> Response:
    rules = find_rules(name)
    return page(
        request,
        "setup.html",
        game=rules.name,
        summary=summary(rules),
        controls=controls_of(rules),
        seats=default_seat_fields(rules),
        allowed=site.allowed,
        personas=personas(),
    )


@router.post("/play/{name}/seats")
def seats(site: TheSite, name: str, form: Submitted) -> Response:
    seats = seat_fields(read_game(find_rules(name), form), form)
    return show("seat-fields.html", seats=seats, allowed=site.allowed, personas=personas())


@router.post("/play/{name}")
def start(site: TheSite, name: str, form: Submitted) -> Response:
    game = read_game(find_rules(name), form)
    groups, seed = form.number("groups"), form.number("seed")
    if groups is not None and groups not in range(1, MAX_GROUPS + 1):
        raise InputError(f"groups: there can be 1 to {MAX_GROUPS}, not {groups}")
    plan = site.allowed.plan(
        {
            "game": game.name,
            "parameters": game.parameters,
            "seats": read_seats(game, form),
            # Whoever knew the seed could work out what is hidden.
            "seed": secrets.randbits(53) if seed is None else seed,
            "max_cost": form.number("max_cost"),
            "trials": groups or 1,
            "concurrency": groups or 1,
            "series_length": 1,
        }
    )
    root = site.runs.root
    if not plan.experiment.seats_a_person():
        run = site.runs.add(site.jobs.start(lambda: open_new(plan, parent=root), LiveTrials()))
        return go_to(run.url if plan.experiment.trials > 1 else f"{run.url}/trials/0/0")
    table = site.tables.open(plan, root, open_thinking=bool(form.text("open_thinking")))
    links = table.settings.links
    return go_to(links[0].url if len(links) == 1 else site.runs.add(table.folder).url)

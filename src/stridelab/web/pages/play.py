"""Choosing a game and its seats, and starting it."""

import secrets
from dataclasses import replace

from fastapi import APIRouter, Request
from starlette.responses import Response

from stridelab.core.game import Game
from stridelab.errors import InputError
from stridelab.games import OWN_RULES
from stridelab.runs.store import Store
from stridelab.web.catalogue import families, summary
from stridelab.web.form_data import Submission, Submitted
from stridelab.web.parameter_form import fields_for, find_rules, read_game, suggesting_controls
from stridelab.web.rendering import game_title, go_to, page, show, typed
from stridelab.web.seat_form import (
    fields_for_seats,
    first_seat_fields,
    personas,
    read_seats,
    seat_fields,
)
from stridelab.web.sessions import MAX_GROUPS
from stridelab.web.site import Answer, Site, TheSite

MAX_DRAWN_IN_FORM = 100_000
"""Characters."""

router = APIRouter()


@router.get("/")
def home(request: Request) -> Response:
    return page(request, "home.html", families=families(), own_game=OWN_RULES)


@router.get("/play/{name}")
def setup(
    request: Request,
    site: TheSite,
    name: str,
    like: str = "",
    same_deal: bool = False,
    answer: str = "",
) -> Response:
    """The form, filled in `like` an earlier run, or with the game of an `answer`."""
    rules, fields = find_rules(name), {"suggested": ["true"]}
    if like:
        fields |= _fields_of_run(site, like, same_deal=same_deal)
    elif answer:
        fields |= _fields_of_answer(site.answers.get(answer))
    form = Submission(fields)
    return page(
        request,
        "setup.html",
        game=rules.name,
        summary=summary(rules),
        controls=suggesting_controls(rules),
        form=form,
        seats=first_seat_fields(rules, form),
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
    plan = replace(plan, experiment=plan.experiment.with_notes(game.notes))
    (cell,) = plan.experiment.cells
    players = dict.fromkeys(cell.entrants.values())
    plan = replace(plan, name=form.run_name(f"{game_title(game.name)}: {' vs '.join(players)}"))
    if not plan.experiment.seats_a_person():
        run = site.start(plan)
        return go_to(run.url if plan.experiment.trials > 1 else f"{run.url}/trials/0/0")
    with site.open(plan) as store:
        session = site.sessions.open(store, open_thinking=bool(form.text("open_thinking")))
    links = session.settings.links
    return go_to(links[0].url if len(links) == 1 else site.runs.add(session.folder).url)


def _fields_of_answer(answer: Answer) -> dict[str, list[str]]:
    """With what was drawn or, if that is too long for a form, the seed that draws it again."""
    game = answer.game
    drawn = {} if answer.seed is None else game.drawn_if_short(answer.instance, MAX_DRAWN_IN_FORM)
    if drawn is None:
        return fields_for(game) | {"seed": [str(answer.seed)]}
    return fields_for(Game(game.rules, drawn | game.parameters))


def _fields_of_run(site: Site, key: str, *, same_deal: bool) -> dict[str, list[str]]:
    folder = site.runs.find(key).folder
    with Store(folder) as store:
        cell, cap = store.experiment.cells[0], store.settings.max_cost
        fields, seed = fields_for(store.games[cell.id]), store.experiment.seed
    session = site.sessions.at(folder)
    for_a_class = {
        "groups": str(cell.trials) if cell.trials > 1 else "",
        "seed": str(seed) if same_deal else "",
        "max_cost": "" if cap is None else typed(cap),
        "open_thinking": "true" if session and session.settings.open_thinking else "",
    }
    fields |= {name: [text] for name, text in for_a_class.items()}
    return fields | fields_for_seats(cell.seats, site.allowed.models)

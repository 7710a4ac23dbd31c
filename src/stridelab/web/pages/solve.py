"""The exact answer to a problem that is typed in or uploaded."""

import math

from fastapi import APIRouter, Request
from starlette.responses import JSONResponse, Response

from stridelab.analysis.exporting.formats import write_csv
from stridelab.api.problems import HasTree, solve_instance
from stridelab.core.rules import Rules
from stridelab.errors import InputError, noting
from stridelab.games import GAMES, OWN_RULES
from stridelab.web.catalogue import families, first_game, summary
from stridelab.web.form_data import Submitted, read_upload
from stridelab.web.parameter_form import controls_of, find_rules, read_game
from stridelab.web.rendering import download, page, show
from stridelab.web.site import Answer, TheSite

PAGE_ROWS = 25

router = APIRouter(prefix="/solve")


@router.get("")
def problem(request: Request, game: str = "") -> Response:
    rules = find_rules(game or first_game())
    return page(
        request,
        "solve.html",
        game=rules.name,
        summary=summary(rules),
        families=families(),
        solvable=[name for name, kind in GAMES.all().items() if kind.solve is not Rules.solve],
        own_game=OWN_RULES,
        controls=controls_of(rules),
        takes_assumptions=isinstance(rules, HasTree),
    )


@router.post("")
def solve(site: TheSite, form: Submitted) -> Response:
    game, seed = read_game(find_rules(form.text("game")), form), form.number("seed")
    if isinstance(seed, float) or (seed is not None and seed < 0):
        raise InputError(f"seed: should be a whole number from 0 up, but is {seed}")
    instance = game.to_solve(seed)
    drawn = {name: getattr(instance, name) for name in game.open} if seed is not None else {}
    against, risk_tolerance = form.mapping("against"), form.number("risk_tolerance")
    solution = solve_instance(instance, against, risk_tolerance, game.notes)
    answer = Answer(game, instance, solution, seed)
    return show(
        "solution.html",
        exhibits=answer.exhibits,
        key=site.answers.add(answer),
        game=game.name,
        drawn=drawn,
        notes=solution.notes,
        page_rows=PAGE_ROWS,
    )


@router.post("/text")
def text_of_upload(form: Submitted) -> Response:
    """An uploaded file as the text of its field, where it can be read and changed."""
    for control in controls_of(find_rules(form.text("game"))):
        if control.file and (upload := form.uploads.get(f"file.{control.name}")):
            with noting() as notes:
                text = control.write(read_upload(upload, control.file.read))
            return JSONResponse({"text": text, "notes": list(notes)})
    raise InputError("choose a file")


@router.post("/{key}/tables/{index}")
def turn_page(site: TheSite, key: str, index: int, form: Submitted) -> Response:
    table = site.answers.get(key).table(index)
    number, pages = form.number("page"), math.ceil(table.length / PAGE_ROWS)
    if not isinstance(number, int) or not 1 <= number <= pages:
        raise InputError(f"page: there are pages 1 to {pages}")
    return show(
        "paged-table.html", table=table, key=key, index=index, number=number, page_rows=PAGE_ROWS
    )


@router.get("/{key}/tables/{index}.csv")
def whole_table(site: TheSite, key: str, index: int) -> Response:
    answer = site.answers.get(key)
    table = answer.table(index)
    starts = range(0, table.length, PAGE_ROWS)
    rows = (
        dict(zip(table.columns, row, strict=True))
        for start in starts
        for row in table.page(start, start + PAGE_ROWS).rows
    )
    name = f"{answer.game.name}-{table.title.lower().replace(' ', '-')}.csv"
    return download(name, lambda file: write_csv(rows, table.columns, file))


@router.get("/{key}/answer.json")
def whole_answer(site: TheSite, key: str) -> Response:
    """What `stridelab solve --json` prints."""
    answer = site.answers.get(key)
    text = answer.solution.model_dump_json()
    return download(f"{answer.game.name}-answer.json", lambda file: file.write(text.encode()))

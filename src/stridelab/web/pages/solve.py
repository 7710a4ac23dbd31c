"""The exact answer to a problem that is typed in or uploaded."""

from fastapi import APIRouter, Request
from starlette.responses import Response

from stridelab.core.errors import InputError
from stridelab.core.exhibits import Chart, Table
from stridelab.core.rules import Rules
from stridelab.core.spaces import format_action
from stridelab.games import GAMES
from stridelab.web.catalogue import families, first_game, summary
from stridelab.web.form_data import Submitted
from stridelab.web.parameter_form import controls_of, find_rules, read_game
from stridelab.web.rendering import page, show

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
        controls=controls_of(rules),
    )


@router.post("")
def answer(form: Submitted) -> Response:
    game, seed = read_game(find_rules(form.text("game")), form), form.number("seed")
    if isinstance(seed, float) or (seed is not None and seed < 0):
        raise InputError(f"seed: should be a whole number from 0 up, but is {seed}")
    instance = game.to_solve(seed)
    solution = instance.solve()
    exhibits = sorted(solution.exhibits(), key=lambda exhibit: not isinstance(exhibit, Chart))
    if not exhibits:
        rows = tuple((key, format_action(value)) for key, value in solution)
        exhibits = [Table(title="Solution", columns=("key", "value"), rows=rows)]
    drawn = {name: getattr(instance, name) for name in game.open} if seed is not None else {}
    numbers = {name: value for name, value in drawn.items() if isinstance(value, int | float)}
    return show("solution.html", exhibits=exhibits, drawn=drawn, numbers=numbers)

"""Advice on a situation that is told in words, with its reading open to correction."""

from fastapi import APIRouter, Request
from starlette.responses import Response

from stridelab.advice.attachments import Upload
from stridelab.advice.facts import CORRECTION, free_name
from stridelab.advice.quantities import find_quantities
from stridelab.api.advice import NO_MODEL, READING_MODEL, ask
from stridelab.web.allowed_models import AllowedModels
from stridelab.web.form_data import Submitted
from stridelab.web.rendering import page, show
from stridelab.web.site import TheSite

GIVEN = "given."

router = APIRouter(prefix="/ask")


@router.get("")
def question(request: Request, site: TheSite) -> Response:
    return page(request, "ask.html", readers=_readers(site.allowed))


@router.post("")
def advise(site: TheSite, form: Submitted) -> Response:
    readers = _readers(site.allowed)
    if (model := form.text("model") or readers[0]) not in readers:
        site.allowed.check(model)
    names = (name for name in form.values if name.startswith(GIVEN) and form.text(name))
    given = {name.removeprefix(GIVEN): form.text(name) for name in names}
    if words := form.text(CORRECTION):
        given[free_name(CORRECTION, given)] = words
    answer = ask(
        form.text("text"),
        files=[Upload(upload.name, upload.data) for upload in form.uploads.values()],
        given={name: _as_on_solve(name, text) for name, text in given.items()},
        model=model,
        base_url=site.allowed.address_of(model),
        max_cost=form.number("max_cost"),
        folder=None,
    )
    return show("advice.html", answer=answer, given=given)


def _readers(allowed: AllowedModels) -> list[str]:
    """The default model for play reads poorly, so the best local reader takes its place."""
    return [*(allowed.models if allowed.named else (READING_MODEL, *allowed.models[1:])), NO_MODEL]


def _as_on_solve(name: str, text: str) -> str | float:
    """A discount is the share that is kept, so 30% is 0.3. `ask` would take it for a loss."""
    found = find_quantities(text[:200]) if name.endswith("discount") else []
    return found[0].signed or text if [each.kind for each in found] == ["share"] else text

"""Advice on a situation that is told in words, with its reading open to correction."""

from fastapi import APIRouter, Request
from starlette.responses import Response

from stridelab.advice.attachments import Upload
from stridelab.api.advice import ask
from stridelab.web.form_data import Submitted
from stridelab.web.rendering import page, show
from stridelab.web.site import TheSite

GIVEN = "given."

router = APIRouter(prefix="/ask")


@router.get("")
def question(request: Request, site: TheSite) -> Response:
    return page(request, "ask.html", allowed=site.allowed)


@router.post("")
def advise(site: TheSite, form: Submitted) -> Response:
    model = site.allowed.check(form.text("model") or site.allowed.models[0])
    names = (name for name in form.values if name.startswith(GIVEN) and form.text(name))
    given = {name.removeprefix(GIVEN): form.text(name) for name in names}
    answer = ask(
        form.text("text"),
        files=[Upload(upload.name, upload.data) for upload in form.uploads.values()],
        given=given,
        model=model,
        base_url=site.allowed.address_of(model),
        folder=None,
    )
    return show("advice.html", answer=answer, given=given)

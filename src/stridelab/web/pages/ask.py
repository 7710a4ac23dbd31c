"""Advice on a situation that is told in words, with its reading open to correction."""

import json

from fastapi import APIRouter, Request
from starlette.responses import Response

from stridelab.advice.answer import Answer
from stridelab.advice.asking import MODEL_SETTING, ask
from stridelab.advice.request import CORRECTION
from stridelab.errors import InputError
from stridelab.files.documents import parse_json
from stridelab.models.environment import setting
from stridelab.values import validated
from stridelab.web.allowed_models import AllowedModels
from stridelab.web.form_data import Submitted
from stridelab.web.rendering import page, show
from stridelab.web.site import TheSite

GIVEN = "given."

router = APIRouter(prefix="/ask")


@router.get("")
def question(request: Request, site: TheSite) -> Response:
    return page(request, "ask.html", models=_models(site.allowed), model_setting=MODEL_SETTING)


@router.post("")
def advise(site: TheSite, form: Submitted) -> Response:
    if not (models := _models(site.allowed)):
        raise InputError(
            f"Ask needs a capable model. Start `stridelab serve` with --model, or set "
            f"{MODEL_SETTING}. With no model, use Solve, or `stridelab mcp` from your own assistant"
        )
    if (model := form.text("model") or models[0]) not in models:
        site.allowed.check(model)
    # A question and an input may share a name, and the one that is left blank must not count.
    given = {
        name.removeprefix(GIVEN): "; ".join(filter(str.strip, texts))
        for name, texts in form.values.items()
        if name.startswith(GIVEN)
    }
    given[f"{CORRECTION} in words"] = form.text(CORRECTION)
    after = None
    if earlier := form.text("conversation"):
        turns = parse_json(earlier)
        after = validated(Answer, {"model": model, "tasks": (), "conversation": turns})
    answer = ask(
        "" if after else form.text("text"),
        files=list(form.uploads.values()),
        given=given,
        after=after,
        model=model,
        base_url=site.allowed.address_of(model),
        max_cost=form.number("max_cost"),
        folder=None,
    )
    conversation = json.dumps([turn.model_dump() for turn in answer.conversation])
    return show("advice.html", answer=answer, conversation=conversation)


def _models(allowed: AllowedModels) -> list[str]:
    """Only models that the user named, since the defaults for play are too weak to formulate."""
    usual = setting(MODEL_SETTING)
    if allowed.named:
        return sorted(allowed.models, key=lambda model: model != usual)
    return [usual] if usual else []

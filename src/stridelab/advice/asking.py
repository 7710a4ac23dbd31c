"""Advice on a situation told in plain words."""

import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from stridelab.advice.adviser import advise
from stridelab.advice.answer import Answer, Turn, Value
from stridelab.advice.request import Request, attached, turns_of
from stridelab.advice.toolbox import own_tools
from stridelab.agents.base.context import Context, Outside
from stridelab.agents.tool_using.tools import functions_in
from stridelab.api.deciding import named_model, usage_in
from stridelab.core.chance import Chance
from stridelab.core.records import Seat
from stridelab.errors import InputError
from stridelab.files.paths import typed_path
from stridelab.files.uploads import Upload
from stridelab.models.environment import setting
from stridelab.models.protocol import Model
from stridelab.models.providers import check_base_url
from stridelab.runs.blocking import wait_for
from stridelab.runs.settings import Settings

MODEL_SETTING = "STRIDELAB_ASK_MODEL"
RETRIES = 4
"""How often a formulation's faults go back to the model."""
NO_MODEL = (
    "ask needs a capable model. Name one with --model PROVIDER:NAME (in Python, model=), such as "
    f"anthropic:claude-sonnet-4-5, or once and for all by {MODEL_SETTING} in the environment or "
    "in .env. With no model, `stridelab solve` answers a game that you write down, and "
    "`stridelab mcp` gives the same solvers to your own assistant"
)

File = str | Path | Upload
Tools = str | Path | Sequence[Callable[..., Any]]


def ask(text: str, /, **options: Any) -> Answer:
    """Checked advice on a situation, from a model with solvers. `aask` lists the options."""
    return wait_for(aask(text, **options))


async def aask(
    text: str,
    /,
    *,
    files: File | Sequence[File] = (),
    given: Mapping[str, Value] | None = None,
    after: Answer | None = None,
    model: str | Model | None = None,
    base_url: str | None = None,
    tools: Tools = (),
    experts: Mapping[str, str | Model] | None = None,
    cache: bool = True,
    max_cost: float | None = None,
    folder: Path | None = Path(),
) -> Answer:
    """`ask`, for async programs.

    `model` is a capable one, by default that of the setting `STRIDELAB_ASK_MODEL`. `given` answers
    questions or corrects inputs by name, and `given={"correction": "no, she opens"}` in words. With
    `after`, the text and `given` are the next turn of that answer's conversation. `files` are paths
    or `Upload`s. `tools` are typed functions with docstrings, or the path of a Python file of them,
    and `experts` maps topics to models. Paths start at `folder`, and None refuses them all, for a
    request from a web page.
    """
    name, own_models = named_model(model or setting(MODEL_SETTING))
    if name is None or name.strip().casefold() == "none":
        raise InputError(NO_MODEL)
    topics = {}
    for topic, expert in (experts or {}).items():
        topics[topic] = expert if isinstance(expert, str) else f"own:expert on {topic}"
        own_models |= {} if isinstance(expert, str) else {topics[topic]: expert}
    turns = [*(after.conversation if after else ()), *turns_of(text, given or {})]
    if turns and turns[-1].role == "assistant":  # Nothing is new, so the last turn is put again.
        turns.pop()
    address = base_url and check_base_url(base_url)
    seat = Seat(agent="ask", model=name, base_url=address, retries=RETRIES)
    pool = Settings().changed({"cache": cache, "max_cost": max_cost}).pool(own_models)
    context, started = Context("adviser", seat, Chance(0), Outside(pool)), time.monotonic()
    try:
        for each in (name, *topics.values()):
            pool.get(each, seat.base_url_of(each))
        own = own_tools(_functions(tools, folder), topics, context)
        with attached([files] if isinstance(files, File) else files, folder) as attachments:
            tasks = await advise(Request(turns, attachments), own, topics, context)
    finally:
        await pool.aclose()
    reply = Turn(role="assistant", text="\n".join(task.in_brief() for task in tasks))
    usage = usage_in(context.take_events(), time.monotonic() - started)
    return Answer(model=name, tasks=tuple(tasks), conversation=(*turns, reply), usage=usage)


def _functions(tools: Tools, folder: Path | None) -> Sequence[Callable[..., Any]]:
    if not isinstance(tools, str | Path):
        return tools
    if folder is None:
        raise InputError("tools: a file's path cannot be given here")
    return functions_in(str(typed_path(tools, folder).resolve()))

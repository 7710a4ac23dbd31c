"""Advice on a situation told in plain words."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from stridelab.advice.answer import Answer, Value
from stridelab.advice.attachments import Upload, read_attachment
from stridelab.advice.formulation.choosing import read_by_pattern
from stridelab.advice.formulation.writing import read_by_writing
from stridelab.advice.route import Route
from stridelab.advice.routes.own import ExpertRoute, ToolRoute
from stridelab.advice.stages import Adviser, Formulator, Request
from stridelab.agents.base.context import Context, Outside
from stridelab.agents.tool_using.tools import functions_in
from stridelab.api.deciding import named_model
from stridelab.core.chance import Chance
from stridelab.core.records import Seat
from stridelab.errors import InputError, shorten
from stridelab.files.paths import typed_path
from stridelab.models.protocol import Model
from stridelab.models.providers import check_base_url
from stridelab.runs.blocking import wait_for
from stridelab.runs.settings import Settings
from stridelab.text.display import encodable

READING_MODEL = "local:HuggingFaceTB/SmolLM3-3B"
"""The local model that read the situations in benchmarks/ best."""
NO_MODEL = "none"
_OFTEN_SMALL = ("local:", "ollama:", "compatible:")

File = str | Path | Upload
Tools = str | Path | Sequence[Callable[..., Any]]


def ask(text: str, /, **options: Any) -> Answer:
    """Read a situation, solve it exactly and answer in words. `aask` lists the options."""
    return wait_for(aask(text, **options))


async def aask(
    text: str,
    /,
    *,
    files: File | Sequence[File] = (),
    given: Mapping[str, Value] | None = None,
    model: str | Model | None = None,
    base_url: str | None = None,
    tools: Tools = (),
    experts: Mapping[str, str | Model] | None = None,
    cues: bool | None = None,
    cache: bool = True,
    max_cost: float | None = None,
    folder: Path | None = Path(),
) -> Answer:
    """`ask`, for async programs.

    `files` are paths or `Upload`s. `given` answers the questions of an earlier answer, or corrects
    its reading, by name; `given={"correction": "no, she opens"}` does so in words. `model` may be
    "none". `tools` are typed functions with docstrings, or the path of a Python file of them, and
    `experts` maps topics to models: each becomes a route. `cues` says whether code reads what it
    can before the model is asked; by default it does for a model that you run yourself. Paths
    start at `folder`, and None refuses them all, for a request from a web page.
    """
    if not isinstance(text, str):
        raise InputError(f"the request should be text, but is {shorten(repr(text))}")
    listed = [files] if isinstance(files, str | Path | Upload) else files
    attachments = [read_attachment(file, folder) for file in listed]
    request = Request(_decoded(text), attachments, _checked(given))
    is_code_alone = isinstance(model, str) and model.strip().casefold() == NO_MODEL
    name, own = named_model(None if is_code_alone else model or READING_MODEL)
    topics = {}
    for topic, expert in (experts or {}).items():
        topics[topic] = expert if isinstance(expert, str) else f"own:expert on {topic}"
        own |= {} if isinstance(expert, str) else {topics[topic]: expert}
    seat = Seat(agent="ask", model=name, base_url=base_url and check_base_url(base_url))
    pool = Settings().changed({"cache": cache, "max_cost": max_cost}).pool(own)
    try:
        if name is not None:
            pool.get(name, seat.base_url)
        context = Context("reader", seat, Chance(0), Outside(pool))
        routes: list[Route] = [ToolRoute(tool, context) for tool in _functions(tools, folder)]
        routes += [ExpertRoute(topic, expert, context) for topic, expert in topics.items()]
        cues = name is None or (name.startswith(_OFTEN_SMALL) if cues is None else cues)
        return await Adviser(context, routes, _formulators(name, cues), cues=cues).answer(request)
    finally:
        await pool.aclose()


def _formulators(model: str | None, cues: bool) -> list[Formulator]:
    """A small model fills in patterns, and a strong one writes rules. A server may have either."""
    if model is None:
        return []
    if model.startswith("local:") or (cues and not model.startswith(_OFTEN_SMALL)):
        return [read_by_pattern]
    return [read_by_pattern, read_by_writing] if cues else [read_by_writing]


def _checked(given: Mapping[str, Value] | None) -> dict[str, Value]:
    """The answers in `given`, validated, without those left empty."""
    for name, value in (given or {}).items():
        if not isinstance(value, Value) or (isinstance(value, float) and not abs(value) < 1e100):
            raise InputError(f"{name}: expected a number or words, but got {shorten(repr(value))}")
    return {
        str(name): _decoded(value) if isinstance(value, str) else value
        for name, value in (given or {}).items()
        if str(value).strip()
    }


def _decoded(text: str) -> str:
    """Under an ASCII locale, the bytes of a `€` on the command line arrive as lone surrogates."""
    try:
        return text.encode(errors="surrogateescape").decode(errors="replace")
    except UnicodeEncodeError:
        return encodable(text)


def _functions(tools: Tools, folder: Path | None) -> Sequence[Callable[..., Any]]:
    if not isinstance(tools, str | Path):
        return tools
    if folder is None:
        raise InputError("tools: a file's path cannot be given here")
    return functions_in(str(typed_path(tools, folder).resolve()))

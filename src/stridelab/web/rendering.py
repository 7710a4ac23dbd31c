"""Renders templates and exhibits as pages, and as the JSON responses that app.js reads."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from mimetypes import guess_type
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any
from urllib.parse import quote

from jinja2 import ChoiceLoader, PackageLoader, Template
from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response, StreamingResponse

from stridelab.analysis.reporting import markup
from stridelab.core.multiples import round_down, round_up
from stridelab.figures.data import Figure, format_number
from stridelab.models.local.weights import being_prepared
from stridelab.runs.experiment import models_in
from stridelab.text.display import printable
from stridelab.web.catalogue import own_title

SHOWN_DIGITS = 6
CHUNK_BYTES = 2**18

_STYLE_ATTRIBUTE = re.compile(r'(<[a-z]+ (?:[^<>]* )?)style="([^"<>]*)"')
_WRAPPED_LINE = re.compile(r"^(\w.{70,}[a-z,;])\n(?=[a-z0-9])", re.MULTILINE)
_REFUSALS = {401: "This page is private", 404: "Nothing is here", 429: "One moment"}


def render(template: str | Path, **values: Any) -> Markup:
    """One of the web app's templates by its name, or a game's own by its path."""
    found = (
        _from_file(template) if isinstance(template, Path) else _TEMPLATES.get_template(template)
    )
    return Markup(found.render(values))


@cache
def _from_file(path: Path) -> Template:
    return _TEMPLATES.from_string(path.read_text("utf-8"))


def page(request: Request, template: str, status: int = 200, **values: Any) -> HTMLResponse:
    return HTMLResponse(render(template, is_host=request.state.is_host, **values), status)


def show(template: str, **values: Any) -> JSONResponse:
    """A response to a form that makes app.js show the rendered template beside it."""
    return JSONResponse({"html": render(template, **values)})


def go_to(address: str) -> JSONResponse:
    """A response to a form that makes app.js open `address`."""
    return JSONResponse({"go": address})


def download(name: str, write: Callable[[IO[bytes]], object]) -> Response:
    """The file that `write` makes. It goes by way of the disk, as it may be large."""
    file = TemporaryFile()  # noqa: SIM115 - it is closed once it has been sent.
    try:
        write(file)
    except BaseException:
        file.close()
        raise
    disposition = f"attachment; filename*=UTF-8''{quote(name, errors='replace')}"
    return StreamingResponse(
        _chunks(file),
        media_type=guess_type(name)[0] or "application/octet-stream",
        headers={"Content-Disposition": disposition},
    )


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while chunk := file.read(CHUNK_BYTES):
            yield chunk


def refusal(request: Request, status: int, message: str) -> Response:
    if "text/html" not in request.headers.get("accept", ""):
        return JSONResponse({"error": printable(message)}, status)
    title = _REFUSALS.get(status, "That did not work")
    return page(request, "refusal.html", status, title=title, message=message)


def exhibit_html(exhibit: Figure) -> Markup:
    """The report's own exhibit, with a chart's inline styles as attributes.

    The security policy forbids inline styles, and the dark theme can recolour attributes.
    """

    def as_attributes(found: re.Match[str]) -> str:
        declarations = (part.partition(":") for part in found[2].replace("&#x27;", "'").split(";"))
        pairs = (f'{name.strip()}="{value.strip()}"' for name, _, value in declarations if value)
        return found[1] + " ".join(pairs)

    return Markup(_STYLE_ATTRIBUTE.sub(as_attributes, markup.exhibit_html(exhibit)))


def shown(value: object, digits: int = SHOWN_DIGITS) -> str:
    """An action, a payoff or a parameter, short enough to take in at a glance."""
    if isinstance(value, float):
        return format_number(value, digits)
    if isinstance(value, list | tuple):
        return ", ".join(shown(item, digits) for item in value)
    if isinstance(value, dict):
        return ", ".join(f"{key} {shown(item, digits)}" for key, item in value.items())
    return "\N{EN DASH}" if value is None else str(value)


def typed(value: object, digits: int = 15) -> str:
    """An action or a limit, with all the digits that make it the same one when it is typed."""
    if isinstance(value, list | tuple):
        return ", ".join(typed(item, digits) for item in value)
    return f"{value:z.{digits}g}" if isinstance(value, float) else shown(value)


def amount(payoff: float | None, digits: int = 4) -> str:
    """A payoff or a loss: to the cent, or to so many `digits` if it is less than 1."""
    if payoff is None or not 1 <= abs(payoff) < 1e15:
        return shown(payoff, digits)
    return f"{payoff:.2f}".removesuffix(".00")


def money(dollars: float | None) -> str:
    """To the cent, but for a small part of one, such as the cost of a request."""
    if dollars is None:
        return shown(None)
    is_fine = abs(dollars) < 0.1 and round(dollars, 4) != round(dollars, 2)
    digits = f"{abs(dollars):,.{4 if is_fine else 2}f}".removesuffix(".00")
    sign = "\N{MINUS SIGN}" if dollars < 0 and digits != "0" else ""
    return f"{sign}${digits}"


def percent(share: float) -> str:
    """A share, clipped to the range 0 to 1, as a CSS or SVG percentage."""
    return f"{100 * min(max(share, 0), 1):.4g}%"


def reflowed(text: str) -> str:
    """Without the line breaks in mid-sentence that came from the width of a source file."""
    return _WRAPPED_LINE.sub(r"\1 ", text)


def game_title(name: str) -> str:
    return own_title(name) or label(name.replace("-", " "))


def label(name: str) -> str:
    return (name[:1].upper() + name[1:]).replace("_", " ")


# An overlay, so that text is kept as text here exactly as it is in the report.
_TEMPLATES = markup.TEMPLATES.overlay(
    loader=ChoiceLoader([PackageLoader(__package__), PackageLoader("stridelab", "games")])
)
_TEMPLATES.filters = dict(
    markup.TEMPLATES.filters,
    amount=amount,
    exhibit=exhibit_html,
    game_title=game_title,
    label=label,
    models_in=models_in,
    money=money,
    percent=percent,
    reflowed=reflowed,
    round_down=round_down,
    round_up=round_up,
    shown=shown,
    typed=typed,
)
_TEMPLATES.globals = dict(markup.TEMPLATES.globals, being_prepared=being_prepared)

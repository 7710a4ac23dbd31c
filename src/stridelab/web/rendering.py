"""Renders templates and exhibits as pages, and as the JSON responses that app.js reads."""

import re
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import PackageLoader, Template
from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response

from stridelab.analysis.reporting import markup
from stridelab.core.exhibits import Exhibit, format_number
from stridelab.core.labels import player_name
from stridelab.core.text import printable
from stridelab.web.catalogue import own_title

SHOWN_DIGITS = 6

_STYLE_ATTRIBUTE = re.compile(r'(<[a-z]+ (?:[^<>]* )?)style="([^"<>]*)"')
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


def refusal(request: Request, status: int, message: str) -> Response:
    if "text/html" not in request.headers.get("accept", ""):
        return JSONResponse({"error": printable(message)}, status)
    title = _REFUSALS.get(status, "That did not work")
    return page(request, "refusal.html", status, title=title, message=message)


def exhibit_html(exhibit: Exhibit) -> Markup:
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


def money(amount: float | None) -> str:
    if amount is None:
        return shown(None)
    decimals = 0 if amount == round(amount) else 4 if abs(amount) < 0.1 else 2
    sign = "\N{MINUS SIGN}" if amount < 0 else ""
    return f"{sign}${abs(amount):,.{decimals}f}"


def percent(share: float) -> str:
    """A share, clipped to the range 0 to 1, as a CSS or SVG percentage."""
    return f"{100 * min(max(share, 0), 1):.4g}%"


def game_title(name: str) -> str:
    return own_title(name) or label(name.replace("-", " "))


def label(name: str) -> str:
    return (name[:1].upper() + name[1:]).replace("_", " ")


# An overlay, so that text is kept as text here exactly as it is in the report.
_TEMPLATES = markup.TEMPLATES.overlay(loader=PackageLoader(__package__))
_TEMPLATES.filters = dict(
    markup.TEMPLATES.filters,
    exhibit=exhibit_html,
    game_title=game_title,
    label=label,
    money=money,
    percent=percent,
    player=player_name,
    shown=shown,
)

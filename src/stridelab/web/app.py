"""Builds the FastAPI app: its routes, access control and error responses."""

from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.staticfiles import StaticFiles

from stridelab.analysis.reporting.markup import STYLE
from stridelab.errors import InputError, StridelabError
from stridelab.web.catalogue import scene_styles
from stridelab.web.guard import Guard
from stridelab.web.pages import ask, launch, play, results, runs, seat, solve, trials
from stridelab.web.rendering import refusal
from stridelab.web.site import Site

PAGES = (seat, play, launch, runs, results, trials, solve, ask)


def create_app(site: Site) -> FastAPI:
    # Traces would carry the seats' private links to whatever collector the environment names.
    app = FastAPI(openapi_url=None, telemetry={"tracing": False, "logs": False})
    app.state.site = site
    for module in PAGES:
        app.include_router(module.router)
    app.add_route("/static/exhibits.css", lambda _: Response(STYLE, media_type="text/css"))
    app.add_route("/static/games.css", lambda _: Response(scene_styles(), media_type="text/css"))
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    app.add_middleware(Guard, access=site.access, is_seat=site.tables.has_seat)

    async def explain(request: Request, error: Exception) -> Response:
        if isinstance(error, HTTPException):
            return refusal(request, error.status_code, error.detail)
        if isinstance(error, RequestValidationError):
            fault = error.errors()[0]
            return refusal(request, 400, f"{fault['loc'][-1]}: {fault['msg']}")
        status = 400 if isinstance(error, InputError) else 503
        if not request.state.is_host:
            return refusal(request, status, "This cannot be done just now. Tell the host.")
        return refusal(request, status, site.runs.without_paths(str(error)))

    for kind in (HTTPException, RequestValidationError, StridelabError, OSError):
        app.add_exception_handler(kind, explain)
    return app

"""The FastAPI app with its routes and error responses, and the HTTP server that runs it."""

import gc
import socket
import sys
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from stridelab.analysis.reporting.markup import STYLE
from stridelab.errors import InputError, StridelabError
from stridelab.web import work
from stridelab.web.catalogue import scene_styles
from stridelab.web.guard import Guard
from stridelab.web.pages import ask, launch, play, results, runs, seat, solve, trials
from stridelab.web.rendering import refusal
from stridelab.web.site import Site

PAGES = (seat, play, launch, runs, results, trials, solve, ask, work)
USUAL_PORT = 8765
CLOSING_SECONDS = 5
SWITCH_SECONDS = 0.001
"""How long a thread that computes holds up one that has just read or written. Python's is 5 ms."""


def _create_app(site: Site) -> FastAPI:
    # Traces would carry the seats' private links to whatever collector the environment names.
    app = FastAPI(openapi_url=None, telemetry={"tracing": False, "logs": False})
    app.state.site = site
    for module in PAGES:
        app.include_router(module.router)
    app.add_route("/static/exhibits.css", lambda _: Response(STYLE, media_type="text/css"))
    app.add_route("/static/games.css", lambda _: Response(scene_styles(), media_type="text/css"))
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    app.add_middleware(work.Watch, site=site)
    app.add_middleware(Guard, access=site.access, is_seat=site.sessions.has_seat)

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


def listen(host: str, port: int | None) -> socket.socket:
    """Without a `port`, the usual one, or any other if that is taken."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, USUAL_PORT if port is None else port), family=family)
    except OSError as error:
        if port is None:
            return listen(host, 0)
        cause = str(error.strerror).partition(" (")[0]
        raise InputError(f"cannot listen on {host}, port {port}: {cause}") from None
    # Connections inherit this. Without it, each answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def server_config(app: ASGIApp, **more: Any) -> uvicorn.Config:
    """The settings that the web app and the MCP server share."""
    return uvicorn.Config(
        app,
        access_log=False,  # The addresses in it would hold private links and tokens.
        log_config=None,  # Uvicorn's own would close every log handler of the process.
        log_level="warning",
        timeout_graceful_shutdown=CLOSING_SECONDS,
        **more,
    )


class Server(uvicorn.Server):
    def __init__(self, site: Site) -> None:
        app = _create_app(site)
        super().__init__(server_config(app, lifespan="off", ws="none", server_header=False))
        self._site = site

    def run(self, sockets: list[socket.socket] | None = None) -> None:
        usual = sys.getswitchinterval()
        sys.setswitchinterval(SWITCH_SECONDS)
        gc.freeze()  # Or each full collection goes through all imported code, with all pages held.
        try:
            super().run(sockets)
        finally:
            gc.unfreeze()
            sys.setswitchinterval(usual)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._site.release_pages()
        await super().shutdown(sockets)
        self._site.jobs.stop_all()

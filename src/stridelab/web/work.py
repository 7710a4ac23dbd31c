"""What the server is doing for a request that takes long, so that its page can say so.

The browser names the request with `?work=KEY`, and asks `/work/KEY` until the answer begins.
"""

from collections import deque

from fastapi import APIRouter
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from stridelab.errors import without_flags
from stridelab.models.local.weights import being_prepared
from stridelab.status import watching
from stridelab.web.site import Site, TheSite

router = APIRouter()


class Watch:
    """Middleware that keeps the latest words of each named request, and words errors for pages."""

    def __init__(self, app: ASGIApp, site: Site) -> None:
        self._app = app
        self._under_way = site.under_way

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        key, latest = request.query_params.get("work", ""), deque(["working"], maxlen=1)
        if key and request.state.is_host:
            self._under_way[key] = latest

        async def send_and_forget(message: Message) -> None:
            self._under_way.pop(key, None)
            await send(message)

        try:
            with without_flags(), watching(latest.append):
                await self._app(scope, receive, send_and_forget)
        finally:
            self._under_way.pop(key, None)


@router.get("/work/{key}")
async def doing(site: TheSite, key: str) -> Response:
    latest = site.under_way.get(key)
    return JSONResponse({"doing": latest and (being_prepared() or latest[0])})

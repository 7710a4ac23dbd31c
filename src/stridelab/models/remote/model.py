"""A model behind an HTTP API, as a `Model` that makes one attempt within a deadline."""

import asyncio
from collections.abc import AsyncGenerator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from stridelab.models.protocol import Reply, Request
from stridelab.models.providers import Endpoint, is_listed_as_reasoning
from stridelab.models.remote.truncation import check_whole_prompt_read
from stridelab.models.retry import RejectedError, TransientError

if TYPE_CHECKING:
    import httpx2
    from pydantic_ai.models import Model as Client

BASE_DEADLINE_SECONDS = 120
SLOWEST_TOKENS_PER_SECOND = 25
REQUESTS_IN_A_LANE = 8
"""An HTTP client looks through all its connections for every request, so each is given few."""


@dataclass
class _Lane:
    http: "httpx2.AsyncClient"
    clients: dict[bool, "Client"] = field(default_factory=dict)
    in_flight: int = 0


@dataclass
class _Session:
    """Connections belong to the event loop that opened them, so each loop has its own."""

    closer: AsyncGenerator[None]
    lanes: list[_Lane] = field(default_factory=list)


class RemoteModel:
    def __init__(self, endpoint: Endpoint, timeout: float | None) -> None:
        self._endpoint = endpoint
        self._timeout = timeout
        self._extras = endpoint.provider.extras
        self._sessions: dict[asyncio.AbstractEventLoop, _Session] = {}
        self.address = endpoint.url

    async def token_limit(self, request: Request) -> int:
        reasons = self._endpoint.provider.reasons_by_default
        if reasons is None:
            reasons = is_listed_as_reasoning(self._client(await self._lane(), request).profile)
        return request.token_limit(reasons_by_default=reasons)

    async def complete(self, request: Request) -> Reply:
        offered = {
            "grammar": None if request.tools else request.grammar,
            "seed": request.seed % 2**31,
        }
        extras: dict[str, Any] = {
            name: offered[name] for name in self._extras if offered[name] is not None
        }
        try:
            reply = await self._attempt(request, extras)
        except RejectedError as error:
            # llama.cpp takes grammars, so one that it cannot parse is a fault worth hearing of.
            if not extras or "parse grammar" in str(error):
                raise
            reply = await self._attempt(request, {})
            self._extras = ()
        check_whole_prompt_read(self._endpoint, request, reply)
        return reply

    async def aclose(self) -> None:
        if session := self._sessions.get(asyncio.get_running_loop()):
            await session.closer.aclose()

    async def _attempt(self, request: Request, extras: dict[str, Any]) -> Reply:
        from stridelab.models.remote.wire import exchange

        limit, lane = await self.token_limit(request), await self._lane()
        client = self._client(lane, request)
        seconds = self._timeout or BASE_DEADLINE_SECONDS + limit / SLOWEST_TOKENS_PER_SECOND
        lane.in_flight += 1
        try:
            async with asyncio.timeout(seconds):
                return await exchange(client, self._endpoint, request, limit, extras)
        except TimeoutError:
            cause = f"{self._endpoint.name} gave no reply within the timeout of {seconds:g} s"
            raise TransientError(cause, maybe_billed=True) from None
        finally:
            lane.in_flight -= 1

    async def _lane(self) -> _Lane:
        from stridelab.models.remote.client import http_client

        loop = asyncio.get_running_loop()
        if loop not in self._sessions:
            self._sessions[loop] = _Session(self._close_with(loop))
            await anext(self._sessions[loop].closer)
        lanes = self._sessions[loop].lanes
        for lane in lanes:
            if lane.in_flight < REQUESTS_IN_A_LANE:
                return lane
        lanes.append(_Lane(http_client(self._endpoint)))
        return lanes[-1]

    def _client(self, lane: _Lane, request: Request) -> "Client":
        from stridelab.models.remote.client import build

        tools = bool(request.tools)
        if tools not in lane.clients:
            lane.clients[tools] = build(self._endpoint, lane.http, tools=tools)
        return lane.clients[tools]

    async def _close_with(self, loop: asyncio.AbstractEventLoop) -> AsyncGenerator[None]:
        """A loop closes its open generators as it ends: the last moment to close its sockets."""
        try:
            yield
        finally:
            for lane in self._sessions.pop(loop).lanes:
                await lane.http.aclose()

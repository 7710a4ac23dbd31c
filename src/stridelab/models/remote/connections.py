"""HTTP clients for one endpoint: several for each event loop, closed when the loop ends."""

import asyncio
import ssl
import threading
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import Any, TypeVar

import httpx2

from stridelab.models.providers import Endpoint

CONNECT_SECONDS = 15
LONGEST_SECONDS = 24 * 3600
"""In effect no limit, as the deadline is kept outside. Some SDKs put their own in place of None."""
REQUESTS_PER_CLIENT = 8
"""An HTTP client looks through all its connections for every request, so each is given few."""

BuiltT = TypeVar("BuiltT")

_STANDARD_HEADERS = ("accept", "connection", "content-", "host", "transfer-encoding", "user-agent")
_building = threading.Lock()


@dataclass
class Client:
    http: httpx2.AsyncClient
    in_flight: int = 0
    _built: dict[object, Any] = field(default_factory=dict)

    async def built_once(self, key: object, build: Callable[[], BuiltT]) -> BuiltT:
        """An SDK's object on top of this client, built in a thread, as that is slow."""

        def build_once() -> None:
            # One at a time, since threads that import the same package can deadlock.
            with _building:
                if key not in self._built:
                    self._built[key] = build()

        if key not in self._built:
            await asyncio.to_thread(build_once)
        built: BuiltT = self._built[key]
        return built


class Connections:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._clients: dict[asyncio.AbstractEventLoop, list[Client]] = {}
        self._closers: dict[asyncio.AbstractEventLoop, AsyncGenerator[None]] = {}
        _certificates()

    @asynccontextmanager
    async def client(self) -> AsyncIterator[Client]:
        """A client of the running loop with room for one more request."""
        loop = asyncio.get_running_loop()
        if loop not in self._clients:
            self._clients[loop], self._closers[loop] = [], self._close_with(loop)
            await anext(self._closers[loop])
        clients = self._clients[loop]
        client = next((one for one in clients if one.in_flight < REQUESTS_PER_CLIENT), None)
        if client is None:
            clients.append(client := Client(self._http_client()))
        client.in_flight += 1
        try:
            yield client
        finally:
            client.in_flight -= 1

    async def aclose(self) -> None:
        if closer := self._closers.get(asyncio.get_running_loop()):
            await closer.aclose()

    async def _close_with(self, loop: asyncio.AbstractEventLoop) -> AsyncGenerator[None]:
        """A loop closes its open generators as it ends: the last moment to close its sockets."""
        try:
            yield
        finally:
            del self._closers[loop]
            for client in self._clients.pop(loop):
                await client.http.aclose()

    def _http_client(self) -> httpx2.AsyncClient:
        longest = LONGEST_SECONDS if self._endpoint.provider.hosted else None
        return httpx2.AsyncClient(
            verify=_certificates(),
            timeout=httpx2.Timeout(longest, connect=CONNECT_SECONDS),
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=None),
            event_hooks={"request": [self._set_headers]},
        )

    async def _set_headers(self, request: httpx2.Request) -> None:
        endpoint = self._endpoint
        if endpoint.provider.imitates_openai:
            # OpenAI's SDK adds an organisation, a project and more from the OPENAI_ variables.
            for header in list(request.headers):
                if not header.startswith(_STANDARD_HEADERS):
                    del request.headers[header]
            if endpoint.key:
                request.headers["authorization"] = f"Bearer {endpoint.key}"
        request.headers.update(endpoint.headers)


@cache
def _certificates() -> ssl.SSLContext:
    return httpx2.create_ssl_context()

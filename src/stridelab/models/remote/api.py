"""Sends one request to a provider's API through Pydantic AI, over connections that it keeps."""

import asyncio
import json
import ssl
import threading
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import cache

import httpx2
from pydantic_ai.direct import model_request
from pydantic_ai.models import Model

from stridelab.errors import RunStoppedError
from stridelab.models.prices import listed_cost
from stridelab.models.protocol import Reply
from stridelab.models.providers import Endpoint
from stridelab.models.remote.clients import CONNECT_SECONDS, LONGEST_SECONDS, ClientSetup, build
from stridelab.models.remote.errors import check_whole_prompt_read, reply_despite, server_message
from stridelab.models.remote.messages import library_request, reply_of
from stridelab.models.remote.quirks import Attempt, listed_reasoning
from stridelab.models.remote.sent import SENDING, BodyCheck
from stridelab.models.retry import TransientError

REQUESTS_PER_CLIENT = 8
"""An HTTP client looks through all its connections for every request, so each is given few."""

_STANDARD_HEADERS = ("accept", "connection", "content-", "host", "transfer-encoding", "user-agent")
_building = threading.Lock()


@dataclass
class _Client:
    """An HTTP client, with the models that are built on it, one for each form of request."""

    http: httpx2.AsyncClient
    in_flight: int = 0
    models: dict[object, Model] = field(default_factory=dict)


class Api:
    """Has clients of its own for each event loop, which are closed when that loop ends."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.is_llama_cpp = False
        """Whether a reply has shown the server to be llama.cpp's."""
        self._endpoint = endpoint
        self._version_headers: dict[str, str] = {}
        self._clients: dict[asyncio.AbstractEventLoop, list[_Client]] = {}
        self._closers: dict[asyncio.AbstractEventLoop, AsyncGenerator[None]] = {}
        # These are slow to load, and are loaded here, outside the event loop.
        self.reasoning = listed_reasoning(endpoint.name)
        _certificates()
        listed_cost(endpoint.name)

    async def send(self, attempt: Attempt, seconds: float) -> Reply:
        """Whatever goes wrong is raised as a `ProviderError` that holds no key."""
        endpoint = self._endpoint
        messages, settings, parameters = library_request(attempt, endpoint)
        failure, check = None, BodyCheck(attempt, endpoint)
        async with self._model(attempt) as model:
            token = SENDING.set(check)
            try:
                async with asyncio.timeout(seconds):
                    response = await model_request(
                        model,
                        messages,
                        model_settings=settings,
                        model_request_parameters=parameters,
                        instrument=False,
                    )
            except Exception as error:  # noqa: BLE001 - SDKs meet a malformed body with any error
                failure = error
            finally:
                SENDING.reset(token)
        # Raised out here so that the SDK's error, which holds the headers, is not chained.
        if check.refusal:
            raise check.refusal
        if type(failure) is TimeoutError:
            cause = f"{endpoint.name} gave no reply within the timeout of {seconds:g} s"
            raise TransientError(cause, maybe_billed=True)
        if failure is not None:
            return reply_despite(failure, endpoint)
        unmapped = (response.provider_details or {}).get("unmapped", {})
        self.is_llama_cpp |= "timings" in unmapped.get("response", ())
        reply = reply_of(response, endpoint)
        check_whole_prompt_read(endpoint, attempt.request, reply)
        return reply.model_copy(update={"unsent": check.unsent})

    async def is_batched(self, attempt: Attempt) -> bool:
        """Whether a batch is to answer `attempt`."""
        return False

    async def aclose(self) -> None:
        if closer := self._closers.get(asyncio.get_running_loop()):
            await closer.aclose()

    @asynccontextmanager
    async def _model(self, attempt: Attempt) -> AsyncIterator[Model]:
        """The model for `attempt`, on a client that has room for one more request."""
        client, request = await self._free_client(), attempt.request
        extra_body = request.extra_body if self._endpoint.uses_google_sdk else {}
        form = (attempt.quirks, bool(request.tools))
        setup = ClientSetup(self._endpoint, client.http, *form, extra_body, self._version_headers)
        key = (*form, json.dumps(extra_body))
        client.in_flight += 1
        try:
            if key not in client.models:
                await asyncio.to_thread(_build_once, client, key, setup)
            yield client.models[key]
        finally:
            client.in_flight -= 1

    async def _free_client(self) -> _Client:
        loop = asyncio.get_running_loop()
        if loop not in self._clients:
            self._clients[loop], self._closers[loop] = [], self._close_with(loop)
            await anext(self._closers[loop])
        clients = self._clients[loop]
        for client in clients:
            if client.in_flight < REQUESTS_PER_CLIENT:
                return client
        http = httpx2.AsyncClient(
            verify=_certificates(),
            timeout=httpx2.Timeout(LONGEST_SECONDS, connect=CONNECT_SECONDS),
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=None),
            event_hooks={"request": [self._prepare]},
        )
        clients.append(_Client(http))
        return clients[-1]

    async def _close_with(self, loop: asyncio.AbstractEventLoop) -> AsyncGenerator[None]:
        """A loop closes its open generators as it ends: the last moment to close its sockets."""
        try:
            yield
        finally:
            del self._closers[loop]
            for client in self._clients.pop(loop):
                await client.http.aclose()

    async def _prepare(self, request: httpx2.Request) -> None:
        """Check a request that is about to leave, and set its headers."""
        if check := SENDING.get():
            check.inspect(request.content)
        endpoint = self._endpoint
        if endpoint.provider.imitates_openai:
            # OpenAI's SDK adds an organisation, a project and more from the OPENAI_ variables.
            for header in list(request.headers):
                if not header.startswith(_STANDARD_HEADERS):
                    del request.headers[header]
            if endpoint.key:
                request.headers["authorization"] = f"Bearer {endpoint.key}"
        request.headers.update(endpoint.headers)


def _build_once(client: _Client, key: object, setup: ClientSetup) -> None:
    # One at a time, since threads that import the same package can deadlock.
    with _building:
        try:
            if key not in client.models:
                client.models[key] = build(setup)
        except Exception as error:  # noqa: BLE001 - each cloud's sign-in has errors of its own
            cause = server_message(error, setup.endpoint)
            raise RunStoppedError(f"{setup.endpoint.name} cannot be set up: {cause}") from None


@cache
def _certificates() -> ssl.SSLContext:
    return httpx2.create_ssl_context()

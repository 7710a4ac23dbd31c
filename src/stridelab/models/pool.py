"""Builds each named model once, with its cache, retries and limits."""

import inspect
from collections.abc import Callable, Mapping
from pathlib import Path

from stridelab.errors import (
    InputError,
    ProviderError,
    StridelabError,
    located,
    shorten,
    unknown_name,
)
from stridelab.models.cache import FILE_NAME, Cached, ReplyCache
from stridelab.models.environment import home
from stridelab.models.limits import Caps, Limiter, LocalLimiter, Metered
from stridelab.models.local.model import LocalModel
from stridelab.models.prices import Price, cost_of, fixed_price
from stridelab.models.protocol import Model, Reply, Request, Wait
from stridelab.models.providers import PROVIDERS, Endpoint
from stridelab.models.remote.batch_log import Batching, BatchLog
from stridelab.models.remote.model import RemoteModel
from stridelab.models.remote.quirks import OWN_TEMPERATURE_MODELS
from stridelab.models.retry import Patience, Retrying

PREFIXES = ("local", *PROVIDERS)
_REQUIRED_FORM = (
    "it must have `async def complete(self, request)`, which returns a `Reply(text=...)`"
)


class ModelPool:
    """The models of one run, or of one agent inside a caller's program.

    A request passes the cache, then the retries, then the limiter, so a cached reply counts
    against no limit and every attempt does. A pool may serve several event loops.
    """

    def __init__(
        self,
        *,
        own: Mapping[str, Model] | None = None,
        cache: bool | Path = False,
        caps: Caps | None = None,
        prices: Mapping[str, Price] | None = None,
        patience: Patience | None = None,
        on_wait: Callable[[Wait], None] = lambda wait: None,
        limiter: Limiter | None = None,
        batch_log: BatchLog | None = None,
        batch: bool = True,
    ) -> None:
        """`own` and `prices` are by model name. Own models are never cached or retried.

        `cache` is True for the user's cache of replies, or the path of another. A `limiter`
        keeps its own caps; give the `caps` too, so that unpriced models are refused. With a
        `batch_log`, requests go through the providers' batch APIs, and are recorded there. If
        `batch` is False they are sent directly, except for those that the log shows as paid for.
        """
        self._own = dict(own or {})
        path = cache if isinstance(cache, Path) else home() / FILE_NAME
        self._cache = ReplyCache(path) if cache else None
        self._caps_cost = caps is not None and caps.cost is not None
        self._prices = prices or {}
        self._patience = patience or Patience()
        self._on_wait = on_wait
        self._limiter = limiter or LocalLimiter(caps=caps)
        self._batching = None
        if batch_log and (batch or any(each.requests for each in batch_log.batches())):
            self._batching = Batching(batch_log, self._patience, on_wait, submits=batch)
        self._models: dict[tuple[str, str | None], Model] = {}
        self._remotes: list[RemoteModel] = []

    def get(self, name: str, base_url: str | None = None) -> Model:
        """Raises `InputError` for a bad name, a missing key or address, or an uncappable cost."""
        if (name, base_url) not in self._models:
            if name not in self._own:
                split_name(name)
            with located(f"model {shorten(name, 200)}"):
                self._models[name, base_url] = self._assemble(name, base_url)
        return self._models[name, base_url]

    async def aclose(self) -> None:
        """Close the cache and this loop's connections. Both reopen if the pool is used again."""
        for remote in self._remotes:
            await remote.aclose()
        if self._cache:
            self._cache.close()

    def _assemble(self, name: str, base_url: str | None) -> Model:
        if self._caps_cost and cost_of(name, 1, 1, prices=self._prices, base_url=base_url) is None:
            raise InputError(
                "its price is unknown, so a cap on cost cannot be kept; give its price in an "
                "experiment file, or cap tokens or requests instead"
            )
        price = fixed_price(name, self._prices, base_url)
        if name in self._own:
            return Metered(_OwnModel(self._own[name], name), name, self._limiter, price)
        backend = self._backend(name, base_url)
        is_local = isinstance(backend, LocalModel)
        is_batched = backend.is_batched if isinstance(backend, RemoteModel) else None
        model: Model = Metered(backend, name, self._limiter, price, is_batched)
        model = Retrying(model, name, self._patience, self._on_wait)
        if self._cache is not None:
            model = Cached(model, name, backend.address, self._cache, deterministic=is_local)
        return _AtOwnTemperature(model) if OWN_TEMPERATURE_MODELS.search(name) else model

    def _backend(self, name: str, base_url: str | None) -> LocalModel | RemoteModel:
        prefix, rest = split_name(name)
        if prefix != "local":
            endpoint = Endpoint.find(prefix, rest, base_url)
            self._remotes.append(RemoteModel(endpoint, self._patience.timeout, self._batching))
            return self._remotes[-1]
        if base_url:
            raise InputError("it runs in this process; for a base URL, name compatible:NAME")
        return LocalModel(rest)


class _AtOwnTemperature:
    """Drops an agent's default temperature, before the cache sees it. The user's own is kept."""

    def __init__(self, model: Model) -> None:
        self._model = model

    async def complete(self, request: Request) -> Reply:
        if not request.temperature_is_optional:
            return await self._model.complete(request)
        reply = await self._model.complete(request.model_copy(update={"temperature": None}))
        return reply.model_copy(update={"unsent": ("temperature", *reply.unsent)})


def split_name(name: str) -> tuple[str, str]:
    """The provider and the model in `PROVIDER:NAME`. It checks the form alone, and needs no key."""
    prefix, colon, rest = name.partition(":")
    if colon and prefix not in PREFIXES:
        raise InputError(f"model {shorten(name)!r}: {unknown_name('provider', prefix, PREFIXES)}")
    if not rest.strip() or not rest.isprintable():
        raise InputError(
            f"unknown model {shorten(name)!r}: write PROVIDER:NAME, such as openai:gpt-4o. "
            f"The providers are {', '.join(PREFIXES)}"
        )
    if prefix == "openrouter" and "/" not in rest:
        raise InputError(f"model {shorten(name)!r}: write openrouter:MAKER/NAME")
    return prefix, rest


class _OwnModel:
    """A caller's own model object, with its form checked and its errors turned into ours."""

    def __init__(self, model: Model, name: str) -> None:
        if not callable(getattr(model, "complete", None)):
            raise InputError(_REQUIRED_FORM)
        self._model = model
        self._name = name

    async def complete(self, request: Request, token_limit: int) -> Reply:
        try:
            pending = self._model.complete(request)
            reply: object = await pending if inspect.isawaitable(pending) else None
        except StridelabError:
            raise
        except Exception as error:
            raise ProviderError(f"{self._name} raised {shorten(repr(error), 300)}") from error
        if not isinstance(reply, Reply):
            raise InputError(f"model {self._name}: {_REQUIRED_FORM}")
        return reply

    async def token_limit(self, request: Request) -> int:
        return request.token_limit(reasons_by_default=False)

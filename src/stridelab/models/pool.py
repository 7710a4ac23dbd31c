"""Turns model names into ready models, sharing one client and one set of limits for each."""

from collections.abc import Callable, Mapping
from pathlib import Path

from stridelab.core.errors import InputError, located, shorten, unknown_name
from stridelab.models.cache import FILE_NAME, Cached, ReplyCache
from stridelab.models.home import home
from stridelab.models.limits import Caps, Governor, LocalGovernor
from stridelab.models.local.model import LocalModel
from stridelab.models.metered import Metered
from stridelab.models.own import OwnModel
from stridelab.models.prices import Price, cost_of, fixed_price
from stridelab.models.protocol import Model, Wait
from stridelab.models.providers import PROVIDERS, Endpoint
from stridelab.models.remote.model import RemoteModel
from stridelab.models.retry import Patience, Retrying

PREFIXES = ("local", *PROVIDERS)


class ModelPool:
    """The models of one run, or of one agent inside a caller's program.

    A request passes the cache, then the retries, then the governor, so a cached reply counts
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
        governor: Governor | None = None,
    ) -> None:
        """`own` and `prices` are by model name. Own models are never cached or retried.

        `cache` is True for the user's cache of replies, or the path of another. A `governor`
        keeps its own caps; give the `caps` too, so that unpriced models are refused.
        """
        self._own = dict(own or {})
        path = cache if isinstance(cache, Path) else home() / FILE_NAME
        self._cache = ReplyCache(path) if cache else None
        self._caps_cost = caps is not None and caps.cost is not None
        self._prices = prices or {}
        self._patience = patience or Patience()
        self._on_wait = on_wait
        self._governor = governor or LocalGovernor(caps=caps)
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
            own = OwnModel(self._own[name], name)
            return Metered(own, name, self._governor, price, own.token_limit)
        source = self._source(name, base_url)
        model: Model = Metered(source, name, self._governor, price, source.token_limit)
        model = Retrying(model, name, self._patience, self._on_wait)
        if self._cache is None:
            return model
        return Cached(model, name, source.address, self._cache, isinstance(source, LocalModel))

    def _source(self, name: str, base_url: str | None) -> LocalModel | RemoteModel:
        prefix, rest = split_name(name)
        if prefix != "local":
            remote = RemoteModel(Endpoint.find(prefix, rest, base_url), self._patience.timeout)
            self._remotes.append(remote)
            return remote
        if base_url:
            raise InputError("it runs in this process; for a base URL, name compatible:NAME")
        return LocalModel(rest)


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

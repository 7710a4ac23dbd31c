"""Enforces each model's rate limits, and a run's caps on cost, tokens and requests."""

import asyncio
import itertools
import logging
import threading
import time
from collections import defaultdict, deque
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from pydantic import Field

from stridelab.errors import ProviderError, RunStoppedError, with_flags
from stridelab.models.prices import BATCH, Price, Terms, listed_cost, terms_in
from stridelab.models.protocol import Reply, Request, Wait
from stridelab.models.retry import AdjustedError, TransientError
from stridelab.values import Frozen

MINUTE = 60.0
TEMPLATE_TOKENS_PER_MESSAGE = 40
TEMPLATE_TOKENS_FOR_TOOLS = 600
CACHE_WRITE_MARKUP = 1.25
"""The most that a provider charges for a prompt token, relative to its listed price."""

logger = logging.getLogger(__name__)


class Limits(Frozen):
    """The rate limits of one model."""

    concurrency: int | None = Field(default=None, ge=1)
    requests_per_minute: int | None = Field(default=None, ge=1)
    tokens_per_minute: int | None = Field(default=None, ge=1)


class Caps(Frozen):
    """The most that a run may use, over all its models."""

    cost: float | None = Field(default=None, ge=0)
    """US dollars."""
    tokens: int | None = Field(default=None, ge=0)
    requests: int | None = Field(default=None, ge=0)


_FLAGS = {"cost": "--max-cost", "tokens": "--max-total-tokens", "requests": "--max-requests"}


class Spend(NamedTuple):
    """US dollars, tokens and requests, used or reserved."""

    cost: float = 0.0
    tokens: int = 0
    requests: int = 0

    def plus(self, other: "Spend", times: int = 1) -> "Spend":
        return Spend(
            self.cost + times * other.cost,
            self.tokens + times * other.tokens,
            self.requests + times * other.requests,
        )


class Limiter(Protocol):
    """Decides when a request may be sent. It takes plain values, so a cluster can share one."""

    async def acquire(self, model: str, most: Spend) -> int:
        """Wait until a request may be sent, reserve the `most` it can use, and return a ticket.

        Raises `RunStoppedError` if it can never fit under the caps.
        """
        ...

    async def release(self, ticket: int, used: Spend | None) -> None:
        """Replace a ticket's reservation by what was `used`. With None, all of it is charged."""
        ...


@dataclass
class _Admitted:
    model: str
    spend: Spend
    time: float
    in_window: bool = True


@dataclass
class _Traffic:
    """One model's requests in flight, and those begun in the last minute."""

    in_flight: int = 0
    window: deque[_Admitted] = field(default_factory=deque)
    window_tokens: int = 0


class LocalLimiter:
    """The limiter of one process, safe across its threads and event loops.

    A request reserves the most it could use and is then settled at what it did use, so caps hold
    however many are in flight. Rates hold over every span of a minute.
    """

    def __init__(
        self,
        limits: Mapping[str, Limits] | None = None,
        caps: Caps | None = None,
        spent: Spend | None = None,
        on_wait: Callable[[Wait], None] | None = None,
        usual: Limits | None = None,
    ) -> None:
        """`limits` are by model name. Every other model gets its own copy of the `usual` ones."""
        self.spent = spent or Spend()
        self._limits = defaultdict(lambda: usual or Limits(), limits or {})
        self._caps = caps or Caps()
        self._on_wait = on_wait
        self._reserved = Spend()
        self._traffic: defaultdict[str, _Traffic] = defaultdict(_Traffic)
        self._open: dict[int, _Admitted] = {}
        self._tickets = itertools.count()
        self._waiting: list[Future[None]] = []
        self._lock = threading.Lock()

    async def acquire(self, model: str, most: Spend) -> int:
        reported = False
        while True:
            with self._lock:
                self._check_caps(most)
                wait = self._rate_wait(model, most)
                if wait is None and self._has_room(model, most):
                    return self._admit(model, most)
                released: Future[None] = Future()
                self._waiting.append(released)
            if wait and self._on_wait and not reported:
                self._on_wait(wait)
                reported = True
            with suppress(TimeoutError):
                async with asyncio.timeout(wait.seconds if wait else None):
                    await asyncio.wrap_future(released)

    async def release(self, ticket: int, used: Spend | None) -> None:
        with self._lock:
            request = self._open.pop(ticket, None)
            if request is None:
                return
            most, traffic = request.spend, self._traffic[request.model]
            request.spend = most if used is None else used
            traffic.in_flight -= 1
            if request.in_window:
                traffic.window_tokens += request.spend.tokens - most.tokens
            self.spent = self.spent.plus(request.spend)
            # Starting afresh keeps rounding errors from holding a reservation for ever.
            self._reserved = self._reserved.plus(most, -1) if self._open else Spend()
            waiting, self._waiting = self._waiting, []
        for released in waiting:
            if released.set_running_or_notify_cancel():
                released.set_result(None)

    def _check_caps(self, most: Spend) -> None:
        if name := self._exceeded(self.spent.plus(most)):
            form = "${:,.4f}" if name == "cost" else "{:,}"
            cap, spent, needed = (
                form.format(getattr(amounts, name)) for amounts in (self._caps, self.spent, most)
            )
            raise RunStoppedError(
                f"the cap on {name} ({cap}) is reached: {spent} used, and the next request could "
                f"take {needed}. Raise the cap to go on{with_flags(f', with {_FLAGS[name]}')}"
            )

    def _exceeded(self, total: Spend) -> str | None:
        for name, amount in zip(Spend._fields, total, strict=True):
            cap = getattr(self._caps, name)
            if cap is not None and amount > cap:
                return name
        return None

    def _has_room(self, model: str, most: Spend) -> bool:
        concurrency = self._limits[model].concurrency
        if concurrency and self._traffic[model].in_flight >= concurrency:
            return False
        return not self._exceeded(self.spent.plus(self._reserved).plus(most))

    def _rate_wait(self, model: str, most: Spend) -> Wait | None:
        limits, traffic, now = self._limits[model], self._traffic[model], time.monotonic()
        while traffic.window and traffic.window[0].time + MINUTE <= now:
            past = traffic.window.popleft()
            past.in_window = False
            traffic.window_tokens -= past.spend.tokens
        # An empty window admits even a request above the token limit, or it could never be sent.
        if not traffic.window:
            return None
        requests, tokens = limits.requests_per_minute, limits.tokens_per_minute
        if requests and len(traffic.window) >= requests:
            rate = f"{requests:,} requests"
        elif tokens and traffic.window_tokens + most.tokens > tokens:
            rate = f"{tokens:,} tokens"
        else:
            return None
        seconds = traffic.window[0].time + MINUTE - now
        return Wait(model=model, seconds=seconds, cause=f"{model} is limited to {rate} a minute")

    def _admit(self, model: str, most: Spend) -> int:
        ticket, traffic = next(self._tickets), self._traffic[model]
        request = self._open[ticket] = _Admitted(model, most, time.monotonic())
        self._reserved = self._reserved.plus(most)
        traffic.in_flight += 1
        traffic.window.append(request)
        traffic.window_tokens += most.tokens
        return ticket


class Backend(Protocol):
    """What produces replies: the built-in engine, an API, or a caller's own object."""

    async def token_limit(self, request: Request) -> int:
        """The most tokens that a reply to `request` may take."""
        ...

    async def complete(self, request: Request, token_limit: int) -> Reply: ...


class Metered:
    """A model whose every attempt is held to the limits and caps, and whose replies are priced."""

    def __init__(
        self,
        backend: Backend,
        name: str,
        limiter: Limiter,
        price: Price | None,
        is_batched: Callable[[Request, int], Awaitable[bool]] | None = None,
    ) -> None:
        """`price`, where there is one, overrides the list's and the provider's own figure.

        `is_batched` tells whether a batch is to answer a request with a given token limit.
        """
        self._backend = backend
        self._name = name
        self._limiter = limiter
        self._price = price
        self._is_batched = is_batched

    async def complete(self, request: Request) -> Reply:
        token_limit = await self._backend.token_limit(request)
        batched = self._is_batched and await self._is_batched(request, token_limit)
        terms = terms_in(request.extra_body) | (BATCH if batched else {})
        most = self._most(_most_prompt_tokens(request), token_limit, terms)
        ticket = await self._limiter.acquire(self._name, most)
        used: Spend | None = None
        try:
            reply = self._priced(await self._backend.complete(request, token_limit), terms)
            used = Spend() if reply.cached else _used(reply, most)
            counts = (reply.prompt_tokens, reply.completion_tokens)
            logger.debug("%s replied (%s) to %s tokens with %s", self._name, reply.finish, *counts)
            return reply
        except ProviderError as error:
            if isinstance(error, AdjustedError) and error.discarded:
                used = _used(self._priced(error.discarded, terms), most)
            elif batched and isinstance(error, RunStoppedError):
                used = Spend()  # It never ran, or it counts when a resumed run collects it.
            elif not (isinstance(error, TransientError) and error.maybe_billed):
                used = Spend(requests=1)
            raise
        except asyncio.CancelledError:
            if batched:  # Its batch goes on, and it counts when a resumed run collects it.
                used = Spend()
            raise
        finally:
            await self._limiter.release(ticket, used)

    def _most(self, prompt: int, completion: int, terms: Terms) -> Spend:
        dearest = round(prompt * CACHE_WRITE_MARKUP)
        cost = (
            self._price.of(prompt, completion, terms)
            if self._price
            else listed_cost(self._name, terms, input_tokens=dearest, output_tokens=completion)
        )
        return Spend(cost or 0.0, prompt + completion, 1)

    def _priced(self, reply: Reply, terms: Terms) -> Reply:
        if self._price is None:
            return reply
        cost = None if self._price.input or self._price.output else 0.0
        if reply.prompt_tokens is not None and reply.completion_tokens is not None:
            cost = self._price.of(reply.prompt_tokens, reply.completion_tokens, terms)
        return reply.model_copy(update={"cost": cost})


def _used(reply: Reply, most: Spend) -> Spend:
    """What the server left unreported counts at the most that it could have been."""
    tokens = most.tokens
    if reply.prompt_tokens is not None and reply.completion_tokens is not None:
        tokens = reply.prompt_tokens + reply.completion_tokens
    return Spend(most.cost if reply.cost is None else reply.cost, tokens, 1)


def _most_prompt_tokens(request: Request) -> int:
    """No token is shorter than a byte."""
    texts = [tool.model_dump_json() for tool in request.tools]
    for message in request.messages:
        texts.append(message.model_dump_json() if message.tool_calls else message.text)
    return (
        sum(len(text.encode(errors="replace")) for text in texts)
        + TEMPLATE_TOKENS_PER_MESSAGE * len(request.messages)
        + TEMPLATE_TOKENS_FOR_TOOLS * bool(request.tools)
    )

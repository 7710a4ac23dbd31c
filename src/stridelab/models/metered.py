"""Holds each attempt at a request to the limits and caps, and prices its reply."""

import asyncio
import logging
from typing import Protocol

from stridelab.errors import ProviderError
from stridelab.models.limits import Limiter, Spend
from stridelab.models.prices import BATCH_PRICE_SHARE, Price, listed_cost
from stridelab.models.protocol import Reply, Request
from stridelab.models.retry import TransientError

TEMPLATE_TOKENS_PER_MESSAGE = 40
TEMPLATE_TOKENS_FOR_TOOLS = 600
CACHE_WRITE_MARKUP = 1.25
"""The most that a provider charges for a prompt token, relative to its listed price."""

logger = logging.getLogger(__name__)


class Backend(Protocol):
    """What produces replies: the built-in engine, an API, or a caller's own object."""

    async def token_limit(self, request: Request) -> int:
        """The most tokens that a reply to `request` may take."""
        ...

    async def complete(self, request: Request, token_limit: int) -> Reply: ...


class Metered:
    def __init__(
        self,
        backend: Backend,
        name: str,
        limiter: Limiter,
        price: Price | None,
        *,
        batched: bool = False,
    ) -> None:
        """`price`, where there is one, overrides the list's and the provider's own figure."""
        self._backend = backend
        self._name = name
        self._limiter = limiter
        self._price = price
        self._batched = batched
        self._price_share = BATCH_PRICE_SHARE if batched else 1

    async def complete(self, request: Request) -> Reply:
        token_limit = await self._backend.token_limit(request)
        most = self._most(_most_prompt_tokens(request), token_limit)
        ticket = await self._limiter.acquire(self._name, most)
        used: Spend | None = None
        try:
            reply = self._priced(await self._backend.complete(request, token_limit))
            used = _used(reply, most)
            counts = (reply.prompt_tokens, reply.completion_tokens)
            logger.debug("%s replied (%s) to %s tokens with %s", self._name, reply.finish, *counts)
            return reply
        except ProviderError as error:
            if not (isinstance(error, TransientError) and error.maybe_billed):
                used = Spend(requests=1)
            raise
        except asyncio.CancelledError:
            if self._batched:  # Its batch goes on, and it counts when a resumed run collects it.
                used = Spend()
            raise
        finally:
            await self._limiter.release(ticket, used)

    def _most(self, prompt: int, completion: int) -> Spend:
        dearest = round(prompt * CACHE_WRITE_MARKUP)
        cost = (
            self._price.of(prompt, completion)
            if self._price
            else listed_cost(self._name, input_tokens=dearest, output_tokens=completion)
        )
        return Spend((cost or 0.0) * self._price_share, prompt + completion, 1)

    def _priced(self, reply: Reply) -> Reply:
        if self._price is None:
            return reply
        cost = None if self._price.input or self._price.output else 0.0
        if reply.prompt_tokens is not None and reply.completion_tokens is not None:
            cost = self._price.of(reply.prompt_tokens, reply.completion_tokens) * self._price_share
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

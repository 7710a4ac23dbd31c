"""Lets a run stop without losing a reply that is being paid for."""

import asyncio

from stridelab.errors import RunStoppedError
from stridelab.models.limits import Limiter, Spend


class ClosableLimiter:
    """A limiter that refuses new requests once it is closed, and tells when none is in flight."""

    def __init__(self, limiter: Limiter) -> None:
        self._limiter = limiter
        self._tickets: set[int] = set()
        self._is_open = True
        self.reached_a_cap = False
        self.idle = asyncio.Event()
        self.idle.set()

    def close(self) -> None:
        self._is_open = False

    async def acquire(self, model: str, most: Spend) -> int:
        if self._is_open:
            try:
                ticket = await self._limiter.acquire(model, most)
            except RunStoppedError:
                self.reached_a_cap = True
                raise
            if self._is_open:
                self._tickets.add(ticket)
                self.idle.clear()
                return ticket
            await self._limiter.release(ticket, Spend())
        raise RunStoppedError("the run is stopping")

    async def release(self, ticket: int, used: Spend | None) -> None:
        self._tickets.discard(ticket)
        if not self._tickets:
            self.idle.set()
        await self._limiter.release(ticket, used)

"""Long polling: the browser asks for part of a page, and is answered when it has changed."""

import asyncio
import hashlib
import threading
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass

from markupsafe import Markup
from starlette.concurrency import run_in_threadpool
from starlette.responses import JSONResponse, Response

HOLD_SECONDS = 20
"""Shorter than the time after which proxies drop a quiet connection."""


class Signal:
    """Any thread may announce a change, and the server's event loop waits for one."""

    def __init__(self) -> None:
        self.count = 0
        self._waiting: set[tuple[asyncio.AbstractEventLoop, asyncio.Event]] = set()

    def announce(self) -> None:
        self.count += 1
        for loop, event in self._waiting.copy():
            if not event.is_set():
                loop.call_soon_threadsafe(event.set)

    async def wait(self, since: int, seconds: float) -> None:
        """Return once `count` has passed `since`, or after `seconds`."""
        waiter = (asyncio.get_running_loop(), asyncio.Event())
        self._waiting.add(waiter)
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    if self.count == since:
                        await waiter[1].wait()
        finally:
            self._waiting.discard(waiter)

    async def until(self, holds: Callable[[], object], seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            since = self.count
            if holds():
                return
            await self.wait(since, left)


@dataclass(frozen=True)
class Part:
    html: Markup
    is_final: bool = False

    @property
    def version(self) -> str:
        """A hash of the HTML, since a count of changes would reveal hidden moves."""
        return hashlib.sha256(self.html.encode()).hexdigest()[:16]


async def follow_by_looking(
    draw: Callable[[], Part], seconds: float, seen: str, closing: threading.Event
) -> Response:
    """`follow` a part whose changes nobody announces, by drawing it in a thread every `seconds`."""
    # The browser asks again at once, so a part that keeps changing would be drawn without a break.
    await asyncio.sleep(seconds if seen else 0)
    return await follow(
        lambda: run_in_threadpool(draw), lambda: asyncio.sleep(seconds), seen, closing
    )


async def follow(
    draw: Callable[[], Awaitable[Part]],
    pause: Callable[[], Awaitable[object]],
    seen: str,
    closing: threading.Event,
) -> Response:
    """Redraw the part after each `pause`, and return it once its version differs from `seen`."""
    deadline = time.monotonic() + HOLD_SECONDS
    while True:
        part = await draw()
        if part.version != seen or part.is_final:
            return JSONResponse({"html": part.html, "version": part.version, "end": part.is_final})
        await pause()
        if closing.is_set() or time.monotonic() > deadline:
            return JSONResponse({})

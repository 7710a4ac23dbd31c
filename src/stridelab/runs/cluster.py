"""Plays trials on a Dask cluster, while the store, the limits and the caps stay in this process.

A trial is one task. It calls back through queues on the scheduler to be admitted for a request
and to have each reply stored, so workers need neither the run's folder nor a route to this machine.
"""

import asyncio
import json
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import CancelledError
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import stridelab
from stridelab.agents.base.context import Query
from stridelab.core.records import Trial
from stridelab.errors import (
    InputError,
    ProviderError,
    RunStoppedError,
    StridelabError,
    needs_extra,
)
from stridelab.models.limits import Limiter, Spend
from stridelab.models.protocol import Wait
from stridelab.runs.store import Store
from stridelab.runs.trial import TrialPlan

with needs_extra("dask"):
    from distributed import Client, KilledWorker, Queue

from stridelab.runs.cluster_worker import ALIVE, FAULTS, STOP, play_on_worker

CONNECT_SECONDS = 10
HEARTBEAT_SECONDS = 2


@asynccontextmanager
async def on_cluster(
    address: str, store: Store, limiter: Limiter, on_wait: Callable[[Wait], None]
) -> AsyncIterator[Callable[[TrialPlan], Awaitable[Trial]]]:
    if "@" in address:
        raise InputError("the scheduler's address should have the form tcp://HOST:8786")
    client = Client(address, asynchronous=True, set_as_default=False, timeout=CONNECT_SECONDS)
    try:
        try:
            await client
        except (OSError, ValueError, TypeError) as error:
            raise InputError(f"no Dask scheduler answers at {address}: {error}") from None
        driver = _Driver(client, await Queue(uuid.uuid4().hex, client), store, limiter, on_wait)
        try:
            yield driver.play
        finally:
            await driver.close()
    finally:
        await client.close()


@dataclass
class _Attempt:
    """One worker's attempt at one trial. If the worker dies, Dask starts another."""

    trial: tuple[str, int]
    worker: str
    replies: Queue
    tickets: set[int] = field(default_factory=set)
    calls: set["asyncio.Task[None]"] = field(default_factory=set)


@dataclass
class _Driver:
    """Submits trials to the cluster, and serves the calls that they make back."""

    _client: Client
    _inbox: Queue
    _store: Store
    _limiter: Limiter
    _on_wait: Callable[[Wait], None]

    def __post_init__(self) -> None:
        self._attempts: dict[str, _Attempt] = {}
        self._background_tasks = [asyncio.create_task(job()) for job in (self._listen, self._watch)]

    async def play(self, plan: TrialPlan) -> Trial:
        trial = (plan.cell.id, plan.number)
        future = self._client.submit(
            play_on_worker,
            self._inbox.name,
            json.dumps([*trial, dict(plan.learned)]),
            key=f"trial-{uuid.uuid4().hex}",
        )
        result = asyncio.ensure_future(future.result())
        try:
            done, _ = await asyncio.wait(
                [result, *self._background_tasks], return_when="FIRST_COMPLETED"
            )
            kind, text = (result if result.done() else done.pop()).result()
        except KilledWorker:
            raise ProviderError("every worker that took it up died") from None
        except (CancelledError, OSError) as error:
            raise RunStoppedError(f"the Dask scheduler was lost: {error}") from None
        finally:
            result.cancel()
            future.release()
        await self._end(lambda attempt: attempt.trial == trial)
        if kind in FAULTS:
            raise FAULTS[kind](text)
        return Trial.model_validate_json(text)

    async def close(self) -> None:
        for task in self._background_tasks:
            task.cancel()
        await asyncio.gather(*self._background_tasks, return_exceptions=True)
        with suppress(OSError, TimeoutError):
            async with asyncio.timeout(HEARTBEAT_SECONDS):
                await self._tell_all(STOP)
        await self._end(lambda attempt: True)
        self._inbox.close()

    async def _listen(self) -> None:
        while True:
            for text in [await self._inbox.get(), *await self._inbox.get(batch=True)]:
                name, call, action, values = json.loads(text)
                if action == "begin":
                    worker, *trial = values
                    # The worker made it. Awaiting it would add a reference that is never freed.
                    replies = Queue(name, self._client)
                    self._attempts[name] = _Attempt((trial[0], trial[1]), worker, replies)
                if attempt := self._attempts.get(name):
                    task = asyncio.create_task(self._answer(attempt, call, action, values))
                    attempt.calls.add(task)
                    task.add_done_callback(attempt.calls.discard)

    async def _answer(self, attempt: _Attempt, call: int | None, action: str, values: Any) -> None:
        try:
            reply = [call, await self._serve(attempt, action, values), None]
        except StridelabError as error:
            reply = [call, None, str(error)]
        if call is not None:
            with suppress(OSError):  # `_listen` meets the same fault, and stops the run.
                await attempt.replies.put(json.dumps(reply))

    async def _serve(self, attempt: _Attempt, action: str, values: Any) -> object:
        store = self._store
        match action, values:
            case "begin", _:
                return store.answers(*attempt.trial)
            case "describe", _:
                cells = tuple(c for c in store.experiment.cells if c.id == attempt.trial[0])
                experiment = store.experiment.model_copy(update={"cells": cells})
                settings = store.settings.model_dump_json()
                return stridelab.__version__, experiment.model_dump_json(), settings
            case "acquire", [model, most]:
                attempt.tickets.add(ticket := await self._limiter.acquire(model, Spend(*most)))
                return ticket
            case "release", [ticket, used]:
                attempt.tickets.discard(ticket)
                await self._limiter.release(ticket, used and Spend(*used))
            case "store", [query, answer, seconds]:
                return await store.append(*attempt.trial, Query(**query), answer, seconds)
            case "wait", [wait]:
                self._on_wait(Wait(**wait))
        return None

    async def _watch(self) -> None:
        """Free the reservations of dead workers, and send the others a heartbeat."""
        while True:
            await self._end_those_of_dead_workers()
            await self._tell_all(ALIVE)
            await asyncio.sleep(HEARTBEAT_SECONDS)

    async def _end_those_of_dead_workers(self) -> None:
        known = {attempt.worker for attempt in self._attempts.values()}
        alive = await self._client.nthreads()
        await self._end(lambda attempt: attempt.worker in known and attempt.worker not in alive)
        if not alive:
            cause = "the cluster has no workers yet"
            self._on_wait(Wait(model="", seconds=HEARTBEAT_SECONDS, cause=cause))

    async def _tell_all(self, word: str) -> None:
        # An attempt may end meanwhile, and its queue with it.
        puts = [attempt.replies.put(word) for attempt in self._attempts.values()]
        await asyncio.gather(*puts, return_exceptions=True)

    async def _end(self, is_over: Callable[[_Attempt], bool]) -> None:
        ended = [self._attempts.pop(n) for n, one in list(self._attempts.items()) if is_over(one)]
        for attempt in ended:
            for call in attempt.calls:
                call.cancel()
            for ticket in attempt.tickets:
                await self._limiter.release(ticket, None)
            attempt.replies.close()

"""Gathers one model's requests into batches, so that each request is paid for once.

A batch goes on record before it is sent. A request leaves the record, and so may be submitted
again, only when the provider is known not to have answered it.
"""

import asyncio
import logging
import math
import re
import secrets
from collections.abc import Coroutine
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, TypeAlias

from pydantic_ai.models.batch import Batch, BatchResult, EncodedBatchRequest

from stridelab.errors import ProviderError, RunStoppedError
from stridelab.models.remote.batch_job import (
    WAITS_BETWEEN_POLLS,
    BatchService,
    Results,
    UnreadableBatchError,
    handle_of,
    stored,
)
from stridelab.models.remote.batch_log import Batching, SubmittedBatch
from stridelab.models.remote.errors import fault_of, server_message
from stridelab.models.retry import TransientError

LAST_SUBMISSION_SECONDS = 1
GROWTH = 1.5
"""After a provider's queue was full, each batch that it takes lets the next be so much larger."""

Outcome: TypeAlias = BatchResult | ProviderError | None
"""None means that the request never ran, and is to be queued again."""

_QUEUE_IS_FULL = re.compile(r"token_limit_exceeded|enqueued", re.IGNORECASE)

logger = logging.getLogger(__name__)


class BatchQueue:
    """The waiting requests of one model in one run. A request's `custom_id` is its digest."""

    _service: BatchService
    """The provider's batch API. Each request brings one, and they are interchangeable."""

    def __init__(self, batching: Batching) -> None:
        self._batching = batching
        recorded = batching.log.batches()
        self.is_resumed = bool(recorded)
        self._batch_of = {key: batch for batch in recorded for key in batch.requests}
        self._known_ids = {handle_of(batch).id for batch in recorded}
        self._prefix = max((batch.prefix for batch in recorded), default="") or secrets.token_hex(6)
        self._queue: list[EncodedBatchRequest] = []
        self._outcomes: dict[str, asyncio.Future[Outcome]] = {}
        self._submitter: asyncio.Task[None] | None = None
        self._running: set[asyncio.Task[None]] = set()
        self._submitting = asyncio.Lock()
        self._uncollected: set[str] = set()
        self._most_requests: int | None = None
        """Set once the provider's queue was full. From then on, batches run one at a time."""
        self._setbacks = 0

    def is_on_record(self, key: str) -> bool:
        return key in self._batch_of

    async def outcome(self, request: EncodedBatchRequest, service: BatchService) -> Outcome:
        """Wait for the batch that holds `request`, which is the next one if none does yet."""
        self._service = service
        key, loop = request.custom_id, asyncio.get_running_loop()
        if key not in self._outcomes and (batch := self._batch_of.get(key)):
            keys = [other for other in batch.requests if other not in self._outcomes]
            self._outcomes |= {other: loop.create_future() for other in keys}
            self._start(self._collect(batch, keys), keys)
        elif key not in self._outcomes:
            self._outcomes[key] = loop.create_future()
            self._queue.append(request)
            if self._submitter is None or self._submitter.done():
                self._submitter = asyncio.create_task(self._submit_queue())
        awaited = self._outcomes[key]
        outcome = await asyncio.shield(awaited)
        if self._outcomes.get(key) is awaited:
            del self._outcomes[key]
        return outcome

    def forget(self, keys: list[str]) -> None:
        """Take requests that got no reply off the record, so that they can be submitted again."""
        batches = {b.id: b for key in keys if (b := self._batch_of.pop(key, None))}
        for batch in batches.values():
            left = tuple(key for key in batch.requests if self._batch_of.get(key) is batch)
            self._save(batch.model_copy(update={"requests": left}))

    async def aclose(self) -> None:
        """Leave the batches running. One that is being submitted gets a moment to be confirmed."""
        self._queue.clear()
        if self._submitting.locked():
            await asyncio.wait(self._running, timeout=LAST_SUBMISSION_SECONDS)
        tasks = [*self._running, *filter(None, [self._submitter])]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        if self._uncollected:
            logger.warning(
                "%d requests are left in batches. They are charged for, and count in the run's "
                "cost once `resume` has collected them",
                len(self._uncollected),
            )

    async def _submit_queue(self) -> None:
        while self._queue:
            seen = 0
            while seen < len(self._queue):  # Until no more requests are arriving.
                seen = len(self._queue)
                await asyncio.sleep(WAITS_BETWEEN_POLLS * self._batching.patience.first_wait)
            if self._most_requests and self._running:
                await asyncio.wait(self._running)
            elif requests := self._next_batch():
                keys = [request.custom_id for request in requests]
                self._start(self._submit(requests), keys)

    def _next_batch(self) -> list[EncodedBatchRequest]:
        """Take from the queue as many requests as the provider accepts in one batch."""
        model = self._service.model
        taken: list[EncodedBatchRequest] = []
        left = []
        most = min(self._most_requests or math.inf, model.batch_max_requests or math.inf)
        room = model.batch_max_bytes or math.inf
        for request in self._queue:
            size = model.batch_request_size(request) + len(self._prefix)
            fits = request.group == self._queue[0].group and len(taken) < most and size <= room
            if fits or not taken:
                taken.append(request)
                room -= size
            else:
                left.append(request)
        self._queue = left
        return taken

    async def _submit(self, requests: list[EncodedBatchRequest]) -> None:
        keys, model = [request.custom_id for request in requests], self._service.model
        named = [replace(each, custom_id=self._prefix + each.custom_id) for each in requests]
        fault, status = None, 0
        async with self._submitting:
            unconfirmed = Batch(
                id="",
                model_name=model.model_name,
                provider_name=model.system,
                group=requests[0].group,
                status="in_progress",
                created_at=datetime.now(UTC),
                request_count=len(keys),
            )
            batch = SubmittedBatch(
                id=secrets.token_hex(8),
                handle=stored(unconfirmed),
                requests=tuple(keys),
                prefix=self._prefix,
            )
            self._save(batch)
            self._uncollected.update(keys)
            try:
                async with asyncio.timeout(self._service.upload_seconds(named)):
                    handle = await model.batch_create(named)
            except Exception as error:  # noqa: BLE001 - SDKs meet a malformed body with any error
                fault = fault_of(error, self._service.endpoint)
                status = getattr(error, "status_code", 0)
            else:
                batch = self._confirm(batch, handle)
                logger.info("submitted batch %s of %d requests", handle.id, len(keys))
        if fault is None:
            await self._collect(batch, keys)
        elif isinstance(fault, TransientError) and fault.unreachable:
            await self._try_again(keys, fault, smaller=False)
        elif isinstance(fault, TransientError) and status != 429:  # The batch may exist.
            await self._collect(batch, keys, fault)
        elif (
            isinstance(fault, TransientError) or status == 413 or _QUEUE_IS_FULL.search(str(fault))
        ):
            await self._try_again(keys, fault, smaller=True)
        else:
            self._settle(dict.fromkeys(keys, fault))

    async def _collect(
        self, batch: SubmittedBatch, keys: list[str], fault: ProviderError | None = None
    ) -> None:
        """Settle `keys` from their batch. `fault` is what its submission met, if that is known."""
        self._uncollected.update(keys)
        name = self._service.endpoint.name
        try:
            if not handle_of(batch).id:
                if (found := await self._service.find(batch, self._known_ids)) is None:
                    fault = fault or ProviderError(f"a batch did not reach {name}")
                    return await self._try_again(keys, fault, smaller=False)
                batch = self._confirm(batch, found)
            results = await self._service.results(handle_of(batch))
        except UnreadableBatchError as error:
            if self._batching.submits:
                raise
            given_up = TransientError(f"a batch of {name} is given up", maybe_billed=True)
            logger.info("%s: %s", given_up, error)
            return self._settle(dict.fromkeys(keys, given_up))
        if refusal := self._refusal_for_room(results):
            return await self._try_again(keys, refusal, smaller=True)
        self._setbacks = 0
        if self._most_requests and len(keys) >= self._most_requests:
            self._most_requests = math.ceil(self._most_requests * GROWTH)
        self._settle(self._outcomes_in(results, batch.prefix, keys))
        return None

    def _refusal_for_room(self, results: Results) -> ProviderError | None:
        """The provider's words, if it failed a whole batch because its queue was full."""
        if isinstance(results, ProviderError):
            return results if _QUEUE_IS_FULL.search(str(results)) else None
        said = [result.body or "" if result.status == "errored" else "" for result in results]
        if said and all(map(_QUEUE_IS_FULL.search, said)):
            return ProviderError(server_message(said[0], self._service.endpoint))
        return None

    def _outcomes_in(self, results: Results, prefix: str, keys: list[str]) -> dict[str, Outcome]:
        name = self._service.endpoint.name
        cause, ran = f" ({results})", {}
        if isinstance(results, list):
            cause = ""
            ran = {r.custom_id: r for r in results if r.status in ("succeeded", "errored")}
        # Not submitted again at once: whoever cancelled a batch does not want that.
        stop = RunStoppedError(
            f"a batch of {name} expired, failed or was cancelled before it had answered every "
            f"request{cause}. Resuming submits the rest again"
        )
        unanswered = stop if self._batching.submits else None
        return {key: ran.get(prefix + key, unanswered) for key in keys}

    async def _try_again(self, keys: list[str], fault: ProviderError, *, smaller: bool) -> None:
        """Queue again the requests of a batch that never ran, unless that has become hopeless."""
        self.forget(keys)
        self._uncollected.difference_update(keys)
        patience, is_alone = self._batching.patience, len(self._running) == 1
        if smaller and is_alone:
            self._most_requests = math.ceil(len(keys) / 2)
        elif smaller:  # This run's other batches may be what fills the queue.
            self._most_requests = self._most_requests or len(self._batch_of) + len(keys)
        if not smaller or (is_alone and len(keys) == 1):
            self._setbacks += 1
        asked = fault.retry_after if isinstance(fault, TransientError) else 0
        if self._setbacks >= patience.attempts or asked > patience.longest_retry_after:
            raise RunStoppedError(f"{self._service.endpoint.name} takes no batch just now: {fault}")
        await self._service.pause(self._setbacks + 1, str(fault), asked)
        self._settle(dict.fromkeys(keys))

    def _settle(self, outcomes: dict[str, Outcome]) -> None:
        self.forget([key for key, outcome in outcomes.items() if not _succeeded(outcome)])
        self._uncollected.difference_update(outcomes)
        for key, outcome in outcomes.items():
            self._outcomes[key].set_result(outcome)

    def _confirm(self, batch: SubmittedBatch, handle: Batch) -> SubmittedBatch:
        self._known_ids.add(handle.id)
        confirmed = batch.model_copy(update={"handle": stored(handle)})
        self._save(confirmed)
        return confirmed

    def _save(self, batch: SubmittedBatch) -> None:
        self._batching.log.save_batch(batch)
        self._batch_of.update(dict.fromkeys(batch.requests, batch))

    def _start(self, work: Coroutine[Any, Any, None], keys: list[str]) -> None:
        """Run `work` in the background, and hand any error of it to all who wait for `keys`."""

        def finish(task: asyncio.Task[None]) -> None:
            self._running.discard(task)
            if not task.cancelled() and (error := task.exception()):
                fault = error if isinstance(error, ProviderError) else RunStoppedError(str(error))
                for key in keys:
                    self._outcomes[key].set_result(fault)

        task = asyncio.create_task(work)
        self._running.add(task)
        task.add_done_callback(finish)


def _succeeded(outcome: Outcome) -> bool:
    return isinstance(outcome, BatchResult) and outcome.status == "succeeded"

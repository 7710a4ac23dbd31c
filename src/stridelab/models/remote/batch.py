"""Sends requests through a provider's batch API, which takes up to a day at half the price."""

import asyncio
import json
import logging
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from itertools import count
from typing import Any

from pydantic import TypeAdapter
from pydantic_ai.exceptions import ModelHTTPError
from pydantic_ai.models import Model
from pydantic_ai.models.batch import Batch, BatchRequest, BatchResult, EncodedBatchRequest

from stridelab.errors import ProviderError, RunStoppedError
from stridelab.models.prices import BATCH_PRICE_SHARE
from stridelab.models.protocol import Reply, Wait
from stridelab.models.providers import Endpoint
from stridelab.models.remote.api import Api
from stridelab.models.remote.batch_log import Batching, SubmittedBatch
from stridelab.models.remote.errors import outcome_of, reply_despite
from stridelab.models.remote.messages import library_request, reply_of
from stridelab.models.remote.quirks import Attempt
from stridelab.models.retry import TransientError
from stridelab.values import digest

WAITS_BETWEEN_POLLS = 4
"""Batches are gathered and polled at this multiple of the pauses between attempts."""
LAST_SUBMISSION_SECONDS = 1

logger = logging.getLogger(__name__)
_HANDLE = TypeAdapter(Batch)


class BatchApi(Api):
    """Requests that arrive together form a batch. It serves one run, and so one event loop."""

    def __init__(self, endpoint: Endpoint, batching: Batching) -> None:
        super().__init__(endpoint)
        # A batch has one set of headers, so its requests cannot each choose the API's version.
        self._version_headers = dict(endpoint.provider.temperature_headers)
        self._batching = batching
        self._submitted: dict[str, SubmittedBatch] | None = None
        self._queue: list[EncodedBatchRequest] = []
        self._results: dict[str, asyncio.Future[BatchResult | ProviderError]] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._submitting = asyncio.Lock()

    async def send(self, attempt: Attempt, seconds: float) -> Reply:
        """Wait for the batch that holds this request, however many `seconds` it takes."""
        endpoint = self._endpoint
        if attempt.request.extra_body and endpoint.prefix == "google":
            raise RunStoppedError(f"{endpoint.name} takes no extra_body in a batch")
        attempt = replace(attempt, quirks=attempt.quirks | {"responses_api"})
        asked = attempt.request.model_dump(exclude_defaults=True)
        key = digest([endpoint.name, endpoint.url, asked, attempt.token_limit])
        messages, settings, parameters = library_request(attempt, endpoint)
        settings.pop("extra_headers", None)
        request = BatchRequest(
            custom_id=key,
            messages=messages,
            model_settings=settings,
            model_request_parameters=parameters,
        )
        async with self._model(attempt) as model:
            with self._explained():
                encoded = await model.batch_encode(request)
        result = await asyncio.shield(self._result_of(model, encoded))
        self._results.pop(key, None)
        if isinstance(result, ProviderError):
            raise copy(result)
        try:
            reply = self._decoded(model, result, request)
        except ProviderError:
            self._forget([key])
            raise
        cost = reply.cost and reply.cost * BATCH_PRICE_SHARE
        return reply.model_copy(update={"cost": cost})

    async def aclose(self) -> None:
        """Leave the batches running. One that is being submitted gets a moment to go on record."""
        self._queue.clear()
        if self._submitting.locked():
            await asyncio.wait(self._tasks, timeout=LAST_SUBMISSION_SECONDS)
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await super().aclose()

    @property
    def _batch_by_request(self) -> dict[str, SubmittedBatch]:
        if self._submitted is None:
            batches = self._batching.log.batches()
            self._submitted = {key: batch for batch in batches for key in batch.requests}
        return self._submitted

    def _result_of(
        self, model: Model, request: EncodedBatchRequest
    ) -> asyncio.Future[BatchResult | ProviderError]:
        key, loop = request.custom_id, asyncio.get_running_loop()
        if key in self._results:
            return self._results[key]
        if batch := self._batch_by_request.get(key):
            keys = [other for other in batch.requests if other not in self._results]
            self._results |= {other: loop.create_future() for other in keys}
            self._start(self._collect(model, batch, keys))
        else:
            self._results[key] = loop.create_future()
            self._queue.append(request)
            if len(self._queue) == 1:
                self._start(self._submit_queue(model))
        return self._results[key]

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _submit_queue(self, model: Model) -> None:
        """Submit what is queued, once no more requests are arriving."""
        seen = 0
        while seen < len(self._queue):
            seen = len(self._queue)
            await asyncio.sleep(WAITS_BETWEEN_POLLS * self._batching.patience.first_wait)
        queue, self._queue = self._queue, []
        for requests in _within_limits(model, queue):
            keys = [request.custom_id for request in requests]
            with self._failing(keys):
                async with self._submitting:
                    with self._explained():
                        handle = await model.batch_create(requests)
                    batch = SubmittedBatch(id=handle.id, handle=_stored(handle), requests=(*keys,))
                    self._save(batch)
                logger.info("submitted batch %s of %d requests", batch.id, len(keys))
                self._start(self._collect(model, batch, keys))

    async def _collect(self, model: Model, batch: SubmittedBatch, keys: list[str]) -> None:
        with self._failing(keys):
            results = {result.custom_id: result for result in await self._poll(model, batch)}
            answered = {key for key, result in results.items() if result.status == "succeeded"}
            self._forget([key for key in keys if key not in answered])
            for key in keys:
                lost = BatchResult(custom_id=key, status="expired")
                self._results[key].set_result(results.get(key, lost))

    async def _poll(self, model: Model, batch: SubmittedBatch) -> list[BatchResult]:
        """The batch's results, once it has ended. A batch that is lost or has failed has none."""
        patience, name = self._batching.patience, self._endpoint.name
        handle, faults = _HANDLE.validate_python(batch.handle), 0
        for polls in count():
            cause = f"{name} is working on batch {batch.id} of {handle.request_count:,} requests"
            try:
                handle = await model.batch_status(handle)
                if handle.status == "ended":
                    return await model.batch_results(handle)
                faults = 0
            except Exception as error:  # noqa: BLE001 - the SDKs meet a malformed body with any error
                if _is_lost(error):
                    break
                fault, faults = outcome_of(error, self._endpoint), faults + 1
                if not isinstance(fault, TransientError) or faults >= patience.attempts:
                    raise RunStoppedError(f"batch {batch.id} cannot be read: {fault}") from None
                cause = str(fault)
            seconds = WAITS_BETWEEN_POLLS * patience.backoff(polls + 1)
            self._batching.on_wait(Wait(model=name, seconds=seconds, cause=cause))
            await asyncio.sleep(seconds)
        return []

    def _decoded(self, model: Model, result: BatchResult, request: BatchRequest) -> Reply:
        if result.status in ("expired", "canceled"):
            # Not retried at once: whoever cancelled a batch does not want it sent again.
            raise RunStoppedError(
                f"a batch of {self._endpoint.name} expired, failed or was cancelled before it had "
                "answered every request. Resuming submits the rest again"
            )
        try:
            response = model.batch_decode(result, request)
        except Exception as error:  # noqa: BLE001 - the SDKs meet a malformed body with any error
            return reply_despite(error, self._endpoint)
        return reply_of(response, self._endpoint)

    def _save(self, batch: SubmittedBatch) -> None:
        self._batching.log.save_batch(batch)
        self._batch_by_request.update(dict.fromkeys(batch.requests, batch))

    def _forget(self, keys: list[str]) -> None:
        """Take requests that got no reply off the record, so that they are submitted again."""
        batches = {b.id: b for key in keys if (b := self._batch_by_request.pop(key, None))}
        for batch in batches.values():
            left = tuple(key for key in batch.requests if key in self._batch_by_request)
            self._save(batch.model_copy(update={"requests": left}))

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """Turn an error of the provider library into a `ProviderError`."""
        try:
            yield
        except Exception as error:  # noqa: BLE001 - the SDKs meet a malformed body with any error
            outcome = outcome_of(error, self._endpoint)
            fault = outcome if isinstance(outcome, ProviderError) else ProviderError(outcome.detail)
            raise fault from None

    @contextmanager
    def _failing(self, keys: list[str]) -> Iterator[None]:
        """Hand an error to all who wait for `keys`, since no one awaits the background task."""
        try:
            yield
        except Exception as error:  # noqa: BLE001 - raised again in `send`
            fault = error if isinstance(error, ProviderError) else RunStoppedError(str(error))
            for key in keys:
                self._results[key].set_result(fault)


def _within_limits(
    model: Model, requests: list[EncodedBatchRequest]
) -> Iterator[list[EncodedBatchRequest]]:
    """Split `requests` into batches that the provider accepts."""
    for group in dict.fromkeys(request.group for request in requests):
        batch: list[EncodedBatchRequest] = []
        size = 0
        for request in (request for request in requests if request.group == group):
            added = model.batch_request_size(request)
            too_large = model.batch_max_bytes and size + added > model.batch_max_bytes
            if batch and (too_large or len(batch) == model.batch_max_requests):
                yield batch
                batch, size = [], 0
            batch.append(request)
            size += added
        yield batch


def _stored(handle: Batch) -> dict[str, Any]:
    """The handle as JSON, less the hash of the key, which collecting does not need."""
    group = json.dumps(json.loads(handle.group) | {"credential": ""}, sort_keys=True)
    stored: dict[str, Any] = _HANDLE.dump_python(replace(handle, group=group), mode="json")
    return stored


def _is_lost(error: Exception) -> bool:
    """Whether the provider no longer has the batch, or reports that all of it failed."""
    is_gone = isinstance(error, ModelHTTPError) and error.status_code == 404
    return is_gone or type(error).__name__ == "BatchJobError"

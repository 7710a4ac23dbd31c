"""Follows one batch at its provider, from a submission of unknown fate to its results."""

import asyncio
import json
from collections.abc import AsyncIterator, Awaitable, Callable, Container
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import count
from typing import Any, NamedTuple, TypeAlias, TypeVar, cast

from pydantic import TypeAdapter
from pydantic_ai.exceptions import ModelAPIError, ModelHTTPError
from pydantic_ai.models import Model
from pydantic_ai.models.batch import Batch, BatchResult, EncodedBatchRequest

from stridelab.errors import ProviderError, RunStoppedError
from stridelab.models.protocol import Wait
from stridelab.models.providers import Endpoint
from stridelab.models.remote.batch_log import Batching, SubmittedBatch
from stridelab.models.remote.errors import fault_of, server_message

WAITS_BETWEEN_POLLS = 4
"""Batches are gathered and polled at this multiple of the pauses between attempts."""
BASE_UPLOAD_SECONDS = 300
SLOWEST_BYTES_PER_SECOND = 100_000
READ_SECONDS = 1800
"""For one attempt at reading a batch's state and downloading its results."""

_HANDLE = TypeAdapter(Batch)
ResultT = TypeVar("ResultT")
Results: TypeAlias = list[BatchResult] | ProviderError
"""A batch that ran none of its requests may give only a cause."""

CLOCK_ERROR = timedelta(minutes=10)
NEWEST_ALWAYS_READ = 5
"""So many batches are considered whatever their dates, in case this machine's clock is far off."""


class UnreadableBatchError(RunStoppedError):
    """The provider does not say what became of a batch, which may well have been paid for."""


@dataclass(frozen=True)
class BatchService:
    """One model's batch API."""

    model: Model
    endpoint: Endpoint
    batching: Batching

    def upload_seconds(self, requests: list[EncodedBatchRequest]) -> float:
        """How long the provider may take to confirm a batch of `requests`."""
        sending = sum(len(request.body) for request in requests) / SLOWEST_BYTES_PER_SECOND
        return self.batching.patience.timeout or BASE_UPLOAD_SECONDS + sending

    async def find(self, batch: SubmittedBatch, known: Container[str]) -> Batch | None:
        """The provider's batch for a submission that got no answer, or None if it made none.

        Not every provider lets a batch be named, so it is told by the requests in its results,
        once it has ended. Those with a `known` id are passed over.
        """
        sought, sdk = handle_of(batch), cast(Any, self.model).client
        own = {batch.prefix + key for key in batch.requests}
        others: set[str] = set()
        # A gateway can give up while the provider is still making the batch.
        patience, waited = self.batching.patience, 0.0
        for polls in count(1):
            ids = await self._read(lambda: _batches_like(sought, self.endpoint.prefix, sdk), sought)
            possible = [each for each in ids if each not in known and each not in others]
            for candidate in (replace(sought, id=each) for each in possible):
                results = await self._read(partial(self._results_if_any, candidate), sought)
                if results is not None:
                    if any(result.custom_id in own for result in results):
                        return candidate
                    others.add(candidate.id)
            is_settled = waited >= WAITS_BETWEEN_POLLS * patience.longest_wait
            if others.issuperset(possible) and (is_settled or polls > patience.attempts):
                break
            cause = f"{self.endpoint.name} did not confirm a batch, so it is being looked for"
            waited += await self.pause(polls, cause)
        return None

    async def results(self, handle: Batch) -> Results:
        """Wait for a batch to end."""
        if not self.batching.submits:
            # One that has ended cannot be cancelled. Any other fault is met again below.
            with suppress(ModelAPIError):
                await self.model.batch_cancel(handle)
        polls, size = 0, handle.request_count
        while (results := await self._read(lambda: self._outcome(handle), handle)) is None:
            polls += 1
            cause = f"{self.endpoint.name} is working on batch {handle.id} of {size:,} requests"
            await self.pause(polls, cause)
        return results

    async def pause(self, number: int, cause: str, at_least: float = 0) -> float:
        """Wait for longer, the higher the `number` of the pause, and return the seconds."""
        seconds = max(at_least, WAITS_BETWEEN_POLLS * self.batching.patience.backoff(number))
        self.batching.on_wait(Wait(model=self.endpoint.name, seconds=seconds, cause=cause))
        await asyncio.sleep(seconds)
        return seconds

    async def _outcome(self, handle: Batch) -> Results | None:
        """None while the batch is running."""
        handle = await self.model.batch_status(handle)
        try:
            return await self.model.batch_results(handle) if handle.status == "ended" else None
        except ModelHTTPError as error:
            if type(error).__name__ != "BatchJobError":  # Pydantic AI does not export it.
                raise
            return ProviderError(server_message(error.body, self.endpoint))

    async def _results_if_any(self, handle: Batch) -> list[BatchResult] | None:
        """Like `_outcome`, for a batch that may be anyone's, and whose results may be gone."""
        try:
            outcome = await self._outcome(handle)
        except ModelHTTPError as error:
            if error.status_code != 404:
                raise
            return []
        return [] if isinstance(outcome, ProviderError) else outcome

    async def _read(self, read: Callable[[], Awaitable[ResultT]], handle: Batch) -> ResultT:
        """Reading costs nothing, so it is tried again after any fault."""
        attempts, name = self.batching.patience.attempts, self.endpoint.name
        for attempt in range(1, attempts + 1):
            try:
                async with asyncio.timeout(self.batching.patience.timeout or READ_SECONDS):
                    return await read()
            except Exception as error:  # noqa: BLE001 - SDKs meet a malformed body with any error
                fault = fault_of(error, self.endpoint)
                status = getattr(error, "status_code", None)
                if status in (401, 403, 404, 405):
                    fault = ProviderError(f"HTTP {status}: {server_message(error, self.endpoint)}")
                    if attempt > 1:
                        break
            if attempt < attempts:
                await self.pause(attempt, str(fault))
        what = f"batch {handle.id} of {name} cannot be read"
        if not handle.id:
            what = f"{name} did not confirm a batch, and its batches cannot be listed"
        raise UnreadableBatchError(
            f"{what} ({fault}). It may have been paid for, so it is not submitted again. Resume "
            "with the account's key to look again, or with --no-batch to give it up"
        )


def handle_of(batch: SubmittedBatch) -> Batch:
    return _HANDLE.validate_python(batch.handle)


def stored(handle: Batch) -> dict[str, Any]:
    """The handle as JSON, less the hash of the key, which collecting does not need."""
    group = json.dumps(json.loads(handle.group) | {"credential": ""}, sort_keys=True)
    fields: dict[str, Any] = _HANDLE.dump_python(replace(handle, group=group), mode="json")
    return fields


class _Listed(NamedTuple):
    id: str
    created: datetime | None
    requests: int | None
    """None or 0 where the provider does not tell."""


async def _batches_like(sought: Batch, provider: str, sdk: Any) -> list[str]:
    """The ids of the account's batches that could be `sought`, by their date and size.

    Pydantic AI lists no batches, so each provider's own SDK does.
    """
    ids, read = [], 0
    async for batch in _NEWEST_FIRST[provider](sdk):
        read += 1
        is_older = batch.created and batch.created < sought.created_at - CLOCK_ERROR
        if is_older and read > NEWEST_ALWAYS_READ:
            break
        if batch.requests in (None, 0, sought.request_count):
            ids.append(batch.id)
    return ids


async def _openai(sdk: Any) -> AsyncIterator[_Listed]:
    async for batch in _checked(await sdk.batches.list(limit=100)):
        created = datetime.fromtimestamp(batch.created_at, UTC)
        yield _Listed(batch.id, created, batch.request_counts and batch.request_counts.total)


async def _anthropic(sdk: Any) -> AsyncIterator[_Listed]:
    async for batch in _checked(await sdk.beta.messages.batches.list(limit=100)):
        counts = batch.request_counts
        ended = counts.succeeded + counts.errored + counts.canceled + counts.expired
        yield _Listed(batch.id, batch.created_at, counts.processing + ended)


async def _google(sdk: Any) -> AsyncIterator[_Listed]:
    # The version in which Pydantic AI makes its batches, which is not the SDK's own default.
    config = {"page_size": 100, "http_options": {"api_version": "v1beta"}}
    async for job in await sdk.aio.batches.list(config=config):
        if job.display_name in (None, "pydantic-ai-batch"):
            yield _Listed(job.name, job.create_time, None)


def _checked(page: Any) -> Any:
    """The SDKs take any body for an empty list, which would pass for proof that no batch exists."""
    if page.data is None:
        raise ValueError("the reply is not a list of batches")
    return page


_NEWEST_FIRST = {"openai": _openai, "anthropic": _anthropic, "google": _google}

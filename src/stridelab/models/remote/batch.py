"""Sends requests through a provider's batch API, which takes up to a day at half the price."""

import asyncio
import json
from copy import copy
from dataclasses import replace
from functools import cached_property

from pydantic_ai.models import Model
from pydantic_ai.models.batch import BatchRequest, BatchResult, EncodedBatchRequest

from stridelab.errors import ProviderError, RunStoppedError
from stridelab.models.protocol import Reply
from stridelab.models.providers import Endpoint
from stridelab.models.remote.api import Api
from stridelab.models.remote.batch_job import WAITS_BETWEEN_POLLS, BatchService
from stridelab.models.remote.batch_log import Batching
from stridelab.models.remote.batch_queue import BatchQueue
from stridelab.models.remote.errors import fault_of, reply_despite
from stridelab.models.remote.messages import library_request, reply_of
from stridelab.models.remote.quirks import Attempt
from stridelab.models.remote.sent import unsent_settings
from stridelab.models.retry import AdjustedError
from stridelab.values import digest


class BatchApi(Api):
    """Sends requests that arrive together as one batch. It serves one run, so one event loop."""

    def __init__(self, endpoint: Endpoint, batching: Batching) -> None:
        super().__init__(endpoint)
        # A batch has one set of headers, so its requests cannot each choose the API's version.
        self._version_headers = dict(endpoint.provider.temperature_headers)
        self._batching = batching
        self._answered: set[str] = set()
        self._claims = 0
        """How many requests have come for a reply that is on record."""

    async def is_batched(self, attempt: Attempt) -> bool:
        """Whether a batch is to answer `attempt`.

        When a run resumes, the requests that are already paid for go first, so that new ones
        cannot take their place under a cap.
        """
        if self._queue.is_on_record(self._key(attempt)):
            self._claims += 1
            return True
        seen = None
        while self._queue.is_resumed and seen != self._claims:
            seen = self._claims
            await asyncio.sleep(WAITS_BETWEEN_POLLS * self._batching.patience.first_wait)
        self._queue.is_resumed = False
        return self._batching.submits

    async def send(self, attempt: Attempt, seconds: float) -> Reply:
        """Wait for the batch that holds this request, however many `seconds` it takes."""
        endpoint, key = self._endpoint, self._key(attempt)
        if not (self._batching.submits or self._queue.is_on_record(key)):
            return await super().send(attempt, seconds)
        if attempt.request.extra_body and endpoint.prefix == "google":
            raise RunStoppedError(f"{endpoint.name} takes no extra_body in a batch")
        attempt = replace(attempt, quirks=attempt.quirks | {"responses_api"})
        messages, settings, parameters = library_request(attempt, endpoint)
        settings.pop("extra_headers", None)
        request = BatchRequest(
            custom_id=key,
            messages=messages,
            model_settings=settings,
            model_request_parameters=parameters,
        )
        async with self._model(attempt) as model:
            try:
                encoded = await model.batch_encode(request)
            except Exception as error:  # noqa: BLE001 - the SDKs refuse a request with any error
                raise fault_of(error, endpoint) from None
        body = json.loads(encoded.body)
        # A request that is already paid for is collected as it is.
        unsent = unsent_settings(attempt, body, endpoint, refuse=not self._queue.is_on_record(key))
        # In ASCII, as Pydantic AI reads a batch's file back in lines, and U+2028 would end one.
        encoded = replace(encoded, body=json.dumps(body, separators=(",", ":")))
        result = await self._result(encoded, BatchService(model, endpoint, self._batching))
        try:
            reply = self._decoded(model, result, request)
        except ProviderError:
            self._queue.forget([key])
            raise
        # Trials that send the very same request share one reply, which is paid for once.
        is_shared = key in self._answered
        self._answered.add(key)
        return reply.model_copy(update={"unsent": unsent, "cached": is_shared})

    async def aclose(self) -> None:
        await self._queue.aclose()
        await super().aclose()

    @cached_property
    def _queue(self) -> BatchQueue:
        """Made on first use, since the log can be read only from the event loop's thread."""
        return BatchQueue(self._batching)

    def _key(self, attempt: Attempt) -> str:
        asked = attempt.request.model_dump(exclude_defaults=True)
        return digest([self._endpoint.name, self._endpoint.url, asked, attempt.token_limit])

    async def _result(self, request: EncodedBatchRequest, service: BatchService) -> BatchResult:
        while (outcome := await self._queue.outcome(request, service)) is None:
            if not self._batching.submits:
                raise AdjustedError(f"a batch of {self._endpoint.name} left a request unanswered")
        if isinstance(outcome, ProviderError):
            raise copy(outcome)
        return outcome

    def _decoded(self, model: Model, result: BatchResult, request: BatchRequest) -> Reply:
        try:
            response = model.batch_decode(result, request)
        except Exception as error:  # noqa: BLE001 - the SDKs meet a malformed body with any error
            return reply_despite(error, self._endpoint)
        return reply_of(response, self._endpoint)

"""A model behind an HTTP API. Each call is one attempt, within a deadline."""

import asyncio
import logging
import re
import threading
from collections.abc import Set
from dataclasses import replace
from typing import TYPE_CHECKING

from stridelab.errors import ProviderError
from stridelab.models.protocol import Reply, Request
from stridelab.models.providers import Endpoint
from stridelab.models.remote.batch_log import Batching
from stridelab.models.remote.quirks import (
    ADJUSTMENTS,
    RESPONSES_ONLY_MODELS,
    Attempt,
    Quirk,
    adjusted,
    quirks_in,
    room_for_reply,
)
from stridelab.models.retry import AdjustedError, RejectedError, TransientError

if TYPE_CHECKING:
    from stridelab.models.remote.api import Api

PROBE_TOKENS = 16
BASE_DEADLINE_SECONDS = 120
SLOWEST_TOKENS_PER_SECOND = 25

logger = logging.getLogger(__name__)
_importing = threading.Lock()


class RemoteModel:
    def __init__(
        self, endpoint: Endpoint, timeout: float | None, batching: Batching | None = None
    ) -> None:
        self.address = endpoint.url
        self._endpoint = endpoint
        self._timeout = timeout
        self._batching = batching if endpoint.provider.has_batch_api else None
        self._quirks: frozenset[Quirk] = frozenset()
        if endpoint.provider.has_responses_api and RESPONSES_ONLY_MODELS.match(endpoint.model):
            self._quirks = frozenset(["responses_api"])
        self._takes_optional_fields = bool(endpoint.provider.optional_fields)
        self._answers_directly = False
        self._api: Api | None = None

    async def token_limit(self, request: Request) -> int:
        reasoning = (await self._load()).reasoning
        request = adjusted(request, self._quirks)
        if reasoning == "always" and request.reasoning_effort == "none":
            # The model is asked for its lowest effort, and still needs room to think.
            request = request.model_copy(update={"reasoning_effort": "low"})
        # Only models that reason have any of the other quirks.
        may_reason = reasoning != "never" or bool(self._quirks)
        has_room = not self._quirks & {"never_reasons", "short_replies"}
        return request.token_limit(reasons_by_default=may_reason and has_room)

    async def is_batched(self, request: Request, token_limit: int) -> bool:
        """Whether a batch is to answer `request`."""
        api = await self._load()
        return await api.is_batched(Attempt(request, token_limit, self._quirks))

    async def complete(self, request: Request, token_limit: int) -> Reply:
        if token_limit < await self.token_limit(request):
            raise AdjustedError(f"{self._endpoint.name} turned out to need a higher token limit")
        attempt = Attempt(request, token_limit, self._quirks, self._takes_optional_fields)
        reply = await self._send_within_context(attempt)
        is_cut = not self._endpoint.provider.hosted and _lacked_room_to_think(attempt, reply)
        if is_cut or (reply.finish != "overflow" and await self._grammar_hid_thinking(attempt)):
            raise self._adjust({"thinks_first"}, reply)
        return reply

    async def aclose(self) -> None:
        if self._api:
            await self._api.aclose()

    def _adjust(self, quirks: Set[Quirk], discarded: Reply | None = None) -> AdjustedError:
        for quirk in quirks - self._quirks:
            logger.warning("%s %s", self._endpoint.name, ADJUSTMENTS[quirk])
        self._quirks |= quirks
        return AdjustedError(f"the request to {self._endpoint.name} needs adjusting", discarded)

    async def _grammar_hid_thinking(self, attempt: Attempt) -> bool:
        """llama.cpp applies a grammar from the first token. A few free tokens show what it hid."""
        api = await self._load()
        may_think = attempt.request.reasoning_effort is None and not self._answers_directly
        if not (api.is_llama_cpp and attempt.grammar and may_think):
            return False
        probe = replace(attempt, token_limit=PROBE_TOKENS, optional_fields=False)
        thinks = bool((await self._send(probe)).reasoning.strip())
        self._answers_directly = not thinks
        return thinks

    async def _send_within_context(self, attempt: Attempt) -> Reply:
        """Some servers count the token limit into the context, and so refuse a prompt that fits."""
        reply, limit = await self._send_to_strict_server(attempt), attempt.token_limit or 0
        if reply.finish != "overflow" or not re.search(rf"\b{limit}\b", reply.detail):
            return reply
        room = room_for_reply(reply.detail, limit)
        if room is not None and not 0 < room < limit:
            return reply
        shorter = await self._send_to_strict_server(replace(attempt, token_limit=room))
        if shorter.finish == "truncated":
            return shorter.model_copy(update={"finish": "overflow", "detail": reply.detail})
        return shorter

    async def _send_to_strict_server(self, attempt: Attempt) -> Reply:
        """If the server rejects the optional fields, do without them from now on."""
        try:
            return await self._send(attempt)
        except RejectedError as error:
            # llama.cpp takes grammars, so one that it cannot parse is a fault worth hearing of.
            if not attempt.optional_fields or "parse grammar" in str(error):
                raise
        reply = await self._send(replace(attempt, optional_fields=False))
        if self._takes_optional_fields:
            logger.info("%s rejects a seed or a grammar, so neither is sent", self._endpoint.name)
        self._takes_optional_fields = False
        return reply

    async def _send(self, attempt: Attempt) -> Reply:
        api = await self._load()
        tokens = attempt.token_limit or await self.token_limit(attempt.request)
        seconds = self._timeout or BASE_DEADLINE_SECONDS + tokens / SLOWEST_TOKENS_PER_SECOND
        try:
            return await api.send(attempt, seconds)
        except TransientError:
            raise
        except ProviderError as error:
            found = quirks_in(str(error)) - attempt.quirks
            if not self._endpoint.provider.has_responses_api:
                found -= {"responses_api"}
            if found:
                raise self._adjust(found) from None
            raise

    async def _load(self) -> "Api":
        """Importing a provider's SDK takes seconds, which must not block the event loop."""
        return self._api or await asyncio.to_thread(self._load_in_thread)

    def _load_in_thread(self) -> "Api":
        with _importing:
            from stridelab.models.remote.api import Api
            from stridelab.models.remote.batch import BatchApi

            if self._api is None:
                endpoint, batching = self._endpoint, self._batching
                self._api = BatchApi(endpoint, batching) if batching else Api(endpoint)
            return self._api


def _lacked_room_to_think(attempt: Attempt, reply: Reply) -> bool:
    """Whether a model that nobody knew to reason did so, and ran into a limit meant for answers."""
    request = attempt.request
    had_no_room = request.max_tokens is None and attempt.token_limit == request.answer_tokens
    is_news = request.reasoning_effort is None and "thinks_first" not in attempt.quirks
    return reply.finish == "truncated" and bool(reply.reasoning.strip()) and had_no_room and is_news

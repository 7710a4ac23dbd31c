"""Retries a request after a provider's temporary faults, which never count against the model."""

import asyncio
import logging
import random
from collections.abc import Callable

from pydantic import Field

from stridelab.errors import ProviderError, RunStoppedError
from stridelab.models.protocol import Model, Reply, Request, Wait
from stridelab.values import Frozen

ATTEMPTS_AT_A_DEAD_ADDRESS = 4

logger = logging.getLogger(__name__)


class TransientError(ProviderError):
    """A temporary fault: a rate limit, a server error, a hang or a broken reply."""

    def __init__(
        self,
        cause: str,
        *,
        retry_after: float | None = None,
        maybe_billed: bool = False,
        unreachable: bool = False,
    ) -> None:
        super().__init__(cause)
        self.retry_after = retry_after
        self.maybe_billed = maybe_billed
        self.unreachable = unreachable


class RejectedError(ProviderError):
    """The server finds this request invalid, so sending it again is of no use."""


class AdjustedError(ProviderError):
    """The model turned out to need another form of request, which the next attempt will have."""


class Patience(Frozen):
    """How long to keep trying one request. Times are in seconds."""

    timeout: float | None = Field(default=None, gt=0)
    """For one attempt. By default 120, and 1 more for every 25 tokens that the reply may take."""
    attempts: int = Field(default=12, ge=1)
    first_wait: float = Field(default=0.25, ge=0)
    """Doubles with each attempt, up to `longest_wait`."""
    longest_wait: float = Field(default=15, ge=0)
    longest_retry_after: float = Field(default=300, ge=0)
    """A server that asks for a longer wait stops the run, as a spent quota does."""

    def backoff(self, attempt: int) -> float:
        """The seconds to wait after attempt number `attempt`, counted from 1."""
        return min(self.first_wait * 2.0 ** min(attempt - 1, 60), self.longest_wait)


class Retrying:
    def __init__(
        self, model: Model, name: str, patience: Patience, on_wait: Callable[[Wait], None]
    ) -> None:
        self._model = model
        self._name = name
        self._patience = patience
        self._on_wait = on_wait
        self._ever_reached = False
        self._jitter = random.Random()

    async def complete(self, request: Request) -> Reply:
        attempt = 0
        while True:
            attempt += 1
            try:
                reply = await self._model.complete(request)
            except AdjustedError:
                # This ends, since a model has few quirks and each is adjusted for once.
                attempt -= 1
                continue
            except TransientError as error:
                self._ever_reached |= not error.unreachable
                wait = Wait(
                    model=self._name,
                    seconds=self._pause(error, attempt),
                    cause=str(error),
                    retries_left=self._attempts_allowed() - attempt,
                )
            else:
                self._ever_reached = True
                return reply
            logger.info("attempt %d failed, waiting %.3g s: %s", attempt, wait.seconds, wait.cause)
            self._on_wait(wait)
            await asyncio.sleep(wait.seconds)

    def _attempts_allowed(self) -> int:
        attempts = self._patience.attempts
        return attempts if self._ever_reached else min(ATTEMPTS_AT_A_DEAD_ADDRESS, attempts)

    def _pause(self, error: TransientError, attempt: int) -> float:
        """The seconds until the next attempt. Raises if there is to be none."""
        patience, asked = self._patience, error.retry_after or 0
        if not self._ever_reached and attempt >= self._attempts_allowed():
            raise RunStoppedError(
                f"{error}. Check the address, and that the server is up"
            ) from None
        if asked > patience.longest_retry_after:
            raise RunStoppedError(f"{error}. It asks for a wait of {asked:,.0f} s") from None
        if attempt >= patience.attempts:
            raise ProviderError(f"{error} (the last of {attempt} attempts)") from None
        return max(asked, patience.backoff(attempt) * self._jitter.uniform(0.5, 1))

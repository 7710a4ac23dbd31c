"""The record of batches that were submitted, from which a resumed run collects their results."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from pydantic import JsonValue

from stridelab.models.protocol import Wait
from stridelab.models.retry import Patience
from stridelab.values import Frozen


class SubmittedBatch(Frozen):
    """The record of a batch. It is stored first, so that no fault can hide one that is paid for."""

    id: str
    """Names this record. The provider's name for the batch is in the handle."""
    handle: dict[str, JsonValue]
    """What the provider library needs to find the batch again. It holds no key.

    Its `id` is empty until the provider is known to have the batch.
    """
    requests: tuple[str, ...]
    """The digests of the requests whose replies are to be had from it."""
    prefix: str = ""
    """Comes before each digest in the batch, and tells this run's batches from any other's."""


class BatchLog(Protocol):
    def batches(self) -> list[SubmittedBatch]: ...

    def save_batch(self, batch: SubmittedBatch) -> None:
        """Store `batch`, in place of an earlier one with its id."""
        ...


@dataclass(frozen=True)
class Batching:
    log: BatchLog
    patience: Patience
    on_wait: Callable[[Wait], None]
    submits: bool
    """False if requests are sent directly, once the batches on record have been wound up."""

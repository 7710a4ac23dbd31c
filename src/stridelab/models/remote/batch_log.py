"""The record of batches that were submitted, from which a resumed run collects their results."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from pydantic import JsonValue

from stridelab.models.protocol import Wait
from stridelab.models.retry import Patience
from stridelab.values import Frozen


class SubmittedBatch(Frozen):
    id: str
    handle: dict[str, JsonValue]
    """What the provider library needs to find the batch again. It holds no key."""
    requests: tuple[str, ...]
    """The digests of the requests whose replies are to be had from it."""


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

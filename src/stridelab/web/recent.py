"""Results that a page may come back to, kept under keys that cannot be guessed."""

import secrets
from typing import Generic, TypeVar

from stridelab.errors import InputError

ResultT = TypeVar("ResultT")


class Recent(Generic[ResultT]):
    def __init__(self, size: int, if_gone: str) -> None:
        """Keeps the latest `size`. Asking for another is an `InputError` that says `if_gone`."""
        self._size = size
        self._if_gone = if_gone
        self._kept: dict[str, ResultT] = {}

    def add(self, result: ResultT) -> str:
        key = secrets.token_hex(8)
        self._kept[key] = result
        for stale in list(self._kept)[: -self._size]:
            self._kept.pop(stale, None)
        return key

    def get(self, key: str, *, once: bool = False) -> ResultT:
        if (result := self._kept.pop(key, None) if once else self._kept.get(key)) is None:
            raise InputError(self._if_gone)
        return result

"""What a long calculation is doing just now, for a front that shows it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_listener: ContextVar[Callable[[str], object]] = ContextVar("status", default=lambda words: None)


def doing(words: str) -> None:
    _listener.get()(words)


@contextmanager
def watching(listener: Callable[[str], object]) -> Iterator[None]:
    """`listener` may be called thousands of times a second."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)

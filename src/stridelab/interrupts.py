"""Keeps Ctrl-C from being lost in compiled code that calls back into Python."""

import signal
import threading
from collections.abc import Iterator, Sized
from contextlib import contextmanager
from types import FrameType


@contextmanager
def holding_interrupts() -> Iterator[Sized]:
    """Handle Ctrl-C only after the block. What it gives is empty until one has come.

    The sandbox and HiGHS both swallow a `KeyboardInterrupt` that is raised in a callback.
    """
    held: list[FrameType | None] = []
    handler = signal.getsignal(signal.SIGINT)
    if not callable(handler) or threading.current_thread() is not threading.main_thread():
        yield held
        return
    signal.signal(signal.SIGINT, lambda _, frame: held.append(frame))
    try:
        yield held
    finally:
        signal.signal(signal.SIGINT, handler)
        if held:
            handler(signal.SIGINT, held[0])

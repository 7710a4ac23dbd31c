"""Says on standard error what a long calculation is doing: live in a terminal, or in a log."""

import sys
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from stridelab.cli.common import console
from stridelab.cli.interrupts import exiting_on_interrupt
from stridelab.status import watching
from stridelab.text.display import printable

QUIET_SECONDS = 1.0
LOG_SECONDS = 10.0


@contextmanager
def calculating() -> Iterator[None]:
    """A quick calculation shows nothing. Ctrl-C ends any, even inside compiled code."""
    latest, done, began = deque(["working"], maxlen=1), threading.Event(), time.monotonic()

    def words() -> str:
        return printable(f"{time.monotonic() - began:.0f} s: {latest[0]}")

    def log() -> None:
        while not done.wait(LOG_SECONDS):
            print(words(), file=sys.stderr, flush=True)

    def live() -> None:
        if not done.wait(QUIET_SECONDS):
            from rich.text import Text

            with console(stderr=True).status(Text(words())) as line:
                while not done.wait(0.2):
                    line.update(Text(words()))

    shower = threading.Thread(target=live if sys.stderr.isatty() else log, daemon=True)
    shower.start()
    try:
        with exiting_on_interrupt(done.set), watching(latest.append):
            yield
    finally:
        done.set()
        shower.join()

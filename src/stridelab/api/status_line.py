"""Says on standard error what a long calculation is doing: live in a terminal, or in a log."""

import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from stridelab.status import watching
from stridelab.text.display import printable

QUIET_SECONDS = 1.0
LOG_SECONDS = 10.0


@contextmanager
def showing_status() -> Iterator[Callable[[], None]]:
    """Show what the code inside says that it is `doing`. A quick calculation shows nothing.

    The function that it gives ends the display early, and may be called from any thread.
    """
    latest, done, began = deque(["working"], maxlen=1), threading.Event(), time.monotonic()

    def words() -> str:
        return printable(f"{time.monotonic() - began:.0f} s: {latest[0]}")

    def log() -> None:
        while not done.wait(LOG_SECONDS):
            print(words(), file=sys.stderr, flush=True)

    def live() -> None:
        if not done.wait(QUIET_SECONDS):
            from rich.console import Console
            from rich.text import Text

            with Console(stderr=True, force_jupyter=False).status(Text(words())) as line:
                while not done.wait(0.2):
                    line.update(Text(words()))

    shower = threading.Thread(target=live if sys.stderr.isatty() else log, daemon=True)
    shower.start()
    try:
        with watching(latest.append):
            yield done.set
    finally:
        done.set()
        shower.join()

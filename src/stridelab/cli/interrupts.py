"""Answers Ctrl-C at once, and ends the process soon after whatever it is doing."""

import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from stridelab.cli.common import INTERRUPTED

EXIT_SECONDS = 1.4


@contextmanager
def exiting_on_interrupt(say_last_words: Callable[[], None]) -> Iterator[None]:
    """After Ctrl-C, call `say_last_words` once and exit, by force if an orderly stop is too slow.

    Python runs no signal handler while a solver's compiled code works, but it does write each
    signal to a socket, which another thread can watch. A run's store is safe at any moment.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    acknowledged, unsaid = threading.Event(), threading.Lock()

    def say_once() -> None:
        if unsaid.acquire(blocking=False):
            say_last_words()

    def watch() -> None:
        with receiver:
            while (received := receiver.recv(1)) and received[0] != signal.SIGINT:
                pass
        if received:
            print("\nStopping.", file=sys.stderr, flush=True)
            acknowledged.set()
            time.sleep(EXIT_SECONDS)
            try:
                say_once()
            finally:
                os._exit(INTERRUPTED)

    receiver, sender = socket.socketpair()
    sender.setblocking(False)
    previous = signal.set_wakeup_fd(sender.fileno())
    threading.Thread(target=watch, name="stridelab-interrupts", daemon=True).start()
    try:
        yield
    except KeyboardInterrupt:
        acknowledged.wait(0.1)
        say_once()
        raise
    finally:
        signal.set_wakeup_fd(previous)
        sender.close()

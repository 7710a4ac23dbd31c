"""Lets ordinary code wait for a coroutine, in a notebook too."""

import asyncio
import ctypes
import signal
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, Generic, TypeVar

BUSY_SECONDS = 0.3
"""After an interrupt, code that computes so long without awaiting is stopped by force."""

ResultT = TypeVar("ResultT")


def wait_for(coroutine: Coroutine[Any, Any, ResultT]) -> ResultT:
    """Run `coroutine` to its end. An interrupt cancels it, lets it clean up, and is raised."""
    if _loop_is_running():
        return _in_another_thread(_Job(coroutine))
    in_main_thread = threading.current_thread() is threading.main_thread()
    if in_main_thread and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        return _in_this_thread(_Job(coroutine))
    return asyncio.run(coroutine)


def finish_at_once(start: Callable[[], Coroutine[Any, Any, ResultT]]) -> ResultT:
    """`wait_for` with no event loop, which costs more than most scripts do.

    A coroutine that proves to need a loop is started afresh, so it must be safe to repeat.
    """
    coroutine = start()
    try:
        coroutine.send(None)
    except StopIteration as done:
        result: ResultT = done.value
        return result
    except RuntimeError:  # It asked for the running loop, and there is none.
        pass
    coroutine.close()
    return wait_for(start())


class _Job(Generic[ResultT]):
    """A coroutine with an event loop of its own."""

    def __init__(self, coroutine: Coroutine[Any, Any, ResultT]) -> None:
        self.is_interrupted = False
        self._runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        self._loop = self._runner.get_loop()
        self._task = self._loop.create_task(coroutine)
        self._thread: int | None = None

    def run(self) -> ResultT:
        self._thread = threading.get_ident()
        with self._runner:
            return self._loop.run_until_complete(self._task)

    def interrupt(self) -> None:
        self.is_interrupted = True
        with suppress(RuntimeError):  # The loop is closed, so the job has just ended.
            self._loop.call_soon_threadsafe(self._task.cancel)
            threading.Thread(target=self._stop_if_busy, daemon=True).start()

    def _stop_if_busy(self) -> None:
        """A cancellation arrives only at an `await`, which a long computation does not reach."""
        with suppress(RuntimeError):
            while not self._task.done():
                answered = threading.Event()
                self._loop.call_soon_threadsafe(self._loop.call_later, 0.01, answered.set)
                if not answered.wait(BUSY_SECONDS) and self._thread and not self._task.done():
                    thread = ctypes.c_ulong(self._thread)
                    error = ctypes.py_object(KeyboardInterrupt)
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, error)
                    return


def _in_this_thread(job: _Job[ResultT]) -> ResultT:
    def on_interrupt(*_: object) -> None:
        if job.is_interrupted:
            raise KeyboardInterrupt
        job.interrupt()

    signal.signal(signal.SIGINT, on_interrupt)
    try:
        return job.run()
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        if job.is_interrupted:
            raise KeyboardInterrupt from None


def _in_another_thread(job: _Job[ResultT]) -> ResultT:
    """A notebook's own loop is busy running the cell that waits."""
    with ThreadPoolExecutor(max_workers=1) as thread:
        try:
            return thread.submit(job.run).result()
        except KeyboardInterrupt:
            job.interrupt()
            raise


def _loop_is_running() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True

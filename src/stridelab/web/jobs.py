"""The runs that this server is playing. Each has a thread, so a slow solver holds up no page."""

import asyncio
import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from stridelab.errors import InputError, StridelabError
from stridelab.runs.executor import execute
from stridelab.runs.store import Store
from stridelab.web.live_trials import LiveTrials

MAX_JOBS = 100
STOP_SECONDS = 10

_log = logging.getLogger(__name__)


class Job:
    def __init__(self, store: Store, live_trials: LiveTrials) -> None:
        """Play `store`, which is open for writing, and close it at the end."""
        self.live_trials = live_trials
        self.is_running = True
        self.problem: str | None = None
        """Why it ended unfinished, unless it was told to stop."""
        self._runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        self._loop = self._runner.get_loop()
        self._task = self._loop.create_task(execute(store, live_trials))
        self._thread = threading.Thread(target=self._play, args=[store], daemon=True)
        self._thread.start()

    def cancel(self) -> None:
        with suppress(RuntimeError):  # The loop has closed, so there is nothing to cancel.
            self._loop.call_soon_threadsafe(self._task.cancel)

    def stop(self) -> None:
        self.cancel()
        self._thread.join(STOP_SECONDS)

    def _play(self, store: Store) -> None:
        try:
            with self._runner, store:
                outcome = self._loop.run_until_complete(self._task)
            self.problem = "\n".join(outcome.causes) or None
        except asyncio.CancelledError:
            pass
        except StridelabError as error:
            self.problem = str(error)
        except Exception as error:  # noqa: BLE001 - a bug ends its own run, not the server.
            _log.exception("The run in %s failed", store.folder)
            self.problem = f"{type(error).__name__}: {error}"
        finally:
            self.is_running = False


class Jobs:
    def __init__(self) -> None:
        self._latest: dict[Path, Job] = {}
        self._starting = threading.Lock()

    def latest(self, folder: Path) -> Job | None:
        return self._latest.get(folder)

    def running(self, folder: Path) -> Job | None:
        job = self._latest.get(folder)
        return job if job and job.is_running else None

    def start(self, open_store: Callable[[], Store], live_trials: LiveTrials) -> Path:
        with self._starting:
            if sum(job.is_running for job in self._latest.values()) >= MAX_JOBS:
                raise InputError(f"{MAX_JOBS} games and runs are in play already; stop some first")
            store = open_store()
            self._latest[store.folder] = Job(store, live_trials)
        return store.folder

    def stop(self, folder: Path) -> None:
        """Stop the job for the run in `folder`, and forget it along with any error."""
        if job := self._latest.get(folder):
            job.stop()
            with self._starting:
                if self._latest.get(folder) is job and not job.is_running:
                    del self._latest[folder]

    def stop_all(self) -> None:
        jobs = list(self._latest.values())
        for job in jobs:
            job.cancel()
        for job in jobs:
            job.stop()

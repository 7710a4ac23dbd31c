"""A Dask worker's side of a run: it plays trials, and calls the run's own process for the rest."""

import asyncio
import itertools
import json
import sys
import threading
import uuid
from collections.abc import Awaitable
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

from distributed import Queue, get_client, get_worker

import stridelab
from stridelab.agents.base.context import Outside
from stridelab.core.game import Game
from stridelab.core.records import Cell, Trial
from stridelab.errors import InputError, ProviderError, RunStoppedError, StridelabError
from stridelab.models.limits import Spend
from stridelab.models.pool import ModelPool
from stridelab.models.protocol import Wait
from stridelab.plugins import blaming_plugins
from stridelab.runs.experiment import Experiment
from stridelab.runs.losses import play_and_measure
from stridelab.runs.settings import Settings
from stridelab.runs.trial import StoredJournal, TrialPlan

ALIVE, STOP, DONE = "alive", "stop", "done"
SILENCE_SECONDS = 20
"""A run that sends no heartbeat for so long has died, so its trial is dropped."""
FAULTS: dict[str, type[StridelabError]] = {
    "stopped": RunStoppedError,
    "unfinished": ProviderError,
    "input": InputError,
}


def play_on_worker(run: str, job: str) -> tuple[str, str]:
    """The Dask task: `("trial", its JSON)`, or a key of `FAULTS` with its message.

    The trial runs on the process's one event loop, so that connections and games are shared.
    This thread brings it the replies to its calls.
    """
    with _starting:
        loop = _loop()
    _stop_profiler()
    channel = _Channel(run)
    trial = asyncio.run_coroutine_threadsafe(_play(channel, run, *json.loads(job)), loop)
    trial.add_done_callback(lambda _: loop.call_soon_threadsafe(channel.signal_done))
    try:
        while (text := channel.replies.get(timeout=SILENCE_SECONDS)) not in (STOP, DONE):
            if text != ALIVE:
                loop.call_soon_threadsafe(channel.deliver, *json.loads(text))
        if text == DONE:
            return "trial", trial.result().model_dump_json()
    except TimeoutError:
        pass
    except tuple(FAULTS.values()) as error:
        return next(kind for kind in FAULTS if isinstance(error, FAULTS[kind])), str(error)
    finally:
        trial.cancel()
        channel.close()
    return "unfinished", "its worker lost touch with the run"


def _stop_profiler() -> None:
    """Dask samples with `sys._current_frames`, which can deadlock Python 3.11 (gh-106883)."""
    worker = get_worker()
    if sys.version_info < (3, 12) and (profiler := worker.periodic_callbacks.get("profile")):
        worker.loop.add_callback(profiler.stop)


class _Channel:
    """Carries one trial's calls to the run's process, and the replies back."""

    def __init__(self, run: str) -> None:
        client = get_client()
        self.worker: str = get_worker().address
        self.replies = Queue(uuid.uuid4().hex, client)
        self._inbox = Queue(run, client)
        self._numbers = itertools.count()
        self._waiting: dict[int, asyncio.Future[Any]] = {}
        self._is_open = True

    async def call(self, action: str, *values: object) -> Any:
        number = next(self._numbers)
        reply = self._waiting[number] = asyncio.get_running_loop().create_future()
        await self.send(action, *values, number=number)
        return await reply

    def send(self, action: str, *values: object, number: int | None = None) -> Awaitable[None]:
        """Of the `values`, an object such as a `Query` travels as a mapping of its fields."""
        message = [self.replies.name, number, action, values]
        return self._put(self._inbox, json.dumps(message, default=vars))

    def deliver(self, number: int, value: object, fault: str | None) -> None:
        reply = self._waiting.pop(number)
        if not reply.done():
            reply.set_exception(RunStoppedError(fault)) if fault else reply.set_result(value)

    def signal_done(self) -> None:
        self._put(self.replies, DONE)

    def close(self) -> None:
        self._is_open = False
        self.replies.close()
        self._inbox.close()

    def _put(self, queue: Queue, text: str) -> Awaitable[None]:
        def put() -> None:
            if self._is_open:
                queue.put(text)

        return asyncio.get_running_loop().run_in_executor(None, put)


_channel: ContextVar[_Channel] = ContextVar("channel")


class _RemoteLimiter:
    """Calls the run's limiter over the current trial's channel, so trials can share one pool."""

    async def acquire(self, model: str, most: Spend) -> int:
        return int(await _channel.get().call("acquire", model, most))

    async def release(self, ticket: int, used: Spend | None) -> None:
        await _channel.get().call("release", ticket, used)

    def on_wait(self, wait: Wait) -> None:
        _channel.get().send("wait", wait)


@dataclass
class _Run:
    """What a worker keeps of a run from one trial to the next."""

    models: ModelPool | None = None
    cells: dict[str, tuple[Cell, Game, int]] = field(default_factory=dict)
    trials_in_play: int = 0


_runs: dict[str, _Run] = {}
_starting = threading.Lock()


@cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="stridelab", daemon=True).start()
    return loop


async def _play(channel: _Channel, name: str, cell: str, number: int, learned: Any) -> Trial:
    _channel.set(channel)
    run = _runs.setdefault(name, _Run())
    run.trials_in_play += 1
    try:
        for idle in [_runs.pop(key) for key in list(_runs) if not _runs[key].trials_in_play]:
            if idle.models:
                await idle.models.aclose()
        answers = await channel.call("begin", channel.worker, cell, number)
        journal = StoredJournal(answers, partial(channel.call, "store"))
        if cell not in run.cells:
            _load_cell(run, *await channel.call("describe"))
        assert run.models is not None
        plan = TrialPlan(*run.cells[cell], number, learned)
        with blaming_plugins(plan.place):
            return await play_and_measure(plan, Outside(run.models, journal))
    finally:
        run.trials_in_play -= 1


def _load_cell(run: _Run, version: str, experiment_json: str, settings_json: str) -> None:
    if version != stridelab.__version__:
        raise InputError(f"a worker has stridelab {stridelab.__version__}, but this is {version}")
    experiment = Experiment.model_validate_json(experiment_json)
    (cell,) = experiment.cells
    run.cells[cell.id] = cell, experiment.game_of(cell), experiment.seed_of(cell)
    if run.models is None:
        limiter = _RemoteLimiter()
        settings = Settings.model_validate_json(settings_json)
        run.models = settings.pool({}, limiter, limiter.on_wait)

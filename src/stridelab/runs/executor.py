"""Plays the unfinished trials of a run, several at a time."""

import asyncio
import logging
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from stridelab.agents.base.context import Outside
from stridelab.core.decision import Decision
from stridelab.core.events import Event
from stridelab.core.records import Cell, Trial
from stridelab.core.rules import Rules
from stridelab.core.view import View
from stridelab.errors import InputError, ProviderError, RunStoppedError
from stridelab.figures.subjects import grouped
from stridelab.models.limits import Limiter, Spend
from stridelab.models.pool import split_name
from stridelab.models.protocol import Model, Wait
from stridelab.models.providers import PROVIDERS
from stridelab.plugins import blaming_plugins
from stridelab.runs.database import StorageError
from stridelab.runs.experiment import Experiment, models_in
from stridelab.runs.losses import play_and_measure
from stridelab.runs.settings import MAX_CONCURRENCY, Settings
from stridelab.runs.store import Store
from stridelab.runs.trial import StoredJournal, TrialPlan

CONCURRENCY = 8
CLUSTER_CONCURRENCY = 256
GRACE_SECONDS = 10
"""How long a stopping run waits for replies in flight. At a cap, it waits for them all."""
LAST_WRITE_SECONDS = 1
CAUSES_KEPT = 5

logger = logging.getLogger(__name__)

Player = Callable[[TrialPlan], Awaitable[Trial]]

FAILURES_IN_A_ROW = 20
"""After so many neighbouring series are left unfinished, the rest of their cell is not tried."""


class Host:
    """Receives a run's events and supplies people's moves. The terminal and web app subclass it."""

    one_at_a_time = False
    """Whether trials must be played in turn, as when they share one screen."""

    def on_state(self, plan: TrialPlan, instance: Rules[Any], state: Any) -> None:
        """Play has reached `state`: before each moment of decision, and at the end."""

    def on_event(self, plan: TrialPlan, event: Event) -> None:
        """Something happened in a trial. A resumed trial repeats its events from the start."""

    def on_trial(self, trial: Trial) -> None:
        """A trial is finished and stored."""

    def on_unfinished(self, plan: TrialPlan, error: ProviderError) -> None:
        """A trial is left for a later resumption, and the run goes on."""

    def on_wait(self, wait: Wait) -> None:
        """A request is held back, by a limit or a provider's temporary fault."""

    async def ask_person(self, plan: TrialPlan, view: View) -> Decision:
        raise InputError("a human seat needs the terminal or the web app")


@dataclass(frozen=True)
class Outcome:
    """How many of a run's trials are finished, and why the others are not."""

    finished: int
    trials: int
    causes: tuple[str, ...] = ()
    """Why trials are unfinished. Whatever stopped the run comes first."""

    @property
    def is_complete(self) -> bool:
        return self.finished == self.trials

    def __str__(self) -> str:
        count = f"{self.finished:,} of {self.trials:,} trials are finished."
        return "\n".join([*self.causes, count])


def check_models(
    experiment: Experiment,
    settings: Settings,
    own: Mapping[str, Model] | None = None,
    scheduler: str | None = None,
) -> None:
    """Raise an `InputError` for a model that cannot be asked, before anything is stored or paid."""
    if scheduler and (own or experiment.seats_a_person()):
        raise InputError("a person, or a model object of your own, cannot play on a cluster")
    if settings.batch:
        _check_batch(experiment, scheduler)
    pool = settings.pool(own or {})
    for name, base_url in experiment.models():
        if name.startswith("own:") and name not in (own or {}):
            raise InputError(f"{name} is an object in your program: give it again, as `model=`")
        if scheduler:  # Keys and weights are the workers' own.
            split_name(name)
        else:
            pool.get(name, base_url)


def _check_batch(experiment: Experiment, scheduler: str | None) -> None:
    offered = [prefix for prefix, provider in PROVIDERS.items() if provider.has_batch_api]
    models = [name for name, _ in experiment.models()]
    remote = [name for name in models if not name.startswith("local:")]
    for name in remote or models:
        if name.partition(":")[0] not in offered:
            raise InputError(f"batch: it works with {', '.join(offered)} models, not with {name}")
    if scheduler or experiment.seats_a_person():
        raise InputError("batch: it cannot be used on a cluster, or with a person in a seat")


async def execute(
    store: Store,
    host: Host | None = None,
    *,
    own: Mapping[str, Model] | None = None,
    scheduler: str | None = None,
) -> Outcome:
    """Play what is unfinished in a store that is open for writing, under its latest settings.

    Cancel it to stop at once. However it ends, another call carries on from there. A fault in the
    input or in the code is raised; faults of providers and of the disk are in the outcome.
    """
    host, settings, experiment = host or Host(), store.settings, store.experiment
    limiter = settings.limiter(store.spent(), host.on_wait)
    execution = _Execution(store, host, _ClosableLimiter(limiter))
    if scheduler:
        from stridelab.runs.cluster import on_cluster

        place = on_cluster(scheduler, store, execution.limiter, host.on_wait)
    else:
        place = _in_this_process(store, execution.limiter, host, own or {})
    concurrency = settings.concurrency or _usual_concurrency(settings, scheduler)
    concurrency = min(concurrency, experiment.trials)
    logger.info("playing the %d trials of %s", experiment.trials, store.folder)
    try:
        async with place as play:
            await execution.run(play, 1 if host.one_at_a_time else concurrency)
    finally:
        with suppress(StorageError):
            store.note_spent(limiter.spent)
    outcome = execution.outcome()
    logger.info("%s: %s", store.folder, outcome)
    return outcome


def _usual_concurrency(settings: Settings, scheduler: str | None) -> int:
    if settings.batch:  # A batch holds one request of each trial in play.
        return MAX_CONCURRENCY
    return CLUSTER_CONCURRENCY if scheduler else CONCURRENCY


class _ClosableLimiter:
    """Refuses new requests once it is closed, and tells when none is in flight.

    With it a run stops without losing a reply that is being paid for.
    """

    def __init__(self, limiter: Limiter) -> None:
        self._limiter = limiter
        self._tickets: set[int] = set()
        self._is_open = True
        self.reached_a_cap = False
        self.idle = asyncio.Event()
        self.idle.set()

    def close(self) -> None:
        self._is_open = False

    async def acquire(self, model: str, most: Spend) -> int:
        if self._is_open:
            try:
                ticket = await self._limiter.acquire(model, most)
            except RunStoppedError:
                self.reached_a_cap = True
                raise
            if self._is_open:
                self._tickets.add(ticket)
                self.idle.clear()
                return ticket
            await self._limiter.release(ticket, Spend())
        raise RunStoppedError("the run is stopping")

    async def release(self, ticket: int, used: Spend | None) -> None:
        self._tickets.discard(ticket)
        if not self._tickets:
            self.idle.set()
        await self._limiter.release(ticket, used)


@asynccontextmanager
async def _in_this_process(
    store: Store, limiter: _ClosableLimiter, host: Host, own: Mapping[str, Model]
) -> AsyncIterator[Player]:
    models = store.settings.pool(own, limiter, host.on_wait, batch_log=store)

    async def play(plan: TrialPlan) -> Trial:
        trial = (plan.cell.id, plan.number)
        journal = StoredJournal(store.answers(*trial), partial(store.append, *trial))
        person, on_event = partial(host.ask_person, plan), partial(host.on_event, plan)
        with blaming_plugins(plan.place):
            outside = Outside(models, journal, person, on_event)
            return await play_and_measure(plan, outside, partial(host.on_state, plan))

    try:
        yield play
    finally:
        await models.aclose()


class _Series(NamedTuple):
    """Trials that are played in order, as agents carry what they learn from one to the next."""

    cell: Cell
    numbers: range


class _Schedule:
    """Hands out series lazily, so that memory does not grow with the run.

    Cells with the same models form one queue and are played in turn, which helps prompt caches.
    The queues share the concurrency evenly, so a slow or limited model holds up no other.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        finished = store.finished()
        cells = (cell for cell in store.experiment.cells if finished[cell.id] < cell.trials)
        queues = grouped(cells, lambda cell: frozenset(models_in(cell)))
        self._queues = dict(enumerate(map(self._unfinished, queues.values())))
        self._in_play: Counter[int] = Counter()
        self._failed: defaultdict[str, set[int]] = defaultdict(set)
        self.given_up: set[str] = set()

    @contextmanager
    def next_series(self) -> Iterator[_Series | None]:
        while self._queues:
            queue = min(self._queues, key=self._in_play.__getitem__)
            if series := next(self._queues[queue], None):
                self._in_play[queue] += 1
                yield series
                self._in_play[queue] -= 1
                return
            del self._queues[queue]
        yield None

    def note_failure(self, cell: Cell, series: int) -> None:
        # Neighbours by number, not in time: a resumed run meets its scattered failures together.
        failed = self._failed[cell.id]
        failed.add(series)
        if failed.issuperset(range(series + 1 - FAILURES_IN_A_ROW, series)):
            self.given_up.add(cell.id)

    def _unfinished(self, cells: Sequence[Cell]) -> Iterator[_Series]:
        for cell in cells:
            for first in range(0, cell.trials, cell.series_length):
                if cell.id in self.given_up:
                    break
                numbers = range(first, min(first + cell.series_length, cell.trials))
                if not self._store.has_trials(cell.id, numbers):
                    yield _Series(cell, numbers)


class _Execution:
    def __init__(self, store: Store, host: Host, limiter: _ClosableLimiter) -> None:
        self.limiter = limiter
        self._store = store
        self._host = host
        self._schedule = _Schedule(store)
        self._failures: Counter[str] = Counter()
        self._stop: asyncio.Future[Exception] = asyncio.get_running_loop().create_future()

    async def run(self, play: Player, concurrency: int) -> None:
        slots = [asyncio.create_task(self._play_until_done(play)) for _ in range(concurrency)]
        all_done: asyncio.Future[Any] = asyncio.gather(*slots, return_exceptions=True)
        try:
            await asyncio.wait([all_done, self._stop], return_when=asyncio.FIRST_COMPLETED)
            if not all_done.done():
                with suppress(TimeoutError):
                    grace = None if self.limiter.reached_a_cap else GRACE_SECONDS
                    await asyncio.wait_for(self.limiter.idle.wait(), grace)
                await asyncio.wait([all_done], timeout=LAST_WRITE_SECONDS)
        finally:
            for slot in slots:
                slot.cancel()
            await all_done

    def outcome(self) -> Outcome:
        causes = []
        if self._stop.done():
            error = self._stop.result()
            if not isinstance(error, RunStoppedError | StorageError):
                raise error
            causes.append(f"Stopped: {error}")
        for cause, count in self._failures.most_common(CAUSES_KEPT):
            causes.append(f"{count:,} {'trial' if count == 1 else 'trials'} broke off: {cause}")
        if cells := len(self._schedule.given_up):
            causes.append(
                f"After {FAILURES_IN_A_ROW} such trials in a row, the rest of "
                f"{'a cell' if cells == 1 else f'{cells} cells'} was not tried."
            )
        finished = sum(self._store.finished().values())
        return Outcome(finished, self._store.experiment.trials, tuple(causes))

    async def _play_until_done(self, play: Player) -> None:
        try:
            while not self._stop.done():
                with self._schedule.next_series() as series:
                    if series is None:
                        return
                    await self._play_series(play, series)
        except Exception as error:  # noqa: BLE001 - `outcome` raises it, once replies are safe.
            self.limiter.close()
            if not self._stop.done():
                self._stop.set_result(error)

    async def _play_series(self, play: Player, series: _Series) -> None:
        store, cell = self._store, series.cell
        seed = store.experiment.seed_of(cell)
        learned: dict[str, Any] = {}
        for number in series.numbers:
            if (trial := store.trial(cell.id, number)) is None:
                # Agents with no model never wait, and would leave no chance to interrupt them.
                await asyncio.sleep(0)
                if self._stop.done():
                    return
                plan = TrialPlan(cell, store.games[cell.id], seed, number, learned)
                try:
                    trial = await play(plan)
                except RunStoppedError:
                    raise
                except ProviderError as error:
                    logger.info("left unfinished %s: %s", plan.place, error)
                    self._failures[str(error)] += 1
                    self._schedule.note_failure(cell, plan.series)
                    self._host.on_unfinished(plan, error)
                    return
                store.save(trial)
                logger.debug("finished trial %d of %s", number, cell.id)
                self._host.on_trial(trial)
            learned = trial.learned

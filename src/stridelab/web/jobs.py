"""The runs that this server is playing, and their trials as pages read them.

Each run has a thread, so a slow solver holds up no page.
"""

import asyncio
import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from stridelab.analysis.replay import Replay
from stridelab.core.decision import Decision
from stridelab.core.events import Asked, Decided, Event
from stridelab.core.records import Cell, Trial, TrialRecord
from stridelab.core.rules import Rules
from stridelab.core.view import View
from stridelab.errors import InputError, ProviderError, StridelabError
from stridelab.models.protocol import Wait
from stridelab.runs.executor import Host, execute
from stridelab.runs.scoring import Scorer
from stridelab.runs.store import Store
from stridelab.runs.trial import TrialPlan
from stridelab.web.live import Signal

STATES_KEPT = 12
SOLVE_AFTER_SECONDS = 0.01
MAX_JOBS = 100
STOP_SECONDS = 10

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Turn:
    """A decision that awaits a person."""

    view: View
    decision: Future[Decision] = field(default_factory=Future)

    @property
    def key(self) -> str:
        """Sent with a move, so that one from a stale page is never taken for the next."""
        return f"{self.view.episode}.{self.view.step}.{self.view.kind}"


@dataclass
class LiveTrial:
    """One trial at one moment. It holds every seat's secrets."""

    cell: Cell
    number: int
    instance: Rules[Any]
    states: tuple[Any, ...]
    """The latest few, ending with the present one."""
    events: list[Event]
    turns: dict[str, Turn] = field(default_factory=dict)
    trial: Trial | None = None
    """Set once it is over."""
    fault: str | None = None
    scorer: Scorer | None = None
    """That which scored it in this process, and so has already solved what a review asks."""
    moved: set[str] = field(default_factory=set)
    """The seats that have decided in the present state."""

    @classmethod
    def replayed(cls, record: TrialRecord, at: int | None = None) -> Self:
        """A stored trial just before decision `at`, with that decision's events; or at its end."""
        replay, trial = Replay(record), record.trial
        events = [event for event in trial.events if at is None or event.decision <= at]
        match = cls(record.cell, trial.number, replay.instance, (replay.state,), events)
        for decided in replay:
            match.reach(replay.state)
            if decided.decision == at:
                return match
        match.reach(replay.state)
        match.trial = trial
        return match

    def reach(self, state: Any) -> None:
        if state is not self.states[-1]:
            self.states = (*self.states[1 - STATES_KEPT :], state)
        self.moved = set()

    def awaited(self) -> list[str]:
        """The seats that play is waiting for."""
        return [seat for seat in self.instance.movers(self.states[-1]) if seat not in self.moved]

    def decisions(self) -> list[Decided]:
        return [event for event in self.events[:] if isinstance(event, Decided)]

    def view(self, seat: str) -> View:
        return self.instance.view(self.states[-1], seat)


class LiveTrials(Host):
    def __init__(self, signals: dict[int, Signal] | None = None) -> None:
        """With `signals`, by trial number, changes are announced and finished trials are kept."""
        self.matches: dict[tuple[str, int], LiveTrial] = {}
        self.wait: Wait | None = None
        """Why a request is held back, until a model replies."""
        self._signals = signals or {}
        self._early: dict[tuple[str, int], list[Event]] = {}

    def on_state(self, plan: TrialPlan, instance: Rules[Any], state: Any) -> None:
        key = (plan.cell.id, plan.number)
        if key in self.matches:
            self.matches[key].reach(state)
        else:
            events = self._early.pop(key, [])
            self.matches[key] = LiveTrial(
                plan.cell, plan.number, instance, (state,), events, scorer=plan.scorer
            )
        self._announce(plan.number)

    def on_event(self, plan: TrialPlan, event: Event) -> None:
        key = (plan.cell.id, plan.number)
        match = self.matches.get(key)
        (match.events if match else self._early.setdefault(key, [])).append(event)
        if match and isinstance(event, Decided):
            match.moved.add(event.seat)
        if isinstance(event, Asked):
            self.wait = None
        self._announce(plan.number)

    def on_trial(self, trial: Trial) -> None:
        self.matches[trial.cell, trial.number].trial = trial
        self._leave(trial.cell, trial.number)

    def on_unfinished(self, plan: TrialPlan, error: ProviderError) -> None:
        self.wait = None
        if match := self.matches.get((plan.cell.id, plan.number)):
            match.fault = str(error)
            self._leave(plan.cell.id, plan.number)

    def on_wait(self, wait: Wait) -> None:
        self.wait = wait

    async def ask_person(self, plan: TrialPlan, view: View) -> Decision:
        match = self.matches[plan.cell.id, plan.number]
        turn = match.turns[view.seat] = Turn(view)
        self._announce(plan.number)
        try:
            if view.step == view.episode == 0:
                # A first score solves the game. Do that while the person reads, once the other
                # groups have their pages, so that a class that moves at once need not queue.
                await asyncio.sleep(SOLVE_AFTER_SECONDS)
                instance, state = match.instance, match.states[-1]
                instance.score(state, view.seat, instance.default_action(state, view.seat))
            return await asyncio.wrap_future(turn.decision)
        finally:
            del match.turns[view.seat]

    def _leave(self, cell: str, number: int) -> None:
        if not self._signals:
            del self.matches[cell, number]
        self._announce(number)

    def _announce(self, number: int) -> None:
        if signal := self._signals.get(number):
            signal.announce()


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

"""A run's progress on standard error: a live bar where someone watches, and lines in a log."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Self

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from stridelab.core.events import Asked, Decided, Event
from stridelab.core.records import Trial
from stridelab.errors import ProviderError, shorten
from stridelab.models.protocol import Wait
from stridelab.runs.executor import Host
from stridelab.runs.store import Store
from stridelab.runs.trial import TrialPlan
from stridelab.text.display import printable

LOG_SECONDS = 15
WAITS_SHOWN = 3
WAIT_LINGER_SECONDS = 2
"""Short waits stay on the screen long enough to be read."""


def is_watched() -> bool:
    return "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())


class Progress(Host):
    """A context manager that shows progress. Rates and totals count from when it is entered."""

    def __init__(self, store: Store) -> None:
        # A notebook would need widgets for a live display, so it gets the lines of a log.
        self.console = Console(stderr=True, markup=False, highlight=False, force_jupyter=False)
        self._trials = store.experiment.trials
        self._done = self._done_before = sum(store.finished().values())
        self._started = self._logged = time.monotonic()
        self._scored = self._optimal = self._failed = self._requests = self._unfinished = 0
        self._cost = 0.0
        self._waits: dict[str, tuple[float, str]] = {}
        self._waits_logged: dict[str, float] = {}
        self._spinner = Spinner("dots", style="cyan")
        self._live = Live(
            console=self.console,
            get_renderable=self.render,
            transient=True,
            refresh_per_second=8,
            redirect_stdout=False,
        )

    def __enter__(self) -> Self:
        if self.console.is_interactive:
            self._live.start(refresh=True)
        return self

    def __exit__(self, *exception: object) -> None:
        self._live.stop()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Clear the live display for a while, to leave the screen to someone else."""
        was_live = self._live.is_started
        self._live.stop()
        yield
        if was_live:
            self._live.start(refresh=True)

    def on_event(self, plan: TrialPlan, event: Event) -> None:
        self._log_if_due()

    def on_trial(self, trial: Trial) -> None:
        self._done += 1
        for event in trial.events:
            if isinstance(event, Asked):
                self._requests += 1
                self._cost += event.cost or 0
            elif isinstance(event, Decided):
                self._failed += event.outcome != "ok"
                self._scored += event.score.optimal is not None
                self._optimal += bool(event.score.optimal)
        self._log_if_due()

    def on_unfinished(self, plan: TrialPlan, error: ProviderError) -> None:
        self._unfinished += 1

    def on_wait(self, wait: Wait) -> None:
        now, cause = time.monotonic(), printable(shorten(" ".join(wait.cause.split()), 200))
        if now + wait.seconds >= self._waits.get(wait.model, (0, ""))[0]:
            self._waits[wait.model] = (now + wait.seconds, cause)
        if not self.console.is_interactive and self._waits_logged.get(wait.model, 0) <= now:
            self._waits_logged[wait.model] = now + LOG_SECONDS
            self.console.print(f"Waiting {wait.seconds:.3g} s: {cause}", soft_wrap=True)

    def render(self) -> RenderableType:
        row = Table.grid(padding=(0, 1))
        bar = ProgressBar(self._trials, self._done, width=24, complete_style="cyan")
        row.add_row(self._spinner, bar, Text(self._figures()))
        return Group(row, *self.wait_lines())

    def wait_lines(self) -> list[Text]:
        now = time.monotonic()
        return [
            Text(f"  waiting {max(0, until - now):.0f} s: {cause}", style="yellow")
            for until, cause in list(self._waits.values())
            if until + WAIT_LINGER_SECONDS > now
        ][:WAITS_SHOWN]

    def _log_if_due(self) -> None:
        if time.monotonic() - self._logged > LOG_SECONDS and not self.console.is_interactive:
            self._logged = time.monotonic()
            self.console.print(self._figures(), soft_wrap=True)

    def _figures(self) -> str:
        figures = [f"{self._done:,}/{self._trials:,} trials"]
        if self._scored:
            figures.append(f"{self._optimal / self._scored:.0%} optimal")
        counts = {
            "failed decisions": self._failed,
            "unfinished": self._unfinished,
            "requests": self._requests,
        }
        figures += [f"{count:,} {what}" for what, count in counts.items() if count]
        if self._cost:
            figures.append(f"${self._cost:,.2f}")
        if played := self._done - self._done_before:
            left = (time.monotonic() - self._started) / played * (self._trials - self._done)
            figures.append(f"{timedelta(seconds=round(left))} left")
        return " · ".join(figures)

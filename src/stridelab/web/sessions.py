"""Sessions: runs with people in them, each of whom takes a seat by a private link."""

import logging
import secrets
import threading
import time
from collections.abc import Iterable, Mapping
from importlib import import_module
from pathlib import Path
from tempfile import NamedTemporaryFile

from stridelab.errors import InputError, StridelabError
from stridelab.files.documents import read_document
from stridelab.models.protocol import Wait
from stridelab.reasoning.sandbox import Sandbox
from stridelab.runs.consent import allow, is_allowed
from stridelab.runs.experiment import people_in
from stridelab.runs.opening import open_to_resume
from stridelab.runs.store import Store
from stridelab.values import Frozen, validated
from stridelab.web.class_choices import Choice, choices_in
from stridelab.web.jobs import Jobs, LiveTrial, LiveTrials
from stridelab.web.live import Part, Signal

FILE_NAME = "seats.json"
MAX_GROUPS = 200
IDLE_SECONDS = 600
"""A session that nobody has viewed for this long is stopped, and resumes when it is next viewed."""

_log = logging.getLogger(__name__)


class Link(Frozen):
    token: str
    trial: int
    seat: str

    @property
    def url(self) -> str:
        return f"/seat/{self.token}"


class SessionSettings(Frozen):
    """A session's links and settings, stored in its run's folder."""

    links: tuple[Link, ...]
    open_thinking: bool = False
    """Whether players may see what the agents think, and so what they know."""
    paused: bool = False

    @property
    def mark(self) -> str:
        """What is recorded as allowed once this user has opened or resumed the session."""
        return " ".join(["session", *(link.token for link in self.links)])


class Session:
    """A run with people in it. Each group plays one trial, which starts when someone opens it."""

    def __init__(self, folder: Path, settings: SessionSettings, jobs: Jobs) -> None:
        self.folder = folder
        self.settings = settings
        self.signals = {link.trial: Signal() for link in settings.links}
        self.visited = 0.0
        self.opened: set[Link] = set()
        self.drawn: dict[Link, tuple[object, Part]] = {}
        """Each link's latest page, after all that it depends on."""
        self._jobs = jobs
        self._matches: dict[int, LiveTrial] = {}
        """The trials that were over before the present job."""
        self._live_trials: LiveTrials | None = None
        self._choices: dict[int, list[Choice]] = {}
        self._cell = ""
        self._refusal: str | None = None
        self._changing = threading.RLock()

    @property
    def is_awake(self) -> bool:
        return self._live_trials is not None

    @property
    def problem(self) -> str | None:
        """Why play cannot go on. It is for the host alone."""
        job = self._jobs.latest(self.folder)
        return self._refusal or (job.problem if job else None)

    @property
    def wait(self) -> Wait | None:
        return self._live_trials.wait if self._live_trials else None

    @property
    def is_class(self) -> bool:
        return len(self.settings.links) > 1

    @property
    def is_over(self) -> bool:
        return all((match := self.match(number)) and match.trial for number in self.signals)

    def match(self, number: int) -> LiveTrial | None:
        in_play = self._live_trials.matches.get((self._cell, number)) if self._live_trials else None
        return in_play or self._matches.get(number)

    def unopened(self) -> set[tuple[int, str]]:
        """The trial and seat of each link that has not been opened since the server started."""
        return {(link.trial, link.seat) for link in self.settings.links if link not in self.opened}

    def choices(self, store: Store) -> list[Choice]:
        """What people chose in the trials that are finished. Each trial is replayed only once."""
        cell = store.experiment.cells[0]
        for number in self.signals.keys() - self._choices.keys():
            # A trial has no match if its game can no longer be loaded, and so not replayed.
            if self.match(number) and (record := store.record(cell, number)):
                self._choices[number] = list(choices_in(record))
        return [choice for number in self.signals for choice in self._choices.get(number, ())]

    def wake(self) -> None:
        with self._changing:
            self.visited = time.monotonic()
            if self.is_awake:
                return
            live_trials, self._refusal = LiveTrials(self.signals), None
            try:
                with Store(self.folder) as store:
                    self._cell = store.experiment.cells[0].id
                    self._matches = {r.trial.number: LiveTrial.replayed(r) for r in store.records()}
                    # Viewing plays it, so another's session asks no model until it is resumed.
                    if store.experiment.models() and not is_allowed(self.settings.mark):
                        self.settings = self.settings.model_copy(update={"paused": True})
                if not (self.settings.paused or self.is_over):
                    if self.is_class:
                        # Or all groups would wait for these, at their first Thought and their end.
                        Sandbox().run("0", {}, {}, max_calls=1)
                        import_module("scipy.special")
                        import_module("scipy.sparse.csgraph")
                    self._jobs.start(lambda: open_to_resume(self.folder), live_trials)
            except StridelabError as error:
                self._refusal = str(error)
            self._live_trials = live_trials

    def sleep(self) -> None:
        with self._changing:
            self._jobs.stop(self.folder)
            self._live_trials, self._matches, self.drawn = None, {}, {}

    def restart(self, *, paused: bool, caps: Mapping[str, float] | None = None) -> None:
        with self._changing:
            self.sleep()
            if caps:
                open_to_resume(self.folder, caps).close()
            self.settings = self.settings.model_copy(update={"paused": paused})
            _write_settings(self.folder, self.settings)
            self.wake()
        self.announce()

    def announce(self) -> None:
        for signal in self.signals.values():
            signal.announce()


class Sessions:
    def __init__(self, folders: Iterable[Path], jobs: Jobs) -> None:
        self._jobs = jobs
        self._sessions: dict[Path, Session] = {}
        self._seats: dict[str, tuple[Session, Link]] = {}
        for folder in folders:
            if (folder / FILE_NAME).is_file():
                try:
                    self._add(folder, validated(SessionSettings, read_document(folder / FILE_NAME)))
                except InputError as error:
                    _log.warning("The seat links of %s cannot be read: %s", folder.name, error)

    def at(self, folder: Path) -> Session | None:
        return self._sessions.get(folder)

    def has_seat(self, token: str) -> bool:
        return token in self._seats

    def seat(self, token: str) -> tuple[Session, Link]:
        return self._seats[token]

    def open(self, store: Store, *, open_thinking: bool) -> Session:
        """Make the links for a new run."""
        (cell,) = store.experiment.cells
        links = tuple(
            Link(token=secrets.token_urlsafe(18), trial=trial, seat=seat)
            for trial in range(cell.trials)
            for seat in people_in(cell)
        )
        settings = SessionSettings(links=links, open_thinking=open_thinking)
        _write_settings(store.folder, settings)
        return self._add(store.folder, settings)

    def wake(self, session: Session) -> None:
        for other in list(self._sessions.values()):
            if other.is_awake and time.monotonic() - other.visited > IDLE_SECONDS:
                other.sleep()
        session.wake()

    def announce(self) -> None:
        for session in list(self._sessions.values()):
            session.announce()

    def _add(self, folder: Path, settings: SessionSettings) -> Session:
        session = self._sessions[folder] = Session(folder, settings, self._jobs)
        self._seats.update({link.token: (session, link) for link in settings.links})
        return session


def _write_settings(folder: Path, settings: SessionSettings) -> None:
    """Write the settings atomically and readable by their owner alone, as they hold the links."""
    with NamedTemporaryFile(dir=folder, suffix=".new", delete=False) as draft:
        draft.write(settings.model_dump_json().encode())
    Path(draft.name).replace(folder / FILE_NAME)
    if not settings.paused:
        allow(settings.mark)

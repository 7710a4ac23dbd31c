"""What the server holds for a client from one call to the next."""

import math
import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from string import ascii_lowercase
from typing import Annotated, TypeAlias

from pydantic import Field

from stridelab.core.view import View
from stridelab.errors import InputError, shorten
from stridelab.games import GAMES
from stridelab.reasoning.workspace import Workspace
from stridelab.tools.arguments import GameLoader
from stridelab.tools.paging import HANDLE_BITS, Pager
from stridelab.values import Described

MAX_SESSIONS = 16
MAX_SHARED_SESSIONS = 128
ABANDONED_SECONDS = 3600
HANDLE_LETTERS = math.ceil(HANDLE_BITS / math.log2(len(ascii_lowercase)))

SessionId: TypeAlias = Annotated[str, Field(description="From start_game or open_workspace.")]


class Session:
    """One seat's view, with a working memory that is made when it is first needed."""

    def __init__(self, view: View, notes: Sequence[str]) -> None:
        self.view = view
        self.notes = list(notes)
        self.used = time.monotonic()
        self.operations_called = 0
        self._workspace: Workspace | None = None

    @property
    def is_over(self) -> bool:
        return False

    def workspace(self) -> Workspace:
        view = self.view
        if self._workspace is None:
            toolkit = GAMES.find(view.game, None).toolkit_for(view)
            if toolkit is None:
                raise InputError(f"{view.game} has no operations for the seat {view.seat!r}")
            self._workspace = Workspace(toolkit, view)
        self._workspace.memory.view = view
        return self._workspace


class Closed(Described):
    still_open: list[str] | None
    """Null over HTTP, where they may be another client's."""


class Sessions:
    def __init__(self, *, is_shared: bool) -> None:
        """If it `is_shared` between clients, none is ever told which sessions are open."""
        self._is_shared = is_shared
        self._open: dict[str, Session] = {}
        self._numbers = count(1)

    def make_room(self) -> None:
        """At the limit, drop the session that was used longest ago, of those that can go."""
        limit = MAX_SHARED_SESSIONS if self._is_shared else MAX_SESSIONS
        if len(self._open) < limit:
            return
        spare = [name for name, held in self._open.items() if self._can_go(held)]
        if not spare:
            which = "yours" if self._is_shared else ", ".join(self._open)
            raise InputError(
                f"{limit} sessions are open, which is the limit. "
                f"Call close_session on one of {which}"
            )
        del self._open[min(spare, key=lambda name: self._open[name].used)]

    def _can_go(self, session: Session) -> bool:
        # A client that has left a shared server leaves sessions that nobody else can close.
        is_abandoned = self._is_shared and time.monotonic() - session.used > ABANDONED_SECONDS
        return session.is_over or is_abandoned

    def add(self, session: Session) -> str:
        secret = "".join(secrets.choice(ascii_lowercase) for _ in range(HANDLE_LETTERS))
        name = f"{session.view.game}-{secret if self._is_shared else next(self._numbers)}"
        self._open[name] = session
        return name

    def find(self, name: str) -> Session:
        if name not in self._open:
            others = f"these are: {', '.join(self._open)}" if self._open else "none is"
            advice = "start_game or open_workspace begins one" if self._is_shared else others
            raise InputError(f"the session {shorten(name)!r} is not open; {advice}")
        self._open[name].used = time.monotonic()
        return self._open[name]

    def close_session(self, session: SessionId) -> Closed:
        """Discard a workspace or a game."""
        self.find(session)
        del self._open[session]
        return Closed(still_open=None if self._is_shared else list(self._open))


@dataclass
class SessionTools:
    """What the tools that open and use sessions share."""

    games: GameLoader
    sessions: Sessions
    pager: Pager

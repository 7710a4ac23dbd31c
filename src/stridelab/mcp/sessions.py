"""What the server holds for a client from one call to the next."""

from itertools import count
from typing import Annotated, TypeAlias

from pydantic import Field

from stridelab.core.view import View
from stridelab.errors import InputError, shorten
from stridelab.games import GAMES
from stridelab.reasoning.workspace import Workspace
from stridelab.values import Frozen

MAX_SESSIONS = 16

SessionId: TypeAlias = Annotated[str, Field(description="From start_game or open_workspace.")]


class Session:
    """One seat's view, with a working memory that is made when it is first needed."""

    def __init__(self, view: View) -> None:
        self.view = view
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
        self._workspace.look_at(view)
        return self._workspace

    def close(self) -> None:
        return


class Closed(Frozen):
    still_open: list[str]


class Sessions:
    def __init__(self) -> None:
        self._open: dict[str, Session] = {}
        self._numbers = count(1)

    def make_room(self) -> None:
        """At the limit, drop a finished game. Work in progress is never dropped."""
        if len(self._open) < MAX_SESSIONS:
            return
        finished = next((name for name, held in self._open.items() if held.is_over), None)
        if finished is None:
            raise InputError(
                f"{MAX_SESSIONS} sessions are open, which is the limit. Call close_session on "
                f"one of {', '.join(self._open)}"
            )
        del self._open[finished]

    def add(self, session: Session) -> str:
        name = f"{session.view.game}-{next(self._numbers)}"
        self._open[name] = session
        return name

    def find(self, name: str) -> Session:
        if name not in self._open:
            others = f"these are: {', '.join(self._open)}" if self._open else "none is"
            raise InputError(f"the session {shorten(name)!r} is not open; {others}")
        return self._open[name]

    async def close_session(self, session: SessionId) -> Closed:
        """Discard a workspace or a game."""
        self.find(session).close()
        del self._open[session]
        return Closed(still_open=list(self._open))

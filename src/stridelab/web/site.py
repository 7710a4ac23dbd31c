"""What all the pages of one server share."""

import secrets
import threading
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, count
from pathlib import Path
from typing import Annotated, Any, Generic, TypeAlias, TypeVar

from fastapi import Depends, Request
from starlette.exceptions import HTTPException

from stridelab.core.game import Game
from stridelab.core.rules import Rules, Solution
from stridelab.errors import InputError, shorten
from stridelab.figures.data import Figure, Table
from stridelab.runs.opening import open_new
from stridelab.runs.planning import RunPlan
from stridelab.runs.store import Store, give_name
from stridelab.web.allowed_models import AllowedModels
from stridelab.web.guard import Access
from stridelab.web.jobs import Jobs, LiveTrials
from stridelab.web.run_index import RunIndex, ServedRun
from stridelab.web.sessions import Sessions

ResultT = TypeVar("ResultT")
ESTIMATES_KEPT = 20
ANSWERS_KEPT = 4


class Recent(Generic[ResultT]):
    """Results that a page may come back to, kept under keys that cannot be guessed."""

    def __init__(self, size: int, if_gone: str) -> None:
        """Keeps the latest `size`. Asking for another is an `InputError` that says `if_gone`."""
        self._size = size
        self._if_gone = if_gone
        self._kept: dict[str, ResultT] = {}

    def add(self, result: ResultT) -> str:
        key = secrets.token_hex(8)
        self._kept[key] = result
        for stale in list(self._kept)[: -self._size]:
            self._kept.pop(stale, None)
        return key

    def get(self, key: str, *, once: bool = False) -> ResultT:
        if (result := self._kept.pop(key, None) if once else self._kept.get(key)) is None:
            raise InputError(self._if_gone)
        return result


@dataclass(frozen=True)
class Answer:
    """A solved problem, kept so that its long tables can be paged through and downloaded."""

    game: Game
    instance: Rules[Any]
    solution: Solution
    seed: int | None

    @cached_property
    def exhibits(self) -> Sequence[Figure]:
        return self.solution.exhibits()

    def table(self, index: int) -> Table:
        if not isinstance(found := dict(enumerate(self.exhibits)).get(index), Table):
            raise HTTPException(404, "This answer has no such table.")
        return found


class Site:
    def __init__(self, folder: Path, access: Access, allowed: AllowedModels) -> None:
        self.access = access
        self.allowed = allowed
        self.runs = RunIndex(folder)
        self.jobs = Jobs()
        self.sessions = Sessions((run.folder for run in self.runs.all()), self.jobs)
        self.estimated = Recent[RunPlan](
            ESTIMATES_KEPT, "this estimate has been used or has expired; estimate again"
        )
        """The latest plans whose estimates were shown. Only these can be started."""
        self.answers = Recent[Answer](ANSWERS_KEPT, "this answer is no longer kept; solve again")
        self.under_way: dict[str, deque[str]] = {}
        """What each of the requests that a page is waiting for last said that it was doing."""
        self.closing = threading.Event()

    def open(self, plan: RunPlan) -> Store:
        """A new run with the plan's name, numbered if it is taken, in a folder named after it."""
        store = open_new(replace(plan, name=plan.name.lower()), parent=self.runs.root)
        taken = {run.name for run in self.runs.all() if run.folder != store.folder}
        later = (f"{shorten(plan.name, 70)} ({number})" for number in count(2))
        give_name(store.folder, next(n for n in chain([plan.name], later) if n not in taken))
        return store

    def start(self, plan: RunPlan) -> ServedRun:
        return self.runs.add(self.jobs.start(lambda: self.open(plan), LiveTrials()))

    def release_pages(self) -> None:
        """Answer all pending long polls, so that the server can shut down."""
        self.closing.set()
        self.sessions.announce()


async def _site(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


TheSite: TypeAlias = Annotated[Site, Depends(_site)]

"""What all the pages of one server share."""

import threading
from dataclasses import replace
from pathlib import Path
from typing import Annotated, TypeAlias

from fastapi import Depends, Request

from stridelab.runs.naming import give_name
from stridelab.runs.opening import open_new
from stridelab.runs.planning import RunPlan
from stridelab.runs.store import Store
from stridelab.web.allowed_models import AllowedModels
from stridelab.web.answers import Answer
from stridelab.web.guard import Access
from stridelab.web.jobs import Jobs
from stridelab.web.live_trials import LiveTrials
from stridelab.web.recent import Recent
from stridelab.web.run_index import RunIndex, ServedRun
from stridelab.web.tables import Tables

ESTIMATES_KEPT = 20
ANSWERS_KEPT = 4


class Site:
    def __init__(self, folder: Path, access: Access, allowed: AllowedModels) -> None:
        self.access = access
        self.allowed = allowed
        self.runs = RunIndex(folder)
        self.jobs = Jobs()
        self.tables = Tables((run.folder for run in self.runs.all()), self.jobs)
        self.estimated = Recent[RunPlan](
            ESTIMATES_KEPT, "this estimate has been used or has expired; estimate again"
        )
        """The latest plans whose estimates were shown. Only these can be started."""
        self.answers = Recent[Answer](ANSWERS_KEPT, "this answer is no longer kept; solve again")
        self.closing = threading.Event()

    def open(self, plan: RunPlan) -> Store:
        """A new run with the plan's name, in a folder that is named after it."""
        store = open_new(replace(plan, name=plan.name.lower()), parent=self.runs.root)
        give_name(store.folder, plan.name)
        return store

    def start(self, plan: RunPlan) -> ServedRun:
        return self.runs.add(self.jobs.start(lambda: self.open(plan), LiveTrials()))

    def release_pages(self) -> None:
        """Answer all pending long polls, so that the server can shut down."""
        self.closing.set()
        self.tables.announce()


async def _site(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


TheSite: TypeAlias = Annotated[Site, Depends(_site)]

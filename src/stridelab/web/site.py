"""What all the pages of one server share."""

import threading
from pathlib import Path
from typing import Annotated, TypeAlias

from fastapi import Depends, Request

from stridelab.runs.planning import RunPlan
from stridelab.web.allowed_models import AllowedModels
from stridelab.web.guard import Access
from stridelab.web.jobs import Jobs
from stridelab.web.run_index import RunIndex
from stridelab.web.tables import Tables


class Site:
    def __init__(self, folder: Path, access: Access, allowed: AllowedModels) -> None:
        self.access = access
        self.allowed = allowed
        self.runs = RunIndex(folder)
        self.jobs = Jobs()
        self.tables = Tables((run.folder for run in self.runs.all()), self.jobs)
        self.estimated: dict[str, RunPlan] = {}
        """The latest plans whose estimates were shown. Only these can be started."""
        self.closing = threading.Event()

    def release_pages(self) -> None:
        """Answer all pending long polls, so that the server can shut down."""
        self.closing.set()
        self.tables.announce()


async def _site(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


TheSite: TypeAlias = Annotated[Site, Depends(_site)]

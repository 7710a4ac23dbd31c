"""Long-term memory for any agent: it recalls similar decisions, and what came of them.

A run reads the file as it stood when the run was set up, and each series adds only its own
memories to that. So no trial depends on another series, on timing, or on a later run.
"""

import asyncio
import re
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field, JsonValue, StrictStr

from stridelab.agents.base.prompts import Prompt
from stridelab.agents.base.wrapper import Learner, WrapperOptions, payoff_in_words
from stridelab.core.rules import Rules
from stridelab.core.view import Ending, View
from stridelab.errors import InputError, shorten
from stridelab.files.references import FromFile
from stridelab.memory.archive import Archive, Memories
from stridelab.memory.embedding import embedder, require_embedder
from stridelab.memory.search import nearest, snapshot

INSTANCE_CHARACTERS = 300
SITUATION_CHARACTERS = 200

RECALLED = Prompt("remembering-recalled", "You remember, from earlier games:\n{memories}")

_PINNED = re.compile(r"(.+)@(\d{1,15})", re.DOTALL)


def pinned(path: Path) -> str:
    """`FILE@N`: the file with the number of memories that it holds now, unless one is given."""
    given = _PINNED.fullmatch(str(path))
    archive = Archive((Path(given[1]) if given else path).resolve())
    if not archive.path.parent.is_dir():
        raise InputError(f"{archive.path}: its folder does not exist")
    size = len(archive)
    if given and int(given[2]) > size:
        raise InputError(f"{archive.path}: holds {size} memories, fewer than {given[2]}")
    return f"{archive.path}@{given[2] if given else size}"


class MemoryOptions(WrapperOptions):
    memory: Annotated[StrictStr | None, FromFile(pinned)] = None
    """The memory file, made if need be. `FILE@N` starts from its first N memories alone."""
    recall: int = Field(3, ge=1, le=100)
    """Memories shown for each decision."""
    write: bool = True
    """Whether new memories are stored. Without them, trials are independent."""

    def check(self, view: View) -> None:
        super().check(view)
        if self.memory is None:
            raise InputError("remembering needs a file: give the option memory=FILE")
        require_embedder()


class Remembering(Learner):
    """Gives another agent a long-term memory of its decisions, which lasts from run to run."""

    name = "remembering"
    options: MemoryOptions

    @classmethod
    def learns_in(cls, options: MemoryOptions, rules: type[Rules[Any]]) -> bool:
        return options.write or options.agent.learns_in(rules)

    async def briefing(self, view: View) -> str:
        context, cue = self.context, _cue(view)
        found = await context.look_up({"recall": cue}, lambda: asyncio.to_thread(self._recall, cue))
        if not found or not isinstance(found, list):
            return ""
        memories = "\n".join(f"- {text}" for text in found)
        context.note("recalled", memories)
        return context.words(RECALLED, memories=memories)

    async def learn(self, ending: Ending) -> JsonValue:
        if self.context.outside.rehearsal or not (self.options.write and self.experience):
            return self.carried
        texts = [f"{_cue(view)} {done} {payoff_in_words(ending)}" for view, done in self.experience]
        return await asyncio.to_thread(self._store, texts)

    @cached_property
    def _start(self) -> tuple[Archive, int]:
        path, _, size = str(self.options.memory).rpartition("@")
        return Archive(Path(path)), int(size)

    @cached_property
    def _of_this_series(self) -> list[Memories]:
        return [] if self.carried is None else [self._start[0].lineage(str(self.carried))]

    def _recall(self, cue: str) -> JsonValue:
        (archive, size), count = self._start, self.options.recall
        if not size and not self._of_this_series:
            return []
        (query,) = embedder().embed([cue])
        sources = [snapshot(archive, size).search(query, count)] if size else []
        sources += self._of_this_series
        # The newest comes first, and so wins a tie.
        texts = [text for source in sources for text in source.texts][::-1]
        vectors = np.concatenate([source.vectors for source in sources])[::-1]
        ranked = dict.fromkeys(texts[row] for row in nearest(vectors, query, len(texts)))
        return [*islice(ranked, count)]

    def _store(self, texts: list[str]) -> str:
        earlier = None if self.carried is None else str(self.carried)
        return self._start[0].add(Memories(texts, embedder().embed(texts)), earlier)


def _cue(view: View) -> str:
    """A short description of a decision: the search query, and the start of its own memory."""
    parts = [
        f"In {view.game}:",
        shorten(view.describe_instance(), INSTANCE_CHARACTERS),
        view.describe_situation()[-SITUATION_CHARACTERS:],
        view.question(),
    ]
    return " ".join(" ".join(parts).split())

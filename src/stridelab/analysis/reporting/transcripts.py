"""Chooses the transcripts that fit in a report: the worst of each cause, then the rest in order."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, groupby, zip_longest
from typing import TypeVar

from markupsafe import Markup

from stridelab.analysis.measures.causes import CAUSES, Loss
from stridelab.analysis.measures.study import Source
from stridelab.analysis.reporting.markup import transcript_html

MAX_TRANSCRIPTS = 2000
FRAME_BYTES = 300
"""The size of the markup around each transcript."""
MAX_MISFITS = 20
"""Transcripts found too large for the room that is left, before the search for more ends."""

ItemT = TypeVar("ItemT")


@dataclass(frozen=True)
class Transcript:
    anchor: str
    html: Markup
    decisions: int
    failed: int
    suboptimal: int
    regret: float


@dataclass
class CellTranscripts:
    """The transcripts of one cell, by trial number."""

    source: Source
    key: str
    transcripts: dict[int, Transcript] = field(default_factory=dict)

    def left_out(self) -> str:
        """The trials that have no transcript, as ranges."""
        missing = (number for number in self._finished() if number not in self.transcripts)
        runs = groupby(enumerate(missing), key=lambda pair: pair[1] - pair[0])
        spans = ([number for _, number in run] for _, run in runs)
        return ", ".join(f"{s[0]} to {s[-1]}" if len(s) > 1 else str(s[0]) for s in spans)

    def linked(self, cause: str) -> list[tuple[Loss, str]]:
        """The costliest losses with this cause that have a transcript, each with its anchor."""
        shown = (
            loss
            for loss in self.source.regret_by_cause.worst(cause)
            if loss.trial in self.transcripts
        )
        return [(loss, f"{self.transcripts[loss.trial].anchor}d{loss.decision}") for loss in shown]

    def candidates(self) -> Iterator[tuple["CellTranscripts", int, set[int]]]:
        """Trials in order of priority, each with the decisions that the report links to."""
        wanted = defaultdict(set)
        for loss in _in_turn([self.source.regret_by_cause.worst(cause) for cause in CAUSES]):
            wanted[loss.trial].add(loss.decision)
        for number in dict.fromkeys(chain(wanted, self._finished()[:MAX_TRANSCRIPTS])):
            yield self, number, wanted.get(number, set())

    def transcribe(self, number: int, wanted: set[int]) -> Transcript:
        record = self.source.store.record(self.source.cell, number)
        assert record is not None
        anchor = f"{self.key}t{number}"
        decisions = [d for d in record.trial.decisions if d.seat in self.source.subjects]
        return Transcript(
            anchor,
            transcript_html(record, anchor, wanted),
            decisions=len(decisions),
            failed=sum(decided.outcome != "ok" for decided in decisions),
            suboptimal=sum(d.score.optimal is False and d.outcome == "ok" for d in decisions),
            regret=sum(decided.score.regret or 0 for decided in decisions),
        )

    def _finished(self) -> list[int]:
        numbers: list[int] = self.source.tally.instances.nonzero()[0].tolist()
        return numbers


def fill(transcripts_by_cell: Sequence[CellTranscripts], room: int) -> None:
    """Give the cells transcripts in turn, within `room` bytes."""
    count = misfits = 0
    for chosen, number, wanted in _in_turn([chosen.candidates() for chosen in transcripts_by_cell]):
        transcript = chosen.transcribe(number, wanted)
        size = len(transcript.html.encode()) + FRAME_BYTES * (1 + len(wanted))
        if size <= room:
            chosen.transcripts[number] = transcript
            room -= size
            count += 1
        else:
            misfits += 1
        if count == MAX_TRANSCRIPTS or misfits == MAX_MISFITS:
            return


def _in_turn(queues: Sequence[Iterator[ItemT]]) -> Iterator[ItemT]:
    return (item for turn in zip_longest(*queues) for item in turn if item is not None)

"""Groups a trial's events by decision, and totals their tokens and cost."""

from collections.abc import Collection
from dataclasses import dataclass, field

from stridelab.analysis.measures.tallies import Usage
from stridelab.core.events import Asked, Decided, Event, Note
from stridelab.personas.persona import TOPIC as PERSONA_TOPIC
from stridelab.web.live_trials import LiveTrial

MAX_ENTRIES = 30


@dataclass
class Entry:
    seat: str
    decision: int
    working: list[Event] = field(default_factory=list)
    decided: Decided | None = None
    usage: Usage = field(default_factory=Usage)


class Feed:
    def __init__(self, match: LiveTrial, seats: Collection[str]) -> None:
        self.usage = Usage()
        self.personas: dict[str, str] = {}
        entries: dict[tuple[int, str], Entry] = {}
        for event in (event for event in match.events[:] if event.seat in seats):
            if isinstance(event, Note) and event.topic == PERSONA_TOPIC:
                self.personas[event.seat] = event.text
                continue
            key = (event.decision, event.seat)
            entry = entries.setdefault(key, Entry(event.seat, event.decision))
            if isinstance(event, Asked):
                self.usage.add(event)
                entry.usage.add(event)
            elif isinstance(event, Decided):
                entry.decided = event
            else:
                entry.working.append(event)
        self.entries = [entries[key] for key in sorted(entries, reverse=True)[:MAX_ENTRIES]]
        """The newest first."""
        self.left_out = len(entries) - len(self.entries)
        cell = match.cell
        self.cast = [(r, cell.entrants[r], s.model) for r, s in cell.seats.items() if r in seats]
        """Each seat's role, entrant and model."""

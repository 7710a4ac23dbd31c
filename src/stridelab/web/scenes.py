"""What a page shows of a trial: a seat's view as a scene, and the events as a feed."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, runtime_checkable

from markupsafe import Markup

from stridelab.analysis.measures.tallies import Usage
from stridelab.core.events import Asked, Decided, Event, Note
from stridelab.core.presentation import Audience, Scene
from stridelab.personas.persona import TOPIC as PERSONA_TOPIC
from stridelab.web.jobs import LiveTrial
from stridelab.web.rendering import render

MAX_ENTRIES = 30


@runtime_checkable
class HasScenes(Protocol):
    def scene(self, states: Sequence[Any], seat: str, audience: Audience) -> Scene | None:
        """A drawing of what `seat` sees in the last of `states`. None shows the view's words."""


class Drawing(NamedTuple):
    html: Markup
    payoff_is_expected: bool


def scene(match: LiveTrial, seat: str, audience: Audience) -> Drawing:
    """The view drawn with its game's own template, or in its own words if there is none."""
    instance = match.instance
    own = instance.scene(match.states, seat, audience) if isinstance(instance, HasScenes) else None
    html = render(
        own.template if own else "scene.html",
        view=match.view(seat),
        you=None if audience == "everything" else seat,
        active=audience == "playing",
        **(own.values if own else {}),
    )
    return Drawing(html, bool(own and own.payoff_is_expected))


@dataclass
class Entry:
    seat: str
    decision: int
    working: list[Event] = field(default_factory=list)
    decided: Decided | None = None
    usage: Usage = field(default_factory=Usage)


class Feed:
    """The events of `seats`, grouped by decision, with their tokens and cost."""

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

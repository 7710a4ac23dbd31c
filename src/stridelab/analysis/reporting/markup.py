"""Exhibits and transcripts as HTML, for the report, notebooks and the web app."""

import string
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

import stridelab
from stridelab.analysis.measures.causes import CAUSES, Cause, causes_of
from stridelab.core.events import Decided, Event
from stridelab.core.records import TrialRecord
from stridelab.figures.data import Chart, Figure, entrant_colour, format_number
from stridelab.reasoning.workspace import describe_call
from stridelab.status import doing
from stridelab.text.display import format_action, printable

STYLE = (files(__package__) / "templates" / "exhibits.css").read_text(encoding="utf-8")
"""Styles exhibits and transcripts. Every selector starts with `.sl-`."""

MAX_TEXT = 3000
MAX_DECISIONS = 300
MAX_EVENTS = 24
"""The most events shown for one decision."""


def render(template: str, **values: Any) -> Markup:
    return Markup(TEMPLATES.get_template(template).render(values))


def exhibit_html(exhibit: Figure, number: str = "") -> Markup:
    """`number`, such as `Table 2`, goes before the title."""
    drawing = None
    if isinstance(exhibit, Chart):
        from stridelab.analysis.reporting.drawing import svg

        doing(f"drawing {exhibit.title}")
        drawing = Markup(svg(exhibit))
    return render("exhibit.html", exhibit=exhibit, number=number, drawing=drawing)


def notebook_html(exhibits: Iterable[Figure]) -> str:
    return "".join([f"<style>{STYLE}</style>", *map(exhibit_html, exhibits)])


@dataclass(frozen=True)
class _Step:
    decided: Decided
    cause: Cause | None
    events: list[Event]


def transcript_html(record: TrialRecord, anchor: str = "", wanted: Collection[int] = ()) -> Markup:
    """Each decision beside the best one, with what led up to it.

    Decision `n` has the id `{anchor}d{n}`. Of a very long trial it shows the `wanted` decisions
    and then the costliest, and says so.
    """
    events: defaultdict[int, list[Event]] = defaultdict(list)
    for event in record.trial.events:
        if event.type not in ("decided", "asked"):
            events[event.decision].append(event)
    steps = [
        _Step(decided, CAUSES.get(cause or ""), events.pop(decided.decision, []))
        for decided, cause in zip(record.trial.decisions, causes_of(record), strict=True)
    ]
    by_interest = sorted(
        steps,
        key=lambda step: (
            step.decided.decision not in wanted,
            -(step.decided.score.regret or 0),
            step.cause is None,
        ),
    )
    shown = sorted(by_interest[: max(MAX_DECISIONS, len(wanted))], key=lambda s: s.decided.decision)
    return render(
        "transcript.html",
        trial=record.trial,
        anchor=anchor,
        steps=shown,
        left_out=len(steps) - len(shown),
        episodes=any(step.decided.episode for step in steps),
        afterwards=[event for later in events.values() for event in later],
        max_events=MAX_EVENTS,
    )


def _as_text(value: object) -> object:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _clipped(value: object, limit: int = MAX_TEXT) -> str:
    """`text` with its middle left out if it is too long. The end, where the answer is, stays."""
    text = str(value).strip(string.whitespace)  # No-break spaces indent a drawn tree, and stay.
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]} [... {len(text) - 2 * half:,} characters left out ...] {text[-half:]}"


TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    finalize=_as_text,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.globals.update(entrant_colour=entrant_colour, version=stridelab.__version__)
TEMPLATES.filters.update(
    action=format_action,
    call=describe_call,
    clipped=_clipped,
    count_of=lambda count, noun: f"{count:,} {noun}{'' if count == 1 else 's'}",
    number=format_number,
)

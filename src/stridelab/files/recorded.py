"""Decisions that were made outside stridelab, and how a game lets them be imported."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

SOURCE, TREATMENT = "source", "treatment"
"""The factors of an imported cell: whose decisions it holds, and the user's own label for it."""


@dataclass(frozen=True)
class RecordedAnswer:
    """One decision as a file gives it."""

    place: str
    """The file, and the row or entry in it."""
    value: float | str | None
    """None if no single amount or choice can be read. The game checks that a value is legal."""
    text: str = ""
    """What was written."""
    fault: str = "no answer was given"
    """Why there is no value."""
    reasoning: str = ""


@dataclass(frozen=True)
class Subject:
    """The person or persona who filled a seat."""

    id: str
    description: str
    attributes: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class RecordedTrial:
    """The answers that make up one trial."""

    place: str
    game: str
    parameters: Mapping[str, Any]
    subjects: Mapping[str, Subject]
    """By seat."""
    answers: dict[tuple[str, int], RecordedAnswer] = field(default_factory=dict)
    """By seat and round, counted from 0."""
    treatment: str = ""
    """The user's own label."""
    by_model: bool = False


@dataclass(frozen=True, eq=False)
class DecisionColumn:
    """The column of a table of human subjects that holds one seat's decision."""

    name: str
    seat: str
    options: Mapping[str, str] = field(default_factory=dict)
    """The action that each word stands for. With none, the decision is an amount."""
    seat_aliases: tuple[str, ...] = ()
    """Other words for the seat in a column of roles, in `lower_case`."""


ResultsReader: TypeAlias = Callable[[Path, str | None, Mapping[str, Any]], Iterable[RecordedTrial]]
"""Reads a JSON file, given the game and the parameters that the user stated, if any."""


@dataclass(frozen=True)
class ImportFormat:
    """What `stridelab import` needs to know of a game."""

    decisions: tuple[DecisionColumn, ...]
    """One for each seat, in the order of play. A round begins when the first seat moves."""
    aliases: Mapping[str, str] = field(default_factory=dict)
    """Other headings for the decisions, the parameters, `subject` and `partner`."""
    rounds_parameter: str | None = None
    """The parameter that counts a trial's rounds. Without one, each round is its own trial."""
    read_results: ResultsReader | None = None
    """Reads the result files of another program that plays this game."""

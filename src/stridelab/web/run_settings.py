"""What a run was set up with, and what differs between runs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from stridelab.core.records import Cell, Seat
from stridelab.errors import shorten
from stridelab.runs.experiment import Experiment
from stridelab.values import digest
from stridelab.web.rendering import shown

MAX_VALUE_LENGTH = 60
MAX_LEVELS = 8
MAX_SEATS_LISTED = 4


def settings_of(experiment: Experiment) -> dict[str, str]:
    """The game, its parameters, its seats and the seed. What varies has each of its values."""
    levels: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for cell in experiment.cells:
        for name, text in _settings(cell, is_suite=experiment.is_suite()):
            levels[name][text] = None
    settings = {name: _listed(list(texts)) for name, texts in levels.items()}
    return settings | {"seed": str(experiment.seed)}


def differences(experiments: Sequence[Experiment]) -> dict[str, list[str | None]]:
    """Each setting on which the runs disagree, with its value in each; None where it is not set."""
    settings = [settings_of(experiment) for experiment in experiments]
    rows = {name: [each.get(name) for each in settings] for own in settings for name in own}
    return {name: values for name, values in rows.items() if len(set(values)) > 1}


def _settings(cell: Cell, *, is_suite: bool) -> Iterator[tuple[str, str]]:
    if is_suite:
        yield "suite", str(cell.factors["suite"])
        yield from ((f"{cell.factors['role']}s", _player(seat)) for seat in cell.seats.values())
        return
    yield "game", cell.game
    yield from ((name, _brief(value)) for name, value in cell.parameters.items())
    for role, seat in cell.seats.items():
        yield f"{role} seat" if len(cell.seats) <= MAX_SEATS_LISTED else "seats", _player(seat)


def _player(seat: Seat) -> str:
    named = {"agent", "model", "options", "base_url"}
    more = {**seat.options, **seat.model_dump(exclude=named, exclude_defaults=True)}
    return seat.label + (f" ({_brief(more)})" if more else "")


def _brief(value: object) -> str:
    """A long value is cut short, and ends in a mark that tells it from others."""
    text = "none" if value is None else " ".join(shown(value, 10).split())
    if len(text) <= MAX_VALUE_LENGTH:
        return text
    return f"{shorten(text, MAX_VALUE_LENGTH)} [{digest([value])[:4]}]"


def _listed(texts: list[str]) -> str:
    more = len(texts) - MAX_LEVELS
    return " | ".join(texts[:MAX_LEVELS]) + (f" and {more} more" if more > 0 else "")

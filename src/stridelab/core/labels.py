"""Short names that tell cells apart, for tables and legends."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from stridelab.core.records import Cell, Seat
from stridelab.errors import shorten
from stridelab.text.display import format_action

MAX_VALUE_LENGTH = 32


def cell_labels(cells: Iterable[Cell]) -> dict[str, str]:
    """By cell id, the agents and whatever else differs between `cells`. No two are the same."""
    listed = list({cell.id: cell for cell in cells}.values())
    return dict(zip((cell.id for cell in listed), distinct_labels(listed), strict=True))


def distinct_labels(cells: Sequence[Cell], origins: Sequence[Mapping[str, Any]] = ()) -> list[str]:
    """`origins`, such as each cell's seed and run, tell apart those that are otherwise alike."""
    several_games = len({cell.game for cell in cells}) > 1
    models = {seat.model for cell in cells for seat in cell.seats.values() if seat.model}
    traits = [_traits(cell) for cell in cells]
    labels = []
    varied = {
        game: _varied([own for own, cell in zip(traits, cells, strict=True) if cell.game == game])
        for game in {cell.game for cell in cells}
    }
    for cell, own in zip(cells, traits, strict=True):
        players = [player_name(seat, with_model=len(models) > 1) for seat in cell.seats.values()]
        parts = [cell.game] if several_games else []
        parts.append(" vs ".join(dict.fromkeys(players)))
        parts += [f"{name}={own[name]}" for name in own if name in varied[cell.game]]
        labels.append(", ".join(parts))
    if origins:
        further = [short_values({**c.parameters, **o}) for c, o in zip(cells, origins, strict=True)]
        for name in dict.fromkeys([*(n for c in cells for n in c.parameters), *origins[0]]):
            labels = _told_apart(labels, name, [own.get(name) for own in further])
    return numbered(labels)


def _told_apart(labels: Sequence[str], name: str, values: Sequence[str | None]) -> list[str]:
    """`labels`, each with its value where equal labels have different ones."""
    pairs = list(zip(labels, values, strict=True))
    counts = Counter(label for label, _ in set(pairs))
    return [f"{label}, {name}={v}" if v and counts[label] > 1 else label for label, v in pairs]


def seat_labels(seats: Sequence[Seat], *, with_model: bool = False) -> list[str]:
    """A name for each of `seats`, the same for two exactly if they are filled alike."""
    keys = [seat.model_dump_json() for seat in seats]
    distinct = dict(zip(keys, seats, strict=True))
    with_model |= len({seat.model for seat in seats if seat.model}) > 1
    traits = {key: short_values(seat_settings(seat)) for key, seat in distinct.items()}
    labels = []
    for key, seat in distinct.items():
        varied = _varied([traits[k] for k, peer in distinct.items() if peer.agent == seat.agent])
        own = [f"{name}={value}" for name, value in traits[key].items() if name in varied]
        labels.append(", ".join([player_name(seat, with_model=with_model), *own]))
    by_key = dict(zip(distinct, numbered(labels), strict=True))
    return [by_key[key] for key in keys]


def player_name(seat: Seat, *, with_model: bool = True) -> str:
    """The agent, and its model without the provider or the publisher."""
    if not (with_model and seat.model):
        return seat.agent
    return f"{seat.agent}@{seat.model.partition(':')[2].rpartition('/')[2] or seat.model}"


def numbered(labels: Sequence[str]) -> list[str]:
    """`labels`, with a number after each that occurs more than once."""
    totals, seen = Counter(labels), Counter[str]()
    distinct = []
    for label in labels:
        seen[label] += 1
        distinct.append(f"{label} #{seen[label]}" if totals[label] > 1 else label)
    return distinct


def _traits(cell: Cell) -> dict[str, str]:
    """What could set a cell apart: its factors or, without any, its settings."""
    if cell.factors:
        said_already = ["game", "agent", "model", "player_seat", *cell.seats]
        seated = [name for s in cell.seats.values() for name in (s.agent, s.model, s.label)]
        if cell.factors.get("player") in seated:
            said_already.append("player")
        return {
            name: shorten(format_action(value), MAX_VALUE_LENGTH)
            for name, value in cell.factors.items()
            if name.rpartition(".")[2] not in said_already
        }
    settings = dict(cell.parameters)
    for seat in cell.seats.values():
        settings |= seat_settings(seat)
    return short_values(settings)


def seat_settings(seat: Seat) -> dict[str, Any]:
    named_already = {"agent", "model", "options", "base_url"}
    return {**seat.options, **seat.model_dump(exclude=named_already, exclude_defaults=True)}


def short_values(settings: Mapping[str, Any]) -> dict[str, str]:
    """The settings that fit in a label. A nested agent goes by its name."""
    named = {k: v.get("agent") if isinstance(v, dict) else v for k, v in settings.items()}
    texts = {k: format_action(v) for k, v in named.items() if isinstance(v, str | int | float)}
    return {name: text for name, text in texts.items() if len(text) <= MAX_VALUE_LENGTH}


def _varied(peers: Sequence[Mapping[str, str]]) -> set[str]:
    names = {name for own in peers for name in own}
    return {name for name in names if len({own.get(name) for own in peers}) > 1}

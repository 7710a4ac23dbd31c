"""What an experiment set up: the seats that it studies, and the factors that it varied."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from pydantic import JsonValue

from stridelab.analysis.measures.tallies import CellTally
from stridelab.core.errors import shorten
from stridelab.core.exhibits import Estimate
from stridelab.core.labels import MAX_VALUE_LENGTH, player_name
from stridelab.core.records import Cell
from stridelab.core.spaces import format_action
from stridelab.core.values import digest


@dataclass(frozen=True)
class Subject:
    """A seat under study."""

    tally: CellTally
    role: str
    player: str
    """With `role` and `levels`, this tells it from every other subject of its game."""
    levels: dict[str, JsonValue]

    def estimate(self, score: str) -> Estimate | None:
        return self.tally.seats[self.role].scores.estimate(score, self.tally.series)


def level_text(value: JsonValue) -> str:
    return shorten(format_action(value), MAX_VALUE_LENGTH)


def level_words(levels: Mapping[str, JsonValue], without: Collection[str] = ()) -> list[str]:
    return [f"{name}={level_text(level)}" for name, level in levels.items() if name not in without]


def split_label(cell: Cell, label: str) -> tuple[str, dict[str, JsonValue]]:
    """Who plays, and the level of each factor or parameter that the cell's label names."""
    levels = {}
    for name, value in (cell.factors or cell.parameters).items():
        part = re.escape(f", {name}={level_text(value)}")
        label, found = re.subn(rf"{part}(?=, | #\d+$|$)", "", label, count=1)
        if found:
            levels[name] = value
    return label, levels


def in_step(one: Sequence[str], other: Sequence[str]) -> bool:
    """Whether two factors vary together, each level of one always with one level of the other."""
    return len(set(one)) == len(set(other)) == len(set(zip(one, other, strict=True)))


def opposition(cell: Cell, role: str) -> str:
    """A key that is equal for cells in which `role` meets the same parameters and other seats."""
    others = {r: seat.model_dump(mode="json") for r, seat in cell.seats.items() if r != role}
    return digest([cell.game, cell.parameters, role, others])


def player_seats(tallies: Sequence[CellTally]) -> dict[CellTally, list[str]]:
    """For cells that set a player against a fixed opponent, the player's seats.

    A cell that names no such seat has those in which it meets what a player met. That is how a
    player who is also the opponent takes part, as its seatings are all one cell.
    """
    named = {
        tally: role
        for tally in tallies
        for role in tally.seats
        if role == tally.cell.factors.get("player_seat")
    }
    if not named:
        return {}
    met = {opposition(tally.cell, role) for tally, role in named.items()}
    seats = {
        tally: [named[tally]]
        if tally in named
        else [role for role in tally.seats if opposition(tally.cell, role) in met]
        for tally in tallies
    }
    return {tally: roles for tally, roles in seats.items() if roles}


def subjects(tallies: Sequence[CellTally]) -> list[Subject]:
    """In one game's cells, the players' seats; or else those that differ, or all if none does."""
    players = player_seats(tallies)
    roles = list(dict.fromkeys(role for tally in tallies for role in tally.seats))
    first = tallies[0].cell.seats
    changed = [r for r in roles if any(t.cell.seats.get(r) != first.get(r) for t in tallies)]
    found: list[Subject] = []
    for role in roles:
        studied = [
            t for t in tallies if role in t.seats and role in players.get(t, changed or roles)
        ]
        found += _named(studied, role)
    return found


def _named(tallies: Sequence[CellTally], role: str) -> list[Subject]:
    """The subjects, each labelled by its player's name alone where that loses nothing."""
    several_models = len({tally.cell.seats[role].model for tally in tallies} - {None}) > 1
    short, full, levels = [], [], []
    for tally in tallies:
        who, own = split_label(tally.cell, tally.label_in_game)
        given = level_text(own.pop("player")) if "player" in own else ""
        short.append(given or player_name(tally.cell.seats[role], with_model=several_models))
        full.append(f"{given}: {who}" if given else who)
        levels.append(own)
    names = short if in_step(short, full) else full
    named = zip(tallies, names, levels, strict=True)
    return [Subject(tally, role, name, own) for tally, name, own in named]

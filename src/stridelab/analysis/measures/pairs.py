"""Which cells are compared with which, and on what seats."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from stridelab.analysis.measures.tallies import CellTally
from stridelab.core.records import Cell
from stridelab.values import digest

MAX_CELLS_ALL_PAIRED = 4
"""More cells in one setting are each compared with the first."""


@dataclass(frozen=True)
class Pair:
    first: CellTally
    second: CellTally
    roles: Sequence[str]


def pairs_of(tallies: Sequence[CellTally], baseline: str | None) -> Iterator[Pair]:
    """Like cells or, given the id or label of a `baseline`, the others of its game with it."""
    players = _player_seats(tallies)
    if baseline is not None:
        for base in [t for t in tallies if baseline in (t.label, t.cell.id)][:1]:
            for other in (t for t in tallies if t is not base and t.cell.game == base.cell.game):
                own = [players[tally] for tally in (other, base) if tally in players]
                roles = [role for role in _shared(other, base) if all(role in o for o in own)]
                if roles or not own:
                    yield Pair(other, base, roles if own else _changed(other, base))
        return
    families: defaultdict[tuple[str, str | None], defaultdict[str, list[CellTally]]]
    families = defaultdict(lambda: defaultdict(list))
    for tally in tallies:
        cell = tally.cell
        for seat in players.get(tally, ()):
            families[cell.game, seat][_opposition(cell, seat)].append(tally)
        if tally not in players:
            families[cell.game, None][_setting(cell)].append(tally)
    for (_, role), settings in families.items():
        for first, second in _within(list(settings.values())):
            yield Pair(first, second, _changed(first, second) if role is None else [role])


def _setting(cell: Cell) -> str:
    """A key that is equal for the cells of an experiment that meet the same instances."""
    return digest([cell.game, cell.parameters, cell.instances, cell.seed])


def _opposition(cell: Cell, role: str) -> str:
    """A key that is equal for cells in which `role` meets the same parameters and other seats."""
    others = {r: seat.model_dump(mode="json") for r, seat in cell.seats.items() if r != role}
    return digest([_setting(cell), role, others])


def _player_seats(tallies: Sequence[CellTally]) -> dict[CellTally, Sequence[str]]:
    """For cells that set a player against a fixed opponent, the player's seats.

    Any other cell takes part in the seats where it meets what a player met. That is how a
    player who is also the opponent does, as its seatings are all one cell.
    """
    named = {t: t.cell.studied for t in tallies if "player_seat" in t.cell.factors}
    met = {_opposition(tally.cell, role) for tally, roles in named.items() for role in roles}
    seats = {
        tally: named.get(tally) or [r for r in tally.seats if _opposition(tally.cell, r) in met]
        for tally in (tallies if met else ())
    }
    return {tally: roles for tally, roles in seats.items() if roles}


def _within(groups: Sequence[list[CellTally]]) -> Iterator[tuple[CellTally, CellTally]]:
    # A cell alone in its setting is set against the first cell of all.
    loners = [group[0] for group in groups[1:] if len(group) == 1 or len(groups[0]) == 1]
    for group in [*groups, [groups[0][0], *loners]]:
        if len(group) <= MAX_CELLS_ALL_PAIRED:
            yield from combinations(group, 2)
        else:
            yield from ((other, group[0]) for other in group[1:])


def _shared(first: CellTally, second: CellTally) -> list[str]:
    return [role for role in first.seats if role in second.seats]


def _changed(first: CellTally, second: CellTally) -> list[str]:
    """The seats that differ, or all if none does."""
    roles = _shared(first, second)
    return [role for role in roles if first.cell.seats[role] != second.cell.seats[role]] or roles

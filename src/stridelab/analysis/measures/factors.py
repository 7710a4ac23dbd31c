"""The cells in which a player meets a fixed opponent."""

from collections.abc import Sequence

from stridelab.analysis.measures.tallies import CellTally
from stridelab.core.records import Cell
from stridelab.values import digest


def setting(cell: Cell) -> str:
    """A key that is equal for the cells of an experiment that meet the same instances."""
    return digest([cell.game, cell.parameters, cell.instances, cell.seed])


def opposition(cell: Cell, role: str) -> str:
    """A key that is equal for cells in which `role` meets the same parameters and other seats."""
    others = {r: seat.model_dump(mode="json") for r, seat in cell.seats.items() if r != role}
    return digest([setting(cell), role, others])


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

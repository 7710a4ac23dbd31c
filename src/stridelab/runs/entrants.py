"""What the planner records of each cell: its label, its entrants, and its seats under study.

An entrant is whoever fills a seat. Names are as short as the other cells allow, so they are given
to all of an experiment's cells at once.
"""

from collections.abc import Mapping, Sequence

from stridelab.core.records import Cell, Seat
from stridelab.figures.subjects import (
    Level,
    as_level,
    grouped,
    numbered,
    short_levels,
    told_apart,
    varying,
)
from stridelab.text.display import format_action

RECORDED = {"label", "entrants", "named_by", "studied", "open_roles"}
"""The fields of a `Cell` that say how the experiment came to it, and are no part of its id."""

_SEATING_FACTORS = ("game", "agent", "model", "player", "player_seat")


def with_entrants(cells: Sequence[Cell], seed: int) -> list[Cell]:
    """The cells of one experiment with their labels, names and seats under study."""
    naming = _naming_factors(cells)
    candidates = {game: _roles_of_interest(own) for game, own in by_game(cells).items()}
    cast = []
    for cell in cells:
        studied = _studied_roles(cell, candidates[cell.game])
        named_by = {}
        for role in cell.seats:
            factors = [f"seats.{role}", *(["player", *naming] if role in studied else [])]
            if factor := next((name for name in factors if name in cell.factors), None):
                named_by[role] = factor
        cast.append(cell.model_copy(update={"studied": studied, "named_by": named_by}))
    return named_apart(cast, [{"seed": seed if c.seed is None else c.seed} for c in cells])


def named_apart(cells: Sequence[Cell], origins: Sequence[Mapping[str, Level]]) -> list[Cell]:
    """`cells` with names and labels that tell them from each other.

    `origins`, such as each cell's seed, enter only the labels of cells that are otherwise alike.
    """
    several_models = len({seat.model for c in cells for seat in c.seats.values()} - {None}) > 1
    places = [(cell, role) for cell in cells for role in cell.seats]
    names = told_apart(
        # A suite's ranking is cited apart from its run, so there a name always has its model.
        [_name(cell, role, several_models or cell.is_of_a_suite) for cell, role in places],
        [cell.seats[role].settings for cell, role in places],
        [(repr(levels_of(cell)), role in cell.studied) for cell, role in places],
    )
    in_turn = iter(names)
    return [
        cell.model_copy(update={"label": label, "entrants": {r: next(in_turn) for r in cell.seats}})
        for cell, label in zip(cells, _labels(cells, origins, several_models), strict=True)
    ]


def levels_of(cell: Cell) -> dict[str, Level]:
    """The cell's factors, less those that say which game it is and who plays."""
    return {
        name: as_level(value)
        for name, value in cell.factors.items()
        if not _is_seating(name, cell) and name not in cell.named_by.values()
    }


def entrant_roles(cell: Cell) -> tuple[str, ...]:
    """The roles that may exploit the others, which are opponents and play alike against anyone.

    They are the seat whose players are compared, or else the seats that `agent` fills. Where every
    seat is given by name and none varies, only `reference` in the first seat is an entrant.
    """
    factors = cell.factors.keys() - {"game", "agent", "model"}
    varies_a_seat = any(_is_seating(name, cell) for name in factors)
    if varies_a_seat or cell.named_by.keys() - cell.open_roles:
        return cell.studied if len(cell.studied) == 1 else ()
    if cell.open_roles:
        return cell.open_roles
    first = next(iter(cell.seats))
    return (first,) if cell.seats[first].agent == "reference" else ()


def by_game(cells: Sequence[Cell]) -> dict[str, list[Cell]]:
    return grouped(cells, lambda cell: cell.game)


def varied_roles(cells: Sequence[Cell]) -> set[str]:
    """The roles that these cells do not all fill alike."""
    first: dict[str, Seat] = {}
    seats = (pair for cell in cells for pair in cell.seats.items())
    return {role for role, seat in seats if first.setdefault(role, seat) != seat}


def _interest(seat: Seat) -> int:
    """An experiment is about its models and people first, and about `reference` last."""
    return 2 if seat.model or seat.agent == "human" else int(seat.agent != "reference")


def _roles_of_interest(cells: Sequence[Cell]) -> set[str]:
    """The roles that one game's cells fill differently, unless a fixed one is of more interest."""
    seats = [(role, _interest(seat)) for cell in cells for role, seat in cell.seats.items()]
    varied, most = varied_roles(cells), max(interest for _, interest in seats)
    if any(role in varied and interest == most for role, interest in seats):
        return varied
    return {role for role, _ in seats}


def _studied_roles(cell: Cell, candidates: set[str]) -> tuple[str, ...]:
    if (named := cell.factors.get("player_seat")) in list(cell.seats):
        return (str(named),)
    roles = [role for role in cell.seats if role in candidates] or list(cell.seats)
    if all(f"seats.{role}" in cell.factors for role in roles):
        return tuple(roles)
    most = max(_interest(cell.seats[role]) for role in roles)
    return tuple(role for role in roles if _interest(cell.seats[role]) == most)


def _naming_factors(cells: Sequence[Cell]) -> list[str]:
    """Factors such as `design`, some of whose levels are the names of the agents seated."""
    names = {
        name
        for cell in cells
        for name, level in cell.factors.items()
        if level in [seat.agent for seat in cell.seats.values()]
        and not _is_seating(name, cell)
        and name.partition(".")[0] not in ("opponent", "options", "seats", *cell.parameters)
    }
    return sorted(names)


def _is_seating(factor: str, cell: Cell) -> bool:
    return factor.rpartition(".")[2] in (*_SEATING_FACTORS, *cell.seats)


def _given_name(cell: Cell, role: str) -> str | None:
    """The name that the experiment gave to whoever fills `role`, if it has one of its own."""
    seat, given = cell.seats[role], cell.factors.get(cell.named_by.get(role, ""))
    is_own = isinstance(given, str) and given not in (seat.agent, seat.model, seat.label)
    return str(given) if is_own else None


def _name(cell: Cell, role: str, with_model: bool) -> str:
    seat = cell.seats[role]
    if given := _given_name(cell, role):
        return _at_model(given, seat, with_model and "model" in cell.factors)
    return _at_model(seat.agent, seat, with_model)


def _at_model(name: str, seat: Seat, with_model: bool) -> str:
    """`name`, and the seat's model without its provider or publisher."""
    if not (with_model and seat.model):
        return name
    return f"{name}@{seat.model.partition(':')[2].rpartition('/')[2] or seat.model}"


def _labels(
    cells: Sequence[Cell], origins: Sequence[Mapping[str, Level]], with_model: bool
) -> list[str]:
    """Who plays in each cell, and whatever else differs between the cells of its game."""
    traits = [(cell, _traits(cell)) for cell in cells]
    differing = {g: varying(own for c, own in traits if c.game == g) for g in by_game(cells)}
    labels = []
    for cell, own in traits:
        # A name that another factor gives, such as `player`, is among the traits.
        players = [
            _name(cell, role, with_model)
            if f"seats.{role}" in cell.factors
            else _at_model(seat.agent, seat, with_model)
            for role, seat in cell.seats.items()
        ]
        shown = [
            f"{name}={format_action(own[name])}" for name in own if name in differing[cell.game]
        ]
        parts = [cell.game] if len(differing) > 1 else []
        parts.append(" vs ".join(dict.fromkeys(players)))
        labels.append(", ".join(parts + shown))
    if len(set(labels)) == len(labels):
        return labels
    further = [
        short_levels({**cell.parameters, **origin, "cell": cell.id})
        for cell, origin in zip(cells, origins, strict=True)
    ]
    for name in dict.fromkeys([*(n for c in cells for n in c.parameters), *origins[0], "cell"]):
        labels = told_apart(labels, [{name: own.get(name)} for own in further])
    return numbered(labels)


def _traits(cell: Cell) -> dict[str, Level]:
    """What could set a cell apart: its factors or, without any, its settings."""
    if not cell.factors:
        settings = short_levels(cell.parameters)
        for seat in cell.seats.values():
            settings |= seat.settings
        return settings
    has_player = any(cell.named_by[r] == "player" and _given_name(cell, r) for r in cell.named_by)
    return {
        name: as_level(value)
        for name, value in cell.factors.items()
        if not _is_seating(name, cell) or (name == "player" and has_player)
    }

"""Which seats a study is about, what their entrants are called, and what varied between them."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import Any

from stridelab.core.labels import MAX_VALUE_LENGTH, player_name, seat_settings, short_values
from stridelab.core.records import Cell, Seat
from stridelab.errors import shorten
from stridelab.figures.subjects import Level, Subject
from stridelab.text.display import format_action

_SEATING_FACTORS = ("game", "agent", "model", "player", "player_seat")


def subjects_of(
    cells: Sequence[Cell], origins: Sequence[Mapping[str, Level]] = ()
) -> list[dict[str, Subject]]:
    """For each cell, its seats under study by role.

    `origins` says where each cell is from. It is shown only for cells that are otherwise alike.
    """
    naming = _naming_factors(cells)
    several_models = len({seat.model for c in cells for seat in c.seats.values()} - {None}) > 1
    by_game = defaultdict(list)
    for index, cell in enumerate(cells):
        by_game[cell.game].append(index)
    games = []
    for indices in by_game.values():
        open_roles = _open_roles([cells[index] for index in indices])
        games.append(
            [
                _Draft(index, cells[index], role, naming, with_model=several_models)
                for index in indices
                for role in _studied_roles(cells[index], open_roles)
            ]
        )
    drafts = [draft for game in games for draft in game]
    _tell_namesakes_apart(drafts)
    for game in games:
        _add_levels(game, origins or [{}] * len(cells), with_game=len(games) > 1)
    blank = dict.fromkeys(name for draft in drafts for name in draft.levels)
    found: list[dict[str, Subject]] = [{} for _ in cells]
    for draft in drafts:
        seat = draft.role if len(draft.cell.seats) > 1 else ""
        found[draft.index][draft.role] = Subject(draft.entrant, seat, blank | draft.levels)
    return found


def _interest(seat: Seat) -> int:
    """Where a study does not say, it is about models and people first, and `reference` last."""
    return 2 if seat.model or seat.agent == "human" else int(seat.agent != "reference")


def _open_roles(cells: Sequence[Cell]) -> set[str]:
    """The roles that one game's cells fill differently, unless a fixed one is of more interest."""
    fillings = defaultdict(list)
    for cell in cells:
        for role, seat in cell.seats.items():
            fillings[role].append(seat)
    changed = {role for role, seats in fillings.items() if any(s != seats[0] for s in seats)}
    interest = {role: max(map(_interest, seats)) for role, seats in fillings.items()}
    return changed if max(interest.values()) in map(interest.get, changed) else set(fillings)


def _studied_roles(cell: Cell, open_roles: Collection[str]) -> list[str]:
    if (named := cell.factors.get("player_seat")) in list(cell.seats):
        return [str(named)]
    roles = [role for role in cell.seats if role in open_roles] or list(cell.seats)
    if all(f"seats.{role}" in cell.factors for role in roles):
        return roles
    most = max(_interest(cell.seats[role]) for role in roles)
    return [role for role in roles if _interest(cell.seats[role]) == most]


def _naming_factors(cells: Sequence[Cell]) -> set[str]:
    """Factors such as `design`, some of whose levels are the names of the agents seated."""
    return {
        name
        for cell in cells
        for name, level in cell.factors.items()
        if level in [seat.agent for seat in cell.seats.values()]
        and not _is_seating(name, cell)
        and name.partition(".")[0] not in ("opponent", "options", "seats")
    }


def _is_seating(factor: str, cell: Cell) -> bool:
    return factor.rpartition(".")[2] in (*_SEATING_FACTORS, *cell.seats)


class _Draft:
    """A subject whose name and levels are still being worked out."""

    def __init__(
        self, index: int, cell: Cell, role: str, naming: Collection[str], *, with_model: bool
    ) -> None:
        self.index, self.cell, self.role = index, cell, role
        self.entrant = _name(cell, role, ["player", *sorted(naming)], with_model=with_model)
        others = (_name(cell, r, [], with_model=with_model) for r in cell.seats if r != role)
        self.opponents = list(dict.fromkeys(others))
        self.factors = {
            name: _level(level)
            for name, level in cell.factors.items()
            if name not in naming and not _is_seating(name, cell)
        }
        self.levels: dict[str, Level] = {}

    @property
    def plays_itself(self) -> bool:
        return all(seat == self.cell.seats[self.role] for seat in self.cell.seats.values())


def _name(cell: Cell, role: str, factors: Sequence[str], *, with_model: bool) -> str:
    """The name that the experiment gave to whoever fills `role`, or else the agent's."""
    seat = cell.seats[role]
    given = next((cell.factors[f] for f in (f"seats.{role}", *factors) if f in cell.factors), None)
    if isinstance(given, str) and given not in (seat.agent, seat.model, seat.label):
        seat = seat.model_copy(update={"agent": given})
        with_model &= "model" in cell.factors
    return player_name(seat, with_model=with_model)


def _level(value: Any) -> Level:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return value
    return shorten(format_action(value), MAX_VALUE_LENGTH)


def _tell_namesakes_apart(drafts: Sequence[_Draft]) -> None:
    """Add to a name the seat's settings, where they differ and no factor says so."""
    namesakes = defaultdict(list)
    for draft in drafts:
        namesakes[draft.entrant].append(draft)
    for name, peers in namesakes.items():
        seats = [draft.cell.seats[draft.role] for draft in peers]
        settings = [short_values(seat_settings(seat)) for seat in seats]
        shown = _unexplained(settings, [repr(draft.factors) for draft in peers])
        for draft, own in zip(peers, settings, strict=True):
            draft.entrant = ", ".join([name, *(f"{k}={v}" for k, v in own.items() if k in shown)])


def _add_levels(
    drafts: Sequence[_Draft], origins: Sequence[Mapping[str, Level]], *, with_game: bool
) -> None:
    """Give one game's subjects each trait that varies, and that those before it do not explain."""

    def add(traits: Sequence[Mapping[str, Level]], *among: str) -> None:
        groups = [repr([draft.levels, *(getattr(draft, a) for a in among)]) for draft in drafts]
        shown = _unexplained(traits, groups)
        names = dict.fromkeys(name for own in traits for name in own if name in shown)
        for draft, own in zip(drafts, traits, strict=True):
            for name in names:
                is_taken = name in (*draft.levels, "entrant", "seat")
                draft.levels[f"factor {name}" if is_taken else name] = own.get(name)

    for draft in drafts if with_game else ():
        draft.levels["game"] = draft.cell.game
    add([draft.factors for draft in drafts])
    parameters = [draft.cell.parameters for draft in drafts]
    add([{name: _level(own[name]) for name in short_values(own)} for own in parameters])
    if not all(draft.plays_itself for draft in drafts):
        # A list of many rivals says little, so it is there only to tell one entrant's cells apart.
        among = ["role", "entrant"] if any(d.opponents[1:] for d in drafts) else ["role"]
        add([{"opponent": _level(", ".join(draft.opponents))} for draft in drafts], *among)
    for name in origins[0]:
        add([{name: origins[draft.index][name]} for draft in drafts], "role", "entrant")


def _unexplained(traits: Sequence[Mapping[str, Level]], groups: Sequence[Hashable]) -> set[str]:
    """The names of the traits that differ within some group."""
    first: dict[Hashable, Mapping[str, Level]] = {}
    names: set[str] = set()
    for own, group in zip(traits, groups, strict=True):
        peer = first.setdefault(group, own)
        names.update(name for name in {*own, *peer} if own.get(name) != peer.get(name))
    return names

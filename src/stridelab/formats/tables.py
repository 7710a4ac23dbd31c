"""A payoff table, in either of two layouts.

A *matrix* has a row for each action of one player and a column for each action of the other. A cell
holds both payoffs, or the row player's alone in a zero-sum game. With probabilities for its columns
it is one player's decision against chance. A *list* has a row for each profile, with two columns
for each player: `NAME` for the action and `NAME payoff`.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise, product
from math import inf, prod
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from stridelab.errors import InputError, cache_with_notes, located, shorten, warn, with_flags
from stridelab.files.grids import (
    SEPARATORS,
    Cell,
    Grid,
    Line,
    column_name,
    grids_in_text,
    read_grids,
)
from stridelab.files.rows import Row, as_rows, warn_of_ignored
from stridelab.files.summary_rows import without_summaries
from stridelab.formats import gambit
from stridelab.formats.gambit_writer import write_efg, write_nfg
from stridelab.formats.imported import ImportedGame, distinct, within_limits
from stridelab.formats.payoff_cells import (
    TableSettings,
    infinite,
    is_number,
    is_pair,
    is_payoff,
    split_cells,
)
from stridelab.formats.payoff_margins import is_probability, without_margins
from stridelab.formats.payoff_matrix import UNNAMED, Matrix, find_matrix, label
from stridelab.solvers.building import simultaneous
from stridelab.solvers.tree import NONE, Draw, Floats
from stridelab.values import validated

SETTINGS = tuple(TableSettings.model_fields)
_SETTING = re.compile(rf"({'|'.join(SETTINGS)}) ?= ?(\w+)", re.IGNORECASE)
_SPACED_CELL = re.compile(r"\([^()]*\)|\S+[,;] \S+|\S+")


class _Table(NamedTuple):
    grid: Grid
    top: int
    """The number of its first line."""


class _Game(NamedTuple):
    players: Sequence[str]
    actions: Sequence[Sequence[str]]
    payoffs: Floats
    """[profile, player], with the last player's action changing fastest."""
    chances: Sequence[float] = ()
    """If the second player is chance, the probabilities of its actions."""
    notes: Sequence[str] = ()


def is_typed_table(text: str) -> bool:
    """Whether a game's text is a table, as opposed to Python."""
    first_line = text.strip().partition("\n")[0]
    is_python = re.search(r'^\s*(def |import |from |#|"""|\'{3})', text, re.MULTILINE)
    has_payoffs = len(re.findall(r'\d[)"|,; \t]{0,9}$', text, re.MULTILINE)) > 1
    return not is_python and (has_payoffs or any(mark in first_line for mark in SEPARATORS))


def read_table(path: Path, settings: Mapping[str, Any] | None = None) -> ImportedGame:
    """The game in a file. Its stored text does not depend on how the table was saved."""
    return _read(read_grids(path), str(path), settings or {})


@cache_with_notes(maxsize=4)
def read_typed_table(text: str) -> ImportedGame:
    return _read(grids_in_text(text, "the table"), "the table", {})


def _read(grids: Sequence[Grid], place: str, settings: Mapping[str, Any]) -> ImportedGame:
    tables = [table for grid in (*grids, *_split_at_spaces(grids)) if (table := _find_table(grid))]
    if not tables:
        raise InputError(
            f"{place}: found no payoff matrix, which needs a row of one player's actions and below "
            f"it a row of payoffs for each action of the other. {_or_parameters()}"
        )
    if len({table.grid.place for table in tables}) > 1:
        raise InputError(f"{place}: several sheets hold a table; keep one, or hide the others")
    place, top = tables[0].grid.place, min(table.top for table in tables)
    game = _the_one_reading([table for table in tables if table.top == top], settings)
    for note in game.notes:
        warn(f"{place}: {note}")
    with located(place):
        return _imported(game)


def _the_one_reading(tables: Sequence[_Table], settings: Mapping[str, Any]) -> _Game:
    """The game under the one separator that gives a game, as commas also part two payoffs."""
    games, faults = {}, []
    for table in sorted(tables, key=lambda table: "\t;|, ".find(table.grid.separator)):
        try:
            games[table.grid.separator] = _game_in(table, settings)
        except InputError as fault:
            faults.append(fault)
    if len(games) > 1:
        first, second, *_ = games
        raise InputError(
            f"{tables[0].grid.place}: the columns could be parted by {first!r} or by {second!r}. "
            f"Say which with a first line such as sep={first}"
        )
    if not games:
        raise faults[0]
    return next(iter(games.values()))


def _imported(game: _Game) -> ImportedGame:
    # Adding zero turns -0.0 into 0.0.
    actions, payoffs = list(map(distinct, game.actions)), game.payoffs + 0.0
    tree = simultaneous(distinct(game.players), actions, payoffs)
    if not game.chances:
        write = partial(write_nfg, game.players, game.actions, game.payoffs)
        return ImportedGame("", "", within_limits(tree), write)
    is_drawn = tree.set_at == 1
    decision = replace(
        tree,
        players=tree.players[:1],
        sets=tree.sets[:1],
        draws=(Draw(actions[1], tuple(game.chances), "outcome"),),
        set_at=np.where(is_drawn, NONE, tree.set_at),
        draw_at=np.where(is_drawn, 0, NONE),
        payoffs=tree.payoffs[:, :1],
    )
    return gambit.read_gambit(write_efg(within_limits(decision), "", ""))


def _split_at_spaces(grids: Sequence[Grid]) -> Iterator[Grid]:
    """The cells of a text whose columns are lined up with spaces, if it is one."""
    for grid in (grid for grid in grids if grid.separator == "\t" and grids[1:]):
        top = [_SPACED_CELL.findall(str(cells[0])) for _, cells in _without_rules(grid.top)]
        top = [cells for cells in top if cells[1:]]
        if len(top) < 2 or any(cells[1:] for _, cells in grid.top):
            continue
        if all(is_payoff(cell) for cell in top[0] + top[-1] if re.search('[,;|"]', cell)):
            lines = ((number, _SPACED_CELL.findall(str(cells[0]))) for number, cells in grid.lines)
            yield Grid(grid.place, lines, " ")


def _without_rules(lines: Sequence[Line]) -> list[Line]:
    """Without the lines that only rule a table, or that give a setting."""
    return [
        (number, cells)
        for number, cells in lines
        if not all(re.fullmatch("[-:=+]*", str(cell)) for cell in cells)
        and not _SETTING.fullmatch(str(cells[0]))
    ]


def _find_table(grid: Grid) -> _Table | None:
    """It starts at the first line that has two cells, and payoffs in the line below."""
    lines = _without_rules(grid.top)
    widest = max((len(_trimmed(cells)) for _, cells in lines), default=0)
    for (number, cells), (_, below) in pairwise(lines):
        filled = [cell for cell in cells if cell != ""]
        is_player = len(set(filled)) == 1 and not is_payoff(filled[0]) and below[0] == ""
        is_remark = len(_trimmed(cells)) == 2 < widest and str(cells[0]).endswith(":")
        is_heading = filled[1:] and not (is_player or is_remark or _are_probabilities(cells))
        if is_heading and any(map(is_payoff, below[1:])):
            return _Table(grid, number)
    return None


def _are_probabilities(cells: Sequence[Cell]) -> bool:
    return is_probability(next(cell for cell in cells if cell != "")) and any(map(is_payoff, cells))


def _trimmed(cells: Sequence[Cell]) -> list[Cell]:
    return list(cells[: max(at for at, cell in enumerate(cells) if cell != "") + 1])


def _game_in(table: _Table, given: Mapping[str, Any]) -> _Game:
    grid, notes = table.grid, list[str]()
    stated = (_SETTING.fullmatch(str(cells[0]).lower()) for _, cells in grid.read())
    lines = _without_rules(grid.read())
    above = [line for line in lines if line[0] < table.top]
    lines = lines[len(above) :]
    for number, cells in above:
        if _are_probabilities(cells):
            lines.append((number, cells))
        elif sum(map(is_payoff, cells)) > 1:
            notes.append(f"row {number} is left out, as it stands above the headings")
    for index, ((before, _), (number, _)) in enumerate(pairwise(lines), start=1):
        if number > before + 1 and all(_is_remark(cells) for _, cells in lines[index:]):
            del lines[index:]
            break
    used = sorted({at for _, cells in lines for at, cell in enumerate(cells) if cell != ""})
    lines = [(n, _trimmed([cells[at] for at in used if at < len(cells)])) for n, cells in lines]
    with located(grid.place):
        settings = validated(
            TableSettings, {**{s[1]: s[2] for s in stated if s}, **given}, what="setting"
        )
    if columns := _list_columns(lines[0][1]):
        return _from_list(grid, lines, columns)
    with located(grid.place):
        matrix = find_matrix(above[-1][1][used[0] :] if above else [], lines, settings)
    return _from_matrix(grid, matrix, settings, notes)


def _from_matrix(grid: Grid, whole: Matrix, settings: TableSettings, notes: list[str]) -> _Game:
    with located(grid.place):
        matrix, of_columns, of_rows = without_margins(whole, settings, notes)
        chances = of_columns or of_rows
        _check_matrix(matrix)
        matrix = _without_forbidden(matrix)
        if chances:
            settings = settings.model_copy(update={"cells": "numbers"})
        pairs = split_cells(matrix.places(), grid.separator, settings, notes)
    if not (pairs or chances) and matrix.players == UNNAMED:
        notes.append(
            "each cell holds one number, so it is read as a zero-sum game in which the row "
            "player wins that number"
        )
    columns = [column.name for column in matrix.columns]
    lines = [(row.number, row.cells) for row in matrix.rows]
    if pairs:
        columns = [f"{column} ({player})" for column in columns for player in ("first", "second")]
        lines = [(at, [half for cell in cells for half in pairs[cell]]) for at, cells in lines]
    numbers = np.array(
        [[_number(row, c) for c in columns] for row in as_rows(grid, columns, lines)]
    )
    if of_rows:
        matrix, numbers = matrix.transposed(), numbers.T
    won = numbers.ravel()
    payoffs = won.reshape(-1, 2) if pairs else np.column_stack([won, won if chances else -won])
    actions = [[strip.name for strip in strips] for strips in (matrix.rows, matrix.columns)]
    return _Game(matrix.players, actions, payoffs, chances, notes)


def _without_forbidden(matrix: Matrix) -> Matrix:
    """Among pairs, a row or column that has only `-inf` is its own player's forbidden move."""
    rows, columns = (
        [strip for strip in strips if all(infinite(cell) == -inf for cell in strip.cells)]
        for strips in (matrix.rows, matrix.columns)
    )
    if not (rows or columns):
        return matrix
    rest = matrix.without(rows, columns)
    return rest if any(is_pair(c) and not is_number(c) for c in rest.places()) else matrix


def _is_remark(cells: Sequence[Cell]) -> bool:
    return sum(cell != "" for cell in cells) == 1 and not any(map(is_payoff, cells))


def _check_matrix(matrix: Matrix) -> None:
    for column in matrix.columns:
        if not any(map(is_payoff, column.cells)):
            raise InputError(f"{column.place} holds no payoffs. {_or_parameters()}")
    for strips in (matrix.columns, matrix.rows):
        _check_names([strip.name for strip in strips], [strip.place for strip in strips])


def _list_columns(header: Sequence[Cell]) -> list[tuple[int, int]]:
    """For each player, the column of their action and that of their payoff."""
    names = [column_name(cell) for cell in header]
    return [
        (action, payoff)
        for (action, player), (payoff, heading) in product(enumerate(names), repeat=2)
        if player and heading in (f"{player}_payoff", f"payoff_{player}", f"{player}_s_payoff")
    ]


def _from_list(grid: Grid, lines: list[Line], columns: Sequence[tuple[int, int]]) -> _Game:
    (header_line, header), *body = lines
    headings = list(map(label, header))
    paired = {at for pair in columns for at in pair}
    with located(grid.place):
        _check_names(headings, [f"row {header_line}"] * len(headings))
    if lone := [h for at, h in enumerate(headings) if at not in paired and "payoff" in h.lower()]:
        raise InputError(f"{grid.place}: row {header_line}: {lone[0]!r} has no column of actions")
    players, paid = ([headings[at] for at in side] for side in zip(*columns, strict=True))
    rows = as_rows(grid, headings, body)
    warn_of_ignored(rows, [*players, *paid])
    # With several players, a row of totals lacks an action or leaves other profiles without a row.
    listed: dict[tuple[str, ...], list[float]] = {}
    for row in rows if players[1:] else without_summaries(rows, players):
        profile = tuple(row.text(player) for player in players)
        if profile in listed:
            raise InputError(f"{row.place}: {', '.join(profile)} is listed twice")
        listed[profile] = [_number(row, column) for column in paid]
    actions = [list(dict.fromkeys(taken)) for taken in zip(*listed, strict=True)]
    if prod(map(len, actions)) > len(listed):
        missing = next(profile for profile in product(*actions) if profile not in listed)
        raise InputError(f"{grid.place}: no row gives the payoffs of {', '.join(missing)}")
    return _Game(players, actions, np.array([listed[profile] for profile in product(*actions)]))


def _number(row: Row, column: str) -> float:
    return infinite(row.text(column)) or row.number(column)


def _check_names(names: Sequence[str], places: Sequence[str]) -> None:
    seen: set[str] = set()
    for name, place in zip(names, places, strict=True):
        if not name or name in seen:
            problem = f"{shorten(repr(name))} is named twice" if name else "a name is missing"
            raise InputError(f"{place}: {problem}")
        seen.add(name)


def _or_parameters() -> str:
    how = with_flags("name the game and give it with --instance", "upload it as its instance file")
    return f"If this table holds a game's parameters, {how}"

"""The payoffs in a table's cells: one number, or a pair however it is written."""

import math
import re
from collections.abc import Sequence
from typing import Literal

from stridelab.errors import InputError, shorten, with_flags
from stridelab.files.grids import UNCALCULATED, Cell
from stridelab.text.numerals import readings
from stridelab.values import Frozen

_PLAIN = re.compile(r"-?[0-9]{1,15}(?:\.[0-9]{1,20})?")
"""Most cells are like this, and need no closer look."""
_INFINITE = re.compile(r"([-+\u2212\u2013]?) ?(?:\.?inf|infinity|∞)", re.IGNORECASE)
_CLEAR_MARKS = ("[;|]", r",\s", r"\s/\s")
"""No number holds one of these, so they part two payoffs wherever they stand."""
_OTHER_MARKS = (",", "/", r"(?<=[^\s,])\s+(?=\S)", r"\\", ":", r"(?<=\d)(?:[-\u2013]| [-\u2013] )")
"""Some of these also stand within a number, so a table must keep to one of them."""
_MONTHS = "jan|feb|m[aä]r|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz]"
_DATE = re.compile(
    r"\d{4}-\d\d-\d\d\b.*|\d\d?([./])\d\d?\1\d{2,4}|\d\d?:\d\d:\d\d|0\d[./]\d\d\.?"
    rf"|\d\d?(?:-|\. ?)(?:{_MONTHS})|(?:{_MONTHS})-\d\d",
    re.IGNORECASE,
)


class TableSettings(Frozen):
    """What the user says of a payoff table that could be read in two ways."""

    cells: Literal["pairs", "numbers"] | None = None
    """Whether a cell such as `2/2` or `200 200` holds two payoffs or one."""
    headings: Literal["both", "rows", "columns", "none"] | None = None
    """Which of them have names."""
    all_actions: bool = False
    """Whether rows and columns that only look like totals or probabilities are actions."""


def settled_by(*settings: str) -> str:
    """The words that tell the user how to give one of `settings`."""
    flags = " or ".join(f"--set {setting}" for setting in settings)
    line = f"a line such as {settings[0]} above the table"
    return with_flags(
        f"{flags}, or with {line}", f"a line above the table: {' or '.join(settings)}"
    )


def infinite(cell: Cell) -> float | None:
    """The value of a cell such as `-inf`, which marks a forbidden move."""
    found = _INFINITE.fullmatch(str(cell))
    return found and (math.inf if found[1] in "+" else -math.inf)


def is_number(cell: Cell) -> bool:
    return bool(_PLAIN.fullmatch(text := str(cell)) or infinite(text) or readings(text))


def is_pair(cell: Cell) -> bool:
    """Whether it can be read as two payoffs, even if also as one."""
    return any(_halves(cell, mark) for mark in (*_CLEAR_MARKS, *_OTHER_MARKS))


def is_payoff(cell: Cell) -> bool:
    return (
        is_number(cell) or is_pair(cell) or cell == UNCALCULATED or bool(_DATE.fullmatch(str(cell)))
    )


def amounts_in(cell: Cell, *, paired: bool) -> list[float]:
    """Roughly, the numbers in a cell, for comparing it with others before the table is read."""
    marks = (*_CLEAR_MARKS, *_OTHER_MARKS) if paired else ()
    parts = next(filter(None, (_halves(cell, mark) for mark in marks)), [cell])
    return [next(iter(found.values())) for part in parts if (found := readings(str(part)))]


def split_cells(
    places: dict[Cell, str], separator: str, settings: TableSettings, notes: list[str]
) -> dict[Cell, list[Cell]] | None:
    """The two payoffs in each cell, or None if cells hold one number.

    `places` has each distinct cell with its first place, and `separator` is the file's.
    """
    if settings.cells != "pairs" and all(_PLAIN.fullmatch(str(cell)) for cell in places):
        return None
    for cell, place in places.items():
        if _DATE.fullmatch(str(cell)) and not is_number(cell):
            raise InputError(
                f"{place}: {cell} is a date or a time, as a spreadsheet makes of a pair such as "
                "2/2. Format the cells as text, and type the pairs again as (2, 2)"
            )
    if settings.cells == "numbers":
        return None
    if settings.cells is None and all(map(is_number, places)):
        if not all(is_pair(cell) or infinite(cell) for cell in places):
            _check_fractions(places, notes)
            return None
        first = next((cell for cell in places if is_pair(cell)), None)
        if first is None:
            return None
        if not _are_surely_pairs(list(map(str, places)), separator):
            raise _one_or_two(places[first], first)
        notes.append(f"cells such as {first} are read as two payoffs")
    elif settings.cells is None and not any(is_pair(c) and not is_number(c) for c in places):
        return None
    return _pairs(places)


def _pairs(places: dict[Cell, str]) -> dict[Cell, list[Cell]]:
    pairs = {
        cell: next(filter(None, (_halves(cell, mark) for mark in _CLEAR_MARKS)), [])
        for cell in places
    }
    rest = [cell for cell in places if not pairs[cell]]
    ways = [{cell: _halves(cell, mark) for cell in rest} for mark in _OTHER_MARKS]
    best, *others = sorted(ways, key=lambda way: -sum(map(bool, way.values())))
    for cell in rest:
        if not best[cell]:
            whose = ", to say whose move is forbidden," if infinite(cell) else ""
            raise InputError(
                f"{places[cell]}: expected two payoffs{whose} as in the other cells, but found "
                f"{shorten(repr(str(cell)))}. Write them as (3, 1)"
            )
    if rest and all(others[0].values()):
        raise InputError(
            f"{places[rest[0]]}: {rest[0]} can be parted in two ways. Write it as (3; 1)"
        )
    return pairs | best


def _halves(cell: Cell, mark: str) -> list[Cell]:
    """The two payoffs on either side of `mark`, with or without brackets, or else nothing."""
    if not isinstance(cell, str):
        return []
    for text in (re.sub(r"^[(\[{<]\s*(.*?)\s*[)\]}>]$", r"\1", cell), cell):
        halves = [half.strip() for half in re.split(mark, text)]
        if len(halves) == 2 and all(map(is_number, halves)):
            # Nobody writes a payoff as 000 or 05, and 1 1/2 is one and a half.
            is_one = re.match(r"0\d", halves[1]) or re.fullmatch(r"-?\d+ \d+/\d+", text)
            return [] if is_one and mark in _OTHER_MARKS else [*halves]
    return []


def _are_surely_pairs(cells: Sequence[str], separator: str) -> bool:
    """Whether cells such as `3,1` are no decimals, though each could be one."""
    found = [re.fullmatch(r"(\(?)(-?\d{1,3}),(\d{1,2})\)?", cell) for cell in cells]
    if not all(found):
        return False
    brackets, firsts, seconds = zip(*(each.groups() for each in found if each), strict=True)
    if all(brackets) and any(len(second) == 1 for second in seconds):
        return True  # Accounts put brackets around losses, but give those two decimals.
    is_symmetric = len(set(firsts)) > 1 and set(firsts) == set(seconds)
    # Where commas separate columns, or a workbook holds text, few cells look like decimals.
    has_decimal_points = separator not in (";", "\t", " ")
    are_quarters = set(seconds) <= {"5", "25", "50", "75"}
    are_fractions = are_quarters or set(firsts) == {"0"} or min(map(len, seconds)) == 2
    return (is_symmetric and separator != ";") or (has_decimal_points and not are_fractions)


def _check_fractions(places: dict[Cell, str], notes: list[str]) -> None:
    """Beside plain numbers `1/2` is a fraction, but `5/1`, or `0,5` with `5,0`, may be a pair."""
    doubtful = [cell for cell in places if isinstance(cell, str) and re.search(r"\d[/ ]+\d", cell)]
    for cell in places:
        mirrored = re.sub(r"^(\d+)([, ])(\d+)$", r"\3\2\1", str(cell))
        is_mirrored = mirrored != str(cell) and mirrored in places
        if is_mirrored or re.fullmatch(r"-?(\d+) ?/ ?(1|\1)", str(cell)):
            raise _one_or_two(places[cell], cell)
    if first := next(filter(is_pair, doubtful), None):
        notes.append(f"cells such as {first} are read as one number, as other cells hold one")


def _one_or_two(place: str, cell: Cell) -> InputError:
    return InputError(
        f"{place}: {cell} could be one payoff or two. Say which with "
        f"{settled_by('cells=pairs', 'cells=numbers')}"
    )

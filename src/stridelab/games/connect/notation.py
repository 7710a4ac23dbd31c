"""Boards as people type them."""

import re

from stridelab.errors import InputError, shorten
from stridelab.games.connect.position import EMPTY, MARKS

MAX_LENGTH = 5000

_BLANKS = ("", ".", "_", "-", "*", "\N{MIDDLE DOT}")
_RULE = re.compile(r"[-=+|:\s]*")


def read_board(typed: object, columns: object) -> list[str]:
    """The rows of a board, from the top; a single one if it was typed with no breaks.

    It takes text or lists, in either letter case. Rows end at a line break, `/` or `;`, and
    cells may stand between bars, commas or spaces. A grid's horizontal rules are skipped.
    `columns`, the width expected, tells an indented frame from empty cells at both edges.
    """
    if isinstance(typed, str):
        rows = _rows_of_text(typed, columns)
    elif not isinstance(typed, list | tuple):
        raise InputError(f"expected text or a list of rows, but got {shorten(repr(typed))}")
    elif all(isinstance(row, list | tuple) for row in typed):
        rows = ["".join(map(_cell, row)) for row in typed]
    elif all(item is None or len(str(item)) <= 1 for item in typed):
        rows = ["".join(map(_cell, typed))]
    else:
        rows = _rows_of_text("\n".join(map(str, typed)), columns)
    for number, row in enumerate(rows, start=1):
        if len(row) != len(rows[0]):
            raise InputError(
                f"row {number} has {len(row)} cells and row 1 has {len(rows[0])}; "
                "write . for an empty cell"
            )
    return rows


def _rows_of_text(text: str, columns: object) -> list[str]:
    if len(text) > MAX_LENGTH:
        raise InputError(f"it is longer than {MAX_LENGTH} characters")
    text = text.lstrip("\ufeff").replace("\\n", "\n")
    lines = [line for line in re.split(r"[\r\n/;]", text) if line.strip()]
    if len(lines) == 1:
        groups = [group for group in re.split(r"[|,\s]", lines[0]) if group]
        if any(len(group) > 1 for group in groups):
            lines = groups
    if any("|" in line for line in lines):
        lines = [line for line in lines if not _is_rule(line)]
    if _is_framed(lines, columns):
        lines = [line.strip()[1:-1] for line in lines]
    return ["".join(map(_cell, _cells_of(line))) for line in lines]


def _is_framed(lines: list[str], columns: object) -> bool:
    if not lines or not all(re.fullmatch(r"\|.+\|", line.strip()) for line in lines):
        return False
    inside = lines[0].count("|") - 1
    if lines[0].startswith("|") or str(columns) == str(inside):
        return True
    if str(columns) != str(inside + 2):
        raise InputError(f"it may have {inside} columns or {inside + 2}; say which with columns")
    return False


def _is_rule(line: str) -> bool:
    return bool(_RULE.fullmatch(line)) and ("|" not in line or "--" in line or "+" in line)


def _cells_of(line: str) -> list[str]:
    return re.split("[|,]", line) if re.search("[|,]", line) else list("".join(line.split()))


def _cell(typed: object) -> str:
    text = "" if typed is None else str(typed).strip().upper()
    if text in _BLANKS:
        return EMPTY
    if text not in MARKS:
        raise InputError(f"{shorten(repr(typed))} is not a cell; write X, the letter O, or .")
    return text
